"""From a saved model and a table of new cases to a table of predictions."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from sktexture.base.case_transformer import CaseTransformer
from sktexture.base.inputs import as_texts
from sktexture.base.transformer import PerImageTransformer
from sktexture.base.wrappers import site_columns, stages, walk
from sktexture.datasets.clinical import without_gaps
from sktexture.datasets.columns import candidates, find, find_roles
from sktexture.datasets.loading import load_study
from sktexture.datasets.spacing import Sizes, sizes_in
from sktexture.datasets.study import Study
from sktexture.datasets.study_table import read_study_table, roles_asked
from sktexture.exceptions import SktextureError, StudyError, StudyWarning
from sktexture.execution.recording import silenced
from sktexture.execution.runs import running
from sktexture.io.disk.files import PathLike
from sktexture.io.tables.rows import cell_text
from sktexture.outcomes.choosing import outcome_of
from sktexture.tabular.columns import ColumnEncoder

Spacing = Sizes | str | None


def load_cases(model: Any, table: PathLike, **given: Any) -> Study:
    """Read a table as the model's own was read, but for the `given` arguments of `load_study`."""
    if not any(isinstance(part, PerImageTransformer) for part, _ in walk(model)):
        raise StudyError(
            "The model takes a table of features, not images. Apply it in Python, with "
            "load_model(path).predict(table)."
        )
    sited = site_columns(model)
    trained = _default_reading(model, sited) | model.saved_["reading"]
    options = {"mask": "mask", "group": "patient", "site": "site"} | trained | given
    clinical = options.pop("clinical")
    if len(options["image"]) != len(trained["image"]):
        raise StudyError(f"The model needs an image for each of {trained['image']}.")
    options |= {"label": None, "check_files": False}
    group = options["group"] or "patient"  # only passed on, so it may be absent or have gaps
    options |= {} if options.get("join") else {"group": None}
    options |= {} if sited or "site" in given else {"site": None}

    roles = roles_asked(options["image"], options["mask"], None, options["group"], options["site"])
    spacing = [options["spacing"]] if isinstance(options.get("spacing"), str) else []
    how: Any = {name: options.get(name) for name in ("join", "mask_label", "sheet", "encoding")}
    try:
        opened = read_study_table(table, asked=roles, measures=[*clinical, *spacing], **how)
        find_roles(list(header := opened.frame), roles, opened.name)
    except SktextureError as error:
        raise StudyError(f"{error} (The images are looked for in {options['image']}.)") from error
    if absent := [name for name in clinical if not find(header, name)]:
        raise StudyError(f"The model needs the columns {absent}, which {table} lacks. Add them.")
    if "spacing" not in given:
        options["spacing"] = _inherited_spacing(trained.get("spacing"), header)
    known = [name for name in clinical if len(without_gaps(header[find(header, name)]))]
    cases = load_study(opened, **options, clinical=known)
    if cases.groups is None and len(named := candidates(cases.frame, group)) == 1:
        cases.groups = cases.frame[named[0]].astype(object).map(cell_text).to_numpy(object)

    images = ["image"] if trained["image"] == ["path"] else trained["image"]
    cases.X = cases.X.set_axis([*images, *known], axis=1).reindex(columns=[*images, *clinical])
    if sited and cases.sites is None:
        column = options["site"]
        raise StudyError(f"The model harmonizes by site, but {table} has no column {column!r}.")
    cases.X = cases.X.assign(**dict.fromkeys(sited - set(clinical), cases.sites))
    _warn_of_new_categories(model, cases.X)
    return cases


def predict_table(model: Any, cases: Study, n_jobs: int | None, verbose: bool) -> pd.DataFrame:
    """Return one row per case. A refused case has no prediction, and its reason under "error"."""
    X, errors = cases.X, {}
    with running(list(cases.images), "auto", n_jobs):
        try:
            found = _predictions(model, X)
        except SktextureError:
            rows = tqdm(X.index, "Checking each case", disable=not verbose)
            errors = {row: why for row in rows if (why := _refusal(model, X.loc[[row]]))}
            if len(errors) == len(X):
                first = f"The first, {cases.ids[0]}: {errors[0]}"
                raise StudyError(f"No case can be used. {first}") from None
            found = _predictions(model, X.drop(index=list(errors)))
    patients = {} if cases.groups is None else {"patient": cases.groups}
    table = pd.DataFrame({"id": cases.ids, **patients}).join(found)
    return table.assign(error=pd.Series(errors, dtype=object))


def _refusal(model: Any, X: pd.DataFrame) -> str | None:
    try:
        with silenced():  # the real prediction repeats them
            _predictions(model, X)
    except SktextureError as error:
        return " ".join(error.reason.split())
    return None


def _predictions(model: Any, X: pd.DataFrame) -> pd.DataFrame:
    """Return the columns that a study's predictions.csv has for the same outcome."""
    outcome = outcome_of(model, model.saved_["outcome"], model.saved_["positive_class"])
    if outcome is None:
        raise StudyError("The model only transforms, and predicts nothing. Apply it in Python.")
    output = outcome.apply(model, X)
    if not np.isfinite(output.scores).all():
        raise StudyError("The model's score is NaN or infinite. Check the model's steps.")
    table = pd.DataFrame(outcome.columns(output), X.index)
    # As objects, or a gap would turn the class 1 into 1.0.
    return table.astype(dict.fromkeys(table.select_dtypes(["integer", "bool"]), object))


def _default_reading(model: Any, sited: set[str]) -> dict[str, Any]:
    """Tell the columns from the model itself, which may have been saved without its study."""
    first = stages(model)[0]
    if not isinstance(first, CaseTransformer):
        return {"image": ["path"], "clinical": []}
    layout = first.layout_
    others = {*layout["images"], *layout["empty"], *sited}
    return {
        "image": ["path"] if layout["images"] == ["image"] else layout["images"],
        "clinical": [name for name in layout["columns"] if name not in others],
    }


def _inherited_spacing(spacing: Spacing, header: pd.DataFrame) -> Spacing:
    if spacing is None or (isinstance(spacing, str) and find(header, spacing)):
        return spacing
    if isinstance(spacing, str) and sizes_in(spacing) is None:
        _warn(f"The table has no column {spacing!r}, so each file must state its own spacing.")
        return None
    _warn(
        f"Files that state no spacing are taken to have {spacing} mm, as in training. If theirs "
        "differs, pass --spacing."
    )
    return spacing


def _warn_of_new_categories(model: Any, X: pd.DataFrame) -> None:
    known: Mapping[str, list[str]] = {
        name: categories
        for part, _ in walk(model)
        if isinstance(part, ColumnEncoder)
        for name, categories in part.categories_.items()
    }
    for name in filter(X.__contains__, known):
        if new := sorted(set(as_texts(X[name]).dropna()) - set(known[name])):
            _warn(
                f"The column {name!r} holds {new[:10]}, which count as none of the model's "
                f"categories {known[name]}. Check their spelling."
            )


def _warn(text: str) -> None:
    warnings.warn(text, StudyWarning, stacklevel=3)
