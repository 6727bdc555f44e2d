"""The shape of an ROI in two or three dimensions, free of its size and of units."""

import itertools
import math
from functools import lru_cache

import numpy as np
from scipy.spatial import ConvexHull

from sktexture.image import Array, as_volume
from sktexture.kernels.compiling import kernel
from sktexture.kernels.region import Region
from sktexture.kernels.shape.space import position_moments

FEATURES = (
    "roundness",
    "solidity",
    "convexity",
    "elongation",
    "flatness",
    "extent",
    "uprightness",
    "radial_spread",
    "irregularity",
)


def outline_features(region: Region) -> dict[str, float]:
    """Describe the ROI as it was before re-segmentation, with its acquired slices upright."""
    region = region.slices_first()
    outline, ndim = region.outline()[0], region.inside.ndim
    inside = _framed(outline)
    sizes = np.array(region.image.spacing or [1.0] * ndim)
    sizes /= math.prod(sizes) ** (1 / ndim)  # a pixel's area, or a voxel's volume, is now 1
    size, centre, scatter = position_moments(as_volume(outline))
    centre, covariance = centre[-ndim:], scatter[-ndim:, -ndim:] / size
    covariance = (covariance + np.eye(ndim) / 12) * sizes * sizes[:, None]
    variances, axes = np.linalg.eigh(covariance)

    steps, weights = _crofton_weights(tuple(sizes.round(3).tolist()))
    strides = np.array(inside.strides)
    exits, is_corner = _walk(inside.ravel(), steps @ strides)
    boundary = 2 * exits @ weights  # Crofton's formula, from the lines that cross the edge
    pixels, sides = _edge(inside, strides)
    edge = (np.transpose(np.unravel_index(pixels, inside.shape)) + sides - (centre + 1)) * sizes
    hull = ConvexHull(edge[is_corner[pixels]])
    ball = 2 * (np.pi * size) ** 0.5 if ndim == 2 else (36 * np.pi * size**2) ** (1 / 3)
    squares = (edge @ axes) ** 2
    return {
        "roundness": ball / boundary,
        "solidity": size / hull.volume,
        "convexity": hull.area / boundary,
        "elongation": (variances[-2] / variances[-1]) ** 0.5,
        "flatness": (variances[0] / variances[-1]) ** 0.5,
        "extent": size / outline.size,
        "uprightness": math.log(covariance[-2, -2] / covariance[-1, -1]),
        "radial_spread": _relative_spread(np.sqrt(squares @ np.ones(ndim))),
        "irregularity": _relative_spread(np.sqrt(squares @ (1 / variances))),
    }


def edge_pixels(inside: Array) -> Array:
    """Mark the pixels of a mask that have a neighbour outside it, within their slice."""
    framed = _framed(inside)
    planes = framed if inside.ndim == 2 else framed[1:-1]
    between_rows = planes[..., :-2, 1:-1] & planes[..., 2:, 1:-1]
    return inside & ~(between_rows & planes[..., 1:-1, :-2] & planes[..., 1:-1, 2:])


def _framed(inside: Array) -> Array:
    framed = np.zeros([side + 2 for side in inside.shape], bool)  # np.pad is slow on small masks
    framed[(slice(1, -1),) * inside.ndim] = inside
    return framed


def _relative_spread(radii: Array) -> float:
    deviations = radii * (radii.size / radii.sum()) - 1
    return math.sqrt(deviations @ deviations / radii.size)


def _edge(inside: Array, strides: Array) -> tuple[Array, Array]:
    """Return each side between the ROI and the rest, as a flat ROI pixel and a half step."""
    flat, pixels, sides = inside.ravel(), [], []
    for stride, half in zip(strides, np.eye(inside.ndim) / 2, strict=True):
        before = (flat[:-stride] != flat[stride:]).nonzero()[0]
        leaves = flat[before]
        pixels.append(np.where(leaves, before, before + stride))
        sides.append(np.where(leaves[:, None], half, -half))
    return np.concatenate(pixels), np.concatenate(sides)


@kernel
def _walk(inside: Array, offsets: Array) -> tuple[Array, Array]:
    """Count the exits along each offset, and mark the pixels that lie between no two others.

    Only those can be corners of the convex hull.
    """
    exits, is_corner = np.zeros(offsets.size, np.int64), inside.copy()
    for step in range(offsets.size):
        offset, count = offsets[step], 0
        middle, ahead, corners = inside[offset:], inside[2 * offset :], is_corner[offset:]
        for k in range(middle.size):
            count += inside[k] & ~middle[k]
        for k in range(ahead.size):
            corners[k] &= ~(inside[k] & ahead[k])
        exits[step] = count
    return exits, is_corner


@lru_cache(maxsize=256)
def _crofton_weights(sizes: tuple[float, ...]) -> tuple[Array, Array]:
    """Weight each step by the share of directions nearest to it, and by its lines' density."""
    ndim = len(sizes)
    steps = [step for step in itertools.product((-1, 0, 1), repeat=ndim) if step > (0,) * ndim]
    vectors = np.array(steps) * sizes
    lengths = np.linalg.norm(vectors, axis=1)
    turns = (np.arange(2000) + 0.5) / 2000
    if ndim == 2:
        directions = np.c_[np.cos(np.pi * turns), np.sin(np.pi * turns)]
    else:  # a golden spiral covers the half sphere evenly
        around, radius = np.pi * (1 + 5**0.5) * np.arange(2000), (1 - turns**2) ** 0.5
        directions = np.c_[turns, radius * np.cos(around), radius * np.sin(around)]
    nearest = np.abs(directions @ (vectors.T / lengths)).argmax(axis=1)
    shares = np.bincount(nearest, minlength=len(steps)) / len(nearest)
    return np.array(steps), (np.pi / 2 if ndim == 2 else 2) * shares / lengths
