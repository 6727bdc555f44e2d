"""What a model file says about its model."""

from typing import Any

import numpy as np
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV

from sktexture.core.walking import stages, walk
from sktexture.models.logistic import EvenLogisticRegression
from sktexture.outcomes.classes import positive_class
from sktexture.preprocessing.settler import ImageSettler


def describe(model: Any, result: Any = None) -> dict[str, Any]:
    """Describe a fitted model, with what its evaluation or an earlier file adds."""
    earlier = getattr(model, "saved_", {})
    classes = np.asarray(getattr(model, "classes_", [])).tolist()
    positive = earlier.get("positive_class") if result is None else result.positive_class
    if classes and positive not in classes:
        positive = positive_class(classes)
    threshold = getattr(stages(model)[-1], "median_risk_", None)
    settlers = [step for step in stages(model) if isinstance(step, ImageSettler)]
    return {
        "outcome": "classes" if classes else _other_outcome(model, result),
        "positive_class": classes[classes.index(positive)] if classes else None,
        "threshold": _threshold(model, classes, positive) if len(classes) == 2 else threshold,
        "settings": settlers[0].settings() if settlers else {},
        "reading": dict(earlier.get("reading", {}) if result is None else result.reading),
    }


def _other_outcome(model: Any, result: Any) -> str | None:
    if not hasattr(model, "predict"):
        return None
    if result is not None:
        return result.outcome.kind
    if getattr(stages(model)[-1], "predicts_risk", False):
        return "survival"
    return getattr(model, "saved_", {}).get("outcome") or "value"


def _threshold(model: Any, classes: list[Any], positive: Any) -> float | None:
    """Return the positive class's score above which it is predicted, or None if none is known."""
    final, has_probabilities = stages(model)[-1], hasattr(model, "predict_proba")
    for part, _ in walk(model):
        if isinstance(part, FixedThresholdClassifier | TunedThresholdClassifierCV):
            value = getattr(part, "best_threshold_", None) or getattr(part, "threshold", None)
            if not isinstance(value, float) or part.response_method == "decision_function":
                return None
            own = getattr(part, "pos_label", None)
            is_same = positive == (classes[1] if own is None else own)
            return float(value if is_same else has_probabilities - value)
        if hasattr(part, "calibrated_classifiers_"):
            return 0.5
    if isinstance(final, EvenLogisticRegression) and final.class_weight is None:
        return float(final.class_prior_[classes.index(positive)])
    if hasattr(final, "support_vectors_") and has_probabilities:
        return None  # its probabilities have no say in its predictions
    return 0.5 if has_probabilities else 0.0
