"""The cache that a study lends to the steps that have none."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sktexture.core.parallel import on_a_cluster
from sktexture.core.steps import PerImageTransformer
from sktexture.core.store import Lent, check_memory
from sktexture.core.walking import walk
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
        with tempfile.TemporaryDirectory(prefix="sktexture-", ignore_cleanup_errors=True) as folder:
            if verbose:
                print(f"Caching in {folder}, which is removed afterwards.", file=sys.stderr)
            yield folder


def cache_pays(images: list[Image], models: Any) -> bool:
    """Whether repeating the work costs more than looking it up: reading files, or a costly step."""
    on_disk = any(isinstance(image, LazyImage) for image in images)
    return on_disk or (bool(images) and any(step.is_costly for step in _steps(models)))


def lend_cache(model: Any, memory: Any) -> None:
    """Give the cache to each step in a model, or in its grids, that has none."""
    for step in _steps(model) if memory is not None else ():
        if vars(step).get("memory", 0) is None:
            step.memory = Lent(memory)


def take_cache_back(model: Any) -> None:
    """Undo `lend_cache`, so that a model that leaves the study writes nowhere."""
    for step in _steps(model):
        if isinstance(step.memory, Lent):
            step.memory = None


def _steps(model: Any) -> Iterator[PerImageTransformer]:
    return (part for part, _ in walk(model) if isinstance(part, PerImageTransformer))
