"""How many steps along the axes lead from each pixel of an ROI to the nearest outside one."""

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import kernel
from sktexture.kernels.texture.grid import LANES, Grid
from sktexture.kernels.vectors import lesser, load, splat_like, store

_FAR = 60_000  # fits 16 bits, and no image within the size limit is that deep
_LANE_NUMBERS = np.arange(LANES, dtype=np.uint16)


def edge_distances(grid: Grid, across_slices: bool) -> Array:
    """Return the distances, laid out like the grid's levels."""
    _, height, width = grid.shape
    distances = np.zeros(grid.levels.size, np.uint16)
    _sweep(distances, grid.spans, width, height * width if across_slices else width)
    return distances


@kernel
def _sweep(distances: Array, spans: Array, to_row: int, to_slice: int) -> None:
    """Take the distance along each row, and shorten it by the rows before and then those after."""
    one, lanes = splat_like(distances, 1), load(_LANE_NUMBERS, 0)
    for span in range(len(spans)):
        start, stop = spans[span, 0], spans[span, 1]
        for at in range(start, stop, LANES):
            to_start = splat_like(distances, min(at - start + 1, _FAR)) + lanes
            to_stop = splat_like(distances, min(stop - at, _FAR))
            in_row = lesser(to_start, to_stop - lesser(lanes, to_stop))  # 0 beyond the span
            before = lesser(load(distances, at - to_row), load(distances, at - to_slice))
            store(distances, at, lesser(in_row, before + one))
    for span in range(len(spans) - 1, -1, -1):
        for at in range(spans[span, 0], spans[span, 1], LANES):
            after = lesser(load(distances, at + to_row), load(distances, at + to_slice))
            store(distances, at, lesser(load(distances, at), after + one))
