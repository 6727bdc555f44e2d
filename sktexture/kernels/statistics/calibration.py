"""Slopes and rates of held-out scores, for many rows of case weights at once."""

import numpy as np
from scipy import special

from sktexture.image import Array

_NEWTON_STEPS, _SETTLED = 30, 1e-4
ENDLESS = 1e9  # stands for an infinite slope among the resamples, whose quantiles need numbers


def sensitivity_within(
    positive: Array, score: Array, fit: Array, specificity: float, weights: Array
) -> Array:
    """Return the height of `roc_within` at a specificity, for each row of case `weights`."""
    found, pairs = np.zeros((2, len(weights)))
    for number in np.unique(fit):
        rows = np.flatnonzero(fit == number)
        rows = rows[np.argsort(-score[rows])]
        ties = np.flatnonzero(np.r_[True, np.diff(score[rows]) != 0])
        true, false = (
            np.add.reduceat(weights[:, rows] * side[rows], ties, axis=1)
            for side in (positive, ~positive)
        )
        negatives = false.sum(axis=1)
        left = (1 - specificity) * negatives[:, None] + 1e-9 - (false.cumsum(axis=1) - false)
        reached = np.clip(left / np.maximum(false, 1e-12), 0, 1)  # ties are crossed in a line
        found += negatives * (true * reached).sum(axis=1)
        pairs += negatives * true.sum(axis=1)
    return found / pairs


def mean_among(values: Array, among: Array, weights: Array) -> Array:
    """Return the mean of the values of the cases `among`."""
    return (weights @ (values * among)) / (weights @ among)


def linear_slope(y: Array, x: Array, weights: Array) -> Array:
    """Return the slope of the least-squares line."""
    x, y, shares = x - x.mean(), y - y.mean(), weights / weights.sum(axis=1, keepdims=True)
    mean = shares @ x
    return (shares @ (x * y) - mean * (shares @ y)) / (shares @ x**2 - mean**2)


def logistic_slope(positive: Array, x: Array, weights: Array) -> Array:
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
        drawn_weights, p = (
            weights[moving],
            special.expit(intercept[moving, None] + slope[moving, None] * x),
        )
        g0, g1 = ((drawn_weights * (positive - p)) @ np.vander(x, 2, increasing=True)).T
        h0, h1, h2 = ((drawn_weights * p * (1 - p)) @ np.vander(x, 3, increasing=True)).T
        steps = np.array([h2 * g0 - h1 * g1, h0 * g1 - h1 * g0]) / (h0 * h2 - h1**2)
        intercept[moving] += steps[0]
        slope[moving] += steps[1]
        moving = moving[np.abs(steps).max(axis=0) > _SETTLED]
    return np.select([above & below, above, below], [np.nan, ENDLESS, -ENDLESS], slope)
