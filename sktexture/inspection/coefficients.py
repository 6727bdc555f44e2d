"""The coefficients of a fitted linear model, on one scale."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from sktexture.base.extraction import named_stages, numbered
from sktexture.base.wrappers import is_average
from sktexture.features.naming import describe_columns
from sktexture.models.signature import Signature


def coefficients(model: Any, positive: Any = None) -> pd.DataFrame | None:
    """Return each feature's coefficient per standard deviation of what enters the model.

    The columns are ``feature``, ``family`` and ``coefficient``, and the strongest feature is first.
    With two classes a positive coefficient speaks for `positive`, by default the second; with more
    there is a ``coefficient_<class>`` for each. None if the model is not linear, or does not
    standardise.
    """
    *before, (final, names) = named_stages(model)
    weights = getattr(final, "coef_", None)
    if is_average(model) or not isinstance(weights, np.ndarray):
        return None
    weights, scaler = np.atleast_2d(weights), before[-1][0] if before else None
    if declared := [
        vars(step)["spreads_"] for step in (final, scaler) if hasattr(step, "spreads_")
    ]:
        weights = weights * declared[0]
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
    features = numbered(weights.shape[1]) if names is None else names
    table = describe_columns(model, features).loc[features, ["family"]].reset_index()
    table[columns] = weights.T
    order = np.argsort(-abs(weights).max(axis=0), kind="stable")
    order = order[final.support_[order]] if isinstance(final, Signature) else order
    return table.iloc[order].reset_index(drop=True)
