"""First-order statistics of the ROI's intensities and grey levels."""

import math

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import kernel, vector_kernel
from sktexture.kernels.texture.entropy import entropy

WHY_UNDEFINED = "they divide by a mean or a quartile sum of 0, or the ROI has only two pixels"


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
def level_counts(levels: Array, n_levels: int) -> Array:
    """Return the number of pixels of each grey level, from level 1."""
    counts = np.zeros(n_levels + 1, np.int64)
    for level in levels:
        counts[level] += 1
    return counts[1:]


def level_spread(counts: Array, total: int) -> tuple[float, float]:
    """Return the sum of squared probabilities, and the entropy in bits, of the grey levels."""
    return int(counts @ counts) / total**2, entropy(counts, total)


def order_statistics(ordered: Array) -> dict[str, float]:
    """Return IBSI's statistics of sorted values, under their tags. A ratio to 0 is NaN."""

    def percentile(share: float) -> float:
        at = share * (ordered.size - 1)
        below = ordered.item(int(at))
        return below + at % 1 * (ordered.item(math.ceil(at)) - below)

    mean, variance, skewness, kurtosis = shape_moments(ordered)
    lowest, p10, p25, median, p75, p90, highest = map(percentile, (0, 0.1, 0.25, 0.5, 0.75, 0.9, 1))
    central = ordered[ordered.searchsorted(p10) : ordered.searchsorted(p90, "right")]
    return {
        "mean": mean,
        "var": variance,
        "skew": skewness,
        "kurt": kurtosis,
        "median": median,
        "min": lowest,
        "p10": p10,
        "p90": p90,
        "max": highest,
        "iqr": p75 - p25,
        "range": highest - lowest,
        "mad": _mean_distance(ordered, mean),
        "rmad": _mean_distance(central, central.sum() / central.size) if central.size else np.nan,
        "medad": _mean_distance(ordered, median),
        "cov": variance**0.5 / mean if mean else np.nan,
        "qcod": (p75 - p25) / (p75 + p25) if p75 + p25 else np.nan,
        "energy": ordered.size * (variance + mean * mean),
        "rms": (variance + mean * mean) ** 0.5,
    }


@vector_kernel
def _mean_distance(values: Array, centre: float) -> float:
    summed = 0.0
    for k in range(values.size):
        summed += abs(values[k] - centre)
    return summed / values.size


def histogram_statistics(counts: Array) -> dict[str, float]:
    """Return IBSI's features of the grey levels' histogram, under their tags."""
    ordered = np.arange(1.0, counts.size + 1).repeat(counts)
    found, (uniformity, bits) = order_statistics(ordered), level_spread(counts, ordered.size)
    modes = (counts == counts[counts.argmax()]).nonzero()[0] + 1
    gradient = np.zeros(counts.size)
    if counts.size > 1:
        gradient[1:-1] = (counts[2:] - counts[:-2]) / 2
        gradient[0], gradient[-1] = counts[1] - counts[0], counts[-1] - counts[-2]
    steepest_rise, steepest_fall = int(gradient.argmax()), int(gradient.argmin())
    return found | {
        "mode": min(modes.tolist(), key=lambda mode: abs(mode - found["mean"])),
        "entropy": bits,
        "uniformity": uniformity,
        "max_grad": gradient[steepest_rise],
        "max_grad_g": steepest_rise + 1,
        "min_grad": gradient[steepest_fall],
        "min_grad_g": steepest_fall + 1,
    }


def volume_histogram(ordered: Array, first: float, step: float, n_steps: int) -> list[float]:
    """Return IBSI's intensity-volume histogram features.

    `ordered` holds sorted positions from 0 to ``n_steps - 1`` on the scale ``first + step * k``.
    """
    last = n_steps - 1

    def volume_from(position: float) -> float:
        return 1 - ordered.searchsorted(float(math.ceil(position - 1e-9))) / ordered.size

    def intensity_within(tenths: int) -> float:
        """Return the lowest intensity that at most this share of the volume reaches."""
        return first + step * min(ordered.item(-(ordered.size * tenths // 10) - 1) + 1, last)

    v10, v90 = volume_from(0.1 * last), volume_from(0.9 * last)
    i10, i90 = intensity_within(1), intensity_within(9)
    # The volumes of all steps sum to the mean position plus 1. The trapezoid halves both ends.
    area = (ordered.sum() / ordered.size + (1 - volume_from(last)) / 2) / last if last else 0.0
    return [v10, v90, i10, i90, v10 - v90, i10 - i90, area]
