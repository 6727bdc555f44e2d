"""Grey levels: the one way from intensities to bins, and the grid that texture kernels walk."""

import itertools
from functools import cache
from typing import NamedTuple

import numpy as np

from sktexture.exceptions import SizeLimitError, SmallROIWarning, note
from sktexture.image import Array, as_volume
from sktexture.kernels.compiling import kernel
from sktexture.kernels.region import Region

MAX_TEXTURE_LEVELS = 4096
MAX_HISTOGRAM_LEVELS = 65535
# Relative errors: a few roundings in float32, and a long computation in float64.
SINGLE_ERROR = 4 * float(np.finfo(np.float32).eps)
_DOUBLE_ERROR = 1e-13
_MOST_SLACK = 0.05

Step = tuple[int, int, int]
# (slice, row, column) steps at 0, 45, 90 and 135 degrees, anticlockwise as the image is shown.
PLANE_STEPS: tuple[Step, ...] = ((0, 0, 1), (0, -1, 1), (0, -1, 0), (0, -1, -1))
VOLUME_STEPS: tuple[Step, ...] = PLANE_STEPS + tuple(
    (1, row, column) for row, column in itertools.product((-1, 0, 1), repeat=2)
)


class Levels(NamedTuple):
    """The grey level, from 1 to `n_levels`, of each ROI pixel, and the binned range's width."""

    of_pixels: Array
    n_levels: int
    range_width: float


def closed_range(region: Region, bounds: tuple[float, float] | None) -> tuple[float, float]:
    """Return `bounds`, with the ROI's own extreme for an end that is infinite or not given."""
    if bounds is None:
        return region.low, region.high
    low, high = bounds
    return (
        min(region.low, high) if low == -np.inf else low,
        max(region.high, low) if high == np.inf else high,
    )


def rounding_error(region: Region) -> float:
    """Return how far rounding may have moved two of the ROI's intensities apart."""
    is_single = region.pixels.dtype.kind == "f" and _is_single_precision(region.values)
    return (SINGLE_ERROR if is_single else _DOUBLE_ERROR) * max(-region.low, region.high)


def edge_slack(region: Region, low: float, width: float) -> float:
    """Return the share of a bin by which an intensity may miss an edge, and still be on it."""
    return min((rounding_error(region) + _DOUBLE_ERROR * abs(low)) / width, _MOST_SLACK)


def quantise(
    region: Region,
    levels: int,
    bin_width: float | None,
    bounds: tuple[float, float] | None,
    most: int,
) -> Levels:
    """Bin the ROI between `bounds`, or its own extremes. More than `most` levels are refused."""
    low, high = closed_range(region, bounds)
    span = high - low
    if bin_width is None and not span:  # IBSI gives the range's high end the last level
        return Levels(np.where(region.values < low, 1, levels).astype(np.uint16), levels, span)
    width = span / levels if bin_width is None else float(bin_width)
    slack = edge_slack(region, low, width)
    if bin_width is None:
        return Levels(bin_values(region.values, low, width, slack, levels), levels, span)
    # Bins above the ROI's maximum are empty, and are not counted.
    needed = np.floor((min(max(region.high, low), high) - low) / width + slack) + 1
    if needed > most:
        raise SizeLimitError(
            f"bin_width={bin_width} gives {needed:.0f} grey levels from {low:g} to {high:g}, "
            f"over the limit of {most}. Use a wider bin."
        )
    of_pixels = bin_values(region.values, low, width, slack, int(needed))
    if of_pixels.min() == of_pixels.max():
        note(
            SmallROIWarning,
            f"With bin_width={bin_width} the ROI fills one grey level, so it shows no texture. "
            "Use a narrower bin, or `levels`.",
            f"range {region.low:.4g} to {region.high:.4g}",
        )
    return Levels(of_pixels, int(needed), span)


@kernel
def _is_single_precision(values: Array) -> bool:
    """Whether the values were once float32, whatever they are now. Whole numbers are exact."""
    all_fit, any_fraction = True, False
    for start in range(0, values.size, 1024):
        part = values[start : start + 1024]
        for k in range(part.size):
            all_fit &= np.float64(np.float32(part[k])) == part[k]
            any_fraction |= np.floor(part[k]) != part[k]
        if not all_fit:
            return False
    return any_fraction


