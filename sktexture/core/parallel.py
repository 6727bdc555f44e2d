"""Apply a function to each image of a batch: workers, progress, named errors and warnings."""

import os
import sys
import threading
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import partial
from itertools import chain
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed, effective_n_jobs
from joblib.parallel import get_active_backend
from tqdm.auto import tqdm

from sktexture.core.inputs import case_name
from sktexture.exceptions import (
    Note,
    SktextureError,
    SktextureWarning,
    hold_notes,
    note,
    notes_are_held,
    reason_of,
)
from sktexture.image import Image, LazyImage

Result = TypeVar("Result")
_CASES_NAMED = 5
_MOST_PER_TASK = 8
_WORTH_SPREADING = 256  # images for which a task on a cluster calls on the other workers
_threads_per_image = ContextVar("threads_per_image", default=1)


def on_a_cluster() -> bool:
    """Whether joblib hands its work to Dask."""
    return type(get_active_backend()[0]).__module__ == "joblib._dask"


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


def spare_threads() -> int:
    """Return the threads that `map_images` leaves for the work within the current image."""
    return _threads_per_image.get()


def map_images(
    function: Callable[[Image], Result],
    images: list[Image],
    *,
    n_jobs: int | None = None,
    progress: str | None = None,
) -> list[Result]:
    """Return `function(image)` for each image, in order. `progress` labels a progress bar."""
    n_workers, threads = _division_of_labour(n_jobs, images)
    cases = list(enumerate(images))
    outcomes: Iterable[tuple[Result, list[Note]]]
    if not n_workers:
        outcomes = (_run_case(function, *case, threads) for case in cases)
    else:
        size = min(max(len(cases) // (8 * n_workers), 1), _MOST_PER_TASK)
        # Dask stores a task's arguments on one worker, and cannot recover them if that one dies.
        tasks = (
            delayed(partial(_run_cases, function, cases[start : start + size], threads))()
            for start in range(0, len(cases), size)
        )
        outcomes = chain.from_iterable(
            Parallel(n_workers, prefer="threads", return_as="generator")(tasks)
        )
    if progress:
        outcomes = tqdm(outcomes, desc=progress, total=len(images), unit="image")
    results, notes = zip(*outcomes, strict=True)
    if notes_are_held():  # this batch is itself part of one case
        for own in chain.from_iterable(notes):
            note(*own)
    else:
        _warn_once_per_kind(notes, images)
    return list(results)


def attempt(function: Callable[[Image], Result], image: Image) -> Result | SktextureError:
    """Return the result or, for a case that cannot be used, the error."""
    try:
        return function(image)
    except SktextureError as error:
        return type(error)(reason_of(error, case_name(0, image)))


def _division_of_labour(n_jobs: int | None, images: list[Image]) -> tuple[int, int]:
    """Return the number of workers, 0 for none, and the threads that each image may use."""
    if notes_are_held():
        return 0, 1
    if n_jobs != 1 and on_a_cluster():
        in_a_task = hasattr(sys.modules["distributed.worker"].thread_state, "execution_state")
        worthwhile = len(images) >= _WORTH_SPREADING and isinstance(images[0], LazyImage)
        return (0 if in_a_task and not worthwhile else effective_n_jobs(n_jobs)), 1
    n_threads = usable_threads(n_jobs)
    if n_threads == 1:
        return 0, 1
    return (0 if len(images) == 1 else n_threads), max(
        min(n_threads, cpu_count()) // len(images), 1
    )


def _run_cases(
    function: Callable[[Image], Result], cases: list[tuple[int, Image]], threads: int
) -> list[tuple[Result, list[Note]]]:
    return [_run_case(function, *case, threads) for case in cases]


def _run_case(
    function: Callable[[Image], Result], index: int, image: Image, threads: int
) -> tuple[Result, list[Note]]:
    _threads_per_image.set(threads)
    try:
        with hold_notes() as notes:
            return function(image), notes
    except SktextureError as error:
        raise error.about(case_name(index, image), known_as=image.name) from error.__cause__


def _warn_once_per_kind(notes: Iterable[list[Note]], images: list[Image]) -> None:
    kinds: dict[tuple[type[SktextureWarning], str], dict[int, str]] = defaultdict(dict)
    for index, own_notes in enumerate(notes):
        for category, message, detail in own_notes:
            name = case_name(index, images[index])
            kinds[category, message].setdefault(index, f"{name}: {detail}" if detail else name)
    for (category, message), cases in kinds.items():
        named = "; ".join(list(cases.values())[:_CASES_NAMED])
        more = f"; and {len(cases) - _CASES_NAMED} more" if len(cases) > _CASES_NAMED else ""
        warnings.warn(
            f"{message} In {len(cases)} of {len(images)} images: {named}{more}.",
            category,
            stacklevel=5,
        )
