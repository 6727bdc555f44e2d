"""Shapes, boxes and sizes of arrays of pixels."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sktexture.exceptions import SizeLimitError

Array = NDArray[Any]
Box = tuple[slice, ...]
MAX_PIXELS = 600_000_000
# Sizes that differ by less than this share are one size. Headers hold them to about six digits.
SAME_SIZE = 1e-5
_CLEARLY_COARSER = 1.5


def check_size(shape: Sequence[int]) -> None:
    """Refuse a shape with more than `MAX_PIXELS` pixels. Call it before allocating."""
    if math.prod(int(side) for side in shape) > MAX_PIXELS:
        raise SizeLimitError(
            f"an image of {format_shape(shape)} pixels is over the limit of {MAX_PIXELS:,}. "
            "Crop it, or use larger pixels."
        )


def format_shape(shape: Sequence[int]) -> str:
    """Write a shape as '512 x 512'."""
    return " x ".join(str(side) for side in shape)


def bounding_box(mask: Array) -> Box | None:
    """Return the smallest box that holds every true pixel, or None if there is none."""
    if mask.ndim == 1:
        filled = mask.nonzero()[0]
        return (slice(int(filled[0]), int(filled[-1]) + 1),) if filled.size else None
    first = bounding_box(np.logical_or.reduce(mask, axis=tuple(range(1, mask.ndim))))
    rest = first and bounding_box(np.logical_or.reduce(mask[first], axis=0))
    return first and rest and first + rest


def as_volume(array: Array) -> Array:
    """View a 2-D array as a volume of one slice."""
    return array if array.ndim == 3 else array[None]


def coarsest_axis(spacing: Sequence[float] | None) -> int | None:
    """Return the axis of a volume that is clearly coarser than both others, if there is one."""
    if spacing is None or len(spacing) != 3:
        return None
    _, middle, largest = sorted(spacing)
    is_clear = largest >= _CLEARLY_COARSER * middle * (1 - SAME_SIZE)
    return list(spacing).index(largest) if is_clear else None


def widened(box: Box, margin: ArrayLike, shape: tuple[int, ...]) -> Box:
    """Return a box with a margin along each axis, as far as the image goes."""
    margins = np.broadcast_to(margin, len(box)).tolist()
    return tuple(
        slice(max(side.start - more, 0), min(side.stop + more, size))
        for side, more, size in zip(box, margins, shape, strict=True)
    )


def within(box: Box, wider: Box) -> Box:
    """Return a box as a part of a wider one."""
    return tuple(
        slice(a.start - b.start, a.stop - b.start) for a, b in zip(box, wider, strict=True)
    )


def turned_array(array: Array, order: Sequence[int], signs: Sequence[int]) -> Array:
    """View an array with its axes in `order`, each then reversed if its sign is -1."""
    return array.transpose(order)[tuple(slice(None, None, sign) for sign in signs)]
