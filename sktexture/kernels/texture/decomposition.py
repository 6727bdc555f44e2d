"""The discrete wavelet transform, with PyWavelets' coefficients at a fraction of its time."""

import itertools
import math
from functools import cache, lru_cache

import numpy as np
import pywt

from sktexture.image import Array
from sktexture.kernels.compiling import vector_kernel

# The borders that repeat samples, by their names in np.pad. PyWavelets itself does the others.
_PAD_MODES = {
    "symmetric": "symmetric",
    "reflect": "reflect",
    "periodic": "wrap",
    "constant": "edge",
}
_ZERO = -1  # in place of a sample's index


@cache
def band_codes(ndim: int) -> list[str]:
    """List the detail bands by their filter along each axis: a for low pass, d for high pass."""
    return ["".join(code)[::-1] for code in itertools.product("ad", repeat=ndim)][1:]


def decompose(signal: Array, taps: Array, mode: str, n_levels: int) -> list[Array]:
    """Return the flat `band_codes` of each level from the finest, then the last approximation.

    `taps` holds the low-pass and the high-pass filter.
    """
    found: list[Array] = []
    for _ in range(n_levels):
        bands = signal[None]
        for axis in reversed(range(1, bands.ndim)):
            bands = _split(bands, axis, taps, mode)
        signal = bands[0]
        found.extend(bands.reshape(len(bands), -1)[1:])
    return [*found, signal.ravel()]


def _split(bands: Array, axis: int, taps: Array, mode: str) -> Array:
    """Replace each of a stack of bands by its low and its high half along `axis`."""
    before, length, after = bands.shape[1:axis], bands.shape[axis], bands.shape[axis + 1 :]
    if mode != "zero" and mode not in _PAD_MODES:
        wavelet = pywt.Wavelet(filter_bank=[*taps, *taps])
        halves = np.stack(pywt.dwt(bands, wavelet, mode, axis), axis=1)
    elif after:
        blocks = bands.reshape(len(bands), -1, length, math.prod(after))
        halves = _filter_across(blocks, _extension(length, taps.shape[1], mode), taps)
    else:
        halves = _filter_along(
            bands.reshape(-1, length), _extension(length, taps.shape[1], mode), taps
        )
    return halves.reshape(2 * len(bands), *before, -1, *after)


@lru_cache(maxsize=1024)
def _extension(length: int, n_taps: int, mode: str) -> Array:
    """Return the index of each sample that the filters read, borders included."""
    border = (n_taps - 2, n_taps - 2 + length % 2)
    if mode == "zero":
        return np.pad(np.arange(length), border, constant_values=_ZERO)
    return np.pad(np.arange(length), border, _PAD_MODES[mode])  # type: ignore[call-overload]


# Coefficient k reads the extended samples 2k, 2k + 1 and so on, with the taps reversed. Every
# filter of PyWavelets has an even length, so the taps are taken in pairs.


@vector_kernel
def _filter_along(lines: Array, sources: Array, taps: Array) -> Array:
    n_pairs = taps.shape[1] // 2
    halves = np.zeros((2, len(lines), sources.size // 2 - n_pairs + 1))
    samples = np.empty((2, sources.size // 2))
    for row in range(len(lines)):
        line, low, high = lines[row], halves[0, row], halves[1, row]
        for parity in range(2):
            for k in range(samples.shape[1]):
                source = sources[2 * k + parity]
                samples[parity, k] = 0.0 if source == _ZERO else line[np.uint64(source)]
        for pair in range(n_pairs):
            even, odd, tap = samples[0, pair:], samples[1, pair:], 2 * (n_pairs - pair) - 1
            a, b, c, d = taps[0, tap], taps[0, tap - 1], taps[1, tap], taps[1, tap - 1]
            for k in range(low.size):
                first, second = even[k], odd[k]
                low[k] += a * first + b * second
                high[k] += c * first + d * second
    return halves


@vector_kernel
def _filter_across(blocks: Array, sources: Array, taps: Array) -> Array:
    n_bands, n_blocks, _, width = blocks.shape
    n_taps = taps.shape[1]
    length = (sources.size - n_taps) // 2 + 1
    halves = np.zeros((n_bands, 2, n_blocks, length, width))
    for band in range(n_bands):
        for block in range(n_blocks):
            for row in range(length):
                low, high = halves[band, 0, block, row], halves[band, 1, block, row]
                for tap in range(n_taps):
                    source = sources[2 * row + n_taps - 1 - tap]
                    if source != _ZERO:
                        line, a, b = blocks[band, block, source], taps[0, tap], taps[1, tap]
                        for k in range(width):
                            sample = line[k]
                            low[k] += a * sample
                            high[k] += b * sample
    return halves
