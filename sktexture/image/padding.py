"""Finding padding that no header declares: a plateau at the minimum that fills the corners."""

import itertools

import numpy as np

from sktexture.image.arrays import Array


def corner_plateau(
    pixels: Array, *, below: float = np.inf, corner_side: int = 1, connected: bool = False
) -> Array | None:
    """Mark the pixels at the minimum, if that is `below` a value and fills half of the corners.

    With `connected`, only those count that can be reached from such a corner.
    """
    ends = (slice(corner_side), slice(-corner_side, None))
    corners = list(itertools.product(ends, repeat=pixels.ndim))
    lowest = min(pixels[corner].min() for corner in corners)
    filled = [corner for corner in corners if (pixels[corner] == lowest).all()]
    if not lowest < below or 2 * len(filled) < len(corners) or pixels.min() < lowest:
        return None
    plateau = pixels == lowest
    if not connected:
        return plateau
    from scipy import ndimage  # slow to import, and reading does without it

    labels, n_labels = ndimage.label(plateau)
    reached = np.zeros(n_labels + 1, bool)
    reached[[labels[corner].flat[0] for corner in filled]] = True
    return reached[labels]
