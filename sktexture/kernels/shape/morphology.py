"""The shape of a 3-D ROI, from its surface mesh and its convex hull."""

import math

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import kernel
from sktexture.kernels.region import Region
from sktexture.kernels.shape.autocorrelation import autocorrelation
from sktexture.kernels.shape.diameters import diameter
from sktexture.kernels.shape.enclosing import enclosing_ellipsoid, oriented_box
from sktexture.kernels.shape.hull import convex_hull
from sktexture.kernels.shape.mesh import measure_surface
from sktexture.kernels.shape.space import position_moments, voxel_basis


def morphology_features(region: Region) -> list[float]:
    """Return IBSI's 29 features, in its order. The shape is that from before re-segmentation."""
    outline, corner = region.outline()
    basis = voxel_basis(region.image)
    volume, area, vertices = measure_surface(outline, basis)
    hull = convex_hull(vertices, outline.shape, basis)
    corners = hull.corners

    count, centre, scatter = position_moments(outline)
    lengths, axes = axis_lengths(scatter / max(count - 1, 1), basis)
    least, minor, major = lengths
    shift = np.nan
    if total := region.values.sum():
        weighted = _weighted_position(region.inside, region.values)
        shift = math.hypot(*(np.divide(weighted, total) + corner - centre) @ basis)

    def densities(enclosing_volume: float, enclosing_area: float) -> list[float]:
        return (
            [volume / enclosing_volume, area / enclosing_area] if enclosing_volume else [np.nan] * 2
        )

    return [
        volume,
        count * basis.diagonal().prod(),
        area,
        *compactness(volume, area),
        shift,
        diameter(corners),
        major,
        minor,
        least,
        minor / major if major else np.nan,
        least / major if major else np.nan,
        *densities(*_box_measures(corners.max(axis=1) - corners.min(axis=1))),
        *densities(*_box_measures(oriented_box(hull, axes))),
        *densities(*_ellipsoid_measures(major / 2, minor / 2, least / 2)),
        *densities(*_ellipsoid_measures(*enclosing_ellipsoid(corners).tolist())),
        *densities(hull.volume, hull.areas.sum()),
        volume * total / region.values.size,
        *autocorrelation(region),
    ]


def compactness(volume: float, area: float) -> list[float]:
    """Return the area per volume, two compactnesses, disproportion, sphericity and asphericity."""
    sphericity = (36 * np.pi * volume**2) ** (1 / 3) / area
    ratios = [area / volume, volume / (np.pi**0.5 * area**1.5)]
    return [*ratios, sphericity**3, 1 / sphericity, sphericity, 1 / sphericity - 1]


def axis_lengths(covariance: Array, basis: Array) -> tuple[list[float], Array]:
    """Return the principal axes in mm, from the least up, given the covariance of the indices."""
    variances, axes = np.linalg.eigh(basis.T @ covariance @ basis)
    return (4 * np.sqrt(np.where(variances > 1e-12 * variances[-1], variances, 0))).tolist(), axes


def _box_measures(sides: Array) -> tuple[float, float]:
    a, b, c = sides.tolist()
    return a * b * c, 2 * (a * b + b * c + c * a)


@kernel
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
