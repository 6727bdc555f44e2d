"""First-order statistics of the ROI's intensities and grey levels."""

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
def level_spread(levels: Array, n_levels: int) -> tuple[float, float]:
    """Return the sum of squared probabilities, and the entropy in bits, of the grey levels."""
    counts = np.zeros(n_levels + 1, np.int64)
    for level in levels:
        counts[level] += 1
    return (counts * counts).sum() / levels.size**2, entropy(counts, levels.size)


def order_statistics(ordered: Array) -> dict[str, float]:
    """Return IBSI's statistics of sorted values, under their tags. A ratio to 0 is NaN."""
    mean, variance, skewness, kurtosis = shape_moments(ordered)
    at = np.array([0.1, 0.25, 0.5, 0.75, 0.9]) * (ordered.size - 1)
    below, above = ordered[at.astype(int)], ordered[np.ceil(at).astype(int)]
    p10, p25, median, p75, p90 = (below + (at % 1) * (above - below)).tolist()
    central = ordered[ordered.searchsorted(p10) : ordered.searchsorted(p90, "right")]
    return {
        "mean": mean,
        "var": variance,
        "skew": skewness,
        "kurt": kurtosis,
        "median": median,
        "min": ordered[0],
        "p10": p10,
        "p90": p90,
        "max": ordered[-1],
        "iqr": p75 - p25,
        "range": ordered[-1] - ordered[0],
        "mad": _mean_distance(ordered, mean),
        "rmad": _mean_distance(central, central.mean()) if central.size else np.nan,
        "medad": _mean_distance(ordered, median),
        "cov": variance**0.5 / mean if mean else np.nan,
        "qcod": (p75 - p25) / (p75 + p25) if p75 + p25 else np.nan,
        "energy": ordered.size * (variance + mean**2),
        "rms": (variance + mean**2) ** 0.5,
    }


@vector_kernel
def _mean_distance(values: Array, centre: float) -> float:
    summed = 0.0
    for k in range(values.size):
        summed += abs(values[k] - centre)
    return summed / values.size


def histogram_statistics(levels: Array, n_levels: int) -> dict[str, float]:
    """Return IBSI's features of the grey levels' histogram, under their tags."""
    counts = np.bincount(levels, minlength=n_levels + 1)[1:]
    found = order_statistics(np.repeat(np.arange(1.0, n_levels + 1), counts))
    modes = np.flatnonzero(counts == counts.max()) + 1
    gradient = np.array(np.gradient(counts)) if n_levels > 1 else np.zeros(1)
    return found | {
        "mode": modes[np.abs(modes - found["mean"]).argmin()],
        "entropy": entropy(counts, levels.size),
        "uniformity": np.sum((counts / levels.size) ** 2),
        "max_grad": gradient.max(),
        "max_grad_g": gradient.argmax() + 1.0,
        "min_grad": gradient.min(),
        "min_grad_g": gradient.argmin() + 1.0,
    }


def volume_histogram(ordered: Array, first: float, step: float, n_steps: int) -> list[float]:
    """Return IBSI's intensity-volume histogram features.

    `ordered` holds sorted positions from 0 to ``n_steps - 1`` on the scale ``first + step * k``.
    """
    last = n_steps - 1

    def volume_from(position: float) -> float:
        return 1 - ordered.searchsorted(np.ceil(position - 1e-9)) / ordered.size

    def intensity_within(tenths: int) -> float:
        """Return the lowest intensity that at most this share of the volume reaches."""
        return first + step * min(ordered[-(ordered.size * tenths // 10) - 1] + 1, last)

    v10, v90 = volume_from(0.1 * last), volume_from(0.9 * last)
    i10, i90 = intensity_within(1), intensity_within(9)
    # The volumes of all steps sum to the mean position plus 1. The trapezoid halves both ends.
    area = (ordered.mean() + (1 - volume_from(last)) / 2) / last if last else 0.0
    return [v10, v90, i10, i90, v10 - v90, i10 - i90, area]
