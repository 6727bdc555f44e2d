"""How well scores rank cases, from comparisons between cases that one model scored."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from sktexture.image import Array


def auc_within(positive: Array, score: Array, fit: Array, weights: Array) -> Array:
    """Return the share of rightly ordered pairs within each `fit`, per row of case `weights`."""
    order = np.lexsort((score, fit))
    score, fit, positive = score[order], fit[order], positive[order]
    ties = np.flatnonzero(np.r_[True, (score[1:] != score[:-1]) | (fit[1:] != fit[:-1])])
    ordered = weights[:, order]
    above, below = (np.add.reduceat(ordered * side, ties, axis=1) for side in (positive, ~positive))
    starts = np.flatnonzero(np.r_[True, np.diff(fit[ties]) != 0])
    n_above, n_below = (np.add.reduceat(side, starts, axis=1) for side in (above, below))
    wins = (above * (below.cumsum(axis=1) - below / 2)).sum(axis=1)
    wins_over_earlier_fits = (n_above * (n_below.cumsum(axis=1) - n_below)).sum(axis=1)
    with np.errstate(invalid="ignore"):  # a resample may have no pair
        return (wins - wins_over_earlier_fits) / (n_above * n_below).sum(axis=1)


def roc_within(positive: Array, score: Array, fit: Array) -> pd.DataFrame:
    """Average the ROC curves of the fits by their pairs, so that the area is `auc_within`."""
    members = [fit == k for k in np.unique(fit)]
    members = [own for own in members if 0 < positive[own].sum() < own.sum()]
    if not members:
        return pd.DataFrame(columns=["false_positive_rate", "sensitivity"], dtype=float)
    curves = [roc_curve(positive[own], score[own])[:2] for own in members]
    pairs = [positive[own].sum() * (~positive[own]).sum() for own in members]
    corners = np.unique(np.concatenate([false for false, _ in curves]).round(12))
    either_side = np.add.outer(corners, [-1e-10, 1e-10]).ravel()  # a curve rises at a corner
    heights = [np.interp(either_side, false, true) for false, true in curves]
    sensitivity = np.average(heights, axis=0, weights=pairs)
    return pd.DataFrame({"false_positive_rate": corners.repeat(2), "sensitivity": sensitivity})
