"""A study's cases, checked: their images, clinical columns, sites, and who belongs together."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sktexture.base.categories import FEWEST_PATIENTS, as_texts
from sktexture.base.columns import in_pandas
from sktexture.base.inputs import ImageColumns, count_cases, image_columns, place_of
from sktexture.base.survey import summarise
from sktexture.base.wrappers import columns_read, site_columns
from sktexture.datasets.checks import Findings, judged
from sktexture.datasets.inspecting import Inspection, inspect_image
from sktexture.evaluation.patients import Links, find_links
from sktexture.exceptions import StudyError, StudyWarning, as_one_warning, without_names
from sktexture.execution.cache import all_at_once, per_image
from sktexture.execution.config import current_config
from sktexture.execution.parallel import map_images
from sktexture.execution.recording import warn
from sktexture.image import Array, Image
from sktexture.image.lazy import with_colour_settled
from sktexture.image.summary import Summary
from sktexture.outcomes.base import Outcome, checked_column


@dataclass(frozen=True)
class Cases:
    """A set of cases as the user gave them. `declared` says that every column of X is in use."""

    X: Any
    y: Any
    groups: Any = None
    ids: Any = None
    sites: Any = None
    declared: bool = False
    rows: Any = None
    frame: Any = None

    @classmethod
    def of(cls, given: Any) -> "Cases":
        """Take a study, or (X, y) with any of groups, ids and sites."""
        if not isinstance(given, Mapping):
            return cls(in_pandas(given[0]), *given[1:])
        X = given.get("X", given.get("images"))
        if notes := given.get("notes"):
            told = as_one_warning(notes)
            warn(StudyWarning.of(str(told)).naming((), without_names(told)))
        groups, ids, sites = (given.get(key) for key in ("groups", "ids", "sites"))
        return cls(
            X, given.get("target"), groups, ids, sites, True, given.get("rows"), given.get("frame")
        )

    def __len__(self) -> int:
        return count_cases(self.X)


class Survey(NamedTuple):
    """What one reading of an image gives the checks and the controls."""

    summary: Summary
    outline: dict[str, float] | None = None
    inspection: Inspection | None = None


@dataclass(frozen=True)
class Cohort:
    """Checked cases. `units` numbers what must stay in one fold."""

    X: Any
    y: Array
    patients: Array | None
    sites: Array | None
    ids: Array
    images: ImageColumns
    surveys: dict[str, list[Survey | None]]
    clinical: list[Any]
    links: Links
    rows: Array | None = None  # of the table's file
    frame: pd.DataFrame | None = None  # the columns by which the cases can be grouped

    def place(self, position: int) -> str:
        """Say where a case is, without its id."""
        return place_of(self.rows, position)

    @property
    def units(self) -> Array:
        """The number of each case's patient, or of the patients who share an image."""
        return self.links.units

    @property
    def all_surveys(self) -> list[Survey]:
        """The survey of each image that is present, whatever its column."""
        return [survey for column in self.surveys.values() for survey in column if survey]


def with_sites(cohort: Cohort, model: object, is_training: bool) -> Cohort:
    """Add the sites to X, if the model harmonizes by a column that X lacks."""
    absent = site_columns(model) - set(getattr(cohort.X, "columns", ()))
    if not absent:
        return cohort
    if cohort.sites is None:
        raise StudyError(
            "The model harmonizes by site, but the cases have no sites. Give them with sites=, "
            "load_study(site=) or --site."
        )
    X = cohort.X
    if not isinstance(X, pd.DataFrame):
        X = pd.DataFrame(cohort.images) if cohort.images else pd.DataFrame(X).add_prefix("x")
    sites = as_texts(pd.Series(cohort.sites))
    if is_training:  # a step counts rows, and would learn the mean of one patient's images
        is_rare = (
            pd.Series(cohort.links.people).groupby(sites).transform("nunique") < FEWEST_PATIENTS
        )
        sites = sites.mask(is_rare & (sites.map(sites.value_counts()) >= FEWEST_PATIENTS))
    return replace(cohort, X=X.assign(**dict.fromkeys(absent, sites.to_numpy())))


