"""Finding the ROI by Otsu's threshold."""

from dataclasses import KW_ONLY
from numbers import Real

import numpy as np
from sklearn.utils import check_scalar

from sktexture.base.declaring import declare
from sktexture.base.image_step import ImageStep
from sktexture.base.parameters import check_option
from sktexture.exceptions import SmallROIWarning, note
from sktexture.image import Image
from sktexture.kernels.region import Region
from sktexture.kernels.shape.segmentation import one_component, otsu_threshold
from sktexture.preprocessing.outlines import placed


@declare(tracks_geometry=True)
class OtsuROIMasker(ImageStep):
    r"""Set the ROI to the bright or the dark class of Otsu's threshold.

    The threshold :math:`t` maximises :math:`n_0 n_1 (\mu_0 - \mu_1)^2` over the distinct values,
    where class 0 holds the :math:`n_0` pixels :math:`\le t`, with mean :math:`\mu_0`. Padding
    is left out, and a volume gets one threshold. It is meant for crops around a lesion: on a whole
    slice the bright class is the body. The class becomes the ROI's outline too, so a later shape or
    ring is that of the class. To narrow a drawn ROI and keep its outline, use `IntensityWindower`.

    Parameters
    ----------
    foreground : "bright" or "dark", default="bright"
    keep : "all", "largest" or "center", default="all"
        Keep every connected component, the largest, or the one nearest the centre.
    background : float, optional
        Instead of setting a mask, write this value outside the foreground and let later steps count
        the whole image. 0 is the lung paper's literal "AND".
    existing : "narrow" or "keep", default="narrow"
        Threshold within a mask that is already there, or leave such an image alone.
    %(running)s

    See Also
    --------
    IntensityWindower : Narrows the ROI by limits that you give.

    References
    ----------
    Otsu, A threshold selection method from gray-level histograms, IEEE Transactions on Systems,
    Man, and Cybernetics 9 (1979) 62-66.

    Examples
    --------
    >>> masked = OtsuROIMasker().fit_transform([[[1, 2, 9], [1, 8, 9]]])
    >>> masked[0, 0].mask.astype(int)
    array([[0, 0, 1],
           [0, 1, 1]])
    """

    foreground: str = "bright"
    _: KW_ONLY
    keep: str = "all"
    background: float | None = None
    existing: str = "narrow"

    keeps_unit = minds_masks = True

    def check_params(self) -> None:
        check_option(self.foreground, "foreground", ("bright", "dark"))
        check_option(self.keep, "keep", ("all", "largest", "center"))
        check_option(self.existing, "existing", ("narrow", "keep"))
        if self.background is not None:
            check_scalar(self.background, "background", Real)

    def reach(self, image: Image) -> float:
        return np.inf  # one threshold comes from the whole ROI

    def apply(self, image: Image) -> Image:
        if self.existing == "keep" and image.mask is not None:
            return image
        region = Region(image)
        chosen = region.inside
        if region.low == region.high:
            note(
                SmallROIWarning,
                "A constant ROI has no Otsu threshold, so all of it is kept.",
                f"every pixel is {region.low:g}",
            )
        else:
            bright = region.pixels > otsu_threshold(region)
            chosen = chosen & (bright if self.foreground == "bright" else ~bright)
        chosen = chosen if self.keep == "all" else one_component(chosen, self.keep)
        mask = placed(chosen, region.box, image)
        if self.background is None:
            return image.replace(mask=mask)
        return image.replace(
            pixels=np.where(mask, image.pixels, np.float64(self.background)), mask=None
        )
