"""The figures that a paper gives beside the main metrics, from the same held-out predictions."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from sktexture.evaluation.results import Performance, check_result
from sktexture.image import Array
from sktexture.kernels.statistics.calibration import ENDLESS
from sktexture.metrics import intervals

_INTERVAL = ["estimate", "low", "high"]


def further_metrics(result: Performance, *, specificity: float = 0.9) -> pd.DataFrame:
    r"""Return the predictive values, the sensitivity at a fixed specificity, and the calibration.

    All are of the positive class against the rest, on held-out cases. The intervals come from
    resampling patients, and are widened like those of ``result.metrics``.

    ``ppv``, ``npv``
        The share of positive, and of negative, predictions that are right. They hold only where
        the class is as common as in the study.
    ``sensitivity_at_specificity``
        The height of ``result.roc``, which compares cases within a fold. It is too high if a fold
        has few negative cases: with :math:`n`, even chance gives :math:`1 / (n + 1)` or more.
    ``brier``
        The mean of :math:`(p - y)^2`, if the model gives probabilities :math:`p`.
    ``calibration_slope``
        The slope of a logistic regression of :math:`y` on the logit of :math:`p`. Below 1 the
        probabilities are too extreme. It is NaN if they separate the classes. For a value, it is
        the least-squares slope of observed on predicted, and the only row.

    Parameters
    ----------
    result : Evaluation or Performance
    specificity : float, default=0.9

    Returns
    -------
    DataFrame
        With the columns ``estimate``, ``low`` and ``high`` (95%). Survival has no rows.

    See Also
    --------
    decision_curve, metrics_by_site

    References
    ----------
    Brier, Verification of forecasts expressed in terms of probability, Monthly Weather Review 78
    (1950) 1.

    Van Calster et al., Calibration: the Achilles heel of predictive analytics, BMC Medicine 17
    (2019) 230.

    Examples
    --------
    >>> import sktexture as skt
    >>> result = skt.evaluate(skt.make_texture_pipeline(), skt.simulate_study(10, size=16))
    >>> further_metrics(result).index.tolist()
    ['ppv', 'npv', 'sensitivity_at_specificity', 'brier', 'calibration_slope']
    """
    check_result(result)
    if not 0 < specificity < 1:
        raise ValueError(f"specificity must lie between 0 and 1, not {specificity!r}.")
    units, rows = result.cohort.units[result.rows], {}
    measures = result.outcome.further(result.tested, result.calibration is not None, specificity)
    widening = _widening(result, result.resampled)
    for key, (measure, limits, behind) in measures.items():
        row = intervals.interval(_resampled(result, measure, units), widening, limits)
        row = row.mask(row.abs() > ENDLESS / 1e3, row * np.inf)
        if behind is not None:
            row = intervals.no_surer_than_wilson(row, np.unique(units[behind]).size)
        rows[key] = row if np.isfinite(row["estimate"]) else row * np.nan
    return pd.DataFrame(list(rows.values()), index=list(rows), columns=_INTERVAL)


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
    cohort, outcome = result.cohort, result.outcome
    if cohort.sites is None:
        raise ValueError("The study has no sites. Give them with sites= or load_study(site=).")
    rows = {}
    for site in np.unique(cohort.sites).tolist():
        members = cohort.sites == site
        at_site = members[result.rows]
        tested, row = result.tested.take(at_site), pd.Series(dtype=float)
        if at_site.any() and outcome.can_rank(tested.y):
            units = np.unique(cohort.units[result.rows][at_site], return_inverse=True)[1]
            values = _resampled(result, partial(outcome.main_metric, tested), units)
            limits = (outcome.main.lowest, outcome.main.highest)
            row = intervals.interval(values, _widening(result, values), limits)
            if patients := outcome.patients_behind(tested.y, units).get(outcome.main.key):
                row = intervals.no_surer_than_wilson(row, patients)
        counts = {"cases": members.sum(), "patients": np.unique(result.people[members]).size}
        rows[site] = counts | row.to_dict()
    table = pd.DataFrame(list(rows.values()), list(rows), ["cases", "patients", *_INTERVAL])
    return table.rename_axis("site")


def _resampled(result: Performance, measure: Callable[[Array], Array], units: Array) -> Array:
    with np.errstate(all="ignore"):  # a resample may lack a class
        return intervals.resample(lambda weights: measure(weights)[:, None], units, result.seed)[
            :, 0
        ]


def _widening(result: Performance, main: Array) -> float | Array:
    return intervals.widening_of_ends(result.outcome, main) if result.is_cross_validated else 1.0
