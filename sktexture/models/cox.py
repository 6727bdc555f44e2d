"""Cox's proportional hazards model with a ridge penalty."""

import warnings
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from sktexture.base.declaring import declare, learned
from sktexture.image import Array
from sktexture.kernels.statistics.risk_sets import RiskSets
from sktexture.models.risk import RiskMixin
from sktexture.outcomes.survival import Survival

_MOST_STEPS = 100
_SETTLED = 1e-12  # the gain in log likelihood that a further step promises


@declare()
class RidgeCox(RiskMixin, BaseEstimator):
    r"""Predict the risk of an event, by Cox's model with a ridge penalty.

    The coefficients :math:`\beta` maximise

    .. math:: \sum_{i \in \text{events}} \Big(x_i \beta - \log \sum_{t_j \ge t_i} e^{x_j \beta}\Big)
              - \frac{\alpha}{2} \lVert \beta \rVert^2,

    which treats tied times as Breslow did. The chance of being free of the event at the `horizon`
    is :math:`\exp(-H_0 e^{x \beta})`. Breslow's cumulative hazard :math:`H_0` is kept for that time
    alone, since the steps of the whole curve would be the patients' own times.

    Parameters
    ----------
    alpha : float, default=1.0
        The penalty. It depends on the columns' scale, so standardise them first.
    horizon : float, optional
        The time for `predict_event_free`. `evaluate` sets it.

    Attributes
    ----------
    coef_ : array of shape (n_features,)
        The log hazard ratio per unit of each column.
    median_risk_ : float
        The median risk of the training cases, which parts the low-risk from the high-risk group.
    log_baseline_ : float or None
        :math:`\log H_0`, if there is a horizon.

    See Also
    --------
    make_table_pipeline : With ``outcome="survival"``, it ends in this step.

    References
    ----------
    Cox (1972), Regression models and life-tables, doi:10.1111/j.2517-6161.1972.tb00899.x.

    Examples
    --------
    >>> y = np.array([(1, 2), (1, 5), (0, 6), (1, 9)], [("event", bool), ("time", float)])
    >>> X = [[3], [1], [2], [0]]
    >>> model = RidgeCox().fit(X, y)
    >>> bool(model.coef_[0] > 0), model.score(X, y)
    (True, 0.8)
    """

    alpha: float = 1.0
    horizon: float | None = None
    coef_: Array = learned()
    median_risk_: float = learned()
    log_baseline_: float | None = learned(default=None)

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to a structured array of (event, time). Plain times mean that all had the event."""
        check_scalar(self.alpha, "alpha", Real, min_val=0)
        X, y = Survival.validate(self, X, self._with_events(y))
        centred = X - X.mean(axis=0)
        if self.alpha and len(X) > X.shape[1]:
            self.coef_ = _newton(centred, y, self.alpha)
        else:  # the solution lies in the span of the rows, which is then the smaller space
            left, lengths, axes = np.linalg.svd(centred, full_matrices=False)
            kept = lengths > 1e-12 * lengths[0]
            self.coef_ = _newton((left * lengths)[:, kept], y, self.alpha) @ axes[kept]
        self._learn_baseline(X @ self.coef_, y)
        return self

    def predict(self, X: Any) -> Array:
        """Return each case's risk, the log hazard up to a constant. Higher means sooner."""
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=np.float64) @ self.coef_


def _newton(X: Array, y: Array, alpha: float) -> Array:
    """Climb the penalised likelihood, halving any step that overshoots."""
    sets, coef = RiskSets(y), np.zeros(X.shape[1])
    # The small addition keeps a direction without information solvable when alpha is 0.
    ridge = np.diag(alpha + 1e-12 * (X**2).sum(axis=0))

    def objective(coef: Array) -> float:
        return sets.log_likelihood(X @ coef) - alpha / 2 * float(coef @ coef)

    for _ in range(_MOST_STEPS):
        expected, means = sets.expectations(X @ coef, X)
        gradient = (y["event"] - expected) @ X - alpha * coef
        cases, means = X * np.sqrt(expected)[:, None], means * np.sqrt(sets.n_events)[:, None]
        curvature = cases.T @ cases - means.T @ means  # symmetric products take half the time
        curvature += ridge
        step, height = np.linalg.solve(curvature, gradient), objective(coef)
        if gradient @ step <= _SETTLED * max(abs(height), 1):
            return coef + step
        while objective(coef + step) < height:
            step /= 2
        coef = coef + step
    warnings.warn("The Cox model did not settle. Raise alpha.", ConvergenceWarning, stacklevel=3)
    return coef
