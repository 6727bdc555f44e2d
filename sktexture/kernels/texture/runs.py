"""The grey-level run length matrix (GLRLM)."""

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import kernel
from sktexture.kernels.texture.level_matrices import N_FEATURES, dense_features
from sktexture.kernels.vectors import equal_levels, lowest_bit


@kernel
def run_features(
    levels: Array, spans: Array, parts: Array, offsets: Array, n_levels: int, longest_side: int
) -> Array:
    """Return the features for each part of the ROI and each row of `offsets`, which is one matrix.

    Each pixel learns its place in its run from the pixel before it. As many pixels have place l
    as there are runs of length l or more, so no run has to be followed to its end.
    """
    side = n_levels + 1
    at_least = np.zeros((longest_side + 2, side), np.uint32)
    counts = at_least.ravel()
    places = np.empty(levels.size, np.uint32)
    features = np.empty((parts.size - 1, len(offsets), N_FEATURES))
    for part in range(parts.size - 1):
        own = spans[parts[part] : parts[part + 1]]
        histogram = np.zeros(side, np.uint32)
        for span in range(len(own)):
            for level in levels[own[span, 0] : own[span, 1]]:
                histogram[level] += 1
        for matrix in range(len(offsets)):
            n_pixels, longest = 0, 1
            for offset in offsets[matrix]:
                longest = max(
                    longest,
                    _count_places(levels, own[0, 0], own[-1, 1], abs(offset), places, at_least),
                )
                for level in range(side):
                    at_least[1, level] += histogram[level]
                    n_pixels += histogram[level]
            for length in range(longest, 1, -1):  # whatever is not further on in a run starts one
                for level in range(side):
                    at_least[1, level] -= at_least[length, level]
            for cell in range(side, (longest + 1) * side):
                counts[cell] -= counts[cell + side]
            dense_features(at_least[: longest + 1], n_pixels, features[part, matrix])
            counts[: (longest + 1) * side] = 0
    return features


@kernel
def _count_places(
    levels: Array, start: int, stop: int, back: int, places: Array, counts: Array
) -> int:
    """Count, by place and level, the pixels that continue a run. Return the furthest place."""
    longest = 1
    for base in range(start, stop, 64):
        bits = equal_levels(levels, base, base - back)
        if stop - base < 64:
            bits &= (1 << int(stop - base)) - 1
        while bits:
            index = base + lowest_bit(bits)
            level, before = levels[np.uint64(index)], np.uint64(index - back)
            is_second = levels[np.uint64(index - 2 * back)] != level
            place = np.uint32(2) if is_second else np.uint32(places[before] + 1)
            places[np.uint64(index)] = place
            counts[place, level] += 1
            longest = max(longest, int(place))
            bits &= bits - 1
    return longest
