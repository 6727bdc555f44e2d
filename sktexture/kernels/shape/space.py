"""The grid of a volume, in mm."""

from functools import lru_cache

import numpy as np

from sktexture.image import Array, Image

_RIGHT_ANGLE = 1e-3  # the largest cosine that is put down to a header's rounding


def voxel_basis(image: Image) -> Array:
    """Return each axis's step in mm, as rows, in a frame along the slices. It keeps any shear."""
    directions = image.geometry and tuple(map(tuple, image.geometry.directions))
    return np.array(image.spacing)[:, None] * _unit_steps(directions)


@lru_cache(maxsize=64)
def _unit_steps(directions: tuple[tuple[float, ...], ...] | None) -> Array:
    cosines = np.eye(3) if directions is None else np.inner(directions, directions)
    if np.abs(cosines - np.eye(3)).max() <= _RIGHT_ANGLE:
        return np.eye(3)
    return np.linalg.cholesky(cosines[::-1, ::-1])[::-1, ::-1].copy()
