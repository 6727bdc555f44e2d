"""Zones of connected pixels with one grey level: their sizes (GLSZM) and depths (GLDZM).

One pass gives each pixel the label of an earlier neighbour of its level, or a new one. Labels are
joined only at the few pixels whose earlier neighbours of that level do not touch one another.
"""

from functools import cache

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import kernel
from sktexture.kernels.texture.grid import Grid, Step, mark_alike, measure_spans, stretch_end
from sktexture.kernels.texture.level_matrices import N_FEATURES, matrix_features
from sktexture.kernels.vectors import lowest_bit

_PARENT, _LEVEL, _SIZE, _DEPTH = range(4)  # what is kept of each label


def zone_features(
    grid: Grid, parts: Array, steps: tuple[Step, ...], depths: Array
) -> tuple[Array, Array]:
    """Return each part's size and distance features. `depths` is laid out like the levels."""
    earlier, untouched = _earlier_neighbours(steps)
    offsets, labels = grid.offsets(earlier), np.empty(grid.levels.size, np.uint32)
    features = np.empty((2, parts.size - 1, N_FEATURES))
    for part in range(parts.size - 1):
        spans = grid.spans[parts[part] : parts[part + 1]]
        pieces = _label(grid.levels, depths, spans, offsets, untouched, labels)
        _describe(pieces, grid.n_levels, features[0, part], features[1, part])
    return features[0], features[1]


@cache
def _earlier_neighbours(steps: tuple[Step, ...]) -> tuple[tuple[Step, ...], Array]:
    """Return the neighbours that come before a pixel, then the pixel itself, and a table.

    A set of those neighbours has a bit for each. The table gives what is left of a set without
    its first member, and without all that are connected to that one within the set.
    """
    earlier = sorted(min(step, (-step[0], -step[1], -step[2])) for step in steps)
    earlier.sort(key=lambda step: (step[1:] != (0, 0), step[2] != 0))  # best connected first
    sets, touched = np.arange(2 ** len(steps)), np.zeros(1, int)
    for step in earlier:
        near = np.abs(np.subtract(earlier, step)).max(axis=1) <= 1
        touched = np.concatenate([touched, touched | near @ 2 ** np.arange(len(steps))])
    connected = sets & -sets
    for _ in steps:
        connected = touched[connected] & sets
    return (*earlier, (0, 0, 0)), (sets & ~connected).astype(np.uint16)


@kernel
def _label(
    levels: Array, depths: Array, spans: Array, offsets: Array, untouched: Array, labels: Array
) -> Array:
    """Return each label's parent, which is itself or earlier, and its level, size and depth."""
    n_pixels, room = measure_spans(spans)
    pieces = np.empty((n_pixels + 1, 4), np.uint32)
    alike, joins = np.empty(room, np.uint16), np.empty(4 * room, np.int64)
    n_labels, first, itself = 0, 0, 1 << (offsets.size - 1)
    while first < len(spans):
        stop, base, n_joins = stretch_end(spans, first), spans[first, 0], 0
        mark_alike(levels, base, spans[stop - 1, 1], offsets[:-1], alike)
        for span in range(first, stop):
            for index in range(spans[span, 0], spans[span, 1]):
                here, found = np.uint64(index), alike[np.uint64(index - base)]
                labels[here] = n_labels  # what a pixel with no such neighbour reads back
                back = offsets[np.uint64(lowest_bit(found | itself))]
                labels[here] = labels[np.uint64(index + back)]
                new = np.uint64(n_labels)
                pieces[new, _PARENT], pieces[new, _LEVEL] = n_labels, levels[here]
                pieces[new, _SIZE], pieces[new, _DEPTH] = 0, depths[here]
                n_labels += found == 0
                joins[np.uint64(n_joins)] = index << 16 | np.int64(untouched[found])
                n_joins += untouched[found] != 0
        for span in range(first, stop):
            for index in range(spans[span, 0], spans[span, 1]):
                label = labels[np.uint64(index)]
                pieces[label, _SIZE] += 1
                pieces[label, _DEPTH] = min(pieces[label, _DEPTH], depths[np.uint64(index)])
        _join(joins, n_joins, offsets, untouched, labels, pieces)
        first = stop
    return pieces[:n_labels]


@kernel
def _join(
    joins: Array, n_joins: int, offsets: Array, untouched: Array, labels: Array, pieces: Array
) -> None:
    """Join the label of each listed pixel with those of its listed neighbours."""
    parent, done = pieces[:, _PARENT], 0
    while done < n_joins:
        index, others = joins[np.uint64(done)] >> 16, joins[np.uint64(done)] & 0xFFFF
        a = labels[np.uint64(index)]
        b = labels[np.uint64(index + offsets[np.uint64(lowest_bit(others))])]
        one, other = parent[parent[parent[a]]], parent[parent[parent[b]]]
        while (parent[one] != one) | (parent[other] != other):  # seldom: trees are flat
            parent[one], parent[other] = parent[parent[one]], parent[parent[other]]
            one, other = parent[one], parent[other]
        root = min(one, other)
        parent[max(one, other)], parent[a], parent[b] = root, root, root
        others = np.int64(untouched[np.uint64(others)])
        joins[np.uint64(n_joins)] = index << 16 | others
        n_joins, done = n_joins + (others != 0), done + 1


@kernel
def _describe(pieces: Array, n_levels: int, of_sizes: Array, of_depths: Array) -> None:
    """Add up the labels of each zone, and write the features of the zones."""
    roots, n_zones, n_pixels = np.empty(len(pieces), np.uint32), 0, 0
    for label in range(len(pieces) - 1, -1, -1):
        parent, size = pieces[label, _PARENT], pieces[label, _SIZE]
        is_root = parent == label
        pieces[parent, _SIZE] += size * (not is_root)
        pieces[parent, _DEPTH] = min(pieces[parent, _DEPTH], pieces[label, _DEPTH])
        roots[np.uint64(n_zones)] = label
        n_zones, n_pixels = n_zones + is_root, n_pixels + size * is_root
    _zone_matrix_features(pieces, roots[:n_zones], _SIZE, n_levels, n_pixels, of_sizes)
    _zone_matrix_features(pieces, roots[:n_zones], _DEPTH, n_levels, n_pixels, of_depths)


@kernel
def _zone_matrix_features(
    pieces: Array, roots: Array, measure: int, n_levels: int, n_pixels: int, out: Array
) -> None:
    """Count the zones by level and by one measure, with a row for each value that occurs."""
    largest = 0
    for root in roots:
        largest = max(largest, pieces[root, measure])
    row_of, values, n_rows = np.zeros(largest + 1, np.uint32), np.empty(roots.size + 1, np.int64), 0
    for root in roots:
        row_of[pieces[root, measure]] = 1
    for value in range(largest + 1):
        values[np.uint64(n_rows)], occurs = value, row_of[value]
        row_of[value], n_rows = n_rows, n_rows + occurs
    matrix = np.zeros((n_rows, n_levels + 1), np.uint32)
    for root in roots:
        matrix[row_of[pieces[root, measure]], pieces[root, _LEVEL]] += 1
    matrix_features(matrix, values, n_pixels, out)
