"""The noise estimate that the denoiser works from."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sktexture.base.inputs import as_image
from sktexture.base.parameters import check_option
from sktexture.image import Array, as_volume
from sktexture.kernels.denoise.noise import KINDS, mean_noise
from sktexture.kernels.denoise.slices import estimate_slices
from sktexture.kernels.denoise.spectrum import FLAT, FREQUENCIES


@dataclass(frozen=True)
class NoiseEstimate:
    """What `estimate_noise` found, in the image's own units.

    Attributes
    ----------
    sigma : float
        The noise's typical standard deviation; in a volume, the median over the slices.
    kind : "white", "correlated" or "rician"
        In a volume, the kind of most slices.
    filter_sigma : float32 array of the image's shape
        The standard deviation that the denoiser assumes at each pixel. For correlated noise it
        varies across the slice.
    frequencies : array
        In cycles per pixel, from 0 to the finest diagonal pattern.
    spectrum : array
        The noise's power at those frequencies, in any direction. That of white noise is 1
        throughout. In a volume, the mean over the slices.

    See Also
    --------
    estimate_noise : Returns one.

    Examples
    --------
    >>> estimate_noise([[0] * 32] * 32)
    NoiseEstimate(sigma=0.0, kind='white')
    """

    sigma: float
    kind: str
    filter_sigma: Array = field(repr=False)
    frequencies: Array = field(repr=False, default_factory=FREQUENCIES.copy)
    spectrum: Array = field(repr=False, default_factory=FLAT.copy)


def estimate_noise(image: Any, *, noise: str | None = None) -> NoiseEstimate:
    r"""Estimate the strength and kind of an image's noise, in each acquired slice.

    White noise is :math:`\sqrt{\mathrm{mean}(c^2)}` over the finest cosine coefficients :math:`c`
    of the quietest tenth of the 8 x 8 blocks. In CT, whose spectrum does not level off, the noise
    is correlated. Its spectrum and its level, region by region, then come from the blocks that show
    the least anatomy. In magnitude MR it is Rician, and `sigma` is that of the complex signal.
    Padding, clipped and flat areas are left out.

    Parameters
    ----------
    image : Image, array or path
    noise : "white", "correlated" or "rician", optional
        The kind of noise. By default it follows from the modality or, where that is unknown, from
        the look of a whole CT or MR slice with air around it. Without either, it is white.

    Returns
    -------
    NoiseEstimate

    See Also
    --------
    plot_noise : Draws the estimate.
    LPGPCADenoiser : Removes the noise.

    Examples
    --------
    >>> import numpy as np
    >>> noise = estimate_noise(np.random.default_rng(0).normal(0, 10, (256, 256)))
    >>> noise.kind, round(noise.sigma)
    ('white', 10)
    """
    check_option(noise, "noise", (None, *KINDS))
    image = as_image(image).load()
    slices = estimate_slices(image, noise)
    maps = np.empty(image.pixels.shape, np.float32)
    for plane, found in zip(as_volume(image.to_slices_first(maps)), slices, strict=True):
        sides = zip(plane.shape, found.filter_sigmas.shape, strict=True)
        plane[:] = found.filter_sigmas[np.ix_(*(np.arange(n) * cells // n for n, cells in sides))]
    return NoiseEstimate(
        float(np.median([found.sigma for found in slices])),
        max(KINDS, key=[found.kind for found in slices].count),
        maps,
        spectrum=mean_noise(slices).spectrum.copy(),
    )
