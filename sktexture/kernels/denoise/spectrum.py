"""The spectrum of reconstructed noise: fitting it to the bands of 8 x 8 blocks, and whitening it.

Filtered back-projection gives noise whose power rises with the frequency, until the scanner's
kernel cuts it off. Anatomy hides the coarse end in any image, so the model supplies that.
"""

import itertools
from functools import cache

import numpy as np
from scipy import fft

from sktexture.image import Array

COSINES = fft.dct(np.eye(8), axis=0, norm="ortho")
# Bands are rings, given by their lower edge in cycles per pixel. The block's mean is in none.
BAND_OF = np.digitize(np.hypot(*np.indices((8, 8))) / 16, [0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.57]) - 1
BAND_SIZES = np.bincount(BAND_OF.ravel()[1:])

FREQUENCIES = np.linspace(0, 0.71, 72)  # cycles per pixel
FLAT = np.ones(FREQUENCIES.size)
# A grid over the plane of frequencies, and the nearest of FREQUENCIES to each of its points.
_AXIS = (np.arange(64) + 0.5) / 128
_RINGS = np.rint(np.hypot(_AXIS[:, None], _AXIS) / FREQUENCIES[1]).astype(int).ravel()
# Whitening takes no frequency as quieter than this share of the peak.
_LEAST_POWER = 0.014
_STEPS = 2**14  # of a table of gains, which is faster than interpolating at every frequency


def fit_spectrum(bands: Array) -> tuple[Array, float]:
    """Return the model spectrum that best explains the band energies, and the noise's variance."""
    spectra, log_bands = _models()
    bands = bands.clip(min=1e-300)
    # The coarsest band holds anatomy, and a weak band mostly what leaks from the others.
    trust = np.append(0, np.sqrt(bands[1:]))
    trust /= trust.sum()
    misfits = np.log(bands) - log_bands
    log_variances = misfits @ trust
    errors = (misfits - log_variances[:, None]) ** 2 @ trust
    # Blending the models that fit keeps the result from jumping between similar slices.
    weights = np.exp((errors.min() - errors) / 0.001)
    weights /= weights.sum()
    return weights @ spectra, float(np.exp(weights @ log_variances))


@cache
def _models() -> tuple[Array, Array]:
    """Return spectra of unit variance, and the log of the band energies that each would give."""
    shapes = itertools.product(np.geomspace(0.1, 0.8, 28), (1.5, 2, 2.5, 3, 4, 6))
    ramps = np.array([FREQUENCIES * np.exp(-((FREQUENCIES / cut) ** p)) for cut, p in shapes])
    ramps /= ramps.max(axis=1, keepdims=True)
    spectra = np.concatenate([ramps + floor for floor in (0, 0.003, 0.01, 0.03, 0.1, 0.3)])

    # A short cosine responds to a wide range of frequencies.
    response = np.abs(COSINES @ np.exp(2j * np.pi * np.outer(np.arange(8), _AXIS))) ** 2
    shares = np.zeros((BAND_SIZES.size, FREQUENCIES.size))
    for u, v in np.argwhere(BAND_OF >= 0):
        passed = np.outer(response[u], response[v]).ravel()
        shares[BAND_OF[u, v]] += np.bincount(_RINGS, passed, FREQUENCIES.size)
    shares /= shares.sum(axis=1, keepdims=True)
    spectra /= spectra[:, _RINGS].mean(axis=1, keepdims=True)
    return spectra, np.log(spectra @ shares.T)


def whitening(spectrum: Array, shape: tuple[int, ...]) -> Array:
    """Return the gain of each cosine coefficient that makes the noise white and as strong."""
    down, across = (np.arange(side, dtype=np.float32) / (2 * side) for side in shape)
    gains = (spectrum + _LEAST_POWER * spectrum.max()) ** -0.5
    radii = np.sqrt(down[:, None] ** 2 + across**2)
    table = np.interp(np.arange(_STEPS) / _STEPS, FREQUENCIES, gains).astype(np.float32)
    return table[(radii * _STEPS).astype(np.intp)]


def whitened_level(spectrum: Array) -> float:
    """Return the white noise to filter for, once noise of standard deviation 1 is whitened."""
    # Bands that hold no noise stay empty, which asks for less. Streaks remain, and ask for more.
    filled = spectrum / (spectrum + _LEAST_POWER * spectrum.max())
    return 1.12 * float(filled[_RINGS].mean()) ** 0.3


def filtered(pixels: Array, gains: Array) -> Array:
    """Scale the cosine coefficients of a whole slice, which mirrors it at its edges."""
    return fft.idctn(fft.dctn(pixels) * gains, overwrite_x=True)
