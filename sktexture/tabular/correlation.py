"""Dropping features that repeat one another."""

from dataclasses import KW_ONLY
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy.stats import rankdata
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from sktexture.base.declaring import declare, learned
from sktexture.base.parameters import check_option
from sktexture.image import Array


@declare()
class CorrelationFilter(SelectorMixin, BaseEstimator):
    r"""Drop each feature that is constant, or highly correlated with one that was kept.

    The columns are taken in order, so put those that you prefer first. A column is dropped if
    :math:`\lvert r \rvert >` `threshold` with any column kept before it. The labels play no part.

    Parameters
    ----------
    threshold : float, default=0.95
    method : "spearman" or "pearson", default="spearman"
        Spearman's :math:`r` also finds features that are curved functions of each other.

    Attributes
    ----------
    represented_by_ : int array of shape (n_features,)
        The kept column that stands for each column: itself if it is kept, -1 if it is constant.

    See Also
    --------
    StatTestSelector : Selects by the outcome.
    make_ibsi_pipeline : A model with this step.

    Examples
    --------
    >>> X = [[1, 1, 5], [2, 8, 3], [3, 27, 4]]
    >>> CorrelationFilter().fit(X).represented_by_
    array([0, 0, 2])
    """

    threshold: float = 0.95
    _: KW_ONLY
    method: str = "spearman"
    represented_by_: Array = learned()

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the redundant columns of the table `X`."""
        check_scalar(self.threshold, "threshold", Real, min_val=0, max_val=1)
        check_option(self.method, "method", ("spearman", "pearson"))
        X = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        columns = (rankdata(X, axis=0) if self.method == "spearman" else X).T
        self.represented_by_ = np.full(len(columns), -1)
        kept: list[int] = []
        directions = np.empty(columns.shape)
        for index in np.flatnonzero(np.ptp(X, axis=0)):
            centred = columns[index] - columns[index].mean()
            directions[len(kept)] = direction = centred / np.linalg.norm(centred)
            correlations = np.abs(directions[: len(kept)] @ direction).clip(max=1)
            if kept and correlations.max() > self.threshold:
                self.represented_by_[index] = kept[correlations.argmax()]
            else:
                self.represented_by_[index] = index
                kept.append(int(index))
        return self

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return self.represented_by_ == np.arange(self.n_features_in_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
