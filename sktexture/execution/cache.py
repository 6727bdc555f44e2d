"""Applying a function to an image once, and finding the result again by the image's content."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from sktexture.exceptions import CacheError, Note, hold_notes, note
from sktexture.execution.content import content_key, digest
from sktexture.execution.fingerprint import fingerprint
from sktexture.execution.store import Store, open_store
from sktexture.image import Image, LazyImage
from sktexture.io import FileImage

Loader = Callable[[], Image]


@dataclass(frozen=True)
class PerImage:
    """A function of a loaded image, as a function of any image."""

    function: Callable[[Image], Any]

    def __call__(self, image: Image, load: Loader | None = None) -> Any:
        return self.function((load or image.load)())


def per_image(function: Callable[[Image], Any], memory: Any) -> PerImage:
    """Let `function` take images on disk, through the cache if there is one and it is safe."""
    store = open_store(memory)
    identity = store and fingerprint(function)
    return _Cached(function, identity, store) if store and identity else PerImage(function)


def all_at_once(calls: Sequence[PerImage], image: Image) -> list[Any]:
    """Apply several functions, from at most one reading of the image."""
    load = cache(image.load)
    return [call(image, load) for call in calls]


class _Entry(NamedTuple):
    kind: str  # "value", "unchanged", or "image", whose pixels are in an entry of their own
    value: Any
    notes: list[Note]


@dataclass(frozen=True)
class _Cached(PerImage):
    identity: str
    store: Store

    def __call__(self, image: Image, load: Loader | None = None) -> Any:
        key = self.key_for(image)
        entry = self.store.read(key) or self.compute(image, key, load or image.load)[0]
        for own in entry.notes:
            note(*own)
        if entry.kind == "value":
            return entry.value
        return image if entry.kind == "unchanged" else CachedImage(self, image, key)

    def key_for(self, image: Image) -> str:
        content = image.key if isinstance(image, CachedImage) else content_key(image)
        return digest(self.identity, content)

    def compute(self, image: Image, key: str, load: Loader) -> tuple[_Entry, Any]:
        with hold_notes() as notes:
            loaded = load()
            result = self.function(loaded)
        if isinstance(image, FileImage) and self.key_for(image) != key:
            raise CacheError(f"{image.files.path} changed while it was being read. Run again.")
        if isinstance(result, Image):
            entry = _Entry("unchanged" if result is loaded else "image", None, notes)
        else:
            entry = _Entry("value", result, notes)
        if entry.kind == "image":
            self.store.write(digest(key), result.replace(name=None))
        self.store.write(key, entry)
        return entry, result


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
        call = self.call
        image = call.store.read(digest(self.key))
        if image is None:
            if call.key_for(self.parent) != self.key or fingerprint(call.function) != call.identity:
                raise CacheError(
                    f"{self.name or 'An image'} is gone from the cache, and its source or the "
                    "step's code has changed since. Run the step again."
                )
            _, image = call.compute(self.parent, self.key, self.parent.load)
        origin = self.parent
        while isinstance(origin, CachedImage):
            origin = origin.parent
        if image.source is not None and isinstance(origin, FileImage):
            # A copy of the file elsewhere may have filled the entry.
            return image.replace(name=self.name, source=Path(origin.files.path))
        return image.replace(name=self.name)
