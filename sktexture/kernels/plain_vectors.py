"""What each function of `vectors` does, in NumPy. These stand in when NUMBA_DISABLE_JIT is set."""

import numpy as np

from sktexture.image import Array

LANES = 16


def _lanes(array: Array, index: int, count: int = LANES) -> Array:
    return array.reshape(-1)[int(index) : int(index) + count]


def _as_bits(flags: Array) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def load(array: Array, index: int) -> Array:
    """Return the vector that starts at `index`."""
    return _lanes(array, index).copy()


def store(array: Array, index: int, vector: Array) -> None:
    """Write a vector, starting at `index`."""
    _lanes(array, index)[:] = vector


def splat(value: float) -> Array:
    """Return a vector with `value` in every lane."""
    return np.full(LANES, value, np.float32)


def splat_at(array: Array, index: int) -> Array:
    """Return a vector with the element at `index` in every lane."""
    return splat(array.flat[int(index)])


def lane_sum(vector: Array) -> float:
    """Return the sum of the lanes."""
    return vector.sum()


def lanes_below(integers: Array, index: int, limit: int) -> int:
    """Return one bit per lane, set where the element is below `limit`."""
    return _as_bits(_lanes(integers, index) < limit)


def equal_levels(levels: Array, first: int, second: int) -> int:
    """Compare 64 elements from each of two indices: one bit each, if equal and not 0."""
    own = _lanes(levels, first, 64)
    bits = _as_bits((own == _lanes(levels, second, 64)) & (own != 0))
    return bits - (bits >> 63 << 64)  # signed, as when compiled


def count_bits(bits: int) -> int:
    """Return the number of set bits."""
    return (int(bits) % 2**64).bit_count()


def lowest_bit(bits: int) -> int:
    """Return the position of the lowest set bit."""
    return int(bits & -bits).bit_length() - 1


def transpose_square(
    source: Array, at: int, stride: int, target: Array, to: int, to_stride: int
) -> None:
    """Copy a 16 x 16 square, transposed."""
    square = np.array([_lanes(source, at + row * stride) for row in range(LANES)])
    for row, vector in enumerate(square.T):
        store(target, to + row * to_stride, vector)
