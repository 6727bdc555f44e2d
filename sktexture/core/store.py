"""The cache's folder: one checksummed file per entry."""

import hashlib
import os
import pickle
import shutil
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib

from sktexture._version import __version__
from sktexture.exceptions import CacheError

_CHECKSUM_BYTES = 32


@dataclass(frozen=True)
class Lent:
    """A study's cache, given for a while to a step that has none of its own."""

    memory: Any


def check_memory(memory: Any) -> None:
    """Refuse a `memory` parameter that names no cache."""
    if not (memory is None or isinstance(memory, str | os.PathLike | joblib.Memory | Lent)):
        raise ValueError(f"memory must be None, a folder or a joblib.Memory, not {memory!r}.")


def open_store(memory: Any) -> "Store | None":
    """Return this version's store within `memory`, or None if that names none."""
    memory, compress = memory.memory if isinstance(memory, Lent) else memory, False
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
        try:
            with open(self._file(key), "rb", buffering=0) as file:
                content = memoryview(file.read())
        except OSError:
            return None
        checksum, body = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum != _checksum(key, body):
            return None
        return pickle.loads(body if body[:1] == pickle.PROTO else zlib.decompress(body))

    def write(self, key: str, item: object) -> None:
        """Store an entry, or raise `CacheError`."""
        body = pickle.dumps(item, protocol=5)
        body = zlib.compress(body, 1) if self.compress else body
        path = Path(self._file(key))
        if not path.parent.is_dir():
            self.make_private()  # it may be gone, or this may be another machine
        try:
            path.parent.mkdir(exist_ok=True)
            with path.open("wb") as file:
                file.writelines([_checksum(key, body), body])
        except OSError as error:
            path.unlink(missing_ok=True)
            raise CacheError(
                f"The cache {self.folder} cannot be written; is the disk full? It has "
                f"{shutil.disk_usage(self.folder).free / 1e6:,.0f} MB free. Make room, or choose "
                "another folder with memory= or --cache."
            ) from error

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
        return f"{self.folder}/{key[:2]}/{key}.entry"


def _checksum(key: str, body: bytes | memoryview) -> bytes:
    content = hashlib.sha256(key.encode())
    content.update(body)
    return content.digest()
