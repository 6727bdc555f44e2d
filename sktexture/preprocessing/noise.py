"""The noise estimate that the denoiser works from."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sktexture.core.inputs import as_image
from sktexture.image import Array, as_volume
from sktexture.kernels.denoise.slices import estimate_slices


@dataclass(frozen=True)
class NoiseEstimate:
    """What `estimate_noise` found, in the image's own units.

    Attributes
    ----------
    sigma : float
        The noise's typical standard deviation; in a volume, the median over the slices.
    kind : "white" or "correlated"
        In a volume, the kind of most slices.
    filter_sigma : float32 array of the image's shape
        The white noise that the denoiser assumes at each pixel. For correlated noise it varies
        across the slice, and is larger than `sigma`.

    Examples
    --------
    >>> estimate_noise([[0] * 32] * 32)
    NoiseEstimate(sigma=0.0, kind='white')
    """

    sigma: float
    kind: str
    filter_sigma: Array = field(repr=False)


def estimate_noise(image: Any) -> NoiseEstimate:
    r"""Estimate the strength and kind of an image's noise, in each acquired slice.

    White noise is :math:`\sqrt{\mathrm{mean}(c^2)}` over the finest cosine coefficients :math:`c`
    of the quietest tenth of the 8 x 8 blocks. If their spectrum does not level off, the noise is
    correlated, as in reconstructed CT. It is then measured region by region, in the blocks that
    show the least anatomy. Padding, clipped and flat areas are left out.

    Parameters
    ----------
    image : Image, array or path

    Returns
    -------
    NoiseEstimate

    Examples
    --------
    >>> import numpy as np
    >>> noise = estimate_noise(np.random.default_rng(0).normal(0, 10, (256, 256)))
    >>> noise.kind, round(noise.sigma)
    ('white', 10)
    """
    image = as_image(image).load()
    slices = estimate_slices(image)
    maps = np.empty(image.pixels.shape, np.float32)
    for own, noise in zip(as_volume(image.to_slices_first(maps)), slices, strict=True):
        sides = zip(own.shape, noise.filter_sigmas.shape, strict=True)
        own[:] = noise.filter_sigmas[np.ix_(*(np.arange(n) * cells // n for n, cells in sides))]
    correlated = np.mean([noise.correlated for noise in slices]) > 0.5
    return NoiseEstimate(
        float(np.median([noise.sigma for noise in slices])),
        "correlated" if correlated else "white",
        maps,
    )
