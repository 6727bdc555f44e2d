"""Tests of whether a value, or the hazard of an event, follows each feature's ranks."""

import numpy as np
from scipy import stats

from sktexture.exceptions import StudyError
from sktexture.image import Array
from sktexture.kernels.statistics.association import cox_score
from sktexture.kernels.statistics.comparisons import Findings

_FEWEST_CASES = 5  # with fewer, not even a perfect order is significant


def follow_value(X: Array, y: Array) -> Findings:
    """Test each column's rank correlation with `y`, by Student's t."""
    if len(y) < _FEWEST_CASES:
        raise StudyError(
            f"y is continuous, and {len(y)} cases are too few to test a correlation. Give at least "
            f"{_FEWEST_CASES}, or class labels."
        )
    if not np.ptp(y):
        raise StudyError(f"Every case has the value {y[0]:g}, so no feature can follow it.")
    rho = (_standard_ranks(y) @ _standard_ranks(X) / len(y)).clip(-1, 1)
    with np.errstate(divide="ignore"):
        t = rho * np.sqrt((len(y) - 2) / (1 - rho**2))
    return _found(X, "spearman", 2 * stats.t.sf(np.abs(t), len(y) - 2), rho, "spearman_rho")


def follow_survival(X: Array, y: Array) -> Findings:
    """Test each column's ranks by the score test of a Cox model."""
    score, information = cox_score(_standard_ranks(X), y)
    pvalues = stats.chi2.sf(score**2 / information, 1)
    return _found(X, "cox", pvalues, score / information, "log_hazard_ratio")


def _standard_ranks(values: Array) -> Array:
    ranks = stats.rankdata(values, axis=0) - (len(values) + 1) / 2
    return ranks / np.where(ranks.any(axis=0), ranks.std(axis=0), 1)


def _found(X: Array, test: str, pvalues: Array, effects: Array, measure: str) -> Findings:
    varies = np.ptp(X, axis=0) > 0
    tests, measures = np.where(varies, test, "constant"), np.where(varies, measure, "none")
    return Findings(tests.astype(object), pvalues, effects, measures.astype(object))
