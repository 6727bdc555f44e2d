"""Filling gaps with a median that is no single case's value."""

from typing import Any, Self

import numpy as np
from sklearn.impute import SimpleImputer

from sktexture.base.categories import FEWEST_PATIENTS


class MiddleImputer(SimpleImputer):
    """A `SimpleImputer` whose "median" is the mean of the middle three or four values."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the value for each column's gaps: 0 if under three cases have any."""
        super().fit(X, y)
        if self.strategy == "median":
            ordered = np.sort(np.asarray(X, np.float64), axis=0)
            counts = np.sum(~np.isnan(ordered), axis=0)
            is_middle = np.abs(np.arange(len(ordered))[:, None] - (counts - 1) / 2) <= 1.5
            means = np.where(is_middle, ordered, 0).sum(axis=0) / is_middle.sum(axis=0)
            self.statistics_ = np.where(counts >= FEWEST_PATIENTS, means, 0.0)
        return self
