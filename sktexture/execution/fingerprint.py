"""A key for a computation: its settings and, for a user's own code, all that the code refers to.

Installed libraries are known by name and version. Anything else is followed: a function's byte
code, defaults, closure and globals, a class's attributes, and a module's contents.
"""

import dis
import hashlib
import importlib
import pickle
import re
import site
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

from sktexture.execution.content import content_key
from sktexture.image import LazyImage

_PACKAGE = Path(__file__).parents[1]
_LIBRARY_FOLDERS = (
    *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")),
    *site.getsitepackages(),
    site.getusersitepackages(),
    f"{_PACKAGE}{Path('/')}",
    "<frozen ",
)
# Code that uses one of these names can depend on a file or a variable that is out of our sight.
_READS_ELSEWHERE = re.compile(
    r"(im|dcm)?read.*|load.*|Read.*|from_?(file|pretrained)|genfromtxt|environ|getenv|globals|eval"
    r"|exec|import_module|__import__|modules|input"
)


class _CannotTellError(Exception):
    """The result may depend on something that has no key."""


def fingerprint(computation: object) -> str | None:
    """Return a key that changes whenever the result could, or None if there is no such key."""
    content = hashlib.sha256(_own_source().encode())
    try:
        _Describer(SimpleNamespace(write=content.update)).dump(computation)
    except Exception:  # a user's objects can fail to pickle in any way
        return None
    return content.hexdigest()


@cache
def _own_source() -> str:
    """Hash this library, since an editable install changes without a new version."""
    files = sorted(path for path in _PACKAGE.rglob("*") if path.suffix in (".py", ".tsv"))
    return sys.version + hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()


class _PrivateState(NamedTuple):
    """Stands for a step's private attributes, until the code that names them has been seen."""

    step: object


class _Describer(pickle.Pickler):
    """Pickles code by what it does, where pickle itself would only note its name."""

    def __init__(self, file: Any) -> None:
        super().__init__(file, protocol=5)
        self.fast = True  # no memo, so equal values give equal bytes whether or not they are shared
        self._seen: dict[int, tuple[int, object]] = {}
        self._names_in_code: set[str] = set()

    def persistent_id(self, obj: Any) -> Any:
        if obj is None or type(obj) in (str, int, float, bool, bytes, tuple, list, dict):
            return None
        if isinstance(obj, type | FunctionType | ModuleType):
            if id(obj) in self._seen:
                return "again", self._seen[id(obj)][0]
            self._seen[id(obj)] = len(self._seen), obj
            if isinstance(obj, FunctionType):
                return self._function(obj)
            return _class(obj) if isinstance(obj, type) else _module(obj)
        if isinstance(obj, _PrivateState):
            state = vars(obj.step)
            return {key: state[key] for key in sorted(state) if self._is_named_privately(key)}
        if hasattr(type(obj), "cache_key"):
            return type(obj), obj.cache_key(), _PrivateState(obj)
        return _other(obj)

    def _is_named_privately(self, attribute: str) -> bool:
        mangled = f"__{attribute.partition('__')[2]}"
        return attribute.startswith("_") and bool({attribute, mangled} & self._names_in_code)

    def _function(self, function: FunctionType) -> Any:
        closure = [cell.cell_contents for cell in function.__closure__ or ()]
        code = function.__code__
        if code.co_filename.startswith(_LIBRARY_FOLDERS):
            return _version(function.__module__), code.co_qualname, code.co_firstlineno, closure
        uses = _uses(code)
        if any(map(_READS_ELSEWHERE.fullmatch, uses.names)) or (
            "open" in uses.names and not {"write", "print"} & uses.names
        ):
            raise _CannotTellError
        self._names_in_code |= uses.names | uses.texts
        scope = function.__globals__
        return (
            code,
            (function.__defaults__, function.__kwdefaults__, vars(function), closure),
            {name: scope[name] for name in uses.globals if name in scope},
            [importlib.import_module(name) for name in uses.imports],
        )


def _class(kind: type) -> Any:
    module = sys.modules.get(kind.__module__)
    if module is not None and _is_installed(module):
        return _version(kind.__module__), kind.__qualname__
    own = {name: value for name, value in vars(kind).items() if name[:2] != "__" or callable(value)}
    return kind.__qualname__, kind.__bases__, own


def _module(module: ModuleType) -> Any:
    if _is_installed(module):
        return _version(module.__name__)
    return {name: value for name, value in vars(module).items() if not name.startswith("__")}


def _other(obj: Any) -> Any:
    """Describe what pickle would refuse, or describe too loosely. None leaves it to pickle."""
    if isinstance(obj, CodeType):
        return obj.co_code, obj.co_consts, obj.co_names, obj.co_varnames, obj.co_exceptiontable
    if isinstance(obj, set | frozenset):
        return "set", sorted(obj, key=repr)
    if isinstance(obj, LazyImage):
        return "image", content_key(obj)
    if isinstance(obj, property | cached_property):
        return "property", obj.fget if isinstance(obj, property) else obj.func
    if isinstance(obj, staticmethod | classmethod):
        return type(obj), obj.__func__
    if callable(obj) and "__wrapped__" in getattr(obj, "__dict__", ()):  # numba, lru_cache
        return type(obj), obj.__wrapped__
    return None


def _is_installed(module: ModuleType) -> bool:
    if module.__name__ == "__main__":
        return False
    file = getattr(module, "__file__", None)
    top = module.__name__.partition(".")[0]
    return file.startswith(_LIBRARY_FOLDERS) if file else top in sys.stdlib_module_names


def _version(module: str) -> tuple[str, str]:
    package = str(module).partition(".")[0]
    if package == _PACKAGE.name:
        return module, ""  # known by its source
    return module, str(getattr(sys.modules.get(package), "__dict__", {}).get("__version__"))


class _Uses(NamedTuple):
    names: frozenset[str]
    texts: frozenset[str]
    globals: list[str]
    imports: list[str]


@lru_cache(maxsize=1024)
def _uses(code: CodeType) -> _Uses:
    steps = [step for own in _with_nested(code) for step in dis.get_instructions(own)]
    return _Uses(
        frozenset(name for own in _with_nested(code) for name in own.co_names),
        frozenset(step.argval for step in steps if isinstance(step.argval, str)),
        sorted({step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}),
        sorted({step.argval for step in steps if step.opname == "IMPORT_NAME"}),
    )


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)
