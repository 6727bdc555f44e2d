"""An image's ROI, cut out and checked once for all the features computed on it."""

import math

import numpy as np

from sktexture.exceptions import ImageError
from sktexture.image import Array, Image, bounding_box
from sktexture.image.parts import box_of_roi
from sktexture.kernels.compiling import read_only
from sktexture.kernels.spans import placed_inside, values_inside


class Region:
    """The ROI of a loaded image.

    `inside` marks the ROI within its bounding `box`, and `values` are its intensities in C order.
    """

    def __init__(self, image: Image) -> None:
        box = box_of_roi(image)
        self.image, self.box = image, box
        self.pixels = image.pixels[box]
        inside = np.ones(self.pixels.shape, bool) if image.mask is None else image.mask[box]
        if image.padding is not None:
            inside = inside & ~image.padding[box]
        self.inside = read_only(np.ascontiguousarray(inside))
        whole = image.mask is None and image.padding is None
        values = self.pixels.flatten() if whole else values_inside(image.pixels, box, self.inside)
        self.values: Array = values.astype(np.float64, copy=False)
        # These take a third of the time of min() and max() in a small ROI, and also find NaN.
        self.low, self.high = (float(values[at]) for at in (values.argmin(), values.argmax()))
        if not math.isfinite(self.high - self.low):
            raise ImageError(
                f"the ROI holds NaN or infinity in {np.sum(~np.isfinite(values))} pixels. "
                "Fill them in, or leave them out of the mask."
            )

    def slices_first(self) -> "Region":
        """Return the same ROI in `Image.slices_first`."""
        return self if self.image.slice_axis == 0 else Region(self.image.slices_first())

    def in_slice_order(self, of_pixels: Array) -> Array:
        """Reorder one value per ROI pixel from the order of `values` to that of `slices_first`."""
        if self.image.slice_axis == 0:
            return of_pixels
        placed = placed_inside(of_pixels, self.inside)
        return self.image.to_slices_first(placed)[self.image.to_slices_first(self.inside)]

    def outline(self) -> tuple[Array, Array]:
        """Return the ROI before re-segmentation, in its box, and where `inside` starts in it."""
        outline = self.image.outline
        if outline is None:
            return self.inside, np.zeros(self.inside.ndim, int)
        outline = outline | self.image.roi
        box = bounding_box(outline) or self.box
        return read_only(np.ascontiguousarray(outline[box])), np.array(
            [side.start - wider.start for side, wider in zip(self.box, box, strict=True)]
        )
