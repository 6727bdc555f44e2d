"""Counting unordered pairs of grey levels.

A pair is counted in ``counts[difference * n_levels + lower]``, which keeps the common pairs close
together in memory. Cell 0 takes the pairs whose neighbour lies outside the ROI. The cells in use
are listed as ``difference << 16 | lower``.
"""

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import inline_kernel, kernel
from sktexture.kernels.texture.grid import LANES, measure_spans, stretch_end
from sktexture.kernels.vectors import lesser, load, splat_like, store

MOST_DENSE_LEVELS = 256  # their cells' numbers fit 16 bits
_MOST_JOINT_LEVELS = 39  # and so do those of a pixel with two neighbours
_PIXELS_PER_JOINT_CELL = 2  # from which it pays to count those


@kernel
def count_dense(levels: Array, spans: Array, offsets: Array, n_levels: int, counts: Array) -> None:
    """Add the pairs of one or two offsets to a row of `counts` each: best with many per cell.

    Two are counted in turn, so that no count waits for the last, or else both at once.
    """
    (n_pixels, room), side = measure_spans(spans), n_levels + 1
    is_joint = offsets.size == 2 and n_levels <= _MOST_JOINT_LEVELS
    is_joint &= n_pixels >= _PIXELS_PER_JOINT_CELL * side**3
    joint, found = np.zeros(side**3 * is_joint, np.uint32), np.empty((2, room), np.uint16)
    first = 0
    while first < len(spans):
        stop = stretch_end(spans, first)
        n_pairs = _number_cells(levels, spans[first:stop], offsets, n_levels, is_joint, found)
        if is_joint:
            for pair in range(n_pairs):
                joint[found[0, pair]] += 1
        elif offsets.size == 2:
            for pair in range(n_pairs):
                counts[0, found[0, pair]] += 1
                counts[1, found[1, pair]] += 1
        else:
            for pair in range(n_pairs):
                counts[0, found[0, pair]] += 1
        first = stop
    if is_joint:
        _part_joint(joint.reshape(side, side, side), counts)


@inline_kernel
def _number_cells(
    levels: Array, spans: Array, offsets: Array, n_levels: int, is_joint: bool, found: Array
) -> int:
    """Write each pixel's cell at each offset, or its one joint cell. Return the pixels' number."""
    one, width, n_pixels = splat_like(levels, 1), splat_like(levels, n_levels), 0
    for span in range(len(spans)):
        start, length = spans[span, 0], spans[span, 1] - spans[span, 0]
        for at in range(0, length, LANES):
            centre = cell = load(levels, start + at)
            for k in range(offsets.size):
                other = load(levels, start + at + offsets[k])
                if is_joint:
                    cell = cell * (width + one) + other
                else:
                    lower = lesser(centre, other)
                    cell = ((centre + other - lower - lower) * width + lower) * lesser(lower, one)
                store(found, (0 if is_joint else k * found.shape[1]) + n_pixels + at, cell)
        n_pixels += length
    return n_pixels


@kernel
def _part_joint(joint: Array, counts: Array) -> None:
    """Turn counts by own level and two neighbours' levels into counts of pairs."""
    side = len(joint)
    sums = np.zeros((2, side, side), np.uint32)
    for level in range(1, side):
        for first in range(side):
            row, by_second, total = joint[level, first], sums[1, level], np.uint32(0)
            for second in range(side):
                by_second[second] += row[second]
                total += row[second]
            sums[0, level, first] = total
        for k in range(2):
            for other in range(1, side):
                counts[k, abs(level - other) * (side - 1) + min(level, other)] += sums[
                    k, level, other
                ]


@kernel
def list_cells(counts: Array, n_levels: int, cells: Array) -> int:
    """List the cells in use, and return their number."""
    counts[0], used = 0, 0
    for difference in range(n_levels):
        row = counts[difference * n_levels + 1 : (difference + 1) * n_levels + 1 - difference]
        any_count = np.uint32(0)
        for k in range(row.size):
            any_count |= row[k]
        for k in range(row.size if any_count else 0):
            cells[np.uint64(used)] = difference << 16 | k + 1
            used += row[k] != 0
    return used


@kernel
def count_sparse(
    levels: Array, spans: Array, offsets: Array, n_levels: int, counts: Array, cells: Array
) -> int:
    """Count all offsets' pairs, listing each cell as it is first used: best if few are."""
    counts[0], used = 1, 0  # so that it is never listed
    for offset in offsets:
        for span in range(len(spans)):
            for index in range(spans[span, 0], spans[span, 1]):
                level, other = levels[np.uint64(index)], levels[np.uint64(index + offset)]
                lower = np.int64(min(level, other))
                difference = np.int64(max(level, other)) - lower
                cell = np.uint64((difference * n_levels + lower) * (lower != 0))
                cells[np.uint64(used)] = difference << 16 | lower
                used += counts[cell] == 0
                counts[cell] += 1
    return used
