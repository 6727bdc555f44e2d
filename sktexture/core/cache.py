"""The per-image cache, in a `joblib.Memory` store.

`Memory.cache` is not used: it clears the store when two processes start at once, and it only warns
when a write fails.
"""

import os
import pickle
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import joblib

from sktexture._version import __version__
from sktexture.core.content import content_key, digest
from sktexture.exceptions import CacheError, Note, hold_notes, note
from sktexture.image import Image, LazyImage
from sktexture.io import FileImage

_default_memory: ContextVar[Any] = ContextVar("default_memory", default=None)


@contextmanager
def default_memory(memory: Any) -> Iterator[None]:
    """Let the steps that have no `memory` of their own use this one, in this thread."""
    token = _default_memory.set(memory)
    try:
        yield
    finally:
        _default_memory.reset(token)


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """Provide a private folder for a cache, and remove it afterwards."""
    with tempfile.TemporaryDirectory(prefix="sktexture-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def check_memory(memory: Any) -> None:
    """Refuse a `memory` parameter that names no cache."""
    if not (memory is None or isinstance(memory, str | os.PathLike | joblib.Memory)):
        raise ValueError(f"memory must be None, a folder or a joblib.Memory, not {memory!r}.")


def open_store(memory: Any) -> Any:
    """Return the store of this version within `memory` or the default, or None if there is none."""
    memory, compress = _default_memory.get() if memory is None else memory, False
    if isinstance(memory, joblib.Memory):
        memory, compress = getattr(memory.store_backend, "location", None), memory.compress
    if memory is None:
        return None
    folder = Path(memory).expanduser().absolute() / f"sktexture-{__version__}"
    _make_private(folder)
    return joblib.Memory(folder, compress=compress, verbose=0).store_backend


def _make_private(folder: Path) -> None:
    try:
        folder.parent.mkdir(0o700, parents=True, exist_ok=True)
        folder.mkdir(0o700, exist_ok=True)
        status = folder.stat()
        if hasattr(os, "getuid") and status.st_uid != os.getuid():  # entries are pickles
            raise PermissionError("it belongs to another user")
        if status.st_mode & 0o077:
            folder.chmod(0o700)
    except OSError as error:
        raise CacheError(f"The cache {folder} cannot be used: {error}. Choose another.") from error


def cached(
    function: Callable[[Image], Any], identity: object, memory: Any
) -> Callable[[Image], Any]:
    """Return a function that loads an image and applies `function`, through the cache if any.

    `identity` must tell `function` from every other that could give another result.
    """
    store = open_store(memory)
    if store is None:
        return partial(_load_and_apply, function)
    return _Cached(function, joblib.hash(identity), store)


def _load_and_apply(function: Callable[[Image], Any], image: Image) -> Any:
    return function(image.load())


class _Entry(NamedTuple):
    kind: str  # "value", "unchanged", or "image", whose pixels are in an entry of their own
    value: Any
    notes: list[Note]


@dataclass(frozen=True)
class _Cached:
    function: Callable[[Image], Any]
    identity: str
    store: Any

    def __call__(self, image: Image) -> Any:
        key = self.key_for(image)
        entry = self.read_entry(key)
        if entry is None:
            entry, _ = self.compute(image, key)
        for own in entry.notes:
            note(*own)
        if entry.kind == "value":
            return entry.value
        return image if entry.kind == "unchanged" else CachedImage(self, image, key)

    def key_for(self, image: Image) -> str:
        content = image.key if isinstance(image, CachedImage) else content_key(image)
        return digest(self.identity, content)

    def compute(self, image: Image, key: str) -> tuple[_Entry, Any]:
        with hold_notes() as notes:
            loaded = image.load()
            result = self.function(loaded)
        if isinstance(image, FileImage) and self.key_for(image) != key:
            raise CacheError(f"{image.files.path} changed while it was being read. Run again.")
        if isinstance(result, Image):
            entry = _Entry("unchanged" if result is loaded else "image", None, notes)
        else:
            entry = _Entry("value", result, notes)
        if entry.kind == "image":
            self.write(digest(key), result.replace(name=None))
        self.write(key, entry)
        return entry, result

    def read_entry(self, key: str) -> _Entry | None:
        try:
            status = os.stat(_file(self.store.location, key))
        except OSError:
            return None
        return _read_entry(
            self.store.location, key, status.st_ino, status.st_size, status.st_mtime_ns
        )

    def write(self, key: str, item: Any) -> None:
        _make_private(Path(self.store.location))  # it may be gone, or this may be another machine
        # Pickled here, since joblib's pickler is written in Python and would hold up other threads.
        self.store.dump_item([key[:2], key], pickle.dumps(item, protocol=5), verbose=0)
        if not self.store.contains_item([key[:2], key]):
            free = shutil.disk_usage(self.store.location).free
            self.store.clear_item([key[:2], key])
            raise CacheError(
                f"The cache {self.store.location} cannot be written; is the disk full? It has "
                f"{free / 1e6:,.0f} MB free. Make room, or choose another folder with memory= or "
                "--cache."
            )


def _file(location: str, key: str) -> str:
    return f"{location}/{key[:2]}/{key}/output.pkl"


def _read(location: str, key: str) -> Any:
    try:
        return pickle.loads(joblib.load(_file(location, key)))
    except MemoryError:
        raise
    except Exception:  # missing or cut short; unpickling fails in many ways
        return None


@lru_cache(maxsize=8192)
def _read_entry(location: str, key: str, *status: int) -> _Entry | None:
    """Remember an entry while its file stays the same: unpickling can cost more than a GLCM."""
    return _read(location, key)


class CachedImage(LazyImage):
    """An image step's result, which stays in the cache. If it is lost there, it is made again."""

    call: _Cached
    parent: Image
    key: str

    def __init__(self, call: _Cached, parent: Image, key: str) -> None:
        super().__init__(parent.name)
        vars(self).update(call=call, parent=parent, key=key)

    def load(self) -> Image:
        """Read the image from the cache."""
        image = _read(self.call.store.location, digest(self.key))
        if image is None:
            if self.call.key_for(self.parent) != self.key:
                raise CacheError(
                    f"{self.name or 'An image'} is gone from the cache, and its source has changed "
                    "since. Run the step again."
                )
            _, image = self.call.compute(self.parent, self.key)
        origin = self.parent
        while isinstance(origin, CachedImage):
            origin = origin.parent
        if image.source is not None and isinstance(origin, FileImage):
            image = image.replace(
                source=Path(origin.files.path)
            )  # a copy elsewhere may have filled it
        return image.replace(name=self.name)
