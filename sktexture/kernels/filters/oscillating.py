"""The pooled modulus of a stack of planes' responses to complex kernels, by Fourier transform."""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from sktexture.image import Array, Box, check_size
from sktexture.kernels.compiling import kernel
from sktexture.kernels.filters.separable import BORDERS, source_indices

_PIXELS_AT_ONCE = 2**16
_NEGLIGIBLE = 1e-6  # of a kernel's largest gain


def pooled_modulus(
    planes: Array, kernels: Sequence[Array], box: Box, border: str, take_max: bool
) -> Array:
    """Return the mean or largest modulus inside `box`. The kernels share one odd shape."""
    out = np.zeros([side.stop - side.start for side in box])
    high, wide = (side // 2 for side in kernels[0].shape)
    sides = [
        fft.next_fast_len(out.shape[1] + 2 * high, real=True),
        fft.next_fast_len(out.shape[2] + 2 * wide, real=True),
    ]
    check_size(sides)
    code = BORDERS.index(border)
    rows = source_indices(box[1].start - high, sides[0], planes.shape[1], code)
    columns = source_indices(box[2].start - wide, sides[1], planes.shape[2], code)
    gains = [_passed_columns(taps, sides) for taps in kernels]
    chosen, step = planes[box[0]], max(1, _PIXELS_AT_ONCE // (sides[0] * sides[1]))
    for start in range(0, len(out), step):
        padded = chosen[start : start + step].take(rows, 1).take(columns, 2)
        padded[:, rows < 0] = padded[:, :, columns < 0] = 0
        # Each plane's level is filtered apart, which keeps the precision, and a flat plane flat.
        levels = padded[:, high, wide].astype(np.float64)
        spectra = fft.fft2((padded - levels[:, None, None]).astype(np.float32))
        for taps, (passed, gain) in zip(kernels, gains, strict=True):
            narrow = spectra.take(passed, 2)
            narrow *= gain
            narrow = fft.ifft(narrow, axis=1, overwrite_x=True)
            full = _spread(narrow, passed, 2 * high, out.shape[1], sides[1])
            responses = fft.ifft(full, axis=2, overwrite_x=True)
            constants = (levels * taps.sum()).astype(np.complex64)
            _pool_modulus(out[start : start + step], responses, constants, 2 * wide, take_max)
    return out if take_max else np.divide(out, len(kernels), out=out)


def _passed_columns(taps: Array, sides: list[int]) -> tuple[Array, Array]:
    """Return the columns of the spectrum that a kernel lets through, and its gain in them."""
    gain = fft.fft2(taps, sides)
    largest = np.abs(gain).max(axis=0)
    passed = np.flatnonzero(largest >= _NEGLIGIBLE * largest.max())
    return passed, gain.take(passed, 1).astype(np.complex64)


@kernel
def _spread(narrow: Array, passed: Array, top: int, height: int, width: int) -> Array:
    full = np.zeros((len(narrow), height, width), np.complex64)
    for z in range(len(narrow)):
        for y in range(height):
            source, target = narrow[z, top + y], full[z, y]
            for k in range(passed.size):
                target[np.uint64(passed[k])] = source[k]
    return full


@kernel
def _pool_modulus(
    out: Array, responses: Array, constants: Array, left: int, take_max: bool
) -> None:
    for z in range(out.shape[0]):
        for y in range(out.shape[1]):
            source, target, constant = responses[z, y, left:], out[z, y], constants[z]
            for x in range(target.size):
                value = source[x] + constant
                modulus = np.sqrt(np.float64(value.real) ** 2 + np.float64(value.imag) ** 2)
                target[x] = max(target[x], modulus) if take_max else target[x] + modulus
