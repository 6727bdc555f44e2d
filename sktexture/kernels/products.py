"""Products of small matrices. At these sizes, they take a third of the time that BLAS does."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from sktexture.image import Array
from sktexture.kernels.compiling import inline_kernel, kernel
from sktexture.kernels.vectors import (
    ACCUMULATORS,
    VECTOR_BYTES,
    half,
    load_like,
    splat_like,
    store,
    times,
)


@kernel
def aligned_zeros(size: int, dtype: DTypeLike) -> Array:
    """Return zeros that start on a line of the cache, and have a vector to spare beyond them."""
    memory = np.zeros(size + VECTOR_BYTES, dtype)
    start = -np.int64(memory.ctypes.data) % VECTOR_BYTES // memory.itemsize
    return memory[start : start + size]


@kernel
def multiply(a: Array, b: Array, out: Array, sizes: tuple[int, int, int], scale: float) -> None:
    """Set ``out[:m, :n] = scale * a[:m, :k] @ b[:k, :n]``, for the `sizes` (m, k, n).

    `a` and `out` have rows to spare up to a multiple of 8, and the rows of `b` are whole vectors.
    Columns are written up to the next half vector.
    """
    factor, lanes = splat_like(b, scale), VECTOR_BYTES // b.itemsize
    for column in range(0, sizes[2], lanes):
        if sizes[2] - column > lanes // 2:
            _multiply_columns(a, b, out, sizes, column, factor, ACCUMULATORS)
        else:
            _multiply_columns(a, b, out, sizes, column, half(factor), 8)


@inline_kernel
def _multiply_columns(
    a: Array, b: Array, out: Array, sizes: tuple[int, int, int], column: int, factor: Any, rows: int
) -> None:
    """Fill as many columns as `factor` has lanes, 4 or 8 `rows` at a time."""
    stride, width = a.shape[1], b.shape[1]
    for row in range(0, sizes[0], rows):
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = factor - factor
        for k in range(sizes[1]):
            shared, at = load_like(factor, b, k * width + column), row * stride + k
            s0 += times(shared, a, at)
            s1 += times(shared, a, at + stride)
            s2 += times(shared, a, at + 2 * stride)
            s3 += times(shared, a, at + 3 * stride)
            if rows == 8:
                s4 += times(shared, a, at + 4 * stride)
                s5 += times(shared, a, at + 5 * stride)
                s6 += times(shared, a, at + 6 * stride)
                s7 += times(shared, a, at + 7 * stride)
        to = row * width + column
        store(out, to, s0 * factor)
        store(out, to + width, s1 * factor)
        store(out, to + 2 * width, s2 * factor)
        store(out, to + 3 * width, s3 * factor)
        if rows == 8:
            store(out, to + 4 * width, s4 * factor)
            store(out, to + 5 * width, s5 * factor)
            store(out, to + 6 * width, s6 * factor)
            store(out, to + 7 * width, s7 * factor)
