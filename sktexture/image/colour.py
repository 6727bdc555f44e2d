"""The colours of a picture: checking them, their brightness, and whether a study has any."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sktexture.exceptions import ImageError
from sktexture.image.arrays import Array
from sktexture.image.checks import checked_mask

LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R BT.601, as JPEG and DICOM use
_QUORUM = 0.25


def brightness(rgb: Array) -> Array:
    """Return the luma of colours, in their dtype."""
    grey = rgb.astype(np.result_type(rgb, np.float32), copy=False) @ LUMA
    return (grey if rgb.dtype.kind == "f" else grey.round()).astype(rgb.dtype)


def grey_and_colours(pixels: ArrayLike, channel_axis: int) -> tuple[Array, Array]:
    """Return the brightness of an array, and its red, green and blue along the last axis."""
    array = np.asanyarray(pixels)
    if not -array.ndim <= channel_axis < array.ndim or array.shape[channel_axis] not in (3, 4):
        raise ImageError(
            f"channel_axis={channel_axis} is no axis of red, green and blue in an array of shape "
            f"{array.shape}. For other channels, make an image of each."
        )
    array = np.moveaxis(array, channel_axis, -1)
    if array.shape[-1] == 4 and np.ptp(array[..., 3]):
        raise ImageError("its fourth channel varies. Give three, and any transparency as padding.")
    rgb = array[..., :3]
    grey = brightness(np.asarray(rgb))
    if np.ma.is_masked(rgb):
        grey = np.ma.masked_array(grey, np.ma.getmaskarray(rgb).any(axis=-1))
    return grey, rgb


def colour_fields(
    rgb: Array | None,
    faint_rgb: Array | None,
    marks: Array | None,
    white: float | None,
    shape: tuple[int, ...],
) -> dict[str, Any]:
    """Return these fields of an image, checked. A grey image has none."""
    if (given := faint_rgb if rgb is None else rgb) is None:
        return {}
    return {
        "rgb": _checked_colours(rgb, shape),
        "faint_rgb": _checked_colours(faint_rgb, shape),
        "marks": checked_mask(marks, shape, "marks"),
        "white": white or _white_of(np.asarray(given)),
    }


def _checked_colours(colours: ArrayLike | None, shape: tuple[int, ...]) -> Array | None:
    """Return a read-only view of three numbers for each pixel."""
    if colours is None:
        return None
    array = np.asarray(colours).view()
    if array.shape != (*shape, 3) or array.dtype.kind not in "uif":
        raise ImageError(
            f"rgb must be numbers of shape {(*shape, 3)}, not {array.dtype} of {array.shape}."
        )
    array.flags.writeable = False
    return array


def _white_of(rgb: Array) -> float:
    """Return the value of white. Cameras store 12 bits in 16, so the dtype does not tell."""
    top = 255 if rgb.dtype == np.uint8 else np.fmax.reduce(rgb, axis=None)
    if rgb.dtype.kind == "f":  # which noise may take well past white
        if top <= 4:
            return 1.0
        top /= 2
    return 255.0 if top <= 255 else 4095.0 if top <= 4095 else 65535.0


def usual_white(whites: Sequence[float | None]) -> float | None:
    """Return the commonest white of a study's pictures, or of two as common the higher."""
    counts = Counter(filter(None, whites))
    return max(counts, key=lambda white: (counts[white], white), default=None)


def white_among(own: float | None, usual: float | None) -> float | None:
    """Return a picture's white. A dark one of 16 bits looks like 12, so the study decides."""
    return usual if (usual or 0) > 255 and (own or 0) >= 255 else own


def each_colour(function: Callable[[Array], Array], rgb: Array) -> Array:
    """Apply a function of one channel to all three."""
    return np.stack([function(rgb[..., k]) for k in range(3)], axis=-1)


def is_colour_study(votes: Sequence[bool | None]) -> bool:
    """Settle a study by each image's `is_colour`. Pale and marked pictures follow the others."""
    n_colour = votes.count(True)
    return n_colour > votes.count(False) and n_colour >= _QUORUM * len(votes)
