"""The marching-cubes surface of a mask, measured without building it.

In a mask, a cell of eight voxels is one of 256 kinds, and its kind fixes its triangles.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from skimage.measure import marching_cubes

from sktexture.image import Array
from sktexture.kernels.compiling import kernel

_KINDS, _MOST_NEW_VERTICES = 256, 4


class _Cells(NamedTuple):
    """All kinds' triangles, and by kind the vertices that no earlier cell shares."""

    kinds: Array
    first_corners: Array
    normals: Array  # twice as long as their triangles' areas
    new_vertices: Array
    n_new: Array


def measure_surface(mask: Array, basis: Array) -> tuple[float, float, Array]:
    """Return the volume and area in mm, and the vertices as indices in the mask padded by 1."""
    cells = _cells()
    kinds = _cell_kinds(np.pad(mask, 1).view(np.uint8))
    on_surface = np.flatnonzero(kinds)
    counts, position_sums, vertices = _tally(kinds, on_surface, cells.new_vertices, cells.n_new)
    counts, scale = counts[cells.kinds], abs(np.linalg.det(basis))
    corner_sums = position_sums[cells.kinds] + counts[:, None] * cells.first_corners
    areas = np.linalg.norm(cells.normals @ np.linalg.inv(basis).T, axis=1)
    return (
        scale * abs((corner_sums * cells.normals).sum()) / 6,
        scale * counts @ areas / 2,
        vertices,
    )


@cache
def _cells() -> _Cells:
    kinds, triangles = [], []
    new_vertices, n_new = np.zeros((_KINDS, _MOST_NEW_VERTICES, 3)), np.zeros(_KINDS, np.int64)
    for kind in range(1, _KINDS - 1):
        vertices, faces, _, _ = marching_cubes((kind >> np.arange(8) & 1).reshape(2, 2, 2), 0.5)
        kinds += [kind] * len(faces)
        triangles.append(vertices[faces])
        new = vertices[vertices.all(axis=1)]
        new_vertices[kind, : len(new)], n_new[kind] = new, len(new)
    a, b, c = np.concatenate(triangles, dtype=np.float64).transpose(1, 0, 2)
    return _Cells(np.array(kinds), a, np.cross(b - a, c - a), new_vertices, n_new)


@kernel
def _cell_kinds(padded: Array) -> Array:
    """Return each cell's voxels as the bits of a number, but 0 if all are inside."""
    depth, height, width = padded.shape
    kinds = np.empty((depth - 1, height - 1, width - 1), np.uint8)
    for z in range(depth - 1):
        for y in range(height - 1):
            for x in range(width - 1):
                kind = 0
                for bit in range(8):
                    kind |= (padded[z + (bit >> 2), y + (bit >> 1 & 1), x + (bit & 1)] != 0) << bit
                kinds[z, y, x] = 0 if kind == _KINDS - 1 else kind
    return kinds


@kernel
def _tally(
    kinds: Array, on_surface: Array, new_vertices: Array, n_new: Array
) -> tuple[Array, Array, Array]:
    """Return by kind the cells' number and summed position, and list the vertices."""
    counts, position_sums = np.zeros(_KINDS), np.zeros((_KINDS, 3))
    vertices, used = np.empty((_MOST_NEW_VERTICES * on_surface.size, 3)), 0
    _, height, width = kinds.shape
    for index in on_surface:
        position = (index // (height * width), index // width % height, index % width)
        kind = kinds[position]
        counts[kind] += 1
        for axis in range(3):
            position_sums[kind, axis] += position[axis]
            for k in range(n_new[kind]):
                vertices[used + k, axis] = position[axis] + new_vertices[kind, k, axis]
        used += n_new[kind]
    return counts, position_sums, vertices[:used]
