"""Zones of connected pixels with one grey level: their sizes (GLSZM) and depths (GLDZM)."""

from functools import cache

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import kernel
from sktexture.kernels.texture.bits import SPARE, append_marked
from sktexture.kernels.texture.level_matrices import N_FEATURES, sparse_features
from sktexture.kernels.texture.levels import Grid, Step
from sktexture.kernels.vectors import equal_levels

_STRETCH = 4096  # pixels that are linked in all directions while they are in the cache


def zone_features(
    grid: Grid, parts: Array, steps: tuple[Step, ...], depths: Array
) -> tuple[Array, Array]:
    """Return each part's size and distance features, given each ROI pixel's depth."""
    features = np.empty((parts.size - 1, 2, N_FEATURES))
    neighbours, detours = _detours(steps)
    parent = _link(grid.levels, grid.spans, grid.offsets(neighbours), detours)
    zones, zone_starts = _find_zones(grid.levels, grid.spans, parts, parent, depths)
    del parent  # it has the size of the box
    for part in range(parts.size - 1):
        own = zones[:, zone_starts[part] : zone_starts[part + 1]]
        cells = np.left_shift(own[1:], 16, dtype=np.int64)
        cells |= own[0]
        cells.sort()
        _sorted_cell_features(cells, int(own[1].sum()), features[part])
    return features[:, 0], features[:, 1]


@kernel
def _sorted_cell_features(cells: Array, n_pixels: int, out: Array) -> None:
    """Write the features of each row of zones, given as sorted (measure << 16) | level."""
    matrix = np.empty((3, cells.shape[1]), np.int64)
    for row in range(len(cells)):
        used = 0
        for k in range(cells.shape[1]):
            if k == 0 or cells[row, k] != cells[row, k - 1]:
                matrix[0, used], matrix[1, used] = cells[row, k] & 0xFFFF, cells[row, k] >> 16
                matrix[2, used], used = 0, used + 1
            matrix[2, used - 1] += 1
        sparse_features(matrix[0, :used], matrix[1, :used], matrix[2, :used], n_pixels, out[row])


@kernel
def _find_zones(
    levels: Array, spans: Array, parts: Array, parent: Array, depths: Array
) -> tuple[Array, Array]:
    """Return each zone's level, size and least depth, and where each part's zones start."""
    zones, zone_starts = np.empty((3, depths.size), np.uint32), np.zeros(parts.size, np.int64)
    n_zones, pixel = 0, 0
    for part in range(parts.size - 1):
        for span in range(parts[part], parts[part + 1]):
            for index in range(spans[span, 0], spans[span, 1]):
                # A parent always comes earlier, and by now holds its zone's number.
                here = np.uint64(index)
                is_first = parent[here] == index
                zones[0, n_zones], zones[1, n_zones], zones[2, n_zones] = (
                    levels[here],
                    0,
                    depths[pixel],
                )
                zone = np.uint32(n_zones) if is_first else parent[parent[here]]
                parent[here] = zone
                zones[1, zone] += 1
                zones[2, zone] = min(zones[2, zone], depths[pixel])
                n_zones, pixel = n_zones + is_first, pixel + 1
        zone_starts[part + 1] = n_zones
    return zones, zone_starts


@cache
def _detours(steps: tuple[Step, ...]) -> tuple[tuple[Step, ...], Array]:
    """Return all neighbours, the earlier ones first, and for each of those three ways round.

    A way round is two neighbours. If both have the pixel's level, shorter or earlier links join
    the same pixels, and the direct link can be left out. Index ``len(neighbours)`` is no way.
    """
    earlier = sorted((min(s, (-s[0], -s[1], -s[2])) for s in steps), reverse=True)
    neighbours = (*earlier, *((-z, -y, -x) for z, y, x in earlier))
    index = {step: k for k, step in enumerate(neighbours)}
    detours, units = np.full((len(earlier), 3, 2), len(neighbours)), np.eye(3, dtype=int)
    for k, step in enumerate(earlier):
        axes = np.flatnonzero(step).tolist()
        if len(axes) > 1:  # a diagonal: by way of one of its sides
            for axis in axes:
                detours[k, axis] = index[tuple(step * units[axis])]
        else:  # along an axis: by way of the parallel link just before
            for axis in range(axes[0] + 1, 3):
                detours[k, axis] = index[tuple(-units[axis])], index[tuple(step - units[axis])]
    return neighbours, detours


@kernel
def _link(levels: Array, spans: Array, offsets: Array, detours: Array) -> Array:
    """Return a forest in which each pixel points to an earlier one of its zone, or to itself."""
    parent = np.arange(levels.size, dtype=np.uint32)
    alike = np.zeros((offsets.size + 1, _STRETCH // 64), np.int64)
    linked = np.empty(_STRETCH + SPARE, np.uint32)
    start, stop = spans[0, 0], spans[-1, 1]
    for stretch in range(start, stop, _STRETCH):
        n_blocks = (min(_STRETCH, stop - stretch) + 63) // 64
        for k in range(offsets.size):
            for block in range(n_blocks):
                base = stretch + 64 * block
                alike[k, block] = equal_levels(levels, base, base + offsets[k])
        for k in range(len(detours)):
            n_links, back = 0, np.uint64(-offsets[k])
            for block in range(n_blocks):
                bits = alike[k, block]
                for way in range(3):
                    first, second = np.uint64(detours[k, way, 0]), np.uint64(detours[k, way, 1])
                    bits &= ~(alike[first, block] & alike[second, block])
                n_links = append_marked(linked, n_links, stretch + 64 * block, bits)
            if k == 0:  # along the row, while the stretch has no other links
                for link in range(n_links):
                    parent[linked[link]] = parent[linked[link] - back]
                continue
            for link in range(n_links):
                a, b = linked[link], linked[link] - back
                own, other = parent[parent[parent[a]]], parent[parent[parent[b]]]
                while (parent[own] != own) | (parent[other] != other):  # seldom: trees are flat
                    parent[own], parent[other] = parent[parent[own]], parent[parent[other]]
                    own, other = parent[own], parent[other]
                root = min(own, other)
                parent[max(own, other)], parent[a], parent[b] = root, root, root
    return parent


@kernel
def edge_distances(inside: Array, across_slices: bool) -> Array:
    """Return the number of steps along the axes from each pixel to the nearest outside one."""
    depth, height, width = inside.shape
    distances = np.zeros((depth + 2, height + 2, width + 2), np.uint32)
    for z in range(depth):
        for row in range(height):
            line, source, run = distances[z + 1, row + 1], inside[z, row], 0
            for column in range(width):
                run = (run + 1) * source[column]
                line[column + 1] = run
            run = 0
            for column in range(width, 0, -1):
                run = min(run + 1, int(line[column]))
                line[column] = run
    for z in range(1, depth + 1):
        _sweep(distances[z])
    if across_slices:
        _sweep(distances.reshape(depth + 2, -1))
    return distances[1:-1, 1:-1, 1:-1]


@kernel
def _sweep(lines: Array) -> None:
    for forward in (True, False):
        for k in range(1, len(lines) - 1):
            own = k if forward else len(lines) - 1 - k
            line, before = lines[own], lines[own - 1 if forward else own + 1]
            for column in range(line.size):
                line[column] = min(line[column], np.uint32(before[column] + 1))
