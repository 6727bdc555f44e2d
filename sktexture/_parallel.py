"""Apply a function to each image of a batch: workers, progress, named errors and warnings."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from tqdm.auto import tqdm

from sktexture._validation import case_name
from sktexture.exceptions import Note, SktextureError, SktextureWarning, hold_notes
from sktexture.image import Image

Result = TypeVar("Result")
_CASES_NAMED = 5


def map_images(
    function: Callable[[Image], Result],
    images: list[Image],
    *,
    n_jobs: int | None = None,
    progress: str | None = None,
) -> list[Result]:
    """Return `function(image)` for each image, in order. `progress` labels a progress bar."""
    outcomes: Iterable[tuple[Result, list[Note]]]
    if len(images) == 1 or effective_n_jobs(n_jobs) == 1:
        outcomes = (_run_case(function, *case) for case in enumerate(images))
    else:
        outcomes = Parallel(n_jobs, prefer="threads", return_as="generator")(
            delayed(_run_case)(function, *case) for case in enumerate(images)
        )
    if progress:
        outcomes = tqdm(outcomes, desc=progress, total=len(images), unit="image")
    results, notes = zip(*outcomes, strict=True)
    _warn_once_per_kind(notes, images)
    return list(results)


def _run_case(
    function: Callable[[Image], Result], index: int, image: Image
) -> tuple[Result, list[Note]]:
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
