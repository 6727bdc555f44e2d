"""Metrics of predictions, with intervals from resampling patients."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from sktexture.image import Array

METRICS = ("auc", "accuracy", "balanced_accuracy", "sensitivity", "specificity")
N_RESAMPLES = 2000
CONFIDENCE = 0.95
# Each case also trains the models that score the others, which resampling predictions cannot see.
# With labels that mean nothing, this doubles the variance.
CROSS_VALIDATION_WIDENING = 2**0.5
_WEIGHTS_AT_ONCE = 2_000_000


class Outcome(NamedTuple):
    """Each case's true and predicted class index, and its score for every class."""

    truth: Array
    predicted: Array
    scores: Array


def auc(truth: Array, scores: Array, weights: Array | None = None) -> Array:
    """Return the AUC per row of case `weights`: with several classes, the mean of one-vs-rest."""
    weights = np.ones((1, truth.size)) if weights is None else weights
    classes = [1] if scores.shape[1] == 2 else np.unique(truth).tolist()
    return np.mean([_binary_auc(truth == k, scores[:, k], weights) for k in classes], axis=0)


def _binary_auc(positive: Array, score: Array, weights: Array) -> Array:
    order = np.argsort(score)
    ties = np.unique(score[order], return_index=True)[1]
    above, below = (
        np.add.reduceat((weights * side)[:, order], ties, axis=1) for side in (positive, ~positive)
    )
    wins = (above * (below.cumsum(axis=1) - below / 2)).sum(axis=1)
    return wins / (above.sum(axis=1) * below.sum(axis=1))


def _all_metrics(outcome: Outcome, positive: int, weights: Array) -> Array:
    truth, predicted, scores = outcome

    def rate(hits: Array, among: Array) -> Array:
        return (weights @ (hits & among)) / (weights @ among)

    right = truth == predicted
    with np.errstate(invalid="ignore"):  # a resample may lack a class
        return np.column_stack(
            [
                auc(truth, scores, weights),
                rate(right, np.ones(truth.size, bool)),
                np.mean([rate(right, truth == k) for k in np.unique(truth)], axis=0),
                rate(right, truth == positive),
                rate(predicted != positive, truth != positive),
            ]
        )


def resampled_metrics(outcome: Outcome, positive: int, units: Array, seed: int) -> Array:
    """Return `METRICS` for the cases as they are, then for each resample of the patients."""
    rng, n_units = np.random.default_rng(seed), units.max() + 1
    rows = [_all_metrics(outcome, positive, np.ones((1, units.size)))]
    at_once = max(_WEIGHTS_AT_ONCE // units.size, 1)
    for done in range(0, N_RESAMPLES, at_once):
        draws = rng.multinomial(
            n_units, np.full(n_units, 1 / n_units), min(at_once, N_RESAMPLES - done)
        )
        rows.append(_all_metrics(outcome, positive, draws[:, units].astype(np.float64)))
    return np.vstack(rows)


def interval(resampled: Array, widening: float) -> pd.Series:
    """Return the estimate, which is the first value, and its widened percentile interval."""
    estimate, others = resampled[0], resampled[1:][np.isfinite(resampled[1:])]
    ends = (
        np.quantile(others, [0.5 - CONFIDENCE / 2, 0.5 + CONFIDENCE / 2])
        if others.size
        else np.full(2, np.nan)
    )
    low, high = estimate + widening * (ends - estimate)
    return pd.Series({"estimate": estimate, "low": min(low, estimate), "high": max(high, estimate)})


def metrics_table(
    resampled: Array, is_positive: Array, units: Array, widening: float
) -> pd.DataFrame:
    """Tabulate the estimates and intervals."""
    table = pd.DataFrame([interval(column, widening) for column in resampled.T], index=METRICS)
    # Resampling a perfect result gives no width at all, so keep at least Wilson's for that case.
    patients = pd.Series(np.unique(units).size, index=table.index)
    patients[["sensitivity", "specificity"]] = [
        np.unique(units[side]).size for side in (is_positive, ~is_positive)
    ]
    perfect = patients / (patients + stats.norm.ppf(0.5 + CONFIDENCE / 2) ** 2)
    table["low"] = table["low"].clip(0, perfect)
    table["high"] = table["high"].clip(1 - perfect, 1)
    return table
