"""Resampling onto a grid that shares its centre with the original, as IBSI aligns it."""

import numpy as np
from scipy import ndimage

from sktexture.image import Array, Image, check_size

ORDERS = {"nearest": 0, "linear": 1, "cubic": 3}


def resample(image: Image, spacing: tuple[float, ...], order: int) -> Image:
    """Return an image of known spacing at another spacing."""
    old_spacing, old_shape = np.array(image.spacing), np.array(image.pixels.shape)
    scale = spacing / old_spacing
    shape = np.ceil(np.round(old_shape / scale, 5)).clip(1, 2.0**62).astype(int)
    check_size(shape.tolist())
    start = (old_shape - 1 - scale * (shape - 1)) / 2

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
        padding=padding,
        spacing=spacing,
        geometry=image.geometry and image.geometry.moved(start * old_spacing),
    )
