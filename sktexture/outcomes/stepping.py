"""Running a fitted pipeline's steps one by one, with the result of running it whole."""

from typing import Any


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
