"""Finding the parts of a model, however it is nested."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sklearn.frozen import FrozenEstimator

# Where a fitted wrapper keeps the model that makes its predictions.
_WRAPPED = ("best_estimator_", "calibrated_classifiers_", "estimator_", "regressor_")


class Part(NamedTuple):
    """An estimator or a splitter, and the estimators that hold it, outermost first."""

    item: Any
    owners: tuple[Any, ...]


def walk(model: Any, _owners: tuple[Any, ...] = ()) -> Iterator[Part]:
    """Yield every estimator and splitter in a model, its grids and its fitted attributes.

    A part may be changed when it is yielded. A frozen estimator is the user's own, so it is not
    entered.
    """
    if isinstance(model, dict | list | tuple):
        for item in model.values() if isinstance(model, dict) else model:
            yield from walk(item, _owners)
    elif isinstance(model, str | type | FrozenEstimator) or not hasattr(model, "__dict__"):
        return
    elif hasattr(model, "get_params") or "estimator" in vars(model):
        if not any(model is owner for owner in _owners):
            yield Part(model, _owners)
            yield from walk(list(vars(model).values()), (*_owners, model))
    elif hasattr(model, "get_n_splits"):
        yield Part(model, _owners)


def stages(model: Any) -> list[Any]:
    """List the steps that a case passes through, opening nested pipelines and fitted wrappers."""
    if model is None or isinstance(model, str):
        return []
    if hasattr(model, "steps"):
        return [stage for _, step in model.steps for stage in stages(step)]
    if not hasattr(model, "get_support") and not hasattr(model, "estimators_"):
        for name in (*_WRAPPED, *["estimator"] * ("cv" in vars(model))):
            if (inner := vars(model).get(name)) is not None:
                return stages(inner[0].estimator if isinstance(inner, list) else inner)
    return [model]


def is_plain_pipeline(model: Any) -> bool:
    """Whether a model does nothing but run its steps. A subclass may do more."""
    library = type(model).__module__.partition(".")[0]
    return hasattr(model, "steps") and library in ("sklearn", "imblearn")


def predicting_steps(pipeline: Any) -> list[tuple[str, Any]]:
    """Open nested pipelines, and leave out the steps that do nothing to new cases."""
    steps = []
    for name, step in pipeline.steps:
        if is_plain_pipeline(step):
            steps += [(f"{name}.{inner}", own) for inner, own in predicting_steps(step)]
        elif not (step is None or isinstance(step, str) or hasattr(step, "fit_resample")):
            steps.append((name, step))
    return steps


def chosen_model(model: Any) -> Any:
    """Return the model that a search chose, or else the model."""
    return getattr(model, "__dict__", {}).get("best_estimator_", model)


def at_last_step(model: Any, X: Any) -> tuple[Any, Any]:
    """Return the step that predicts, and X as the steps before it hand it on."""
    while is_plain_pipeline(model := chosen_model(model)):
        *before, (_, model) = predicting_steps(model)
        for _, step in before:
            X = step.transform(X)
    return model, X
