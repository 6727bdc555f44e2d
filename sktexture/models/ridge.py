"""A ridge regression that finds its own penalty."""

from dataclasses import KW_ONLY
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.model_selection import KFold, check_cv
from sklearn.utils.validation import check_is_fitted, validate_data

from sktexture.base.columns import apart_mask, clinical_mask, in_pandas
from sktexture.base.declaring import declare, learned
from sktexture.base.parameters import check_count
from sktexture.image import Array
from sktexture.outcomes.values import Values
from sktexture.tabular.weighting import EvidenceWeighter

# Per case, and per unit of the table's total variance. The largest predicts little but the mean.
_PENALTIES = np.logspace(2, -5, 29)
_CAUTION = 0.5  # standard errors


@declare()
class TunedRidge(RegressorMixin, BaseEstimator):
    r"""Predict a value by ridge regression, with the penalty that predicts held-out cases best.

    It minimises :math:`\lVert y - X \beta - \beta_0 \rVert^2 + \alpha \lVert \beta \rVert^2`. The
    candidates for :math:`\alpha` follow the table's size and variance, so neither the unit of `y`
    nor that of the whole table matters. It takes the strongest penalty whose held-out error is
    within half a standard error of the least, so features that tell nothing give about the mean.

    Parameters
    ----------
    weigh : bool, default=False
        First weight the columns with `EvidenceWeighter`. That is redone in each inner fold: as a
        step before this one it would have seen the held-out values, and the penalty would be far
        too weak.
    cv : int or splitter, default=5
        The inner folds. A number deals the cases at random, always alike. `evaluate` keeps each
        patient in one fold; without it, pass such splits if patients have several cases.
    %(clinical)s
    apart : str or boolean mask, optional
        With `weigh`, a second block of columns, as in `EvidenceWeighter`.

    Attributes
    ----------
    coef_ : array of shape (n_features,)
        Per unit of each column as it was given.
    spreads_ : array of shape (n_features,)
        The standard deviations of those columns in training.
    intercept_, alpha_ : float

    See Also
    --------
    make_table_pipeline : With ``outcome="value"``, it ends in this step.

    References
    ----------
    Hoerl and Kennard, Ridge regression: biased estimation for nonorthogonal problems, Technometrics
    12 (1970) 55.

    Examples
    --------
    >>> X = np.arange(20.0)[:, None]
    >>> TunedRidge().fit(X, 3 * X[:, 0] + 1).predict([[30]]).round(1)
    array([91.])
    """

    _: KW_ONLY
    weigh: bool = False
    cv: Any = 5
    clinical: Any = None
    apart: Any = None
    coef_: Array = learned()
    spreads_: Array = learned()
    intercept_: float = learned()
    alpha_: float = learned()

    def fit(self, X: Any, y: Any) -> Self:
        """Choose the penalty, and fit all cases with it."""
        given = X = in_pandas(X)
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        y, errors, clinical = y.astype(np.float64), [], clinical_mask(self, given)
        for train, test in self._splitter(len(y)).split(X, y):
            coefs, _ = self._path(X[train], y[train], clinical)
            predicted = (X[test] - X[train].mean(axis=0)) @ coefs + y[train].mean()
            errors.append(((predicted - y[test, None]) ** 2).sum(axis=0))
        coefs, alphas = self._path(X, y, clinical)
        chosen = _strongest_near_best(np.array(errors))
        self.coef_, self.alpha_ = coefs[:, chosen].copy(), float(alphas[chosen])
        self.intercept_ = float(y.mean() - X.mean(axis=0) @ self.coef_)
        self.spreads_ = X.std(axis=0)
        return self

    def predict(self, X: Any) -> Array:
        """Return each case's value."""
        check_is_fitted(self)
        table = validate_data(self, in_pandas(X), reset=False, dtype=np.float64)
        return table @ self.coef_ + self.intercept_

    def _splitter(self, n_cases: int) -> Any:
        if not isinstance(self.cv, Integral):
            return check_cv(self.cv)
        check_count(self.cv, "cv", 2)
        return KFold(min(int(self.cv), n_cases), shuffle=True, random_state=0)

    def _path(self, X: Array, y: Array, clinical: Array) -> tuple[Array, Array]:
        """Return a column of coefficients for each penalty, and the penalties."""
        weights = 1.0 * (np.ptp(X, axis=0) > 0)
        if self.weigh:
            weigher = EvidenceWeighter(
                outcome=Values.kind, clinical=clinical, apart=apart_mask(self)
            )
            weights = weigher.fit(X, y).weights_
        centred, rest = (X - X.mean(axis=0)) * weights, y - y.mean()
        is_tall = len(X) > X.shape[1]  # the smaller of the two products serves
        variances, axes = np.linalg.eigh(centred.T @ centred if is_tall else centred @ centred.T)
        alphas = _PENALTIES * (variances.sum() or 1)
        along_axes = (rest @ centred if is_tall else rest) @ axes
        solved = axes @ (along_axes[:, None] / (variances.clip(0)[:, None] + alphas))
        return weights[:, None] * (solved if is_tall else centred.T @ solved), alphas


def _strongest_near_best(errors: Array) -> int:
    """Return the first penalty whose errors, a row per fold, are not clearly above the best's."""
    excess = errors - errors[:, [errors.sum(axis=0).argmin()]]
    standard_error = excess.std(axis=0) / max(len(errors) - 1, 1) ** 0.5
    return int(np.argmax(excess.mean(axis=0) <= _CAUTION * standard_error))
