"""The co-occurrence features, from a matrix's marginals and three sums over its cells."""

from typing import NamedTuple

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import inline_kernel, kernel
from sktexture.kernels.texture.entropy import entropy_from_sum, n_log_n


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

N_FEATURES = len(FEATURES)
# The rows of `marginals`. A marginal's values that occur are listed in row LISTED + its own.
BY_SUM, BY_DIFFERENCE, BY_ROW, BY_COLUMN, LISTED = range(5)


class CellSums(NamedTuple):
    """Of all cells of a matrix: their total, the largest, their squares, and n log n."""

    total: int
    largest: int
    squares: float
    n_log_n: float


@kernel
def new_marginals(n_levels: int) -> Array:
    """Return empty `marginals`."""
    return np.zeros((2 * LISTED, 2 * n_levels + 2), np.int64)


@kernel
def difference_weights(n_levels: int) -> Array:
    """Tabulate, by |i - j|, the weights of the five inverse-difference features."""
    weights = np.zeros((5, n_levels))
    for k in range(n_levels):
        weights[0, k] = 1 / (1 + k)
        weights[1, k] = n_levels / (n_levels + k)
        weights[2, k] = 1 / (1 + k * k)
        weights[3, k] = n_levels**2 / (n_levels**2 + k * k)
        weights[4, k] = 1 / (k * k) if k else 0.0
    return weights


@inline_kernel
def pair_features(
    marginals: Array,
    lengths: tuple[int, int, int, int],
    n_pairs: int,
    cells: CellSums,
    weights: Array,
    out: Array,
) -> None:
    """Write `FEATURES` to `out`, and leave the marginals zero.

    `lengths` counts each marginal's listed values. A symmetric matrix lists no columns.
    """
    total, largest, squares, sum_n_log_n = cells
    inverses = _weighted_means(marginals, lengths[BY_DIFFERENCE], weights, n_pairs)
    sum_mean, sum_variance, shade, prominence = _moments(marginals, BY_SUM, lengths[0], n_pairs)
    difference_mean, difference_variance, _, _ = _moments(
        marginals, BY_DIFFERENCE, lengths[1], n_pairs
    )
    contrast = difference_variance + difference_mean**2
    gap, variance = 0.0, (sum_variance + contrast) / 4
    spreads = variance
    if lengths[BY_COLUMN]:
        row_mean, variance, _, _ = _moments(marginals, BY_ROW, lengths[BY_ROW], total)
        column_mean, other_variance, _, _ = _moments(marginals, BY_COLUMN, lengths[3], total)
        gap, spreads = row_mean - column_mean, np.sqrt(variance * other_variance)
    covariance = (sum_variance - contrast + gap**2) / 4
    correlation = covariance / spreads if spreads else 1.0
    sum_entropy = _take_entropy(marginals, BY_SUM, lengths[BY_SUM], n_pairs)
    difference_entropy = _take_entropy(marginals, BY_DIFFERENCE, lengths[BY_DIFFERENCE], n_pairs)
    of_rows = of_columns = _take_entropy(marginals, BY_ROW, lengths[BY_ROW], total)
    if lengths[BY_COLUMN]:
        of_columns = _take_entropy(marginals, BY_COLUMN, lengths[BY_COLUMN], total)
    joint_entropy, marginal_entropy = entropy_from_sum(sum_n_log_n, total), max(of_rows, of_columns)
    information = max(of_rows + of_columns - joint_entropy, 0.0)
    relative_information = -information / marginal_entropy if marginal_entropy else 0.0
    asm = squares / float(total) ** 2
    found = _Features(
        joint_maximum=largest / total,
        asm=asm,
        energy=np.sqrt(asm),
        entropy=joint_entropy,
        joint_average=(sum_mean + gap) / 2,
        joint_variance=variance,
        correlation=correlation,
        autocorrelation=covariance + (sum_mean / 2) ** 2 - (gap / 2) ** 2,
        information_correlation_1=relative_information,
        information_correlation_2=np.sqrt(1 - np.exp(-2 * information)),
        contrast=contrast,
        dissimilarity=difference_mean,
        difference_average=difference_mean,
        difference_variance=difference_variance,
        difference_entropy=difference_entropy,
        inverse_difference=inverses[0],
        inverse_difference_normalised=inverses[1],
        homogeneity=inverses[2],
        inverse_difference_moment_normalised=inverses[3],
        inverse_variance=inverses[4],
        sum_average=sum_mean,
        sum_variance=sum_variance,
        sum_entropy=sum_entropy,
        cluster_tendency=sum_variance,
        cluster_shade=shade,
        cluster_prominence=prominence,
    )
    for k in range(N_FEATURES):
        out[k] = found[k]


# These sums keep their order. Reordered, their last bit differs between a kernel that was just
# compiled and its cached copy, and so would the scores of a saved model.


@inline_kernel
def _weighted_means(marginals: Array, length: int, weights: Array, total: int) -> tuple[float, ...]:
    """Return the mean over the differences of each of the five rows of `weights`."""
    a = b = c = d = e = 0.0
    for place in range(length):
        k = np.uint64(marginals[LISTED + BY_DIFFERENCE, place])
        count = marginals[BY_DIFFERENCE, k]
        a, b = a + count * weights[0, k], b + count * weights[1, k]
        c, d = c + count * weights[2, k], d + count * weights[3, k]
        e += count * weights[4, k]
    return a / total, b / total, c / total, d / total, e / total


@inline_kernel
def _moments(marginals: Array, row: int, length: int, total: int) -> tuple[float, ...]:
    """Return a marginal's mean, and its central moments 2 to 4."""
    first = 0
    for place in range(length):
        k = marginals[LISTED + row, place]
        first += k * marginals[row, np.uint64(k)]
    mean = first / total
    second, third, fourth = 0.0, 0.0, 0.0
    for place in range(length):
        k = marginals[LISTED + row, place]
        deviation = k - mean
        term = marginals[row, np.uint64(k)] * deviation * deviation
        second += term
        third += term * deviation
        fourth += term * deviation * deviation
    return mean, second / total, third / total, fourth / total


@inline_kernel
def _take_entropy(marginals: Array, row: int, length: int, total: int) -> float:
    """Return a marginal's entropy, and empty it."""
    summed = 0.0
    for place in range(length):
        k = np.uint64(marginals[LISTED + row, place])
        summed += n_log_n(marginals[row, k])
        marginals[row, k] = 0
    return entropy_from_sum(summed, total)


@inline_kernel
def symmetric_cell(sums: CellSums, count: int, on_diagonal: int) -> CellSums:
    """Add unordered pairs: twice to one diagonal cell, or once to each of two cells."""
    return with_cell(sums, count << on_diagonal, 2 - on_diagonal)


@inline_kernel
def with_cell(sums: CellSums, entry: int, copies: int) -> CellSums:
    """Add so many cells of one entry."""
    return CellSums(
        sums.total + copies * entry,
        max(sums.largest, entry),
        sums.squares + copies * float(entry) ** 2,
        sums.n_log_n + copies * n_log_n(entry),
    )
