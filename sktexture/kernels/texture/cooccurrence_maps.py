"""GLCM features in a sliding window, updated by one column of pairs per step."""

from functools import reduce

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import inline_kernel, kernel, vector_kernel
from sktexture.kernels.texture.entropy import n_log_n

MAP_FEATURES = (
    "asm",
    "energy",
    "entropy",
    "contrast",
    "dissimilarity",
    "homogeneity",
    "correlation",
)
_ASM, _ENERGY, _ENTROPY, _CONTRAST, _CORRELATION = 0, 1, 2, 3, 6
_N_TERMS = 5


def window_maps(
    levels: Array, window: int, step_sets: list[Array], n_levels: int, wanted: Array
) -> Array:
    """Return the `wanted` indices of `MAP_FEATURES` for each top left corner of a window.

    Each set of (row, column) steps is counted into one matrix, and the sets' features are averaged.
    Level 0 is counted like any other: discard the windows that are not `whole_windows`.
    """
    maps = np.zeros((wanted.size, *(side - window + 1 for side in levels.shape)))
    for steps in step_sets:
        _add_features(levels, window, steps, n_levels, wanted, 1 / len(step_sets), maps)
    return maps


def whole_windows(inside: Array, window: int) -> Array:
    """Mark the top left corners of the windows that lie inside the ROI."""
    for _ in range(2):
        count = max(len(inside) - window + 1, 0)
        inside = reduce(np.logical_and, (inside[k : k + count] for k in range(window))).T
    return inside


@vector_kernel
def _add_features(
    levels: Array,
    window: int,
    steps: Array,
    n_levels: int,
    wanted: Array,
    share: float,
    maps: Array,
) -> None:
    width, n_corners = levels.shape[1], maps.shape[2]
    heights, widths = window - np.abs(steps[:, 0]), window - np.abs(steps[:, 1])
    n_pairs = (heights * widths).sum()
    counts, gains = _empty_counts(n_levels, n_pairs)
    # A slot holds one row of one step's pairs. By window position: the cell of the pair that leaves
    # as the window moves on, and of the one that enters.
    slot_widths, first_slots = np.repeat(widths, heights), np.cumsum(heights) - heights
    leaving = np.zeros((width, slot_widths.size), np.uint32)
    entering, cells = np.zeros_like(leaving), np.zeros(width + window, np.uint32)
    running = np.empty((2, leaving.size))
    terms = np.zeros((len(steps), window, _N_TERMS, width))
    column_sums = np.zeros((len(steps), _N_TERMS, width))
    sums, cell_sums = np.empty((_N_TERMS, width)), np.empty((2, n_corners))
    for top in range(1 - window, maps.shape[1]):
        for s in range(len(steps)):
            row = top + heights[s] - 1
            if row >= 0:
                slot = row % heights[s]
                _pair_terms(levels, row, steps[s], cells, terms[s, slot], column_sums[s])
                slot, ahead = first_slots[s] + slot, cells[widths[s] :]
                for k in range(width):
                    leaving[k, np.uint64(slot)], entering[k, np.uint64(slot)] = cells[k], ahead[k]
        if top < 0:
            continue
        sums[:] = 0
        for s in range(len(steps)):
            _add_shifted(sums.ravel(), column_sums[s].ravel(), widths[s])
        _slide(leaving, entering, slot_widths, counts, gains.ravel(), running, cell_sums)
        for k in range(wanted.size):
            _add_feature(wanted[k], sums, cell_sums, n_pairs, share, maps[k, top])


@inline_kernel
def _add_feature(
    feature: int, sums: Array, cell_sums: Array, n_pairs: int, share: float, out: Array
) -> None:
    total = 2.0 * n_pairs
    if feature == _ASM:
        _add(out, cell_sums[0], share / total**2)
    elif feature == _ENERGY:
        for k in range(out.size):
            out[k] += np.sqrt(cell_sums[0, k]) * (share / total)
    elif feature == _ENTROPY:
        most, flat, scale = n_log_n(2 * n_pairs), total**2, share / total
        for k in range(out.size):
            out[k] += (most - cell_sums[1, k]) * (scale * (cell_sums[0, k] < flat))
    elif feature == _CORRELATION:
        for k in range(out.size):
            along, across = n_pairs * sums[4, k] - sums[3, k] ** 2, n_pairs * sums[0, k]
            flat = 1.0 * (across == 0)
            out[k] += share * (along - across + flat) / (along + across + flat)
    else:
        _add(out, sums[feature - _CONTRAST, : out.size], share / n_pairs)


