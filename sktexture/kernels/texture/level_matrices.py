"""Features of a matrix that counts things by grey level and by size.

The things are runs, zones or pixels, and the size is a length, area, distance or dependence.
"""

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import kernel
from sktexture.kernels.texture.entropy import entropy_from_sum, n_log_n

N_FEATURES = 17


@kernel
def sparse_features(levels: Array, sizes: Array, counts: Array, n_pixels: int, out: Array) -> None:
    """Write the features of the matrix that has `counts` in the cells (`levels`, `sizes`).

    They are in IBSI's order: eight emphases, four non-uniformities, the percentage, two variances,
    the entropy and the energy.
    """
    by_level, by_size = np.zeros(levels.max() + 1, np.int64), np.zeros(sizes.max() + 1, np.int64)
    total, sum_n_log_n = 0, 0.0
    out[:] = 0
    for k in range(counts.size):
        count, high, large = counts[k], float(levels[k]) ** 2, float(sizes[k]) ** 2
        low, small = 1 / high, 1 / large
        out[0] += count * small
        out[1] += count * large
        out[2] += count * low
        out[3] += count * high
        out[4] += count * small * low
        out[5] += count * small * high
        out[6] += count * large * low
        out[7] += count * large * high
        out[16] += float(count) ** 2
        by_level[levels[k]] += count
        by_size[sizes[k]] += count
        total += count
        sum_n_log_n += n_log_n(count)
    for k in range(8):
        out[k] /= total
    out[8], out[13] = _spread(by_level, total)
    out[10], out[14] = _spread(by_size, total)
    out[9], out[11] = out[8] / total, out[10] / total
    out[12] = total / n_pixels
    out[15] = entropy_from_sum(sum_n_log_n, total)
    out[16] /= float(total) ** 2


@kernel
def dense_features(matrix: Array, n_pixels: int, out: Array) -> None:
    """Write the features of ``matrix[size, level]``, whose row 0 is empty."""
    cells = np.empty((3, matrix.size + 1), np.int64)
    used = 0
    for size in range(1, len(matrix)):
        for level in range(1, matrix.shape[1]):
            cells[0, used], cells[1, used], cells[2, used] = level, size, matrix[size, level]
            used += matrix[size, level] != 0
    sparse_features(cells[0, :used], cells[1, :used], cells[2, :used], n_pixels, out)


@kernel
def _spread(marginal: Array, total: int) -> tuple[float, float]:
    """Return a marginal's non-uniformity and variance."""
    first, squares = 0, 0.0
    for k in range(marginal.size):
        first += k * marginal[k]
        squares += float(marginal[k]) ** 2
    mean, variance = first / total, 0.0
    for k in range(marginal.size):
        if marginal[k]:
            variance += marginal[k] * (k - mean) ** 2
    return squares / total, variance / total
