"""The cache's folder: one checksummed file per entry."""

import os
import pickle
import shutil
import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import joblib
import xxhash

from sktexture._version import __version__
from sktexture.exceptions import CacheError

_ENDING = ".entry"
_CHECKSUM_BYTES = 16
_SMALL_ENTRY = 4096  # bytes: a row of features, not an image


def check_memory(memory: Any) -> None:
    """Refuse a `memory` parameter that names no cache."""
    if not (memory is None or isinstance(memory, str | os.PathLike | joblib.Memory)):
        raise ValueError(f"memory must be None, a folder or a joblib.Memory, not {memory!r}.")


def open_store(memory: Any) -> "Store | None":
    """Return this version's store within `memory`, or None if that names none."""
    compress = False
    if isinstance(memory, joblib.Memory):
        memory, compress = memory.location, bool(memory.compress)
    if memory is None:
        return None
    folder = os.path.abspath(os.path.expanduser(memory))
    store = Store(os.path.join(folder, f"sktexture-{__version__}"), compress)
    store.make_private()
    return store


@dataclass(frozen=True)
class Store:
    """Entries by key. One that is damaged, or still being written, fails its checksum."""

    folder: str
    compress: bool

    def read(self, key: str) -> Any:
        """Return an entry, or None if there is no sound one."""
        path = self._file(key)
        try:
            status = os.stat(path)
            if status.st_size > _SMALL_ENTRY:
                body = _sound_body(path, key)
            else:
                body = _remembered_body(
                    path, key, status.st_ino, status.st_size, status.st_mtime_ns
                )
        except OSError:
            return None
        return pickle.loads(body)

    def write(self, key: str, item: object) -> None:
        """Store an entry, or raise `CacheError`."""
        body = pickle.dumps(item, protocol=5)
        body = zlib.compress(body, 1) if self.compress else body
        path = self._file(key)
        if not (has_folder := os.path.isdir(os.path.dirname(path))):
            self.make_private()  # it may be gone, or this may be another machine
        try:
            if not has_folder:
                os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "wb") as file:
                file.writelines([_checksum(key, body), body])
        except OSError as error:
            Path(path).unlink(missing_ok=True)
            raise CacheError(
                f"The cache {self.folder} cannot be written; is the disk full? It has "
                f"{shutil.disk_usage(self.folder).free / 1e6:,.0f} MB free. Make room, or choose "
                "another folder with memory= or --cache."
            ) from error

    def keys_under(self, prefix: str) -> set[str]:
        """Return the keys that start with `prefix` and a slash."""
        try:
            names = os.listdir(self._file(prefix).removesuffix(_ENDING))
        except OSError:
            return set()
        return {f"{prefix}/{name.removesuffix(_ENDING)}" for name in names}

    def make_private(self) -> None:
        """Create the folder, for this user alone."""
        try:
            if not os.path.isdir(self.folder):
                Path(self.folder).parent.mkdir(0o700, parents=True, exist_ok=True)
                Path(self.folder).mkdir(0o700, exist_ok=True)
            status = os.stat(self.folder)
            if hasattr(os, "getuid") and status.st_uid != os.getuid():  # entries are pickles
                raise PermissionError("it belongs to another user")
            if status.st_mode & 0o077:
                os.chmod(self.folder, 0o700)
        except OSError as error:
            message = f"The cache {self.folder} cannot be used: {error}. Choose another."
            raise CacheError(message) from error

    def _file(self, key: str) -> str:
        return f"{self.folder}/{key[0]}/{key}{_ENDING}"


def _sound_body(path: str, key: str) -> bytes | memoryview:
    with open(path, "rb", buffering=0) as file:
        content = memoryview(file.read())
    checksum, body = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
    if checksum != _checksum(key, body):
        raise CacheError(f"{path} is damaged.")
    return body if body[:1] == pickle.PROTO else zlib.decompress(body)


@lru_cache(maxsize=8192)
def _remembered_body(path: str, key: str, *status: int) -> bytes | memoryview:
    """Remember an entry while its file stays the same: opening it can cost as much as a GLCM."""
    return _sound_body(path, key)


def _checksum(key: str, body: bytes | memoryview) -> bytes:
    content = xxhash.xxh3_128(key.encode())
    content.update(body)
    return content.digest()
