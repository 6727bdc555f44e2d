"""A measured value."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.utils.validation import validate_data

from sktexture.exceptions import StudyError
from sktexture.image import Array
from sktexture.kernels.statistics.association import value_f
from sktexture.kernels.statistics.calibration import linear_slope
from sktexture.kernels.statistics.comparisons import Findings
from sktexture.kernels.statistics.trends import follow_value
from sktexture.outcomes.base import (
    INTERCEPT,
    SLOPE,
    Measure,
    Measures,
    Metric,
    Outcome,
    Output,
    Tested,
    checked_column,
    checked_numbers,
)

_STRATA = 8
_METRICS = (
    Metric("r2", "R²", -np.inf),
    Metric("mae", "Mean absolute error", highest=np.inf),
    Metric("rmse", "Root mean squared error", highest=np.inf),
    Metric("spearman", "Rank correlation", -1.0),
)


@dataclass(frozen=True)
class Values(Outcome):
    """A number per case. A model's one column of scores is its prediction."""

    kind, noun = "value", "value"
    chance, nearly_decided = 0.0, 0.7
    association = staticmethod(value_f)

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return _METRICS

    @staticmethod
    def validate(estimator: Any, X: Any, y: Any) -> tuple[Array, Array]:
        X, y = validate_data(estimator, X, y, dtype=np.float64)
        return X, checked_numbers(y, "The value")

    @staticmethod
    def test_columns(X: Array, y: Array, assumption_alpha: float) -> Findings:
        return follow_value(X, y)

    @staticmethod
    def target_columns(y: Array) -> dict[str, Array]:
        return {"value": y}

    @staticmethod
    def counted(y: Array) -> str:
        return "a value"

    def check(self, y: Any, n_cases: int) -> Array:
        y = checked_numbers(checked_column(y, "y", n_cases), "The value")
        if not self.can_rank(y):
            raise StudyError(f"Every case has the value {y[0]:g}, so there is nothing to predict.")
        return y

    def strata(self, y: Array) -> Array:
        return ((rankdata(y) - 0.5) * _STRATA // len(y)).astype(int)

    def can_rank(self, y: Array) -> bool:
        return bool(np.ptp(y) > 0)

    def check_training_set(self, y: Array) -> None:
        if not self.can_rank(y):
            raise StudyError(
                f"All cases of a training fold have the value {y[0]:g}. Add patients, or use "
                "other folds."
            )

    def apply(self, model: Any, X: Any) -> Output:
        scores = self.scores(model, X)
        return Output(scores[:, 0], scores)

    def main_metric(self, tested: Tested, weights: Array) -> Array:
        """Return R²: the share of the squared error of the cases' mean that the model removes."""
        y = tested.y
        with np.errstate(divide="ignore", invalid="ignore"):  # all may have one value
            return 1 - weights @ (y - tested.scores[:, 0]) ** 2 / _covariation(y, y, weights)

    def measures(self, tested: Tested, units: Array) -> Measures:
        errors = tested.y - tested.scores[:, 0]
        a, b = (_ranks_within(values, tested.fit) for values in (tested.y, tested.scores[:, 0]))
        functions: list[Callable[[Array], Array]] = [
            partial(self.main_metric, tested),
            partial(_mean, np.abs(errors)),
            lambda weights: np.sqrt(_mean(errors**2, weights)),
            partial(_correlation, a, b),
        ]
        return dict(zip(self.metrics, map(Measure, functions), strict=True))

    def further(
        self, tested: Tested, units: Array, is_probability: bool, specificity: float
    ) -> Measures:
        return {
            SLOPE: Measure(partial(linear_slope, tested.y, tested.predicted)),
            INTERCEPT: Measure(partial(_mean, tested.y - tested.predicted)),
        }

    def columns(self, output: Output, fit: Array | None = None) -> dict[str, Array]:
        return {"predicted": output.predicted, "score": output.scores[:, 0]}

    def summary(self, y: Array) -> str:
        return f"values with a mean of {y.mean():.4g} and an SD of {y.std():.3g}"

    def measurements(self, y: Array) -> dict[str, Array]:
        return {"Observed value": y}

    def mistakes(self, tested: Tested) -> Array:
        return np.abs(tested.y - tested.predicted)

    def typical(self, cases: pd.DataFrame) -> list[pd.DataFrame]:
        good = cases[cases["mistake"] <= cases["mistake"].median()]
        is_high = good["value"] > cases["value"].median()
        return [good[is_high], good[~is_high]]

    def case_in_words(self, case: Mapping[str, Any]) -> str:
        error = case["predicted"] - case["value"]
        return f"predicted too {'high' if error > 0 else 'low'} by {float(f'{abs(error):.2g}'):g}"


def _mean(values: Array, weights: Array) -> Array:
    return weights @ values / weights.sum(axis=1)


def _correlation(a: Array, b: Array, weights: Array) -> Array:
    spread = np.sqrt(_covariation(a, a, weights) * _covariation(b, b, weights))
    return _covariation(a, b, weights) / spread


def _covariation(a: Array, b: Array, weights: Array) -> Array:
    """Return the weighted sum of the products about the weighted means."""
    a, b = a - a.mean(), b - b.mean()
    return weights @ (a * b) - (weights @ a) * (weights @ b) / weights.sum(axis=1)


def _ranks_within(values: Array, fit: Array) -> Array:
    """Return each case's place among those of its fit, from -0.5 to 0.5."""
    groups = pd.Series(values).groupby(fit)
    return ((groups.rank() - 0.5) / groups.transform("size") - 0.5).to_numpy()
