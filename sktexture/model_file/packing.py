"""Turning a model into plain data.

An object becomes ``{"@": "object", "name": ..., "state": {attribute: value}, "probe": ...}``, a
function or class ``{"@": "reference", "name": ...}``, and a dict ``{"@": "dict", "items": [(key,
value)]}``. Numbers, text, lists, arrays and scikit-learn's compiled parts are left to skops.
"""

import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Bunch

from sktexture.base.wrappers import is_sampler, winner_of, with_fixed_threshold
from sktexture.exceptions import ModelFileError
from sktexture.image import Image
from sktexture.metrics.scorers import Scorer
from sktexture.model_file.names import listed, name_of
from sktexture.model_file.privacy import PER_CASE_RESULTS, holds_cases
from sktexture.model_file.probe import Probe
from sktexture.model_file.state import known_state, without_running

_FOR_FITTING_ONLY = ("sklearn.metrics.", "sklearn.neural_network.")  # scorers and optimizers
_LEFT_TO_SKOPS = ("builtins", "collections", "numpy", "scipy", "sklearn")


@dataclass
class Packer:
    """Packs a model, and notes what it met."""

    probes: dict[int, Probe] = field(default_factory=dict)  # by the id of the part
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
        if (winner := winner_of(item)) is not None:
            return self.pack(winner)
        probe = self.probes.get(id(item))
        if (fixed := with_fixed_threshold(item)) is not None:  # it needs no scorer, which is code
            item = fixed
        kind = type(item)
        is_foreign = kind.__module__.partition(".")[0] not in _LEFT_TO_SKOPS
        if is_foreign or isinstance(item, BaseEstimator) or listed(name_of(kind)):
            packed = {"@": "object", "name": self._name(kind), "state": self._state(item)}
            return packed | ({"probe": self.pack(probe)} if probe else {})
        return each_member(self.pack, item)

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
        if is_sampler(item):
            item = clone(item)  # a sampler keeps training cases, and has no part in predicting
        if holds_cases(item):
            self.holding_cases.add(type(item).__name__)
        name = name_of(type(item))
        state = known_state(item) if listed(name) else item.__getstate__() or {}
        if not isinstance(state, dict) or not hasattr(item, "__dict__"):
            raise ModelFileError(f"a {name} cannot be stored. Keep numbers, text and arrays.")
        return {
            key: self.pack(value)
            for key, value in without_running(type(item), state).items()
            if not (listed(name) and _is_dispensable(key, value))
        }


def _is_dispensable(key: str, value: Any) -> bool:
    if isinstance(value, str):
        return value == "deprecated"  # which another version of scikit-learn would not take
    serves_fit = type(value).__module__.startswith(_FOR_FITTING_ONLY) and not hasattr(value, "fit")
    return serves_fit or isinstance(value, Scorer) or key in PER_CASE_RESULTS


def each_member(convert: Callable[[Any], Any], item: Any) -> Any:
    """Convert the members of a list, tuple or array of objects. Anything else stays."""
    if type(item) in (list, tuple):
        return type(item)(map(convert, item))
    if isinstance(item, np.ndarray) and item.dtype == object:
        result = np.empty(item.shape, object)
        for place, member in np.ndenumerate(item):
            result[place] = convert(member)
        return result
    return item
