"""From a saved model and a table of new cases to a table of predictions."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from sktexture.base.extraction import Extracted
from sktexture.base.inputs import image_columns, places_by_name
from sktexture.base.transformer import PerImageTransformer
from sktexture.base.wrappers import site_columns, stages, walk
from sktexture.datasets.assembling import draft_study, faults_by_case
from sktexture.datasets.columns import candidates, find
from sktexture.datasets.options import Options, listed
from sktexture.datasets.roles import key_columns
from sktexture.datasets.spacing import sizes_in
from sktexture.datasets.study import Study
from sktexture.datasets.study_table import read_study_table
from sktexture.datasets.tables import texts
from sktexture.exceptions import (
    SktextureError,
    SktextureWarning,
    StudyError,
    StudyWarning,
    as_one_warning,
)
from sktexture.execution.recording import one_of_each_kind, recorded_warnings, silenced, warn
from sktexture.execution.runs import running
from sktexture.features.pyradiomics.extractor import PyRadiomicsExtractor
from sktexture.features.pyradiomics.loading import with_labels
from sktexture.features.pyradiomics.parameters import read_parameters
from sktexture.image import Image
from sktexture.image.loaded import case_name
from sktexture.io.disk.files import PathLike
from sktexture.outcomes.choosing import outcome_of
from sktexture.tabular.unusual import mark_unusual

Spacing = float | Sequence[float] | str | None


def load_cases(model: Any, path: PathLike, **given: Any) -> tuple[Study, dict[int, str]]:
    """Read a table by the model's schema and the `given` options, with each bad row's fault."""
    if not any(isinstance(part, PerImageTransformer) for part, _ in walk(model)):
        raise StudyError(
            "The model takes a table of features, not images. Apply it in Python, with "
            "load_model(path).predict(table)."
        )
    schema, sited = model.saved_["schema"], site_columns(model)
    trained = Options(**schema.reading)
    options = Options(**schema.reading | {"label": None, "check_files": False} | given)
    if len(options.images) != len(trained.images):
        raise StudyError(f"The model needs an image for each of {trained.images}.")
    try:
        table = read_study_table(path, replace(options, group=options.group or "patient"), schema)
        header = table.frame
        # The patient is only passed on, so the column may be absent or have gaps.
        patients = candidates(header, options.group or "patient")
        is_site_used = sited or "site" in given or options.site in listed(options.clinical)
        options = replace(options, group=None, site=options.site if is_site_used else None)
        key_columns(table, options, schema)
    except SktextureError as error:
        raise StudyError(f"{error} (The images are looked for in {options.images}.)") from error
    if absent := [name for name in listed(options.clinical) if not find(header, name)]:
        raise StudyError(f"The model needs the columns {absent}, which {path} lacks. Add them.")
    if "spacing" not in given:
        options = replace(options, spacing=_inherited_spacing(trained.spacing, header))
    draft = draft_study(table, options, schema)
    cases = draft.study
    if sited and cases.sites is None:
        raise StudyError(
            f"The model harmonizes by site, but {path} has no column {options.site!r}."
        )
    if len(patients) == 1:
        cases.groups = texts(header[patients[0]]).to_numpy(object)
    clinical = list(cases.X)[len(options.images) :]
    cases.X = cases.X.set_axis([*trained.image_names, *clinical], axis=1)
    cases.X = cases.X.assign(**dict.fromkeys(sited - set(clinical), cases.sites))
    for part, _ in walk(model):
        if isinstance(part, PyRadiomicsExtractor) and options.mask_label is not None:
            cases.X = with_labels(cases.X, read_parameters(part.params, part.settings)["setting"])
    if table.notes:
        warnings.warn(as_one_warning(table.notes), stacklevel=2)
    return cases, faults_by_case(draft, options, ["site"] * bool(sited))


def predict_table(
    model: Any, cases: Study, errors: Mapping[int, str], n_jobs: int | None, verbose: bool
) -> pd.DataFrame:
    """Return one row per case. A refused case has no prediction, and its reason under "error"."""
    X, errors = cases.X.drop(index=list(errors)), dict(errors)
    with running(_images_in(X), "auto", n_jobs):
        try:
            with recorded_warnings() as arisen:
                found = _predictions(model, X) if len(X) else None
        except SktextureError:
            with tqdm(desc="Checking the cases", total=len(X), disable=not verbose) as bar:
                refused = dict(_refusals(model, X, bar.update))
            X, errors = X.drop(index=list(refused)), errors | refused
            with recorded_warnings() as arisen:
                found = _predictions(model, X) if len(X) else None
    if found is None:
        raise StudyError(f"No case can be used. The first, {cases.ids[0]}: {errors[0]}")
    places = places_by_name(cases.ids, image_columns(cases.X), cases.rows)
    for warning in one_of_each_kind(arisen):
        if isinstance(warning, SktextureWarning):
            warning.locate(places)
        warnings.warn(warning, stacklevel=2)
    patients = {} if cases.groups is None else {"patient": cases.groups}
    table = pd.DataFrame({"id": cases.ids, **patients}).join(found)
    return table.assign(error=pd.Series(errors, dtype=object))


def _images_in(X: pd.DataFrame) -> list[Image]:
    return [cell for cell in X.to_numpy().ravel() if isinstance(cell, Image)]


def _refusals(
    model: Any, X: pd.DataFrame, count: Callable[[int], object]
) -> Iterator[tuple[int, str]]:
    """Find the cases that the model refuses, by halves. The run remembers what it has measured."""
    try:
        with silenced():  # the real prediction repeats them
            _predictions(model, X)
    except SktextureError as error:
        if len(X) > 1:
            for half in (X[: len(X) // 2], X[len(X) // 2 :]):
                yield from _refusals(model, half, count)
            return
        reason = error.reason
        for image in _images_in(X):  # its place in a batch of one would mislead
            reason = reason.replace(case_name(0, image), image.name or "this image")
        yield X.index[0], " ".join(reason.split())
    count(len(X))


def _predictions(model: Any, X: pd.DataFrame) -> pd.DataFrame:
    """Return the columns that a study's predictions.csv has for the same outcome."""
    outcome = outcome_of(model, model.saved_["outcome"], model.saved_["positive_class"])
    if outcome is None:
        raise StudyError("The model only transforms, and predicts nothing. Apply it in Python.")
    output = outcome.apply(model, X)
    if not np.isfinite(output.scores).all():
        raise StudyError("The model's score is NaN or infinite. Check the model's steps.")
    table = pd.DataFrame(outcome.columns(output)).join(_unusual(model, X)).set_axis(X.index)
    # As objects, or a gap would turn the class 1 into 1.0.
    return table.astype(dict.fromkeys(table.select_dtypes(["integer", "bool"]), object))


def _unusual(model: Any, X: pd.DataFrame) -> pd.DataFrame:
    """Mark the unusual cases, by the limits in the file or else by those that a step learned."""
    with silenced():  # the prediction has raised any warning
        extracted = Extracted(X, model).onward()
    ranges, features, step = model.saved_["usual"], extracted.numbers(), stages(extracted.rest)[0]
    if ranges is None and features is not None and hasattr(step, "usual_limits"):
        ranges = dict(zip(map(str, features), step.usual_limits().T.tolist(), strict=False))
    if ranges is None or features is None:
        return pd.DataFrame(None, range(len(X)), ["unusual", "unusual_features"])
    return mark_unusual(features, ranges)


def _inherited_spacing(spacing: Spacing, header: pd.DataFrame) -> Spacing:
    if spacing is None or (isinstance(spacing, str) and find(header, spacing)):
        return spacing
    if isinstance(spacing, str) and sizes_in(spacing) is None:
        warn(
            StudyWarning(
                f"The table has no column {spacing!r}, so each file must state its own spacing."
            )
        )
        return None
    warn(
        StudyWarning(
            f"Files that state no spacing are taken to have {spacing} mm, as in training. If "
            "theirs differs, pass --spacing."
        )
    )
    return spacing
