"""How well an outline follows an edge of its image, against copies that are moved or mirrored."""

from typing import NamedTuple

import numpy as np
import PIL.Image
from scipy import fft, ndimage

from sktexture.image import Array

_SIDE, _ROI_SIDE = 96, 10  # pixels to which the image is reduced, unless the ROI would get smaller
_MOST_SIDE = 256
_NOISE = 0.5  # of the mean slope, so that a faint edge in a flat place is no fit
_ON_IMAGE, _MOST_OVERLAP = 0.9, 0.5


class EdgeFit(NamedTuple):
    """From -1 to 1: the slope across an outline, over the slope's size there.

    It is positive if the inside is brighter. `highest` and `lowest` are those of the copies.
    """

    own: float
    highest: float
    lowest: float


def edge_fit(pixels: Array, mask: Array) -> EdgeFit:
    """Measure a 2-D outline. One cross-correlation gives the fit of every moved copy."""
    factor = min(max(pixels.shape) / _SIDE, np.sqrt(mask.sum()) / _ROI_SIDE)
    factor = max(factor, max(pixels.shape) / _MOST_SIDE, 1)
    size = (max(round(mask.shape[1] / factor), 2), max(round(mask.shape[0] / factor), 2))
    picture, inside = (
        np.asarray(
            PIL.Image.fromarray(one.astype(np.float32)).resize(size, PIL.Image.Resampling.BOX)
        )
        for one in (pixels, mask)
    )
    slopes, normals = (
        np.array(np.gradient(ndimage.gaussian_filter(a, 1))) for a in (picture, inside)
    )
    steepness, border = np.hypot(*slopes), np.hypot(*normals)
    if not (steepness.any() and border.any()):
        return EdgeFit(0.0, 0.0, 0.0)
    steepness += _NOISE * steepness.mean()
    own = float((slopes * normals).sum() / (steepness * border).sum())

    padded = [fft.next_fast_len(side * 3 // 2, real=True) for side in inside.shape]
    fixed = fft.rfft2(np.array([*slopes, steepness, np.ones_like(inside), inside]), padded)
    spectra, fits = fft.rfft2(np.array([*normals, border, inside]), padded), []
    mirrored = spectra[:, -np.arange(padded[0])]  # up to a shift, and all shifts are tried
    for axis, copy in [(None, spectra.conj()), (0, mirrored.conj()), (1, mirrored)]:
        if axis is not None:
            copy[axis] *= -1
        of_overlap = copy[3] * fixed[4]
        copy *= fixed[:4]
        copy[1] += copy[0]
        copy[0] = of_overlap
        overlap, across, there, on_image = fft.irfft2(copy, padded, overwrite_x=True)
        counts = (on_image > _ON_IMAGE * inside.sum()) & (overlap < _MOST_OVERLAP * inside.sum())
        fits.append(across[counts] / np.maximum(there[counts], 1e-3 * there.max()))
    found = np.concatenate(fits)
    return EdgeFit(own, float(found.max(initial=0)), float(found.min(initial=0)))
