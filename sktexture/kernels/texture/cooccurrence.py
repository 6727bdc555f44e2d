"""Features of the symmetric grey-level co-occurrence matrix (GLCM).

Only the cells that pairs fall in are visited, so the cost follows the pixels, not levels squared.
Every feature then comes from three short distributions and three sums over those cells.
"""

from typing import Any, NamedTuple

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import kernel
from sktexture.kernels.texture.entropy import entropy, entropy_from_sum, n_log_n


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
_LONG_SPAN = 128  # from here on it pays to compute the cells with vectors first


@kernel
def cooccurrence_features(
    levels: Array, spans: Array, parts: Array, offsets: Array, n_levels: int
) -> Array:
    """Return `FEATURES` for each part of the ROI and each row of `offsets`; NaN without pairs.

    The offsets of one row are counted into one matrix.
    """
    lengths = spans[:, 1] - spans[:, 0]
    counts = np.zeros((n_levels + 1) ** 2, np.uint32)
    cells = np.empty(min(counts.size, lengths.sum() * offsets.shape[1]) + 1, np.uint32)
    weights = _difference_weights(n_levels)
    features = np.full((parts.size - 1, len(offsets), _N_FEATURES), np.nan)
    for part in range(parts.size - 1):
        own = slice(parts[part], parts[part + 1])
        dense = lengths[own].sum() * offsets.shape[1] > counts.size
        for matrix in range(len(offsets)):
            if dense:
                used = _count_dense(levels, spans[own], offsets[matrix], n_levels, counts, cells)
            else:
                used = _count_sparse(levels, spans[own], offsets[matrix], n_levels, counts, cells)
            _summarise(counts, cells[:used], weights, features[part, matrix])
    return features


# Both ways of counting leave each unordered pair in counts[higher * (n_levels + 1) + lower],
# list the cells used as (higher << 16) | lower, and return the length of that list.


@kernel
def _count_dense(
    levels: Array, spans: Array, offsets: Array, n_levels: int, counts: Array, cells: Array
) -> int:
    """Count ordered pairs, then fold the matrix: best with many pairs per cell."""
    side = n_levels + 1
    indices = np.empty((spans[:, 1] - spans[:, 0]).max(), np.uint32)
    for offset in offsets:
        for span in range(len(spans)):
            start, stop = spans[span, 0], spans[span, 1]
            first, second = levels[start:stop], levels[start + offset : stop + offset]
            if first.size < _LONG_SPAN:
                for k in range(first.size):
                    counts[np.uint64(first[k] * side + second[k])] += 1
                continue
            for k in range(first.size):
                indices[k] = np.uint32(first[k]) * np.uint32(side) + second[k]
            # Neighbours often share a cell, and each would wait for the last: go by quarters.
            quarter = first.size // 4
            for k in range(quarter):
                for lane in range(4):
                    counts[indices[np.uint64(lane * quarter + k)]] += 1
            for k in range(4 * quarter, first.size):
                counts[indices[np.uint64(k)]] += 1
    used = 0
    for higher in range(1, side):
        for lower in range(higher + 1):
            cell, twin = np.uint64(higher * side + lower), np.uint64(lower * side + higher)
            if lower < higher:
                counts[cell] += counts[twin]
                counts[twin] = 0
            cells[np.uint64(used)] = (higher << 16) | lower
            used += counts[cell] != 0
    return used


@kernel
def _count_sparse(
    levels: Array, spans: Array, offsets: Array, n_levels: int, counts: Array, cells: Array
) -> int:
    """Note each cell as it is first used: best when most cells stay empty."""
    used = 0
    for offset in offsets:
        for span in range(len(spans)):
            for index in range(spans[span, 0], spans[span, 1]):
                first, second = levels[np.uint64(index)], levels[np.uint64(index + offset)]
                higher, lower = np.int64(max(first, second)), np.int64(min(first, second))
                cell = np.uint64(higher * (n_levels + 1) + lower)
                cells[np.uint64(used)] = (higher << 16) | lower
                used += counts[cell] == 0
                counts[cell] += 1
    return used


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
def _summarise(counts: Array, cells: Array, weights: Array, out: Array) -> None:
    """Write the features of one matrix to `out`, and leave `counts` zero."""
    n_levels = weights.shape[1]
    by_level = np.zeros(n_levels + 1, np.int64)
    by_sum = np.zeros(2 * n_levels + 1, np.int64)
    by_difference = np.zeros(n_levels, np.int64)
    n_pairs, largest, squares, sum_n_log_n = 0, 0, 0.0, 0.0
    for cell in cells:
        higher, lower = np.uint64(cell >> 16), np.uint64(cell & 0xFFFF)
        index = higher * np.uint64(n_levels + 1) + lower
        count: Any = np.int64(counts[index])
        counts[index] = 0
        if lower == 0:  # the neighbour lies outside the ROI
            continue
        n_pairs += count
        by_level[higher] += count
        by_level[lower] += count
        by_sum[higher + lower] += count
        by_difference[higher - lower] += count
        # The symmetric matrix holds a pair twice in one diagonal cell, or once in two cells.
        entry, copies = (2 * count, 1) if higher == lower else (count, 2)
        largest = max(largest, entry)
        squares += copies * float(entry) ** 2
        sum_n_log_n += copies * n_log_n(entry)
    if n_pairs == 0:
        return

    total = 2 * n_pairs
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
        inverse_difference=_weighted_sum(by_difference, weights[0]) / n_pairs,
        inverse_difference_normalised=_weighted_sum(by_difference, weights[1]) / n_pairs,
        homogeneity=_weighted_sum(by_difference, weights[2]) / n_pairs,
        inverse_difference_moment_normalised=_weighted_sum(by_difference, weights[3]) / n_pairs,
        inverse_variance=_weighted_sum(by_difference, weights[4]) / n_pairs,
        sum_average=sum_mean,
        sum_variance=sum_variance,
        sum_entropy=entropy(by_sum, n_pairs),
        cluster_tendency=sum_variance,
        cluster_shade=shade,
        cluster_prominence=prominence,
    )
    for k in range(_N_FEATURES):
        out[k] = found[k]


# These sums keep their order. Reordered, their last bit differs between a kernel that was just
# compiled and its cached copy, and so would the scores of a saved model.


@kernel
def _weighted_sum(counts: Array, weights: Array) -> float:
    summed = 0.0
    for k in range(counts.size):
        summed += counts[k] * weights[k]
    return summed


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
