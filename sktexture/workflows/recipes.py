"""The pipelines that the command line offers by name."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from sktexture.base.readiness import check_ready
from sktexture.exceptions import StudyError
from sktexture.features.filtered import FilteredFeatures
from sktexture.features.habitats import HabitatExtractor
from sktexture.features.ibsi import IBSIExtractor
from sktexture.features.pyradiomics.extractor import PyRadiomicsExtractor
from sktexture.features.pyradiomics.parameters import Parameters
from sktexture.filters.gaussian import LoGFilter
from sktexture.filters.wavelets import WaveletFilter
from sktexture.models.case_features import CaseFeatures
from sktexture.models.table import make_table_pipeline
from sktexture.outcomes.choosing import KINDS, kind_of_model
from sktexture.outcomes.classes import Classes
from sktexture.pipelines import (
    make_deep_pipeline,
    make_ibsi_pipeline,
    make_lung_density_pipeline,
    make_osteosarcoma_pipeline,
    make_signature_pipeline,
    make_texture_pipeline,
)
from sktexture.preprocessing.largest_slice import LargestSliceSelector
from sktexture.preprocessing.settler import ImageSettler
from sktexture.tabular.harmonization import ComBat

Spacing = float | str | None

_LOG_SIGMAS = (1, 2, 4)
_FILTERED_FAMILIES = ("stat", "ih", "cm", "rlm", "szm", "ngt", "ngl")  # those of PyRadiomics
_FILTERS_REACH = 20.0  # mm: the widest LoG's 16, or the wavelet's three slices of over 6 mm


def _make_radiomics_pipeline(spacing: Spacing, *, harmonize: bool, outcome: str) -> Pipeline:
    """Build PyRadiomics' usual job, of the original, LoG and wavelet images, and a model."""
    filters = [LoGFilter(sigma, normalize=True) for sigma in _LOG_SIGMAS]
    filtered = FilteredFeatures(
        [*filters, WaveletFilter("coif1", "all")], IBSIExtractor(_FILTERED_FAMILIES), original=False
    )
    extractors = [("original", IBSIExtractor()), ("filtered", filtered)]
    return Pipeline(
        [
            ("settle", ImageSettler(spacing, margin=_FILTERS_REACH)),
            ("features", CaseFeatures(extractors, passthrough=("site",) if harmonize else ())),
            *([("harmonize", ComBat(robust=True))] if harmonize else []),
            *make_table_pipeline(outcome).steps,
        ]
    )


_ANY_FEATURES = ("auto", "signature")
_FOR_WHOLE_CASES: dict[str, Callable[..., Pipeline]] = {
    "auto": make_texture_pipeline,
    "deep": make_deep_pipeline,
    "signature": make_signature_pipeline,
    "ibsi": make_ibsi_pipeline,
    "radiomics": _make_radiomics_pipeline,
}


def make_recipe(
    name: str,
    X: pd.DataFrame | None = None,
    *,
    spacing: Spacing = "auto",
    harmonize: bool = False,
    outcome: str = Classes.kind,
    delta: Sequence[str] | None = None,
    parameters: Parameters | None = None,
    habitats: int | None = None,
    network: str | None = None,
) -> Pipeline:
    """Build a recipe's pipeline, or refuse a study whose `X` it cannot take.

    The papers' recipes take one image per case, and one slice of a volume. They keep their own
    rule for the spacing, unless a size is given.
    """
    if parameters and name not in _ANY_FEATURES:
        raise StudyError(
            f"The recipe {name!r} has its own features. With --params, use 'auto' or 'signature'."
        )
    if name in _FOR_WHOLE_CASES:
        pipeline = _FOR_WHOLE_CASES[name](spacing=spacing, harmonize=harmonize, outcome=outcome)
        if parameters:
            _follow_parameters(pipeline, parameters)
        if network is not None and name == "deep":
            pipeline.set_params(features__network__model=network)
        if habitats is not None:
            own = pipeline["features"].extractor
            pipeline["features"].extractor = [
                *(own if isinstance(own, list) else [own]),
                HabitatExtractor(habitats),
            ]
        return pipeline.set_params(features__delta=delta)
    fix = "Use the recipe 'auto' or 'ibsi'."
    if habitats is not None:
        raise StudyError(f"The recipe {name!r} follows a paper, which has no habitats. {fix}")
    pipeline = make_lung_density_pipeline() if name == "lung" else make_osteosarcoma_pipeline(name)
    if kind_of_model(pipeline) is not KINDS[outcome]:
        raise StudyError(f"The recipe {name!r} follows a paper, which predicts classes. {fix}")
    if harmonize:
        raise StudyError(f"The recipe {name!r} follows a paper, which harmonizes nothing. {fix}")
    if X is not None and (delta or X.shape[1] > 1):
        raise StudyError(
            f"The recipe {name!r} follows a paper, which takes one image per case and no clinical "
            f"data, but the study has the columns {list(X)}. {fix}"
        )
    # The lung recipe's first step makes the masks that are missing, so its checks come after that.
    pipeline.steps.insert(1 if name == "lung" else 0, ("settle", ImageSettler(spacing=None)))
    if isinstance(spacing, float):
        pipeline.set_params(**{f"{'settle' if name == 'lung' else 'resample'}__spacing": spacing})
    pipeline.steps.insert(0, ("slice", LargestSliceSelector()))
    return pipeline


def _follow_parameters(pipeline: Pipeline, parameters: Parameters) -> None:
    """Leave the images whole and on their own grids, unless a size was given."""
    size = pipeline["settle"].spacing
    if isinstance(size, float) and parameters["setting"].get("resampledPixelSpacing"):
        raise StudyError("The parameters resample the images themselves. Leave out --resample.")
    settler = ImageSettler(size if isinstance(size, float) else None)
    pipeline.set_params(settle=settler, features__extractor=PyRadiomicsExtractor(parameters))


def feature_steps(
    name: str,
    spacing: Spacing = None,
    parameters: Parameters | None = None,
    network: str | None = None,
) -> Pipeline:
    """Return the steps of a recipe that lead from an image to its features, as an array."""
    pipeline = make_recipe(name, spacing=spacing, parameters=parameters, network=network)
    check_ready(pipeline)
    steps = pipeline.steps[: list(pipeline.named_steps).index("features") + 1]
    if name in _FOR_WHOLE_CASES:
        steps.append(("array", FunctionTransformer(np.asarray, feature_names_out="one-to-one")))
    return Pipeline(steps)
