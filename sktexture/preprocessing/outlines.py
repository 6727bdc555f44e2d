"""Moving an ROI's outline, in a box around it so that the cost follows the ROI."""

import hashlib
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from sktexture.image import Array, Box, Image
from sktexture.kernels.region import Region

_LEAST_SHIFT = 0.5  # pixels: no outline is surer than its grid
_FARTHEST = 2.5  # standard deviations
_KNOTS = 5  # per axis, of the field that bends an outline


def drawn_outline(image: Image, margin: ArrayLike) -> tuple[Box, Array]:
    """Return a box with `margin` pixels to spare, and in it the ROI before re-segmentation."""
    region, shape = Region(image), image.pixels.shape
    outline, offset = region.outline()
    start = np.array([side.start for side in region.box]) - offset
    margin = np.minimum(margin, shape).astype(int)
    before = np.minimum(margin, start)
    after = np.minimum(margin, np.subtract(shape, start) - outline.shape)
    box = tuple(map(slice, start - before, start + outline.shape + after))
    padded = np.zeros(before + outline.shape + after, bool)
    padded[tuple(map(slice, before, before + outline.shape))] = outline
    return box, padded


def measured_in(image: Image, box: Box) -> Array:
    """Mark the pixels of a box that are neither padding nor NaN."""
    finite = np.isfinite(image.pixels[box])
    return finite if image.padding is None else finite & ~image.padding[box]


def placed(mask: Array, box: Box, image: Image) -> Array:
    """Return a box's mask as one of the whole image."""
    whole = np.zeros(image.pixels.shape, bool)
    whole[box] = mask
    whole.flags.writeable = False  # so that Image need not copy it
    return whole


def redrawn(image: Image, count: int, shift: float, seed: int) -> Iterator[Image]:
    """Yield the image with `count` other outlines, or with none if it has no outline to move.

    They depend on the seed and on the ROI's content alone. `StableFeatures` describes the method.
    """
    region = Region(image)
    steps = np.array(image.spacing or [1.0] * image.pixels.ndim)
    _, inside = drawn_outline(image, 1)
    if image.mask is None or inside.all():
        return
    depth = ndimage.distance_transform_edt(inside, sampling=steps).max()
    deviation = max(shift * depth, _LEAST_SHIFT * steps.min())
    box, inside = drawn_outline(image, np.ceil(_FARTHEST * deviation / steps) + 1)
    distance, allowed = _signed_distance(inside, steps), measured_in(image, box)
    if image.outline is not None:  # re-segmentation would apply to the new outline too
        pixels = image.pixels[box]
        allowed &= np.where(
            inside, image.mask[box], (region.low <= pixels) & (pixels <= region.high)
        )
    content = hashlib.sha256(region.values.tobytes() + region.inside.tobytes()).digest()
    rng = np.random.default_rng([seed, int.from_bytes(content)])
    for _ in range(count):
        moved = distance < deviation * _displacement(inside.shape, rng)
        if not (moved & allowed).any():  # no reader would leave the lesion out
            moved = inside
        outline = None if image.outline is None else placed(moved, box, image)
        yield image.replace(mask=placed(moved & allowed, box, image), outline=outline)


def _signed_distance(inside: Array, steps: Array) -> Array:
    """Return each pixel's distance from the outline, which runs between pixels; inside, below 0."""
    outwards, inwards = (ndimage.distance_transform_edt(m, steps) for m in (~inside, inside))
    return np.where(inside, -1, 1) * (outwards + inwards - steps.min() / 2)


def _displacement(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """Draw a smooth field of variance 1: half is a reader's generosity, and half is local."""
    knots = rng.standard_normal((_KNOTS,) * len(shape))
    local = ndimage.zoom(knots, np.divide(shape, _KNOTS), order=1, mode="nearest")
    return np.clip((rng.standard_normal() + local / local.std()) / 2**0.5, -_FARTHEST, _FARTHEST)
