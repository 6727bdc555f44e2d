"""How well scores rank cases, from comparisons between cases that one model scored."""

import numpy as np
import pandas as pd
from scipy import special
from sklearn.metrics import roc_curve

from sktexture.image import Array
from sktexture.outcomes.base import Share, effective_patients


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
    with np.errstate(invalid="ignore"):  # there may be no pair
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


def auc_size(positive: Array, units: Array) -> float:
    """Return the trials that an AUC near 1 is worth, by Newcombe's (2006) variance."""
    m, n = effective_patients(units[positive]), effective_patients(units[~positive])
    return 4 * m * n / (m + n + 2)


def sensitivity_within(
    positive: Array, score: Array, fit: Array, specificity: float, units: Array
) -> Share:
    """Return the sensitivity at a specificity, among cases whose patients `units` numbers.

    Above the k-th highest of n negatives lie k / (n + 1) of new ones, and not k / n. A fit with too
    few for the specificity is read at its highest. A binormal ROC curve leads on from there, and
    gives back what the scatter of so rough a threshold costs.
    """
    readings, pairs = [], []
    for rows in (fit == number for number in np.unique(fit)):
        cases, others = score[rows & positive], np.sort(score[rows & ~positive])
        if len(others) and len(cases):
            n = effective_patients(units[rows & ~positive])
            above, tied = (
                n * (1 - np.searchsorted(others, cases, side) / len(others))
                for side in ("right", "left")
            )
            rank = np.clip((1 - specificity) * (n + 1), 1, n)
            found = np.clip((rank - above) / (tied - above + 1), 0, 1)  # ties fall in any order
            readings.append([found.mean(), rank / (n + 1), 1 / (n + 2)])
            pairs.append(len(others) * len(cases))
    if not pairs:
        return Share(np.nan, np.nan)
    share, rate, coarseness = np.average(readings, axis=0, weights=pairs)
    true, false, wanted = special.ndtri([share, rate, 1 - specificity])
    scatter = rate * (1 - rate) * coarseness * 2 * np.pi * np.exp(false**2)
    height = wanted + (true - false) * np.sqrt(1 + scatter)
    # Linnet's (1987) variance: the threshold is uncertain too, the more so on a steep curve.
    near = np.clip(height, -2, 2)
    spreads = specificity * (1 - specificity) / (special.ndtr(near) * special.ndtr(-near))
    of_threshold = np.exp(wanted**2 - near**2) * spreads / effective_patients(units[~positive])
    return Share(
        float(special.ndtr(height)), 1 / (1 / effective_patients(units[positive]) + of_threshold)
    )
