"""The mean and variance of a magnitude image, in units of the complex signal's noise."""

import numpy as np
from scipy import special

from sktexture.image import Array

AIR_MEAN, AIR_SD = np.sqrt(np.pi / 2), np.sqrt(2 - np.pi / 2)

_SIGNALS = np.append(np.linspace(0, 8, 161), np.geomspace(8.5, 1000, 40))
_HALF = _SIGNALS**2 / 4
_MEANS = AIR_MEAN * ((1 + 2 * _HALF) * special.i0e(_HALF) + 2 * _HALF * special.i1e(_HALF))


def variance_share(means: Array) -> Array:
    """Return the variance of magnitudes that have these means: 0.43 in air, and 1 if bright."""
    return np.interp(means, _MEANS, 2 + _SIGNALS**2 - _MEANS**2)


def without_bias(means: Array, sigma: float) -> Array:
    """Return the signal whose magnitude has these means, in noise of `sigma`."""
    return (means - np.interp(means, _MEANS * sigma, (_MEANS - _SIGNALS) * sigma)).clip(min=0)
