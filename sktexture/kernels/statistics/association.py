"""How strongly each column of a table goes with an outcome. Each statistic is about 1 for noise."""

import numpy as np
from scipy.stats import rankdata

from sktexture.image import Array
from sktexture.kernels.statistics.risk_sets import RiskSets


def class_f(standardised: Array, y: Array) -> Array:
    """Return the F statistic between the classes, which stays finite where they do not overlap."""
    members = np.unique(y)[:, None] == np.asarray(y)
    n_classes, n_cases = members.shape
    explained = ((members @ standardised) ** 2 / members.sum(axis=1)[:, None]).sum(axis=0) / n_cases
    return _f(explained, n_cases, n_classes)


def value_f(standardised: Array, y: Array) -> Array:
    """Return the F statistic of a straight line through the values' ranks."""
    ranks = rankdata(y) - (len(y) + 1) / 2
    explained = (ranks @ standardised) ** 2 / (len(y) * (ranks @ ranks) or 1)
    return _f(explained, len(y), 2)


def survival_chi2(standardised: Array, y: Array) -> Array:
    """Return the score statistic of a Cox model of each column alone."""
    score, information = cox_score(standardised, y)
    return score**2 / information


def cox_score(centred: Array, y: Array) -> tuple[Array, Array]:
    """Return each column's score and information at a coefficient of 0, or infinity for none."""
    sets = RiskSets(y)
    expected, means = sets.expectations(np.zeros(len(y)), centred)
    squares = expected @ centred**2
    information = squares - sets.n_events @ means**2
    is_informed = information > 1e-10 * squares
    return (y["event"] - expected) @ centred, np.where(is_informed, information, np.inf)


def _f(explained: Array, n_cases: int, n_parameters: int) -> Array:
    degrees = max(n_cases - n_parameters, 1) / max(n_parameters - 1, 1)
    return degrees * explained / np.maximum(1 - explained, 1 / n_cases)