@vector_kernel
def _pair_terms(
    levels: Array, row: int, step: Array, cells: Array, terms: Array, column_sums: Array
) -> None:
    """Replace the oldest row of pairs by those whose box starts in `row`.

    For levels i and j the terms are (i - j)^2, |i - j|, 1 / (1 + (i - j)^2), i + j and (i + j)^2.
    """
    down, right = abs(step[0]), abs(step[1])
    rising = step[0] * step[1] < 0
    first = levels[row, right if rising else 0 :]
    second = levels[row + down, 0 if rising else right :]
    n_pairs = levels.shape[1] - right
    _add(column_sums.ravel(), terms.ravel(), -1.0)
    for k in range(n_pairs):
        higher, lower = np.int32(max(first[k], second[k])), np.int32(min(first[k], second[k]))
        cells[k] = (higher * (higher + 1) >> 1) + lower
        terms[1, k] = higher - lower
        terms[3, k] = higher + lower
    for k in range(n_pairs):
        terms[0, k] = terms[1, k] ** 2
        terms[2, k] = 1 / (1 + terms[0, k])
    for k in range(n_pairs):
        terms[4, k] = terms[3, k] ** 2
    _add(column_sums.ravel(), terms.ravel(), 1.0)


@inline_kernel
def _add(target: Array, source: Array, factor: float) -> None:
    for k in range(source.size):
        target[k] += factor * source[k]


@inline_kernel
def _add_shifted(target: Array, source: Array, count: int) -> None:
    """Add the sums of `count` neighbours. Rows run into each other, but their ends are not used."""
    for shift in range(0, count - 3, 4):
        a, b, c, d = source[shift:], source[shift + 1 :], source[shift + 2 :], source[shift + 3 :]
        for k in range(d.size):
            target[k] += a[k] + b[k] + c[k] + d[k]
    for shift in range(count // 4 * 4, count):
        _add(target, source[shift:], 1.0)


@kernel
def _empty_counts(n_levels: int, n_pairs: int) -> tuple[Array, Array]:
    """Return a triangle of counts, and what one more pair adds to the sums of n^2 and n log n.

    A diagonal cell gains 2 per pair where the others gain 1 twice. Its count starts at `n_pairs`,
    so that one table serves both.
    """
    counts = np.zeros((n_levels + 1) * (n_levels + 2) // 2, np.uint32)
    for level in range(n_levels + 1):
        counts[level * (level + 3) // 2] = n_pairs
    gains = np.empty((2 * n_pairs, 2))
    for n in range(n_pairs):
        gains[n, 0], gains[n_pairs + n, 0] = 4 * n + 2, 8 * n + 4
        gains[n, 1] = 2 * (n_log_n(n + 1) - n_log_n(n))
        gains[n_pairs + n, 1] = n_log_n(2 * n + 2) - n_log_n(2 * n)
    return counts, gains


@kernel
def _slide(
    leaving: Array,
    entering: Array,
    slot_widths: Array,
    counts: Array,
    gain: Array,
    running: Array,
    cell_sums: Array,
) -> None:
    """Write the sums of n^2 and n log n over the matrix of each window in a row of windows."""
    n_slots, last = slot_widths.size, cell_sums.shape[1] - 1
    squares, logs = 0.0, 0.0
    for slot in range(n_slots):
        for column in range(slot_widths[slot]):
            square, log = _enter(counts, gain, leaving[column, slot])
            squares, logs = squares + square, logs + log
    old, new = leaving.ravel(), entering.ravel()
    for k in range(last * n_slots):  # one flat loop is much faster than one per window
        running[0, k], running[1, k] = squares, logs
        lost_square, lost_log = _leave(counts, gain, old[k])
        square, log = _enter(counts, gain, new[k])
        squares, logs = squares + (square - lost_square), logs + (log - lost_log)
    for left in range(last):
        at = np.uint64(left * n_slots)
        cell_sums[0, left], cell_sums[1, left] = running[0, at], running[1, at]
    cell_sums[0, last], cell_sums[1, last] = squares, logs
    for slot in range(n_slots):
        for column in range(slot_widths[slot]):
            _leave(counts, gain, leaving[last + column, slot])


@inline_kernel
def _enter(counts: Array, gain: Array, cell: int) -> tuple[float, float]:
    before = np.int64(counts[cell])
    counts[cell] = before + 1
    return gain[np.uint64(2 * before)], gain[np.uint64(2 * before + 1)]


@inline_kernel
def _leave(counts: Array, gain: Array, cell: int) -> tuple[float, float]:
    after = np.int64(counts[cell]) - 1
    counts[cell] = after
    return gain[np.uint64(2 * after)], gain[np.uint64(2 * after + 1)]
