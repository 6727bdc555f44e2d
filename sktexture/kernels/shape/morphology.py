"""The shape of a 3-D ROI, from its surface mesh and its convex hull."""

import math

import numpy as np
from scipy.spatial import ConvexHull

from sktexture.image import Array
from sktexture.kernels.compiling import kernel, vector_kernel
from sktexture.kernels.region import Region
from sktexture.kernels.shape.enclosing import enclosing_ellipsoid, oriented_box
from sktexture.kernels.shape.mesh import measure_surface
from sktexture.kernels.shape.spatial import autocorrelation, voxel_basis


def morphology_features(region: Region) -> list[float]:
    """Return IBSI's 29 features, in its order. The shape is that from before re-segmentation."""
    outline, corner = region.outline()
    basis = voxel_basis(region.image)
    volume, area, vertices = measure_surface(outline, basis)
    hull = ConvexHull(
        vertices[_hull_candidates((2 * vertices).astype(np.int64, order="C"))] @ basis
    )
    corners = np.ascontiguousarray(hull.points[hull.vertices].T)

    count, centre, covariance = _position_moments(outline)
    variances, axes = np.linalg.eigh(basis.T @ covariance @ basis)
    variances = np.where(variances > 1e-12 * variances[-1], variances, 0)
    least, minor, major = 4 * np.sqrt(variances)
    shift = np.nan
    if total := region.values.sum():
        weighted = _weighted_position(region.inside, region.values)
        shift = math.hypot(*(np.divide(weighted, total) + corner - centre) @ basis)

    def densities(enclosing_volume: float, enclosing_area: float) -> list[float]:
        return (
            [volume / enclosing_volume, area / enclosing_area] if enclosing_volume else [np.nan] * 2
        )

    sphericity = (36 * np.pi * volume**2) ** (1 / 3) / area
    return [
        volume,
        count * np.linalg.det(basis),
        area,
        area / volume,
        volume / (np.pi**0.5 * area**1.5),
        sphericity**3,
        1 / sphericity,
        sphericity,
        1 / sphericity - 1,
        shift,
        _diameter(corners),
        major,
        minor,
        least,
        minor / major if major else np.nan,
        least / major if major else np.nan,
        *densities(*_box_measures(np.ptp(corners, axis=1))),
        *densities(*_box_measures(oriented_box(corners, axes, hull))),
        *densities(*_ellipsoid_measures(major / 2, minor / 2, least / 2)),
        *densities(*_ellipsoid_measures(*enclosing_ellipsoid(corners))),
        *densities(hull.volume, hull.area),
        volume * region.values.mean(),
        *autocorrelation(region),
    ]


def _box_measures(sides: Array) -> tuple[float, float]:
    return sides.prod(), 2 * sides @ sides[[2, 0, 1]]


def _ellipsoid_measures(a: float, b: float, c: float) -> tuple[float, float]:
    """Return the volume, and IBSI's Legendre series for the area, given a >= b >= c.

    The reference values rest on that series, though it is below the exact area unless b = a.
    """
    if not c:
        return 0.0, 0.0
    first, second = 1 - (b / a) ** 2, 1 - (c / a) ** 2
    series, term, before = 0.0, 1.0, 0.0
    for n in range(21):
        series += term / (1 - 4 * n**2)
        term, before = (
            ((2 * n + 1) * (first + second) / 2 * term - n * first * second * before) / (n + 1),
            term,
        )
    return 4 / 3 * np.pi * a * b * c, 4 * np.pi * a * b * series


def _position_moments(mask: Array) -> tuple[int, Array, Array]:
    """Return the count, mean and sample covariance of the indices, from the mask's projections."""
    planes = {(1, 2): mask.sum(axis=0), (0, 2): mask.sum(axis=1), (0, 1): mask.sum(axis=2)}
    lines = [planes[0, 1].sum(axis=1), planes[0, 1].sum(axis=0), planes[0, 2].sum(axis=0)]
    count = int(lines[0].sum())
    centre = np.array([line @ np.arange(line.size) for line in lines]) / count
    offsets = [np.arange(line.size) - middle for line, middle in zip(lines, centre, strict=True)]
    scatter = np.diag([line @ offset**2 for line, offset in zip(lines, offsets, strict=True)])
    for (a, b), plane in planes.items():
        scatter[a, b] = scatter[b, a] = offsets[a] @ plane @ offsets[b]
    return count, centre, scatter / max(count - 1, 1)


@kernel
def _weighted_position(inside: Array, values: Array) -> tuple[float, float, float]:
    """Return the sum of the ROI's indices, each times its voxel's value."""
    of_slices, of_rows, of_columns, used = 0.0, 0.0, 0.0, 0
    for z in range(inside.shape[0]):
        for y in range(inside.shape[1]):
            total, moment = 0.0, 0.0
            for x in range(inside.shape[2]):
                if inside[z, y, x]:
                    total, moment, used = total + values[used], moment + x * values[used], used + 1
            of_slices, of_rows = of_slices + z * total, of_rows + y * total
            of_columns += moment
    return of_slices, of_rows, of_columns


@kernel
def _hull_candidates(lattice: Array) -> Array:
    """Mark the points that are the first or last of their line along every axis."""
    keep = np.ones(len(lattice), np.bool_)
    for axis in range(3):
        along, u, v = lattice[:, axis], lattice[:, (axis + 1) % 3], lattice[:, (axis + 2) % 3]
        shape = (u.max() + 1, v.max() + 1)
        first, last = np.full(shape, 2**30, np.int32), np.zeros(shape, np.int32)
        for k in range(along.size):
            first[u[k], v[k]] = min(first[u[k], v[k]], along[k])
            last[u[k], v[k]] = max(last[u[k], v[k]], along[k])
        for k in range(along.size):
            keep[k] &= along[k] == first[u[k], v[k]] or along[k] == last[u[k], v[k]]
    return keep


@vector_kernel
def _diameter(corners: Array) -> float:
    z, y, x = corners[0], corners[1], corners[2]
    longest = 0.0
    for i in range(z.size):
        for j in range(i):
            longest = max(longest, (z[i] - z[j]) ** 2 + (y[i] - y[j]) ** 2 + (x[i] - x[j]) ** 2)
    return np.sqrt(longest)
