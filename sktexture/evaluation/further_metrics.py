"""The figures that a paper gives beside the main metrics, from the same held-out predictions."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from sktexture.evaluation.results import Performance
from sktexture.image import Array
from sktexture.metrics import intervals

_INTERVAL = ["estimate", "low", "high"]
_NEWTON_STEPS, _SETTLED = 30, 1e-4
_SUREST = 1e-6  # a probability of 0 or 1 has no logit
_ENDLESS = 1e9  # stands for an infinite slope among the resamples, whose quantiles need numbers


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
    if not 0 < specificity < 1:
        raise ValueError(f"specificity must lie between 0 and 1, not {specificity!r}.")
    cases, units = result.predictions, result.cohort.units[result.rows]
    measures: dict[str, Callable[[Array], Array]] = {}
    behind: dict[str, Array] = {}  # the cases on which each proportion rests
    if result.classes:
        positive, score = _is_positive(result), cases["score"].to_numpy(float)
        called = result.tested.predicted == result.positive_class
        behind = {"ppv": called, "npv": ~called, "sensitivity_at_specificity": positive}
        measures = {
            "ppv": partial(_mean, positive, called),
            "npv": partial(_mean, ~positive, ~called),
            "sensitivity_at_specificity": partial(
                sensitivity_within, positive, score, result.tested.fit, specificity
            ),
        }
        if result.calibration is not None:
            logits = special.logit(score.clip(_SUREST, 1 - _SUREST))
            measures["brier"] = partial(_mean, (score - positive) ** 2, np.ones_like(positive))
            measures["calibration_slope"] = partial(_logistic_slope, positive, logits)
    elif "value" in cases:
        observed, predicted = (cases[name].to_numpy(float) for name in ("value", "predicted"))
        measures["calibration_slope"] = partial(_linear_slope, observed, predicted)
    rows, widening = {}, _widening(result, result.resampled)
    for key, measure in measures.items():
        limits = (-np.inf, np.inf) if key == "calibration_slope" else (0, 1)
        row = intervals.interval(_resampled(result, measure, units), widening, limits)
        row = row.mask(row.abs() > _ENDLESS / 1e3, row * np.inf)
        if key in behind:
            row = intervals.no_surer_than_wilson(row, np.unique(units[behind[key]]).size)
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
    cohort, outcome = result.cohort, result.outcome
    if cohort.sites is None:
        raise ValueError("The study has no sites. Give them with sites= or load_study(site=).")
    rows = {}
    for site in np.unique(cohort.sites).tolist():
        members = cohort.sites == site
        own = members[result.rows]
        tested, row = result.tested.take(own), pd.Series(dtype=float)
        if own.any() and outcome.can_rank(tested.y):
            units = np.unique(cohort.units[result.rows][own], return_inverse=True)[1]
            values = _resampled(result, partial(outcome.main_metric, tested), units)
            limits = (outcome.main.lowest, outcome.main.highest)
            row = intervals.interval(values, _widening(result, values), limits)
            if patients := outcome.patients_behind(tested.y, units).get(outcome.main.key):
                row = intervals.no_surer_than_wilson(row, patients)
        counts = {"cases": members.sum(), "patients": np.unique(result.people[members]).size}
        rows[site] = counts | row.to_dict()
    table = pd.DataFrame(list(rows.values()), list(rows), ["cases", "patients", *_INTERVAL])
    return table.rename_axis("site")


def sensitivity_within(
    positive: Array, score: Array, fit: Array, specificity: float, weights: Array
) -> Array:
    """Return the height of `roc_within` at a specificity, for each row of case `weights`."""
    found, pairs = np.zeros((2, len(weights)))
    for number in np.unique(fit):
        own = np.flatnonzero(fit == number)
        own = own[np.argsort(-score[own])]
        ties = np.flatnonzero(np.r_[True, np.diff(score[own]) != 0])
        true, false = (
            np.add.reduceat(weights[:, own] * side[own], ties, axis=1)
            for side in (positive, ~positive)
        )
        negatives = false.sum(axis=1)
        left = (1 - specificity) * negatives[:, None] + 1e-9 - (false.cumsum(axis=1) - false)
        reached = np.clip(left / np.maximum(false, 1e-12), 0, 1)  # ties are crossed in a line
        found += negatives * (true * reached).sum(axis=1)
        pairs += negatives * true.sum(axis=1)
    return found / pairs


def _is_positive(result: Performance) -> Array:
    return np.asarray(result.tested.y == result.positive_class)


def _resampled(result: Performance, measure: Callable[[Array], Array], units: Array) -> Array:
    seed = getattr(result, "settings", {}).get("random_state", 0)
    with np.errstate(all="ignore"):  # a resample may lack a class
        return intervals.resample(lambda weights: measure(weights)[:, None], units, seed)[:, 0]


def _widening(result: Performance, main: Array) -> float | Array:
    is_external = result.predictions["fold"].isna().all()
    return 1.0 if is_external else intervals.widening_of_ends(result.outcome, main)


def _mean(values: Array, among: Array, weights: Array) -> Array:
    return (weights @ (values * among)) / (weights @ among)


def _linear_slope(y: Array, x: Array, weights: Array) -> Array:
    x, y, shares = x - x.mean(), y - y.mean(), weights / weights.sum(axis=1, keepdims=True)
    mean = shares @ x
    return (shares @ (x * y) - mean * (shares @ y)) / (shares @ x**2 - mean**2)


def _logistic_slope(positive: Array, x: Array, weights: Array) -> Array:
    """Fit a logistic regression for each row of weights at once, by Newton's method."""
    x = x - x.mean()
    (top, bottom), (other_top, other_bottom) = (
        (np.where(drawn, x, -np.inf).max(axis=1), np.where(drawn, x, np.inf).min(axis=1))
        for drawn in ((weights > 0) & positive, (weights > 0) & ~positive)
    )
    above, below = bottom >= other_top, top <= other_bottom
    intercept, slope = np.zeros((2, len(weights)))
    moving = np.flatnonzero(~(above | below))
    for _ in range(_NEWTON_STEPS):
        own, p = weights[moving], special.expit(intercept[moving, None] + slope[moving, None] * x)
        g0, g1 = ((own * (positive - p)) @ np.vander(x, 2, increasing=True)).T
        h0, h1, h2 = ((own * p * (1 - p)) @ np.vander(x, 3, increasing=True)).T
        steps = np.array([h2 * g0 - h1 * g1, h0 * g1 - h1 * g0]) / (h0 * h2 - h1**2)
        intercept[moving] += steps[0]
        slope[moving] += steps[1]
        moving = moving[np.abs(steps).max(axis=0) > _SETTLED]
    return np.select([above & below, above, below], [np.nan, _ENDLESS, -_ENDLESS], slope)
