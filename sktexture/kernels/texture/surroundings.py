"""The brightness, spread and roughness around each ROI pixel, in soft windows."""

import math
from typing import NamedTuple

import numpy as np

from sktexture.image import Array, as_volume, coarsest_axis
from sktexture.kernels.filters.separable import convolve, make_bank
from sktexture.kernels.region import Region

_CUT = 2.5  # sigmas


class Surroundings(NamedTuple):
    """Three rows of a value per ROI pixel, the pixels' own values, and where they lie."""

    measures: Array
    values: Array
    inside: Array
    corner: tuple[int, ...]
    grid: tuple[tuple[int, ...], object]  # the image's shape and place
    linked: tuple[int, ...]  # the axes along which pixels are neighbours
    is_calibrated: bool


def surroundings_of(region: Region, sigma: float) -> Surroundings:
    """Return the local mean, standard deviation, and root mean square step to a neighbour."""
    image, inside = region.image, region.inside
    across = image.slice_axis if coarsest_axis(image.spacing) is not None else None
    linked = tuple(axis for axis in range(inside.ndim) if axis != across)
    radius = math.ceil(_CUT * sigma)
    bell = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    bank = make_bank(
        [[bell if axis - 3 + inside.ndim in linked else np.ones(1) for axis in range(3)]]
    )

    def summed(array: Array) -> Array:
        volume = as_volume(array.astype(np.float64, copy=False))
        return convolve(volume, bank, tuple(slice(0, side) for side in volume.shape), "zero")[
            as_volume(inside)
        ]

    centred, steps, pairs = np.zeros((3, *inside.shape))
    centred[inside] = region.values - region.values.mean()
    for axis in linked:
        before, after = ((slice(None),) * axis + (side,) for side in (slice(-1), slice(1, None)))
        is_pair = inside[before] & inside[after]
        square = is_pair * (centred[after] - centred[before]) ** 2
        for side in (before, after):
            steps[side] += square
            pairs[side] += is_pair
    weights = summed(inside)
    mean = summed(centred) / weights
    spread = np.sqrt(np.maximum(summed(centred**2) / weights - mean**2, 0))
    roughness = np.sqrt(summed(steps) / np.maximum(summed(pairs), 1e-12))
    place = (
        image.geometry and np.round([image.geometry.origin, *image.geometry.directions], 1).tolist()
    )
    return Surroundings(
        np.array([mean + region.values.mean(), spread, roughness], np.float32),
        region.values.astype(np.float32),
        inside,
        tuple(side.start for side in region.box),
        (image.pixels.shape, place),
        linked,
        bool(image.hounsfield or image.unit),
    )
