"""Checking and freezing the arrays and the spacing that an image is given."""

import math

import numpy as np
from numpy.typing import ArrayLike

from sktexture.exceptions import ImageError
from sktexture.image.arrays import Array, check_size


def knows_its_place(item: object) -> bool:
    """Whether an object is another library's image: of ITK, nibabel, MONAI, TorchIO or pydicom."""
    return any(hasattr(type(item), name) for name in ("GetSpacing", "affine", "pixel_array"))


def checked_pixels(pixels: ArrayLike) -> Array:
    """Return a read-only view of a 2-D or 3-D array of numbers."""
    if type(pixels) is not np.ndarray and knows_its_place(pixels):
        raise ImageError(
            f"a {type(pixels).__name__} has a spacing and a place, which an array would lose. Pass "
            "it to read_image, or give Image its array and its spacing."
        )
    array = np.asarray(pixels).view()
    if array.dtype.kind not in "buif":
        raise ImageError(
            f"pixels must be real numbers, not {array.dtype}. Use read_image on files."
        )
    if array.ndim not in (2, 3) or not array.size:
        raise ImageError(
            f"pixels have shape {array.shape}. "
            "Give (rows, columns) or (slices, rows, columns), with no empty axis."
        )
    check_size(array.shape)
    array.flags.writeable = False
    return array


def checked_mask(mask: ArrayLike | None, shape: tuple[int, ...], what: str) -> Array | None:
    """Return a mask as booleans that nobody can change. `what` names it in a message."""
    if mask is None:
        return None
    array = np.asarray(mask)
    if array.shape != shape:
        raise ImageError(
            f"the {what} has shape {array.shape} but the pixels have shape {shape}. "
            f"Give a {what} drawn on this image."
        )
    if array.dtype != bool:
        labels = np.unique(array[array != 0])
        if labels.size > 1 or np.isnan(labels).any():
            raise ImageError(
                f"the {what} holds the values {labels[:10].tolist()}. "
                f"Choose one, as in {what}=labels == {labels[0]}."
            )
        array = array != 0
    elif array.flags.writeable or _is_borrowed(array):
        # A copy, since roi_box is remembered. By bytes, since Pillow stores True as 255.
        array = array.view(np.uint8) != 0
    array.flags.writeable = False
    return array


def _is_borrowed(array: Array) -> bool:
    """Whether an array's memory is that of another kind of object."""
    owner = array.base
    return _is_borrowed(owner) if isinstance(owner, np.ndarray) else owner is not None


def checked_spacing(spacing: ArrayLike | None, ndim: int) -> tuple[float, ...] | None:
    """Return a size for each axis."""
    if spacing is None:
        return None
    given = np.asarray(spacing, dtype=float)
    steps = given.ravel().tolist()
    if given.shape not in ((), (ndim,)) or not all(0 < step < math.inf for step in steps):
        raise ImageError(
            f"spacing is {spacing!r}. Give {ndim} positive sizes in mm, or None if it is unknown."
        )
    return tuple(steps * (ndim // len(steps)))
