"""From a volume to one slice."""

from typing import Any

from sktexture.base.image_step import ImageStep
from sktexture.base.parameters import check_count
from sktexture.exceptions import ImageError
from sktexture.image import Image
from sktexture.kernels.region import Region


class LargestSliceSelector(ImageStep):
    """Take the slice of a volume that holds the most ROI pixels, so that 2-D methods can run.

    Of equal slices the first is taken. A 2-D image passes through.

    Parameters
    ----------
    axis : 0, 1 or 2, optional
        By default an acquired slice is taken, as `Image.slices_first` shows it. In a volume read
        from a file, 0, 1 and 2 give an axial, a coronal and a sagittal cut.
    n_jobs : int, optional
        Number of images worked on at once. -1 uses all cores.
    memory : path or joblib.Memory, optional
        Cache the result for each image there.
    verbose : bool, default=False
        Show a progress bar.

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

    keeps_unit = True

    def __init__(
        self,
        axis: int | None = None,
        *,
        n_jobs: int | None = None,
        memory: Any = None,
        verbose: bool = False,
    ) -> None:
        self.axis = axis
        self.n_jobs = n_jobs
        self.memory = memory
        self.verbose = verbose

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
