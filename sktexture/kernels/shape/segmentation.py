"""Otsu's threshold, the choice of a connected component, and the largest inscribed rectangle."""

import numpy as np
from scipy import ndimage

from sktexture.image import Array, Box
from sktexture.kernels.compiling import kernel


def otsu_threshold(values: Array) -> float:
    """Return the last value of the dark class. `values` must not all be equal."""
    distinct, counts = np.unique(values, return_counts=True)
    centred = distinct - np.average(distinct, weights=counts)
    dark = np.cumsum(counts, dtype=np.float64)[:-1]
    between_classes = np.cumsum(centred * counts)[:-1] ** 2 / (dark * (values.size - dark))
    return float(distinct[np.argmax(between_classes)])


def one_component(mask: Array, keep: str) -> Array:
    """Keep the "largest" component, or the one nearest the "center". Corners connect."""
    labels, _ = ndimage.label(mask, np.ones((3,) * mask.ndim))
    owners = labels[mask]
    if keep == "largest":
        return labels == np.bincount(owners).argmax()
    from_centre = np.argwhere(mask) - (np.array(mask.shape) - 1) / 2
    return labels == owners[(from_centre**2).sum(axis=1).argmin()]


def largest_rectangle(mask: Array) -> Box:
    """Return the upright rectangle of largest area that the mask fills."""
    top, bottom, left, right = _largest_rectangle(mask)
    return slice(top, bottom), slice(left, right)


@kernel
def _largest_rectangle(mask: Array) -> tuple[int, int, int, int]:
    width = mask.shape[1]
    heights = np.zeros(width + 1, np.int64)  # of the run of true pixels that ends in this row
    rising = np.empty(width + 1, np.int64)  # columns whose rectangle is still open
    best, best_area = (0, 0, 0, 0), 0
    for row in range(len(mask)):
        for column in range(width):
            heights[column] = heights[column] + 1 if mask[row, column] else 0
        n_open = 0
        for column in range(width + 1):
            while n_open and heights[rising[n_open - 1]] >= heights[column]:
                n_open -= 1
                height = heights[rising[n_open]]
                left = rising[n_open - 1] + 1 if n_open else 0
                if height * (column - left) > best_area:
                    best_area = height * (column - left)
                    best = (row + 1 - height, row + 1, left, column)
            rising[n_open] = column
            n_open += 1
    return best
