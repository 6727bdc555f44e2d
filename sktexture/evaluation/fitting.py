"""Fitting a model on one training set, with its search, and reading the fitted model."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.feature_selection import SelectorMixin
from sklearn.model_selection import GridSearchCV

from sktexture.core.cache import default_memory
from sktexture.core.inputs import take_rows
from sktexture.core.steps import ImageStep
from sktexture.evaluation.cohort import inner_folds
from sktexture.evaluation.metrics import auc
from sktexture.exceptions import SktextureWarning, StudyError
from sktexture.image import Array

INNER_FOLDS = 3


class Fit(NamedTuple):
    """A fitted model, its output on the cases held out, and the warnings that arose."""

    model: Any
    best_params: dict[str, Any] | None
    predicted: Array | None
    scores: Array | None
    warnings: list[Any]


def fit_and_predict(
    estimator: Any,
    grid: Any,
    X: Any,
    y: Array,
    units: Array,
    train: Array,
    X_test: Any,
    seed: int,
    memory: Any,
) -> Fit:
    """Fit on the rows `train`, searching `grid` in grouped folds within them, and predict."""
    model, best_params, X_train = clone(estimator), None, take_rows(X, train)
    with default_memory(memory), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", SktextureWarning)
        if grid:
            folds = inner_folds(y[train], units[train], INNER_FOLDS, np.random.default_rng(seed))
            search = GridSearchCV(
                model, grid, scoring=_auc_scorer, cv=folds, error_score="raise", n_jobs=1
            )
            search.fit(X_train, y[train])
            model, best_params = search.best_estimator_, search.best_params_
        else:
            model.fit(X_train, y[train])
        predicted, scores = (
            (None, None) if X_test is None else (model.predict(X_test), class_scores(model, X_test))
        )
    return Fit(model, best_params, predicted, scores, [w.message for w in caught])


def class_scores(model: Any, X: Any) -> Array:
    """Return a column per class, in sorted order: probabilities, or else decision values."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)
    if not hasattr(model, "decision_function"):
        raise StudyError("The estimator gives no scores. End the pipeline with a classifier.")
    values = model.decision_function(X)
    return np.column_stack([-values, values]) if values.ndim == 1 else values


def _auc_scorer(model: Any, X: Any, y: Array) -> float:
    return float(auc(np.searchsorted(model.classes_, y), class_scores(model, X))[0])


def selection_frequency(models: list[Any]) -> pd.Series | None:
    """Return the share of the fitted pipelines that kept each feature, if they select any."""
    selections = [selection for model in models if (selection := _selection(model)) is not None]
    if not selections:
        return None
    shares = pd.concat(selections, axis=1).fillna(0).mean(axis=1)
    return shares.sort_values(ascending=False, kind="stable")


def _selection(model: Any) -> pd.Series | None:
    names, offered, kept = None, None, []
    for step in _transformers(model):
        if hasattr(step, "get_feature_names_out"):
            if isinstance(step, SelectorMixin) and names is None:
                names = getattr(
                    step, "feature_names_in_", [f"x{k}" for k in range(step.n_features_in_)]
                )
            before, names = names, step.get_feature_names_out(names)
            if isinstance(step, SelectorMixin):
                offered, kept = before if offered is None else offered, names
    return None if offered is None else pd.Series(1.0 * np.isin(offered, kept), index=offered)


def extracted_features(model: Any, X: Any) -> pd.DataFrame | None:
    """Return the first table of numbers that a fitted pipeline makes of X."""
    names = None
    for step in _transformers(model):
        if not (hasattr(step, "transform") and hasattr(step, "get_feature_names_out")):
            break
        X, names = step.transform(X), step.get_feature_names_out(names)
        if not isinstance(step, ImageStep) and np.asarray(X).dtype.kind == "f":
            return pd.DataFrame(np.asarray(X), columns=names)
    return None


def _transformers(model: Any) -> list[Any]:
    steps = [step for _, step in getattr(model, "steps", [])[:-1]]
    return [step for step in steps if step not in (None, "passthrough")]
