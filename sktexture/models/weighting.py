"""Weighting features by the evidence that they bear on the outcome."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from sktexture.core.inputs import CLINICAL_PREFIX
from sktexture.image import Array


class EvidenceWeighter(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    r"""Standardise features, and weight each by how well it tells the classes apart.

    A feature with the statistic :math:`F` gets the variance :math:`F / \sum F`. A ridge penalty
    after this step then shrinks weak features most, and drops none.

    Columns whose names start with ``clinical__`` stay out of that sum, so that a few of them are
    not drowned by hundreds of image features. With :math:`n` cases, each gets the variance
    :math:`(F - 1) / 2n`, kept between 0 and 1.

    Parameters
    ----------
    score_func : callable, optional
        Takes the standardised table and `y`, and returns a statistic per column that is about 1
        for noise. By default the F of one-way analysis of variance.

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

    def __init__(self, score_func: Callable[[Array, Array], Array] | None = None) -> None:
        self.score_func = score_func

    def fit(self, X: Any, y: Any) -> Self:
        """Score each column of the table `X` against `y`."""
        if self.score_func is None:
            X, y = validate_data(self, X, y, dtype=np.float64)
        else:
            X = validate_data(self, X, dtype=np.float64)
        self.mean_ = X.mean(axis=0)
        spread = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)
        self.scores_ = (self.score_func or class_f)((X - self.mean_) / spread, y)
        names = self.get_feature_names_out().astype(str)
        is_clinical = np.char.startswith(names, CLINICAL_PREFIX)
        beyond_noise = np.clip((self.scores_ - 1) / (2 * len(X)), 0, 1)
        shares = self.scores_ / (self.scores_[~is_clinical].sum() or 1)
        variances = np.where(is_clinical, beyond_noise, shares)
        self.spreads_ = variances**0.5 * np.isfinite(spread)
        self.weights_ = variances**0.5 / spread
        return self

    def transform(self, X: Any) -> Array:
        """Return the centred and weighted table."""
        check_is_fitted(self)
        return (validate_data(self, X, reset=False, dtype=np.float64) - self.mean_) * self.weights_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def class_f(standardised: Array, y: Array) -> Array:
    """Return the F statistic between the classes, which stays finite where they do not overlap."""
    members = np.unique(y)[:, None] == np.asarray(y)
    n_classes, n_cases = members.shape
    explained = ((members @ standardised) ** 2 / members.sum(axis=1)[:, None]).sum(axis=0) / n_cases
    degrees = max(n_cases - n_classes, 1) / max(n_classes - 1, 1)
    return degrees * explained / np.maximum(1 - explained, 1 / n_cases)
