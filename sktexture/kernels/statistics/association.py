"""How strongly each column of a table goes with an outcome. Each statistic is about 1 for noise."""

from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.utils.validation import validate_data

from sktexture.image import Array
from sktexture.kernels.statistics.risk_sets import RiskSets
from sktexture.outcomes.base import checked_numbers
from sktexture.outcomes.choosing import kind_of
from sktexture.outcomes.survival import as_survival


def validate_with_outcome(
    estimator: Any, X: Any, y: Any, declared: str
) -> tuple[Array, Array, str]:
    """Check a table and its target in an estimator's `fit`, and return the target's kind too."""
    kind = kind_of(y, declared)
    if kind == "survival":
        X = validate_data(estimator, X, dtype=np.float64)
        return X, as_survival(y, len(X)), kind
    X, y = validate_data(estimator, X, y, dtype=np.float64)
    return X, checked_numbers(y, "The value") if kind == "value" else y, kind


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


STATISTICS = {"classes": class_f, "value": value_f, "survival": survival_chi2}
