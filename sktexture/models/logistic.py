"""A logistic regression with true probabilities and a fair threshold."""

from typing import Any, Self

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.utils import Tags

from sktexture.image import Array


class EvenLogisticRegression(LogisticRegression):
    r"""Fit the probabilities as they are, and predict as if the classes were equally common.

    Weighting the classes equally would overstate the rarer one's probability. Here `predict_proba`
    matches the training prevalences :math:`\pi`, and `predict` gives the class with the largest
    :math:`p_k / \pi_k`. With two classes the threshold is thus the prevalence, which favours
    neither sensitivity nor specificity.

    Parameters
    ----------
    C : float, default=1.0
        The inverse of the penalty's strength.
    class_weight : dict or "balanced", optional
        If given, the threshold is 0.5, since the weights have moved the probabilities already.
    max_iter : int, default=100
        The solver's limit. All other parameters of scikit-learn's `LogisticRegression` work too.

    Attributes
    ----------
    class_prior_ : array of shape (n_classes,)
        Each class's share of the training cases, and with two classes its threshold.

    See Also
    --------
    make_table_pipeline : The default model, which ends in this step.

    Examples
    --------
    >>> model = EvenLogisticRegression().fit([[0], [0], [0], [1], [1]], list("aaaab"))
    >>> model.predict_proba([[1]]).round(2), model.predict([[1]]).tolist()
    (array([[0.75, 0.25]]), ['b'])
    """

    class_prior_: Array

    @property
    def divides_by_prevalence(self) -> bool:
        """Whether `predict` sets each probability against its class's prevalence."""
        return self.class_weight is None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the regression, and note how common each class is."""
        super().fit(X, y, sample_weight)
        weights = None if sample_weight is None else np.asarray(sample_weight, np.float64)
        codes = np.searchsorted(self.classes_, np.ravel(np.asarray(y)))
        counts = np.bincount(codes, weights, len(self.classes_))
        self.class_prior_ = counts / counts.sum()
        return self

    def predict(self, X: Any) -> Array:
        """Return the class whose probability most exceeds its prevalence."""
        probabilities = self.predict_proba(X)
        if self.divides_by_prevalence:
            probabilities = probabilities / np.where(self.class_prior_, self.class_prior_, np.inf)
        return self.classes_[probabilities.argmax(axis=1)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.array_api_support = False
        return tags
