"""Estimating a slice's noise from the cosine spectra of its 8 x 8 blocks.

White noise has the same energy in every band and everywhere, so it shows in the quietest blocks.
Reconstructed CT noise falls off toward the finest band and varies across the slice. It is measured
in the blocks whose spectrum has the least of anatomy's excess in the coarse bands.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from sktexture.image import Array
from sktexture.kernels.compiling import vector_kernel

_BLOCK = 8
_COSINES = fft.dct(np.eye(_BLOCK), axis=0, norm="ortho")
# Bands are rings, given by their lower edge in cycles per pixel. The block's mean is in none.
_BAND_OF = (
    np.digitize(np.hypot(*np.indices((8, 8))) / 16, [0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.57]) - 1
)
_BAND_SIZES = np.bincount(_BAND_OF.ravel()[1:])
_COARSE, _MIDDLE, _FINE, _CORNER = slice(0, 2), slice(2, 5), slice(3, 7), slice(5, 7)
_FEWEST_BLOCKS, _SAMPLED_BLOCKS = 40, 2000
_REACH = 24  # pixels over which correlated noise is taken as steady
_TINY = 1e-30


class SliceNoise(NamedTuple):
    """A slice's noise. `filter_sigmas`, on a grid over the slice, is its worth as white noise."""

    sigma: float
    correlated: bool
    filter_sigmas: Array


def white_noise(sigma: float) -> SliceNoise:
    """Describe white noise of one strength."""
    return SliceNoise(sigma, False, np.full((1, 1), sigma))


def estimate_slice_noise(pixels: Array, valid: Array) -> SliceNoise:
    """Estimate the noise from the `valid` pixels. It is 0 if they show no noisy area."""
    if min(pixels.shape) < _BLOCK or not valid.any():
        return white_noise(0.0)
    lowest, highest = (
        pixels.min(where=valid, initial=np.inf),
        pixels.max(where=valid, initial=-np.inf),
    )
    stride = 4 if pixels.size <= 600**2 else 8
    energies = _band_energies(pixels, valid, lowest, highest, stride)
    # A line of usable blocks between flat areas is an edge in a noise-free image.
    usable = ndimage.binary_erosion(np.isfinite(energies[..., 0]), np.ones((3, 3)), border_value=1)
    if not usable.any():
        return white_noise(0.0)
    energies[~usable] = 0
    sigma = _white_sigma(energies, usable)
    if sigma is not None:
        return white_noise(sigma)
    noise = _correlated_noise(energies, usable, stride)
    # A regular pattern fills the bands too, but only a few principal components. Noise fills most.
    variances = _component_variances(pixels, stride * np.argwhere(usable))
    if variances is None:
        return noise
    if variances[15] < 2 * variances[55]:
        return white_noise(float(np.sqrt(variances[32])))
    most = float(np.sqrt(30 * variances[15]))
    return SliceNoise(min(noise.sigma, most), True, noise.filter_sigmas.clip(max=most))


