"""Features of a matrix that counts things by grey level and by size.

The things are runs, zones or pixels, and the size is a length, area, distance or dependence.
"""

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import inline_kernel, kernel
from sktexture.kernels.texture.entropy import entropy_from_sum, n_log_n

N_FEATURES = 17


@kernel
def matrix_features(matrix: Array, sizes: Array, n_pixels: int, out: Array) -> None:
    """Write the features of ``matrix[row, level]``, whose rows count things of the `sizes`.

    They are in IBSI's order: eight emphases, four non-uniformities, the percentage, two variances,
    the entropy and the energy.
    """
    n_rows, side = matrix.shape
    work = np.zeros(2 * side + n_rows + matrix.size + 1, np.int64)
    levels, by_level = work[:side], work[side : 2 * side]
    by_size, cells, used = work[2 * side : 2 * side + n_rows], work[2 * side + n_rows :], 0
    for level in range(side):
        levels[level] = level
    for row in range(n_rows):
        in_row = 0
        for level in range(side):
            cells[np.uint64(used)] = row << 16 | level
            used += matrix[row, level] != 0
            by_level[level] += matrix[row, level]
            in_row += matrix[row, level]
        by_size[row] = in_row
    cell_features(
        matrix, cells, used, levels, by_level, side, sizes, by_size, n_rows, n_pixels, out
    )


@inline_kernel
def cell_features(
    matrix: Array,
    cells: Array,
    used: int,
    levels: Array,
    by_level: Array,
    side: int,
    sizes: Array,
    by_size: Array,
    n_rows: int,
    n_pixels: int,
    out: Array,
) -> None:
    """Do the same from the marginals, and the `used` cells that are listed as row << 16 | column.

    Column k counts the level ``levels[k]``.
    """
    small = large = low = high = small_low = small_high = large_low = large_high = 0.0
    total, squares, sum_n_log_n = np.int64(0), 0.0, 0.0
    for place in range(used):
        cell = cells[place]
        at_row, at_level = np.uint64(cell >> 16), np.uint64(cell & 0xFFFF)
        count = np.int64(matrix[at_row, at_level])
        of_high, of_large = float(levels[at_level]) ** 2, float(sizes[at_row]) ** 2
        of_low, of_small = 1 / of_high, 1 / of_large
        small += count * of_small
        large += count * of_large
        low += count * of_low
        high += count * of_high
        small_low += count * of_small * of_low
        small_high += count * of_small * of_high
        large_low += count * of_large * of_low
        large_high += count * of_large * of_high
        squares += float(count) ** 2
        total += count
        sum_n_log_n += n_log_n(count)
    level_spread, level_variance = _spread(by_level, levels, side, total)
    size_spread, size_variance = _spread(by_size, sizes, n_rows, total)
    emphases = (small, large, low, high, small_low, small_high, large_low, large_high)
    for k in range(8):
        out[k] = emphases[k] / total
    out[8], out[9] = level_spread, level_spread / total
    out[10], out[11] = size_spread, size_spread / total
    out[12], out[13], out[14] = total / n_pixels, level_variance, size_variance
    out[15], out[16] = entropy_from_sum(sum_n_log_n, total), squares / float(total) ** 2


@inline_kernel
def _spread(counts: Array, values: Array, length: int, total: int) -> tuple[float, float]:
    """Return a marginal's non-uniformity and variance."""
    first, squares = 0, 0.0
    for k in range(length):
        first += values[k] * counts[k]
        squares += float(counts[k]) ** 2
    mean, variance = first / total, 0.0
    for k in range(length):
        variance += counts[k] * (values[k] - mean) ** 2
    return squares / total, variance / total
