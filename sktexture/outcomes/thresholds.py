"""The score above which a fitted classifier of two classes calls a case positive."""

from typing import Any, Literal, NamedTuple

import numpy as np

from sktexture.base.wrappers import deciding_step, with_fixed_threshold


class Threshold(NamedTuple):
    """A cut in the positive class's probability or else its decision function, and its origin."""

    value: float
    of_probability: bool
    origin: Literal["tuned", "fixed", "prevalence", "usual"]


def threshold_of(model: Any, positive: Any) -> Threshold | None:
    """Return the threshold, or None if the model has more than two classes, or gives no scores."""
    step, classes = deciding_step(model), np.asarray(model.classes_).tolist()
    if len(classes) != 2:
        return None
    if moved := with_fixed_threshold(step):
        is_margin = moved.response_method == "decision_function"
        of_probability = not is_margin and hasattr(step, "predict_proba")
        value = 0.5 * of_probability if moved.threshold == "auto" else moved.threshold
        if positive != (classes[1] if moved.pos_label is None else moved.pos_label):
            value = 1 - value if of_probability else -value
        return Threshold(float(value), of_probability, "fixed" if moved is step else "tuned")
    if divides_by_prevalence(model):
        return Threshold(float(step.class_prior_[classes.index(positive)]), True, "prevalence")
    # The probabilities of a support vector machine have no say in its predictions.
    if hasattr(step, "predict_proba") and not hasattr(step, "support_vectors_"):
        return Threshold(0.5, True, "usual")
    return Threshold(0.0, False, "usual") if hasattr(step, "decision_function") else None


def divides_by_prevalence(model: Any) -> bool:
    """Whether a model predicts the class whose probability most exceeds its prevalence."""
    return getattr(deciding_step(model), "divides_by_prevalence", False)
