"""The score above which a fitted classifier of two classes calls a case positive."""

import copy
from typing import Any, Literal, NamedTuple

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV

from sktexture.base.wrappers import chosen_model
from sktexture.models.logistic import EvenLogisticRegression


class Threshold(NamedTuple):
    """A cut in the positive class's probability or else its decision function, and its origin."""

    value: float
    of_probability: bool
    origin: Literal["tuned", "fixed", "prevalence", "usual"]


def threshold_of(model: Any, positive: Any) -> Threshold | None:
    """Return the threshold, or None if the model gives classes and no scores."""
    step = deciding_step(model)
    classes = np.asarray(model.classes_).tolist()
    if isinstance(step, FixedThresholdClassifier | TunedThresholdClassifierCV):
        return _moved_threshold(step, classes, positive)
    if divides_by_prevalence(step):
        return Threshold(float(step.class_prior_[classes.index(positive)]), True, "prevalence")
    # The probabilities of a support vector machine have no say in its predictions.
    if hasattr(step, "predict_proba") and not hasattr(step, "support_vectors_"):
        return Threshold(0.5, True, "usual")
    return Threshold(0.0, False, "usual") if hasattr(step, "decision_function") else None


def deciding_step(model: Any) -> Any:
    """Return the part of a fitted model that turns scores into classes."""
    model = chosen_model(model)
    if isinstance(model, FrozenEstimator):
        return deciding_step(model.estimator)
    if hasattr(model, "steps"):
        return deciding_step(model.steps[-1][1])
    return deciding_step(model.estimator_) if hasattr(model, "get_support") else model


def divides_by_prevalence(step: Any) -> bool:
    """Whether a step predicts the class whose probability most exceeds its prevalence."""
    return isinstance(step, EvenLogisticRegression) and step.class_weight is None


def tuned_class(tuned: TunedThresholdClassifierCV) -> Any:
    """Return the class that a tuned threshold is for, which only its private scorer holds."""
    probe, blank = copy.copy(tuned), np.zeros((2, 1))
    probe.estimator_ = DummyClassifier().fit(blank, tuned.classes_)
    probe.response_method, probe.best_threshold_ = "predict_proba", -np.inf
    return probe.predict(blank).tolist()[0]  # every score is above that threshold


def _moved_threshold(step: Any, classes: list[Any], positive: Any) -> Threshold:
    of_probability = step.response_method != "decision_function" and hasattr(step, "predict_proba")
    is_tuned = isinstance(step, TunedThresholdClassifierCV)
    value, label = (
        (step.best_threshold_, tuned_class(step)) if is_tuned else (step.threshold, step.pos_label)
    )
    if value == "auto":
        value = 0.5 if of_probability else 0
    if positive != (classes[1] if label is None else label):
        value = 1 - value if of_probability else -value
    return Threshold(float(value), of_probability, "tuned" if is_tuned else "fixed")
