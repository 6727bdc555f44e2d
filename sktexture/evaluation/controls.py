"""The controls: models of what a study's cases show without any texture."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline

from sktexture.base.declaring import declare
from sktexture.base.inputs import count_cases, image_columns
from sktexture.evaluation.cohort import Cohort, Survey, survey_images
from sktexture.image import Array, Image
from sktexture.image.summary import Summary
from sktexture.kernels.region import Region
from sktexture.kernels.shape.outline import outline_features
from sktexture.models.cox import RidgeCox
from sktexture.models.ridge import TunedRidge
from sktexture.outcomes.base import Outcome
from sktexture.outcomes.choosing import model_for
from sktexture.tabular.columns import ColumnEncoder

SIZE, OUTLINE, ACQUISITION, CLINICAL = "size and mean", "outline", "acquisition", "clinical"
COLOUR, TOGETHER = "colour", "all controls together"
SITE = "site"
_MODELS = (LogisticRegression(class_weight="balanced", max_iter=1000), TunedRidge(), RidgeCox(5))


@declare()
class ControlMeasures(TransformerMixin, BaseEstimator):
    """The first step of a control, which measures the same X as the model gets. It learns nothing.

    Parameters
    ----------
    kinds : sequence of str
        Any of "size and mean", "outline", "colour", "acquisition" and "clinical".
    images, clinical : sequence of str
        The columns of a frame X that hold images, and clinical data. Acquisition also reads the
        column "site", if there is one.
    """

    kinds: Sequence[str] = (SIZE,)
    images: Sequence[Any] = ()
    clinical: Sequence[Any] = ()

    def fit(self, X: Any, y: Any = None) -> Self:
        """Do nothing."""
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        """Return a frame of numbers and categories, one row per case."""
        is_frame = isinstance(X, pd.DataFrame)
        columns = image_columns(X[list(self.images)] if is_frame else X)
        surveys = survey_images(columns, measure_outline if OUTLINE in self.kinds else None)
        sites = X[SITE].to_numpy() if is_frame and SITE in X else None
        tables = _measures(surveys, X, list(self.clinical), sites)
        return control_input(tables, self.kinds)

    def __sklearn_is_fitted__(self) -> bool:
        return True


def measure_outline(image: Image) -> dict[str, float]:
    """Describe the shape of a mask."""
    return {} if image.mask is None else outline_features(Region(image))


def control_tables(cohort: Cohort) -> dict[str, pd.DataFrame]:
    """Return what `ControlMeasures` gives for each kind, from the reading already done."""
    return _measures(cohort.surveys, cohort.X, cohort.clinical, cohort.sites)


def choose_controls(tables: dict[str, pd.DataFrame]) -> dict[str, list[str]]:
    """Name the controls that have something to go on, with the kinds of measure in each."""
    kinds = [
        kind
        for kind, table in tables.items()
        if (table.nunique(dropna=False) > 1).any() or (kind == SIZE and table.size)
    ]
    return {kind: [kind] for kind in kinds} | ({TOGETHER: kinds} if len(kinds) > 1 else {})


def control_input(tables: dict[str, pd.DataFrame], kinds: Iterable[str]) -> pd.DataFrame:
    """Return the table of a control."""
    table = pd.concat([tables[kind] for kind in kinds], axis=1)
    return table.loc[:, ~table.columns.duplicated()]


def control_model(outcome: Outcome) -> Pipeline:
    """Return the part of a control that learns."""
    return Pipeline(
        [("encode", ColumnEncoder()), ("model", clone(model_for(outcome.kind, *_MODELS)))]
    )


def with_measures(fitted: Pipeline, kinds: list[str], cohort: Cohort) -> Pipeline:
    """Complete a fitted control, so that it takes X."""
    measures = ControlMeasures(kinds, list(cohort.images), cohort.clinical)
    return Pipeline([("measure", measures), *fitted.steps])


def _measures(
    surveys: dict[str, list[Survey | None]], X: Any, clinical: list[Any], sites: Array | None
) -> dict[str, pd.DataFrame]:
    n_cases = count_cases(X)
    tables = {}
    measures = {SIZE: _size_and_mean, OUTLINE: _outline, COLOUR: _colour, ACQUISITION: _acquisition}
    for kind, measure in measures.items():
        parts = [
            pd.DataFrame([measure(survey) if survey else {} for survey in column]).add_prefix(
                f"{name}: "
            )
            for name, column in surveys.items()
        ]
        tables[kind] = pd.concat([pd.DataFrame(index=range(n_cases)), *parts], axis=1)
    if sites is not None:
        tables[ACQUISITION][SITE] = sites.astype(str)
    tables[CLINICAL] = X[clinical].reset_index(drop=True) if clinical else pd.DataFrame()
    return tables


def _size(summary: Summary) -> dict[str, float]:
    if summary.spacing is None:
        return {"log size in mm": np.nan, "log size in pixels": np.log(summary.roi_pixels)}
    size = summary.roi_pixels * np.prod(summary.spacing)
    return {"log size in mm": np.log(size), "log size in pixels": np.nan}


def _size_and_mean(survey: Survey) -> dict[str, Any]:
    return _size(survey.summary) | {"mean": survey.summary.mean}


def _outline(survey: Survey) -> dict[str, Any]:
    return _size(survey.summary) | (survey.outline or {}) if survey.summary.has_mask else {}


def _colour(survey: Survey) -> dict[str, Any]:
    if survey.summary.mean_colour is None:
        return {}
    from skimage.color import rgb2lab  # slow to import

    return dict(zip("Lab", rgb2lab(np.clip(survey.summary.mean_colour, 0, 1)), strict=True))


def _acquisition(survey: Survey) -> dict[str, Any]:
    summary, sizes = survey.summary, [float(f"{size:.3g}") for size in survey.summary.spacing or ()]
    thickness = sizes.pop(summary.slice_axis) if len(sizes) == 3 else np.nan
    # With a mask the image may be a crop, whose sides tell of the lesion and not of the scanner.
    rows, columns = (np.nan, np.nan) if summary.has_mask else np.log(summary.shape[-2:])
    return {
        "log pixel size": np.log(sizes).mean() if sizes else np.nan,
        "log slice thickness": np.log(thickness),
        # In steps of a fifth, for a label that goes with the spacing but does not rise with it.
        "protocol": str(np.round(np.log([*sizes[:1], thickness]) / np.log(1.2)) + 0.0),
        "log rows": rows,
        "log columns": columns,
        "kind": f"{summary.modality} {'8-bit' if summary.eight_bit else 'deep'}",
    }
