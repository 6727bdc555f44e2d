"""Choosing columns of a table, and the one rule for which are clinical."""

import re
import sys
from typing import Any

import numpy as np
import pandas as pd

from sktexture.image import Array

CLINICAL_PREFIX = "clinical__"  # of the features that come from no image
_CLINICAL = re.compile(f"(^|__){CLINICAL_PREFIX}")  # a union puts its own names in front


def in_pandas(X: Any) -> Any:
    """Return a polars frame as a pandas one, and anything else as it is.

    scikit-learn 1.6 does not see its columns' names, and polars' own conversion needs pyarrow.
    """
    polars = sys.modules.get("polars")
    if polars is None or not isinstance(X, polars.DataFrame):
        return X
    columns = X.to_dict().items()
    return pd.DataFrame(
        {name: c.to_numpy() if c.dtype.is_float() else c.to_list() for name, c in columns}
    )


def chosen_columns(X: pd.DataFrame, columns: Any) -> list[Any]:
    """Return the names of the columns that a `ColumnTransformer` would take."""
    columns = columns(X) if callable(columns) else columns
    ends = [columns.start, columns.stop] if isinstance(columns, slice) else np.ravel(columns)
    by_name = any(isinstance(end, str) for end in ends)
    return list(pd.DataFrame((X.loc if by_name else X.iloc)[:, columns]))


def is_named_clinical(name: object) -> bool:
    """Whether `CaseFeatures` or `NormalScores` has marked a column as clinical."""
    return bool(_CLINICAL.search(str(name)))


def apart_mask(step: Any) -> Array:
    """Mark the columns that a step's parameter `apart` names, once it has validated X."""
    if not isinstance(step.apart, str):
        return np.broadcast_to(np.asarray(step.apart, bool), step.n_features_in_)
    if not hasattr(step, "feature_names_in_"):
        raise ValueError(f"apart={step.apart!r} needs a frame with names. Or give a boolean mask.")
    return np.array([f"__{step.apart}" in f"__{name}" for name in step.feature_names_in_])


def clinical_mask(step: Any, X: Any) -> Array:
    """Mark the columns that a step's parameter `clinical` declares, once it has validated X."""
    names = getattr(step, "feature_names_in_", range(step.n_features_in_))
    if step.clinical is None:
        return np.array([is_named_clinical(name) for name in names], bool)
    if np.asarray(step.clinical).dtype == bool and len(step.clinical) == len(names):
        return np.asarray(step.clinical)
    X = in_pandas(X)
    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X, columns=names)
    try:
        return frame.columns.isin(chosen_columns(frame, step.clinical))
    except (IndexError, KeyError, TypeError) as error:
        raise ValueError(
            f"clinical={step.clinical!r} does not choose among the {len(names)} columns that "
            f"{type(step).__name__} gets ({error}). Without a frame, give their positions."
        ) from None
