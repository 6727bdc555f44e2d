"""The convex hull of a mask's surface.

Its vertices lie at half steps, so whole numbers decide exactly which of them share a face. Qhull
spends most of its time on that, and would be the costliest part of a small ROI's features.
"""

from typing import NamedTuple

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import kernel

_NO_POINT = 2**30


class Hull(NamedTuple):
    """In mm: the corners as columns, each triangle's outward normal and area, and the volume."""

    corners: Array
    normals: Array
    areas: Array
    volume: float


def convex_hull(vertices: Array, shape: tuple[int, ...], basis: Array) -> Hull:
    """Return the hull of the vertices of a mask of `shape`, which was padded by 1."""
    points, count = _candidates(vertices, 2 * shape[0] + 2, 2 * shape[1] + 2)
    points = points[:, :count].copy()
    triangles = _triangles(points)
    in_mm = basis.T / 2 @ points
    corners = in_mm.take(np.bincount(triangles.ravel()).nonzero()[0], axis=1)
    return Hull(corners, *_measure(in_mm, triangles))


@kernel
def _measure(points: Array, triangles: Array) -> tuple[Array, Array, float]:
    normals, areas, volume = np.empty((3, len(triangles))), np.empty(len(triangles)), 0.0
    for k in range(len(triangles)):
        z, y, x, offset = _plane(points, triangles[k, 0], triangles[k, 1], triangles[k, 2])
        length = np.sqrt(z * z + y * y + x * x)
        normals[0, k], normals[1, k], normals[2, k] = z / length, y / length, x / length
        areas[k], volume = length / 2, volume + offset / 6
    return normals, areas, volume


@kernel
def _plane(points: Array, a: int, b: int, c: int) -> tuple[float, float, float, float]:
    """Return a triangle's normal, twice as long as its area, and that normal times a corner."""
    u = points[0, b] - points[0, a], points[1, b] - points[1, a], points[2, b] - points[2, a]
    v = points[0, c] - points[0, a], points[1, c] - points[1, a], points[2, c] - points[2, a]
    z, y, x = u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]
    return z, y, x, z * points[0, a] + y * points[1, a] + x * points[2, a]


@kernel
def _furthest(points: Array, plane: tuple[float, float, float, float], heights: Array) -> int:
    """Return the point that is furthest above a plane, or -1. The first of several is a corner."""
    highest = 0
    for k in range(heights.size):
        height = plane[0] * points[0, k] + plane[1] * points[1, k] + plane[2] * points[2, k]
        heights[k] = height - plane[3]
        highest = max(highest, heights[k])
    for k in range(heights.size if highest else 0):
        if heights[k] == highest:
            return k
    return -1


@kernel
def _triangles(points: Array) -> Array:
    """Grow the hull from a flat triangle. A face with a point above it gives way to that point."""
    last, heights = points.shape[1] - 1, np.empty(points.shape[1], np.int64)
    triangles, planes = np.empty((2 * last + 2, 3), np.int64), np.empty((2 * last + 2, 4))
    edges = np.empty((3 * len(triangles), 2), np.int64)
    # The first and the last point differ in their slice. One side of their line has a point.
    rise, run = points[0, last] - points[0, 0], points[1, last] - points[1, 0]
    offset = run * points[0, 0] - rise * points[1, 0]
    apex = _furthest(points, (run, -rise, 0.0, offset), heights)
    apex = apex if apex >= 0 else _furthest(points, (-run, rise, 0.0, -offset), heights)
    edges[0, 0], edges[0, 1], edges[1, 0], edges[1, 1] = 0, last, last, 0
    n_edges, count, done = 2, 0, 0
    while True:
        for k in range(n_edges):
            triangles[count, 0], triangles[count, 1] = edges[k, 0], edges[k, 1]
            triangles[count, 2], plane = apex, _plane(points, edges[k, 0], edges[k, 1], apex)
            for axis in range(4):
                planes[count, axis] = plane[axis]
            count += 1
        apex = -1
        while apex < 0 and done < count:
            plane = planes[done, 0], planes[done, 1], planes[done, 2], planes[done, 3]
            apex = _furthest(points, plane, heights)
            done += apex < 0
        if apex < 0:
            return triangles[:count]
        n_edges, kept = _cut_out(triangles[done:count], planes[done:count], points, apex, edges)
        count = done + kept


