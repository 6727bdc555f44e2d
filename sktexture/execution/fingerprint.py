"""A key for a computation: its steps' settings, and what stands for their code.

A hash of our source stands for our code. For a user's, only its `cache_version` can, since it may
read files and call other modules. Without one, the key holds for a single run.
"""

import builtins
import os
import pickle
import sys
import uuid
from functools import cache, partial
from importlib.metadata import version
from types import FunctionType, MethodType, SimpleNamespace
from typing import Any, NamedTuple

import cloudpickle
import xxhash

from sktexture._source import PACKAGE, source_digest
from sktexture._version import __version__
from sktexture.execution.config import current_config
from sktexture.execution.content import content_key
from sktexture.execution.remembering import memory_of
from sktexture.image import LazyImage

_SOURCE = source_digest(".")
_UNREPEATABLE = "once "  # starts the key of code that cannot be pickled
_CANNOT_PICKLE = (pickle.PicklingError, AttributeError, RecursionError, TypeError, ValueError)
_READERS = ("imagecodecs", "nibabel", "pillow", "pydicom", "pynrrd", "tifffile")
_CALCULATORS = ("numba", "numpy", "pywavelets", "scikit-image", "scipy")


class Fingerprint(NamedTuple):
    """A key, and whether it also holds in later runs."""

    key: str
    is_lasting: bool


def fingerprint(function: Any, caller: Any = None) -> Fingerprint | None:
    """Return the key of a function that the step `caller` applies, or None if it can have none."""
    describer = _Describer()
    try:
        describer.dump((_environment(), function))
        if not _is_vouched_for(function):
            version = getattr(caller, "code_version", None)
            describer.is_lasting &= version not in (None, __version__)
            describer.dump(version)
    except _CANNOT_PICKLE:
        return None  # a user's step holds a lock, say, or holds itself
    return Fingerprint(describer.content.hexdigest(), describer.is_lasting)


@cache
def _environment() -> bytes:
    return repr([_SOURCE, sys.version, *map(version, _READERS + _CALCULATORS)]).encode()


def _is_vouched_for(function: Any) -> bool:
    """Whether a function lies in our source, or is a method of a step, which answers for it."""
    while isinstance(function, partial):
        function = function.func
    if isinstance(function, MethodType):
        return hasattr(function.__self__, "cache_key")
    return _is_in_our_source(function)


def _is_in_our_source(function: Any) -> bool:
    return isinstance(function, FunctionType) and function.__code__.co_filename.startswith(
        f"{PACKAGE}{os.sep}"
    )


class _Describer(cloudpickle.Pickler):
    """Pickles steps by their declared keys, and equal values to equal bytes in any process."""

    def __init__(self) -> None:
        self.content, self.is_lasting = xxhash.xxh3_128(), True
        super().__init__(SimpleNamespace(write=self.content.update), protocol=5)
        self.fast = True  # no memo, which would tell shared values from equal ones

    def persistent_id(self, obj: Any) -> Any:
        if isinstance(obj, type | FunctionType):
            return self.describe_code(obj)
        if hasattr(type(obj), "cache_key"):
            self.is_lasting &= obj.code_version is not None
            return type(obj), obj.code_version, obj.cache_key()
        if isinstance(obj, LazyImage):
            return "image", content_key(obj)
        return ("set", sorted(obj, key=repr)) if isinstance(obj, set | frozenset) else None

    def describe_code(self, code: Any) -> Any:
        if name := _importable_name(code):
            return name
        run = current_config().run
        key = memory_of(run.token).key_of(code, _code_key) if run else _code_key(code)
        self.is_lasting &= not key.startswith(_UNREPEATABLE)
        return key


class _CodeDescriber(_Describer):
    """Opens the code of a script or a notebook, with its closure and the globals that it names."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: list[object] = []

    def describe_code(self, code: Any) -> Any:
        if name := _importable_name(code):
            return name
        if code in self._seen:
            return self._seen.index(code)
        self._seen.append(code)
        if not isinstance(code, type):
            return None
        # cloudpickle would give a class another id in each process.
        members = {
            name: member
            for name, member in sorted(vars(code).items())
            if name != "_abc_impl" and (not name.startswith("__") or callable(member))
        }
        return code.__name__, code.__bases__, members


def _importable_name(code: Any) -> str | None:
    module = sys.modules.get(code.__module__) if code.__module__ != "__main__" else None
    is_found = getattr(module, code.__qualname__, None) is code or module is builtins
    return f"{code.__module__}.{code.__qualname__}" if is_found else None


def _code_key(code: Any) -> str:
    describer = _CodeDescriber()
    try:
        describer.dump(code)
    except _CANNOT_PICKLE:
        return _UNREPEATABLE + uuid.uuid4().hex
    return describer.content.hexdigest()
