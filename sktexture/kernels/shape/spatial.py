"""Intensity features that depend on distances in mm: local peaks, Moran's I and Geary's C."""

import numpy as np
from scipy import fft

from sktexture.image import Array, Image
from sktexture.kernels.compiling import vector_kernel
from sktexture.kernels.region import Region

_PEAK_RADIUS = 10 * (3 / (4 * np.pi)) ** (1 / 3)  # of a sphere of 1 cm^3
_PAIRS_PER_FFT_VOXEL = 300  # how many direct pairs cost as much as one voxel of the box does by FFT
_SPECTRUM_AT_ONCE = 60_000


def voxel_basis(image: Image) -> Array:
    """Return each axis's step in mm, as rows, in a frame along the slices. It keeps any shear."""
    spacing = np.array(image.spacing)
    cosines = np.eye(3) if image.geometry is None else np.inner(*[image.geometry.directions] * 2)
    if np.allclose(cosines, np.eye(3), atol=1e-3):
        return np.diag(spacing)
    return spacing[:, None] * np.linalg.cholesky(cosines[::-1, ::-1])[::-1, ::-1]


def _distances(basis: Array, *offsets: Array) -> Array:
    z, y, x = np.ix_(*offsets)
    return np.sqrt(sum((z * a + y * b + x * c if b or c else z * a) ** 2 for a, b, c in basis.T))


def intensity_peaks(region: Region) -> list[float]:
    """Return the local and the global peak. The spheres reach outside the ROI, as IBSI has it."""
    image, basis = region.image, voxel_basis(region.image)
    reach = np.floor(_PEAK_RADIUS * np.linalg.norm(np.linalg.inv(basis), axis=0)).astype(int)
    reach = np.minimum(reach, np.array(image.pixels.shape) - 1)
    sphere = _distances(basis, *(np.arange(-r, r + 1) for r in reach)) <= _PEAK_RADIUS
    around = tuple(
        slice(max(s.start - r, 0), s.stop + r) for s, r in zip(region.box, reach, strict=True)
    )
    pixels = image.pixels[around].astype(np.float64)
    counted = np.isfinite(pixels)
    if image.padding is not None:
        counted &= ~image.padding[around]
    # Running sums along each row, with room for the sphere on all sides.
    margins = [
        (r - (own.start - wider.start), r - (wider.start + n - own.stop))
        for own, wider, r, n in zip(region.box, around, reach, pixels.shape, strict=True)
    ]
    margins[2] = (margins[2][0] + 1, margins[2][1])
    z, y = sphere.any(axis=2).nonzero()
    first = sphere[z, y].argmax(axis=1)
    chords = np.column_stack([z, y, first, first + sphere[z, y].sum(axis=1)])

    def sphere_sums(array: Array) -> Array:
        running = np.pad(array, margins).cumsum(axis=2, dtype=np.float64)
        return _chord_sums(running, chords, region.inside.shape)[region.inside]

    is_whole = counted.all() and pixels.shape == tuple(np.add(region.inside.shape, 2 * reach))
    means = sphere_sums(np.where(counted, pixels, 0)) / (
        sphere.sum() if is_whole else sphere_sums(counted)
    )
    return [means[region.values == region.high].max(), means.max()]


@vector_kernel
def _chord_sums(running: Array, chords: Array, shape: tuple[int, int, int]) -> Array:
    sums = np.zeros(shape)
    for z in range(shape[0]):
        for y in range(shape[1]):
            out = sums[z, y]
            for chord in range(len(chords)):
                line = running[z + chords[chord, 0], y + chords[chord, 1]]
                before, through = line[chords[chord, 2] :], line[chords[chord, 3] :]
                for x in range(out.size):
                    out[x] += through[x] - before[x]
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
        weights, products, own_squares = _sums_by_fft(region.inside, deviations, basis)
    geary = (count - 1) * (own_squares - products) / (weights * squares)
    return [count * products / (weights * squares), geary]


# Both return the sums of w, w a b and w a^2 over all ordered pairs with deviations a and b.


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


def _sums_by_fft(inside: Array, deviations: Array, basis: Array) -> tuple[float, float, float]:
    """Take the sums over the spectra instead, a few planes at a time."""
    halves = [fft.next_fast_len(side) for side in inside.shape]
    fields = np.zeros((3, *inside.shape))
    fields[0][inside], fields[1][inside], fields[2][inside] = 1, deviations, deviations**2
    planes = np.moveaxis(fft.rfft(fields, 2 * halves[2]), 3, 0)
    weights = _weight_spectrum(halves, basis)
    # In the weights' spectrum, frequency -k is at k if the grid is not sheared.
    mirror = [
        np.arange(2 * n) if stored == 2 * n else n - np.abs(n - np.arange(2 * n))
        for n, stored in zip(halves[:2], weights.shape[1:], strict=True)
    ]
    weights[1:-1] *= 2  # these planes stand for their conjugates too
    sums, at_once = np.zeros(3), max(_SPECTRUM_AT_ONCE // (4 * halves[0] * halves[1]), 1)
    for start in range(0, len(planes), at_once):
        own = slice(start, start + at_once)
        spectra = fft.fft(fft.fft(planes[own], 2 * halves[0], axis=2), 2 * halves[1], axis=3)
        sums += _weighted_spectra(spectra, weights[own], *mirror)
    return tuple(sums / (8 * np.prod(halves)))


def _weight_spectrum(halves: list[int], basis: Array) -> Array:
    """Return the spectrum of 1 / distance, with the columns' frequency as the first axis."""
    is_sheared = np.count_nonzero(basis) > 3
    offsets = [fft.fftfreq(2 * n, 0.5 / n) if is_sheared else np.arange(n + 1.0) for n in halves]
    distances = _distances(basis, *offsets)
    distances[0, 0, 0] = np.inf
    spectrum = fft.rfftn(1 / distances).real if is_sheared else fft.dctn(1 / distances, type=1)
    return np.ascontiguousarray(np.moveaxis(spectrum, 2, 0))


@vector_kernel
def _weighted_spectra(
    spectra: Array, weights: Array, slices: Array, rows: Array
) -> tuple[float, float, float]:
    of_weights, of_products, of_squares = 0.0, 0.0, 0.0
    for plane in range(len(spectra)):
        for z in range(slices.size):
            for y in range(rows.size):
                weight = weights[plane, slices[z], rows[y]]
                ones, values, squares = (
                    spectra[plane, 0, z, y],
                    spectra[plane, 1, z, y],
                    spectra[plane, 2, z, y],
                )
                of_weights += weight * (ones.real**2 + ones.imag**2)
                of_products += weight * (values.real**2 + values.imag**2)
                of_squares += weight * (squares.real * ones.real + squares.imag * ones.imag)
    return of_weights, of_products, of_squares
