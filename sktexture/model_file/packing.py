"""Turning a model into plain data and back.

An object becomes ``{"@": "object", "name": ..., "state": {attribute: value}}``, a function or
class ``{"@": "reference", "name": ...}``, and a dict ``{"@": "dict", "items": [(key, value)]}``.
Numbers, text, lists, arrays and scikit-learn's compiled parts are left to skops.
"""

import inspect
import os
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.utils import Bunch

from sktexture.base.transformer import PerImageTransformer
from sktexture.exceptions import ModelFileError
from sktexture.image import Image
from sktexture.model_file.names import listed, name_of
from sktexture.model_file.privacy import PER_CASE_RESULTS, holds_cases
from sktexture.outcomes.thresholds import tuned_class

# How a model ran on one machine. A cache is also a folder of pickles, which no file may point to.
_RUNNING = {"memory": None, "n_jobs": None, "verbose": False}
_FOR_FITTING_ONLY = ("sklearn.metrics.", "sklearn.neural_network.")  # scorers and optimizers
_LEFT_TO_SKOPS = ("builtins", "collections", "numpy", "scipy", "sklearn")


@dataclass
class Packer:
    """Packs a model, and notes what it met."""

    own_code: dict[str, Any] = field(default_factory=dict)
    holding_cases: set[str] = field(default_factory=set)

    def pack(self, item: Any) -> Any:
        """Return an estimator, or any of its attributes, as plain data."""
        if isinstance(item, Image | os.PathLike):
            raise ModelFileError("the model holds an image or a path, which a file never carries.")
        if type(item) in (dict, Bunch):
            items = [(key, self.pack(value)) for key, value in item.items()]
            return {"@": "bunch" if type(item) is Bunch else "dict", "items": items}
        if isinstance(item, partial):
            return {"@": "partial", "parts": self.pack((item.func, item.args, item.keywords))}
        if isinstance(item, type) and (item.__module__ in ("builtins", "numpy")):
            return item
        if isinstance(item, type) or (inspect.isroutine(item) and not isinstance(item, np.ufunc)):
            return {"@": "reference", "name": self._name(item)}
        if hasattr(item, "best_estimator_"):  # a search, of which only the winner predicts
            return self.pack(item.best_estimator_)
        if isinstance(item, TunedThresholdClassifierCV) and hasattr(item, "best_threshold_"):
            return self.pack(_with_fixed_threshold(item))
        kind = type(item)
        is_foreign = kind.__module__.partition(".")[0] not in _LEFT_TO_SKOPS
        if is_foreign or isinstance(item, BaseEstimator) or listed(name_of(kind)):
            return {"@": "object", "name": self._name(kind), "state": self._state(item)}
        return _each(self.pack, item)

    def _name(self, item: Any) -> str:
        name = name_of(item)
        if not listed(name):
            if "<" in name or inspect.ismethod(item):
                raise ModelFileError(
                    f"{name} cannot be found again by its name. Use a function or class that is "
                    "defined at the top level of a module."
                )
            self.own_code[name] = item
        return name

    def _state(self, item: Any) -> dict[str, Any]:
        if hasattr(item, "fit_resample") and not hasattr(item, "steps"):
            item = clone(item)  # a sampler keeps training cases, and has no part in predicting
        if holds_cases(item):
            self.holding_cases.add(type(item).__name__)
        is_listed = listed(name := name_of(type(item))) is not None
        state = vars(item) if is_listed else item.__getstate__() or {}
        if not isinstance(state, dict) or not hasattr(item, "__dict__"):
            raise ModelFileError(f"a {name} cannot be stored. Keep numbers, text and arrays.")
        state = {
            key: _RUNNING.get(key, value) if isinstance(item, BaseEstimator) else value
            for key, value in state.items()
            if not (is_listed and _is_dispensable(key, value))
        }
        if is_listed and isinstance(item, PerImageTransformer):
            state = _without_derived(type(item), state)
        return {key: self.pack(value) for key, value in state.items()}


