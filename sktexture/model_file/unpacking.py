"""Making a model of plain data, from nothing but listed and trusted code."""

import pkgutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Bunch

from sktexture.base.wrappers import walk
from sktexture.exceptions import ModelFileError
from sktexture.model_file.names import listed, public
from sktexture.model_file.packing import each_member
from sktexture.model_file.probe import Probe
from sktexture.model_file.state import build, without_running


@dataclass
class Unpacker:
    """Rebuilds a model, and notes what it met.

    `trusted` maps the names that are not listed to their objects, or to None to import them.
    """

    trusted: Mapping[str, Any]
    is_exact: bool = True
    names: set[str] = field(default_factory=set)
    probes: list[tuple[Any, Probe]] = field(default_factory=list)

    def model(self, packed: Any) -> Any:
        """Return the model, if all of its code is trusted. Its probes are still to be run."""
        self.names = set(names_in(packed))
        require_trust((name for name in self.names if not listed(name)), self.trusted)
        model = self.unpack(packed)
        _check_trees(model)
        return model

    def unpack(self, packed: Any) -> Any:
        """Rebuild an estimator, or any of its attributes."""
        if isinstance(packed, BaseEstimator):
            raise ModelFileError(f"its {type(packed).__name__} was not stored by save_model.")
        if not isinstance(packed, dict) or "@" not in packed:
            return each_member(self.unpack, packed)
        if packed["@"] in ("dict", "bunch"):
            items = {key: self.unpack(value) for key, value in packed["items"]}
            return Bunch(**items) if packed["@"] == "bunch" else items
        if packed["@"] == "partial":
            function, arguments, keywords = self.unpack(packed["parts"])
            return partial(function, *arguments, **keywords)
        name = packed["name"]
        found = listed(name) or self.trusted[name] or _imported(name)
        if packed["@"] == "reference":
            return found
        state = without_running(found, {k: self.unpack(v) for k, v in packed["state"].items()})
        if listed(name):
            item = build(found, state, self.is_exact)
        else:
            item = found.__new__(found)
            getattr(item, "__setstate__", vars(item).update)(state)
        if "probe" in packed:
            self.probes.append((item, self.unpack(packed["probe"])))
        return item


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


def _imported(name: str) -> Any:
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise ModelFileError(
            f"it needs {name}, which cannot be imported ({error}). Install its module, or add its "
            "folder to PYTHONPATH."
        ) from error


def require_trust(names: Iterable[str], trusted: Mapping[str, Any]) -> None:
    """Refuse the names that the user has not vouched for."""
    if not (unknown := sorted(set(names) - set(trusted))):
        return
    if newer := [n for n in unknown if n.rpartition(".")[0] == "sktexture" and not public(n)]:
        raise ModelFileError(f"it needs {', '.join(newer)}, of a newer version. Upgrade sktexture.")
    raise ModelFileError(
        f"it needs code that is not trusted: {', '.join(unknown)}. If you know that code and who "
        f"made the file, pass trusted={unknown}, or --trust for each."
    )


def _check_trees(model: Any) -> None:
    """Refuse a tree whose nodes point outside it, or in a circle."""
    for part, _ in walk(model):
        boosted = vars(part).get("estimators_")
        for member in boosted.ravel() if isinstance(boosted, np.ndarray) else [part]:
            tree: Any = getattr(member, "tree_", None)
            if hasattr(tree, "children_left"):
                nodes = np.flatnonzero(tree.children_left != -1)
                children = np.array([tree.children_left[nodes], tree.children_right[nodes]])
                features = tree.feature[nodes]
                if not (
                    0 < tree.node_count <= tree.capacity
                    and ((nodes < children) & (children < tree.node_count)).all()
                    and ((features >= 0) & (features < member.n_features_in_)).all()
                ):
                    raise ModelFileError("one of its trees is damaged. Copy it again.")
