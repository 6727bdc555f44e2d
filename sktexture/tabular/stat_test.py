"""Feature selection by the osteosarcoma paper's statistical tests."""

from dataclasses import KW_ONLY
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.base import BaseEstimator, OneToOneFeatureMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted

from sktexture.base.declaring import declare, learned
from sktexture.base.parameters import check_count, check_option
from sktexture.exceptions import SelectionWarning
from sktexture.execution.recording import warn
from sktexture.image import Array
from sktexture.outcomes.choosing import kind_of


@declare()
class StatTestSelector(SelectorMixin, BaseEstimator):
    r"""Keep the features that differ between the classes, or go with a value or with survival.

    A feature gets one-way ANOVA if Shapiro-Wilk in every class, and Levene's test about the mean,
    all give :math:`p >` `assumption_alpha`. Otherwise it gets the two-sided Mann-Whitney test or,
    for more than two classes, Kruskal-Wallis. It is kept if :math:`p <` `alpha`. A constant
    feature has :math:`p = 1` and is never kept.

    In small samples the rank tests are exact, ties included. Mann-Whitney is exact if a class has
    at most 8 cases (with ties, unless the other has many hundreds), and for a tied feature of up
    to 40 cases; p is twice the smaller tail. Kruskal-Wallis is exact up to about three classes of
    6, or four of 3.

    Against a value the test is of Spearman's rank correlation. Against survival it is the score
    test of a Cox model of the feature's ranks, which for two levels is the log-rank test.

    The tests take rows as independent. With several images per patient they still rank features
    inside a fold, but their p-values are too small to report.

    Parameters
    ----------
    alpha : float, default=0.05
    assumption_alpha : float, default=0.1
    correction : None, "fdr" or "holm", default=None
        Adjust for the number of features, by Benjamini-Hochberg or by Holm.
    min_features : int, default=1
        If fewer are significant, keep this many with the smallest p-values, and warn.
    outcome : "auto", "classes", "value" or "survival", default="auto"
        What `y` is. "auto" takes whole numbers for classes, unless there are over ten different
        ones and some occur only once.

    Attributes
    ----------
    pvalues_ : array of shape (n_features,)
        Before any correction.
    adjusted_pvalues_ : array of shape (n_features,)
    tests_ : array of str
        "anova", "mannwhitney", "kruskal", "spearman", "cox" or "constant".
    effect_sizes_ : array of shape (n_features,)
        See `summary`.
    significant_ : array of bool
        Whether the adjusted p-value is below `alpha`.
    support_ : array of bool
        Whether the feature is kept.
    effect_measures_ : array of str
        The name of each effect size.

    See Also
    --------
    CorrelationFilter : Drops the features that repeat each other.
    EvidenceWeighter : Weights the features, and drops none.

    References
    ----------
    Hu, Xu, Guan, Tang and Liu, Texture feature extraction based on wavelet transform and gray-level
    co-occurrence matrices applied to osteosarcoma diagnosis, Bio-Medical Materials and Engineering
    24 (2014) 129, doi:10.3233/BME-130793.

    Benjamini and Hochberg, Controlling the false discovery rate, Journal of the Royal Statistical
    Society B 57 (1995) 289.

    Holm, A simple sequentially rejective multiple test procedure, Scandinavian Journal of
    Statistics 6 (1979) 65.

    Examples
    --------
    >>> X = [[1, 5], [2, 3], [3, 4], [7, 4], [8, 5], [9, 3]]
    >>> selector = StatTestSelector().fit(X, list("aaabbb"))
    >>> selector.summary()[["test", "pvalue", "selected"]].round(3)
              test  pvalue  selected
    feature
    x0       anova   0.002      True
    x1       anova   1.000     False
    """

    alpha: float = 0.05
    _: KW_ONLY
    assumption_alpha: float = 0.1
    correction: str | None = None
    min_features: int = 1
    outcome: str = "auto"
    pvalues_: Array = learned()
    adjusted_pvalues_: Array = learned()
    tests_: Array = learned()
    effect_sizes_: Array = learned()
    effect_measures_: Array = learned()
    significant_: Array = learned()
    support_: Array = learned()

    def fit(self, X: Any, y: Any) -> Self:
        """Test each column of the table `X` against the classes, values or survival in `y`."""
        check_scalar(self.alpha, "alpha", Real, min_val=0, max_val=1)
        check_scalar(self.assumption_alpha, "assumption_alpha", Real, min_val=0, max_val=1)
        check_option(self.correction, "correction", (None, "fdr", "holm"))
        check_count(self.min_features, "min_features", 0)
        kind = kind_of(y, self.outcome)
        X, y = kind.validate(self, X, y)
        found = kind.test_columns(X, y, self.assumption_alpha)
        self.tests_, self.pvalues_, self.effect_sizes_, self.effect_measures_ = found
        self.adjusted_pvalues_ = _adjust(self.pvalues_, self.correction)
        self.significant_ = self.adjusted_pvalues_ < self.alpha
        self.support_ = self.significant_.copy()
        if self.significant_.sum() < self.min_features:
            ranked = np.argsort(self.pvalues_, kind="stable")
            self.support_[ranked[self.tests_[ranked] != "constant"][: self.min_features]] = True
            few = not kind.is_ordered and np.unique(y, return_counts=True)[1].min() < 4
            warning = SelectionWarning(
                f"{self.significant_.sum()} of {X.shape[1]} features are significant at "
                f"alpha={self.alpha}; keeping the best {self.support_.sum()} (min_features)."
                + " With 3 cases per class a rank test cannot go below p = 0.1."
                * bool(few)
            )
            warning.topic = "Too few features are significant."
            warn(warning)
        return self

    def summary(self, input_features: Any = None) -> pd.DataFrame:
        """Tabulate each feature's test, p-value and effect size.

        For two classes the effect is Cohen's d after ANOVA and the rank-biserial correlation after
        Mann-Whitney; both are positive if the last class in sorted order is higher. For more
        classes it is eta squared after ANOVA and epsilon squared after Kruskal-Wallis. For a
        value it is Spearman's correlation. For survival it is the one-step estimate of the log
        hazard ratio per standard deviation of the ranks.

        Parameters
        ----------
        input_features : sequence of str, optional
            The features' names, if the selector was fitted on an array.

        Returns
        -------
        DataFrame
        """
        check_is_fitted(self)
        names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        columns = {
            "test": self.tests_,
            "pvalue": self.pvalues_,
            "adjusted_pvalue": self.adjusted_pvalues_,
            "effect_size": self.effect_sizes_,
            "effect_measure": self.effect_measures_,
            "significant": self.significant_,
            "selected": self.support_,
        }
        return pd.DataFrame(columns, index=pd.Index(names, name="feature"))

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _adjust(pvalues: Array, correction: str | None) -> Array:
    if correction is None:
        return pvalues.copy()
    if correction == "fdr":
        return stats.false_discovery_control(pvalues)
    order = np.argsort(pvalues)
    adjusted = np.empty_like(pvalues)
    adjusted[order] = np.maximum.accumulate(pvalues[order] * np.arange(pvalues.size, 0, -1))
    return np.minimum(adjusted, 1)
