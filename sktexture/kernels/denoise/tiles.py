"""Running one filtering stage tile by tile, with the same result on any number of threads."""

import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from sktexture.image import Array, Box

Mapper = Callable[..., Iterator[Any]]
# Takes a tile's box and its reference rows and columns, counted from the box's corner.
# Returns the weighted sum of estimates, and the sum of weights, over the box.
TileFilter = Callable[[Box, Array, Array], tuple[Array, Array]]

_TILE_SIDE = 192


class Slice(NamedTuple):
    """A float32 slice in units of its noise, with its padding filled in."""

    noisy: Array
    valid: Array
    variances: Array  # of the noise, on a coarse grid that spans the slice
    spread: Mapper = map  # runs the tiles
    clean: Array | None = None
    tally: Callable[[int], object] = int  # is told each tile's floating-point operations
    is_whitened: bool = False  # the noise was correlated


@contextmanager
def thread_pool(n_threads: int) -> Iterator[Mapper]:
    """Provide an ordered `map` on threads. joblib polls too slowly for tasks of milliseconds."""
    if n_threads == 1:
        yield map
        return
    pool = ThreadPoolExecutor(n_threads)
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)


def run_stage(
    filter_tile: TileFilter, noisy: Array, block: int, step: int, window: int, spread: Mapper
) -> Array:
    """Filter around reference blocks `step` apart, and return the weighted mean of the results."""

    def run(spans: tuple[tuple[slice, Array], ...]) -> tuple[Box, Array, Array]:
        box, references = zip(*spans, strict=True)
        return box, *filter_tile(box, *references)

    tiles = itertools.product(*(_spans(side, block, step, window) for side in noisy.shape))
    # The weight starts above zero, so that padding which no block reaches comes out as 0.
    total, weight = np.zeros_like(noisy), np.full_like(noisy, 1e-30)
    for box, tile_total, tile_weight in spread(run, tiles):  # in a fixed order
        total[box] += tile_total
        weight[box] += tile_weight
    return np.divide(total, weight, out=total)


def _spans(side: int, block: int, step: int, window: int) -> list[tuple[slice, Array]]:
    """Split an axis into tiles: each one's extent, with the search margin, and its references."""
    last = side - block
    references = np.append(np.arange(0, last, min(step, block)), last)
    spans = []
    for run in np.array_split(references, min(-(-side // _TILE_SIDE), references.size)):
        start = max(0, min(run[0] - window // 2, last + 1 - window))
        stop = min(side, max(run[-1] + window // 2, window) + block)
        spans.append((slice(start, stop), run - start))
    return spans
