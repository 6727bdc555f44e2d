"""Fitting a command to the machine: its cores, its memory, and a quick start and end."""

import gc
import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# What a worker may need: for itself, and for each byte of the largest case's files.
_BYTES_PER_WORKER, _BYTES_PER_STORED_BYTE, _MOST_BYTES_PER_WORKER = 2**28, 24, 2**32
_GROUPS = Path("/sys/fs/cgroup")
_LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}  # versions 2 and 1


@contextmanager
def own_process() -> Iterator[None]:
    """Set up a process that runs one command and then ends. Call it before NumPy is imported."""
    # The cases are spread over the cores, and OpenMP's threads would hang in a fork.
    os.environ.update({f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")})
    gc.disable()  # until `after_imports`: they make a million objects, none of them garbage
    try:
        yield
    finally:
        gc.freeze()  # which spares the last collection


def after_imports() -> None:
    """Collect garbage again, among the objects that are made from now on."""
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()


@contextmanager
def using_cores(options: Namespace, files: Iterable[str | os.PathLike[str]]) -> Iterator[None]:
    """Settle `options.jobs`: by default all cores, or as many as the memory feeds with these."""
    from joblib import cpu_count, effective_n_jobs
    from tqdm import tqdm

    from sktexture.execution.config import configured

    if getattr(options, "scheduler", None):
        yield
        return
    if options.jobs is None:
        largest = max(map(_bytes_in, set(files)), default=0)
        need = min(_BYTES_PER_WORKER + _BYTES_PER_STORED_BYTE * largest, _MOST_BYTES_PER_WORKER)
        options.jobs = max(min(cpu_count(), free_memory() // need), 1)
    # On macOS, system libraries crash in a fork. A user's code may start threads of its own.
    may_fork = (
        options.owns_process and sys.platform == "linux" and not getattr(options, "trust", None)
    )
    if may_fork:
        tqdm.monitor_interval = 0  # a thread
    with configured(forks=effective_n_jobs(options.jobs) * may_fork):
        yield


def free_memory() -> int:
    """Return the bytes that this process may still take, also in a container or a cluster's job."""
    import psutil

    own = psutil.Process().memory_info().rss
    return int(min([psutil.virtual_memory().available, *(most - own for most in _group_limits())]))


def _group_limits() -> Iterator[int]:
    """Yield the memory limits of this process's Linux control groups, and of their parents."""
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controller, name = line.split(":", 2)
            group = Path(name.lstrip("/"))
            for folder in (group, *group.parents) if controller in _LIMIT_FILES else ():
                with suppress(OSError, ValueError):  # there is none, or it is "max"
                    yield int(
                        (_GROUPS / controller / folder / _LIMIT_FILES[controller]).read_text()
                    )


def _bytes_in(path: str | os.PathLike[str]) -> int:
    """Return the size of a file, or of the files in a folder."""
    with suppress(OSError):
        if not os.path.isdir(path):
            return os.path.getsize(path)
        sizes = [entry.stat().st_size for entry in Path(path).iterdir() if entry.is_file()]
        return sum(sizes) if sizes else _MOST_BYTES_PER_WORKER  # a tree, whose series may be large
    return 0
