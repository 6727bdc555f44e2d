"""Reading the features, and their selection, from a fitted model. No result depends on these."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectorMixin

from sktexture.base.inputs import image_columns
from sktexture.base.wrappers import stages
from sktexture.image import Array


def selection_frequency(models: list[Any]) -> pd.Series | None:
    """Return the share of the fitted models that kept each feature, if they select any."""
    selections = [selection for model in models if (selection := _selection(model)) is not None]
    if not selections:
        return None
    shares = pd.concat(selections, axis=1).fillna(0).mean(axis=1)
    return shares.sort_values(ascending=False, kind="stable")


def _selection(model: Any) -> pd.Series | None:
    offered, kept = None, np.array([])
    for step, before, _ in named_stages(model):
        if isinstance(step, SelectorMixin):
            support = step.get_support()
            names = _numbered(len(support)) if before is None else before
            offered, kept = pd.unique(names) if offered is None else offered, names[support]
    return None if offered is None else pd.Series(1.0 * np.isin(offered, kept), index=offered)


def extracted_features(model: Any, X: Any) -> pd.DataFrame | None:
    """Return the first table of numbers that a fitted pipeline makes of X."""
    for step, _, names in list(named_stages(model))[:-1]:
        if not hasattr(step, "transform"):
            break
        X = step.transform(X)
        table = np.asarray(X)
        if table.ndim == 2 and table.dtype.kind == "f":
            named = names is not None and len(names) == table.shape[1]
            return pd.DataFrame(table, columns=names if named else _numbered(table.shape[1]))
        if isinstance(X, pd.DataFrame) and not image_columns(X):
            return X.select_dtypes("number").reset_index(drop=True)
    return None


def named_stages(model: Any) -> Iterator[tuple[Any, Array | None, Array | None]]:
    """Yield each stage with the names of its input and its output, where they are known."""
    names = None
    for step in stages(model):
        before = getattr(step, "feature_names_in_", names)
        if before is not None and len(before) != getattr(step, "n_features_in_", len(before)):
            before = None
        try:
            names = np.asarray(step.get_feature_names_out(before), dtype=object)
        except (AttributeError, TypeError, ValueError):
            names = before if hasattr(step, "fit_resample") else None
        yield step, before, names


def _numbered(count: int) -> Array:
    return np.array([f"x{k}" for k in range(count)], dtype=object)
