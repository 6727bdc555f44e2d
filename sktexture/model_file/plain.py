"""Reading an archive of nothing but text, numbers, lists and arrays.

Importing skops imports all of scikit-learn, which would be a third of the time of `predict`.
"""

import io
import json
import zipfile
from typing import Any

import numpy as np

_SEQUENCES = {("ListNode", "list"): list, ("TupleNode", "tuple"): tuple}


class NotPlainError(Exception):
    """The archive holds something that only skops can build."""


def read_plain(data: bytes) -> Any:
    """Return what `skops.io.loads` would."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        built: dict[object, Any] = {}

        def value_of(node: dict[str, Any]) -> Any:
            if (key := node.get("__id__")) is None or key not in built:
                built[key] = build(node)
            return built[key]

        def build(node: dict[str, Any]) -> Any:
            loader, name = node["__loader__"], node["__class__"]
            match node["__module__"], loader:
                case _, "JsonNode":
                    return json.loads(node["content"])
                case "builtins", _ if (loader, name) in _SEQUENCES:
                    return _SEQUENCES[loader, name](map(value_of, node["content"]))
                case "builtins", "DictNode" if name == "dict" and _has_text_keys(node):
                    return {key: value_of(value) for key, value in node["content"].items()}
                case "numpy", "NdArrayNode" if node["type"] == "numpy":
                    array = np.load(io.BytesIO(archive.read(node["file"])), allow_pickle=False)
                    if name in ("ndarray", array.dtype.type.__name__):
                        return array if name == "ndarray" else array[()]
                case "numpy", "NdArrayNode" if len(value_of(node["shape"])) == 1:
                    return np.fromiter(map(value_of, node["content"]), object)
            raise NotPlainError

        return value_of(json.loads(archive.read("schema.json")))


def _has_text_keys(node: dict[str, Any]) -> bool:
    return all(kind["__class__"] == "str" for kind in node["key_types"]["content"])
