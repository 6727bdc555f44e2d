"""Otsu's threshold, the choice of a connected component, and the largest inscribed rectangle."""

import numpy as np
from scipy import ndimage

from sktexture.image import Array, Box
from sktexture.kernels.compiling import kernel
from sktexture.kernels.region import Region


def otsu_threshold(region: Region) -> float:
    """Return the last value of the dark class. The ROI must not be flat."""
    values, span = region.values, region.high - region.low
    counts = _count_whole_steps(values, region.low, int(span) + 1 if span < values.size else 0)
    if counts.size:
        steps = counts.nonzero()[0]
        distinct, counts = region.low + steps, counts[steps]
    else:
        distinct, counts = np.unique(values, return_counts=True)
    sums = (distinct - (distinct * counts).sum() / values.size) * counts
    dark = counts[:-1].cumsum(dtype=np.float64)
    between_classes = sums[:-1].cumsum() ** 2 / (dark * (values.size - dark))
    return distinct.item(between_classes.argmax())


@kernel
def _count_whole_steps(values: Array, low: float, n_steps: int) -> Array:
    """Count the values by their whole steps from `low`, which spares a sort; or return nothing."""
    counts = np.zeros(n_steps, np.int64)
    for value in values[: values.size if n_steps else 0]:
        step = np.int64(value - low)
        if low + step != value:
            return counts[:0]
        counts[np.uint64(step)] += 1
    return counts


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
