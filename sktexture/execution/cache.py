"""Applying a function to an image once, and finding the result again by the image's content."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from sktexture.exceptions import CacheError, Note, hold_notes, note
from sktexture.execution.config import Run, current_config
from sktexture.execution.content import content_key, digest, loaded_key
from sktexture.execution.fingerprint import fingerprint
from sktexture.execution.parts import load_part
from sktexture.execution.remembering import memory_of
from sktexture.execution.store import Store, open_store
from sktexture.image import Image, LazyImage
from sktexture.image.lazy import Reach
from sktexture.io import FileImage

Loader = Callable[[], Image]


@dataclass(frozen=True)
class PerImage:
    """A function of a loaded image, as a function of any image.

    With a `reach`, the function may get only that much around the ROI of a file.
    """

    function: Callable[[Image], Any]
    _: KW_ONLY
    reach: Reach | None = None
    run: Run | None = None

    def __call__(self, image: Image, load: Loader | None = None) -> Any:
        return self.function(load() if load else self.load(image))

    def load(self, image: Image) -> Image:
        """Return as much of an image as the function needs."""
        if isinstance(image, FileImage):
            return load_part(image, self.reach, self.run, self.run and self._content(image))
        return image.load()

    def _content(self, image: FileImage) -> object:
        return None  # within one run, its path stands for a file


def per_image(
    function: Callable[[Image], Any], memory: Any, caller: Any = None, reach: Reach | None = None
) -> PerImage:
    """Let `function` take images on disk, and keep its results for as long as its key holds."""
    store, run = open_store(memory), current_config().run
    if not (found := (store or (run and run.remembers)) and fingerprint(function, caller)):
        return PerImage(function, reach=reach, run=run)
    if store and not found.is_lasting:
        store = open_store(run and run.scratch)
    if store:
        return Cached(function, found.key, store, reach=reach, run=run)
    return (
        _Remembered(function, found.key, reach=reach, run=run)
        if run
        else PerImage(function, reach=reach)
    )


def all_at_once(calls: Sequence[PerImage], image: Image) -> list[Any]:
    """Apply several functions, from at most one reading of the image."""
    load = cache(partial(calls[0].load, image))
    return [call(image, load) for call in calls]


@dataclass(frozen=True)
class _Remembered(PerImage):
    identity: str

    def __call__(self, image: Image, load: Loader | None = None) -> Any:
        assert self.run is not None
        memory = memory_of(self.run.token)
        if isinstance(image, FileImage):  # within one run, its path stands for a file
            content: object = image.files
        else:
            image = (load or image.load)()
            content = memory.key_of(image, loaded_key)
        compute = partial(super().__call__, image, load)
        return memory.result((self.identity, content, image.name), compute)


class _Entry(NamedTuple):
    kind: str  # "value", "unchanged", or "image", whose pixels are in an entry of their own
    value: Any
    notes: list[Note]


@dataclass(frozen=True)
class Cached(PerImage):
    """A function whose results are kept on disk."""

    identity: str
    store: Store

    def __call__(self, image: Image, load: Loader | None = None) -> Any:
        key = self.key_for(image)
        entry = (
            self.store.read(key) or self.compute(image, key, load or partial(self.load, image))[0]
        )
        for held in entry.notes:
            note(*held)
        if entry.kind == "value":
            return entry.value
        return image if entry.kind == "unchanged" else CachedImage(self, image, key)

    def _content(self, image: FileImage) -> object:
        return content_key(image)  # or a file that changes would leave old pixels under its new key

    def key_for(self, image: Image) -> str:
        """Return the key of the result for an image."""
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

    call: Cached
    parent: Image
    key: str

    def __init__(self, call: Cached, parent: Image, key: str) -> None:
        super().__init__(parent.name)
        vars(self).update(call=call, parent=parent, key=key)

    def load(self) -> Image:
        """Read the image from the cache."""
        call = self.call
        image = call.store.read(digest(self.key))
        if image is None:
            if call.key_for(self.parent) != self.key:
                raise CacheError(
                    f"{self.name or 'An image'} is gone from the cache, and its source has "
                    "changed since. Run the step again."
                )
            _, image = call.compute(self.parent, self.key, self.parent.load)
        origin = self.parent
        while isinstance(origin, CachedImage):
            origin = origin.parent
        if image.source is not None and isinstance(origin, FileImage):
            # A copy of the file elsewhere may have filled the entry.
            return image.replace(name=self.name, source=Path(origin.files.path))
        return image.replace(name=self.name)
