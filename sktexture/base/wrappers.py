"""The one place that knows how scikit-learn nests models: pipelines, searches and wrappers."""

import copy
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline

from sktexture.base.columns import chosen_columns

# Where a wrapper keeps its fitted model, and whether it predicts just as that model does.
_WRAPPERS = {
    "best_estimator_": True,  # a search
    "calibrated_classifiers_": False,
    "estimator_": False,  # a moved threshold, and others
    "regressor_": False,  # a transformed target
}
# The parameters that list named parts.
_COMPOSITES = ("steps", "transformer_list", "transformers")
# What the estimators that tune themselves call their choice.
_TUNED = {
    "best_threshold_": "threshold",
    "n_features_": "n_features",
    "C_": "C",
    "alpha_": "alpha",
    "l1_ratio_": "l1_ratio",
}


class Part(NamedTuple):
    """An estimator or a splitter, and the estimators that hold it, outermost first."""

    item: Any
    owners: tuple[Any, ...]


def walk(model: Any, *, to_change: bool = False, _owners: tuple[Any, ...] = ()) -> Iterator[Part]:
    """Yield every estimator and splitter in a model, its grids and its fitted attributes.

    With `to_change`, a part may be changed when it is yielded, so frozen ones are left out.
    """
    if isinstance(model, dict | list | tuple):
        for item in model.values() if isinstance(model, dict) else model:
            yield from walk(item, to_change=to_change, _owners=_owners)
    elif (
        isinstance(model, type)
        or not hasattr(model, "__dict__")
        or (to_change and is_frozen(model))
    ):
        return
    elif hasattr(model, "get_params") or "estimator" in vars(model):
        if not any(model is owner for owner in _owners):
            yield Part(model, _owners)
            inner = list(vars(model).values())
            yield from walk(inner, to_change=to_change, _owners=(*_owners, model))
    elif hasattr(model, "get_n_splits"):
        yield Part(model, _owners)


def outermost(model: Any, is_wanted: Callable[[Any], bool]) -> list[Any]:
    """List the wanted parts of a model that lie within no other wanted part."""
    return [
        part for part, owners in walk(model) if is_wanted(part) and not any(map(is_wanted, owners))
    ]


def is_frozen(model: Any) -> bool:
    """Whether a model was fitted beforehand, and is not fitted again."""
    return isinstance(model, FrozenEstimator)


def is_sampler(step: Any) -> bool:
    """Whether a step only redraws the training cases, and has no part in predicting."""
    return hasattr(step, "fit_resample") and "steps" not in vars(step)


def _held_in(model: Any) -> str | None:
    """Name the attribute in which a wrapper holds its one model."""
    state = getattr(model, "__dict__", {})
    if is_frozen(model):
        return "estimator"
    if "estimators_" in state or hasattr(model, "get_support"):  # an ensemble, or a selector
        return None
    # Without a fit, `estimator` is a search's template, or the model of one calibrated fold.
    plain = ["estimator"] * ("cv" in state or not hasattr(model, "get_params"))
    return next((name for name in (*_WRAPPERS, *plain) if state.get(name) is not None), None)


def winner_of(search: Any) -> Any:
    """Return the model that a fitted search chose, or None if this is no such search."""
    return search.best_estimator_ if _WRAPPERS.get(str(_held_in(search))) else None


def unwrapped(model: Any) -> Any:
    """Take off the wrappers that change no prediction."""
    inner = model.estimator if is_frozen(model) else winner_of(model)
    return model if inner is None else unwrapped(inner)


def _opened_steps(pipeline: Any) -> list[tuple[str, Any]]:
    """Open nested pipelines, and leave out the steps that are switched off."""
    steps = []
    for name, step in pipeline.steps:
        if _is_plain_pipeline(step):
            steps += [(f"{name}.{key}", inner) for key, inner in _opened_steps(step)]
        elif not (step is None or isinstance(step, str)):
            steps.append((name, step))
    return steps


def _is_plain_pipeline(model: Any) -> bool:
    """Whether a model does nothing but run its steps. A subclass may do more."""
    with_samplers = getattr(sys.modules.get("imblearn.pipeline"), "Pipeline", None)
    return type(model) in (Pipeline, with_samplers)


def stages(model: Any) -> list[Any]:
    """List the steps that a case passes through, opening pipelines and wrappers."""
    if name := _held_in(model):
        inner = vars(model)[name]
        return stages(inner[0] if isinstance(inner, list) else inner)
    if isinstance(model, Pipeline):
        return [stage for _, step in _opened_steps(model) for stage in stages(step)]
    return [model]


