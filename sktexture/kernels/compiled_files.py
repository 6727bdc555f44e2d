"""numba's files of compiled code: only those of today's source are used, and only if whole."""

import inspect
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any

import numba
import numpy as np
import xxhash

from sktexture._source import source_digest

# numba looks only at a kernel's own file, but compiles in its helpers and constants from others.
_SOURCE = source_digest("kernels", "image")
_CHECKSUM_BYTES = 16
_lock = threading.Lock()


class CachedKernel:
    """A kernel that is compiled on first use, and found on disk by later processes."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._pattern = f"{Path(inspect.getfile(function)).stem}.{function.__name__}[.-]*.nb[ci]"
        function.__qualname__ += f".{_SOURCE}"  # numba names the files after it
        self._dispatcher: Any = numba.njit(nogil=True, **options)(function)
        self._n_sealed = -1  # of the signatures; below 0 until the files have been checked

    def caller(self) -> Callable[..., Any]:
        """Return a plain function that runs the kernel."""
        dispatcher = self._dispatcher

        @wraps(dispatcher.py_func)
        def call(*arguments: Any) -> Any:
            if self._n_sealed < 0:
                self._check_files()
            try:
                return dispatcher(*arguments)
            finally:
                if self._n_sealed != len(dispatcher.overloads):
                    self._seal_files()

        return call

    def _check_files(self) -> None:
        with _lock:
            if self._n_sealed < 0:
                _keep_freed_memory()
                with suppress(RuntimeError):  # no folder can be written: each process compiles
                    self._dispatcher.enable_caching()
                for path in self._files():
                    with suppress(FileNotFoundError):  # another process was first
                        if _SOURCE not in path.name or not _is_sealed(path.read_bytes()):
                            path.unlink()
                self._n_sealed = 0

    def _seal_files(self) -> None:
        """End each new file with its checksum. They are pickles, whose reader stops before it."""
        with _lock, suppress(OSError):
            self._n_sealed = len(self._dispatcher.overloads)
            for path in self._files():
                with path.open("r+b") as file:
                    if not _is_sealed(content := file.read()):
                        file.write(xxhash.xxh3_128_digest(content))

    def _files(self) -> list[Path]:
        folder = self._dispatcher.stats.cache_path
        return list(Path(folder).glob(self._pattern)) if folder else []


def _is_sealed(content: bytes) -> bool:
    return content[-_CHECKSUM_BYTES:] == xxhash.xxh3_128_digest(content[:-_CHECKSUM_BYTES])


@cache
def _keep_freed_memory() -> None:
    """Free one large, untouched block. Until then, glibc returns freed memory to the system.

    Faulting it in again for every image can cost more than the kernels do. See mallopt(3).
    """
    np.empty(31 * 2**20, np.uint8)
