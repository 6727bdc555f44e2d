"""Grey levels: the one way from intensities to bins."""

from typing import NamedTuple

import numpy as np

from sktexture.exceptions import SizeLimitError, SmallROIWarning, note
from sktexture.image import Array
from sktexture.kernels.compiling import kernel
from sktexture.kernels.region import Region

MAX_TEXTURE_LEVELS = 4096
MAX_HISTOGRAM_LEVELS = 65535
# Relative errors: a few roundings in float32, and a long computation in float64.
SINGLE_ERROR = 4 * float(np.finfo(np.float32).eps)
_DOUBLE_ERROR = 1e-13
_MOST_SLACK = 0.05
_LARGEST = float(np.finfo(np.float64).max)


class Levels(NamedTuple):
    """The grey level, from 1 to `n_levels`, of each ROI pixel, and the binned range's width."""

    of_pixels: Array
    n_levels: int
    range_width: float


def closed_range(region: Region, bounds: tuple[float, float] | None) -> tuple[float, float]:
    """Return `bounds`, with the ROI's own extreme for an end that is infinite or not given."""
    if bounds is None:
        return region.low, region.high
    low, high = bounds
    return (
        min(region.low, high) if low == -np.inf else low,
        max(region.high, low) if high == np.inf else high,
    )


def rounding_error(region: Region) -> float:
    """Return how far rounding may have moved two of the ROI's intensities apart."""
    is_single = region.pixels.dtype.kind == "f" and _is_single_precision(region.values)
    return (SINGLE_ERROR if is_single else _DOUBLE_ERROR) * max(-region.low, region.high)


def edge_slack(region: Region, low: float, width: float) -> float:
    """Return the share of a bin by which an intensity may miss an edge, and still be on it."""
    return min((rounding_error(region) + _DOUBLE_ERROR * abs(low)) / width, _MOST_SLACK)


def quantise(
    region: Region,
    levels: int,
    bin_width: float | None,
    bounds: tuple[float, float] | None,
    most: int,
) -> Levels:
    """Bin the ROI between `bounds`, or its own extremes. More than `most` levels are refused."""
    low, high = closed_range(region, bounds)
    span = high - low
    if bin_width is None and not span:  # IBSI gives the range's high end the last level
        return Levels(np.where(region.values < low, 1, levels).astype(np.uint16), levels, span)
    width = span / levels if bin_width is None else float(bin_width)
    slack = edge_slack(region, low, width)
    if bin_width is None:
        return Levels(bin_values(region.values, low, width, slack, levels), levels, span)
    # Bins above the ROI's maximum are empty, and are not counted.
    needed = ((min(max(region.high, low), high) - low) / width + slack) // 1 + 1
    if not needed <= most:
        raise SizeLimitError(
            f"bin_width={bin_width} gives {needed:.0f} grey levels from {low:g} to {high:g}, "
            f"over the limit of {most}. Use a wider bin."
        )
    of_pixels = bin_values(region.values, low, width, slack, int(needed))
    if of_pixels.min() == of_pixels.max():
        note(
            SmallROIWarning,
            f"With bin_width={bin_width} the ROI fills one grey level, so it shows no texture. "
            "Use a narrower bin, or `levels`.",
            f"range {region.low:.4g} to {region.high:.4g}",
        )
    return Levels(of_pixels, int(needed), span)


@kernel
def _is_single_precision(values: Array) -> bool:
    """Whether the values were once float32, whatever they are now. Whole numbers are exact."""
    all_fit, any_fraction = True, False
    for start in range(0, values.size, 1024):
        part = values[start : start + 1024]
        for k in range(part.size):
            all_fit &= np.float64(np.float32(part[k])) == part[k]
            any_fraction |= np.floor(part[k]) != part[k]
        if not all_fit:
            return False
    return any_fraction


@kernel
def bin_values(values: Array, low: float, width: float, slack: float, n_levels: int) -> Array:
    """Return each value's level. Those beyond the bins get the first or the last."""
    levels, per_unit = np.empty(values.size, np.uint16), min(1 / width, _LARGEST)
    for k in range(values.size):
        position = (values[k] - low) * per_unit + slack
        levels[k] = np.int32(min(max(position, 0.0), n_levels - 1.0)) + 1
    return levels
