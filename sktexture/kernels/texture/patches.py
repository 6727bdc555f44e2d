"""Texture of a patch of pixels, by plain loops whose cost follows its pixels and not the levels.

A patch is one window of a map, or a whole ROI under rules that the vectorised kernels lack. Its
levels are numbered as they appear, and these ranks stand on a flat array with a border of 0.
"""

from typing import Any, NamedTuple

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import inline_kernel, kernel
from sktexture.kernels.texture.level_matrices import N_FEATURES, cell_features
from sktexture.kernels.texture.neighbourhoods import (
    AHEAD,
    ALIKE,
    BEHIND,
    PRESENT,
    look_around,
    tone_features,
)
from sktexture.kernels.texture.pair_formulas import (
    BY_COLUMN,
    BY_DIFFERENCE,
    BY_ROW,
    BY_SUM,
    LISTED,
    CellSums,
    pair_features,
    symmetric_cell,
    with_cell,
)
from sktexture.kernels.texture.pair_formulas import N_FEATURES as N_PAIR_FEATURES

_CELLS_PER_PIXEL = 2  # up to which it pays to count first, and then look for the cells in use
_FINEST_WEIGHT = 2.0**46  # weights become whole numbers, so that all counts together are this


class Patch(NamedTuple):
    """The `ranks`, the index of each of the patch's pixels among them, and each rank's level."""

    ranks: Array
    places: Array
    level_of: Array
    shape: tuple[int, int, int]
    levels: Array  # like the ranks: each pixel's own level
    so_far: Array  # like the ranks: how many pixels of its run come before each


class Tally(NamedTuple):
    """Room to count in. `table`, `by_level` and `by_size` are zero between uses."""

    table: Array
    cells: Array
    by_level: Array
    by_size: Array
    sizes: Array
    one: Array  # the features of one matrix


@inline_kernel
def _whole_weight(weights: Array, k: int, n_pixels: int) -> int:
    """Return what a direction's count is multiplied by. Without weights, that is 1."""
    return int(weights[k] / weights.sum() * _FINEST_WEIGHT / n_pixels + 0.5) if weights.size else 1


@inline_kernel
def _count(table: Array, cells: Array, used: int, row: int, column: int, weight: int) -> int:
    """Add to a cell, and list it if it is new. Return how many are listed."""
    cells[np.uint64(used)] = row << 16 | column
    is_new = table[np.uint64(row), np.uint64(column)] == 0
    table[np.uint64(row), np.uint64(column)] += weight
    return used + (is_new & (weight != 0))


@inline_kernel
def _count_pairs(
    patch: Patch,
    n_pixels: int,
    n_ranks: int,
    offset: int,
    weight: int,
    is_symmetric: bool,
    tally: Tally,
    used: int,
) -> int:
    """Add an offset's pairs to the table. Return how many cells are then listed."""
    ranks, places, table, cells = patch.ranks, patch.places, tally.table, tally.cells
    if n_ranks**2 > _CELLS_PER_PIXEL * n_pixels:
        for k in range(n_pixels):
            row, column = _pair(ranks, places[k], offset, is_symmetric)
            used = _count(table, cells, used, row, column, weight * (column != 0))
        return used
    # With few levels it is quicker to count first, and then look for the cells in use.
    for k in range(n_pixels):
        row, column = _pair(ranks, places[k], offset, is_symmetric)
        table[np.uint64(row), np.uint64(column)] += weight
    used = 0
    for row in range(1, n_ranks + 1):
        table[np.uint64(row), 0] = 0
        used = _list_row(table, cells, used, row, row if is_symmetric else n_ranks)
    return used


@inline_kernel
def _pair(ranks: Array, at: int, offset: int, is_symmetric: bool) -> tuple[Any, Any]:
    row, column = np.int64(ranks[np.uint64(at)]), np.int64(ranks[np.uint64(at + offset)])
    return (max(row, column), min(row, column)) if is_symmetric else (row, column)


@inline_kernel
def _list_row(table: Array, cells: Array, used: int, row: int, last: int) -> int:
    for column in range(1, last + 1):
        cells[np.uint64(used)] = row << 16 | column
        used += table[np.uint64(row), np.uint64(column)] != 0
    return used


