"""Intervals from resampling patients."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import special

from sktexture.image import Array
from sktexture.outcomes.base import Outcome, Tested

N_RESAMPLES = 2000
CONFIDENCE = 0.95
NORMAL_QUANTILE = float(special.ndtri(0.5 + CONFIDENCE / 2))
# Each case also trains the models that score the others, which resampling predictions cannot see.
# That matters most when the labels mean nothing, since a clear signal steadies the models.
LEAST_WIDENING = 1.07
# A verdict rests on a difference, and what two models do not share can be all noise.
WIDENING_OF_DIFFERENCES = 2**0.5
_HALF_STEADY = 3.0  # standard errors above chance
_WEIGHTS_AT_ONCE = 2_000_000


def resampled_metrics(outcome: Outcome, tested: Tested, units: Array, seed: int) -> Array:
    """Return the metrics of the cases as they are, then of each resample of the patients."""

    def metrics(weights: Array) -> Array:
        main = outcome.main_metric(tested, weights)
        return np.column_stack([main, *outcome.other_metrics(tested, weights)])

    return resample(metrics, units, seed)


def resample(metrics: Callable[[Array], Array], units: Array, seed: int) -> Array:
    """Apply a function of rows of case weights to the cases as they are, then to each resample."""
    rng, n_units = np.random.default_rng(seed), units.max() + 1
    rows = [metrics(np.ones((1, units.size)))]
    at_once = max(_WEIGHTS_AT_ONCE // units.size, 1)
    for done in range(0, N_RESAMPLES, at_once):
        count = min(at_once, N_RESAMPLES - done)
        draws = rng.integers(n_units, size=(count, n_units)) + n_units * np.arange(count)[:, None]
        times_drawn = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)
        rows.append(metrics(times_drawn.astype(np.float64)[:, units]))
    return np.vstack(rows)


def interval(resampled: Array, widening: float | Array, limits: tuple[float, float]) -> pd.Series:
    """Return the estimate, which is the first value, and its widened percentile interval."""
    estimate = resampled[0]
    low, high = np.clip(estimate + widening * _reaches(resampled), *limits)
    return pd.Series({"estimate": estimate, "low": low, "high": high})


def _reaches(resampled: Array) -> Array:
    """Return how far the percentile interval's ends lie from the estimate."""
    others = resampled[1:][np.isfinite(resampled[1:])]
    if not others.size:
        return np.full(2, np.nan)
    low, high = np.quantile(others, [0.5 - CONFIDENCE / 2, 0.5 + CONFIDENCE / 2]) - resampled[0]
    return np.array([min(low, 0), max(high, 0)])


def widening_of_ends(outcome: Outcome, main: Array) -> Array:
    """Return the factor for each end of a cross-validated interval: the nearer chance, the more."""
    at_chance = outcome.widening_at_chance
    reaches, widening = _reaches(main), np.full(2, at_chance)
    error = max(np.ptp(reaches) / (2 * NORMAL_QUANTILE), 1e-12)
    for _ in range(5):  # where an end lies depends on its factor
        above = np.maximum(main[0] + widening * reaches - outcome.chance, 0) / error
        unsteady = 1 / (1 + (above / _HALF_STEADY) ** 2)
        widening = LEAST_WIDENING + (at_chance - LEAST_WIDENING) * unsteady
    return widening


def metrics_table(
    outcome: Outcome, resampled: Array, y: Array, units: Array, cross_validated: bool
) -> pd.DataFrame:
    """Tabulate the estimates and intervals."""
    widening = widening_of_ends(outcome, resampled[:, 0]) if cross_validated else 1.0
    rows = {
        metric.key: interval(values, widening, (metric.lowest, metric.highest))
        for metric, values in zip(outcome.metrics, resampled.T, strict=True)
    }
    for key, patients in outcome.patients_behind(y, units).items():
        rows[key] = no_surer_than_wilson(rows[key], patients)
    return pd.DataFrame(rows).T


def no_surer_than_wilson(row: pd.Series, patients: int) -> pd.Series:
    """Reach as far as Wilson's interval of a perfect proportion, which no resample varies."""
    perfect = patients / (patients + NORMAL_QUANTILE**2)
    ends = {"low": min(row["low"], perfect), "high": max(row["high"], 1 - perfect)}
    return pd.Series(row.to_dict() | ends)


def difference(outcome: Outcome, first: Array, second: Array, cross_validated: bool) -> pd.Series:
    """Return the interval of one main metric less another, from the same resamples."""
    span = outcome.main.highest - outcome.main.lowest
    widening = WIDENING_OF_DIFFERENCES if cross_validated else 1.0
    return interval(first - second, widening, (-span, span))


def format_interval(row: pd.Series, form: str = "z.2f") -> str:
    """Write an estimate with its interval."""
    return f"{row['estimate']:{form}} (95% interval {row['low']:{form}} to {row['high']:{form}})"
