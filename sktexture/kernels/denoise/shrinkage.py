"""The paper's shrinkage of one block, in float64, without finding the principal components.

Only one vector is filtered per group. So the covariance is made tridiagonal in a basis that starts
with that vector (Lanczos), and the gain max(v - 1, 0) / v at noise level 1 is applied as

    1/2 + 1/pi * integral over t > 0 of Re[(1 - 1/z) / (v - z)] dt,  with z = 1 + it,

in which each 1 / (v - z) is a tridiagonal solve. The trapezoid rule in log t is exact to 1e-8.
"""

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import vector_kernel

ROWS = 4  # of a matrix, handled in one pass. Matrices have zero rows up to a multiple of it.
_LOG_STEP, _LOWEST_LOG = 0.5, -16.0
_HEIGHTS = np.exp(_LOWEST_LOG + _LOG_STEP * np.arange(256))  # t
_REACH = 1e9  # of t, relative to the largest variance
_EXHAUSTED = 1e-14  # a new direction this short, relative to the total variance, is rounding


@vector_kernel
def fill_covariance(centred: Array, count: int, scale: float, out: Array) -> None:
    """Set `out` to `scale` times the products of the rows' first `count` values.

    By hand, since a threaded BLAS would fight our own threads.
    """
    for i in range(0, len(centred), ROWS):
        for j in range(0, i + ROWS, 2):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = 0.0
            for k in range(count):
                x0, x1 = centred[np.uint64(i), k], centred[np.uint64(i + 1), k]
                x2, x3 = centred[np.uint64(i + 2), k], centred[np.uint64(i + 3), k]
                a, b = centred[np.uint64(j), k], centred[np.uint64(j + 1), k]
                a0, a1, a2, a3 = a0 + a * x0, a1 + a * x1, a2 + a * x2, a3 + a * x3
                b0, b1, b2, b3 = b0 + b * x0, b1 + b * x1, b2 + b * x2, b3 + b * x3
            for k, product in enumerate((a0, a1, a2, a3)):
                out[i + k, j] = out[j, i + k] = scale * product
            for k, product in enumerate((b0, b1, b2, b3)):
                out[i + k, j + 1] = out[j + 1, i + k] = scale * product


@vector_kernel
def shrink(covariance: Array, block: Array, basis: Array) -> None:
    """Scale each principal component of `block`, of variance v, by max(v - 1, 0) / v, in place.

    `basis`, of the shape of `covariance`, is scratch.
    """
    size, total = block.size, 0.0
    for k in range(size):
        total += covariance[k, k]
    length = np.sqrt(_dot(block, block))
    if total <= 1 or length == 0:
        block[:] = 0
        return
    diagonal, beside, shares = np.zeros(size), np.zeros(size), np.zeros(size)
    norm, rank = length, 0
    basis[:] = 0
    while rank < size and (rank == 0 or norm > _EXHAUSTED * total):
        for k in range(size):
            basis[rank, k] = block[k] * (1 / norm)
            block[k] = 0
        _add_rows(covariance, size, basis[rank], 1.0, block)
        diagonal[rank] = component = _dot(block, basis[rank])
        last = max(rank - 1, 0)
        for k in range(size):
            block[k] -= component * basis[rank, k] + beside[last] * basis[last, k]
        # Rounding brings the earlier directions back.
        _project(basis, rank + 1, block, shares)
        _add_rows(basis, rank + 1, shares, -1.0, block)
        beside[rank] = norm = np.sqrt(_dot(block, block))
        rank += 1
    block[:] = shares[:] = 0
    _shrink_first_direction(diagonal[:rank], beside, total, shares)
    _add_rows(basis, rank, shares, length, block)


@vector_kernel
def _shrink_first_direction(diagonal: Array, beside: Array, total: float, out: Array) -> None:
    """Apply the gain of a tridiagonal covariance to (1, 0, 0, ...), for all t side by side."""
    rank = diagonal.size
    n_points = min(int((np.log(_REACH * total) - _LOWEST_LOG) / _LOG_STEP), _HEIGHTS.size)
    n_points = -(-n_points // 16) * 16
    # The reciprocal pivots, eliminating from the last row up.
    real, imaginary = np.empty((rank + 1, n_points)), np.empty((rank + 1, n_points))
    real[rank] = imaginary[rank] = 0
    for row in range(rank - 1, -1, -1):
        shifted, coupling = diagonal[row] - 1, beside[row] ** 2
        real_below, imaginary_below = real[row + 1], imaginary[row + 1]
        real_here, imaginary_here = real[row], imaginary[row]
        for k in range(n_points):
            x, y = shifted - coupling * real_below[k], _HEIGHTS[k] + coupling * imaginary_below[k]
            inverse = 1 / (x * x + y * y)
            real_here[k], imaginary_here[k] = x * inverse, y * inverse
    xs, ys = real[rank], imaginary[rank]
    for k in range(n_points):
        t = _HEIGHTS[k]
        ys[k] = _LOG_STEP / np.pi * t * t / (1 + t * t)
        xs[k] = t * ys[k]
    for row in range(rank):
        factor, summed = -beside[row - 1] if row else 1.0, 0.0
        real_here, imaginary_here = real[row], imaginary[row]
        for k in range(n_points):
            x = factor * (xs[k] * real_here[k] - ys[k] * imaginary_here[k])
            y = factor * (xs[k] * imaginary_here[k] + ys[k] * real_here[k])
            negligible = abs(x) + abs(y) < 1e-100  # underflow is slow
            xs[k], ys[k] = 0.0 if negligible else x, 0.0 if negligible else y
            summed += x
        out[row] = summed
    out[0] += 0.5


@vector_kernel
def _dot(a: Array, b: Array) -> float:
    summed = 0.0
    for k in range(a.size):
        summed += a[k] * b[k]
    return summed


@vector_kernel
def _project(rows: Array, n_rows: int, vector: Array, out: Array) -> None:
    """Set `out` to ``rows[:n_rows] @ vector``."""
    for first in range(0, n_rows, ROWS):
        r0, r1, r2, r3 = (
            np.uint64(first), np.uint64(first + 1), np.uint64(first + 2), np.uint64(first + 3)
        )  # fmt: skip
        s0 = s1 = s2 = s3 = 0.0
        for k in range(vector.size):
            x = vector[k]
            s0, s1 = s0 + rows[r0, k] * x, s1 + rows[r1, k] * x
            s2, s3 = s2 + rows[r2, k] * x, s3 + rows[r3, k] * x
        out[r0], out[r1], out[r2], out[r3] = s0, s1, s2, s3


@vector_kernel
def _add_rows(rows: Array, n_rows: int, shares: Array, scale: float, out: Array) -> None:
    """Add ``scale * shares[:n_rows] @ rows[:n_rows]`` to `out`."""
    for first in range(0, n_rows, ROWS):
        r0, r1, r2, r3 = (
            np.uint64(first), np.uint64(first + 1), np.uint64(first + 2), np.uint64(first + 3)
        )  # fmt: skip
        s0, s1 = scale * shares[r0], scale * shares[r1]
        s2, s3 = scale * shares[r2], scale * shares[r3]
        for k in range(out.size):
            out[k] += s0 * rows[r0, k] + s1 * rows[r1, k] + s2 * rows[r2, k] + s3 * rows[r3, k]
