"""The discrete wavelet transform, with PyWavelets' coefficients at a fraction of its time."""

import itertools
from functools import cache, lru_cache

import numpy as np
import pywt

from sktexture.image import Array, as_volume
from sktexture.kernels.compiling import inline_kernel, kernel
from sktexture.kernels.vectors import FLOAT64_LANES, load, splat_at, splat_like, store

# The borders that repeat samples, by their names in np.pad. PyWavelets itself does the others.
_PAD_MODES = {
    "symmetric": "symmetric",
    "reflect": "reflect",
    "periodic": "wrap",
    "constant": "edge",
}
_ZERO = -1  # in place of a sample's index


@cache
def wavelet_names() -> list[str]:
    """List PyWavelets' discrete wavelets, which takes it as long as a small image's transform."""
    return pywt.wavelist(kind="discrete")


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
        bands = _split(signal, taps, mode)
        signal = bands[0]
        found.extend(bands.reshape(len(bands), -1)[1:])
    return [*found, signal.ravel()]


def _split(signal: Array, taps: Array, mode: str) -> Array:
    """Return one level's approximation, followed by its `band_codes`."""
    if mode != "zero" and mode not in _PAD_MODES:
        bands = pywt.dwtn(signal, pywt.Wavelet(filter_bank=[*taps, *taps]), mode)
        return np.stack([bands[code] for code in ["a" * signal.ndim, *band_codes(signal.ndim)]])
    *across, along = (_extension(length, taps.shape[1], mode) for length in signal.shape)
    bands = _filter_along(as_volume(signal), along, taps)
    bands = _filter_across(bands, across[-1], taps)
    if signal.ndim == 2:
        return bands[:, 0]
    _, depth, height, width = bands.shape
    bands = _filter_across(bands.reshape(4, 1, depth, -1), across[0], taps)
    return bands.reshape(8, -1, height, width)


@lru_cache(maxsize=1024)
def _extension(length: int, n_taps: int, mode: str) -> Array:
    """Return the index of each sample that the filters read, borders included."""
    border = (n_taps - 2, n_taps - 2 + length % 2)
    if mode == "zero":
        return np.pad(np.arange(length), border, constant_values=_ZERO)
    return np.pad(np.arange(length), border, _PAD_MODES[mode])  # type: ignore[call-overload]


# Coefficient k reads the extended samples 2k, 2k + 1 and so on, with the taps reversed. Every
# filter of PyWavelets has an even length.


@kernel
def _filter_along(volume: Array, sources: Array, taps: Array) -> Array:
    """Return the low and the high half along the rows."""
    lines = volume.reshape(-1, volume.shape[2])
    n_taps, n_pairs = taps.shape[1], sources.size // 2
    length = n_pairs - n_taps // 2 + 1
    samples = np.zeros(2 * n_pairs)  # the even ones, then the odd
    starts = np.empty(n_taps, np.int64)
    for tap in range(n_taps):
        starts[tap] = (n_taps - 1 - tap) % 2 * n_pairs + (n_taps - 1 - tap) // 2
    first, count = n_taps // 2 - 1, lines.shape[1] // 2  # of the pairs that lie within the line
    even, odd, size = samples[first:], samples[n_pairs + first :], len(lines) * length
    halves = np.empty(2 * size)
    for row in range(len(lines)):
        for k in range(count):
            even[k], odd[k] = lines[row, 2 * k], lines[row, 2 * k + 1]
        for border in range(sources.size - 2 * count):
            k = border if border < 2 * first else border + 2 * count
            samples[k % 2 * n_pairs + k // 2] = (
                0.0 if sources[k] == _ZERO else lines[row, sources[k]]
            )
        _filter_line(samples, starts, taps, length, halves, row * length, size)
    return halves.reshape(2, volume.shape[0], volume.shape[1], length)


@kernel
def _filter_across(blocks: Array, sources: Array, taps: Array) -> Array:
    """Replace each of a stack of bands by its low and its high half across the rows."""
    n_bands, n_blocks, height, width = blocks.shape
    n_taps = taps.shape[1]
    length = (sources.size - n_taps) // 2 + 1
    size, flat = n_blocks * length * width, blocks.reshape(-1)
    halves, starts = np.empty(n_bands * 2 * size), np.empty(n_taps, np.int64)
    for band in range(n_bands):
        for block in range(n_blocks):
            for row in range(length):
                for tap in range(n_taps):
                    source = sources[2 * row + n_taps - 1 - tap]
                    start = ((band * n_blocks + block) * height + source) * width
                    starts[tap] = _ZERO if source == _ZERO else start
                to = 2 * band * size + (block * length + row) * width
                _filter_line(flat, starts, taps, width, halves, to, size)
    return halves.reshape(2 * n_bands, n_blocks, length, width)


@inline_kernel
def _filter_line(
    source: Array, starts: Array, taps: Array, length: int, out: Array, to: int, to_high: int
) -> None:
    """Write both filters' weighted sums of the stretches of `source` at `starts`."""
    if length < FLOAT64_LANES:
        for k in range(length):
            low_sum = high_sum = 0.0
            for tap in range(starts.size):
                sample = 0.0 if starts[tap] == _ZERO else source[starts[tap] + k]
                low_sum += taps[0, tap] * sample
                high_sum += taps[1, tap] * sample
            out[to + k], out[to + to_high + k] = low_sum, high_sum
        return
    for next_start in range(0, length, FLOAT64_LANES):
        at = min(next_start, length - FLOAT64_LANES)  # the last vector overlaps the one before
        low = high = splat_like(taps, 0)
        for tap in range(starts.size):
            if starts[tap] != _ZERO:
                samples = load(source, starts[tap] + at)
                low += splat_at(taps, tap) * samples
                high += splat_at(taps, starts.size + tap) * samples
        store(out, to + at, low)
        store(out, to + to_high + at, high)
