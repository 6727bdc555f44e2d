"""The grey-level run length matrix (GLRLM).

As many pixels have place l in their run as there are runs of length l or more. Most runs are
short, so only those of three or more are followed. The rest comes from counting pixels and pairs.
"""

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import inline_kernel, kernel
from sktexture.kernels.products import aligned_zeros
from sktexture.kernels.texture.grid import mark_alike, measure_spans, stretch_end
from sktexture.kernels.texture.level_matrices import N_FEATURES, matrix_features
from sktexture.kernels.vectors import (
    count_bits,
    equal_levels,
    lesser,
    load,
    lowest_bit,
    splat_like,
    store,
)

_COUNTERS = 16  # in a vector: one per direction, and the last for the pixels themselves
_BIT_OF_COUNTER = (1 << np.arange(_COUNTERS)).astype(np.uint32)
_TOP_BIT = -(2**63)


@kernel
def run_features(
    levels: Array, spans: Array, parts: Array, offsets: Array, n_levels: int, longest_side: int
) -> Array:
    """Return the features for each part of the ROI and each row of `offsets`, a matrix."""
    side, (n_matrices, per_matrix) = n_levels + 1, offsets.shape
    lengths = np.arange(1, max(longest_side, 2) + 1)
    counts = np.zeros((lengths.size + 2, side), np.uint32)
    heads = np.empty(measure_spans(spans)[1], np.uint32)
    features = np.empty((parts.size - 1, n_matrices, N_FEATURES))
    for part in range(parts.size - 1):
        part_spans = spans[parts[part] : parts[part + 1]]
        pairs, n_pixels = (
            _count_pairs(levels, part_spans, offsets.ravel(), side),
            measure_spans(part_spans)[0],
        )
        for matrix in range(n_matrices):
            longest = 2
            for k in range(per_matrix):
                step = abs(offsets[matrix, k])
                longest = max(longest, _count_places(levels, part_spans, step, heads, counts))
                for level in range(side):
                    in_pairs = pairs[level, matrix * per_matrix + k]
                    counts[1, level] += pairs[level, _COUNTERS - 1] - in_pairs
                    counts[2, level] += in_pairs
            _places_to_lengths(counts[: longest + 2])
            found = counts[1 : longest + 1]
            matrix_features(found, lengths, n_pixels * per_matrix, features[part, matrix])
            found.reshape(-1)[:] = 0
    return features


@kernel
def _places_to_lengths(counts: Array) -> None:
    """Turn pixels by place, where row 2 also holds all later places, into runs by length."""
    for place in range(3, len(counts)):
        for level in range(counts.shape[1]):
            counts[2, level] -= counts[place, level]
    for place in range(1, len(counts) - 1):
        for level in range(counts.shape[1]):
            counts[place, level] -= counts[place + 1, level]


@kernel
def _count_pairs(levels: Array, spans: Array, offsets: Array, side: int) -> Array:
    """Count by level the pixels whose neighbour at each offset is alike, and last all pixels."""
    # Neighbours take turns at two tables, so that no count waits for the last.
    tables = aligned_zeros(2 * side * _COUNTERS, np.uint32)
    alike, first = np.empty(measure_spans(spans)[1], np.uint16), 0
    bits, one = load(_BIT_OF_COUNTER, 0), splat_like(tables, 1)
    while first < len(spans):
        stop, base = stretch_end(spans, first), spans[first, 0]
        mark_alike(levels, base, spans[stop - 1, 1], offsets, alike)
        for span in range(first, stop):
            for index in range(spans[span, 0], spans[span, 1]):
                found = splat_like(tables, alike[np.uint64(index - base)] | 1 << _COUNTERS - 1)
                at = ((index & 1) * side + levels[np.uint64(index)]) * _COUNTERS
                store(tables, at, load(tables, at) + lesser(found & bits, one))
        first = stop
    for at in range(0, side * _COUNTERS, _COUNTERS):
        store(tables, at, load(tables, at) + load(tables, side * _COUNTERS + at))
    return tables[: side * _COUNTERS].reshape(side, _COUNTERS)


@kernel
def _count_places(levels: Array, spans: Array, step: int, heads: Array, counts: Array) -> int:
    """Count by place and level the pixels from the third of a run on. Return the furthest place."""
    longest, first = 2, 0
    while first < len(spans):
        start, first = spans[first, 0], stretch_end(spans, first)
        n_runs, place, stop = 0, 2, spans[first - 1, 1]
        for base in range(start, stop, 64):
            starts = equal_levels(levels, base, base + step)
            starts &= equal_levels(levels, base, base + 2 * step)
            starts &= ~equal_levels(levels, base, base - step)
            if stop - base < 64:
                starts &= (1 << int(stop - base)) - 1
            n_runs = _append_marked(heads, n_runs, base, starts)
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


@inline_kernel
def _append_marked(indices: Array, used: int, base: int, bits: int) -> int:
    """Append `base` plus each set bit's position, and return the list's new length.

    Writing six at a time, needed or not, is quicker than a loop whose end cannot be foreseen.
    """
    length = used + count_bits(bits)
    while True:
        for k in range(6):
            indices[np.uint64(used + k)] = base + lowest_bit(bits | _TOP_BIT)
            bits &= bits - 1
        used += 6
        if used >= length:
            return length
