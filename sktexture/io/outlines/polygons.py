"""The pixels whose centres lie in or on a polygon, found row by row."""

import numpy as np

from sktexture.exceptions import SizeLimitError
from sktexture.image import Array

INSIDE, ON_EDGE = 1, 2
MAX_CROSSINGS = 10_000_000
_EXACT = 1e-9  # pixels


def pixels_in(shape: tuple[int, ...], outline: Array) -> Array:
    """Mark each pixel as outside (0), inside by the even-odd rule, or on an edge."""
    height, width = shape
    ends = np.stack([outline, np.roll(outline, -1, axis=0)])
    top, bottom = np.where((ends[0, :, :1] <= ends[1, :, :1]), ends, ends[::-1])
    first, last = (np.ceil(end[:, 0]).clip(0, height).astype(int) for end in (top, bottom))
    counts = last - first
    if counts.sum() > MAX_CROSSINGS:
        raise SizeLimitError(
            f"an outline crosses over {MAX_CROSSINGS:,} rows of pixels. Export it as a mask."
        )
    edges = np.repeat(np.arange(len(outline)), counts)
    rows = np.arange(len(edges)) + (first - counts.cumsum() + counts)[edges]
    rise, run = (bottom - top)[edges].T
    crossings = top[edges, 1] + (rows - top[edges, 0]) * run / rise
    flips = np.zeros((height, width + 1), np.uint8)
    np.bitwise_xor.at(flips, (rows, np.ceil(crossings).clip(0, width).astype(int)), 1)
    where = np.bitwise_xor.accumulate(flips, axis=1)[:, :width]

    touched = np.vstack([np.c_[rows, crossings], outline])
    touched = touched[(np.abs(touched - touched.round()) < _EXACT).all(axis=1)].round()
    touched = touched[((touched >= 0) & (touched < shape)).all(axis=1)].astype(int)
    where[*touched.T] = ON_EDGE
    is_level = (top[:, 0] == bottom[:, 0]) & (top[:, 0] == first) & (first < height)
    for row, *columns in np.c_[first, top[:, 1], bottom[:, 1]][is_level]:
        start, stop = np.clip([np.ceil(min(columns)), np.floor(max(columns)) + 1], 0, width)
        where[int(row), int(start) : int(stop)] = ON_EDGE
    return where
