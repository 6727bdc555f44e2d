"""What a model file says about its model."""

from typing import Any

import numpy as np

from sktexture.base.wrappers import stages
from sktexture.outcomes.classes import positive_class
from sktexture.outcomes.thresholds import threshold_of
from sktexture.preprocessing.settler import ImageSettler


def describe(model: Any, result: Any = None) -> dict[str, Any]:
    """Describe a fitted model, with what its evaluation or an earlier file adds."""
    earlier = getattr(model, "saved_", {})
    classes = np.asarray(getattr(model, "classes_", [])).tolist()
    positive = earlier.get("positive_class") if result is None else result.positive_class
    if classes and positive not in classes:
        positive = positive_class(classes)
    settlers = [step for step in stages(model) if isinstance(step, ImageSettler)]
    return {
        "outcome": "classes" if classes else _other_outcome(model, result),
        "positive_class": classes[classes.index(positive)] if classes else None,
        "threshold": _threshold(model, classes, positive),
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
    """Return the score above which a case is positive, or of high risk, if there is one."""
    if len(classes) != 2:
        return getattr(stages(model)[-1], "median_risk_", None)
    found = threshold_of(model, positive)
    is_of_the_score = found and found.of_probability == hasattr(model, "predict_proba")
    return found.value if found and is_of_the_score else None