@kernel
def _cut_out(
    triangles: Array, planes: Array, points: Array, apex: int, edges: Array
) -> tuple[int, int]:
    """Drop the faces that `apex` is above, and list the hole's edges. Count those, and the rest."""
    n_edges, kept = 0, len(triangles)
    for face in range(len(triangles) - 1, -1, -1):
        height = -planes[face, 3]
        for axis in range(3):
            height += planes[face, axis] * points[axis, apex]
        if height <= 0:
            continue
        for side in range(3):
            start, end, twin = triangles[face, side - 1], triangles[face, side], 0
            while twin < n_edges and (edges[twin, 0], edges[twin, 1]) != (end, start):
                twin += 1
            if twin < n_edges:  # it lies between two such faces
                n_edges -= 1
                edges[twin, 0], edges[twin, 1] = edges[n_edges, 0], edges[n_edges, 1]
            else:
                edges[n_edges, 0], edges[n_edges, 1], n_edges = start, end, n_edges + 1
        kept -= 1
        for k in range(4):
            planes[face, k], triangles[face, k - 1] = planes[kept, k], triangles[kept, k - 1]
    return n_edges, kept


@kernel
def _candidates(vertices: Array, depth: int, height: int) -> tuple[Array, int]:
    """List in half steps, sorted, the rows' ends that are corners in their planes; and count."""
    # The last point of each row has its sign changed, so that both sides are lower envelopes.
    ends = np.full((2, depth, height), _NO_POINT, np.int32)
    for k in range(len(vertices)):
        z, y, x = int(2 * vertices[k, 0]), int(2 * vertices[k, 1]), int(2 * vertices[k, 2])
        ends[0, z, y], ends[1, z, y] = min(ends[0, z, y], x), min(ends[1, z, y], -x)
    flat, chain = ends.reshape(-1), np.empty(max(depth, height), np.int64)
    for side in range(2):
        corner = side * depth * height
        for z in range(depth):
            _keep_envelope(flat, corner + z * height, 1, height, chain)
        for y in range(height):
            _keep_envelope(flat, corner + y, height, depth, chain)
        for first in range(depth + height - 1):  # and along both diagonals
            z, y = max(first - height + 1, 0), max(height - 1 - first, 0)
            count = min(depth - z, height - y)
            _keep_envelope(flat, corner + z * height + y, height + 1, count, chain)
            _keep_envelope(flat, corner + z * height + height - 1 - y, height - 1, count, chain)
    points, used = np.empty((3, 2 * len(vertices))), 0
    for z in range(depth):
        for y in range(height):
            for side in range(2):
                if ends[side, z, y] != _NO_POINT:
                    points[0, used], points[1, used] = z, y
                    points[2, used], used = abs(ends[side, z, y]), used + 1
    return points, used


@kernel
def _keep_envelope(values: Array, start: int, stride: int, count: int, chain: Array) -> None:
    """Of the points along one line, strike out those that are no corner of the lower hull."""
    kept = 0
    for k in range(count):
        value = values[np.uint64(start + k * stride)]
        if value == _NO_POINT:
            continue
        while kept > 1:
            i, j = chain[kept - 2], chain[kept - 1]
            first, middle = values[start + i * stride], values[start + j * stride]
            if (middle - first) * (k - i) < (value - first) * (j - i):
                break
            values[start + j * stride], kept = _NO_POINT, kept - 1
        chain[kept], kept = k, kept + 1
