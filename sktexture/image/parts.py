"""The part of an image that a step draws on: its ROI, and some pixels around it."""

import numpy as np
from numpy.typing import ArrayLike

from sktexture.exceptions import ImageError
from sktexture.image.arrays import Box, bounding_box, widened
from sktexture.image.loaded import Image

# A gap within a filter's radius of a pixel is filled from at most this many radii away from it.
GAP_REACH = 3


def box_of_roi(image: Image) -> Box:
    """Return the smallest box around the ROI. An empty one is refused."""
    if image.roi_box is None:
        covered = image.mask is not None and image.mask.any()
        raise ImageError(
            f"the mask is empty{' but for padding' if covered else ''}. "
            "Give a mask that marks the ROI, or leave the case out."
        )
    return image.roi_box


def box_near_roi(image: Image, reach: ArrayLike) -> Box:
    """Return the box that holds the ROI, its outline, and `reach` pixels around them."""
    box, shape = box_of_roi(image), image.pixels.shape
    if image.outline is not None:
        box = tuple(
            slice(min(side.start, wider.start), max(side.stop, wider.stop))
            for side, wider in zip(box, bounding_box(image.outline) or box, strict=True)
        )
    return widened(box, np.ceil(np.minimum(reach, shape)).astype(np.int64), shape)


def cut_out(image: Image, box: Box) -> Image:
    """Return a crop that knows how much of the image is cut away."""
    sides = zip(box, image.pixels.shape, strict=True)
    cut_away = tuple((side.start, size - side.stop) for side, size in sides)
    return image.crop(box).replace(cut_away=cut_away) if np.any(cut_away) else image


def has_gaps(image: Image) -> bool:
    """Whether any pixel is padding, NaN or infinite."""
    if image.padding is not None and image.padding.any():
        return True
    return image.pixels.dtype.kind == "f" and not np.isfinite(image.pixels).all()


def holds(part: Image, reach: ArrayLike) -> bool:
    """Whether a step of this reach gets the same from a part as from its whole image."""
    if part.cut_away is None:
        return True
    sides = zip(box_of_roi(part), part.pixels.shape, strict=True)
    margins = [(side.start, size - side.stop) for side, size in sides]
    room = np.where(part.cut_away, margins, np.inf).min(axis=1)
    return bool((np.ceil(reach) * (GAP_REACH if has_gaps(part) else 1) <= room).all())
