"""Filling the pixels outside a region with mirror images of those inside."""

import numpy as np
from scipy import ndimage

from sktexture.image import Array
from sktexture.kernels.compiling import kernel


def mirror_outside(pixels: Array, inside: Array) -> Array:
    """Fill each outside pixel with its mirror image through the nearest inside pixel."""
    nearest = ndimage.distance_transform_edt(~inside, return_distances=False, return_indices=True)
    sources = _mirror_sources(nearest.reshape(inside.ndim, -1), np.array(inside.shape))
    return pixels.take(sources).reshape(inside.shape)


@kernel
def _mirror_sources(nearest: Array, shape: Array) -> Array:
    sources = np.empty(nearest.shape[1], np.int64)
    ndim = shape.size
    position = np.zeros(ndim, np.int64)
    for index in range(sources.size):
        source, mirrored, in_box = 0, 0, True
        for axis in range(ndim):
            opposite = 2 * nearest[axis, index] - position[axis]
            in_box &= 0 <= opposite < shape[axis]
            source = source * shape[axis] + nearest[axis, index]
            mirrored = mirrored * shape[axis] + opposite
        if source != index and in_box:
            landed = 0
            for axis in range(ndim):
                landed = landed * shape[axis] + nearest[axis, mirrored]
            if landed == mirrored:  # only an inside pixel is its own nearest
                source = mirrored
        sources[index] = source
        for axis in range(ndim - 1, -1, -1):
            position[axis] += 1
            if position[axis] < shape[axis]:
                break
            position[axis] = 0
    return sources
