"""The convex hull of a mask's surface."""

import numpy as np
from scipy.spatial import ConvexHull

from sktexture.image import Array
from sktexture.kernels.compiling import kernel

_NO_POINT = 2**30


def convex_hull(vertices: Array, shape: tuple[int, ...], basis: Array) -> ConvexHull:
    """Return the hull in mm of vertices at half steps, in a mask of `shape` padded by 1."""
    return ConvexHull(_candidates(vertices, 2 * shape[0] + 2, 2 * shape[1] + 2) @ basis)


@kernel
def _candidates(vertices: Array, depth: int, height: int) -> Array:
    """Return the ends of rows that are corners of the hulls of their planes, which are few.

    Qhull takes long over points that lie in a face.
    """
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
    points, used = np.empty((2 * len(vertices), 3)), 0
    for side in range(2):
        for z in range(depth):
            for y in range(height):
                if ends[side, z, y] != _NO_POINT:
                    points[used, 0], points[used, 1] = z / 2, y / 2
                    points[used, 2], used = abs(ends[side, z, y]) / 2, used + 1
    return points[:used]


@kernel
def _keep_envelope(values: Array, start: int, stride: int, count: int, chain: Array) -> None:
    """Of the points along one line, strike out those that are no corner of the lower hull."""
    kept = 0
    for k in range(count):
        own = values[np.uint64(start + k * stride)]
        if own == _NO_POINT:
            continue
        while kept > 1:
            i, j = chain[kept - 2], chain[kept - 1]
            first, middle = values[start + i * stride], values[start + j * stride]
            if (middle - first) * (k - i) < (own - first) * (j - i):
                break
            values[start + j * stride], kept = _NO_POINT, kept - 1
        chain[kept], kept = k, kept + 1