def _with_fixed_threshold(tuned: TunedThresholdClassifierCV) -> FixedThresholdClassifier:
    """Return what predicts alike without a scorer, which is code."""
    fixed = FixedThresholdClassifier(
        tuned.estimator,
        threshold=float(tuned.best_threshold_),
        pos_label=tuned_class(tuned),
        response_method=tuned.response_method,
    )
    fixed.estimator_ = tuned.estimator_
    return fixed


def _is_dispensable(key: str, value: Any) -> bool:
    if isinstance(value, str):
        return value == "deprecated"  # which another version of scikit-learn would not take
    serves_fit = type(value).__module__.startswith(_FOR_FITTING_ONLY) and not hasattr(value, "fit")
    return serves_fit or key in (*PER_CASE_RESULTS, "saved_")


def _without_derived(kind: type, state: dict[str, Any]) -> dict[str, Any]:
    """Drop the private attributes that loading works out again."""
    public = {key: value for key, value in state.items() if not key.startswith("_")}
    if "_table_width" in state:
        public["table_width"] = state["_table_width"]
    derived = vars(_build(kind, public))
    return public | {key: value for key, value in state.items() if key not in derived}


def names_in(packed: Any) -> Iterator[str]:
    """Yield the name of each class and function in a packed model."""
    if isinstance(packed, dict):
        if packed.get("@") in ("object", "reference"):
            yield packed["name"]
        packed = list(packed.values())
    if isinstance(packed, np.ndarray) and packed.dtype == object:
        packed = packed.tolist()
    if isinstance(packed, list | tuple):
        for item in packed:
            yield from names_in(item)


def unpack(packed: Any, trusted: Mapping[str, Any]) -> Any:
    """Rebuild a model. `trusted` maps further names to their objects, or to None to import them."""
    inner = partial(unpack, trusted=trusted)
    if not isinstance(packed, dict) or "@" not in packed:
        return _each(inner, packed)
    if packed["@"] in ("dict", "bunch"):
        items = {key: inner(value) for key, value in packed["items"]}
        return Bunch(**items) if packed["@"] == "bunch" else items
    if packed["@"] == "partial":
        function, arguments, keywords = inner(packed["parts"])
        return partial(function, *arguments, **keywords)
    name = packed["name"]
    found = listed(name) or trusted[name] or _imported(name)
    if packed["@"] == "reference":
        return found
    state = {key: inner(value) for key, value in packed["state"].items()}
    if listed(name):
        return _build(found, state)
    item = found.__new__(found)
    getattr(item, "__setstate__", vars(item).update)(state)
    return item


def _imported(name: str) -> Any:
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise ModelFileError(
            f"it needs {name}, which cannot be imported ({error}). Install its module, or add its "
            "folder to PYTHONPATH."
        ) from error


def _build(kind: Any, state: dict[str, Any]) -> Any:
    """Make a listed object. A parameter that is newer than the file gets its default."""
    parameters = inspect.signature(kind).parameters.values()
    item = kind.__new__(kind)
    if kind is SimpleImputer and np.asarray(state.get("statistics_")).dtype.kind == "f":
        item.__init__()
        item.fit([[0.0]])  # for the private attributes, which differ between versions
    vars(item).update({p.name: p.default for p in parameters if p.default is not p.empty})
    vars(item).update({key: _RUNNING.get(key, value) for key, value in state.items()})
    if isinstance(item, PerImageTransformer) and "table_width" in state:
        item.restore(item.__dict__.pop("table_width"))
    return item


def _each(convert: Callable[[Any], Any], item: Any) -> Any:
    """Convert the members of a list, tuple or array of objects. Anything else stays."""
    if type(item) in (list, tuple):
        return type(item)(map(convert, item))
    if isinstance(item, np.ndarray) and item.dtype == object:
        result = np.empty(item.shape, object)
        for place, member in np.ndenumerate(item):
            result[place] = convert(member)
        return result
    return item
