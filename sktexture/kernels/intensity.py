"""First-order statistics of the ROI's intensities and grey levels."""

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import kernel, vector_kernel
from sktexture.kernels.entropy import entropy


@vector_kernel
def shape_moments(values: Array) -> tuple[float, float, float, float]:
    """Return the mean, population variance, skewness and excess kurtosis; 0 where flat."""
    first, shifted = values[0], 0.0
    for k in range(values.size):
        shifted += values[k] != first
    if not shifted:
        return first, 0.0, 0.0, 0.0
    mean = 0.0
    for k in range(values.size):
        mean += values[k]
    mean /= values.size
    second, third, fourth = 0.0, 0.0, 0.0
    for k in range(values.size):
        deviation = values[k] - mean
        square = deviation * deviation
        second += square
        third += square * deviation
        fourth += square * square
    variance = second / values.size
    return mean, variance, third / second / np.sqrt(variance), fourth / second / variance - 3


@kernel
def level_spread(levels: Array, n_levels: int) -> tuple[float, float]:
    """Return the sum of squared probabilities, and the entropy in bits, of the grey levels."""
    counts = np.zeros(n_levels + 1, np.int64)
    for level in levels:
        counts[level] += 1
    return (counts * counts).sum() / levels.size**2, entropy(counts, levels.size)
