"""Moran's I and Geary's C: sums over all pairs of voxels, weighted by their inverse distance."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from scipy import fft

from sktexture.image import Array
from sktexture.kernels.compiling import kernel, vector_kernel
from sktexture.kernels.products import aligned_zeros, multiply
from sktexture.kernels.region import Region
from sktexture.kernels.shape.space import voxel_basis
from sktexture.kernels.vectors import FLOAT64_LANES, load, splat_like, store

_SHEARED_VOXELS = 6_000_000  # of the box, whose spectra are held at once: 80 bytes each
_PLANES_AT_ONCE = 16  # of the spectrum: each such block reads the whole ROI once
_SIGNS = (1.0, -1.0)  # of the mirror image in an even and in an odd part


def autocorrelation(region: Region) -> list[float]:
    """Return Moran's I and Geary's C, with inverse distances as weights. NaN in a flat ROI."""
    if region.low == region.high:
        return [np.nan, np.nan]
    basis, deviations = voxel_basis(region.image), region.values - region.values.mean()
    count, squares = deviations.size, deviations @ deviations
    if count**2 / 2 < _spectrum_cost(*region.inside.shape):
        points = np.ascontiguousarray((np.argwhere(region.inside) @ basis).T)
        weights, products, own_squares = _sums_by_pairs(points, deviations)
    else:
        by_spectrum = _sums_by_fft if np.count_nonzero(basis) > 3 else _sums_by_parity
        weights, products, own_squares = by_spectrum(region.inside, deviations, basis)
    geary = (count - 1) * (own_squares - products) / (weights * squares)
    return [count * products / (weights * squares), geary]


def _spectrum_cost(depth: int, height: int, width: int) -> float:
    """Return the number of direct pairs that take as long as the spectrum of a box."""
    return depth * height * width * (20 + (depth + 2 * height + 4 * width) / 8)


# All three return the sums of w, w a b and w a^2 over all ordered pairs with deviations a and b.


@vector_kernel
def _sums_by_pairs(points: Array, deviations: Array) -> tuple[float, float, float]:
    weights, products, squares = 0.0, 0.0, 0.0
    z, y, x = points[0], points[1], points[2]
    for i in range(deviations.size):
        for j in range(i):
            weight = 1 / np.sqrt((z[i] - z[j]) ** 2 + (y[i] - y[j]) ** 2 + (x[i] - x[j]) ** 2)
            weights += 2 * weight
            products += 2 * weight * deviations[i] * deviations[j]
            squares += weight * (deviations[i] ** 2 + deviations[j] ** 2)
    return weights, products, squares


def _sums_by_parity(inside: Array, deviations: Array, basis: Array) -> tuple[float, float, float]:
    """Take the sums over the spectra instead, on a grid without shear.

    The weights are then even along each axis, so the ROI's eight even and odd parts do not mix.
    Each has a real spectrum, which three matrix products give faster than an FFT.
    """
    of_weights, of_parts = zip(*map(_waves, inside.shape), strict=True)
    depth, height, width = inside.shape
    weights = _weight_spectrum(basis.diagonal().copy(), inside.shape, *of_weights)
    halves = [(side + 1) // 2 for side in inside.shape]
    folded = _zeros(3 * height, depth, _padded(halves[2]))
    part, sums = _zeros(3 * halves[1], halves[0], folded.shape[2]), np.zeros(3)
    for along_x in range(2):
        _fold_rows(inside, deviations, _SIGNS[along_x], folded)
        columns = _zeros(1, *of_parts[2][along_x].shape[::-1])[0]
        columns[:] = of_parts[2][along_x].T
        for along_z, along_y in np.ndindex(2, 2):
            _fold_planes(folded, _SIGNS[along_z], _SIGNS[along_y], part)
            waves = of_parts[0][along_z], of_parts[1][along_y], columns
            sums += _weighted_part(part, *waves, weights, width, _PLANES_AT_ONCE)
    return sums[0], sums[1], sums[2]


@kernel
def _padded(size: int) -> int:
    return -(-size // FLOAT64_LANES) * FLOAT64_LANES


@kernel
def _zeros(depth: int, height: int, width: int) -> Array:
    return aligned_zeros(depth * height * width, np.float64).reshape(depth, height, width)


@lru_cache(maxsize=128)
def _waves(side: int) -> tuple[Array, Array]:
    """Return the matrix that transforms the weights, and those for an even and an odd part.

    Each has a row per frequency, and rows of zeros up to whole vectors.
    """
    period, steps = 2 * side - 1, np.arange(side)
    angles = np.pi / period * np.arange(2 * period)
    cosines, sines = np.cos(angles), np.sin(angles)
    copies = np.where(steps, 2, 1)  # an offset or a frequency stands for its negative too
    from_middle = np.arange(side - 1, -1, -2)  # in half steps
    of_weights = np.zeros((_padded(side), side))
    of_parts = np.zeros((2, _padded(side), from_middle.size))
    of_weights[:side] = (
        cosines[np.outer(steps, 2 * steps) % (2 * period)] * np.outer(copies, copies) / period
    )
    phases = np.outer(steps, from_middle) % (2 * period)
    # Folding doubles the middle.
    of_parts[0, :side] = cosines[phases] * np.where(from_middle, 1, 0.5)
    of_parts[1, :side] = sines[phases]
    return of_weights, of_parts


@vector_kernel
def _weight_spectrum(
    spacing: Array, shape: tuple[int, int, int], slices: Array, rows: Array, columns: Array
) -> Array:
    """Return the spectrum of the inverse distances, with rows of whole vectors."""
    (depth, height, width), wide = shape, len(columns)
    spectrum, turned = _zeros(depth, height, wide), _zeros(1, width, wide)[0]
    for x in range(width):
        for k in range(wide):
            turned[x, k] = columns[k, x]
    work = _zeros(2, len(slices), wide)
    for y in range(height):
        for z in range(depth):
            across = (z * spacing[0]) ** 2 + (y * spacing[1]) ** 2
            for x in range(wide):
                work[0, z, x] = 1 / np.sqrt(across + (x * spacing[2]) ** 2)
        if y == 0:
            work[0, 0, 0] = 0
        multiply(slices, work[0], work[1], (depth, depth, width), 1.0)
        _copy_rows(work[1], depth, spectrum, y)
    work = _zeros(2, len(rows), wide)
    for z in range(depth):
        multiply(rows, spectrum[z], work[0], (height, height, width), 1.0)
        multiply(work[0], turned, work[1], (height, width, width), 1.0)
        for at in range(0, height * wide, FLOAT64_LANES):
            store(spectrum, z * height * wide + at, load(work, work[0].size + at))
    return spectrum


@kernel
def _copy_rows(rows: Array, count: int, planes: Array, y: int) -> None:
    """Set ``planes[:count, y] = rows[:count]``."""
    _, height, width = planes.shape
    for z in range(count):
        for x in range(0, width, FLOAT64_LANES):
            store(planes, (z * height + y) * width + x, load(rows, z * width + x))


@kernel
def _fold_rows(inside: Array, deviations: Array, sign: float, folded: Array) -> None:
    """Add each row's mirror image to it, for the ROI, its deviations and their squares."""
    depth, height, width = inside.shape
    line, used = np.empty(width), 0
    for z in range(depth):
        for y in range(height):
            for x in range(width):
                line[x] = deviations[np.uint64(min(used, deviations.size - 1))] * inside[z, y, x]
                used += inside[z, y, x]
            for x in range((width + 1) // 2):
                opposite = np.uint64(width - 1 - x)
                a, b = line[x], line[opposite]
                folded[y, z, x] = inside[z, y, x] + sign * inside[z, y, opposite]
                folded[np.uint64(height + y), z, x] = a + sign * b
                folded[np.uint64(2 * height + y), z, x] = a * a + sign * b * b


@kernel
def _fold_planes(folded: Array, slice_sign: float, row_sign: float, part: Array) -> None:
    """Add up the mirror images along the other two axes. Both arrays are by row, then slice."""
    height, (_, depth, width), half = len(folded) // 3, folded.shape, len(part) // 3
    of_slice, of_row, to = splat_like(part, slice_sign), splat_like(part, row_sign), 0
    for line in range(len(part)):
        field, y = divmod(line, half)
        near, far = (field * height + y) * depth, ((field + 1) * height - 1 - y) * depth
        for z in range(part.shape[1]):
            for x in range(0, width, FLOAT64_LANES):
                here, opposite = z * width + x, (depth - 1 - z) * width + x
                a, b = load(folded, near * width + here), load(folded, near * width + opposite)
                c, d = load(folded, far * width + here), load(folded, far * width + opposite)
                store(part, to, a + of_slice * b + of_row * (c + of_slice * d))
                to += FLOAT64_LANES


@kernel
def _weighted_part(
    part: Array,
    slices: Array,
    rows: Array,
    columns: Array,
    weights: Array,
    width: int,
    at_once: int,
) -> Array:
    """Transform one part along each axis in turn, and return its share of the three sums."""
    (depth, height, wide), half, narrow = weights.shape, len(part) // 3, part.shape[2]
    planes, block = _zeros(at_once, len(part), narrow), _zeros(1, at_once, narrow)[0]
    lines, spectra = _zeros(1, len(rows), narrow)[0], _zeros(3, len(rows), wide)
    sums, n_folded = np.zeros(3), len(columns)
    for first in range(0, depth, at_once):
        count = min(at_once, depth - first)
        for line in range(len(part)):
            multiply(slices[first:], part[line], block, (count, part.shape[1], n_folded), 1.0)
            _copy_rows(block, count, planes, line)
        for z in range(count):
            for field in range(3):
                multiply(rows, planes[z, field * half :], lines, (height, half, n_folded), 1.0)
                multiply(lines, columns, spectra[field], (height, n_folded, width), 1.0)
            _add_weighted(spectra.reshape(3, -1), weights[first + z].reshape(-1), sums)
    return sums


def _sums_by_fft(inside: Array, deviations: Array, basis: Array) -> tuple[float, float, float]:
    """Take the sums over the complex spectra, a plane at a time, as a sheared grid needs."""
    periods = [2 * fft.next_fast_len(side) for side in inside.shape]
    n_planes, sums = periods[2] // 2 + 1, np.zeros(3)
    at_once = max(_SHEARED_VOXELS // (inside.shape[0] * inside.shape[1]), 1)
    for first in range(0, n_planes, at_once):
        planes = slice(first, min(first + at_once, n_planes))
        halves = _half_transformed(inside, deviations, basis, periods, planes)
        for k, (fields, weights) in enumerate(halves, first):
            spectra = np.ascontiguousarray(fft.fft2(fields, periods[:2]))
            weight = fft.hfft(fft.fft(weights), periods[0], axis=0)
            weight *= 2 if 0 < k < n_planes - 1 else 1  # these stand for their conjugates too
            of_both_parts = np.repeat(weight, 2)  # real and imaginary
            _add_weighted(spectra.view(np.float64).reshape(3, -1), of_both_parts, sums)
    return tuple(sums / np.prod(periods))


def _half_transformed(
    inside: Array, deviations: Array, basis: Array, periods: list[int], planes: slice
) -> Iterator[tuple[Array, Array]]:
    """Yield, by frequency along the rows, the three fields and the weights to later slices."""
    count = planes.stop - planes.start
    fields = np.empty((count, 3, *inside.shape[:2]), complex)
    ends = np.cumsum(np.count_nonzero(inside, axis=(1, 2)))
    for z, of_plane in enumerate(np.split(deviations, ends[:-1])):
        plane = np.zeros((3, *inside.shape[1:]))
        plane[:, inside[z]] = np.ones(of_plane.size), of_plane, of_plane**2
        fields[:, :, z] = fft.rfft(plane, periods[2])[..., planes].transpose(2, 0, 1)
    weights = np.empty((count, periods[0] // 2 + 1, periods[1]), complex)
    y, x = np.ix_(*(fft.fftfreq(n, 1 / n) for n in periods[1:]))
    for z in range(weights.shape[1]):
        across = (z * basis[0, 0]) ** 2 + (z * basis[0, 1] + y * basis[1, 1]) ** 2
        squares = across + (z * basis[0, 2] + y * basis[1, 2] + x * basis[2, 2]) ** 2
        squares[0, 0] = squares[0, 0] or np.inf
        weights[:, z] = fft.rfft(1 / np.sqrt(squares))[:, planes].T
    for k in range(count):
        yield fields[k].copy(), weights[k].copy()  # a view would keep the whole block alive


@vector_kernel
def _add_weighted(spectra: Array, weights: Array, sums: Array) -> None:
    ones, values, squares = spectra[0], spectra[1], spectra[2]
    of_weights, of_products, of_squares = 0.0, 0.0, 0.0
    for k in range(weights.size):
        of_weights += weights[k] * ones[k] * ones[k]
        of_products += weights[k] * values[k] * values[k]
        of_squares += weights[k] * squares[k] * ones[k]
    sums[0], sums[1], sums[2] = sums[0] + of_weights, sums[1] + of_products, sums[2] + of_squares
