"""Apply a function to each image of a batch: workers, progress, named errors and warnings."""

import os
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import chain, pairwise
from typing import Any, NamedTuple, TypeVar

from joblib import Parallel, cpu_count, delayed, effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn import config_context, get_config
from tqdm.auto import tqdm

from sktexture.exceptions import (
    CacheError,
    Note,
    SktextureError,
    SktextureWarning,
    hold_notes,
    pass_on,
    reason_of,
)
from sktexture.execution.config import UNCONFIGURED, configured, current_config
from sktexture.execution.forks import side_by_side, usable_forks
from sktexture.execution.recording import warn
from sktexture.image import Image, LazyImage
from sktexture.image.loaded import case_name

Result = TypeVar("Result")
Case = tuple[int, Image]  # with its place in the batch, by which errors name it
Noted = tuple[Any, list[Note]]  # a case's result, and the warnings that came with it
_CASES_NAMED = 5
_MOST_PER_TASK = 8
_CASES_PER_FORK = 4  # fewer go to threads, which do not wait for the first case
# Seconds of work. A new process, unlike a fork, must first import the library.
_WORTH_FORKS, _WORTH_PROCESSES = 0.25, 4.0
_WORTH_SPREADING = 256  # images for which a task on a cluster calls on the other workers


def on_a_cluster() -> bool:
    """Whether joblib hands its work to Dask."""
    return "distributed" in sys.modules and isinstance(
        getattr(get_active_backend()[0], "client", None), sys.modules["distributed"].Client
    )


def _in_a_cluster_task() -> bool:
    try:
        sys.modules["distributed"].get_worker()
    except ValueError:
        return False
    return True


def usable_threads(n_jobs: int | None) -> int:
    """Resolve `n_jobs` on this machine. Within other parallel work, keep to that worker's share."""
    if n_jobs == 1 or on_a_cluster():
        return 1
    backend: Any = get_active_backend()[0]
    if not backend.nesting_level:
        return effective_n_jobs(n_jobs)
    if n_jobs is None or threading.current_thread() is not threading.main_thread():
        return 1
    # joblib tells a worker process its share through this variable.
    return min(effective_n_jobs(n_jobs), int(os.environ.get("NUMBA_NUM_THREADS", 1)))


