"""Running one filtering stage tile by tile, with the same result on any number of threads."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from sktexture.image import Array, Box

Item = TypeVar("Item")
Result = TypeVar("Result")
# Takes a tile's box and its reference rows and columns, counted from the box's corner.
# Returns the weighted sum of estimates, and the sum of weights, over the box.
TileFilter = Callable[[Box, Array, Array], tuple[Array, Array]]

_TILE_SIDE = 160


def thread_map(
    function: Callable[[Item], Result], items: Iterable[Item], n_threads: int
) -> Iterator[Result]:
    """Yield `function(item)` in order. joblib polls too slowly for tasks of milliseconds."""
    if n_threads == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(n_threads)
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)


def run_stage(
    filter_tile: TileFilter, noisy: Array, block: int, step: int, window: int, n_threads: int
) -> Array:
    """Filter around reference blocks `step` apart, and blend the tiles in a fixed order."""

    def run(spans: tuple[tuple[slice, Array], ...]) -> tuple[Box, Array, Array]:
        box, references = zip(*spans, strict=True)
        return box, *filter_tile(box, *references)

    tiles = itertools.product(*(_spans(side, block, step, window) for side in noisy.shape))
    total, weight = np.zeros_like(noisy), np.zeros_like(noisy)
    for box, tile_total, tile_weight in thread_map(run, tiles, n_threads):
        total[box] += tile_total
        weight[box] += tile_weight
    return np.divide(total, weight, out=total, where=weight > 0)


def _spans(side: int, block: int, step: int, window: int) -> list[tuple[slice, Array]]:
    """Split an axis into tiles: each one's extent, with the search margin, and its references."""
    last = side - block
    references = np.append(np.arange(0, last, min(step, block)), last)
    spans = []
    for own in np.array_split(references, min(-(-side // _TILE_SIDE), references.size)):
        start = max(0, min(own[0] - window // 2, last + 1 - window))
        stop = min(side, max(own[-1] + window // 2, window) + block)
        spans.append((slice(start, stop), own - start))
    return spans
