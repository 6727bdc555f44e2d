"""A run, such as one evaluation, in which no image is measured twice."""

import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from sktexture.execution.config import Run, configured, current_config
from sktexture.execution.parallel import on_a_cluster
from sktexture.execution.remembering import forget
from sktexture.execution.store import check_memory, open_store
from sktexture.image import Image, LazyImage
from sktexture.io.disk.scratch import scratch_folder


@contextmanager
def running(
    images: list[Image],
    memory: Any,
    n_jobs: int | None,
    is_costly: bool = False,
    verbose: bool = False,
) -> Iterator[None]:
    """Give a cache and threads to the steps that have none.

    "auto" is a temporary cache, if reading files or a costly step outweighs a look-up on disk.
    """
    with ExitStack() as stack:
        scratch = None
        if not (isinstance(memory, str) and memory == "auto"):
            check_memory(memory)
            if store := open_store(memory):
                scratch = str(stack.enter_context(scratch_folder(Path(store.folder))))
        # A cluster's other machines could neither see a temporary folder nor remove theirs.
        elif on_a_cluster() or not any(is_costly or isinstance(x, LazyImage) for x in images):
            memory = None
        else:
            memory = scratch = str(stack.enter_context(scratch_folder(Path(tempfile.gettempdir()))))
            if verbose:
                print(f"Caching in {scratch}, which is removed afterwards.", file=sys.stderr)
        run = Run(uuid.uuid4().hex, scratch)
        stack.callback(forget, run.token)
        with configured(memory=memory, n_jobs=n_jobs, run=run):
            yield


@contextmanager
def reading_once() -> Iterator[None]:
    """Keep the parts of files that are read, unless a run does so already."""
    with ExitStack() as stack:
        if current_config().run is None:
            run = Run(uuid.uuid4().hex, None, remembers=False)
            stack.callback(forget, run.token)
            stack.enter_context(configured(run=run))
        yield
