"""Zones of connected pixels with one grey level: their sizes (GLSZM) and depths (GLDZM)."""

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import inline_kernel, kernel
from sktexture.kernels.texture.level_matrices import N_FEATURES, sparse_features
from sktexture.kernels.texture.levels import Grid
from sktexture.kernels.vectors import equal_levels, lowest_bit

_STRETCH = 4096  # pixels that are linked in all directions while they are in the cache


def zone_features(grid: Grid, parts: Array, offsets: Array, depths: Array) -> tuple[Array, Array]:
    """Return each part's size and distance features, given each ROI pixel's depth."""
    features = np.empty((parts.size - 1, 2, N_FEATURES))
    zones, zone_starts = _find_zones(grid.levels, grid.spans, parts, np.abs(offsets), depths)
    for part in range(parts.size - 1):
        own = zones[:, zone_starts[part] : zone_starts[part + 1]].astype(np.int64)
        cells = own[1:] << 16 | own[0]
        cells.sort()
        _sorted_cell_features(cells, own[1].sum(), features[part])
    return features[:, 0], features[:, 1]


@kernel
def _sorted_cell_features(cells: Array, n_pixels: int, out: Array) -> None:
    """Write the features of each row of zones, given as sorted (measure << 16) | level."""
    for row in range(len(cells)):
        matrix, used = np.zeros((3, cells.shape[1]), np.int64), 0
        for k in range(cells.shape[1]):
            used += k == 0 or cells[row, k] != cells[row, k - 1]
            matrix[0, used - 1], matrix[1, used - 1] = cells[row, k] & 0xFFFF, cells[row, k] >> 16
            matrix[2, used - 1] += 1
        sparse_features(matrix[0, :used], matrix[1, :used], matrix[2, :used], n_pixels, out[row])


@kernel
def _find_zones(
    levels: Array, spans: Array, parts: Array, offsets: Array, depths: Array
) -> tuple[Array, Array]:
    """Return each zone's level, size and least depth, and where each part's zones start."""
    parent = _link(levels, spans, offsets)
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


@kernel
def _link(levels: Array, spans: Array, offsets: Array) -> Array:
    """Return a forest in which each pixel points to an earlier one of its zone, or to itself."""
    parent = np.arange(levels.size, dtype=np.uint32)
    start, stop = spans[0, 0], spans[-1, 1]
    for stretch in range(start, stop, _STRETCH):
        for offset in offsets:
            for base in range(stretch, min(stretch + _STRETCH, stop), 64):
                bits = equal_levels(levels, base, base - offset)
                while bits:
                    index = base + lowest_bit(bits)
                    own, other = _root(parent, index), _root(parent, index - offset)
                    parent[np.uint64(max(own, other))] = min(own, other)
                    bits &= bits - 1
    return parent


@inline_kernel
def _root(parent: Array, index: int) -> int:
    while True:
        above = parent[parent[np.uint64(index)]]
        parent[np.uint64(index)] = above
        if parent[above] == above:
            return int(above)
        index = int(above)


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
