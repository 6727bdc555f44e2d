"""The cache and the threads that a study lends to the steps that have none."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sktexture.base.transformer import PerImageTransformer
from sktexture.base.wrappers import walk
from sktexture.execution.parallel import on_a_cluster
from sktexture.execution.store import Lent, check_memory
from sktexture.image import Image, LazyImage
from sktexture.io.disk.scratch import scratch_folder


@contextmanager
def study_cache(memory: Any, pays: bool, verbose: bool) -> Iterator[Any]:
    """Provide the cache to use. "auto" gives a temporary one if it `pays`, and removes it."""
    if not (isinstance(memory, str) and memory == "auto"):
        check_memory(memory)
        yield memory
    elif not pays or on_a_cluster():  # other machines could neither see it nor remove theirs
        yield None
    else:
        with scratch_folder(Path(tempfile.gettempdir())) as folder:
            if verbose:
                print(f"Caching in {folder}, which is removed afterwards.", file=sys.stderr)
            yield str(folder)


def cache_pays(images: list[Image], models: Any) -> bool:
    """Whether repeating the work costs more than looking it up: reading files, or a costly step."""
    on_disk = any(isinstance(image, LazyImage) for image in images)
    return on_disk or (bool(images) and any(step.is_costly for step in _steps(models)))


class _LentJobs(int):
    """A study's `n_jobs`, given for a while to a step that has none of its own."""


def lend(model: Any, memory: Any, n_jobs: int | None) -> None:
    """Give the cache and the threads to each step in a model, or in its grids, that has none."""
    for step in _steps(model):
        if memory is not None and vars(step).get("memory", 0) is None:
            step.memory = Lent(memory)
        if n_jobs is not None and vars(step).get("n_jobs", 0) is None:
            step.n_jobs = _LentJobs(n_jobs)


def take_back(model: Any) -> None:
    """Undo `lend`, so that a model that leaves the study writes nowhere."""
    for step in _steps(model):
        if isinstance(step.memory, Lent):
            step.memory = None
        if isinstance(step.n_jobs, _LentJobs):
            step.n_jobs = None


def _steps(model: Any) -> Iterator[PerImageTransformer]:
    return (part for part, _ in walk(model) if isinstance(part, PerImageTransformer))
