"""Features of the symmetric grey-level co-occurrence matrix (GLCM).

Only the cells that pairs fall in are visited, so the cost follows the pixels, not levels squared.
Every feature then comes from three short distributions and three sums over those cells.
"""

from typing import Any, NamedTuple

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import kernel
from sktexture.kernels.texture.entropy import entropy, entropy_from_sum, n_log_n
from sktexture.kernels.texture.grid import measure_spans
from sktexture.kernels.texture.pairs import MOST_DENSE_LEVELS, count_dense, count_sparse, list_cells


class _Features(NamedTuple):
    joint_maximum: float
    asm: float
    energy: float
    entropy: float
    joint_average: float
    joint_variance: float
    correlation: float
    autocorrelation: float
    information_correlation_1: float
    information_correlation_2: float
    contrast: float
    dissimilarity: float
    difference_average: float
    difference_variance: float
    difference_entropy: float
    inverse_difference: float
    inverse_difference_normalised: float
    homogeneity: float
    inverse_difference_moment_normalised: float
    inverse_variance: float
    sum_average: float
    sum_variance: float
    sum_entropy: float
    cluster_tendency: float
    cluster_shade: float
    cluster_prominence: float


FEATURES = _Features._fields
_N_FEATURES = len(FEATURES)
_CELLS_PER_PAIR = 8  # up to which it pays to count first, and then look for the cells in use


@kernel
def cooccurrence_features(
    levels: Array, spans: Array, parts: Array, offsets: Array, n_levels: int
) -> Array:
    """Return `FEATURES` for each part of the ROI and each row of `offsets`; NaN without pairs.

    The offsets of one row are counted into one matrix. There is one row, or one offset in each.
    """
    n_cells, (n_matrices, per_matrix) = n_levels**2 + 1, offsets.shape
    n_pixels, _ = measure_spans(spans)
    least_dense = n_cells // (_CELLS_PER_PAIR * per_matrix)
    least_dense = least_dense if n_levels <= MOST_DENSE_LEVELS else n_pixels + 1
    counts = np.zeros((2 if n_pixels >= least_dense else 1, n_cells), np.uint32)
    cells = np.empty(min(n_cells, n_pixels * per_matrix) + 1, np.uint32)
    weights, marginals = _difference_weights(n_levels), np.empty((3, 2 * n_levels + 1), np.int64)
    features, each = np.full((parts.size - 1, n_matrices, _N_FEATURES), np.nan), offsets.ravel()
    for part in range(parts.size - 1):
        part_spans = spans[parts[part] : parts[part + 1]]
        is_dense = measure_spans(part_spans)[0] >= least_dense
        for matrix in range(n_matrices):
            table = counts[matrix % len(counts)]
            if is_dense:
                for k in range(matrix * per_matrix, (matrix + 1) * per_matrix):
                    if k % 2 == 0:
                        count_dense(levels, part_spans, each[k : k + 2], n_levels, counts)
                for cell in range(n_cells if per_matrix > 1 else 0):
                    table[cell], counts[1, cell] = table[cell] + counts[1, cell], 0
                used = list_cells(table, n_levels, cells)
            else:
                used = count_sparse(levels, part_spans, offsets[matrix], n_levels, table, cells)
            _summarise(table, cells[:used], weights, marginals, features[part, matrix])
    return features


@kernel
def _difference_weights(n_levels: int) -> Array:
    """Tabulate, by |i - j|, the weights of the five inverse-difference features."""
    weights = np.zeros((5, n_levels))
    for k in range(n_levels):
        weights[0, k] = 1 / (1 + k)
        weights[1, k] = n_levels / (n_levels + k)
        weights[2, k] = 1 / (1 + k * k)
        weights[3, k] = n_levels**2 / (n_levels**2 + k * k)
        weights[4, k] = 1 / (k * k) if k else 0.0
    return weights