@inline_kernel
def _add_to(marginals: Array, row: int, value: int, count: int, length: int) -> int:
    marginals[LISTED + row, np.uint64(length)] = value
    is_new = marginals[row, np.uint64(value)] == 0
    marginals[row, np.uint64(value)] += count
    return length + is_new


@kernel
def patch_cooccurrence(
    patch: Patch,
    n_pixels: int,
    n_ranks: int,
    offsets: Array,
    weights: Array,
    is_symmetric: bool,
    tally: Tally,
    marginals: Array,
    by_difference: Array,
    out: Array,
) -> int:
    """Write the mean features of the offsets that have pairs, and count those.

    With `weights`, all offsets go into one matrix.
    """
    level_of, table, cells, one = patch.level_of, tally.table, tally.cells, tally.one
    n_matrices = used = 0
    for k in range(N_PAIR_FEATURES):
        out[k] = 0
    for k in range(offsets.size):
        weight = _whole_weight(weights, k, n_pixels)
        used = _count_pairs(patch, n_pixels, n_ranks, offsets[k], weight, is_symmetric, tally, used)
        if not used or k + 1 < weights.size:
            continue
        sums, n_pairs = CellSums(0, 0, 0.0, 0.0), 0
        n_sums = n_differences = n_rows = n_columns = 0
        for place in range(used):
            row, column = np.uint64(cells[place] >> 16), np.uint64(cells[place] & 0xFFFF)
            count, a, b = table[row, column], level_of[row], level_of[column]
            table[row, column], n_pairs = 0, n_pairs + count
            n_sums = _add_to(marginals, BY_SUM, a + b, count, n_sums)
            n_differences = _add_to(marginals, BY_DIFFERENCE, abs(a - b), count, n_differences)
            n_rows = _add_to(marginals, BY_ROW, a, count, n_rows)
            if is_symmetric:
                n_rows = _add_to(marginals, BY_ROW, b, count, n_rows)
                sums = symmetric_cell(sums, count, int(a == b))
            else:
                n_columns = _add_to(marginals, BY_COLUMN, b, count, n_columns)
                sums = with_cell(sums, count, 1)
        lengths = n_sums, n_differences, n_rows, n_columns
        pair_features(marginals, lengths, n_pairs, sums, by_difference, one)
        for feature in range(N_PAIR_FEATURES):
            out[feature] += one[feature]
        n_matrices, used = n_matrices + 1, 0
    for k in range(N_PAIR_FEATURES):
        out[k] /= n_matrices
    return n_matrices


@kernel
def patch_maximal_correlation(
    patch: Patch,
    n_pixels: int,
    n_ranks: int,
    offsets: Array,
    weights: Array,
    is_symmetric: bool,
    tally: Tally,
) -> float:
    """Return Haralick's maximal correlation coefficient, averaged as the other features are.

    It is the second singular value of p(i, j) over the root of p(i) p(j).
    """
    summed, n_matrices, used = 0.0, 0, 0
    for k in range(offsets.size):
        weight = _whole_weight(weights, k, n_pixels)
        used = _count_pairs(patch, n_pixels, n_ranks, offsets[k], weight, is_symmetric, tally, used)
        if not used or k + 1 < weights.size:
            continue
        matrix, sums = np.zeros((n_ranks, n_ranks)), np.zeros((2, n_ranks))
        for cell in tally.cells[:used]:
            row, column = cell >> 16, cell & 0xFFFF
            for _ in range(1 + is_symmetric):
                count = tally.table[cell >> 16, cell & 0xFFFF]
                matrix[row - 1, column - 1] += count
                sums[0, row - 1] += count
                sums[1, column - 1] += count
                row, column = column, row
            tally.table[cell >> 16, cell & 0xFFFF] = 0
        for row in range(n_ranks):
            for column in range(n_ranks):
                if matrix[row, column]:
                    matrix[row, column] /= np.sqrt(sums[0, row] * sums[1, column])
        if n_ranks > 1:
            squares = (
                np.linalg.eigvalsh(matrix) ** 2
                if is_symmetric
                else np.linalg.eigvalsh(matrix @ matrix.T)
            )
            first = second = 0.0
            for square in squares:
                first, second = max(first, square), max(second, min(first, square))
            summed += np.sqrt(second)
        n_matrices, used = n_matrices + 1, 0
    return summed / n_matrices


