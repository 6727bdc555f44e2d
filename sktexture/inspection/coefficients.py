"""The coefficients of a fitted linear model, on one scale."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from sktexture.features.naming import feature_family
from sktexture.inspection.selection import named_stages
from sktexture.models.ridge import TunedRidge
from sktexture.outcomes.thresholds import deciding_step
from sktexture.tabular.weighting import EvidenceWeighter


def coefficients(model: Any, positive: Any = None) -> pd.DataFrame | None:
    """Return each feature's coefficient per standard deviation of what enters the model.

    The columns are ``feature``, ``family`` and ``coefficient``, and the strongest feature is first.
    With two classes a positive coefficient speaks for `positive`, by default the second; with more
    there is a ``coefficient_<class>`` for each. None if the model is not linear, or does not
    standardise.
    """
    *before, (final, names, _) = named_stages(model)
    weights = getattr(final, "coef_", None)
    is_average = len(getattr(deciding_step(model), "calibrated_classifiers_", ())) > 1
    if is_average or not isinstance(weights, np.ndarray):
        return None
    weights, scaler = np.atleast_2d(weights), before[-1][0] if before else None
    if isinstance(final, TunedRidge):
        weights = weights * final.spreads_
    elif isinstance(scaler, EvidenceWeighter):
        weights = weights * scaler.spreads_
    elif not (isinstance(scaler, StandardScaler) and scaler.with_std):
        return None
    classes = list(getattr(final, "classes_", ()))
    if len(weights) == 1:
        columns = ["coefficient"]
        if classes[:1] == [positive]:
            weights = -weights
    elif len(weights) == len(classes) and not hasattr(final, "support_vectors_"):
        columns = [f"coefficient_{name}" for name in classes]
    else:  # a row per pair of classes, or per output
        return None
    features = [f"x{k}" for k in range(weights.shape[1])] if names is None else list(names)
    table = pd.DataFrame({"feature": features, "family": [feature_family(n) for n in features]})
    table[columns] = weights.T
    return table.iloc[np.argsort(-abs(weights).max(axis=0), kind="stable")].reset_index(drop=True)
