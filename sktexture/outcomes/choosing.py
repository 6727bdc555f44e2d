"""Telling which kind of outcome a target is."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_classifier, is_regressor

from sktexture.base.parameters import check_option
from sktexture.base.wrappers import stages
from sktexture.exceptions import StudyError
from sktexture.outcomes.base import Outcome
from sktexture.outcomes.classes import Classes
from sktexture.outcomes.survival import Survival, is_survival
from sktexture.outcomes.values import Values

KINDS = ("classes", "value", "survival")
_MOST_CLASSES = 10


def choose_outcome(y: Any, n_cases: int, models: Iterable[Any], pos_label: Any = None) -> Outcome:
    """Return the outcome of a study. Whether numbers are classes or values, the models say."""
    tagged = [model for model in models if isinstance(model, BaseEstimator)]
    classifies, regresses = any(map(is_classifier, tagged)), any(map(is_regressor, tagged))
    if is_survival(y) and (classifies or regresses):
        raise StudyError(
            "y holds events and times, which this model cannot learn. Use one that predicts a "
            'risk, such as make_texture_pipeline(outcome="survival").'
        )
    if classifies and regresses:
        raise StudyError("Some of the models are classifiers and some regressors. Use one kind.")
    if not is_survival(y) and not regresses:
        if not classifies:
            _refuse_risk_models(tagged)
        return Classes.of(y, n_cases, pos_label)
    if pos_label is not None:
        raise StudyError("Only classes have a positive one. Leave out pos_label or --positive.")
    return Survival() if is_survival(y) else Values()


def _refuse_risk_models(models: list[Any]) -> None:
    if any(getattr(stages(model)[-1], "predicts_risk", False) for model in models):
        raise StudyError(
            "The model predicts survival, but y holds no events. Give a structured array of "
            "(event, time), as load_study(time=, event=) does."
        )


def kind_of(y: Any, declared: str = "auto") -> str:
    """Return the declared kind of a target, or else the one that it plainly is.

    Whole numbers are classes, unless there are over ten different ones and some occur only once.
    """
    check_option(declared, "outcome", ("auto", *KINDS))
    if declared != "auto":
        return declared
    if is_survival(y):
        return "survival"
    y = np.asarray(y)
    if y.dtype.kind not in "fiu":
        return "classes"
    found, counts = np.unique(y, return_counts=True)
    are_many = len(found) > _MOST_CLASSES and counts.min() == 1
    return "value" if are_many or (found != np.round(found)).any() else "classes"