def deciding_step(model: Any) -> Any:
    """Return the part of a fitted model that turns scores into classes."""
    if isinstance(model := unwrapped(model), Pipeline):
        return deciding_step(model.steps[-1][1])
    return deciding_step(model.estimator_) if hasattr(model, "get_support") else model


def is_average(model: Any) -> bool:
    """Whether a model's scores are the mean of several calibrated fits."""
    return len(getattr(deciding_step(model), "calibrated_classifiers_", ())) > 1


class Parted(NamedTuple):
    """A model's first step, and a model of the steps after it. Neither is a refitted copy."""

    first: Any
    rest: Any
    is_exact: bool  # whether the two are sure to predict as the whole does


def split_first(model: Any) -> Parted | None:
    """Take the first transformer off a fitted model, if it has one.

    A wrapper, such as a calibration, stays around the rest. If it holds several fits of one
    pipeline, the first fit's step stands for those of all.
    """
    if isinstance(model := unwrapped(model), Pipeline):
        (_, first), *others = (step for step in _opened_steps(model) if not is_sampler(step[1]))
        if not _is_plain_pipeline(model):
            return Parted(first, _with(model, "steps", others), False) if others else None
        if not others:
            return split_first(first)
        return Parted(first, Pipeline(others) if len(others) > 1 else others[0][1], True)
    if not (name := _held_in(model)):
        return None
    is_list = isinstance(inner := vars(model)[name], list)
    if not (splits := [*filter(None, map(split_first, inner if is_list else [inner]))]):
        return None
    rests = [split.rest for split in splits]
    return Parted(splits[0].first, _with(model, name, rests if is_list else rests[0]), False)


def _with(model: Any, name: str, value: Any) -> Any:
    changed = copy.copy(model)
    vars(changed)[name] = value
    return changed


def columns_read(model: Any, X: pd.DataFrame) -> list[Any]:
    """List the columns of X that a model does not drop unseen."""
    first = stages(model)[0]
    if not isinstance(first, ColumnTransformer):
        return list(X)
    read, named = [], []
    for _, part, columns in first.transformers:
        named += (chosen := chosen_columns(X, columns))
        read += [] if isinstance(part, str) and part == "drop" else chosen
    drops_the_rest = isinstance(first.remainder, str) and first.remainder == "drop"
    return read + ([] if drops_the_rest else [name for name in X if name not in named])


def choices_of(model: Any) -> dict[str, Any]:
    """Collect what the searches in a fitted model chose, outermost first."""
    chosen: dict[str, Any] = {}
    for part, _ in walk(model, to_change=True):
        state = vars(part)
        found = dict(state.get("best_params_", {}))
        if "cv" in state:
            found |= {name: state[key] for key, name in _TUNED.items() if key in state}
        chosen = found | chosen
    return chosen


def listed_parts(model: Any, name: str = "") -> Iterator[tuple[str, Any, dict[str, Any]]]:
    """Yield each step's full name, the step, and those of its parameters that are not steps."""
    plain, inner = {}, []
    for key, value in model.get_params(deep=False).items() if hasattr(model, "get_params") else ():
        if key in _COMPOSITES:
            inner += [(f"{step} {columns or ''}", part) for step, part, *columns in value]
        elif hasattr(value, "get_params"):
            inner.append((key, value))
        else:
            plain[key] = value
    if not isinstance(model, Pipeline):
        yield name, model, plain
    for key, part in inner:
        yield from listed_parts(part, f"{name} {key}".strip())


def with_fixed_threshold(step: Any) -> FixedThresholdClassifier | None:
    """Return a step that moves the threshold, with what it tuned as parameters. Else None."""
    if not (isinstance(step, TunedThresholdClassifierCV) and hasattr(step, "best_threshold_")):
        return step if isinstance(step, FixedThresholdClassifier) else None
    # Only its private scorer holds the class that the threshold is for, but a prediction tells.
    blank = np.zeros((2, 1))
    probe = _with(step, "estimator_", DummyClassifier().fit(blank, step.classes_))
    probe.response_method, probe.best_threshold_ = "predict_proba", -np.inf
    fixed = FixedThresholdClassifier(
        step.estimator,
        threshold=float(step.best_threshold_),
        pos_label=probe.predict(blank).tolist()[0],
        response_method=step.response_method,
    )
    fixed.estimator_ = step.estimator_
    return fixed


def site_columns(model: Any) -> set[str]:
    """Return the columns of X in which a model's steps say that they need each case's site."""
    return {part.site_column for part, _ in walk(model) if hasattr(part, "site_column")}
