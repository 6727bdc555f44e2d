"""Cox's proportional hazards model with a ridge penalty."""

import warnings
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from sktexture.base.declaring import declare, learned
from sktexture.image import Array
from sktexture.kernels.statistics.risk_sets import RiskSets
from sktexture.outcomes.base import Tested
from sktexture.outcomes.survival import Survival, as_survival, is_survival, survival_target

_MOST_STEPS = 100
_SETTLED = 1e-12  # the gain in log likelihood that a further step promises


@declare()
class RidgeCox(BaseEstimator):
    r"""Predict the risk of an event, by Cox's model with a ridge penalty.

    The coefficients :math:`\beta` maximise

    .. math:: \sum_{i \in \text{events}} \Big(x_i \beta - \log \sum_{t_j \ge t_i} e^{x_j \beta}\Big)
              - \frac{\alpha}{2} \lVert \beta \rVert^2,

    which treats tied times as Breslow did. No baseline hazard is kept, since its steps would be
    the patients' own times. So the model ranks patients, and gives no chance of survival.

    Parameters
    ----------
    alpha : float, default=1.0
        The penalty. It depends on the columns' scale, so standardise them first.

    Attributes
    ----------
    coef_ : array of shape (n_features,)
        The log hazard ratio per unit of each column.
    median_risk_ : float
        The median risk of the training cases, which parts the low-risk from the high-risk group.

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
    coef_: Array = learned()
    median_risk_: float = learned()

    predicts_risk = True

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to a structured array of (event, time). Plain times mean that all had the event."""
        check_scalar(self.alpha, "alpha", Real, min_val=0)
        X, y = Survival.validate(self, X, self._with_events(y))
        # The solution lies in the span of the rows, which is small when features outnumber cases.
        left, lengths, axes = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
        kept = lengths > 1e-12 * lengths[0]
        self.coef_ = _newton((left * lengths)[:, kept], y, self.alpha) @ axes[kept]
        self.median_risk_ = float(np.median(X @ self.coef_))
        return self

    def predict(self, X: Any) -> Array:
        """Return each case's risk, the log hazard up to a constant. Higher means sooner."""
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=np.float64) @ self.coef_

    def score(self, X: Any, y: Any) -> float:
        """Return Harrell's C-index."""
        risk = self.predict(X)
        y = as_survival(self._with_events(y), len(risk))
        return Survival().overall(Tested(y, y, risk[:, None], np.zeros(len(y), int)))

    def _with_events(self, y: Any) -> Any:
        if is_survival(y):
            return y
        times = validate_data(self, y=y, reset=False, y_numeric=True)
        return survival_target(np.ones(len(times), bool), times)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.target_tags.positive_only = True
        return tags


def _newton(X: Array, y: Array, alpha: float) -> Array:
    """Climb the penalised likelihood, halving any step that overshoots."""
    sets, coef = RiskSets(y), np.zeros(X.shape[1])

    def objective(coef: Array) -> float:
        return sets.log_likelihood(X @ coef) - alpha / 2 * float(coef @ coef)

    for _ in range(_MOST_STEPS):
        expected, means = sets.expectations(X @ coef, X)
        gradient = (y["event"] - expected) @ X - alpha * coef
        curvature = (X.T * expected) @ X - (means.T * sets.n_events) @ means
        # The small addition keeps a direction without information solvable when alpha is 0.
        curvature += np.diag(alpha + 1e-12 * (X**2).sum(axis=0))
        step, height = np.linalg.solve(curvature, gradient), objective(coef)
        if gradient @ step <= _SETTLED * max(abs(height), 1):
            return coef + step
        while objective(coef + step) < height:
            step /= 2
        coef = coef + step
    warnings.warn("The Cox model did not settle. Raise alpha.", ConvergenceWarning, stacklevel=3)
    return coef
