"""The shape of an ROI in two or three dimensions, free of its size and of units."""

import itertools
from functools import lru_cache

import numpy as np
from scipy.spatial import ConvexHull

from sktexture.image import Array
from sktexture.kernels.region import Region


def outline_features(region: Region) -> dict[str, float]:
    """Describe the ROI as it was before re-segmentation."""
    inside, ndim = np.pad(region.outline()[0], 1), region.inside.ndim
    sizes = np.array(region.image.spacing or [1.0] * ndim)
    sizes /= sizes.prod() ** (1 / ndim)  # a pixel's area, or a voxel's volume, is now 1
    points = np.argwhere(inside) * sizes
    centre, size = points.mean(axis=0), len(points)
    covariance = np.cov(points.T, ddof=0) + np.diag(sizes**2 / 12)
    variances, axes = np.linalg.eigh(covariance)
    boundary = _boundary(inside, sizes)
    edge = _edge_points(inside) * sizes - centre
    hull = ConvexHull(edge)
    ball = 2 * (np.pi * size) ** 0.5 if ndim == 2 else (36 * np.pi * size**2) ** (1 / 3)
    radii, whitened = (np.linalg.norm(e, axis=1) for e in (edge, edge @ axes / variances**0.5))
    return {
        "roundness": ball / boundary,
        "solidity": size / hull.volume,
        "convexity": hull.area / boundary,
        "elongation": (variances[-2] / variances[-1]) ** 0.5,
        "flatness": (variances[0] / variances[-1]) ** 0.5,
        "extent": size / np.prod(np.array(inside.shape) - 2),
        "uprightness": np.log(covariance[-2, -2] / covariance[-1, -1]),
        "radial_spread": radii.std() / radii.mean(),
        "irregularity": whitened.std() / whitened.mean(),
    }


def _edge_points(inside: Array) -> Array:
    """Return the middle of each side between an inside and an outside pixel."""
    halves = np.eye(inside.ndim) / 2
    return np.vstack([np.argwhere(np.diff(inside, axis=a)) + halves[a] for a in range(inside.ndim)])


def _boundary(inside: Array, sizes: Array) -> float:
    """Return the perimeter or the surface by Crofton's formula, from the lines that cross it."""
    boundary = 0.0
    for step, weight in _crofton_weights(tuple(sizes.round(3))):
        here = tuple(
            slice(max(-s, 0), n - max(s, 0)) for s, n in zip(step, inside.shape, strict=True)
        )
        there = tuple(
            slice(max(s, 0), n - max(-s, 0)) for s, n in zip(step, inside.shape, strict=True)
        )
        boundary += weight * np.count_nonzero(inside[here] != inside[there])
    return boundary


@lru_cache(maxsize=256)
def _crofton_weights(sizes: tuple[float, ...]) -> list[tuple[tuple[int, ...], float]]:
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
    return list(zip(steps, (np.pi / 2 if ndim == 2 else 2) * shares / lengths, strict=True))
