"""Running a fitted model in parts: first its leading steps, then the rest."""

import copy
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from sktexture.base.inputs import image_columns
from sktexture.base.wrappers import chosen_model, predicting_steps


class Parted(NamedTuple):
    """A model's first step, and a model of the steps after it. Neither is a refitted copy."""

    first: Any
    rest: Any


def split_first(model: Any) -> Parted | None:
    """Take the first transformer off a fitted model, if it has one.

    A wrapper, such as a calibration, stays around the rest. If it holds several fits of one
    pipeline, the first fit's step stands for those of all.
    """
    model = chosen_model(model)
    if hasattr(model, "steps"):
        (_, first), *others = predicting_steps(model)
        if others:
            return Parted(first, Pipeline(others) if len(others) > 1 else others[0][1])
        return split_first(first)
    state = getattr(model, "__dict__", {})
    if "estimators_" in state or hasattr(model, "get_support"):
        return None
    # In other estimators, `estimator` is the unfitted template.
    holds_a_fit = isinstance(model, FrozenEstimator) or not hasattr(model, "get_params")
    for name in [
        "calibrated_classifiers_",
        "estimator_",
        "regressor_",
        *["estimator"] * holds_a_fit,
    ]:
        if (inner := state.get(name)) is not None:
            is_list = isinstance(inner, list)
            splits = [own for one in (inner if is_list else [inner]) if (own := split_first(one))]
            if not splits:
                return None
            wrapper = copy.copy(model)
            vars(wrapper)[name] = [own.rest for own in splits] if is_list else splits[0].rest
            return Parted(splits[0].first, wrapper)
    return None


class Extracted(NamedTuple):
    """The table that a model makes of some cases, its columns, and the model that reads it."""

    table: Any
    names: list[Any]
    rest: Any


def extract(model: Any, X: Any) -> Extracted | None:
    """Run a model's steps until no image is left. None if it has no one table of features."""
    step = None
    while image_columns(X):
        if (split := split_first(model)) is None:
            return None
        step, model = split
        X = step.transform(X)
    if isinstance(X, pd.DataFrame):
        return Extracted(X, list(X.columns), model)
    table = np.asarray(X)
    return Extracted(table, _names(step, table.shape[1]), model) if table.ndim == 2 else None


def _names(step: Any, count: int) -> list[str]:
    try:
        names = list(step.get_feature_names_out())
    except (AttributeError, TypeError, ValueError):
        names = []
    return names if len(names) == count else [f"x{k}" for k in range(count)]
