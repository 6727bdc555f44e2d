"""Intensity features that depend on distances in mm: local peaks, Moran's I and Geary's C."""

import itertools

import numpy as np
from scipy import fft

from sktexture.image import Array, Image, bounding_box
from sktexture.kernels.compiling import kernel, vector_kernel
from sktexture.kernels.region import Region

_PEAK_RADIUS = 10 * (3 / (4 * np.pi)) ** (1 / 3)  # of a sphere of 1 cm^3
_SLAB_VOXELS = 2_000_000
_PAIRS_PER_FFT_VOXEL = 100  # how many direct pairs cost as much as one voxel of the box's spectrum
_SPECTRUM_AT_ONCE = 60_000  # values that stay in the cache
_PLANES_AT_ONCE = 32  # enough for a matrix product at full speed


def voxel_basis(image: Image) -> Array:
    """Return each axis's step in mm, as rows, in a frame along the slices. It keeps any shear."""
    spacing = np.array(image.spacing)
    cosines = np.eye(3) if image.geometry is None else np.inner(*[image.geometry.directions] * 2)
    if np.abs(cosines - np.eye(3)).max() <= 1e-3:
        return np.diag(spacing)
    return spacing[:, None] * np.linalg.cholesky(cosines[::-1, ::-1])[::-1, ::-1]


def _distances(basis: Array, *offsets: Array) -> Array:
    z, y, x = np.ix_(*offsets)
    squares = np.zeros((1, 1, 1))
    for steps in basis.T:  # without shear, only the last sum has the size of the box
        squares = (
            squares + sum(at * step for at, step in zip((z, y, x), steps, strict=True) if step) ** 2
        )
    return np.sqrt(squares, out=squares)


