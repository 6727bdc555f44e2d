"""Which attributes of a listed class a file holds, and making an object of them again."""

import inspect
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.impute import SimpleImputer

from sktexture.base.declaring import fitted_attributes, is_of_the_library
from sktexture.base.transformer import PerImageTransformer
from sktexture.exceptions import ModelFileError
from sktexture.tabular.imputing import MiddleImputer

# How a model ran on one machine. A cache is also a folder of pickles, which no file may point to.
_RUNNING = {"memory": None, "n_jobs": None, "verbose": False}
# What scikit-learn gives any estimator, and whether one of our steps was fitted on a table.
_COMMON = ("n_features_in_", "feature_names_in_", "_sklearn_output_config", "table_width")


def known_state(item: Any) -> dict[str, Any]:
    """Return an object's parameters and what it learned, and nothing that was pinned on it."""
    state = {key: value for key, value in (item.__getstate__() or {}).items() if key in vars(item)}
    if "_table_width" in state:
        state["table_width"] = state["_table_width"]
    blank = _blank(type(item), state)
    return {key: value for key, value in state.items() if _is_known(blank, key)}


def without_running(kind: type, state: dict[str, Any]) -> dict[str, Any]:
    """Reset the parameters of an estimator that say how it runs."""
    reset = _RUNNING if issubclass(kind, BaseEstimator) else {}
    return {key: reset.get(key, value) for key, value in state.items()}


def build(kind: Any, state: dict[str, Any], is_exact: bool) -> Any:
    """Make a listed object. A parameter that is newer than the file gets its default.

    With `is_exact`, one of our estimators must have all that it declares, and nothing else.
    """
    item = _blank(kind, state)
    if methods := [
        key for key in state if key not in vars(item) and callable(getattr(kind, key, 0))
    ]:
        raise ModelFileError(f"it replaces {kind.__name__}.{methods[0]}, as no saved model does.")
    if is_exact and is_of_the_library(kind):
        if unknown := [key for key in state if not _is_known(item, key)]:
            raise ModelFileError(
                f"its {kind.__name__} has {unknown[0]}, of a newer version. Upgrade sktexture."
            )
        needed = {name for name in fitted_attributes(kind) if not hasattr(kind, name)}
        if (lacking := needed - set(state)) and lacking != needed:
            raise ModelFileError(f"its {kind.__name__} lacks {min(lacking)}. Save it again.")
    if (
        kind in (SimpleImputer, MiddleImputer)
        and np.asarray(state.get("statistics_")).dtype.kind == "f"
    ):
        vars(item).update(vars(SimpleImputer().fit([[0.0]])))  # its private attributes vary
    vars(item).update({key: value for key, value in state.items() if key != "table_width"})
    if isinstance(item, PerImageTransformer) and "table_width" in state:
        item.restore(state["table_width"])
    elif isinstance(item, BaseEstimator) and kind.__setstate__ is not BaseEstimator.__setstate__:
        item.__setstate__(item.__getstate__())  # which makes again what it leaves out
    return item


def _blank(kind: Any, state: dict[str, Any]) -> Any:
    names = inspect.signature(kind).parameters
    return kind(**{key: value for key, value in state.items() if key in names})


def _is_known(blank: Any, key: str) -> bool:
    if key in vars(blank) or key in _COMMON:
        return True
    if is_of_the_library(type(blank)):
        return key in fitted_attributes(type(blank))
    return key != "saved_" and (key.startswith("_") or key.endswith("_"))  # by their convention
