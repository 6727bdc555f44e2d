"""The table that describes a study's patients and images."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sktexture.base.categories import (
    FEWEST_PATIENTS,
    common_categories,
    in_one_spelling,
    spelled_like,
)
from sktexture.evaluation.cohort import Cohort
from sktexture.evaluation.results import Performance, check_result
from sktexture.image import Array
from sktexture.image.summary import Summary

_MOST_CATEGORIES = 10


def describe_cases(result: Performance) -> pd.DataFrame:
    """Tabulate the cases by class: their clinical columns, sites, spacing and ROI size.

    Numbers are given as the median and quartiles, and categories as a count and a share of those
    known. A site or a clinical column that never differs within a patient counts each patient once
    in a column. Survival is divided by whether the event was seen, and a value is not divided.
    Nothing is shown that fewer than three patients have.

    Parameters
    ----------
    result : Evaluation or Performance
        For the external test set, pass ``result.external``.

    Returns
    -------
    DataFrame of str
        Indexed by characteristic and level. The first column is of all cases.

    See Also
    --------
    write_report : Its page has this table.

    Examples
    --------
    >>> import sktexture as skt
    >>> result = skt.evaluate(skt.make_texture_pipeline(), skt.simulate_study(10, size=16))
    >>> describe_cases(result).loc["Patients", ""].to_dict()
    {'All': '10', 'fine': '5', 'grainy': '5'}
    """
    check_result(result)
    cohort, people = result.cohort, result.people
    names, groups = zip(
        ("All", np.ones(len(people), bool)), *result.outcome.groups(cohort.y).items(), strict=True
    )
    rows = [(("Cases", ""), [str(members.sum()) for members in groups])]
    repeated = np.unique(people).size < len(people)
    if result.patients_known or repeated:
        rows.append(
            (("Patients", ""), [str(np.unique(people[members]).size) for members in groups])
        )
    for name, values in _of_patients(result):
        parts = [values[members] for members in groups]
        if repeated and values.groupby(people).nunique(dropna=False).max() == 1:
            name = f"{name}, per patient"
            parts = [part[~pd.Index(people[part.index]).duplicated()] for part in parts]
        rows += [((name, level), cells) for level, cells in _summarised(parts, people)]
    for name, values in _of_images(cohort):
        parts = [values[members] for members in groups]
        rows += [
            ((name, level), cells) for level, cells in _summarised(parts, people, is_number=True)
        ]
    index = pd.MultiIndex.from_tuples([key for key, _ in rows], names=["characteristic", "level"])
    return pd.DataFrame([cells for _, cells in rows], index, list(names))


def _of_patients(result: Performance) -> Iterator[tuple[str, pd.Series]]:
    cohort = result.cohort
    for name, numbers in result.outcome.measurements(cohort.y).items():
        yield name, pd.Series(numbers)
    for name in cohort.clinical:
        column = cohort.X[name].reset_index(drop=True).infer_objects()
        if cohort.sites is None or not np.array_equal(column.astype(str), cohort.sites.astype(str)):
            yield str(name), column
    if cohort.sites is not None:
        yield "Site", pd.Series(cohort.sites.astype(str))


def _of_images(cohort: Cohort) -> Iterator[tuple[str, pd.Series]]:
    for column, surveys in cohort.surveys.items():
        table = pd.DataFrame([_geometry(survey.summary) if survey else {} for survey in surveys])
        for name, values in table.items():
            yield f"{column}: " * (len(cohort.surveys) > 1) + str(name), values


def _geometry(summary: Summary) -> dict[str, float]:
    is_volume, region = len(summary.shape) == 3, "ROI" if summary.has_mask else "Image"
    if summary.spacing is None:
        return {f"{region} size, {'voxels' if is_volume else 'pixels'}": summary.roi_pixels}
    sizes, size = list(summary.spacing), summary.roi_pixels * float(np.prod(summary.spacing))
    across = {"Slice spacing, mm": sizes.pop(summary.slice_axis)} if is_volume else {}
    extent = {f"{region} volume, mL": size / 1000} if is_volume else {f"{region} area, mm²": size}
    return {"Pixel size, mm": float(np.mean(sizes))} | across | extent


def _summarised(
    parts: list[pd.Series], people: Array, is_number: bool = False
) -> Iterator[tuple[str, list[str]]]:
    """Yield the rows of one characteristic. The first part is that of all cases."""
    known = [part.dropna() for part in parts]
    if is_number or (pd.api.types.is_numeric_dtype(known[0]) and known[0].nunique() > 2):
        yield "", [_quartiles(part, people) for part in known]
    else:
        texts = [part.map(lambda v: f"{v:g}" if isinstance(v, float) else str(v)) for part in known]
        texts = [spelled_like(part, set(in_one_spelling(texts[0]))) for part in texts]
        common = common_categories(texts[0], people[texts[0].index])
        levels = sorted(
            [w for w in texts[0].value_counts().index if w in common][:_MOST_CATEGORIES]
        )
        for level in levels:
            yield level, [_share(part == level) for part in texts]
        if not texts[0].isin(levels).all():
            yield "(others)", [_share(~part.isin(levels)) for part in texts]
    if parts[0].isna().any():
        yield "(missing)", [str(part.isna().sum()) for part in parts]


def _quartiles(values: pd.Series, people: Array) -> str:
    if np.unique(people[values.index]).size < FEWEST_PATIENTS:
        return "too few" if len(values) else ""
    low, median, high = (
        np.format_float_positional(quartile, 3, fractional=False, trim="-")
        if quartile < 100
        else f"{quartile:.0f}"
        for quartile in np.quantile(values.to_numpy(float), [0.25, 0.5, 0.75])
    )
    return f"{median} ({low} to {high})"


def _share(marked: pd.Series) -> str:
    return f"{marked.sum()} ({marked.mean():.0%})" if len(marked) else ""
