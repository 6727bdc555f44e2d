"""Filling the pixels outside a region with mirror images of those inside."""

import math

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import kernel

_UNREACHED = -1


def mirror_outside(pixels: Array, inside: Array) -> Array:
    """Fill each outside pixel with its mirror image through the nearest inside pixel.

    Of several that are as near, the first along the last axis is taken, and so on backwards.
    """
    shape, flat = inside.shape, inside.flatten()
    outside = np.flatnonzero(~flat)
    # Both are known for outside pixels only, so the work follows their number.
    nearest, squares = np.empty((2, flat.size), np.int64)
    nearest[outside], squares[outside] = outside, _UNREACHED
    for axis, length in enumerate(shape):
        _spread_nearest(flat, outside, length, math.prod(shape[axis + 1 :]), nearest, squares)
    filled = pixels.flatten()
    filled[outside] = filled[_mirror_sources(flat, outside, nearest, np.array(shape))]
    return filled.reshape(shape)


@kernel
def _spread_nearest(
    inside: Array, outside: Array, length: int, stride: int, nearest: Array, squares: Array
) -> None:
    """Let each outside pixel take the nearest of what the pixels on its line have found.

    `squares` are the squared distances. Nothing beyond an inside pixel can be nearer than it is.
    """
    # The candidates that are nearest somewhere in a gap, after Maurer et al., IEEE TPAMI 25 (2003).
    places, heights, sources = (
        np.empty(length, np.int64),
        np.empty(length, np.int64),
        np.empty(length, np.int64),
    )
    for start in outside:
        if start >= stride and not inside[start - stride] and start % (stride * length) >= stride:
            continue  # the gap began earlier
        first = start // stride % length
        origin, stop, kept = start - first * stride, length, 0
        for place in range(max(first - 1, 0), length):
            index = np.uint64(origin + place * stride)
            height = 0 if inside[index] else squares[index]
            if height == _UNREACHED:
                continue
            while kept > 1:
                a, b = places[kept - 1] - places[kept - 2], place - places[kept - 1]
                if (a + b) * (heights[kept - 1] - a * b) <= b * heights[kept - 2] + a * height:
                    break
                kept -= 1
            places[kept], heights[kept] = place, height
            sources[kept] = np.int64(index) if inside[index] else nearest[index]
            kept += 1
            if inside[index] and place > first:
                stop = place
                break
        best = 0
        for place in range(first, stop if kept else first):
            square = heights[best] + (places[best] - place) ** 2
            while best + 1 < kept and heights[best + 1] + (places[best + 1] - place) ** 2 < square:
                best += 1
                square = heights[best] + (places[best] - place) ** 2
            index = np.uint64(origin + place * stride)
            nearest[index], squares[index] = sources[best], square


@kernel
def _mirror_sources(inside: Array, outside: Array, nearest: Array, shape: Array) -> Array:
    """Return each outside pixel's mirror image if that is inside, or else its nearest pixel."""
    sources = np.empty(outside.size, np.int64)
    for k in range(outside.size):
        own, through = outside[k], nearest[outside[k]]
        mirrored, in_box = 2 * through - own, True
        for axis in range(shape.size - 1, 0, -1):
            in_box &= 0 <= 2 * (through % shape[axis]) - own % shape[axis] < shape[axis]
            own, through = own // shape[axis], through // shape[axis]
        in_box &= 0 <= 2 * through - own < shape[0]
        sources[k] = mirrored if in_box and inside[mirrored] else nearest[outside[k]]
    return sources
