"""The grey-level run length matrix (GLRLM)."""

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import kernel
from sktexture.kernels.texture.bits import SPARE, append_marked
from sktexture.kernels.texture.level_matrices import N_FEATURES, dense_features
from sktexture.kernels.vectors import equal_levels

_STRETCH = 4096  # pixels whose runs are followed together, in the cache


@kernel
def run_features(
    levels: Array, spans: Array, parts: Array, offsets: Array, n_levels: int, longest_side: int
) -> Array:
    """Return the features for each part of the ROI and each row of `offsets`, which is one matrix.

    As many pixels have place l in their run as there are runs of length l or more.
    """
    side = n_levels + 1
    at_least = np.zeros((longest_side + 2, side), np.uint32)
    counts = at_least.ravel()
    heads = np.empty(_STRETCH + SPARE, np.uint32)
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
                    _count_places(levels, own[0, 0], own[-1, 1], abs(offset), heads, at_least),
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
    levels: Array, start: int, stop: int, step: int, heads: Array, counts: Array
) -> int:
    """Count, by place and level, the pixels that continue a run. Return the furthest place."""
    longest = 1
    for stretch in range(start, stop, _STRETCH):
        n_runs, place = 0, 1
        for base in range(stretch, min(stretch + _STRETCH, stop), 64):
            starts = equal_levels(levels, base, base + step) & ~equal_levels(
                levels, base, base - step
            )
            if stop - base < 64:
                starts &= (1 << int(stop - base)) - 1
            n_runs = append_marked(heads, n_runs, base, starts)
        while n_runs:  # all runs advance by a pixel, and those that end leave the list
            place, n_going_on = place + 1, 0
            row, ahead = np.uint64(place), np.uint64(place * step)
            for k in range(n_runs):
                head = heads[k]
                level = levels[head]
                counts[row, level] += 1
                heads[np.uint64(n_going_on)] = head
                n_going_on += levels[head + ahead] == level
            n_runs = n_going_on
        longest = max(longest, place)
    return longest
