"""Rotation-invariant uniform local binary patterns, of eight points on a circle."""

from functools import lru_cache

import numpy as np

from sktexture.image import Array, as_volume
from sktexture.kernels.compiling import kernel
from sktexture.kernels.region import Region
from sktexture.kernels.texture.levels import rounding_error

N_POINTS = 8
N_PATTERNS = N_POINTS + 2  # an arc of 0 to 8 bright points, or no single arc


def _pattern_of(code: int) -> int:
    turned = (code >> 1) | ((code & 1) << (N_POINTS - 1))
    return code.bit_count() if (code ^ turned).bit_count() <= 2 else N_PATTERNS - 1


_PATTERNS = np.array([_pattern_of(code) for code in range(2**N_POINTS)])


def pattern_shares(region: Region, radii: tuple[float, ...]) -> Array:
    """Return each pattern's share per radius; NaN if no circle lies within the ROI."""
    slack, region_by_slices = rounding_error(region), region.slices_first()
    inside = as_volume(region_by_slices.inside)
    planes = np.full(inside.shape, np.nan)
    planes[inside] = region.in_slice_order(region.values)
    shares = np.empty((len(radii), N_PATTERNS))
    for row, radius in zip(shares, radii, strict=True):
        codes = _count_codes(planes, *_circle(radius), slack)
        row[:] = np.bincount(_PATTERNS, codes) / (codes.sum() or np.nan)
    return shares


@lru_cache(maxsize=64)
def _circle(radius: float) -> tuple[Array, Array, Array, int]:
    """Return the pixels before and after each point, how far on it lies, and the farthest step."""
    angles = 2 * np.pi * np.arange(N_POINTS) / N_POINTS
    points = (radius * np.c_[-np.sin(angles), np.cos(angles)]).round(9)
    before, after = np.floor(points).astype(np.int64), np.ceil(points).astype(np.int64)
    return before, after, points - before, int(after.max())


@kernel
def _count_codes(
    planes: Array, before: Array, after: Array, onward: Array, reach: int, slack: float
) -> Array:
    """Count the codes whose bit k says that point k is not darker than the centre."""
    depth, height, width = planes.shape
    length = max(width - 2 * reach, 0)
    spoilt = 2**N_POINTS  # the bit for a point that draws on NaN, and so on no ROI pixel
    counts, codes = np.zeros(2 * spoilt, np.int64), np.zeros(length, np.int64)
    for z in range(depth if length else 0):
        for row in range(reach, height - reach):
            centres = planes[z, row, reach:]
            for point in range(N_POINTS):
                upper, lower = planes[z, row + before[point, 0]], planes[z, row + after[point, 0]]
                left, right = reach + before[point, 1], reach + after[point, 1]
                a, b, c, d = upper[left:], upper[right:], lower[left:], lower[right:]
                down, across = onward[point, 0], onward[point, 1]
                for k in range(length):
                    above, below = a[k] + across * (b[k] - a[k]), c[k] + across * (d[k] - c[k])
                    excess = above + down * (below - above) - centres[k]
                    codes[k] |= ((excess >= -slack) << point) | (np.isnan(excess) << N_POINTS)
            for k in range(length):
                counts[np.uint64(codes[k])] += 1
                codes[k] = 0
    return counts[:spoilt]
