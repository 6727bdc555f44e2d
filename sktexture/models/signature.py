"""Models of a few features, which imitate a model of all of them."""

from dataclasses import KW_ONLY
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from sktexture.base.columns import clinical_mask, in_pandas
from sktexture.base.declaring import declare, learned
from sktexture.base.parameters import check_count
from sktexture.image import Array
from sktexture.models.risk import RiskMixin
from sktexture.models.table import make_table_pipeline
from sktexture.outcomes.survival import as_survival
from sktexture.tabular.limits import usual_limits

_RIDGE = 0.01  # of a feature's variance, so that two like features get no large, opposed weights
_DIGITS = 3  # so that the printed formula is the model itself
_LEAST_PROBABILITY = 1e-9


@declare()
class Signature(BaseEstimator):
    """What the signatures of all outcomes share."""

    n_features: int = 10
    _: KW_ONLY
    teacher: Any = None
    clinical: Any = None
    support_: Array = learned()
    coef_: Array = learned()
    intercept_: Array = learned()
    low_: Array = learned()
    high_: Array = learned()
    mean_: Array = learned()
    spreads_: Array = learned()

    outcome: ClassVar[str]

    def full_model(self) -> Any:
        """Return an unfitted copy of the model that this one imitates."""
        return make_table_pipeline(self.outcome) if self.teacher is None else clone(self.teacher)

    def usual_limits(self) -> Array:
        """Return a row of the features' low limits, and one of their high limits."""
        return np.array([self.low_, self.high_])

    def _teach(self, X: Any, y: Any) -> Any:
        check_count(self.n_features, "n_features")
        validate_data(self, X, y, skip_check_array=True)  # only that there is a y
        self._checked(X, reset=True)
        teacher = self.full_model()
        if self.teacher is None and self.clinical is not None:
            declared = [key for key in teacher.get_params() if key.endswith("__clinical")]
            teacher.set_params(**dict.fromkeys(declared, clinical_mask(self, X)))
        return teacher.fit(X, y)

    def _imitate(self, X: Any, scores: Array) -> None:
        """Learn the formula for the teacher's scores, of which there is a column per class."""
        table = self._checked(X, reset=False)
        low, high = usual_limits(table)
        self.low_, self.high_ = _rounded(low, high - low), _rounded(high, high - low)
        is_known = np.isfinite(table)
        clipped = np.where(is_known, table.clip(self.low_, self.high_), 0)
        mean = clipped.sum(axis=0) / is_known.sum(axis=0).clip(1)
        self.mean_ = _rounded(mean, high - low).clip(self.low_, self.high_)
        table = self._clipped(table)
        self.spreads_ = table.std(axis=0) * (np.ptp(table, axis=0) > 0)
        units = np.where(self.spreads_ > 0, self.spreads_, np.inf)
        chosen, weights = forward_selection(
            (table - table.mean(axis=0)) / units,
            scores - scores.mean(axis=0),
            np.flatnonzero(clinical_mask(self, X) & (self.spreads_ > 0)).tolist(),
            self.n_features,
        )
        coef = np.zeros((scores.shape[1], table.shape[1]))
        coef[:, chosen] = weights.T / units[chosen]
        self.support_ = np.isin(np.arange(table.shape[1]), chosen)
        self.coef_ = _rounded(coef, coef)
        intercept = scores.mean(axis=0) - self.coef_ @ table.mean(axis=0)
        self.intercept_ = _rounded(intercept, scores.std(axis=0) / 10)

    def _formula(self, X: Any) -> Array:
        check_is_fitted(self)
        return self._clipped(self._checked(X, reset=False)) @ self.coef_.T + self.intercept_

    def _checked(self, X: Any, reset: bool) -> Array:
        X = in_pandas(X)
        if isinstance(X, pd.DataFrame) and X.dtypes.eq(np.float64).all() and X.size:
            validate_data(self, X, reset=reset, skip_check_array=True)
            return X.to_numpy()  # scikit-learn would check it column by column
        return validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=False)

    def _clipped(self, table: Array) -> Array:
        return np.where(np.isnan(table), self.mean_, table.clip(self.low_, self.high_))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags


