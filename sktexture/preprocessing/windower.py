"""Limiting intensities: by clipping them, or by re-segmenting the ROI."""

from dataclasses import KW_ONLY
from numbers import Real

import numpy as np
from sklearn.utils import check_scalar

from sktexture.base.declaring import declare
from sktexture.base.image_step import ImageStep
from sktexture.base.parameters import check_option, check_positive
from sktexture.exceptions import ImageError
from sktexture.image import Image
from sktexture.kernels.region import Region
from sktexture.kernels.texture.intensity import shape_moments


@declare(tracks_geometry=True)
class IntensityWindower(ImageStep):
    r"""Clip intensities to a window, or take the pixels outside it out of the ROI.

    The window is :math:`[\mathrm{low}, \mathrm{high}]`, narrowed to :math:`\mu \pm k \sigma` if
    `n_sigmas` gives :math:`k`. The mean :math:`\mu` and the population standard deviation
    :math:`\sigma` are those of the ROI pixels between `low` and `high`.

    Parameters
    ----------
    low, high : float, optional
        In the image's own units. None leaves that side open.
    n_sigmas : float, optional
        Also treat outliers as outside the window. IBSI uses 3.
    outside : "clip" or "exclude", default="clip"
        "exclude" is IBSI's re-segmentation: the pixels keep their values and leave the mask.
        Morphology still sees the ROI as it was.
    %(running)s

    See Also
    --------
    IntensityNormalizer : For MR, which has no unit.

    References
    ----------
    Zwanenburg et al., The Image Biomarker Standardization Initiative, Radiology 295 (2020) 328.

    Examples
    --------
    >>> pixels = [[-900, 40, 700]]
    >>> IntensityWindower(-160, 240).fit_transform([pixels])[0, 0].pixels
    array([[-160.,   40.,  240.]])
    >>> IntensityWindower(-160, 240, outside="exclude").fit_transform([pixels])[0, 0].mask
    array([[False,  True, False]])
    """

    low: float | None = None
    high: float | None = None
    _: KW_ONLY
    n_sigmas: float | None = None
    outside: str = "clip"

    keeps_unit = True

    def check_params(self) -> None:
        check_option(self.outside, "outside", ("clip", "exclude"))
        for name, end in (("low", self.low), ("high", self.high)):
            if end is not None:
                check_scalar(end, name, Real)
        low, high = self._window()
        if not low < high:
            raise ValueError(f"low must be below high, but they are {low} and {high}.")
        if self.n_sigmas is not None:
            check_positive(self.n_sigmas, "n_sigmas")

    def _window(self) -> tuple[float, float]:
        return (
            -np.inf if self.low is None else float(self.low),
            np.inf if self.high is None else float(self.high),
        )

    def reach(self, image: Image) -> float:
        return 0 if self.n_sigmas is None else np.inf

    def apply(self, image: Image) -> Image:
        region, (low, high) = Region(image), self._window()
        if self.n_sigmas is not None:
            values = region.values[(low <= region.values) & (region.values <= high)]
            if values.size:
                mean, variance, _, _ = shape_moments(values)
                spread = self.n_sigmas * variance**0.5
                low, high = max(low, mean - spread), min(high, mean + spread)
        if self.outside == "clip":
            pixels = np.asarray(image.pixels, np.float64).clip(low, high)
            if image.padding is not None:
                np.copyto(pixels, image.pixels, where=image.padding)
            return image.replace(pixels=pixels)
        within = (low <= region.values) & (region.values <= high)
        if not within.any():
            raise ImageError(
                f"no ROI pixel lies between {low:g} and {high:g}; they run from {region.low:g} to "
                f"{region.high:g}. Check the window and the image's unit."
            )
        mask = np.zeros(image.pixels.shape, bool)
        mask[region.box][region.inside] = within
        return image.replace(
            mask=mask, outline=image.roi if image.outline is None else image.outline
        )