def _component_variances(pixels: Array, corners: Array) -> Array | None:
    """Return the principal components' variances, largest first, if there are enough blocks."""
    if len(corners) < 2 * _BLOCK**2:
        return None
    rows, columns = corners[:: 1 + len(corners) // _SAMPLED_BLOCKS].T
    blocks = sliding_window_view(pixels, (_BLOCK, _BLOCK))[rows, columns].reshape(len(rows), -1)
    return np.linalg.eigvalsh(np.cov(blocks.T))[::-1].clip(min=0)


def _white_sigma(energies: Array, usable: Array) -> float | None:
    """Return the level of the white noise, or None if the noise is not white."""
    # Choosing blocks by their coarse bands leaves white noise in the other bands unbiased.
    coarse = _local_mean(_pooled(energies, _COARSE), usable, 1)
    quiet = energies[_lowest(coarse, usable, 0.1)].mean(axis=0)
    floor = _pooled(quiet, _CORNER)
    if quiet[_MIDDLE].max() < 1.4 * floor:
        return float(np.sqrt(_pooled(quiet, slice(4, 7))))
    # With texture everywhere, white noise still levels the spectrum off, and CT noise does not.
    half = energies[_lowest(coarse, usable, 0.5)].mean(axis=0)
    return float(np.sqrt(floor)) if half[4] < 2.7 * half[6] and quiet[2] < 5 * floor else None


def _correlated_noise(energies: Array, usable: Array, stride: int) -> SliceNoise:
    """Take the level from the fine bands, region by region, and the spectrum from plain blocks."""
    unit = _pooled(energies[usable], _FINE).mean() or 1.0
    fine = _pooled(energies, _FINE) / unit + _TINY
    anatomy = energies[..., 0] / unit / fine + _TINY
    plain = _lowest(anatomy, usable, 0.1)
    anatomy /= anatomy[plain].max()
    spectrum = (energies[plain] / fine[plain, None]).mean(axis=0)

    weights, reach = usable * np.minimum(1.8 / anatomy, 1) ** 3, _REACH / stride
    log_fine = np.log(fine)
    log_level = _local_mean(log_fine, weights, reach)
    for _ in range(3):  # a block far above its surroundings holds fine anatomy
        log_level = _local_mean(np.minimum(log_fine, log_level + 0.75), weights, reach)
    level = np.exp(log_level)
    variance = np.median(level[usable]) * _pooled(spectrum, slice(None))

    # The filter has to remove the spectrum's peak, not its mean. Where anatomy abounds, some has
    # leaked into the level, and smoothing costs more. The factors are tuned on simulated CT.
    peak = spectrum[1] ** 0.25 * spectrum[2] ** 0.75
    caution = np.exp(-0.09 * _local_mean(np.log(anatomy).clip(max=5), usable, reach).clip(min=0))
    return SliceNoise(float(np.sqrt(variance)), True, 1.62 * caution * np.sqrt(level * peak))


def _pooled(energies: Array, bands: slice) -> Array:
    return energies[..., bands] @ _BAND_SIZES[bands] / _BAND_SIZES[bands].sum()


def _local_mean(values: Array, weights: Array, reach: float) -> Array:
    """Average with Gaussian weights. Far from any weight, this is the overall mean."""
    floor = 1e-9
    total, weight = (_smooth(array, reach) for array in (values * weights, weights * 1.0))
    return (total + floor * total.sum() / weight.sum()) / (weight + floor)


def _smooth(array: Array, reach: float) -> Array:
    return ndimage.gaussian_filter(array, reach, truncate=2.5)


def _lowest(scores: Array, usable: Array, share: float) -> Array:
    candidates = scores[usable]
    last = min(max(int(share * candidates.size), _FEWEST_BLOCKS), candidates.size) - 1
    return usable & (scores <= np.partition(candidates, last)[last])


@vector_kernel
def _band_energies(
    pixels: Array, valid: Array, lowest: float, highest: float, stride: int
) -> Array:
    """Return each block's mean squared coefficient per band; NaN if padded, clipped or flat."""
    n_rows, n_columns = (pixels.shape[0] - 8) // stride + 1, (pixels.shape[1] - 8) // stride + 1
    energies = np.zeros((n_rows, n_columns, _BAND_SIZES.size))
    down = np.empty((8, pixels.shape[1]))
    for row in range(n_rows):
        strip, strip_valid = pixels[row * stride :], valid[row * stride :]
        down[:] = 0
        for u in range(8):
            for y in range(8):
                for x in range(pixels.shape[1]):
                    down[u, x] += _COSINES[u, y] * (strip[y, x] - lowest)
        for column in range(n_columns):
            left, n_valid, n_clipped, n_repeats = np.uint64(column * stride), 0, 0, 0
            for y in range(8):
                for x in range(8):
                    value = strip[y, left + np.uint64(x)]
                    n_valid += strip_valid[y, left + np.uint64(x)]
                    n_clipped += (value == lowest) | (value == highest)
                    n_repeats += value == strip[y, left + np.uint64(x ^ 1)]
            if n_valid < 64 or n_clipped > 2 or n_repeats > 36:
                energies[row, column] = np.nan
                continue
            for u in range(8):
                for v in range(u == 0, 8):
                    coefficient = 0.0
                    for x in range(8):
                        coefficient += _COSINES[v, x] * down[u, left + np.uint64(x)]
                    band = _BAND_OF[u, v]
                    energies[row, column, band] += coefficient**2 / _BAND_SIZES[band]
    return energies
