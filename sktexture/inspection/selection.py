"""Which features a model's selectors keep."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectorMixin

from sktexture.base.extraction import named_stages, numbered
from sktexture.models.signature import Signature


def selection_frequency(models: list[Any]) -> pd.Series | None:
    """Return the share of the fitted models that kept each feature, if they select any."""
    selections = [selection for model in models if (selection := _selection(model)) is not None]
    if not selections:
        return None
    shares = pd.concat(selections, axis=1).fillna(0).mean(axis=1)
    return shares.sort_values(ascending=False, kind="stable")


def _selection(model: Any) -> pd.Series | None:
    offered, kept = None, np.array([])
    for step, before in named_stages(model):
        if isinstance(step, SelectorMixin | Signature):
            support = step.support_ if isinstance(step, Signature) else step.get_support()
            names = numbered(len(support)) if before is None else before
            offered, kept = pd.unique(names) if offered is None else offered, names[support]
    return None if offered is None else pd.Series(1.0 * np.isin(offered, kept), index=offered)
