"""What a model file says about its model."""

from typing import Any

import numpy as np

from sktexture.base.wrappers import stages
from sktexture.model_file.schemas import schema_from_model, schema_to_store
from sktexture.outcomes.choosing import outcome_of
from sktexture.preprocessing.settler import ImageSettler
from sktexture.tabular.unusual import usual_ranges


def describe(model: Any, result: Any = None) -> dict[str, Any]:
    """Describe a fitted model, with what its evaluation or an earlier file adds."""
    earlier = getattr(model, "saved_", {})
    kind = earlier.get("outcome") if result is None else result.outcome.kind
    positive = earlier.get("positive_class") if result is None else result.positive_class
    is_a_class = positive in np.asarray(getattr(model, "classes_", [])).tolist()
    outcome = outcome_of(model, kind, positive if is_a_class else None)
    settlers = [step for step in stages(model) if isinstance(step, ImageSettler)]
    if result is None:
        schema = earlier.get("schema") or schema_from_model(model, {})
    else:
        schema = schema_to_store(result)
    return {
        "outcome": outcome and outcome.kind,
        "positive_class": getattr(outcome, "positive", None),
        "horizon": getattr(outcome if result is None else result.outcome, "horizon", None),
        "usual": earlier.get("usual") if result is None else usual_ranges(result.features),
        "threshold": outcome and outcome.threshold(model),
        "settings": settlers[0].settings() if settlers else {},
        "reading": dict(earlier.get("reading", {}) if result is None else result.reading),
        "schema": schema.to_dict(),
    }
