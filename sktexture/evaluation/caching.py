"""Deciding whether a study gets a temporary cache."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from sktexture.core.cache import check_memory, temporary_folder
from sktexture.core.parallel import on_a_cluster
from sktexture.image import Image, LazyImage


@contextmanager
def study_cache(memory: Any, pays: bool, verbose: bool) -> Iterator[Any]:
    """Provide the cache to use. "auto" gives a temporary one if it `pays`, and removes it."""
    if not (isinstance(memory, str) and memory == "auto"):
        check_memory(memory)
        yield memory
    elif not pays or on_a_cluster():  # other machines could neither see it nor remove theirs
        yield None
    else:
        with temporary_folder() as folder:
            if verbose:
                print(f"Caching in {folder}, which is removed afterwards.", file=sys.stderr)
            yield folder


def cache_pays(images: list[Image] | None, models: Any) -> bool:
    """Whether repeating the work costs more than looking it up: reading files, or a costly step."""
    return images is not None and (isinstance(images[0], LazyImage) or _has_costly_step(models))


def _has_costly_step(part: Any) -> bool:
    if hasattr(part, "get_params") and not isinstance(part, type):
        return getattr(part, "is_costly", False) or _has_costly_step(part.get_params(deep=False))
    if isinstance(part, Mapping):
        part = list(part.values())
    return isinstance(part, list | tuple) and any(map(_has_costly_step, part))
