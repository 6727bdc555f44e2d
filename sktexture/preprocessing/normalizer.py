"""Z-scores for images whose intensities have no fixed unit."""

import numpy as np
from scipy import ndimage

from sktexture.base.declaring import declare
from sktexture.base.image_step import ImageStep
from sktexture.base.parameters import check_option
from sktexture.exceptions import SmallROIWarning, note
from sktexture.image import Array, Image, as_volume
from sktexture.image.padding import corner_plateau
from sktexture.kernels.region import Region
from sktexture.preprocessing.outlines import measured_in

_DARK, _SPECKS, _BRIGHT = 2, 10, 98  # percentiles
_AIR_LEVEL, _SKIN_LEVEL = 0.1, 0.3  # of the way from dark to bright
_AIR_AT_EDGE = 1 / 3  # with less of its edge dark, an image is taken to be all tissue
_IN_PLANE = (1, 3, 3)
_ROUNDING = 1e-12


@declare(tracks_geometry=True)
class IntensityNormalizer(ImageStep):
    r"""Turn intensities into z-scores, each image by itself. This is meant for MR.

    Each pixel becomes :math:`(x - \mu) / \sigma`, with the mean and the population standard
    deviation of a reference region, which never includes padding or NaN. A scanner's gain and
    offset then change nothing. The result is in arbitrary units, so do not use it on CT or PET,
    whose units carry meaning. If the reference is flat, only its mean is subtracted.

    Parameters
    ----------
    reference : "foreground", "roi" or "image", default="foreground"
        "foreground" is the body, whatever the mask, so a lesion stays bright or dark against it.
        It leaves out a constant fill around the picture, as after skull stripping, and the air:
        pixels in the lowest tenth of the intensity range that connect to the edge, if a third of
        the edge is that dark. "roi" gives every ROI mean 0 and deviation 1. "image" counts the
        background too, so it depends on the field of view.
    %(running)s

    See Also
    --------
    IntensityWindower : For CT and PET, which have a unit.

    References
    ----------
    Carré et al., Standardization of brain MR images across machines and protocols, Scientific
    Reports 10 (2020) 12340.

    Examples
    --------
    >>> scan = np.pad([[200, 400], [400, 200]], 3)
    >>> IntensityNormalizer().fit_transform([scan])[0, 0].pixels[3, 2:6]
    array([-3., -1.,  1., -3.])
    """

    reference: str = "foreground"

    def check_params(self) -> None:
        check_option(self.reference, "reference", ("foreground", "roi", "image"))

    def apply(self, image: Image) -> Image:
        pixels = image.pixels.astype(np.float64, order="C")
        counted = measured_in(image, (slice(None),) * pixels.ndim)
        if self.reference == "roi" or not counted.any():
            values = Region(image).values  # which refuses an ROI without measurements
        elif self.reference == "image":
            values = pixels[counted]
        else:
            slices, counted = (as_volume(image.to_slices_first(a)) for a in (pixels, counted))
            values = slices[_body(slices, counted)]
        mean, deviation = values.mean(), values.std()
        if deviation <= _ROUNDING * abs(mean):
            note(
                SmallROIWarning,
                "A flat reference region has no z-scores, so only its mean is subtracted.",
                f"every pixel is {mean:g}",
            )
            deviation = 1
        pixels -= mean
        pixels /= deviation
        return image.replace(pixels=pixels)


def _body(slices: Array, measured: Array) -> Array:
    """Mark the measured pixels less the background, unless that would leave none."""
    filled = np.where(measured, slices, slices.min(where=measured, initial=np.inf))
    fill = corner_plateau(filled, connected=True)
    if fill is None:  # among signed values, a fill of zeros is not the lowest
        fill = corner_plateau(np.where(measured, slices != 0, False), below=1, connected=True)
    if fill is not None and (measured & ~fill).any():
        measured = measured & ~fill
    body = measured & ~_air(_without_specks(slices, measured), measured)
    return body if body.any() else measured


def _without_specks(slices: Array, measured: Array) -> Array:
    """Replace single values far below the rest, which would pass for the level of the air."""
    low, high = np.percentile(slices[measured], [_SPECKS, _BRIGHT])
    far_below = measured & (slices < low - (high - low) / 4)
    if not far_below.any():
        return slices
    around = ndimage.uniform_filter(far_below.astype(float), _IN_PLANE)
    return np.where(far_below & (around < 0.5), low, slices)


def _air(slices: Array, measured: Array) -> Array:
    # Local means keep noisy air below the threshold.
    smooth = ndimage.uniform_filter(np.where(measured, slices, 0), _IN_PLANE)
    smooth /= np.where(measured, ndimage.uniform_filter(measured.astype(float), _IN_PLANE), 1)
    values = smooth[measured]
    dark = np.percentile(values, _DARK)
    # Of the brighter pixels only, so that the amount of air hardly matters.
    bright = np.percentile(values[values >= min(values.mean(), values.max())], _BRIGHT)
    threshold = dark + _AIR_LEVEL * (bright - dark)
    edge = measured & ~ndimage.minimum_filter(measured, _IN_PLANE, mode="constant")
    if np.mean(smooth[edge] < threshold) < _AIR_AT_EDGE:
        return np.zeros_like(measured)
    # Next to the skin a local mean holds tissue, so there the pixel's own value decides.
    nearby = ndimage.maximum_filter(measured & (smooth < threshold), _IN_PLANE)
    limit = np.where(nearby, dark + _SKIN_LEVEL * (bright - dark), threshold)
    parts, n_parts = ndimage.label(measured & ((smooth < threshold) | (slices < limit)))
    is_outside = np.zeros(n_parts + 1, bool)
    is_outside[parts[edge]] = True
    is_outside[0] = False
    return is_outside[parts]
