"""A small picture of an image, for a notebook."""

import io

import numpy as np

from sktexture.image.arrays import Array

_OUTLINE = (255, 176, 0)


def fullest_slice(mask: Array | None, n_slices: int) -> int:
    """Return the slice with most of the ROI or, without a mask, the middle one."""
    return n_slices // 2 if mask is None else int(np.count_nonzero(mask, axis=(1, 2)).argmax())


def thumbnail(
    pixels: Array,
    mask: Array | None,
    spacing: tuple[float, ...] | None,
    side: int,
    kind: str,
) -> bytes:
    """Return a file of one plane, in grey or in colours from 0 to 1, with the ROI's outline."""
    import PIL.Image
    from scipy.ndimage import binary_erosion

    values = pixels.astype(np.float64)
    if values.ndim == 2:
        finite = values[np.isfinite(values)]
        low, high = np.percentile(finite, [0.5, 99.5]) if finite.size else (0, 1)
        values = (values - low) / ((high - low) or 1)
    extent = np.multiply(pixels.shape[:2], spacing or 1)
    height, width = np.maximum(np.round(extent / extent.max() * side), 1).astype(int).tolist()

    def resized(plane: Array) -> Array:
        return np.array(
            PIL.Image.fromarray(plane.astype(np.uint8)).resize(
                (width, height), PIL.Image.Resampling.BOX
            )
        )

    picture = resized(np.nan_to_num(values).clip(0, 1) * 255)
    picture = picture if picture.ndim == 3 else np.stack([picture] * 3, axis=-1)
    if mask is not None:
        inside = resized(mask * 255) > 0
        picture[inside & ~binary_erosion(inside)] = _OUTLINE
    file = io.BytesIO()
    PIL.Image.fromarray(picture).save(file, kind, quality=75, subsampling=0)
    return file.getvalue()
