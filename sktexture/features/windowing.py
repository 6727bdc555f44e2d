"""Working through the windows of an ROI in parts, within limits on what is asked for."""

from collections.abc import Callable
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from tqdm.auto import tqdm

from sktexture.exceptions import SizeLimitError
from sktexture.image import Array

MAX_MAP_VALUES = 500_000_000
MAX_BOX_PIXELS = 200_000_000
_AT_ONCE = 1024


def check_request(n_maps: int, n_values: int, n_in_box: int) -> None:
    """Refuse maps that would not fit in memory."""
    if n_maps * n_values > MAX_MAP_VALUES or n_in_box > MAX_BOX_PIXELS:
        raise SizeLimitError(
            f"{n_maps} maps of {n_values:,} pixels, in a box of {n_in_box:,}, are over the limit "
            f"of {MAX_MAP_VALUES:,} values or {MAX_BOX_PIXELS:,} pixels. Ask for fewer features, "
            "give a smaller ROI, or resample the image."
        )


def in_parts(
    measure: Callable[[Array], Any],
    centres: Array,
    n_maps: int,
    threads: int = 1,
    progress: str | None = None,
) -> Array:
    """Return a row per map, of what `measure` gives for a few of the centres at a time."""
    found, starts = np.empty((n_maps, len(centres))), range(0, len(centres), _AT_ONCE)

    def fill(start: int) -> int:
        part = centres[start : start + _AT_ONCE]
        found[:, start : start + _AT_ONCE] = measure(part)
        return len(part)

    done = map(fill, starts)
    if threads > 1:
        done = Parallel(threads, "threading", return_as="generator")(map(delayed(fill), starts))
    with tqdm(desc=progress, total=len(centres), unit=" pixels", disable=not progress) as bar:
        for count in done:
            bar.update(count)
    return found
