"""A Wiener filter on the cosine spectra of 16 x 16 blocks.

A small group spans few directions, so it loses faint texture that repeats nowhere. A fixed basis
keeps some of that.
"""

import numpy as np
from scipy import fft

from sktexture.image import Array
from sktexture.kernels.compiling import inline_kernel, kernel, vector_kernel
from sktexture.kernels.denoise.algebra import matrix
from sktexture.kernels.denoise.groups import blending_window, spread_corners
from sktexture.kernels.products import multiply
from sktexture.kernels.vectors import LANES, load, splat, store

BLOCK = LANES
_COSINES = fft.dct(np.eye(BLOCK), axis=0, norm="ortho").astype(np.float32)
_INVERSE = _COSINES.T.copy()


@kernel
def filter_tile(
    noisy: Array, pilot: Array, variances: Array, rows: Array, columns: Array, taper: Array
) -> tuple[Array, Array, int]:
    """Return the weighted sum of the noise found, the sum of weights, and the operations done."""
    forward, backward, window = _COSINES.copy(), _INVERSE.copy(), blending_window(taper)
    spectrum, expected, half = matrix(BLOCK, BLOCK), matrix(BLOCK, BLOCK), matrix(BLOCK, BLOCK)
    found, corner_weights = np.zeros_like(noisy), np.zeros_like(noisy)
    stride = noisy.shape[1]
    for i in range(rows.size):
        for j in range(columns.size):
            corner = rows[i] * stride + columns[j]
            for line in range(BLOCK):
                store(spectrum, line * BLOCK, load(noisy, corner + line * stride))
                store(expected, line * BLOCK, load(pilot, corner + line * stride))
            _transform(spectrum, forward, backward, half)
            _transform(expected, forward, backward, half)
            weight = _keep_noise(spectrum.ravel(), expected.ravel(), np.float32(variances[i, j]))
            _transform(spectrum, backward, forward, half)
            for line in range(BLOCK):
                to, share = corner + line * stride, load(window, line * BLOCK) * splat(weight)
                store(found, to, load(found, to) + load(spectrum, line * BLOCK) * share)
            corner_weights[rows[i], columns[j]] = weight
    return found, spread_corners(corner_weights, taper), 12 * BLOCK**3 * variances.size


@inline_kernel
def _transform(block: Array, left: Array, right: Array, half: Array) -> None:
    multiply(left, block, half, (BLOCK, BLOCK, BLOCK), 1.0)
    multiply(half, right, block, (BLOCK, BLOCK, BLOCK), 1.0)


@vector_kernel
def _keep_noise(spectrum: Array, expected: Array, variance: float) -> float:
    """Scale each coefficient to its share of noise, and return the block's weight."""
    expected[0] = 1e15  # the mean is all signal, whatever the image's offset
    passed = np.float32(0)
    for k in range(spectrum.size):
        share = variance / (expected[k] * expected[k] + variance)
        spectrum[k] *= share
        passed += (np.float32(1) - share) ** 2
    return 1 / float(passed)
