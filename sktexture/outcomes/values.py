"""A measured value."""

from collections.abc import Mapping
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
    Measure,
    Metric,
    Outcome,
    Output,
    Tested,
    checked_column,
    checked_numbers,
)

_STRATA = 8


@dataclass(frozen=True)
class Values(Outcome):
    """A number per case. A model's one column of scores is its prediction."""

    kind, noun = "value", "value"
    metrics = (
        Metric("r2", "R²", -np.inf),
        Metric("mae", "Mean absolute error", highest=np.inf),
        Metric("rmse", "Root mean squared error", highest=np.inf),
        Metric("spearman", "Rank correlation", -1.0),
    )
    chance, nearly_decided = 0.0, 0.7
    # In a squared error each pair of cases meets twice, in either role, which doubles the variance.
    widening_at_chance = 2**0.5
    association = staticmethod(value_f)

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
        """Return R²: the share of the squared error of guessing the mean that the model removes.

        A fold's guess is the mean of the other folds, which is what its model could know. Against
        the mean of all cases, or of its own, a model that knows nothing would fall below 0.
        """
        y, fit = tested.y, pd.factorize(tested.fit)[0]
        with np.errstate(divide="ignore", invalid="ignore"):  # a resample may hold one value
            if fit.any():
                total, count = y.sum() / tested.n_repeats, len(y) / tested.n_repeats
                guess = (total - np.bincount(fit, y)[fit]) / (count - np.bincount(fit)[fit])
                of_guessing = weights @ (y - guess) ** 2
            else:
                of_guessing = _covariation(y, y, weights)
            return 1 - weights @ (y - tested.scores[:, 0]) ** 2 / of_guessing

    def other_metrics(self, tested: Tested, weights: Array) -> list[Array]:
        errors, total = tested.y - tested.scores[:, 0], weights.sum(axis=1)
        a, b = (_ranks_within(values, tested.fit) for values in (tested.y, tested.scores[:, 0]))
        with np.errstate(divide="ignore", invalid="ignore"):
            spread = np.sqrt(_covariation(a, a, weights) * _covariation(b, b, weights))
            correlation = _covariation(a, b, weights) / spread
        return [weights @ np.abs(errors) / total, np.sqrt(weights @ errors**2 / total), correlation]

    def further(
        self, tested: Tested, is_probability: bool, specificity: float
    ) -> dict[str, Measure]:
        slope = partial(linear_slope, tested.y, tested.predicted)
        return {"calibration_slope": Measure(slope, (-np.inf, np.inf))}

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


def _covariation(a: Array, b: Array, weights: Array) -> Array:
    """Return the weighted sum of the products about the weighted means."""
    a, b = a - a.mean(), b - b.mean()
    return weights @ (a * b) - (weights @ a) * (weights @ b) / weights.sum(axis=1)


def _ranks_within(values: Array, fit: Array) -> Array:
    """Return each case's place among those of its fit, from -0.5 to 0.5."""
    groups = pd.Series(values).groupby(fit)
    return ((groups.rank() - 0.5) / groups.transform("size") - 0.5).to_numpy()
