"""Interpolating an array at the points of a grid, one axis at a time."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from sktexture.image import Array
from sktexture.kernels.compiling import kernel, read_only

ORDERS = {"nearest": 0, "linear": 1, "cubic": 3}
SPLINE_REACH = 16  # pixels beyond which a cubic spline's prefilter has died away


def interpolate(array: Array, positions: Sequence[Array], order: int) -> Array:
    """Return float64 values at ascending `positions`, given in pixels for each axis.

    The border is repeated. NaN marks a gap: a value beside one comes from its other neighbours.
    Equal pixels give exactly their value, and so does an axis that is sampled at its own pixels.
    """
    if order == 0:
        positions = [np.floor(along + 0.5) for along in positions]
    # Axes that shrink go first, so that no stage is larger than the input and the result.
    for axis in sorted(range(array.ndim), key=lambda a: (_step(positions[a]), a), reverse=True):
        along, side = positions[axis], array.shape[axis]
        if _are_whole(along):
            if not np.array_equal(along, np.arange(side)):
                array = array.take(along.astype(np.intp), axis, mode="clip")
            continue
        lines = np.ascontiguousarray(array, np.float64)
        lines = lines.reshape(math.prod(array.shape[:axis]), side, -1)
        found = _linear(lines, along) if order == 1 else _cubic(lines, along)
        array = found.reshape(*array.shape[:axis], len(along), *array.shape[axis + 1 :])
    return array.astype(np.float64, copy=not array.flags.writeable)


def _step(positions: Array) -> float:
    return round(positions.item(1) - positions.item(0), 6) if len(positions) > 1 else np.inf


def _are_whole(positions: Array) -> bool:
    return all(map(float.is_integer, positions))


def _linear(lines: Array, positions: Array) -> Array:
    """Interpolate along the middle of three axes."""
    found = np.empty((len(lines), len(positions), lines.shape[2]))
    _blend(read_only(lines), positions, found)
    return found


@kernel
def _blend(lines: Array, positions: Array, out: Array) -> None:
    below, above = np.empty(positions.size, np.uint64), np.empty(positions.size, np.uint64)
    shares = np.empty(positions.size)
    for k in range(positions.size):
        position = min(max(positions[k], 0.0), lines.shape[1] - 1.0)
        below[k], above[k] = math.floor(position), math.ceil(position)
        shares[k] = position - below[k]
    for line in range(len(lines)):
        if lines.shape[2] == 1:  # the same sum, without a loop of one pixel inside
            for k in range(shares.size):
                low, high = lines[line, below[k], 0], lines[line, above[k], 0]
                out[line, k, 0] = _between(low, high, shares[k])
            continue
        for k in range(shares.size):
            lows, highs, target = lines[line, below[k]], lines[line, above[k]], out[line, k]
            share = shares[k]
            for column in range(target.size):
                target[column] = _between(lows[column], highs[column], share)


@kernel
def _between(low: float, high: float, share: float) -> float:
    low = high if np.isnan(low) else low
    high = low if np.isnan(high) else high
    return low + share * (high - low)


def _cubic(lines: Array, positions: Array) -> Array:
    """Evaluate the interpolating cubic B-spline along the middle of three axes."""
    extended = np.pad(lines, ((0, 0), (SPLINE_REACH,) * 2, (0, 0)), "edge")
    has_gaps = np.isnan(lines).any()
    if has_gaps:
        _fill_gaps(extended)
    level = extended[:, :1].copy()  # taken off, so that a flat line is exactly 0 in the spline
    extended -= level
    ndimage.spline_filter1d(extended, 3, axis=1, output=extended)
    below = np.floor(positions)
    weights = spline_weights(positions - below)
    found = np.repeat(level, len(positions), axis=1)
    for shift, weight in enumerate(weights, SPLINE_REACH - 1):
        term = extended.take(below.astype(np.intp) + shift, axis=1)
        term *= weight[:, None] / 6
        found += term
    if has_gaps:  # open them again, for the next axis to fill from nearer pixels
        found[np.isnan(_linear(lines, positions))] = np.nan
    return found


def spline_weights(after: Array) -> tuple[Array, ...]:
    """Return six times the shares of four coefficients, at so far `after` the second."""
    before = 1 - after
    return before**3, 4 - 3 * after**2 * (1 + before), 4 - 3 * before**2 * (1 + after), after**3


@kernel
def _fill_gaps(lines: Array) -> None:
    """Replace each NaN by the nearest number along the middle axis, if there is one."""
    for outer in range(len(lines)):
        for inner in range(lines.shape[2]):
            line, known = lines[outer, :, inner], -1
            for k in range(line.size):
                if not np.isnan(line[k]):
                    for gap in range(known + 1, k):
                        line[gap] = line[known if known >= 0 and gap - known <= k - gap else k]
                    known = k
            for gap in range(known + 1, line.size):
                line[gap] = line[known]
