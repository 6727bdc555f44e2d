"""Linear algebra for small float32 matrices, where a call to BLAS costs as much as the work.

Rows come in multiples of 8, and are padded with zeros to whole vectors.
"""

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import inline_kernel, kernel
from sktexture.kernels.products import aligned_zeros
from sktexture.kernels.vectors import (
    LANES,
    lane_sum,
    load,
    splat,
    splat_at,
    store,
    transpose_square,
)


@kernel
def padded(size: int) -> int:
    """Round up to whole vectors."""
    return -(-size // LANES) * LANES


@kernel
def matrix(n_rows: int, n_columns: int) -> Array:
    """Return zeros of `padded` shape that start on a cache line and have a vector to spare."""
    shape = (padded(n_rows), padded(n_columns))
    return aligned_zeros(shape[0] * shape[1], np.float32).reshape(shape)


@kernel
def transpose(source: Array, out: Array) -> None:
    """Set `out` to the transpose of `source`."""
    height, width = source.shape
    for row in range(0, height, LANES):
        for column in range(0, width, LANES):
            transpose_square(
                source, row * width + column, width, out, column * height + row, height
            )


@inline_kernel
def add_to_diagonal(square: Array, size: int, value: float) -> None:
    """Add `value` times the identity."""
    for k in range(size):
        square[k, k] += np.float32(value)


@inline_kernel
def combine(a: Array, a_factor: float, b: Array, b_factor: float, out: Array, n_rows: int) -> None:
    """Set the first `n_rows` of `out` to ``a_factor * a + b_factor * b``."""
    for at in range(0, n_rows * a.shape[1], LANES):
        store(out, at, splat(a_factor) * load(a, at) + splat(b_factor) * load(b, at))


@inline_kernel
def sum_of_squares(a: Array, first_row: int, stop_row: int) -> float:
    """Return the sum of squares of some rows."""
    summed = splat(0)
    for at in range(first_row * a.shape[1], stop_row * a.shape[1], LANES):
        summed += load(a, at) * load(a, at)
    return lane_sum(summed)


@kernel
def invert(square: Array, size: int, factors: Array) -> None:
    """Invert a positive definite matrix in place by Gauss-Jordan elimination.

    Four pivots are applied in one pass over the matrix. `factors`, of the same shape, is scratch.
    """
    width = square.shape[1]
    for first in range(0, size, 4):
        # Columns first..first+3 move to `factors`, and the identity takes their place.
        for row in range(size):
            for k in range(4):
                factors[row, k] = square[row, np.uint64(first + k)]
        for row in range(size):
            for k in range(4):
                square[row, np.uint64(first + k)] = 0
        for k in range(first, first + 4):
            square[k, k] = 1
        _eliminate_among(square, first, factors)
        for column in range(0, width, LANES):
            at = first * width + column
            p0, p1 = load(square, at), load(square, at + width)
            p2, p3 = load(square, at + 2 * width), load(square, at + 3 * width)
            for row in range(size):
                to = row * width
                value = load(square, to + column) - splat_at(factors, to) * p0
                value = value - splat_at(factors, to + 1) * p1 - splat_at(factors, to + 2) * p2
                store(square, to + column, value - splat_at(factors, to + 3) * p3)


@inline_kernel
def _eliminate_among(square: Array, first: int, factors: Array) -> None:
    """Reduce the four pivot rows by each other, and zero their factors, as they are finished."""
    width = square.shape[1]
    for pivot in range(4):
        source = (first + pivot) * width
        scale = splat(np.float32(1) / factors[first + pivot, pivot])
        own_factors = load(factors, source) * scale
        for column in range(0, width, LANES):
            store(square, source + column, load(square, source + column) * scale)
        store(factors, source, own_factors)
        for other in range(4):
            if other != pivot:
                target = (first + other) * width
                factor = splat_at(factors, target + pivot)
                store(factors, target, load(factors, target) - factor * own_factors)
                for column in range(0, width, LANES):
                    reduced = load(square, target + column) - factor * load(square, source + column)
                    store(square, target + column, reduced)
    for pivot in range(4):
        store(factors, (first + pivot) * width, splat(0))
