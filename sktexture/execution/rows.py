"""The cache of features for images that are in memory.

A small ROI's features cost less than opening a file. So rows are written many to an entry, and a
process reads each such entry once.
"""

import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from sktexture.execution.parallel import Case, Noted
from sktexture.execution.store import Store
from sktexture.image import Image

_FEWEST_IN_A_BUNDLE = 8  # so that cases that come singly do not make ever more to read
_SECONDS_UNSAVED = 1.0  # of work, at most


class RowCache:
    """The results of one computation, by each image's content."""

    def __init__(self, store: Store, identity: str) -> None:
        self._store, self._identity = store, identity
        self._bundles, self._known = _read_so_far(store, identity)
        stored = store.keys_under(identity)
        if not self._bundles <= stored:  # the user has cleared the cache
            self._bundles.clear()
            self._known.clear()
        for bundle in stored - self._bundles:
            if noted := store.read(bundle):  # another process may still be writing it
                self._known.update(noted)
                self._bundles.add(bundle)

    def results(
        self, images: list[Image], keys: list[str], compute: Callable[[list[Case]], Iterable[Noted]]
    ) -> list[Noted]:
        """Return each image's result, computing and storing those that are not known."""
        found = {key: self._known.get(key) or self._store.read(self._alone(key)) for key in keys}
        missing: dict[str, Case] = {}
        for index, key in enumerate(keys):
            if found[key] is None:
                missing.setdefault(key, (index, images[index]))
        if missing:
            found.update(self._stored(zip(missing, compute([*missing.values()]), strict=True)))
        return [found[key] for key in keys]

    def _stored(self, fresh: Iterable[tuple[str, Noted]]) -> Iterator[tuple[str, Noted]]:
        unsaved, since = {}, time.monotonic()
        try:
            for key, result in fresh:
                unsaved[key] = result
                yield key, result
                if time.monotonic() - since > _SECONDS_UNSAVED:
                    self._save(unsaved)
                    unsaved, since = {}, time.monotonic()
        finally:  # what was done before an error or an interruption is kept
            self._save(unsaved)

    def _save(self, noted: dict[str, Noted]) -> None:
        if len(noted) < _FEWEST_IN_A_BUNDLE:
            for key, result in noted.items():
                self._store.write(self._alone(key), result)
            return
        self._store.write(bundle := f"{self._identity}/{uuid.uuid4().hex}", noted)
        self._known.update(noted)
        self._bundles.add(bundle)

    def _alone(self, key: str) -> str:
        return key + self._identity


@lru_cache(maxsize=64)
def _read_so_far(store: Store, identity: str) -> tuple[set[str], dict[str, Noted]]:
    """Return the bundles that this process has read, and all that they hold."""
    return set(), {}
