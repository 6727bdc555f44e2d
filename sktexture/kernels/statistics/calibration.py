"""Slopes and intercepts of held-out scores, for many rows of case weights at once."""

import numpy as np
from scipy import special

from sktexture.image import Array

_NEWTON_STEPS, _SETTLED = 30, 1e-4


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
    return np.select([above & below, above, below], [np.nan, np.inf, -np.inf], slope)


def logistic_intercept(positive: Array, logits: Array, weights: Array) -> Array:
    """Return the shift of the log odds after which as many positives are expected as were seen."""
    intercept = np.zeros(len(weights))
    for _ in range(_NEWTON_STEPS):
        p = special.expit(intercept[:, None] + logits)
        step = (weights * (positive - p)).sum(axis=1) / (weights * p * (1 - p)).sum(axis=1)
        intercept += step.clip(-1, 1)  # far from the answer, a whole step overshoots
        if not (np.abs(step) > _SETTLED).any():
            break
    return intercept
