"""From a volume to one slice."""

from sktexture.base.declaring import declare
from sktexture.base.image_step import ImageStep
from sktexture.base.parameters import check_count
from sktexture.exceptions import ImageError
from sktexture.image import Image
from sktexture.kernels.region import Region


@declare(tracks_geometry=True)
class LargestSliceSelector(ImageStep):
    """Take the slice of a volume that holds the most ROI pixels, so that 2-D methods can run.

    Of equal slices the first is taken. A 2-D image passes through.

    Parameters
    ----------
    axis : 0, 1 or 2, optional
        By default an acquired slice is taken, as `Image.slices_first` shows it. In a volume read
        from a file, 0, 1 and 2 give an axial, a coronal and a sagittal cut.
    %(running)s

    See Also
    --------
    Image.take_slice : Any one slice.

    Examples
    --------
    >>> from sktexture import Image
    >>> volume = Image([[[1, 2]], [[3, 4]]], mask=[[[1, 0]], [[1, 1]]])
    >>> LargestSliceSelector().fit_transform([volume])[0, 0].pixels
    array([[3, 4]])
    """

    axis: int | None = None

    keeps_unit = True

    def check_params(self) -> None:
        if self.axis is not None:
            check_count(self.axis, "axis", 0, 2)

    def reach(self, image: Image) -> float:
        return 0

    def apply(self, image: Image) -> Image:
        if image.pixels.ndim == 2:
            return image
        if image.mask is None:
            raise ImageError("the volume has no mask to choose a slice by. Give it one.")
        image, axis = (image.slices_first(), 0) if self.axis is None else (image, self.axis)
        region = Region(image)
        areas = region.inside.sum(axis=tuple({0, 1, 2} - {axis}))
        return image.take_slice(region.box[axis].start + int(areas.argmax()), axis)
