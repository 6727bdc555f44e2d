"""Telling which kind of outcome a target is, and which a model predicts."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, is_classifier, is_regressor

from sktexture.base.parameters import check_option
from sktexture.base.wrappers import stages
from sktexture.exceptions import StudyError
from sktexture.outcomes.base import Outcome
from sktexture.outcomes.classes import Classes
from sktexture.outcomes.survival import Survival, is_survival
from sktexture.outcomes.values import Values

KINDS: dict[str, type[Outcome]] = {kind.kind: kind for kind in (Classes, Values, Survival)}
_MOST_CLASSES = 10


Model = TypeVar("Model")


def choose_outcome(
    y: Any, n_cases: int, models: Iterable[Any], pos_label: Any, horizon: float | None = None
) -> Outcome:
    """Return the outcome of a study. Whether numbers are classes or values, the models say."""
    kinds = set(map(kind_of_model, models))
    classifies, regresses = Classes in kinds, Values in kinds
    if is_survival(y) and (classifies or regresses):
        raise StudyError(
            "y holds events and times, which this model cannot learn. Use one that predicts a "
            'risk, such as make_texture_pipeline(outcome="survival").'
        )
    if horizon is not None and not is_survival(y):
        raise StudyError("Only survival has a horizon. Give times and events, or leave it out.")
    if classifies and regresses:
        raise StudyError("Some of the models are classifiers and some regressors. Use one kind.")
    if not is_survival(y) and not regresses:
        if Survival in kinds and not classifies:
            raise StudyError(
                "The model predicts survival, but y holds no events. Give a structured array of "
                "(event, time), as load_study(time=, event=) does."
            )
        return Classes.of(y, n_cases, pos_label)
    if pos_label is not None:
        raise StudyError("Only classes have a positive one. Leave out pos_label or --positive.")
    return Survival(horizon) if is_survival(y) else Values()


def kind_of_model(model: Any) -> type[Outcome] | None:
    """Return the kind of outcome that a model declares, if it does."""
    is_tagged = isinstance(model, BaseEstimator)
    if hasattr(model, "classes_") or (is_tagged and is_classifier(model)):
        return Classes
    if is_tagged and is_regressor(model):
        return Values
    return Survival if getattr(stages(model)[-1], "predicts_risk", False) else None


def model_for(kind: str, *models: Model) -> Model:
    """Return the one of several models that predicts a kind of outcome."""
    check_option(kind, "outcome", KINDS)
    return next(model for model in models if kind_of_model(model) is KINDS[kind])


def outcome_of(model: Any, kind: str | None = None, pos_label: Any = None) -> Outcome | None:
    """Return what a fitted model predicts. `kind` speaks for one that does not declare it."""
    if not hasattr(model, "predict"):
        return None
    return (kind_of_model(model) or KINDS.get(str(kind), Values)).of_model(model, pos_label)


def kind_of_study(study: Mapping[str, Any]) -> type[Outcome]:
    """Return the kind of a study's target, in which classes are always text."""
    y = np.asarray(study.get("target"))
    return Values if y.dtype.kind == "f" else Survival if is_survival(y) else Classes


def kind_of(y: Any, declared: str = "auto") -> type[Outcome]:
    """Return the declared kind of a target, or else the one that it plainly is.

    Whole numbers are classes, unless there are over ten different ones and some occur only once.
    """
    check_option(declared, "outcome", ("auto", *KINDS))
    if declared != "auto":
        return KINDS[declared]
    if is_survival(y):
        return Survival
    y = np.asarray(y)
    if y.dtype.kind not in "fiu":
        return Classes
    found, counts = np.unique(y, return_counts=True)
    are_many = len(found) > _MOST_CLASSES and counts.min() == 1
    return Values if are_many or (found != np.round(found)).any() else Classes
