"""What an evaluation asks of an outcome."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from sktexture.exceptions import StudyError
from sktexture.image import Array
from sktexture.kernels.statistics.comparisons import Findings

SMALLEST_STUDY = 5  # patients, from which an interval can be drawn


class Output(NamedTuple):
    """A model's prediction for each case, and its scores, one column or more."""

    predicted: Array
    scores: Array


class Tested(NamedTuple):
    """Held-out cases. Scores can be compared only where `fit` numbers the same model."""

    y: Array
    predicted: Array
    scores: Array
    fit: Array

    def take(self, rows: Array) -> "Tested":
        """Return some of the cases, in all their repeats."""
        return Tested(*(column[rows] for column in self))


class Metric(NamedTuple):
    """A metric's name in a table and in prose, and the values that it can take."""

    key: str
    title: str
    lowest: float = 0.0
    highest: float = 1.0


BRIER = Metric("brier", "Brier score")
SLOPE = Metric("calibration_slope", "Calibration slope", -np.inf, np.inf)
INTERCEPT = Metric("calibration_intercept", "Calibration intercept", -np.inf, np.inf)


class Measure(NamedTuple):
    """A function of rows of case weights. If it ranks, `size` is the trials that it is worth.

    It varies no more than a share of `fewest` trials: for an AUC, the smaller class (van Dantzig).
    """

    of_weights: Callable[[Array], Array]
    size: float | None = None
    fewest: float | None = None


class Share(NamedTuple):
    """A proportion, and the number of independent trials that it is worth."""

    estimate: float
    size: float

    @classmethod
    def of(cls, hits: Array, among: Array, units: Array) -> "Share":
        """Find the share of hits among some cases."""
        if not among.any():
            return cls(np.nan, np.nan)
        return cls(float(hits[among].mean()), effective_patients(units[among]))


#: A list of shares stands for their mean.
Measures = dict[Metric, Measure | list[Share]]


def effective_patients(units: Array) -> float:
    """Count patients by Kish's rule, in which unequal numbers of cases count for fewer."""
    counts = np.unique(units, return_counts=True)[1]
    return float(counts.sum() ** 2 / max(counts @ counts, 1))


