"""Products of small matrices. At these sizes, they take a third of the time that BLAS does."""

import numpy as np
from numpy.typing import DTypeLike

from sktexture.image import Array
from sktexture.kernels.compiling import kernel
from sktexture.kernels.vectors import ACCUMULATORS, VECTOR_BYTES, load, splat_at, splat_like, store


@kernel
def aligned_zeros(size: int, dtype: DTypeLike) -> Array:
    """Return zeros that start on a line of the cache, and have a vector to spare beyond them."""
    memory = np.zeros(size + VECTOR_BYTES, dtype)
    start = -np.int64(memory.ctypes.data) % VECTOR_BYTES // memory.itemsize
    return memory[start : start + size]


@kernel
def multiply(a: Array, b: Array, out: Array, n_rows: int, depth: int, scale: float) -> None:
    """Set the first `n_rows` of `out` to ``scale * a[:, :depth] @ b[:depth]``.

    `a` and `out` have rows to spare up to a multiple of 8, and the rows of `b` are whole vectors.
    """
    stride, width, factor = a.shape[1], b.shape[1], splat_like(b, scale)
    lanes = VECTOR_BYTES // b.itemsize
    for row in range(0, n_rows, ACCUMULATORS):
        for column in range(0, width, lanes):
            s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = splat_like(b, 0)
            for k in range(depth):
                shared, at = load(b, k * width + column), row * stride + k
                s0 += splat_at(a, at) * shared
                s1 += splat_at(a, at + stride) * shared
                s2 += splat_at(a, at + 2 * stride) * shared
                s3 += splat_at(a, at + 3 * stride) * shared
                if ACCUMULATORS == 8:
                    s4 += splat_at(a, at + 4 * stride) * shared
                    s5 += splat_at(a, at + 5 * stride) * shared
                    s6 += splat_at(a, at + 6 * stride) * shared
                    s7 += splat_at(a, at + 7 * stride) * shared
            to = row * width + column
            store(out, to, s0 * factor)
            store(out, to + width, s1 * factor)
            store(out, to + 2 * width, s2 * factor)
            store(out, to + 3 * width, s3 * factor)
            if ACCUMULATORS == 8:
                store(out, to + 4 * width, s4 * factor)
                store(out, to + 5 * width, s5 * factor)
                store(out, to + 6 * width, s6 * factor)
                store(out, to + 7 * width, s7 * factor)
