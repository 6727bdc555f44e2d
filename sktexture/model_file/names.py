"""The classes and functions that a model file may name without the user's trust.

A file says "sktexture.NormalScores" or "sklearn.SVC", never a module, so code can move.
"""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any, TypeGuard

import numpy as np
from sklearn import linear_model, pipeline, preprocessing
from sklearn.base import BaseEstimator
from sklearn.utils import all_estimators

from sktexture.tabular.columns import ColumnEncoder
from sktexture.tabular.imputing import MiddleImputer

# Parts of our estimators that are not public. These names are in users' files, so they stay.
_OWN_PARTS = {"ColumnEncoder": ColumnEncoder, "MiddleImputer": MiddleImputer}
_ARITHMETIC = ("asarray", "clip", "max", "mean", "median", "min", "nan_to_num", "std", "sum")
_SCORES = ("chi2", "f_classif", "f_regression", "mutual_info_classif", "mutual_info_regression")
_IMBLEARN = ("pipeline", "over_sampling", "under_sampling", "combine", "ensemble")


def name_of(item: Any) -> str:
    """Return the name under which a class or function is stored."""
    package = item.__module__.partition(".")[0]
    if listed(short := f"{package}.{item.__qualname__}") is item:
        return short
    names = (name for name, known in _listed(package).items() if known is item)
    short = f"{package}.{next(names, item.__qualname__)}"
    return (
        short
        if item in (listed(short), public(short))
        else f"{item.__module__}.{item.__qualname__}"
    )


def public(name: str) -> Any:
    """Return what a name such as "sktexture.as_images" stands for. It may still need trust."""
    package, _, rest = name.partition(".")
    library = import_module("sktexture")
    return getattr(library, rest) if package == "sktexture" and rest in library.__all__ else None


def listed(name: str) -> Any:
    """Return the class or function of a stored name, or None if it needs trust."""
    package, _, rest = name.partition(".")
    if package == "sktexture":
        found = public(name)
        return found if _is_estimator(found) else _OWN_PARTS.get(rest)
    if package == "sklearn" and (found := _usual_estimator(rest)):
        return found
    return _listed(package).get(rest)


def _usual_estimator(name: str) -> type | None:
    """Look in a few of scikit-learn's modules, since listing all estimators imports all."""
    for module in (pipeline, linear_model, preprocessing):
        if name in module.__all__ and _is_estimator(found := getattr(module, name)):
            return found
    return None


def _is_estimator(item: object) -> TypeGuard[type]:
    return isinstance(item, type) and issubclass(item, BaseEstimator)


@cache
def _listed(package: str) -> dict[str, Any]:
    if package == "sklearn":
        from sklearn import calibration, feature_selection, model_selection

        splitters = {n: c for n, c in vars(model_selection).items() if hasattr(c, "get_n_splits")}
        calibrators = {
            name: item
            for name, item in vars(calibration).items()
            if isinstance(item, type) and item.__module__ == calibration.__name__
        }
        scores = {name: getattr(feature_selection, name) for name in _SCORES}
        return dict(all_estimators()) | splitters | calibrators | scores
    if package == "imblearn":
        modules = (import_module(f"imblearn.{name}") for name in _IMBLEARN)
        return {name: item for module in modules for name, item in _estimators_in(module)}
    return {name: getattr(np, name) for name in _ARITHMETIC} if package == "numpy" else {}


def _estimators_in(module: ModuleType) -> Iterator[tuple[str, type]]:
    for name in filter(lambda name: name[0].isupper(), module.__all__):
        if _is_estimator(item := getattr(module, name)):
            yield name, item
