"""Cropping to a rectangle inside the ROI."""

from sktexture.base.declaring import declare
from sktexture.base.image_step import ImageStep
from sktexture.exceptions import ImageError
from sktexture.image import Image
from sktexture.kernels.region import Region
from sktexture.kernels.shape.segmentation import largest_rectangle


@declare(tracks_geometry=True)
class InscribedRectangleCropper(ImageStep):
    """Crop a 2-D image to the upright rectangle of largest area that its ROI fills.

    The crop is all ROI, so it has no mask. An image with no mask and no padding is its own crop.

    Parameters
    ----------
    %(running)s

    See Also
    --------
    LargestSliceSelector : Makes a volume 2-D first.

    Examples
    --------
    >>> from sktexture import Image
    >>> image = Image([[1, 2, 3], [4, 5, 6]], mask=[[0, 1, 1], [1, 1, 1]])
    >>> InscribedRectangleCropper().fit_transform([image])[0, 0].pixels
    array([[2, 3],
           [5, 6]])
    """

    keeps_unit = True

    def reach(self, image: Image) -> float:
        return 0

    def apply(self, image: Image) -> Image:
        if image.pixels.ndim == 3:
            raise ImageError(
                "a rectangle is cut from a 2-D image, not a volume. Put LargestSliceSelector first."
            )
        region = Region(image)
        cropped = image.crop(region.box).crop(largest_rectangle(region.inside))
        return cropped.replace(mask=None, padding=None)
