"""Intervals and p-values, in which each patient counts once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import special

from sktexture.image import Array
from sktexture.outcomes.base import Measure, Metric, Outcome, Share

CONFIDENCE = 0.95
NORMAL_QUANTILE = float(special.ndtri(0.5 + CONFIDENCE / 2))
# Each case also trains the models that score the others. Nadeau and Bengio put the correlation of
# two of K folds at 1 / K, which raises the variance 2 - 1 / K times. This is the bound for any K.
OVERLAP = 2.0
INTERVAL = ["estimate", "low", "high"]
_MOST_LEFT_OUT = 2000  # more patients than this are left out in groups
_WEIGHTS_AT_ONCE = 2_000_000


class Jackknifed(NamedTuple):
    """An estimate, and each patient's effect on it. Their squares add up to its variance."""

    estimate: float
    effects: Array


@dataclass(frozen=True)
class Sample:
    """The patient of each held-out case, and the stratum of each patient."""

    units: Array
    strata: Array
    inflation: float

    @classmethod
    def of(cls, outcome: Outcome, y: Array, units: Array, cross_validated: bool) -> Self:
        """Describe held-out cases. The classes are strata, and other outcomes have just one."""
        _, first, units = np.unique(units, return_index=True, return_inverse=True)
        strata = pd.factorize(np.zeros(len(first)) if outcome.is_ordered else y[first])[0]
        if len(first) > _MOST_LEFT_OUT:
            turns = pd.Series(strata).groupby(strata).cumcount().to_numpy()
            keys = np.c_[strata, turns % max(_MOST_LEFT_OUT // (strata.max() + 1), 2)]
            groups, members = np.unique(keys, axis=0, return_inverse=True)
            units, strata = members.ravel()[units], groups[:, 0]
        return cls(units, strata, OVERLAP if cross_validated else 1.0)

    def jackknife(self, of_weights: Callable[[Array], Array]) -> Jackknifed:
        """Leave out each patient in turn. For an AUC this gives DeLong's variance."""
        left_out = np.arange(-1, len(self.strata))[:, None]
        batches = np.array_split(left_out, 1 + left_out.size * self.units.size // _WEIGHTS_AT_ONCE)
        sizes = np.bincount(self.strata)[self.strata]
        with np.errstate(all="ignore"):  # without a patient, a class may be lacking
            values = np.concatenate([of_weights(1.0 * (self.units != batch)) for batch in batches])
            scales = np.sqrt(self.inflation * np.maximum(sizes - 1, 1) / sizes)
            return Jackknifed(float(values[0]), (values[1:] - values[0]) * scales)

    def table(self, measures: dict[Metric, Measure | list[Share]]) -> pd.DataFrame:
        """Tabulate estimates with their intervals."""
        rows = {metric.key: self.interval(metric, one) for metric, one in measures.items()}
        return pd.DataFrame(list(rows.values()), list(rows), INTERVAL, dtype=float)

    def interval(self, metric: Metric, measure: Measure | list[Share]) -> pd.Series:
        """Return the estimate and its interval, which is found on a scale without limits."""
        if not isinstance(measure, Measure):
            return self._of_shares(measure)
        estimate, effects = self.jackknife(measure.of_weights)
        if not np.isfinite(estimate):
            return pd.Series(np.nan, INTERVAL)
        error, freedom = self._error(effects)
        low, high = _ends(metric, estimate, error * special.stdtrit(freedom, 0.5 + CONFIDENCE / 2))
        if measure.fewest:  # near 1 the logit runs wild, far past what any AUC can vary
            lowest, highest = self._wilson(Share(min(estimate, 1.0), measure.fewest))
            low, high = max(low, lowest), min(high, highest)
        if measure.size:  # a perfect result varies with no patient, and still is not certain
            perfect = self._wilson(Share(1.0, measure.size))[0]
            low, high = min(low, perfect), max(high, 1 - perfect)
        return pd.Series([estimate, low, high], INTERVAL)

    def difference(self, metric: Metric, first: Jackknifed, second: Jackknifed) -> pd.Series:
        """Return one model's metric less another's on the same cases, with a two-sided p-value."""
        estimate, span = first.estimate - second.estimate, metric.highest - metric.lowest
        with np.errstate(all="ignore"):
            error, freedom = self._error(first.effects - second.effects)
            pvalue = 2 * special.stdtr(freedom, -np.divide(abs(estimate), error))
        reach = error * special.stdtrit(freedom, 0.5 + CONFIDENCE / 2)
        low, high = np.clip([estimate - reach, estimate + reach], -span, span)
        return pd.Series([estimate, low, high, pvalue if estimate else 1.0], [*INTERVAL, "pvalue"])

    def _error(self, effects: Array) -> tuple[float, float]:
        """Return the standard error, and its degrees of freedom by Satterthwaite's rule."""
        if not np.isfinite(effects).all():
            return np.inf, 1.0
        parts, sizes = np.bincount(self.strata, effects**2), np.bincount(self.strata)
        if not (variance := parts.sum()):
            return 0.0, 1.0
        return float(variance**0.5), 1 / np.sum((parts / variance) ** 2 / np.maximum(sizes - 1, 1))

    def _of_shares(self, shares: list[Share]) -> pd.Series:
        """Return Wilson's interval, or for the mean of several shares Newcombe's sum of them."""
        estimates = np.array([share.estimate for share in shares])
        reaches = np.array([self._wilson(share) for share in shares]).T - estimates
        below, above = np.linalg.norm(reaches, axis=1) / len(shares)
        return pd.Series(np.clip(estimates.mean() + np.array([0, -below, above]), 0, 1), INTERVAL)

    def _wilson(self, share: Share) -> tuple[float, float]:
        p, pull = share.estimate, NORMAL_QUANTILE**2 * self.inflation / share.size
        reach = np.sqrt(pull * p * (1 - p) + pull**2 / 4)
        return (p + pull / 2 - reach) / (1 + pull), (p + pull / 2 + reach) / (1 + pull)


def _ends(metric: Metric, estimate: float, reach: float) -> Array:
    """Reach out on the logit scale between two limits, or on the log scale from one."""
    above, below = estimate - metric.lowest, metric.highest - estimate
    reaches = np.array([-reach, reach])
    if np.isinf(reach):
        return np.array([metric.lowest, metric.highest])
    if min(above, below) <= 0 or np.isinf(min(above, below)):
        return np.clip(estimate + reaches, metric.lowest, metric.highest)
    steps = np.clip(reaches * (1 / above + 1 / below), -500, 500)
    if np.isinf(below):
        ends = metric.lowest + above * np.exp(steps)
    elif np.isinf(above):
        ends = metric.highest - below * np.exp(-steps)
    else:
        ends = metric.lowest + (above + below) * special.expit(np.log(above / below) + steps)
    return np.array([min(ends[0], estimate), max(ends[1], estimate)])


def format_interval(row: pd.Series, form: str = "z.2f") -> str:
    """Write an estimate with its interval, and its p-value if it has one."""
    tested = f", {format_pvalue(row['pvalue'])}" if "pvalue" in row else ""
    ends = f"{row['low']:{form}} to {row['high']:{form}}"
    return f"{row['estimate']:{form}} (95% interval {ends}{tested})"


def format_pvalue(pvalue: float) -> str:
    """Write a p-value as journals ask."""
    return "p < 0.001" if pvalue < 0.001 else f"p = {pvalue:.{3 if pvalue < 0.1 else 2}f}"
