"""Distances on the grid of a volume, in mm."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from sktexture.image import Array, Image, as_volume
from sktexture.kernels.compiling import kernel
from sktexture.kernels.spans import Triple, find_spans

Directions = tuple[tuple[float, ...], ...] | None
_RIGHT_ANGLE = 1e-3  # the largest cosine that is put down to a header's rounding


def voxel_basis(image: Image) -> Array:
    """Return each axis's step in mm, as rows, in a frame along the slices. It keeps any shear."""
    return np.array(image.spacing)[:, None] * _unit_steps(_directions(image))[0]


def voxels_per_mm(image: Image) -> Array:
    """Return how many voxels along each axis a sphere with a radius of 1 mm reaches."""
    return _unit_steps(_directions(image))[1] / image.spacing


def _directions(image: Image) -> Directions:
    return None if image.geometry is None else tuple(map(tuple, image.geometry.directions))


@lru_cache(maxsize=64)
def _unit_steps(directions: Directions) -> tuple[Array, Array]:
    """Return `voxel_basis` and `voxels_per_mm` for a spacing of 1."""
    cosines = np.eye(3) if directions is None else np.inner(directions, directions)
    if np.abs(cosines - np.eye(3)).max() <= _RIGHT_ANGLE:
        cosines = np.eye(3)
    steps = np.linalg.cholesky(cosines[::-1, ::-1])[::-1, ::-1].copy()
    return steps, np.linalg.norm(np.linalg.inv(steps), axis=0)


@kernel
def sphere_chords(basis: Array, radius: float, reach: Triple) -> Array:
    """Return a sphere's rows of voxels: slice, row, and the columns before and at their end."""
    chords, used = np.empty(((2 * reach[0] + 1) * (2 * reach[1] + 1), 4), np.int64), 0
    step = basis[2, 2]  # the columns' step has no other component
    for z in range(-reach[0], reach[0] + 1):
        for y in range(-reach[1], reach[1] + 1):
            left = radius**2 - (z * basis[0, 0]) ** 2 - (z * basis[0, 1] + y * basis[1, 1]) ** 2
            if left >= 0:
                middle, half = -(z * basis[0, 2] + y * basis[1, 2]) / step, np.sqrt(left) / step
                first = max(np.ceil(middle - half), -reach[2])
                last = min(np.floor(middle + half), reach[2])
                chords[used, 0], chords[used, 1] = z, y
                chords[used, 2], chords[used, 3] = first - 1, last
                used += first <= last
    return chords[:used]


def dilated(mask: Array, spacing: Sequence[float], radius: float) -> Array:
    """Mark the pixels within `radius` of a mask."""
    volume, sizes = as_volume(mask), np.array([1.0, *spacing][-3:])
    reach = np.minimum(radius // sizes + 1, np.subtract(volume.shape, 1)).astype(int).tolist()
    chords = sphere_chords(np.diag(sizes), radius, tuple(reach))
    return _dilated(volume, np.count_nonzero(mask), chords).reshape(mask.shape)


@kernel
def _dilated(mask: Array, n_pixels: int, chords: Array) -> Array:
    """Stretch each span by each chord. A row counts where those start, less where they stop."""
    depth, height, width = mask.shape
    changes = np.zeros((depth, height, width + 1), np.int32)
    spans, _ = find_spans(mask, n_pixels, mask.shape, (0, 0, 0))
    for span in range(len(spans)):
        row, start = divmod(spans[span, 0], width)
        (z, y), stop = divmod(row, height), spans[span, 1] - row * width
        for k in range(len(chords)):
            to_z, to_y = z + chords[k, 0], y + chords[k, 1]
            if 0 <= to_z < depth and 0 <= to_y < height:
                changes[to_z, to_y, max(start + chords[k, 2] + 1, 0)] += 1
                changes[to_z, to_y, min(stop + chords[k, 3], width)] -= 1
    covered = np.empty(mask.shape, np.bool_)
    for z in range(depth):
        for y in range(height):
            count = 0
            for x in range(width):
                count += changes[z, y, x]
                covered[z, y, x] = count > 0
    return covered


@kernel
def position_moments(mask: Array) -> tuple[int, Array, Array]:
    """Return the count and the mean of a mask's indices, and their deviations' summed products."""
    sums = np.zeros((4, 4), np.int64)  # of the products of slice, row, column and 1
    for z in range(mask.shape[0]):
        for y in range(mask.shape[1]):
            count, first, second = 0, 0, 0
            for x in range(mask.shape[2]):
                count, first = count + mask[z, y, x], first + x * mask[z, y, x]
                second += x * x * mask[z, y, x]
            of_row = (z * count, y * count, first, count)
            for k in range(4):
                sums[0, k], sums[1, k] = sums[0, k] + z * of_row[k], sums[1, k] + y * of_row[k]
                sums[3, k] += of_row[k]
            sums[2, 2] += second
    count, centre, scatter = sums[3, 3], np.empty(3), np.empty((3, 3))
    for a in range(3):
        centre[a] = sums[3, a] / count
        for b in range(a + 1):
            scatter[a, b] = scatter[b, a] = sums[b, a] - float(sums[3, a]) * sums[3, b] / count
    return count, centre, scatter