def seen_columns(cases: Cases, models: Iterable[Any]) -> tuple[ImageColumns, list[Any]]:
    """Return the images of X, and the names of its other columns, that any of the models reads."""
    X = cases.X
    if not isinstance(X, pd.DataFrame):
        return image_columns(X), []
    used = set(X) if cases.declared else {name for m in models for name in columns_read(m, X)}
    images = image_columns(X[[name for name in X if name in used]])
    others = [name for name in X if name in used and name not in images]
    if not cases.declared:
        others = [name for name in others if not _only_names_cases(X[name], cases)]
    return images, others if images else []


def _only_names_cases(column: pd.Series, cases: Cases) -> bool:
    """Whether a column repeats the labels, or is text that differs for nearly every patient."""
    if pd.api.types.is_float_dtype(column) and column.nunique() > 10:
        return False
    codes = pd.factorize(column)[0]
    if np.array_equal(codes, pd.factorize(pd.Series(np.ravel(cases.y).tolist()))[0]):
        return True
    return not pd.api.types.is_numeric_dtype(column) and codes.max() > len(column) / 2


def make_cohort(
    cases: Cases,
    outcome: Outcome,
    seen: tuple[ImageColumns, list[Any]],
    survey: Callable[[ImageColumns], dict[str, list[Survey | None]]],
) -> Cohort:
    """Check the target, patients and sites, then every image."""
    (images, clinical), n_cases = seen, len(cases)
    y = outcome.check(cases.y, n_cases)
    patients, sites = (
        None if values is None else checked_column(values, name, n_cases)
        for name, values in [("groups", cases.groups), ("sites", cases.sites)]
    )
    ids = checked_column(
        _names(images, n_cases) if cases.ids is None else cases.ids, "ids", n_cases
    )
    surveys = survey(images)
    summaries = [[survey and survey.summary for survey in column] for column in surveys.values()]
    links = find_links(patients, ids, summaries)
    rows = cases.rows if cases.rows is not None and len(cases.rows) == n_cases else None
    tables = (one for one in (cases.frame, cases.X) if isinstance(one, pd.DataFrame))
    frame = next((table for table in tables if len(table) == n_cases), None)
    return Cohort(cases.X, y, patients, sites, ids, images, surveys, clinical, links, rows, frame)


def _names(images: ImageColumns, n_cases: int) -> Any:
    names = [image and image.name for image in next(iter(images.values()), [])]
    return names if all(names) and len(set(names)) == n_cases else range(n_cases)


def survey_images(
    images: ImageColumns,
    outline: Callable[[Image], dict[str, float]] | None,
    verbose: bool = False,
    check: bool = False,
) -> dict[str, list[Survey | None]]:
    """Read every image once, for its summary and, if there is a function for that, its outline."""
    memory, n_jobs = current_config().memory, current_config().n_jobs
    wanted = {"summary": summarise, "outline": outline, "inspection": check and inspect_image}
    calls = {field: per_image(function, memory) for field, function in wanted.items() if function}
    surveys: dict[str, list[Survey | None]] = {}
    for name, column in images.items():
        present = [image for image in column if image is not None]
        progress = "Checking" if verbose else None
        read = partial(
            map_images, partial(all_at_once, [*calls.values()]), n_jobs=n_jobs, progress=progress
        )
        found = iter(with_colour_settled(read, present, lambda results: results[0].is_colour))
        surveys[name] = [
            None if image is None else Survey(**dict(zip(calls, next(found), strict=True)))
            for image in column
        ]
    return surveys


def findings_of(cohort: Cohort) -> Findings:
    """Check the cases: from the study's own reading if that looked, or else by another."""
    if not all(survey.inspection for survey in cohort.all_surveys):
        surveys = survey_images(cohort.images, None, check=True)
        cohort = replace(cohort, surveys=surveys)
    seen = {
        name: {k: one.inspection for k, one in enumerate(column) if one and one.inspection}
        for name, column in cohort.surveys.items()
    }
    return judged(seen, cohort.patients, cohort.rows)
