"""Two or more classes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.calibration import calibration_curve
from sklearn.metrics import confusion_matrix
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import validate_data

from sktexture.base.extraction import at_last_step
from sktexture.base.wrappers import stages
from sktexture.exceptions import StudyError
from sktexture.image import Array
from sktexture.kernels.statistics.association import class_f
from sktexture.kernels.statistics.comparisons import Findings, compare_classes
from sktexture.outcomes.base import (
    Measure,
    Measures,
    Metric,
    Outcome,
    Output,
    Share,
    Tested,
    checked_column,
    effective_patients,
)
from sktexture.outcomes.probabilities import calibration_measures
from sktexture.outcomes.ranking import auc_size, auc_within, roc_within, sensitivity_within
from sktexture.outcomes.thresholds import threshold_of

_METRICS = (
    Metric("auc", "AUC"),
    Metric("accuracy", "Accuracy"),
    Metric("balanced_accuracy", "Balanced accuracy"),
    Metric("sensitivity", "Sensitivity"),
    Metric("specificity", "Specificity"),
)
# Names that say that the condition is absent, as a word of a class's name or as all of it.
_ABSENT = re.compile(
    r"\b(normal|healthy|benign|controls?|neg|negative|no|not|none|without|absent|free|false|alive"
    r"|well|wild ?type|wt|low|lgg|stable)\b|\b(non|un(methylated|affected|mutated))|^-(ve)?$|\w ?-$"
)


def positive_class(classes: Any, pos_label: Any = None) -> Any:
    """Return `pos_label`, checked. By default the last class, if its name does not say "normal"."""
    known = np.unique(classes).tolist()
    if pos_label is not None:
        if pos_label not in known:
            raise StudyError(f"The positive class {pos_label!r} is not one of the classes {known}.")
        return pos_label
    present = [name for name in known if not _ABSENT.search(str(name).lower().replace("_", " "))]
    return (present or known)[-1]


@dataclass(frozen=True)
class Classes(Outcome):
    """Class labels. A model's scores have a column per class, in sorted order."""

    classes: list[Any]
    positive: Any

    kind, noun, unranked = "classes", "label", "one class"
    chance, nearly_decided = 0.5, 0.9
    is_ordered, association = False, staticmethod(class_f)

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return _METRICS

    @classmethod
    def of(cls, y: Any, n_cases: int, pos_label: Any = None) -> Self:
        """Find the classes of a study's training cases."""
        y = checked_column(y, "y", n_cases)
        if type_of_target(y) not in ("binary", "multiclass"):
            raise StudyError(
                f"y is {type_of_target(y)}. Give class labels, one per case, or use a regressor "
                'such as make_texture_pipeline(outcome="value").'
            )
        classes = np.unique(y).tolist()
        if len(classes) < 2:
            raise StudyError(f"All cases are of one class, {classes[0]!r}. A study needs two.")
        return cls(classes, positive_class(classes, pos_label))

    @classmethod
    def of_model(cls, model: Any, pos_label: Any = None) -> Self:
        classes = np.asarray(model.classes_).tolist()
        return cls(classes, classes[classes.index(positive_class(classes, pos_label))])

    @staticmethod
    def validate(estimator: Any, X: Any, y: Any) -> tuple[Array, Array]:
        return validate_data(estimator, X, y, dtype=np.float64)

    @staticmethod
    def test_columns(X: Array, y: Array, assumption_alpha: float) -> Findings:
        if (kind := type_of_target(y, input_name="y")) not in ("binary", "multiclass"):
            raise StudyError(f"Unknown label type: y is {kind}. Give class labels, one per case.")
        if len(classes := np.unique(y).tolist()) < 2:
            raise StudyError(
                f"y holds one class, {classes[0]!r}. Give cases of two or more classes to compare."
            )
        return compare_classes(X, [y == label for label in classes], assumption_alpha)

    @staticmethod
    def target_columns(y: Array) -> dict[str, Array]:
        return {"label": y}

    @staticmethod
    def counted(y: Array) -> str:
        return f"{len(np.unique(y))} classes"

    def check(self, y: Any, n_cases: int) -> Array:
        y = checked_column(y, "y", n_cases)
        found = set(y.tolist())
        if found - set(self.classes) or len(found) < 2:
            raise StudyError(
                f"The test set has the classes {sorted(found)}, and the training set "
                f"{self.classes}. It needs two or more, spelt alike."
            )
        return y

    def strata(self, y: Array) -> Array:
        return np.asarray(y)

    def check_enough(self, y: Array, units: Array, n_folds: int) -> None:
        counts = pd.Series(units).groupby(y).nunique()
        if counts.min() < n_folds:
            fewer = f"use {counts.min()} folds" if counts.min() > 1 else "leave that class out"
            raise StudyError(
                f"The class {str(counts.idxmin())!r} has {counts.min()} patient"
                f"{'s' * int(counts.min() > 1)}, too few for {n_folds} folds. Check its spelling "
                f"(the classes are {counts.index.tolist()}), add patients, or {fewer}."
            )

    def can_rank(self, y: Array) -> bool:
        return len(set(y.tolist())) > 1

    def check_training_set(self, y: Array) -> None:
        if lacking := set(self.classes) - set(y.tolist()):
            raise StudyError(
                f"A training fold lacks the class {min(lacking)!r}. Add patients, or use other "
                "folds."
            )

    def apply(self, model: Any, X: Any) -> Output:
        model, X = at_last_step(model, X)  # so that the steps before it run once
        return Output(np.asarray(model.predict(X)), self.scores(model, X))

    def scores(self, model: Any, X: Any) -> Array:
        if hasattr(model, "predict_proba"):
            return np.asarray(model.predict_proba(X))
        if not hasattr(model, "decision_function"):
            return 1.0 * (np.asarray(model.predict(X))[:, None] == np.array(self.classes))
        values = np.asarray(model.decision_function(X))
        if values.ndim == 1:
            return np.column_stack([-values, values])
        if getattr(stages(model)[-1], "decision_function_shape", None) == "ovo":
            raise StudyError(
                'With decision_function_shape="ovo" the scores are for pairs of classes, not for '
                'classes. Use "ovr", which predicts the same.'
            )
        return values

    def main_metric(self, tested: Tested, weights: Array) -> Array:
        """Return the AUC: with several classes, the mean of one against the rest."""
        aucs = np.array(
            [
                auc_within(tested.y == self.classes[k], tested.scores[:, k], tested.fit, weights)
                for k in (range(len(self.classes)) if len(self.classes) > 2 else [1])
            ]
        )
        defined = np.isfinite(aucs)
        with np.errstate(invalid="ignore"):
            return aucs.sum(axis=0, where=defined) / defined.sum(axis=0)

    def measures(self, tested: Tested, units: Array) -> Measures:
        y, right = tested.y, tested.y == tested.predicted
        size = sum(auc_size(y == label, units) for label in np.unique(y)) / len(np.unique(y))
        fewest = min(effective_patients(units[y == label]) for label in np.unique(y))
        found: list[Measure | list[Share]] = [
            Measure(partial(self.main_metric, tested), size, fewest),
            [Share.of(right, np.ones(y.size, bool), units)],
            [Share.of(right, y == label, units) for label in np.unique(y)],
            [Share.of(right, y == self.positive, units)],
            [Share.of(tested.predicted != self.positive, y != self.positive, units)],
        ]
        return dict(zip(self.metrics, found, strict=True))

    def further(
        self, tested: Tested, units: Array, is_probability: bool, specificity: float
    ) -> Measures:
        positive, called = tested.y == self.positive, tested.predicted == self.positive
        score = self._score(tested).astype(float)
        title = f"Sensitivity at {specificity:.0%} specificity"
        measures: Measures = {
            Metric("ppv", "Positive predictive value"): [Share.of(positive, called, units)],
            Metric("npv", "Negative predictive value"): [Share.of(~positive, ~called, units)],
            Metric("sensitivity_at_specificity", title): [
                sensitivity_within(positive, score, tested.fit, specificity, units)
            ],
        }
        return measures | (calibration_measures(positive, score) if is_probability else {})

    def columns(self, output: Output, fit: Array | None = None) -> dict[str, Array]:
        columns = {"predicted": output.predicted, "score": self._score(output)}
        if len(self.classes) > 2:
            columns |= {f"score_{c}": output.scores[:, k] for k, c in enumerate(self.classes)}
        return columns

    def threshold(self, model: Any) -> float | None:
        found = threshold_of(model, self.positive)
        is_of_the_score = found and found.of_probability == hasattr(model, "predict_proba")
        return found.value if found and is_of_the_score else None

    def summary(self, y: Array) -> str:
        return ", ".join(f"{np.sum(y == label)} {label}" for label in self.classes)

    def groups(self, y: Array) -> dict[Any, Array]:
        return {label: y == label for label in self.classes}

    def mistakes(self, tested: Tested) -> Array:
        places = np.searchsorted(self.classes, tested.y.tolist())
        shortfall = tested.scores.max(axis=1) - tested.scores[np.arange(len(places)), places]
        return np.where(tested.y != tested.predicted, 1 + shortfall, 0)

    def typical(self, cases: pd.DataFrame) -> list[pd.DataFrame]:
        good = cases[cases["mistake"] <= 0]
        return [good[good["label"] == self.positive], good[good["label"] != self.positive]]

    def case_in_words(self, case: Mapping[str, Any]) -> str:
        score = f" (score {case['score']:.2f})" * (len(self.classes) == 2)
        return f"is {case['label']}, predicted {case['predicted']}{score}"

    def details(self, tested: Tested, gives_probabilities: bool) -> dict[str, Any]:
        is_positive, calibration = tested.y == self.positive, None
        if gives_probabilities:
            observed, predicted = calibration_curve(
                is_positive,
                self._score(tested).clip(0, 1),
                pos_label=True,
                n_bins=min(max(len(is_positive) // 20, 3), 10),
                strategy="quantile",
            )
            calibration = pd.DataFrame({"predicted": predicted, "observed": observed})
        return {
            "classes": self.classes,
            "positive_class": self.positive,
            "confusion_matrix": pd.DataFrame(
                confusion_matrix(tested.y, tested.predicted, labels=self.classes),
                pd.Index(self.classes, name="label"),
                pd.Index(self.classes, name="predicted"),
            ),
            "calibration": calibration,
            "roc": roc_within(is_positive, self._score(tested), tested.fit),
        }

    def combine(self, output: Output) -> Output:
        """Average the scores. The cases vote on the class, and the most typical breaks a tie."""
        mean = output.scores.mean(axis=0)
        votes = (output.predicted[:, None] == output.predicted).sum(axis=1)
        winner = np.lexsort((np.abs(output.scores - mean).sum(axis=1), -votes))[0]
        return Output(output.predicted[[winner]], mean[None])

    def _score(self, scored: Tested | Output) -> Array:
        return scored.scores[:, self.classes.index(self.positive)]
