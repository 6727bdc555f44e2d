"""Resampling onto a grid that shares its centre with the original, as IBSI aligns it."""

import numpy as np
from scipy import ndimage

from sktexture.image import Array, Image, bounding_box, check_size

ORDERS = {"nearest": 0, "linear": 1, "cubic": 3}
_SPLINE_REACH = 16  # pixels beyond which a cubic spline's prefilter has died away


def resample(image: Image, spacing: tuple[float, ...], order: int, margin: float | None) -> Image:
    """Return an image of known spacing at another: all of it, or `margin` mm around its ROI."""
    old_spacing, old_shape = np.array(image.spacing), np.array(image.pixels.shape)
    scale = spacing / old_spacing
    shape = np.ceil(np.round(old_shape / scale, 5)).clip(1, 2.0**62).astype(int)
    start = (old_shape - 1 - scale * (shape - 1)) / 2
    if margin is not None:  # the same grid, but only part of it
        box = image.roi_box if image.outline is None else bounding_box(image.outline)
        box = box or tuple(slice(0, side) for side in old_shape)
        around = np.array([(side.start - 1, side.stop) for side in box]).T + np.outer(
            [-1, 1], margin / old_spacing
        )
        first, last = np.clip(
            [np.floor((around[0] - start) / scale), np.ceil((around[1] - start) / scale)],
            0,
            shape - 1,
        )
        start, shape = start + first * scale, (last - first + 1).astype(int)
        low = np.maximum(start.astype(int) - _SPLINE_REACH, 0)
        image = image.crop(
            tuple(map(slice, low, (start + shape * scale).astype(int) + _SPLINE_REACH))
        )
        start = start - low
    check_size(shape.tolist())

    def interpolate(array: Array, order: int) -> Array:
        return ndimage.affine_transform(
            array, scale, start, tuple(shape), np.float64, order, mode="nearest"
        )

    def interpolate_mask(mask: Array | None) -> Array | None:
        # The margin keeps rounding from deciding a pixel that is exactly half covered.
        return None if mask is None else interpolate(mask, min(order, 1)) >= 0.5 - 1e-9

    pixels, padding = image.pixels.astype(np.float64), None
    unusable = ~np.isfinite(pixels)
    if image.padding is not None:
        unusable |= image.padding
    if unusable.any():
        pixels[unusable] = pixels.min(where=~unusable, initial=np.inf)
        padding = interpolate(unusable, min(order, 1)) > 1e-9
    return image.replace(
        pixels=interpolate(pixels, order),
        mask=interpolate_mask(image.mask),
        outline=interpolate_mask(image.outline),
        padding=padding,
        spacing=spacing,
        geometry=image.geometry and image.geometry.moved(start * old_spacing),
    )
