"""A small picture of an image, for a notebook."""

import io

import numpy as np

from sktexture.image.arrays import Array

_OUTLINE = (255, 176, 0)


def thumbnail(
    pixels: Array,
    mask: Array | None,
    spacing: tuple[float, ...] | None,
    side: int = 256,
    kind: str = "PNG",
) -> bytes:
    """Return a file with the ROI's outline, and of a stack the slice with the most ROI."""
    import PIL.Image
    from scipy.ndimage import binary_erosion

    if pixels.ndim == 3:
        k = len(pixels) // 2 if mask is None else np.count_nonzero(mask, axis=(1, 2)).argmax()
        pixels, mask = pixels[k], None if mask is None else mask[k]
    values = pixels.astype(np.float64)
    finite = values[np.isfinite(values)]
    low, high = np.percentile(finite, [0.5, 99.5]) if finite.size else (0, 1)
    grey = np.nan_to_num((values - low) / ((high - low) or 1)).clip(0, 1) * 255
    extent = np.multiply(pixels.shape, spacing[-2:] if spacing else 1)
    height, width = np.maximum(np.round(extent / extent.max() * side), 1).astype(int).tolist()

    def resized(plane: Array) -> Array:
        return np.array(
            PIL.Image.fromarray(plane.astype(np.uint8)).resize(
                (width, height), PIL.Image.Resampling.BOX
            )
        )

    picture = np.stack([resized(grey)] * 3, axis=-1)
    if mask is not None:
        inside = resized(mask * 255) > 0
        picture[inside & ~binary_erosion(inside)] = _OUTLINE
    file = io.BytesIO()
    PIL.Image.fromarray(picture).save(file, kind, quality=75, subsampling=0)
    return file.getvalue()
