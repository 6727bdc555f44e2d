"""The Riesz transform, which gives a direction to a filter that has none."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import fft

from sktexture.base.parameters import check_count
from sktexture.filters.base import Grid, check_is_volume
from sktexture.image import Array

_HIGHEST_ORDER = 8


def check_orders(orders: Sequence[int] | None) -> None:
    """Refuse a `riesz` parameter that is not None, or two or three orders."""
    if orders is None:
        return
    if np.shape(orders) not in ((2,), (3,)) or not any(orders):
        raise ValueError(f"riesz must be two or three orders such as (0, 2), not {orders!r}.")
    for order in orders:
        check_count(order, "Each order of riesz", 0, _HIGHEST_ORDER)


def riesz_label(orders: Sequence[int] | None) -> str:
    """Return the ending that the orders add to a filter's label."""
    return "" if orders is None else "_riesz_" + "".join(map(str, orders))


def riesz_transform(volume: Array, orders: Sequence[int], grid: Grid) -> Array:
    """Transform a volume, or each slice if there are two orders. It is taken to be periodic."""
    if len(orders) == 3:
        check_is_volume(grid, f"riesz={orders!r}")
    axes, total = (2, 1, 0)[: len(orders)], sum(orders)
    frequencies = [
        fft.fftfreq(volume.shape[axis], grid[axis]).reshape(-1, *[1] * (2 - axis)) for axis in axes
    ]
    length = np.sqrt(sum(along**2 for along in frequencies))
    length[length == 0] = 1
    gain = (-1j) ** total * math.sqrt(
        math.factorial(total) / math.prod(map(math.factorial, orders))
    )
    for along, order in zip(frequencies, orders, strict=True):
        gain = gain * (along / length) ** order
    # A constant has no response, and taking it out makes that exact.
    return fft.ifftn(fft.fftn(volume - volume[0, 0, 0], axes=axes) * gain, axes=axes).real
