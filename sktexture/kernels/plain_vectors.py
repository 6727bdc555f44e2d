"""What each function of `vectors` does, in NumPy. These stand in when NUMBA_DISABLE_JIT is set."""

import numpy as np

from sktexture.image import Array

VECTOR_BYTES = 64  # also a line of the cache
LANES = VECTOR_BYTES // 4  # of float32


class _Vector(np.ndarray):
    """A value, as when compiled: adding to it changes no other name for it."""

    __iadd__ = np.ndarray.__add__  # type: ignore[assignment]


def _lanes(array: Array, index: int, count: int | None = None) -> Array:
    return array.reshape(-1)[int(index) : int(index) + (count or VECTOR_BYTES // array.itemsize)]


def _as_bits(flags: Array) -> int:
    packed = np.packbits(flags, bitorder="little").tobytes()
    return int.from_bytes(packed.ljust(8, b"\0"), "little", signed=True)


def load(array: Array, index: int) -> Array:
    """Return the vector that starts at `index`."""
    return _lanes(array, index).copy().view(_Vector)


def store(array: Array, index: int, vector: Array) -> None:
    """Write a vector, starting at `index`."""
    _lanes(array, index, vector.size)[:] = vector


def splat(value: float) -> Array:
    """Return a vector of float32 with `value` in every lane."""
    return np.full(LANES, value, np.float32).view(_Vector)


def splat_like(array: Array, value: float) -> Array:
    """Return a vector of an array's type with `value` in every lane."""
    return np.full(VECTOR_BYTES // array.itemsize, value, array.dtype).view(_Vector)


def splat_at(array: Array, index: int) -> Array:
    """Return a vector with the element at `index` in every lane."""
    return splat_like(array, array.flat[int(index)])


def half(vector: Array) -> Array:
    """Return the first half of a vector."""
    return vector[: vector.size // 2]


def load_like(vector: Array, array: Array, index: int) -> Array:
    """Return as many elements from `index` as another vector has."""
    return load(array, index)[: vector.size]


def times(vector: Array, array: Array, index: int) -> Array:
    """Return a vector times the element at `index`."""
    return vector * array.flat[int(index)]


def lesser(first: Array, second: Array) -> Array:
    """Return the lesser of two vectors, lane by lane."""
    return np.minimum(first, second)


def matches(first: Array, second: Array) -> Array:
    """Return 1 in the lanes where two vectors are equal, and 0 elsewhere."""
    return (first == second).astype(first.dtype)


def lane_sum(vector: Array) -> float:
    """Return the sum of the lanes."""
    return np.asarray(vector).sum()


def lanes_below(integers: Array, index: int, limit: int) -> int:
    """Return one bit per lane, set where the element is below `limit`."""
    return _as_bits(_lanes(integers, index) < limit)


def equal_levels(levels: Array, first: int, second: int) -> int:
    """Compare 64 elements from each of two indices: one bit each, if equal and not 0."""
    centres = _lanes(levels, first, 64)
    return _as_bits((centres == _lanes(levels, second, 64)) & (centres != 0))


def true_lanes(flags: Array, index: int) -> int:
    """Return 64 elements of a boolean array as one bit each."""
    return _as_bits(_lanes(flags, index))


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
