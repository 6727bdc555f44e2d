"""Pictures too coarse to read: not every header declares the text that is burned in."""

from collections.abc import Callable

import numpy as np
import PIL.Image
from scipy.ndimage import binary_fill_holes, distance_transform_edt, label

from sktexture.image import Array, Image
from sktexture.image.colour import each_colour
from sktexture.plots.images import best_plane, roi_view

_MOST_CELLS = 16  # along the longer side of what is shown
_LEAST_CELL = 6  # pixels, so that the thin strokes of small letters are outvoted


def obscured(image: Image, is_map: bool = False) -> Image:
    """Return the slice that a plot would show, with each cell's median. A map ends at its ROI.

    An ROI with several parts or with holes is smoothed too, since a threshold traces letters.
    """
    plane = best_plane(image)
    cell = max(_LEAST_CELL, -(-max(roi_view(plane).pixels.shape) // _MOST_CELLS))
    known = plane.replace(mask=None).roi
    values = np.where(known, plane.pixels, plane.pixels[known].min()).astype(np.float32)
    if is_map and plane.mask is not None:  # the zeros around a small ROI would outvote it
        nearest = distance_transform_edt(~plane.mask, return_distances=False, return_indices=True)
        values = values[tuple(nearest)]
    pixels, mask = _coarse(values, cell, np.median), plane.mask
    if mask is not None and (label(mask)[1] > 1 or (binary_fill_holes(mask) != mask).any()):
        share = _coarse(mask.astype(np.float32), cell, np.mean)
        mask = share >= share.max() / 2
    rgb = plane.rgb
    if rgb is not None:
        rgb = each_colour(lambda one: _coarse(one.astype(np.float32), cell, np.median), rgb)
    return plane.replace(
        pixels=pixels, rgb=rgb, white=plane.white, mask=mask, padding=None, name=None
    )


def _coarse(values: Array, cell: int, average: Callable[..., Array]) -> Array:
    height, width = values.shape
    filled = np.pad(values, [(0, -height % cell), (0, -width % cell)], "symmetric")
    cells = average(filled.reshape(len(filled) // cell, cell, -1, cell), axis=(1, 3))
    smooth = PIL.Image.fromarray(cells).resize(filled.shape[::-1], PIL.Image.Resampling.BILINEAR)
    return np.asarray(smooth)[:height, :width]