class Outcome(ABC):
    """One kind of target, as it was found in a study's training cases."""

    #: "classes", "value" or "survival".
    kind: ClassVar[str]
    #: For messages: what one case has, and what a set holds whose cases cannot be compared.
    noun: ClassVar[str]
    unranked: ClassVar[str | None] = None
    #: The main metric of a model that knows nothing, and of one that nearly decides the outcome.
    chance: ClassVar[float]
    nearly_decided: ClassVar[float]
    #: Whether the targets have an order, so that strata are ranges and not names.
    is_ordered: ClassVar[bool] = True

    @classmethod
    def of_model(cls, model: Any, pos_label: Any = None) -> Self:
        """Return the outcome that a fitted model predicts."""
        return cls()

    @staticmethod
    @abstractmethod
    def validate(estimator: Any, X: Any, y: Any) -> tuple[Array, Array]:
        """Check a table and its target in an estimator's `fit`."""

    @staticmethod
    @abstractmethod
    def association(standardised: Array, y: Array) -> Array:
        """Return how strongly each column goes with y. It is about 1 for noise."""

    @staticmethod
    @abstractmethod
    def test_columns(X: Array, y: Array, assumption_alpha: float) -> Findings:
        """Test whether each column goes with y."""

    @staticmethod
    @abstractmethod
    def target_columns(y: Array) -> dict[str, Array]:
        """Return the columns in which a table shows the target."""

    @staticmethod
    @abstractmethod
    def counted(y: Array) -> str:
        """Say in two words what a study's target is."""

    @property
    @abstractmethod
    def metrics(self) -> tuple[Metric, ...]:
        """The metrics, of which the first is the main one. Higher is better in that."""

    @property
    def main(self) -> Metric:
        """The metric on which models are chosen and compared."""
        return self.metrics[0]

    @abstractmethod
    def check(self, y: Any, n_cases: int) -> Array:
        """Return a target as an array, or refuse it."""

    @abstractmethod
    def strata(self, y: Array) -> Array:
        """Return a label per case, of which each fold should get a like share.

        If the outcome `is_ordered`, they count from 0, and halving them merges neighbours.
        """

    def check_enough(self, y: Array, units: Array, n_folds: int) -> None:
        """Refuse too few patients for this many folds."""
        if (count := np.unique(units).size) < (needed := max(n_folds, SMALLEST_STUDY)):
            raise StudyError(
                f"{count} patients are too few: {needed} are needed. Add patients"
                + f", or use {count} folds" * (count >= SMALLEST_STUDY)
                + "."
            )

    @abstractmethod
    def can_rank(self, y: Array) -> bool:
        """Whether the main metric exists for these cases alone."""

    @abstractmethod
    def check_training_set(self, y: Array) -> None:
        """Refuse a training set from which the outcome cannot be learned."""

    def prepare(self, model: Any) -> None:  # noqa: B027
        """Tell a model that is about to be fitted what it must predict."""

    @abstractmethod
    def apply(self, model: Any, X: Any) -> Output:
        """Return a fitted model's predictions and scores."""

    def scores(self, model: Any, X: Any) -> Array:
        """Return the scores alone."""
        return np.asarray(model.predict(X), np.float64).reshape(-1, 1)

    @abstractmethod
    def main_metric(self, tested: Tested, weights: Array) -> Array:
        """Return the main metric for each row of case `weights`. It needs no `predicted`."""

    def overall(self, tested: Tested) -> float:
        """Return the main metric of the cases as they are."""
        return float(self.main_metric(tested, np.ones((1, len(tested.y))))[0])

    def measures(self, tested: Tested, units: Array) -> Measures:
        """Return the metrics of held-out cases, of which `units` numbers the patients."""
        return {self.main: Measure(partial(self.main_metric, tested))}

    def further(
        self, tested: Tested, units: Array, is_probability: bool, specificity: float
    ) -> Measures:
        """Return the figures that a paper gives beside the metrics."""
        return {}

    @abstractmethod
    def columns(self, output: Output, fit: Array | None = None) -> dict[str, Array]:
        """Return the columns in which a table shows predictions. `fit` numbers their models."""

    def threshold(self, model: Any) -> float | None:
        """Return the score above which a fitted model calls a case positive, or of high risk."""
        return None

    @abstractmethod
    def summary(self, y: Array) -> str:
        """Count or bound the targets, in words."""

    def groups(self, y: Array) -> dict[Any, Array]:
        """Mark the groups of cases that a table of characteristics sets side by side."""
        return {}

    def measurements(self, y: Array) -> dict[str, Array]:
        """Return the parts of the target that such a table lists as numbers."""
        return {}

    @abstractmethod
    def mistakes(self, tested: Tested) -> Array:
        """Return how wrong each prediction is. It is above 0 only for a mistake."""

    @abstractmethod
    def typical(self, cases: pd.DataFrame) -> list[pd.DataFrame]:
        """Return the well-predicted cases on the high and the low side, by their "mistake"."""

    @abstractmethod
    def case_in_words(self, case: Mapping[str, Any]) -> str:
        """Give the target and the prediction of one row of the predictions."""

    def details(self, tested: Tested, gives_probabilities: bool) -> dict[str, Any]:
        """Return the fields of `Performance` that only this kind of outcome has."""
        return {}

    def combine(self, output: Output) -> Output:
        """Make one prediction of those for a patient's cases."""
        return Output(*(values.mean(axis=0, keepdims=True) for values in output))

    def scorer(self, model: Any, X: Any, y: Array) -> float:
        """Score a fitted model by the main metric, as a search needs it."""
        if not self.can_rank(y):
            return self.chance  # the same for every candidate, so this split decides nothing
        return self.overall(Tested(y, y, self.scores(model, X), np.zeros(len(y), int)))


def checked_column(values: Any, name: str, n_cases: int) -> Array:
    """Return one value per case as an array, or say which is missing."""
    column = np.array(values, dtype=object).ravel()  # as text, a NaN would turn into "nan"
    if len(column) != n_cases:
        raise StudyError(f"{name} has {len(column)} values but X has {n_cases} cases.")
    if pd.isna(column).any():
        raise StudyError(f"{name} is missing for case {pd.isna(column).argmax()}. Fill it in.")
    return np.array(column.tolist())


def checked_numbers(column: Array, name: str) -> Array:
    """Return a column as floats, or say which case holds no finite number."""
    numbers = pd.to_numeric(pd.Series(column.tolist()), errors="coerce").to_numpy(np.float64)
    if (bad := ~np.isfinite(numbers)).any():
        raise StudyError(
            f"{name} of case {bad.argmax()} is {column.tolist()[bad.argmax()]!r}. Give a number."
        )
    return numbers
