"""The tissue around an ROI."""

import numpy as np

from sktexture.base.declaring import declare, learned
from sktexture.base.image_step import ImageStep
from sktexture.base.parameters import check_positive
from sktexture.exceptions import ImageError
from sktexture.image import SAME_SIZE, Array, Image
from sktexture.kernels.shape.space import dilated
from sktexture.preprocessing.outlines import drawn_outline, measured_in, placed


@declare(tracks_geometry=True)
class RingMasker(ImageStep):
    r"""Replace the ROI by the ring of tissue around it.

    The ring is :math:`\{x : 0 < d(x) \le w\}`, where :math:`d` is the distance from a pixel's
    centre to that of the nearest pixel of the mask, and :math:`w` the width. Each axis counts with
    its own spacing, so a ring thinner than a slice stays in the ROI's slices. The ring ends at the
    image's edge and leaves out padding and NaN. It also lines a hole in the mask, but not one that
    re-segmentation made.

    Parameters
    ----------
    width : float, default=3
        In mm if most training images have a spacing, else in pixels.
    %(running)s

    Attributes
    ----------
    unit_ : "mm" or "pixels"
        The unit of `width`. An image that would need the other one is refused.

    See Also
    --------
    StableFeatures : Keeps the features that survive a shift of the outline.

    Examples
    --------
    >>> image = Image([[1, 2, 3, 4, 5, 6, 7]], mask=[[0, 0, 0, 1, 0, 0, 0]], spacing=0.5)
    >>> RingMasker(1).fit_transform([image])[0, 0].mask.astype(int)
    array([[0, 1, 1, 0, 1, 1, 0]])
    """

    width: float = 3
    unit_: str = learned()

    keeps_unit = True

    def check_params(self) -> None:
        check_positive(self.width, "width")

    def learn(self, images: list[Image]) -> None:
        units = self.map(_unit_of, images)
        self.unit_ = "mm" if 2 * units.count("mm") >= len(units) else "pixels"

    def reach(self, image: Image) -> Array:
        return np.floor(self._limit() / np.array(image.spacing or [1] * image.pixels.ndim))

    def _limit(self) -> float:
        return self.width * (1 + SAME_SIZE)  # a header's rounding must not cost a layer of pixels

    def _transform_images(self, images: list[Image]) -> list[Image]:
        # A row of a table has no surroundings.
        return images if self._table_width else super()._transform_images(images)

    def apply(self, image: Image) -> Image:
        if image.mask is None:
            raise ImageError("a ring needs a mask to go around. Give one, or leave the case out.")
        if _unit_of(image) != self.unit_:
            raise ImageError(
                f"the ring's width is in {self.unit_}, as for most training images, but here it "
                f"would be in {_unit_of(image)}. Give all images a spacing, or none."
            )
        box, inside = drawn_outline(image, self.reach(image))
        near = dilated(inside, image.spacing or [1.0] * inside.ndim, self._limit())
        ring = near & ~inside & measured_in(image, box)
        if not ring.any():
            raise ImageError(
                f"no measured pixel lies within {self.width:g} {self.unit_} outside the mask. "
                "Use a width of at least one pixel, and an image that extends beyond the ROI."
            )
        return image.replace(mask=placed(ring, box, image))


def _unit_of(image: Image) -> str:
    return "pixels" if image.spacing is None else "mm"