def threads_per_image(n_jobs: int | None, n_images: int) -> int:
    """Return the threads that `map_images` leaves for the work within each image."""
    n_threads = usable_threads(n_jobs)
    return 1 if n_threads == 1 else max(min(n_threads, cpu_count()) // n_images, 1)


def run_in_order(
    tasks: Iterable[Callable[[], Result]], n_jobs: int | None, prefer: str | None = None
) -> Iterable[Result]:
    """Run tasks on joblib's backend, and yield each result as soon as the backend allows."""
    backend: Any = get_active_backend(prefer)[0]
    form = "generator" if backend.supports_return_generator else "list"
    # The tasks take no arguments: Dask would store those on one worker, and lose them if it dies.
    config = get_config()  # now, since joblib takes later tasks in another thread
    handed = (partial(_run_with, config, task) for task in tasks)
    return Parallel(n_jobs, prefer=prefer, return_as=form)(delayed(task)() for task in handed)


def _run_with(config: dict[str, Any], task: Callable[[], Result]) -> Result:
    with config_context(**config):
        return task()


def here_if_quick(tasks: Sequence[Callable[[], Result]], n_jobs: int | None) -> Iterator[Result]:
    """Run the first task here, which fills the caches, and the rest too while that is quicker."""
    forks = n_jobs != 1 and usable_forks()
    for done, task in enumerate(tasks, 1):
        start = time.perf_counter()
        result = task()
        time_left = (time.perf_counter() - start) * (len(tasks) - done)
        yield result
        if forks and time_left > _WORTH_FORKS:
            with side_by_side(tasks[done:]) as results:
                yield from results
            return
        if done > 1 and time_left > _WORTH_PROCESSES:
            yield from run_in_order(tasks[done:], n_jobs)
            return


def map_images(
    function: Callable[[Image], Result],
    images: list[Image],
    *,
    n_jobs: int | None = None,
    progress: str | None = None,
) -> list[Result]:
    """Return `function(image)` for each image, in order. `progress` labels a progress bar."""
    with within_images():
        noted = list(noted_results(function, list(enumerate(images)), n_jobs, progress))
    return results_of(noted, images)


def within_images() -> AbstractContextManager[None]:
    """Keep a step's workers and cache from the steps that it runs on one image."""
    if current_config() is UNCONFIGURED:
        return nullcontext()
    return configured(n_jobs=None, memory=None, verbose=False, run=None)


def noted_results(
    function: Callable[[Image], Any], cases: list[Case], n_jobs: int | None, progress: str | None
) -> Iterable[Noted]:
    """Yield each case's result with its notes, in order."""
    n_workers = _workers(n_jobs, cases)
    noted: Iterable[Noted]
    if not n_workers:
        noted = (_run_case(function, *case) for case in cases)
    else:
        size = min(max(len(cases) // (8 * n_workers), 1), _MOST_PER_TASK)
        ends = pairwise([0, *range(1, len(cases), size), len(cases)])
        tasks = [partial(_run_cases, function, cases[start:stop]) for start, stop in ends]
        if usable_forks() and len(cases) >= _CASES_PER_FORK * n_workers:
            noted = chain.from_iterable(here_if_quick(tasks, n_workers))
        else:
            noted = chain.from_iterable(run_in_order(tasks, n_workers, prefer="threads"))
    return tqdm(noted, desc=progress, total=len(cases), unit="image") if progress else noted


def results_of(noted: Iterable[Noted], images: list[Image]) -> list[Any]:
    """Return the images' results, and raise each kind of their warnings once."""
    results, notes = zip(*noted, strict=True)
    if any(notes) and not pass_on(chain.from_iterable(notes)):
        _warn_once_per_kind(notes, images)
    return list(results)


class Attempt(NamedTuple):
    """What became of one case of a batch that goes on without it."""

    result: Any
    error: str | None
    notes: list[Note]


def attempt(function: Callable[[Image], Any], image: Image) -> Attempt:
    """Return the result or, for a case that cannot be used, the reason."""
    try:
        with hold_notes() as notes:
            result = function(image)
    except SktextureError as error:
        return Attempt(None, reason_of(error, case_name(0, image)), [])
    pass_on(notes)
    return Attempt(result, None, notes)


def attempt_anything(function: Callable[[Image], object], image: Image) -> Attempt:
    """Charge any failure to its own row: decoders raise errors of every type on a bad file."""
    try:
        return attempt(function, image)
    except CacheError:
        raise
    except Exception as error:
        return Attempt(None, f"it could not be read or measured ({error!r}).", [])


def _workers(n_jobs: int | None, cases: list[Case]) -> int:
    """Return the number of workers, or 0 to do the work in this thread."""
    if n_jobs != 1 and on_a_cluster():
        worthwhile = len(cases) >= _WORTH_SPREADING and isinstance(cases[0][1], LazyImage)
        return 0 if _in_a_cluster_task() and not worthwhile else effective_n_jobs(n_jobs)
    n_threads = 1 if len(cases) == 1 else usable_threads(n_jobs)
    return 0 if n_threads == 1 else n_threads


def _run_cases(function: Callable[[Image], Any], cases: list[Case]) -> list[Noted]:
    return [_run_case(function, *case) for case in cases]


def _run_case(function: Callable[[Image], Any], index: int, image: Image) -> Noted:
    try:
        with hold_notes() as notes:
            return function(image), notes
    except SktextureError as error:
        raise error.about(case_name(index, image), known_as=image.name) from error.__cause__
    except CacheError:
        raise
    except Exception as error:  # from a user's own code, so its type and traceback must stay
        if len(error.args) == 1 and str(error) == error.args[0]:
            error.args = (f"{case_name(index, image)}: {error}",)
        else:
            error.add_note(f"It arose in {case_name(index, image)}.")
        raise


def _warn_once_per_kind(notes: Iterable[list[Note]], images: list[Image]) -> None:
    kinds: dict[tuple[type[SktextureWarning], str], dict[int, str]] = defaultdict(dict)
    for index, own_notes in enumerate(notes):
        for category, message, detail in own_notes:
            name = case_name(index, images[index])
            kinds[category, message].setdefault(index, f"{name}: {detail}" if detail else name)
    for (category, message), cases in kinds.items():
        named = "; ".join(list(cases.values())[:_CASES_NAMED])
        more = f"; and {len(cases) - _CASES_NAMED} more" if len(cases) > _CASES_NAMED else ""
        share = f"In {len(cases)} of {len(images)} images"
        names = [images[index].name for index in list(cases)[:_CASES_NAMED]]
        warning = category.of(message, f"{share}: {named}{more}.")
        warn(warning.naming(names, f"{message} {share}."), 6)
