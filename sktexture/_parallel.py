"""Apply a function to each image of a batch: workers, progress, named errors and warnings."""

import os
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from itertools import chain
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed, effective_n_jobs
from joblib.parallel import get_active_backend
from tqdm.auto import tqdm

from sktexture._validation import case_name
from sktexture.exceptions import (
    Note,
    SktextureError,
    SktextureWarning,
    hold_notes,
    note,
    notes_are_held,
)
from sktexture.image import Image

Result = TypeVar("Result")
_CASES_NAMED = 5
_threads_per_image = ContextVar("threads_per_image", default=1)


def usable_jobs(n_jobs: int | None) -> int:
    """Resolve `n_jobs`. Inside another parallel call, keep to that worker's share of the cores."""
    if n_jobs == 1:
        return 1
    if get_active_backend()[0].nesting_level:
        # joblib tells a worker process its share through this variable.
        share = int(os.environ.get("NUMBA_NUM_THREADS", 1))
        return 1 if n_jobs is None else min(effective_n_jobs(n_jobs), share)
    return effective_n_jobs(n_jobs)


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
    outcomes: Iterable[tuple[Result, list[Note]]]
    n_jobs = usable_jobs(n_jobs)
    threads = max(min(n_jobs, cpu_count()) // len(images), 1) if n_jobs > 1 else 1
    if len(images) == 1 or n_jobs == 1:
        outcomes = (_run_case(function, *case, threads) for case in enumerate(images))
    else:
        outcomes = Parallel(n_jobs, prefer="threads", return_as="generator")(
            delayed(_run_case)(function, *case, threads) for case in enumerate(images)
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
        return type(error)(str(error).removeprefix(f"{case_name(0, image)}: "))


def _run_case(
    function: Callable[[Image], Result], index: int, image: Image, threads: int
) -> tuple[Result, list[Note]]:
    _threads_per_image.set(threads)
    try:
        with hold_notes() as notes:
            return function(image), notes
    except SktextureError as error:
        reason = str(error).removeprefix(f"{image.name}: ")
        raise type(error)(f"{case_name(index, image)}: {reason}") from error.__cause__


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
