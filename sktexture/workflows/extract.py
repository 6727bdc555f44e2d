"""A table of features, in which each row depends on its own case alone."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import parallel_config
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from sktexture.base.inputs import ImageColumns, first_images, image_columns
from sktexture.datasets.study import Study
from sktexture.exceptions import ImageError, StudyError
from sktexture.execution.cache import per_image
from sktexture.execution.parallel import Attempt, attempt_anything, map_images
from sktexture.features.pyradiomics.parameters import Parameters
from sktexture.image import Array, Image
from sktexture.image.colour import usual_white, white_among
from sktexture.image.lazy import MadeImage, with_colour_settled, with_usual_white
from sktexture.models.case_features import CaseFeatures
from sktexture.outcomes.choosing import kind_of_study
from sktexture.preprocessing.settler import ImageSettler
from sktexture.workflows.odd_cases import Measured, odd_cases
from sktexture.workflows.recipes import feature_steps


def extract_table(
    study: Study,
    recipe: str,
    parameters: Parameters | None,
    size: float | None,
    n_jobs: int | None,
    memory: Path | None,
    verbose: bool,
    network: str | None = None,
) -> pd.DataFrame:
    """Return one row per case. A bad case has no features, and its reason under "error".

    The images are resampled to `size` mm, if it is given.
    """
    columns, steps = image_columns(study.X), feature_steps(recipe, size, parameters, network)
    new_sizes = parameters and parameters["setting"].get("resampledPixelSpacing")
    measure = partial(_features, steps, size, new_sizes)
    features_of = partial(
        attempt_anything, per_image(measure, memory, reach=partial(_reach, steps))
    )
    tables, attempts = [], {}
    for name, column in columns.items():
        rows = [row for row, image in enumerate(column) if image is not None]
        images = [image for image in column if image is not None]
        label = "Extracting" + f" {name}" * (len(columns) > 1)
        read = partial(map_images, features_of, n_jobs=n_jobs, progress=label if verbose else None)
        found = _at_one_white(read, images, with_colour_settled(read, images, _vote))
        prefix = f"{name}__" * (len(columns) > 1)
        attempts[prefix] = dict(zip(rows, found, strict=True))
        tables.append(_as_table(attempts[prefix]).add_prefix(prefix))
    cases = _describe_cases(study, columns, attempts)
    if not any(len(table) for table in tables):
        raise StudyError(f"No case can be used. The first, {cases['id'][0]}: {cases['error'][0]}")
    return pd.concat([cases, *(table.reindex(cases.index) for table in tables)], axis=1)


def _reach(steps: Pipeline, image: Image) -> ArrayLike:
    """Return how far beyond its ROI an image must be read."""
    settler, features = steps[0], steps[1]
    if not (isinstance(settler, ImageSettler) and isinstance(features, CaseFeatures)):
        return np.inf
    return np.maximum(settler.reach_alone(image), features.reach_of_fit(image))


def _features(
    steps: Pipeline, size: float | None, new_sizes: Any, image: Image
) -> tuple[tuple[object, ...], Array]:
    """Fit the steps to this one image, so that no other case has a say in its settings."""
    if size and image.spacing is None:
        raise ImageError(
            "it states no pixel size, so it cannot be resampled. Give the size with --spacing, or "
            "leave out --resample."
        )
    with parallel_config(backend="sequential"):  # a FeatureUnion would spread its parts again
        steps = clone(steps)
        values = steps.fit_transform([image])[0]
    names, spacing = tuple(steps[-1].get_feature_names_out()), (size,) if size else image.spacing
    spacing = tuple(filter(None, new_sizes)) if new_sizes else spacing
    has_marks = image.marks is not None and bool(
        (image.marks & image.replace(padding=None).roi).any()
    )
    measured = Measured(
        names,
        image.unit,
        spacing,
        image.pixels.ndim,
        image.mask is not None,
        image.is_colour,
        has_marks,
        image.white if image.is_colour else None,
    )
    return tuple(measured), values


def _vote(tried: Attempt) -> bool | None:
    return None if tried.error else Measured(*tried.result[0]).is_colour


def _at_one_white(
    read: Callable[[list[Image]], list[Attempt]], images: list[Image], found: list[Attempt]
) -> list[Attempt]:
    """Measure those pictures again whose own values suggest another white than the usual one."""
    whites = [None if tried.error else Measured(*tried.result[0]).white for tried in found]
    usual = usual_white(whites)
    odd = {
        k: MadeImage(partial(with_usual_white, image, usual), image.name)
        for k, image in enumerate(images)
        if white_among(whites[k], usual) != whites[k]
    }
    again = dict(zip(odd, read([*odd.values()]), strict=True)) if odd else {}
    return [again.get(k, tried) for k, tried in enumerate(found)]


def _as_table(attempts: dict[int, Attempt]) -> pd.DataFrame:
    """Line the rows up by name, since a volume and a 2-D image have different features."""
    by_names: dict[tuple[str, ...], dict[int, Array]] = {}
    for row, tried in attempts.items():
        if tried.error is None:
            by_names.setdefault(Measured(*tried.result[0]).names, {})[row] = tried.result[1]
    parts = [
        pd.DataFrame(np.array(list(rows.values())), list(rows), list(names))
        for names, rows in by_names.items()
    ]
    return pd.concat(parts) if parts else pd.DataFrame()


def _describe_cases(
    study: Study, columns: ImageColumns, attempts: dict[str, dict[int, Attempt]]
) -> pd.DataFrame:
    errors: dict[int, list[str]] = {}
    notes: dict[int, list[str]] = {}
    for prefix, column in attempts.items():
        where = prefix.replace("__", ": ")
        measured = {
            row: Measured(*tried.result[0]) for row, tried in column.items() if not tried.error
        }
        for row, note in odd_cases(measured, where):
            notes.setdefault(row, []).append(note)
        for row, tried in column.items():
            errors.setdefault(row, []).extend([where + tried.error] if tried.error else [])
            notes.setdefault(row, []).extend(
                where + one.message + f" ({one.detail})" * bool(one.detail) for one in tried.notes
            )
    files = [getattr(image, "files", None) for image in first_images(columns)]
    cases = pd.DataFrame(
        {
            "id": study.ids,
            "image": [source and source.path for source in files],
            "mask": [source and source.mask for source in files],
            "mask_label": [source and source.label for source in files],
            **kind_of_study(study).target_columns(study.target),
            "patient": study.groups,
            "site": study.sites,
            "error": [" ".join(errors[row]) or None for row in range(len(files))],
            "warning": [" ".join(dict.fromkeys(notes[row])) or None for row in range(len(files))],
        }
    )
    optional = ("mask_label", "label", "patient", "site")
    cases = cases.astype(dict.fromkeys(cases.select_dtypes(bool), int))
    return cases.drop(
        columns=[name for name in optional if name in cases and cases[name].isna().all()]
    )
