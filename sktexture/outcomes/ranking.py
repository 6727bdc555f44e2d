"""How well scores rank cases, from comparisons between cases that one model scored."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from sktexture.image import Array


def auc_within(positive: Array, score: Array, fit: Array, weights: Array) -> Array:
    """Return the share of rightly ordered pairs within each `fit`, per row of case `weights`."""
    first_of_fit = fit * len(score)
    place = first_of_fit + np.unique(score, return_inverse=True)[1]
    negatives = np.flatnonzero(~positive)[np.argsort(place[~positive])]
    # Row k is the weight of the first k negatives, which are in order of fit and then of score.
    running = np.cumsum(np.vstack([np.zeros(len(weights)), weights.T[negatives]]), axis=0)
    own_weights = weights.T[positive]

    def pairs_below(limits: Array) -> Array:
        below = running[np.searchsorted(place[negatives], limits[positive])]
        return np.einsum("ij,ij->j", own_weights, below)

    of_earlier_fits = pairs_below(first_of_fit)
    wins = (pairs_below(place) + pairs_below(place + 1)) / 2 - of_earlier_fits  # a tie is a half
    with np.errstate(invalid="ignore"):  # a resample may have no pair
        return wins / (pairs_below(first_of_fit + len(score)) - of_earlier_fits)


def roc_within(positive: Array, score: Array, fit: Array) -> pd.DataFrame:
    """Average the ROC curves of the fits by their pairs, so that the area is `auc_within`."""
    members = [fit == k for k in np.unique(fit)]
    members = [rows for rows in members if 0 < positive[rows].sum() < rows.sum()]
    if not members:
        return pd.DataFrame(columns=["false_positive_rate", "sensitivity"], dtype=float)
    curves = [roc_curve(positive[rows], score[rows])[:2] for rows in members]
    pairs = [positive[rows].sum() * (~positive[rows]).sum() for rows in members]
    corners = np.unique(np.concatenate([false for false, _ in curves]).round(12))
    either_side = np.add.outer(corners, [-1e-10, 1e-10]).ravel()  # a curve rises at a corner
    heights = [np.interp(either_side, false, true) for false, true in curves]
    sensitivity = np.average(heights, axis=0, weights=pairs)
    return pd.DataFrame({"false_positive_rate": corners.repeat(2), "sensitivity": sensitivity})