def intensity_peaks(region: Region) -> list[float]:
    """Return the local and the global peak. The spheres reach outside the ROI, as IBSI has it."""
    image, basis = region.image, voxel_basis(region.image)
    reach = np.floor(_PEAK_RADIUS * np.linalg.norm(np.linalg.inv(basis), axis=0)).astype(int)
    reach = np.minimum(reach, np.array(image.pixels.shape) - 1)
    sphere = _distances(basis, *(np.arange(-r, r + 1) for r in reach)) <= _PEAK_RADIUS
    inside, slabs = region.inside, []
    at_once = max(_SLAB_VOXELS // inside[0].size, 4 * reach[0], 1)
    for start in range(0, len(inside), at_once):
        slab = inside[start : start + at_once]
        if box := bounding_box(slab):
            corner = [own.start + wider.start for own, wider in zip(box, region.box, strict=True)]
            corner[0] += start
            slabs.append(_sphere_means(image, slab[box], corner, sphere))
    means = np.concatenate(slabs)
    return [means[region.values == region.high].max(), means.max()]


def _sphere_means(image: Image, inside: Array, corner: list[int], sphere: Array) -> Array:
    """Return the mean around each voxel of `inside`, which starts at `corner` in the image."""
    reach = np.array(sphere.shape) // 2
    lowest, room = corner - reach, inside.shape + 2 * reach
    around = tuple(slice(max(low, 0), low + n) for low, n in zip(lowest, room, strict=True))
    pixels = image.pixels[around]
    counted = np.isfinite(pixels)
    if image.padding is not None:
        counted &= ~image.padding[around]
    # Running sums along each row, from a first column of zeros, with room for the sphere all round.
    running = np.empty(np.add(room, (0, 0, 1)))
    margins = np.maximum(-lowest, 0) + np.array([0, 0, 1])
    placed = running[tuple(map(slice, margins, margins + pixels.shape))]
    z, y = np.nonzero(sphere.any(axis=2))
    before = np.ravel_multi_index((z, y, sphere[z, y].argmax(axis=1)), running.shape)
    chords = np.zeros((2, -(-z.size // 4) * 4), np.uint64)  # made up to fours with empty ones
    chords[:, : z.size] = before, before + sphere[z, y].sum(axis=1)
    inside = inside.copy()

    def sphere_sums(array: Array) -> Array:
        running.fill(0)
        np.copyto(placed, array, where=counted)
        return _chord_sums(running, chords, inside)[inside]

    is_whole = pixels.shape == tuple(room) and counted.all()
    return sphere_sums(pixels) / (sphere.sum() if is_whole else sphere_sums(counted))


@kernel
def _chord_sums(running: Array, chords: Array, inside: Array) -> Array:
    """Accumulate the rows of `running`, then add up its differences between the chords' ends."""
    depth, height, width = running.shape
    for z in range(depth):
        for x in range(1, width):
            for y in range(height):  # innermost, so that no sum waits for the one before
                running[z, y, x] += running[z, y, x - 1]
    flat, sums = running.ravel(), np.zeros(inside.shape)
    for z in range(inside.shape[0]):
        for y in range(inside.shape[1]):
            start, stop = 0, inside.shape[2]
            while start < stop and not inside[z, y, start]:
                start += 1
            while start < stop and not inside[z, y, stop - 1]:
                stop -= 1
            # Whole vectors are quicker than a remainder.
            length = min(-((start - stop) // 16) * 16, inside.shape[2])
            start = min(start, inside.shape[2] - length)
            out, origin = sums[z, y, start:], np.uint64((z * height + y) * width + start)
            for k in range(0, chords.shape[1], 4):
                a, b, c, d = chords[0, k], chords[0, k + 1], chords[0, k + 2], chords[0, k + 3]
                e, f, g, h = chords[1, k], chords[1, k + 1], chords[1, k + 2], chords[1, k + 3]
                for x in range(length):
                    at = origin + np.uint64(x)
                    out[x] += ((flat[at + e] - flat[at + a]) + (flat[at + f] - flat[at + b])) + (
                        (flat[at + g] - flat[at + c]) + (flat[at + h] - flat[at + d])
                    )
    return sums


def autocorrelation(region: Region) -> list[float]:
    """Return Moran's I and Geary's C, with inverse distances as weights. NaN in a flat ROI."""
    if region.low == region.high:
        return [np.nan, np.nan]
    basis, deviations = voxel_basis(region.image), region.values - region.values.mean()
    count, squares = deviations.size, np.square(deviations).sum()
    if count**2 < 2 * _PAIRS_PER_FFT_VOXEL * region.inside.size:
        points = np.ascontiguousarray((np.argwhere(region.inside) @ basis).T)
        weights, products, own_squares = _sums_by_pairs(points, deviations)
    else:
        by_spectrum = _sums_by_fft if np.count_nonzero(basis) > 3 else _sums_by_parity
        weights, products, own_squares = by_spectrum(region.inside, deviations, basis)
    geary = (count - 1) * (own_squares - products) / (weights * squares)
    return [count * products / (weights * squares), geary]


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
    weights = _inverse_distances(basis, *map(np.arange, inside.shape))
    weights = (of_weights[0] @ weights.reshape(len(weights), -1)).reshape(inside.shape)
    for plane in weights:
        plane[:] = of_weights[1] @ plane @ of_weights[2].T
    field = np.zeros(inside.shape)
    field[inside] = deviations
    part = np.empty([(inside.shape[0] + 1) // 2, 3, *((n + 1) // 2 for n in inside.shape[1:])])
    sums, at_once = np.zeros(3), max(_SPECTRUM_AT_ONCE // (3 * inside[0].size), 1)
    for signs in itertools.product((1, -1), repeat=3):
        _fold(inside, field, signs, part)
        slices, rows, columns = (waves[sign] for waves, sign in zip(of_parts, signs, strict=True))
        columns = np.ascontiguousarray(columns.T)
        for first in range(0, len(slices), _PLANES_AT_ONCE):
            block = slice(first, first + _PLANES_AT_ONCE)
            planes = (slices[block] @ part.reshape(len(part), -1)).reshape(-1, *part.shape[1:])
            for start in range(0, len(planes), at_once):
                own = slice(start, start + at_once)
                spectra = (rows @ planes[own]).reshape(-1, len(columns)) @ columns
                sums += _weighted_spectra(
                    spectra.reshape(-1, 3, inside[0].size), weights[block][own]
                )
    return sums[0], sums[1], sums[2]


def _waves(side: int) -> tuple[Array, dict[int, Array]]:
    """Return the matrix that transforms the weights, and by sign those for the folded parts."""
    period, steps = 2 * side - 1, np.arange(side)
    angles = np.pi / period * np.arange(2 * period)
    cosines, sines = np.cos(angles), np.sin(angles)
    copies = np.where(steps, 2, 1)  # an offset or a frequency stands for its negative too
    of_weights = cosines[np.outer(steps, 2 * steps) % (2 * period)] * np.outer(copies, copies)
    from_middle = np.arange(side - 1, -1, -2)  # in half steps
    phases = np.outer(steps, from_middle) % (2 * period)
    even = cosines[phases] * np.where(from_middle, 1, 0.5)  # folding counts the middle twice
    return of_weights / period, {1: even, -1: sines[phases]}


@kernel
def _fold(inside: Array, field: Array, signs: tuple[int, int, int], part: Array) -> None:
    """Add up the eight mirror images of the ROI, of its deviations and of their squares."""
    depth, height, width = inside.shape
    sign = float(signs[2])
    for z in range(part.shape[0]):
        for y in range(part.shape[2]):
            for x in range(part.shape[3]):
                part[z, 0, y, x], part[z, 1, y, x], part[z, 2, y, x] = 0.0, 0.0, 0.0
            for mirror in range(4):
                plane, of_plane = (depth - 1 - z, signs[0]) if mirror & 1 else (z, 1)
                row, of_row = (height - 1 - y, signs[1]) if mirror & 2 else (y, 1)
                factor = float(of_plane * of_row)
                for x in range(part.shape[3]):
                    opposite = np.uint64(width - 1 - x)
                    a, b = field[plane, row, x], field[plane, row, opposite]
                    ones = inside[plane, row, x] + sign * inside[plane, row, opposite]
                    part[z, 0, y, x] += factor * ones
                    part[z, 1, y, x] += factor * (a + sign * b)
                    part[z, 2, y, x] += factor * (a * a + sign * b * b)


def _sums_by_fft(inside: Array, deviations: Array, basis: Array) -> tuple[float, float, float]:
    """Take the sums over the complex spectra, a plane at a time, as a sheared grid needs."""
    periods = [2 * fft.next_fast_len(side) for side in inside.shape]
    weights = fft.rfftn(_inverse_distances(basis, *(fft.fftfreq(n, 1 / n) for n in periods))).real
    weights[..., 1:-1] *= 2  # these planes stand for their conjugates too
    fields = np.zeros((3, *inside.shape))
    fields[0][inside], fields[1][inside], fields[2][inside] = 1, deviations, deviations**2
    planes, sums = fft.rfft(fields, periods[2]), np.zeros(3)
    for k in range(planes.shape[3]):
        spectra = np.ascontiguousarray(fft.fft2(planes[..., k], periods[:2]))
        of_both_parts = np.repeat(weights[None, ..., k], 2, axis=2)  # real and imaginary
        sums += _weighted_spectra(spectra.view(np.float64).reshape(1, 3, -1), of_both_parts)
    return tuple(sums / np.prod(periods))


def _inverse_distances(basis: Array, *offsets: Array) -> Array:
    distances = _distances(basis, *offsets)
    distances[0, 0, 0] = np.inf
    return np.reciprocal(distances, out=distances)


@vector_kernel
def _weighted_spectra(spectra: Array, weights: Array) -> tuple[float, float, float]:
    of_weights, of_products, of_squares = 0.0, 0.0, 0.0
    for plane in range(len(spectra)):
        ones, values, squares = spectra[plane, 0], spectra[plane, 1], spectra[plane, 2]
        weight = weights[plane].ravel()
        for k in range(weight.size):
            of_weights += weight[k] * ones[k] * ones[k]
            of_products += weight[k] * values[k] * values[k]
            of_squares += weight[k] * squares[k] * ones[k]
    return of_weights, of_products, of_squares
