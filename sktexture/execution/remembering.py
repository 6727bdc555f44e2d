"""What each process keeps in memory during a run that has no cache on disk."""

import copy
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from sktexture.exceptions import Note, hold_notes, note
from sktexture.image import Image

_ROW_BYTES = 2**16  # a result up to this size is always kept
_IMAGE_BYTES = 2**28  # for all larger ones together
_MOST_RUNS = 4  # a worker is not told when one ends


class RunMemory:
    """One run's results, and the keys of its images and its users' code as they first were."""

    def __init__(self) -> None:
        self.keys: WeakKeyDictionary[Any, str] = WeakKeyDictionary()
        self._results: dict[Hashable, tuple[Any, list[Note]]] = {}
        self._locks: dict[Hashable, Any] = defaultdict(threading.RLock)
        self._room = _IMAGE_BYTES

    def key_of(self, item: Any, make: Callable[[Any], str]) -> str:
        """Return `make(item)`, which is worked out once."""
        return self.keys.get(item) or self.keys.setdefault(item, make(item))

    def result(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        """Return what `compute` gives or gave under this key, and raise its notes."""
        with self._locks[key]:  # folds run side by side
            if (found := self._results.get(key)) is None:
                with hold_notes() as notes:
                    found = compute(), notes
                self.write(key, found)
        for held in found[1]:
            note(*held)
        return found[0] if isinstance(found[0], Image) else copy.copy(found[0])

    def read(self, key: Hashable) -> Any:
        """Return what was written under a key, or None."""
        return self._results.get(key)

    def write(self, key: Hashable, found: tuple[Any, list[Note]]) -> None:
        """Keep a result with its notes, if there is room."""
        size = _bytes_in(found[0])
        if size <= max(self._room, _ROW_BYTES * (not isinstance(found[0], Image))):
            self._results[key], self._room = found, self._room - size


def _bytes_in(result: Any) -> int:
    if isinstance(result, Image):
        result = list(vars(result).values())
    if isinstance(result, tuple | list):
        return sum(map(_bytes_in, result))
    return result.nbytes if isinstance(result, np.ndarray) else 0


_memories: dict[str, RunMemory] = {}
_lock = threading.Lock()


def memory_of(token: str) -> RunMemory:
    """Return this process's memory of a run."""
    with _lock:
        memory = _memories[token] = _memories.pop(token) if token in _memories else RunMemory()
        if len(_memories) > _MOST_RUNS:
            del _memories[next(iter(_memories))]
    return memory


def forget(token: str) -> None:
    """Free this process's memory of a run."""
    with _lock:
        _memories.pop(token, None)