@declare()
class SignatureClassifier(ClassifierMixin, Signature):
    r"""Predict classes from a few features, by a formula that can be written down.

    The log odds are :math:`b + \sum_j c_j \min(\max(x_j, l_j), h_j)`. The limits :math:`l_j` and
    :math:`h_j` lie near the 5th and 95th percentiles in training, and a gap counts as the mean.

    A `teacher` is fitted on all features. Features are then added one by one, each time the one
    with which least squares comes closest to the teacher's scores. Those scores are less noisy than
    the labels, so the choice is better than LASSO's. All numbers are rounded, so the formula as
    printed is the model. As in `EvenLogisticRegression`, the threshold is the prevalence.

    Parameters
    ----------
    %(signature)s
    %(clinical)s

    Attributes
    ----------
    support_ : bool array of shape (n_columns,)
        The chosen features.
    coef_ : array of shape (1, n_columns), or (n_classes, n_columns) for more than two classes
    intercept_ : array of shape (1,) or (n_classes,)
    low_, high_, mean_ : arrays of shape (n_columns,)

    See Also
    --------
    make_signature_pipeline : The same from images.
    signature_table : The formula as a table.

    References
    ----------
    Paul, Bair, Hastie and Tibshirani, "Preconditioning" for feature selection and regression in
    high-dimensional problems, Annals of Statistics 36 (2008) 1595.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(80, 20))
    >>> np.flatnonzero(SignatureClassifier(2).fit(X, X[:, 3] > X[:, 7]).support_)
    array([3, 7])
    """

    classes_: Array = learned()
    class_prior_: Array = learned()

    outcome, divides_by_prevalence = "classes", True

    def fit(self, X: Any, y: Any) -> Self:
        """Choose the features, and find their coefficients."""
        teacher = self._teach(X, y)
        self.classes_, counts = np.unique(np.ravel(np.asarray(y)), return_counts=True)
        self.class_prior_ = counts / counts.sum()
        logs = np.log(np.maximum(teacher.predict_proba(X), _LEAST_PROBABILITY))
        self._imitate(X, np.diff(logs) if len(counts) == 2 else logs - logs.mean(axis=1)[:, None])
        return self

    def decision_function(self, X: Any) -> Array:
        """Return the formula's value, less the log odds of the prevalence."""
        scores, prior = self._formula(X), np.log(self.class_prior_)
        return scores[:, 0] - np.diff(prior) if len(prior) == 2 else scores - prior

    def predict_proba(self, X: Any) -> Array:
        """Return each class's probability."""
        scores = self._formula(X)
        return special.softmax(np.c_[0 * scores, scores] if scores.shape[1] == 1 else scores, 1)

    def predict(self, X: Any) -> Array:
        """Return the class whose probability most exceeds its prevalence."""
        relative = self.predict_proba(X) / self.class_prior_
        return self.classes_[relative.argmax(axis=1)]


@declare()
class SignatureRegressor(RegressorMixin, Signature):
    r"""Predict a value from a few features, as :math:`b + \sum_j c_j \min(\max(x_j, l_j), h_j)`.

    Parameters
    ----------
    %(signature)s
    %(clinical)s

    See Also
    --------
    SignatureClassifier : The method, and the attributes.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(80, 20))
    >>> np.flatnonzero(SignatureRegressor(2).fit(X, X[:, 3] - X[:, 7]).support_)
    array([3, 7])
    """

    outcome = "value"

    def fit(self, X: Any, y: Any) -> Self:
        """Choose the features, and find their coefficients."""
        self._imitate(X, np.reshape(self._teach(X, y).predict(X), (-1, 1)))
        return self

    def predict(self, X: Any) -> Array:
        """Return each case's value."""
        return self._formula(X)[:, 0]


@declare()
class SignatureCox(RiskMixin, Signature):
    r"""Predict a log hazard from a few features: :math:`b + \sum_j c_j \min(\max(x_j, l_j), h_j)`.

    Parameters
    ----------
    %(signature)s
    %(clinical)s
    horizon : float, optional
        The time for `predict_event_free`. `evaluate` sets it.

    See Also
    --------
    SignatureClassifier : The method, and the attributes.
    RidgeCox : The chance of being free of the event.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(80, 20))
    >>> y = np.rec.fromarrays([X[:, 0] < 1, np.exp(X[:, 3] - X[:, 7])], names="event,time")
    >>> np.flatnonzero(SignatureCox(2).fit(X, y).support_)
    array([3, 7])
    """

    _: KW_ONLY
    horizon: float | None = None
    median_risk_: float = learned()
    log_baseline_: float | None = learned()

    outcome = "survival"

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to a structured array of (event, time). Plain times mean that all had the event."""
        y = self._with_events(y)
        self._imitate(X, np.reshape(self._teach(X, y).predict(X), (-1, 1)))
        risk = self.predict(X)
        self._learn_baseline(risk, as_survival(y, len(risk)))
        return self

    def predict(self, X: Any) -> Array:
        """Return each case's risk, the log hazard up to a constant. Higher means sooner."""
        return self._formula(X)[:, 0]


def forward_selection(
    standardised: Array, targets: Array, kept: list[int], n_more: int
) -> tuple[list[int], Array]:
    """Add to the `kept` columns those that best fit centred targets. Return them with weights."""
    scaled = standardised / np.sqrt(len(standardised))
    with_targets, own = scaled.T @ targets / np.sqrt(len(scaled)), (scaled**2).sum(axis=0)
    chosen, rows = list(kept), scaled[:, kept].T @ scaled
    while True:
        among = rows[:, chosen] + _RIDGE * np.eye(len(chosen))
        explained = np.linalg.solve(among, rows)
        left = with_targets - explained.T @ with_targets[chosen]
        gains = (left**2).sum(axis=1) / (own + _RIDGE - (rows * explained).sum(axis=0))
        gains[chosen] = 0
        if len(chosen) == len(kept) + n_more or not gains.max() > 0:
            return chosen, np.linalg.solve(among, with_targets[chosen])
        chosen.append(int(gains.argmax()))
        rows = np.vstack([rows, scaled[:, chosen[-1]] @ scaled])


def without_signature(model: Any) -> Any:
    """Return a model that ends in a signature with its teacher in that place. Else None."""
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        full = without_signature(last)
        return None if full is None else clone(model).set_params(**{name: full})
    return model.full_model() if isinstance(model, Signature) else None


def _rounded(values: Array, scales: Array) -> Array:
    """Round each value at the third digit of its scale."""
    places = _DIGITS - 1 - np.floor(np.log10(np.abs(np.where(scales != 0, scales, 1))))
    pairs = zip(values.ravel().tolist(), places.astype(int).ravel().tolist(), strict=True)
    return np.reshape([round(*pair) for pair in pairs], values.shape)