@inline_kernel
def _describe(
    patch: Patch, n_ranks: int, tally: Tally, used: int, n_pixels: int, out: Array
) -> None:
    """Write the features of a table of things by size less 1 and by rank, and empty it."""
    table, cells, by_level, by_size = tally.table, tally.cells, tally.by_level, tally.by_size
    n_rows = 0
    for place in range(used):
        row, column = np.uint64(cells[place] >> 16), np.uint64(cells[place] & 0xFFFF)
        by_size[row] += table[row, column]
        by_level[column] += table[row, column]
        n_rows = max(n_rows, (cells[place] >> 16) + 1)
    levels, side = patch.level_of, n_ranks + 1
    cell_features(
        table, cells, used, levels, by_level, side, tally.sizes, by_size, n_rows, n_pixels, out
    )
    for place in range(used):
        row, column = np.uint64(cells[place] >> 16), np.uint64(cells[place] & 0xFFFF)
        table[row, column] = by_size[row] = by_level[column] = 0


@kernel
def _shares_a_line(patch: Patch, n_pixels: int, step: Array) -> bool:
    """Whether any two of the pixels lie on one line along a step of -1, 0 and 1."""
    _, height, width = patch.shape
    offset = (step[0] * height + step[1]) * width + step[2]
    lines = set([-1])  # noqa: C405 (no line is -1; it gives numba the type)
    for k in range(n_pixels):
        if patch.ranks[patch.places[k] + offset]:
            return True
    for k in range(n_pixels):
        place = patch.places[k]
        z, y, x = place // (height * width), place // width % height, place % width
        along = z * step[0] if step[0] else y * step[1] if step[1] else x * step[2]
        line = 0
        for position in (z - along * step[0], y - along * step[1], x - along * step[2]):
            line = line << 20 | position + (1 << 19)
        lines.add(line)
    return len(lines) <= n_pixels


@inline_kernel
def _count_runs(
    ranks: Array,
    places: Array,
    n_pixels: int,
    offset: int,
    weight: int,
    so_far: Array,
    table: Array,
) -> int:
    """Count each run at its last pixel, without a branch. Return the longest length."""
    longest = 0
    for pixel in range(n_pixels):
        at, before = np.uint64(places[pixel]), np.uint64(places[pixel] - offset)
        rank, after = ranks[at], np.uint64(places[pixel] + offset)
        further = (so_far[before] + 1) & -np.int64(ranks[before] == rank)
        table[np.uint64(further), rank] += weight & -np.int64(ranks[after] != rank)
        so_far[at], longest = further, max(longest, further)
    return longest + 1


@kernel
def patch_runs(
    patch: Patch,
    n_pixels: int,
    n_ranks: int,
    steps: Array,
    offsets: Array,
    weights: Array,
    as_pyradiomics: bool,
    tally: Tally,
    out: Array,
) -> None:
    """Write the mean run length features. PyRadiomics skips a direction without two in line."""
    ranks, places, table, cells, one = (
        patch.ranks,
        patch.places,
        tally.table,
        tally.cells,
        tally.one,
    )
    so_far = patch.so_far
    n_matrices = longest = copies = 0
    for k in range(N_FEATURES):
        out[k] = 0
    for k in range(offsets.size):
        offset, weight, has_pair = offsets[k], _whole_weight(weights, k, n_pixels), False
        for pixel in range(n_pixels if as_pyradiomics else 0):
            has_pair = ranks[np.uint64(places[pixel] + offset)] != 0
            if has_pair:
                break
        if not as_pyradiomics or has_pair or _shares_a_line(patch, n_pixels, steps[k]):
            copies += weight
            longest = max(
                longest, _count_runs(ranks, places, n_pixels, offset, weight, so_far, table)
            )
        if not copies or k + 1 < weights.size:
            continue
        used = 0
        for row in range(longest):
            used = _list_row(table, cells, used, row, n_ranks)
        _describe(patch, n_ranks, tally, used, n_pixels * copies, one)
        if weights.size:  # the two non-uniformities that are not normalised grow with the counts
            unit = _FINEST_WEIGHT / n_pixels / weights.sum()
            one[8], one[10] = one[8] / unit, one[10] / unit
        for feature in range(N_FEATURES):
            out[feature] += one[feature]
        n_matrices, longest, copies = n_matrices + 1, 0, 0
    for k in range(N_FEATURES):
        out[k] /= n_matrices


