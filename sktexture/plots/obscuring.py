"""Pictures too coarse to read: not every header declares the text that is burned in."""

from collections.abc import Callable

import numpy as np
import PIL.Image

from sktexture.image import Array, Image
from sktexture.plots.images import best_plane, roi_view

_MOST_CELLS = 32  # along the longer side of what is shown
_LEAST_CELL = 4  # pixels, so that the thin strokes of small letters are outvoted


def obscured(image: Image, is_map: bool = False) -> Image:
    """Return the slice that a plot would show, with each cell's median and a smoothed outline.

    Of a map, which is 0 outside the ROI, each cell's mean is taken.
    """
    plane = best_plane(image)
    cell = max(_LEAST_CELL, -(-max(roi_view(plane).pixels.shape) // _MOST_CELLS))
    known = plane.replace(mask=None).roi
    values = np.where(known, plane.pixels, plane.pixels[known].min()).astype(np.float32)
    pixels, mask = _coarse(values, cell, np.mean if is_map else np.median), plane.mask
    if mask is not None:
        share = _coarse(mask.astype(np.float32), cell, np.mean)
        mask = share >= share.max() / 2
    return plane.replace(pixels=pixels, mask=mask, padding=None, name=None)


def _coarse(values: Array, cell: int, average: Callable[..., Array]) -> Array:
    height, width = values.shape
    filled = np.pad(values, [(0, -height % cell), (0, -width % cell)], "symmetric")
    cells = average(filled.reshape(len(filled) // cell, cell, -1, cell), axis=(1, 3))
    smooth = PIL.Image.fromarray(cells).resize(filled.shape[::-1], PIL.Image.Resampling.BILINEAR)
    return np.asarray(smooth)[:height, :width]
