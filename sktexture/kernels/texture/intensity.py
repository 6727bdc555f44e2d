"""First-order statistics of the ROI's intensities and grey levels."""

import math

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import inline_kernel, kernel, vector_kernel
from sktexture.kernels.texture.entropy import entropy

WHY_UNDEFINED = "they divide by a mean or a quartile sum of 0, or the ROI has only two pixels"

_BUCKETS, _WORTH_BUCKETS = 1024, 2000


@vector_kernel
def shape_moments(values: Array) -> tuple[float, float, float, float]:
    """Return the mean, population variance, skewness and excess kurtosis; 0 where flat."""
    first, shifted = values[0], 0.0
    for k in range(values.size):
        shifted += values[k] != first
    if not shifted:
        return first, 0.0, 0.0, 0.0
    mean = _mean(values)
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


@kernel
def level_spread(counts: Array, total: int) -> tuple[float, float]:
    """Return the sum of squared probabilities, and the entropy in bits, of the grey levels."""
    squares = 0
    for count in counts:
        squares += count * count
    return squares / total**2, entropy(counts, total)


STATISTICS = (
    *("mean", "var", "skew", "kurt", "median", "min", "p10", "p90", "max", "iqr", "range", "mad"),
    *("rmad", "medad", "cov", "qcod", "energy", "rms"),
)
OF_HISTOGRAM = (
    *STATISTICS,
    *("mode", "entropy", "uniformity", "max_grad", "max_grad_g", "min_grad", "min_grad_g"),
)
_N_STATISTICS = len(STATISTICS)


def order_statistics(ordered: Array) -> dict[str, float]:
    """Return IBSI's statistics of sorted values, under their tags. A ratio to 0 is NaN."""
    write_statistics(ordered, found := np.empty(_N_STATISTICS))
    return dict(zip(STATISTICS, found.tolist(), strict=True))


@kernel
def write_statistics(ordered: Array, out: Array) -> None:
    """Write the `STATISTICS` of sorted values."""
    mean, variance, skewness, kurtosis = shape_moments(ordered)
    p10, p25, median = (
        _percentile(ordered, 0.1),
        _percentile(ordered, 0.25),
        _percentile(ordered, 0.5),
    )
    p75, p90, lowest, highest = (
        _percentile(ordered, 0.75),
        _percentile(ordered, 0.9),
        ordered[0],
        ordered[-1],
    )
    central = ordered[np.searchsorted(ordered, p10) : np.searchsorted(ordered, p90, "right")]
    central_mean = _mean(central) if p10 < p90 and central.size else p10  # exact, if they are equal
    found = (
        mean,
        variance,
        skewness,
        kurtosis,
        median,
        lowest,
        p10,
        p90,
        highest,
        p75 - p25,
        highest - lowest,
        _mean_distance(ordered, mean),
        _mean_distance(central, central_mean) if central.size else np.nan,
        _mean_distance(ordered, median),
        np.sqrt(variance) / mean if mean else np.nan,
        (p75 - p25) / (p75 + p25) if p75 + p25 else np.nan,
        ordered.size * (variance + mean * mean),
        np.sqrt(variance + mean * mean),
    )
    for k in range(_N_STATISTICS):
        out[k] = found[k]


@inline_kernel
def _percentile(ordered: Array, share: float) -> float:
    at = share * (ordered.size - 1)
    below = ordered[int(at)]
    return below + (at - int(at)) * (ordered[math.ceil(at)] - below)


@vector_kernel
def _mean(values: Array) -> float:
    summed = 0.0
    for k in range(values.size):
        summed += values[k]
    return summed / values.size


@vector_kernel
def _mean_distance(values: Array, centre: float) -> float:
    summed = 0.0
    for k in range(values.size):
        summed += abs(values[k] - centre)
    return summed / values.size


def histogram_statistics(counts: Array) -> dict[str, float]:
    """Return IBSI's features of the grey levels' histogram, under their tags."""
    ordered, found = np.arange(1.0, counts.size + 1).repeat(counts), np.empty(len(OF_HISTOGRAM))
    write_histogram_statistics(counts, ordered, found)
    return dict(zip(OF_HISTOGRAM, found.tolist(), strict=True))


@kernel
def write_histogram_statistics(counts: Array, ordered: Array, out: Array) -> None:
    """Write `OF_HISTOGRAM`, from the counts from level 1, and the sorted levels themselves."""
    write_statistics(ordered, out)
    # Further from the levels that occur, the gradient is 0, as it is at these ends.
    first, last = max(int(ordered[0]) - 3, 0), min(int(ordered[-1]) + 1, counts.size - 1)
    mode, rise, fall, rise_at, fall_at = first, -np.inf, np.inf, 0, 0
    for k in range(first, last + 1):
        is_nearer = abs(k + 1 - out[0]) < abs(mode + 1 - out[0])
        if counts[k] > counts[mode] or (counts[k] == counts[mode] and is_nearer):
            mode = k
        below, above = max(k - 1, 0), min(k + 1, counts.size - 1)
        gradient = (counts[above] - counts[below]) / max(above - below, 1)
        if gradient > rise:
            rise, rise_at = gradient, k * (k != first)
        if gradient < fall:
            fall, fall_at = gradient, k * (k != first)
    uniformity, bits = level_spread(counts[first : last + 1], ordered.size)
    found = (mode + 1.0, bits, uniformity, rise, rise_at + 1.0, fall, fall_at + 1.0)
    for k in range(len(found)):
        out[_N_STATISTICS + k] = found[k]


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


def ranked_values(values: Array, ranks: Array) -> Array:
    """Return ``np.sort(values)[ranks]`` for a few ascending ranks, without sorting all."""
    if values.size >= _WORTH_BUCKETS:
        values, ranks = _near_ranks(values, ranks, values.min(), values.max())
    return np.sort(values)[ranks]


@kernel
def _near_ranks(values: Array, ranks: Array, low: float, high: float) -> tuple[Array, Array]:
    """Return the values in the buckets that hold the ranks, and the ranks among those."""
    scale = (_BUCKETS - 1) / (high - low)
    if not 0 < scale < np.inf:
        return values.copy(), ranks.copy()
    buckets, counts = np.empty(values.size, np.uint16), np.zeros(_BUCKETS, np.int64)
    for k in range(values.size):
        buckets[k] = min(np.uint32((values[k] - low) * scale), np.uint32(_BUCKETS - 1))
    for k in range(values.size):
        counts[buckets[k]] += 1
    is_kept, new_ranks = np.zeros(_BUCKETS, np.bool_), ranks.copy()
    below = dropped = found = 0
    for bucket in range(_BUCKETS):
        below += counts[bucket]
        while found < ranks.size and ranks[found] < below:
            is_kept[bucket], new_ranks[found] = True, ranks[found] - dropped
            found += 1
        dropped += 0 if is_kept[bucket] else counts[bucket]
    kept, used = np.empty(values.size - dropped + 1), np.uint64(0)
    for k in range(values.size):
        kept[used] = values[k]
        used += np.uint64(is_kept[buckets[k]])
    return kept[:-1], new_ranks