@kernel
def patch_zones(
    patch: Patch,
    n_pixels: int,
    n_ranks: int,
    offsets: Array,
    tally: Tally,
    found: Array,
    out: Array,
) -> None:
    """Write the size zone features. The patch's ranks are wiped as their zones are `found`."""
    ranks, places, table, cells, used = patch.ranks, patch.places, tally.table, tally.cells, 0
    for pixel in range(n_pixels):
        found[0] = places[pixel]
        rank = ranks[np.uint64(found[0])]
        if rank:
            ranks[np.uint64(found[0])], size, done = 0, 1, 0
            while done < size:
                for k in range(offsets.size):
                    for other in (
                        found[np.uint64(done)] + offsets[k],
                        found[np.uint64(done)] - offsets[k],
                    ):
                        if ranks[np.uint64(other)] == rank:
                            ranks[np.uint64(other)], found[np.uint64(size)] = 0, other
                            size += 1
                done += 1
            used = _count(table, cells, used, size - 1, np.int64(rank), 1)
    _describe(patch, n_ranks, tally, used, n_pixels, out)


@kernel
def patch_dependence(
    patch: Patch,
    n_pixels: int,
    n_ranks: int,
    offsets: Array,
    tolerance: int,
    tally: Tally,
    around: Array,
    out: Array,
) -> None:
    """Write the dependence features, for neighbours whose level is within the tolerance."""
    levels, places, used = patch.levels, patch.places, 0
    if not tolerance:
        look_around(levels, places[0], places[n_pixels - 1] + 1, offsets, around)
    for at in places[:n_pixels]:
        alike: Any = 0 if tolerance else np.int64(around[ALIKE, np.uint64(at - places[0])])
        for k in range(offsets.size if tolerance else 0):
            for other in (levels[at + offsets[k]], levels[at - offsets[k]]):
                alike += (other != 0) & (abs(np.int64(other) - np.int64(levels[at])) <= tolerance)
        used = _count(tally.table, tally.cells, used, alike, np.int64(patch.ranks[at]), 1)
    _describe(patch, n_ranks, tally, used, n_pixels, out)


@kernel
def patch_tones(
    patch: Patch,
    n_pixels: int,
    n_ranks: int,
    offsets: Array,
    as_pyradiomics: bool,
    around: Array,
    sums: Array,
    out: Array,
) -> None:
    """Write the tone difference features. `sums` is room for three rows of a value per rank."""
    ranks, places, level_of, n_valid, n_present = patch.ranks, patch.places, patch.level_of, 0, 0
    for rank in range(n_ranks + 1):
        sums[1, rank] = sums[2, rank] = 0
    levels, first = patch.levels, places[0]
    fits = level_of[1 : n_ranks + 1].max() * offsets.size < 2**16  # in a vector's lanes
    if fits:
        look_around(levels, first, places[n_pixels - 1] + 1, offsets, around)
    for at in places[:n_pixels]:
        present: Any = 0
        summed: Any = 0
        here = np.uint64(at - first)
        if fits:
            present, summed = (
                np.int64(around[PRESENT, here]),
                np.int64(around[AHEAD, here]) + np.int64(around[BEHIND, here]),
            )
        for k in range(0 if fits else offsets.size):
            ahead, behind = np.int64(levels[at + offsets[k]]), np.int64(levels[at - offsets[k]])
            present, summed = present + (ahead != 0) + (behind != 0), summed + ahead + behind
        if present or as_pyradiomics:
            own, n_valid = ranks[np.uint64(at)], n_valid + 1
            sums[1, own] += 1
            sums[2, own] += abs(level_of[own] * present - summed) / max(present, 1)
    for rank in range(1, n_ranks + 1):
        if sums[1, rank]:
            sums[0, n_present], sums[1, n_present] = level_of[rank], sums[1, rank]
            sums[2, n_present], n_present = sums[2, rank], n_present + 1
    out[:] = np.nan
    if n_valid:
        tone_features(sums[0], sums[1], sums[2], n_present, n_valid, as_pyradiomics, out)