@kernel
def bin_values(values: Array, low: float, width: float, slack: float, n_levels: int) -> Array:
    """Return each value's level. Those beyond the bins get the first or the last."""
    levels = np.empty(values.size, np.uint16)
    for k in range(values.size):
        position = (values[k] - low) / width + slack
        levels[k] = np.int32(min(max(position, 0.0), n_levels - 1.0)) + 1
    return levels


class Grid(NamedTuple):
    """Grey levels on a flat array with a border, so that a neighbour is one addition away.

    `levels` is 0 outside the ROI. Each row of `spans` is the start and stop in it of an unbroken
    stretch of ROI pixels, and slice `z` owns ``spans[slice_starts[z]:slice_starts[z + 1]]``.
    """

    levels: Array
    spans: Array
    slice_starts: Array
    n_levels: int
    shape: tuple[int, int, int]
    border: tuple[int, int, int]

    def offsets(self, steps: tuple[Step, ...], distance: int = 1) -> Array:
        """Turn steps into index differences, for a distance within the grid's reach."""
        return _offsets(steps, distance, self.shape, self.border)

    def parts(self, per_slice: bool) -> Array:
        """Return the bounds in `spans` of each slice that holds ROI, or of the whole ROI."""
        return np.unique(self.slice_starts) if per_slice else np.array([0, len(self.spans)])


def lay_out(inside: Array, levels: Levels, reach: int = 1) -> Grid:
    """Place the levels on a grid in which steps of up to `reach` pixels are safe."""
    inside = as_volume(inside)
    depth, height, width = inside.shape
    # A step longer than the box meets nothing, so the border need not be wider than the box.
    border = (min(reach, depth), min(reach, height), min(reach, width))
    shape = (depth + 2 * border[0], height + 2 * border[1], width + 2 * border[2])
    flat = np.zeros(shape[0] * shape[1] * shape[2] + 64, np.uint16)  # vectors read past the end
    spans, slice_starts = _place(inside, levels.of_pixels, flat, shape, border)
    return Grid(flat, spans, slice_starts, levels.n_levels, shape, border)


@cache
def _step_array(steps: tuple[Step, ...]) -> Array:
    return np.array(steps)


def _offsets(steps: tuple[Step, ...], distance: int, shape: Step, border: Step) -> Array:
    strides = (shape[1] * shape[2], shape[2], 1)
    return _step_array(steps) @ [min(distance, b) * s for b, s in zip(border, strides, strict=True)]


@kernel
def _place(
    inside: Array, of_pixels: Array, flat: Array, shape: Step, border: Step
) -> tuple[Array, Array]:
    depth, height, width = inside.shape
    spans = np.empty((min(of_pixels.size, depth * height * (width + 1) // 2), 2), np.int64)
    slice_starts = np.zeros(depth + 1, np.int64)
    n_spans, placed = 0, 0
    for z in range(depth):
        for row in range(height):
            origin = ((z + border[0]) * shape[1] + row + border[1]) * shape[2] + border[2]
            line = inside[z, row]
            start = _find(line, 0, True)
            while start < width:
                stop = _find(line, start, False)
                spans[n_spans, 0], spans[n_spans, 1] = origin + start, origin + stop
                source, target = of_pixels[placed:], flat[origin + start : origin + stop]
                for k in range(target.size):
                    target[k] = source[k]
                n_spans, placed = n_spans + 1, placed + target.size
                start = _find(line, stop, True)
        slice_starts[z + 1] = n_spans
    return spans[:n_spans], slice_starts


@kernel
def _find(line: Array, start: int, value: bool) -> int:
    """Return the first index from `start` that holds `value`, or the line's length."""
    while start + 32 <= line.size:  # a fixed length lets the compiler test 32 pixels at once
        found = False
        for k in range(32):
            found |= line[np.uint64(start + k)] == value
        if found:
            break
        start += 32
    while start < line.size and line[np.uint64(start)] != value:
        start += 1
    return start
