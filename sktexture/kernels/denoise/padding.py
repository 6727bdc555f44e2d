"""Finding the padding of a slice that does not declare it."""

import numpy as np
from scipy import ndimage

from sktexture.image import Array

_CORNER = 4
_CORNERS = [
    (rows, columns)
    for rows in (slice(_CORNER), slice(-_CORNER, None))
    for columns in (slice(_CORNER), slice(-_CORNER, None))
]


def corner_plateau(pixels: Array) -> Array | None:
    """Return the plateau at the slice's minimum that fills at least two corners, if any."""
    lowest = pixels.min()
    corners = [corner for corner in _CORNERS if (pixels[corner] == lowest).all()]
    if len(corners) < 2 or min(pixels.shape) < 4 * _CORNER:
        return None
    labels, n_labels = ndimage.label(pixels == lowest)
    is_padding = np.zeros(n_labels + 1, bool)
    is_padding[[labels[corner][0, 0] for corner in corners]] = True
    return is_padding[labels]
