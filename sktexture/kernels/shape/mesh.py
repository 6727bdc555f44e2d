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


def measure_surface(
    mask: Array, basis: Array, is_classic: bool = False
) -> tuple[float, float, Array]:
    """Return the volume and area in mm, and the vertices as indices in the mask padded by 1.

    The classic mesh is Lorensen and Cline's, as in PyRadiomics. It can have holes.
    """
    cells = _cells(is_classic)
    padded = np.zeros([side + 2 for side in mask.shape], np.uint8)
    padded[1:-1, 1:-1, 1:-1] = mask
    by_kind, vertices = _tally(*_cell_kinds(padded), cells.new_vertices, cells.n_new)
    return *_measure(by_kind, *cells[:3], basis), vertices


@cache
def _cells(is_classic: bool) -> _Cells:
    kinds, triangles = [], []
    new_vertices, n_new = np.zeros((_KINDS, _MOST_NEW_VERTICES, 3)), np.zeros(_KINDS, np.int64)
    for kind in range(1, _KINDS - 1):
        corners = (kind >> np.arange(8) & 1).reshape(2, 2, 2)
        vertices, faces = _classic(corners) if is_classic else marching_cubes(corners, 0.5)[:2]
        kinds += [kind] * len(faces)
        triangles.append(vertices[faces])
        new = vertices[vertices.all(axis=1)]
        new_vertices[kind, : len(new)], n_new[kind] = new, len(new)
    a, b, c = np.concatenate(triangles, dtype=np.float64).transpose(1, 0, 2)
    return _Cells(np.array(kinds), a.copy(), np.cross(b - a, c - a), new_vertices, n_new)


def _classic(corners: Array) -> tuple[Array, Array]:
    """Mesh a cell as PyRadiomics does, which meshes its inverse if one certain corner is inside."""
    is_inverted = corners[1, 1, 0]
    vertices, faces, _, _ = marching_cubes(corners ^ is_inverted, 0.5, method="lorensen")
    return vertices, faces[:, ::-1] if is_inverted else faces


def measure_contour(mask: Array, spacing: Array) -> tuple[float, float, Array]:
    """Return the area and perimeter of a plane's marching squares, and their vertices.

    Pixels that touch at a corner stay apart.
    """
    padded = np.pad(mask, 1).view(np.uint8)
    a, b, c, d = padded[:-1, :-1], padded[:-1, 1:], padded[1:, 1:], padded[1:, :-1]
    counts = np.bincount((a + 2 * b + 4 * c + 8 * d).ravel(), minlength=16)
    tips, notches = counts[[1, 2, 4, 8, 5, 5, 10, 10]].sum(), counts[[7, 11, 13, 14]].sum()
    halves = np.array([counts[6] + counts[9], counts[3] + counts[12]])
    area = (tips + 7 * notches) / 8 + halves.sum() / 2 + counts[15]
    perimeter = (tips + notches) * np.hypot(*spacing) / 2 + halves @ spacing
    vertices = [np.argwhere(np.diff(padded, axis=axis)) + np.eye(2)[axis] / 2 for axis in (0, 1)]
    return float(area * spacing.prod()), float(perimeter), np.vstack(vertices)


@kernel
def _cell_kinds(padded: Array) -> tuple[Array, int]:
    """Return each cell's voxels as bits, but 0 if all are inside, and how many are not 0."""
    _, height, width = padded.shape
    flat, kinds = padded.reshape(-1), np.zeros(padded.size, np.uint8)
    for bit in range(8):
        corner = flat[((bit >> 2) * height + (bit >> 1 & 1)) * width + (bit & 1) :]
        value = np.uint8(1 << bit)
        for k in range(corner.size):
            kinds[k] |= value if corner[k] else 0
    on_surface = 0
    for k in range(kinds.size):
        kinds[k] = 0 if kinds[k] == _KINDS - 1 else kinds[k]
        on_surface += kinds[k] != 0
    return kinds.reshape(padded.shape), on_surface


@kernel
def _tally(kinds: Array, on_surface: int, new_vertices: Array, n_new: Array) -> tuple[Array, Array]:
    """Return by kind the cells' summed position and their number, and list the vertices."""
    by_kind = np.zeros((_KINDS, 4))
    vertices, used = np.empty((_MOST_NEW_VERTICES * on_surface, 3)), 0
    for z in range(kinds.shape[0]):
        for y in range(kinds.shape[1]):
            for x in range(kinds.shape[2]):
                kind = kinds[z, y, x]
                if kind:
                    by_kind[kind, 3] += 1
                    for axis, position in enumerate((z, y, x)):
                        by_kind[kind, axis] += position
                        for k in range(_MOST_NEW_VERTICES):
                            vertices[np.uint64(used + k), axis] = (
                                position + new_vertices[kind, k, axis]
                            )
                    used += n_new[kind]
    return by_kind, vertices[:used]


@kernel
def _measure(
    by_kind: Array, kinds: Array, first_corners: Array, normals: Array, basis: Array
) -> tuple[float, float]:
    """Return the volume and the area."""
    faces, voxel, volume, area = np.empty((3, 3)), 0.0, 0.0, 0.0
    for i in range(3):  # a voxel's faces, as vectors: the cross products of its other two edges
        a, b = basis[i - 2], basis[i - 1]
        for j in range(3):
            faces[i, j] = a[j - 2] * b[j - 1] - a[j - 1] * b[j - 2]
        voxel += basis[0, i] * faces[0, i]
    for triangle, kind in enumerate(kinds):
        count, square = by_kind[kind, 3], 0.0
        for i in range(3):
            volume += (by_kind[kind, i] + count * first_corners[triangle, i]) * normals[triangle, i]
            component = 0.0
            for j in range(3):
                component += faces[j, i] * normals[triangle, j]
            square += component**2
        area += count * np.sqrt(square)
    return abs(volume * voxel) / 6, area / 2
