"""Features of the symmetric grey-level co-occurrence matrix (GLCM).

Only the cells that pairs fall in are visited, so the cost follows the pixels, not levels squared.
"""

from typing import Any

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import inline_kernel, kernel
from sktexture.kernels.texture.grid import measure_spans
from sktexture.kernels.texture.pair_formulas import (
    BY_DIFFERENCE,
    BY_ROW,
    BY_SUM,
    LISTED,
    N_FEATURES,
    CellSums,
    difference_weights,
    new_marginals,
    pair_features,
    symmetric_cell,
)
from sktexture.kernels.texture.pairs import MOST_DENSE_LEVELS, count_dense, count_sparse, list_cells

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
    weights, marginals = difference_weights(n_levels), new_marginals(n_levels)
    features, each = np.full((parts.size - 1, n_matrices, N_FEATURES), np.nan), offsets.ravel()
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
def _summarise(counts: Array, cells: Array, weights: Array, marginals: Array, out: Array) -> None:
    """Write the features of one matrix to `out`, and leave `counts` zero."""
    n_levels, sums = weights.shape[1], CellSums(0, 0, 0.0, 0.0)
    for cell in cells:
        difference, lower = np.uint64(cell >> 16), np.uint64(cell & 0xFFFF)
        index, higher = difference * np.uint64(n_levels) + lower, lower + difference
        count: Any = np.int64(counts[index])
        counts[index] = 0
        marginals[BY_ROW, higher] += count
        marginals[BY_ROW, lower] += count
        marginals[BY_SUM, higher + lower] += count
        marginals[BY_DIFFERENCE, difference] += count
        sums = symmetric_cell(sums, count, int(difference == 0))
    if sums.total:
        n_sums = _list_values(marginals, BY_SUM, 2 * n_levels + 1)
        n_differences = _list_values(marginals, BY_DIFFERENCE, n_levels)
        lengths = n_sums, n_differences, _list_values(marginals, BY_ROW, n_levels + 1), 0
        pair_features(marginals, lengths, sums.total // 2, sums, weights, out)


@inline_kernel
def _list_values(marginals: Array, row: int, stop: int) -> int:
    length = 0
    for value in range(stop):
        marginals[LISTED + row, np.uint64(length)] = value
        length += marginals[row, value] != 0
    return length
