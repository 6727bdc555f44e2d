"""Statistics of wavelet bands over an ROI of any shape."""

import itertools
from functools import cache

import numpy as np
import pywt

from sktexture.image import Array
from sktexture.kernels.compiling import vector_kernel
from sktexture.kernels.filters.filling import mirror_outside

# Border modes that continue a constant, so that the mean can be taken out and added back.
MODES = ("symmetric", "reflect", "periodization", "periodic", "constant", "smooth", "zero")
_KEEP_CONSTANTS = MODES[:-1]


def band_codes(ndim: int) -> list[str]:
    """List the detail bands by their filter along each axis: a for low pass, d for high pass."""
    return ["".join(code)[::-1] for code in itertools.product("ad", repeat=ndim)][1:]


def side_needed(wavelet: str, n_levels: int) -> int:
    """Return the shortest side at which the last level has a coefficient free of the border."""
    return (_filters(wavelet)[0].dec_len - 1) * 2**n_levels


def band_moments(
    pixels: Array, inside: Array, wavelet: str, n_levels: int, mode: str, by_coverage: bool
) -> Array:
    """Return (total weight, mean, variance) of each band.

    The rows are the `band_codes` of each level from the finest, then the last approximation.
    """
    filters, squared = _filters(wavelet)
    signal = pixels.astype(np.float64, order="C")
    if not inside.all():
        signal = mirror_outside(signal, inside)
    offset = signal.sum() / signal.size if mode in _KEEP_CONSTANTS else 0.0
    signal -= offset  # else rounding in the filters turns brightness into energy
    coverage = inside.astype(np.float64) if by_coverage else None
    coverage_mode = "periodization" if mode == "periodization" else "zero"
    low_pass = "a" * signal.ndim
    rows = []
    for level in range(1, n_levels + 1):
        bands = _split(signal, filters, mode)
        weights = {} if coverage is None else _split(coverage, squared, coverage_mode)
        for code in band_codes(signal.ndim) + [low_pass] * (level == n_levels):
            band = bands[code].ravel()
            rows.append(_weighted(band, weights[code].ravel()) if weights else _uniform(band))
        signal, coverage = bands[low_pass], weights.get(low_pass)
    moments = np.array(rows)
    moments[-1, 1] += offset * sum(filters.dec_lo) ** (signal.ndim * n_levels)
    return moments


def pool_moments(moments: Array) -> tuple[Array, Array]:
    """Return the mean and variance of each band over several slices' `band_moments`."""
    weights, means, variances = moments.T
    shares = weights / weights.sum(axis=1, keepdims=True)
    mean = (shares * means).sum(axis=1)
    return mean, (shares * (variances + (means - mean[:, None]) ** 2)).sum(axis=1)


@cache
def _filters(name: str) -> tuple[pywt.Wavelet, pywt.Wavelet]:
    wavelet = pywt.Wavelet(name)
    return wavelet, pywt.Wavelet(filter_bank=[np.square(taps) for taps in wavelet.filter_bank])


def _split(signal: Array, filters: pywt.Wavelet, mode: str) -> dict[str, Array]:
    bands = {"": signal}
    for axis in reversed(range(signal.ndim)):  # the contiguous axis first is fastest
        # PyWavelets cannot reflect a single sample; mirrored in any way it is a constant.
        own_mode = "symmetric" if mode == "reflect" and signal.shape[axis] == 1 else mode
        bands = {
            letter + code: half
            for code, band in bands.items()
            for letter, half in zip("ad", pywt.dwt(band, filters, own_mode, axis), strict=True)
        }
    return bands


@vector_kernel
def _uniform(band: Array) -> tuple[float, float, float]:
    first, second = 0.0, 0.0
    for k in range(band.size):
        first += band[k]
        second += band[k] * band[k]
    mean = first / band.size
    return float(band.size), mean, max(second / band.size - mean * mean, 0.0)


@vector_kernel
def _weighted(band: Array, weights: Array) -> tuple[float, float, float]:
    total, first, second = 0.0, 0.0, 0.0
    for k in range(band.size):
        total += weights[k]
        first += weights[k] * band[k]
        second += weights[k] * band[k] * band[k]
    mean = first / total
    return total, mean, max(second / total - mean * mean, 0.0)
