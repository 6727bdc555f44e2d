"""Pooling a separable kernel over the rotations by right angles."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from sktexture.image import Array
from sktexture.kernels.filters.separable import LARGEST_SIZE, MAXIMUM, SUM, Bank, make_bank

POOLINGS = (None, "mean", "max")
Rows = list[Array]


def pooled_bank(rows: Sequence[Array], pooling: str | None) -> Bank:
    """Return the fewest kernels that give the pooled response. `rows` run along x, y and z."""
    if pooling is None:
        return _packed([list(rows)], SUM)
    kernels = list(_rotations(rows))
    if pooling == "mean":
        return _packed(
            [[kernel[0] / len(kernels), *kernel[1:]] for kernel in _summed(kernels)], SUM
        )
    distinct: list[Rows] = []
    has_negative = False
    for kernel in kernels:
        signs = [_sign_between(kernel, other) for other in distinct]
        has_negative |= -1 in signs  # then every kernel's negative is a rotation too
        if not any(signs):
            distinct.append(kernel)
    return _packed(distinct, LARGEST_SIZE if has_negative else MAXIMUM)


def _packed(kernels: list[Rows], pooling: int) -> Bank:
    return make_bank([[*kernel, np.ones(1)][:3][::-1] for kernel in kernels], pooling)


def _rotations(rows: Sequence[Array]) -> Iterator[Rows]:
    """Yield the 4 rotations in a plane, or the 24 in a volume."""
    for order in itertools.permutations(range(len(rows))):
        swaps = sum(a > b for a, b in itertools.combinations(order, 2))
        for signs in itertools.product((1, -1), repeat=len(rows)):
            if (swaps + signs.count(-1)) % 2 == 0:  # the others are reflections
                yield [rows[axis][::sign] for axis, sign in zip(order, signs, strict=True)]


def _sign_between(first: Rows, second: Rows) -> int:
    """Return 1 for equal kernels, -1 for opposite ones, and 0 for all others."""
    sign = 1
    for a, b in zip(first, second, strict=True):
        sign *= 1 if np.array_equal(a, b) else -int(np.array_equal(a, -b))
    return sign


def _summed(kernels: list[Rows]) -> list[Rows]:
    """Add up kernels that differ along one axis only, since their sum is separable too."""
    for axis in range(len(kernels[0])):
        sums: dict[tuple[object, ...], Rows] = {}
        for kernel in kernels:
            key = (len(kernel[axis]), *(row.tobytes() for k, row in enumerate(kernel) if k != axis))
            total = sums.setdefault(
                key, [*kernel[:axis], np.zeros(len(kernel[axis])), *kernel[axis + 1 :]]
            )
            total[axis] += kernel[axis]
        kernels = list(sums.values())
    return kernels
