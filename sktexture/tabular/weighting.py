"""Weighting features by the evidence that they bear on the outcome."""

from collections.abc import Callable
from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from sktexture.base.columns import apart_mask, clinical_mask, in_pandas
from sktexture.base.declaring import declare, learned
from sktexture.image import Array
from sktexture.outcomes.choosing import kind_of


@declare(column_by_column=True)
class EvidenceWeighter(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    r"""Standardise features, and weight each by how strongly it goes with the outcome.

    A feature with the statistic :math:`F` gets the variance :math:`F / \sum F`. A ridge penalty
    after this step then shrinks weak features most, and drops none.

    The `clinical` columns stay out of that sum, so that a few of them are not drowned by hundreds
    of image features. With :math:`n` cases, each gets the variance :math:`(F - 1) / 2n`, kept
    between 0 and 1.

    Parameters
    ----------
    score_func : callable, optional
        Takes the standardised table and `y`, and returns a statistic per column that is about 1
        for noise. By default the F of one-way analysis of variance for classes, the F of a
        line through the ranks for a value, and Cox's score statistic for survival.
    outcome : "auto", "classes", "value" or "survival", default="auto"
        What `y` is. "auto" takes whole numbers for classes, unless there are over ten different
        ones and some occur only once.
    %(clinical)s
    apart : str or boolean mask, optional
        A second block of columns, or the start of their names. Each block gets half the variance.

    Attributes
    ----------
    scores_ : array of shape (n_features,)
    mean_, weights_ : arrays of shape (n_features,)
        The result is ``(X - mean_) * weights_``.
    spreads_ : array of shape (n_features,)
        The result's standard deviations in training.

    See Also
    --------
    make_table_pipeline : The default model, of which this is a step.

    Examples
    --------
    >>> X = [[0, 0], [1, 1], [4, 1], [5, 0]]
    >>> EvidenceWeighter().fit_transform(X, list("aabb")).var(axis=0).round(6)
    array([1., 0.])
    """

    score_func: Callable[[Array, Array], Array] | None = None
    _: KW_ONLY
    outcome: str = "auto"
    clinical: Any = None
    apart: Any = None
    scores_: Array = learned()
    mean_: Array = learned()
    weights_: Array = learned()
    spreads_: Array = learned()

    def fit(self, X: Any, y: Any) -> Self:
        """Score each column of the table `X` against `y`."""
        X = in_pandas(X)
        statistic, given = self.score_func, X
        if statistic is None:
            kind = kind_of(y, self.outcome)
            (X, y), statistic = kind.validate(self, X, y), kind.association
        else:
            X = validate_data(self, X, dtype=np.float64)
        self.mean_ = X.mean(axis=0)
        spread = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)
        self.scores_ = statistic((X - self.mean_) / spread, y)
        self.scores_ = np.fmax(self.scores_, 0)  # a user's may be NaN for a constant column
        is_clinical = clinical_mask(self, given)
        beyond_noise = np.clip((self.scores_ - 1) / (2 * len(X)), 0, 1)
        is_apart = apart_mask(self)
        sums = [self.scores_[~is_clinical & block].sum() for block in (~is_apart, is_apart)]
        totals = np.multiply(sums, np.count_nonzero(sums))[is_apart.astype(int)]
        shares = self.scores_ / np.where(totals, totals, 1)
        variances = np.where(is_clinical, beyond_noise, shares)
        self.spreads_ = variances**0.5 * np.isfinite(spread)
        self.weights_ = variances**0.5 / spread
        return self

    def transform(self, X: Any) -> Array:
        """Return the centred and weighted table."""
        check_is_fitted(self)
        table = validate_data(self, in_pandas(X), reset=False, dtype=np.float64)
        return (table - self.mean_) * self.weights_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
