"""Estimating a slice's noise."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sktexture.image import Array


def white_sigma(pixels: Array, valid: Array) -> float:
    """Return the root of the median eigenvalue of the covariance of 5 x 5 blocks."""
    if min(pixels.shape) < 12:
        return 0.0
    usable = sliding_window_view(valid, (5, 5)).all(axis=(2, 3))
    blocks = sliding_window_view(pixels, (5, 5))[usable].reshape(-1, 25)
    if len(blocks) < 50:
        return 0.0
    return float(np.sqrt(max(np.median(np.linalg.eigvalsh(np.cov(blocks.T))), 0)))
