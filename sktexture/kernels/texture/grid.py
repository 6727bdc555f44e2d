"""The grid that texture kernels walk: an ROI's grey levels, with a border, on a flat array."""

import itertools
import math
from functools import cache
from typing import NamedTuple

import numpy as np

from sktexture.image import Array, as_volume
from sktexture.kernels.compiling import kernel
from sktexture.kernels.spans import find_spans
from sktexture.kernels.texture.levels import Levels
from sktexture.kernels.vectors import load, matches, splat_like, store

Step = tuple[int, int, int]
# (slice, row, column) steps at 0, 45, 90 and 135 degrees, anticlockwise as the image is shown.
PLANE_STEPS: tuple[Step, ...] = ((0, 0, 1), (0, -1, 1), (0, -1, 0), (0, -1, -1))
VOLUME_STEPS: tuple[Step, ...] = PLANE_STEPS + tuple(
    (1, row, column) for row, column in itertools.product((-1, 0, 1), repeat=2)
)
LANES = 32  # grey levels in a vector
_OVERRUN = 64  # elements past its end that work on a stretch may touch
STRETCH = 2048  # pixels that are worked on together, within the first-level cache


class Grid(NamedTuple):
    """Grey levels on a flat array with a border, so that a neighbour is one addition away.

    `levels` is 0 outside the ROI. Each row of `spans` is the start and stop in it of an unbroken
    row of ROI pixels, and slice `z` owns ``spans[slice_starts[z]:slice_starts[z + 1]]``.
    """

    levels: Array
    spans: Array
    slice_starts: Array
    n_levels: int
    shape: Step
    border: Step

    def offsets(self, steps: tuple[Step, ...], distance: int = 1) -> Array:
        """Turn steps into index differences, for a distance within the grid's reach."""
        _, height, width = self.shape
        slices, rows, columns = [distance if distance < width else width for width in self.border]
        return _step_array(steps).dot((slices * height * width, rows * width, columns))

    def parts(self, per_slice: bool) -> Array:
        """Return the bounds in `spans` of each slice that holds ROI, or of the whole ROI."""
        return np.unique(self.slice_starts) if per_slice else np.array([0, len(self.spans)])

    def in_box(self, flat: Array) -> Array:
        """View an array that is laid out like `levels` as a volume without the border."""
        volume = flat[: math.prod(self.shape)].reshape(self.shape)
        return volume[tuple(slice(width, -width or None) for width in self.border)]


def lay_out(inside: Array, levels: Levels, reach: int = 1) -> Grid:
    """Place the levels on a grid in which steps of up to `reach` pixels are safe."""
    is_volume, inside = inside.ndim == 3, as_volume(inside)
    depth, height, width = inside.shape
    # A step longer than the box meets nothing, so the border need not be wider than the box.
    border = (min(reach, depth) * is_volume, min(reach, height), min(reach, width))
    shape = (depth + 2 * border[0], height + 2 * border[1], width + 2 * border[2])
    spans, slice_starts = find_spans(inside, levels.of_pixels.size, shape, border)
    # Room for a second step, and for a vector from there.
    beyond = (shape[1] * is_volume + 1) * shape[2] + 1 + _OVERRUN
    flat = np.zeros(math.prod(shape) + beyond, np.uint16)
    place(levels.of_pixels, spans, flat)
    return Grid(flat, spans, slice_starts, levels.n_levels, shape, border)


@cache
def _step_array(steps: tuple[Step, ...]) -> Array:
    return np.array(steps)


@kernel
def place(of_pixels: Array, spans: Array, flat: Array) -> None:
    """Write one level per ROI pixel to a grid's `levels`."""
    placed, spare = 0, np.zeros(LANES, np.uint16)
    for span in range(len(spans)):
        start, length = spans[span, 0], spans[span, 1] - spans[span, 0]
        if placed + length + LANES <= of_pixels.size:
            for k in range(0, length, LANES):
                store(flat, start + k, load(of_pixels, placed + k))
            store(flat, start + length, load(spare, 0))  # wipes what the last vector spilled
        else:
            for k in range(length):
                flat[start + k] = of_pixels[placed + k]
        placed += length


@kernel
def stretch_end(spans: Array, first: int) -> int:
    """Return where the spans stop that are worked on together with span `first`."""
    stop = first + 1
    while stop < len(spans) and spans[stop, 1] - spans[first, 0] <= STRETCH:
        stop += 1
    return stop


@kernel
def measure_spans(spans: Array) -> tuple[int, int]:
    """Return the number of pixels in the spans, and the room that one stretch of them needs."""
    n_pixels, longest = 0, STRETCH
    for span in range(len(spans)):
        n_pixels += spans[span, 1] - spans[span, 0]
        longest = max(longest, spans[span, 1] - spans[span, 0])
    return n_pixels, longest + 2 * _OVERRUN


@kernel
def mark_alike(levels: Array, start: int, stop: int, offsets: Array, alike: Array) -> None:
    """Give each pixel from `start` a bit for each offset at which it finds its own level."""
    for at in range(start, stop, LANES):
        centre, bits = load(levels, at), splat_like(levels, 0)
        for k in range(offsets.size - 1, -1, -1):
            bits = bits + bits + matches(centre, load(levels, at + offsets[k]))
        store(alike, at - start, bits)
