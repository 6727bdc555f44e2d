"""Convolution with kernels that are a product of one row of taps per axis."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sktexture.image import Array, Box
from sktexture.kernels.compiling import inline_kernel, kernel, read_only

BORDERS = ("mirror", "nearest", "periodic", "zero")
_MIRROR, _NEAREST, _PERIODIC, _ZERO = range(4)
# How the responses to several kernels become one.
SUM, ROOT_OF_SQUARES, MAXIMUM, LARGEST_SIZE = range(4)
_BAND_PIXELS = 2048  # worked on at once, so that they stay in the first-level cache


class Bank(NamedTuple):
    """Separable kernels: `taps[kernel, axis]`, reversed, of which `2 * radii[axis] + 1` count."""

    taps: Array
    radii: tuple[int, int, int]
    pooling: int


def make_bank(kernels: Sequence[Sequence[Array]], pooling: int = SUM) -> Bank:
    """Pack kernels of three rows of taps, each row of odd length and centred."""
    deep, high, wide = (max(len(rows[axis]) // 2 for rows in kernels) for axis in range(3))
    radii = deep, high, wide
    taps = np.zeros((len(kernels), 3, 2 * max(radii) + 1))
    for packed, rows in zip(taps, kernels, strict=True):
        for axis, row in enumerate(rows):
            start = radii[axis] - len(row) // 2
            packed[axis, start : start + len(row)] = row[::-1]
    return Bank(taps, radii, pooling)


def convolve(volume: Array, bank: Bank, box: Box, border: str = "mirror") -> Array:
    """Return the response inside `box`, in float64, of a float32 or float64 volume."""
    volume = read_only(np.ascontiguousarray(volume))
    out = np.empty([side.stop - side.start for side in box])
    corner = box[0].start, box[1].start, box[2].start
    _convolve(volume, bank.taps, bank.radii, corner, BORDERS.index(border), bank.pooling, out)
    return out


@kernel
def source_indices(start: int, count: int, size: int, border: int) -> Array:
    """Return the pixel that each position along an axis stands for, or -1 for a zero."""
    indices = np.empty(count, np.int64)
    for k in range(count):
        index = start + k
        if not 0 <= index < size:
            if border == _MIRROR:
                index %= 2 * size
                index = min(index, 2 * size - 1 - index)
            elif border == _NEAREST:
                index = 0 if index < 0 else size - 1
            else:
                index = index % size if border == _PERIODIC else -1
        indices[k] = index
    return indices


@kernel
def _convolve(
    volume: Array,
    taps: Array,
    radii: tuple[int, int, int],
    corner: tuple[int, int, int],
    border: int,
    pooling: int,
    out: Array,
) -> None:
    depth, height, width = out.shape
    n_slices, n_rows, n_columns = volume.shape
    slices = source_indices(corner[0] - radii[0], depth + 2 * radii[0], n_slices, border)
    rows = source_indices(corner[1] - radii[1], height + 2 * radii[1], n_rows, border)
    columns = source_indices(corner[2] - radii[2], width + 2 * radii[2], n_columns, border)
    stride = columns.size
    band_rows = max(1, _BAND_PIXELS // stride)
    flat, row = volume.reshape(-1), np.empty(n_columns)
    plane = np.zeros(rows.size * stride)
    smoothed, band = np.empty(band_rows * stride), np.empty(band_rows * stride)
    starts, weights = np.empty((3, taps.shape[2]), np.int64), np.empty((3, taps.shape[2]))
    first, last = max(corner[2] - radii[2], 0), min(corner[2] + width + radii[2], n_columns)
    lead = first - (corner[2] - radii[2])
    for z in range(depth):
        for term in range(len(taps)):
            n_deep = n_high = n_wide = 0
            for k in range(taps.shape[2]):  # taps of zero are skipped
                if taps[term, 0, k] != 0 and slices[z + k] >= 0:
                    starts[0, n_deep] = slices[z + k] * n_rows * n_columns
                    weights[0, n_deep] = taps[term, 0, k]
                    n_deep += 1
                if taps[term, 1, k] != 0:
                    starts[1, n_high], weights[1, n_high] = k * stride, taps[term, 1, k]
                    n_high += 1
                if taps[term, 2, k] != 0:
                    starts[2, n_wide], weights[2, n_wide] = k, taps[term, 2, k]
                    n_wide += 1
            for y in range(rows.size):
                if rows[y] < 0:
                    continue
                line, at = plane[y * stride : (y + 1) * stride], rows[y] * n_columns
                if border == _PERIODIC:  # it alone can draw on columns that are far away
                    _weighted_sum(row, flat, at, starts[0], weights[0], n_deep)
                    for x in range(stride):
                        line[x] = row[columns[x]]
                    continue
                inside = line[lead : lead + last - first]
                _weighted_sum(inside, flat, at + first, starts[0], weights[0], n_deep)
                if border != _ZERO:
                    for x in range(lead):
                        line[x] = inside[columns[x] - first]
                    for x in range(lead + inside.size, stride):
                        line[x] = inside[columns[x] - first]
            for top in range(0, height, band_rows):
                count = min(band_rows, height - top)
                size = count * stride
                _weighted_sum(smoothed[:size], plane, top * stride, starts[1], weights[1], n_high)
                _weighted_sum(
                    band[: size - 2 * radii[2]], smoothed, 0, starts[2], weights[2], n_wide
                )
                for y in range(count):
                    _pool(out[z, top + y], band[y * stride :], pooling, term == 0)
        if pooling == ROOT_OF_SQUARES:
            squares = out[z].reshape(-1)
            for i in range(squares.size):
                squares[i] = np.sqrt(squares[i])


@inline_kernel
def _weighted_sum(
    out: Array, source: Array, offset: int, starts: Array, weights: Array, count: int
) -> None:
    """Add up weighted stretches of `source`, four in a pass.

    Every pixel gets the same operations in the same order, so its value depends on no crop.
    Unsigned indices spare the test for negative ones, which would keep the loops scalar.
    """
    size = np.uint64(out.size)
    if count % 2:
        a, u = np.uint64(offset + starts[0]), weights[0]
        for i in range(size):
            out[i] = u * source[a + i]
    else:
        for i in range(size):
            out[i] = 0.0
    k = count % 2
    if count % 4 >= 2:
        a, b = np.uint64(offset + starts[k]), np.uint64(offset + starts[k + 1])
        u, v = weights[k], weights[k + 1]
        for i in range(size):
            out[i] += u * source[a + i] + v * source[b + i]
    for k in range(count % 4, count, 4):
        a, b = np.uint64(offset + starts[k]), np.uint64(offset + starts[k + 1])
        c, d = np.uint64(offset + starts[k + 2]), np.uint64(offset + starts[k + 3])
        u, v, w, t = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
        for i in range(size):
            out[i] += (u * source[a + i] + v * source[b + i]) + (
                w * source[c + i] + t * source[d + i]
            )


@inline_kernel
def _pool(out: Array, response: Array, pooling: int, is_first: bool) -> None:
    if pooling == SUM:
        for i in range(out.size):
            out[i] = response[i] + (0.0 if is_first else out[i])
    elif pooling == ROOT_OF_SQUARES:
        for i in range(out.size):
            out[i] = response[i] ** 2 + (0.0 if is_first else out[i])
    else:
        for i in range(out.size):
            value = abs(response[i]) if pooling == LARGEST_SIZE else response[i]
            out[i] = value if is_first else max(value, out[i])