@kernel
def _summarise(counts: Array, cells: Array, weights: Array, marginals: Array, out: Array) -> None:
    """Write the features of one matrix to `out`, and leave `counts` zero."""
    n_levels = weights.shape[1]
    marginals[:] = 0
    by_level, by_sum = marginals[0, : n_levels + 1], marginals[1]
    by_difference = marginals[2, :n_levels]
    n_pairs, largest, squares, sum_n_log_n = 0, 0, 0.0, 0.0
    for cell in cells:
        difference, lower = np.uint64(cell >> 16), np.uint64(cell & 0xFFFF)
        index, higher = difference * np.uint64(n_levels) + lower, lower + difference
        count: Any = np.int64(counts[index])
        counts[index] = 0
        n_pairs += count
        by_level[higher] += count
        by_level[lower] += count
        by_sum[higher + lower] += count
        by_difference[difference] += count
        # The symmetric matrix holds a pair twice in one diagonal cell, or once in two cells.
        on_diagonal = int(difference == 0)
        entry, copies = count << on_diagonal, 2.0 - on_diagonal
        largest = max(largest, entry)
        squares += copies * float(entry) ** 2
        sum_n_log_n += copies * n_log_n(entry)
    if n_pairs == 0:
        return

    total, by_sum, by_difference = 2 * n_pairs, _trimmed(by_sum), _trimmed(by_difference)
    joint_entropy = entropy_from_sum(sum_n_log_n, total)
    marginal_entropy = entropy(by_level, total)
    information = max(2 * marginal_entropy - joint_entropy, 0.0)
    sum_mean, sum_variance, shade, prominence = moments(by_sum, n_pairs)
    difference_mean, difference_variance, _, _ = moments(by_difference, n_pairs)
    contrast = difference_variance + difference_mean**2
    variance, covariance = (sum_variance + contrast) / 4, (sum_variance - contrast) / 4
    asm = squares / float(total) ** 2
    correlation = covariance / variance if variance else 1.0
    relative_information = -information / marginal_entropy if marginal_entropy else 0.0
    inverses = _weighted_means(by_difference, weights, n_pairs)
    found = _Features(
        joint_maximum=largest / total,
        asm=asm,
        energy=np.sqrt(asm),
        entropy=joint_entropy,
        joint_average=sum_mean / 2,
        joint_variance=variance,
        correlation=correlation,
        autocorrelation=covariance + (sum_mean / 2) ** 2,
        information_correlation_1=relative_information,
        information_correlation_2=np.sqrt(1 - np.exp(-2 * information)),
        contrast=contrast,
        dissimilarity=difference_mean,
        difference_average=difference_mean,
        difference_variance=difference_variance,
        difference_entropy=entropy(by_difference, n_pairs),
        inverse_difference=inverses[0],
        inverse_difference_normalised=inverses[1],
        homogeneity=inverses[2],
        inverse_difference_moment_normalised=inverses[3],
        inverse_variance=inverses[4],
        sum_average=sum_mean,
        sum_variance=sum_variance,
        sum_entropy=entropy(by_sum, n_pairs),
        cluster_tendency=sum_variance,
        cluster_shade=shade,
        cluster_prominence=prominence,
    )
    for k in range(_N_FEATURES):
        out[k] = found[k]


@kernel
def _trimmed(counts: Array) -> Array:
    """Return the counts without their trailing zeros."""
    length = counts.size
    while not counts[length - 1]:
        length -= 1
    return counts[:length]


# These sums keep their order. Reordered, their last bit differs between a kernel that was just
# compiled and its cached copy, and so would the scores of a saved model.


@kernel
def _weighted_means(counts: Array, weights: Array, total: int) -> tuple[float, ...]:
    """Return the mean of each of the five rows of `weights`."""
    a = b = c = d = e = 0.0
    for k in range(counts.size):
        a, b = a + counts[k] * weights[0, k], b + counts[k] * weights[1, k]
        c, d = c + counts[k] * weights[2, k], d + counts[k] * weights[3, k]
        e += counts[k] * weights[4, k]
    return a / total, b / total, c / total, d / total, e / total


@kernel
def moments(counts: Array, total: int) -> tuple[float, float, float, float]:
    """Return the mean, and the central moments 2 to 4, of the index weighted by `counts`."""
    first = 0
    for k in range(counts.size):
        first += k * counts[k]
    mean = first / total
    second, third, fourth = 0.0, 0.0, 0.0
    for k in range(counts.size):
        deviation = k - mean
        term = counts[k] * deviation * deviation
        second += term
        third += term * deviation
        fourth += term * deviation * deviation
    return mean, second / total, third / total, fourth / total
