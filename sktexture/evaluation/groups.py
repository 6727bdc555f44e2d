"""The main metric within groups of the held-out cases."""

from typing import Any

import numpy as np
import pandas as pd

from sktexture.base.categories import in_one_spelling
from sktexture.datasets.columns import find
from sktexture.evaluation.results import Performance, check_result
from sktexture.exceptions import StudyError
from sktexture.image import Array
from sktexture.metrics.intervals import INTERVAL, Sample

_MOST_STEPS = 10  # distinct numbers, above which a column is a measurement
_MOST_GROUPS = 100
_UNKNOWN = "not stated"


def metrics_by_group(result: Performance, by: Any) -> pd.DataFrame:
    """Return the main metric among the held-out cases of each group, such as women and men.

    Cases are ranked only against those of their own group and fold.

    Parameters
    ----------
    result : Evaluation or Performance
    by : str, or array of shape (n_cases,)
        A column of the study's table, whether the model uses it or not, or a value for each case.
        More than ten different numbers are cut in two near their median. Empty cells are a group.

    Returns
    -------
    DataFrame
        Per group: ``cases``, ``patients``, ``estimate``, ``low`` and ``high`` (95%). The last three
        are NaN where there is nothing to compare, as in a group with one class.

    See Also
    --------
    plot_forest : The same as a plot.
    metrics_by_site

    Examples
    --------
    >>> import sktexture as skt
    >>> result = skt.evaluate(skt.make_texture_pipeline(), skt.simulate_study(10, size=16))
    >>> metrics_by_group(result, range(50, 70))["cases"].to_dict()
    {'< 60': 10, '≥ 60': 10}
    """
    check_result(result)
    cohort, name = result.cohort, by if isinstance(by, str) else getattr(by, "name", None)
    column = column_of(cohort.frame, cohort.sites, by) if isinstance(by, str) else pd.Series(by)
    if len(column) != len(cohort.y):
        raise StudyError(f"by has {len(column)} values, but the study has {len(cohort.y)} cases.")
    groups = as_groups(column)
    return _within(result, np.asarray(groups), groups.categories).rename_axis(name or "group")


def column_of(frame: pd.DataFrame | None, sites: Array | None, name: str) -> pd.Series:
    """Return the column that a name means, or list those that there are."""
    frame = pd.DataFrame() if frame is None else frame.rename(columns=str)
    if name == "site" and sites is not None:
        return pd.Series(sites)
    if (found := name if name in frame else find(frame, name)) is None:
        raise StudyError(
            f"The study has no column {name!r} to group by. Its columns are {list(frame)[:30]}."
        )
    return frame[found]


def as_groups(column: pd.Series) -> pd.Categorical:
    """Name each case's group. The categories are in the order in which to show them."""
    column = column.infer_objects()
    if pd.api.types.is_numeric_dtype(column) and column.nunique() > _MOST_STEPS:
        cut = _round_cut(column.dropna().to_numpy(np.float64))
        column = pd.cut(
            column, [-np.inf, cut, np.inf], right=False, labels=[f"< {cut:g}", f"≥ {cut:g}"]
        )
    elif not pd.api.types.is_numeric_dtype(column) and column.dtype != "category":
        column = in_one_spelling(column)
    groups = pd.Categorical(column)
    if len(groups.categories) > _MOST_GROUPS:
        raise StudyError(
            f"The column has {len(groups.categories)} different values, too many for groups. Merge "
            f"them into at most {_MOST_GROUPS}."
        )
    if _UNKNOWN not in groups.categories:
        groups = groups.add_categories(_UNKNOWN)
    return groups.fillna(_UNKNOWN).remove_unused_categories()


def _round_cut(values: Array) -> float:
    """Return a round number that parts the values about evenly, and is not one patient's."""
    first, median, third = np.quantile(values, [0.25, 0.5, 0.75])
    cut = round(median, -int(np.floor(np.log10((third - first or np.ptp(values)) / 2))))
    return float(cut if cut > values.min() else values[values > cut].min())


def metrics_by_site(result: Performance) -> pd.DataFrame:
    """Return the main metric among the held-out cases of each site.

    Cases are ranked only against those of their own site and fold, so that a difference between
    the sites adds nothing.

    Parameters
    ----------
    result : Evaluation or Performance
        Of a study with sites.

    Returns
    -------
    DataFrame
        Per site: ``cases``, ``patients``, ``estimate``, ``low`` and ``high`` (95%). The last three
        are NaN where there is nothing to compare, as at a site with one class.

    See Also
    --------
    evaluate : With ``cv="site"``, it tests each site on a model that has not seen it.

    Examples
    --------
    >>> import sktexture as skt
    >>> study, sites = skt.simulate_study(10, size=16), ["north"] * 12 + ["south"] * 8
    >>> result = skt.evaluate(skt.make_texture_pipeline(), study, sites=sites)
    >>> metrics_by_site(result)["patients"].to_dict()
    {'north': 6, 'south': 4}
    """
    check_result(result)
    if result.cohort.sites is None:
        raise ValueError("The study has no sites. Give them with sites= or load_study(site=).")
    return _within(result, result.cohort.sites, np.unique(result.cohort.sites)).rename_axis("site")


def _within(result: Performance, groups: Array, names: Any) -> pd.DataFrame:
    outcome, rows = result.outcome, {}
    for name in names.tolist():
        members = groups == name
        chosen = members[result.rows]
        tested, units = result.tested.take(chosen), result.cohort.units[result.rows][chosen]
        rows[name] = {"cases": members.sum(), "patients": np.unique(result.people[members]).size}
        if chosen.any() and outcome.can_rank(tested.y):
            sample = Sample.of(outcome, tested.y, units, result.is_cross_validated)
            measure = outcome.measures(tested, units)[outcome.main]
            rows[name] |= sample.interval(outcome.main, measure).to_dict()
    return pd.DataFrame(list(rows.values()), list(rows), ["cases", "patients", *INTERVAL])
