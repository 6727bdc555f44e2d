"""The longest distances within a mesh."""

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import kernel, vector_kernel


@vector_kernel
def diameter(corners: Array) -> float:
    """Return the longest distance between two points, which are columns."""
    z, y, x = corners[0], corners[1], corners[2]
    longest = 0.0
    for i in range(z.size):
        for j in range(i):
            longest = max(longest, (z[i] - z[j]) ** 2 + (y[i] - y[j]) ** 2 + (x[i] - x[j]) ** 2)
    return np.sqrt(longest)


@kernel
def plane_diameter(vertices: Array, axis: int, spacing: Array) -> float:
    """Return the longest distance between vertices, at half indices, that share one index."""
    rows, along = (axis + 1) % 3, (axis + 2) % 3
    n_planes = n_rows = 0
    for k in range(len(vertices)):
        n_planes = max(n_planes, int(2 * vertices[k, axis]) + 1)
        n_rows = max(n_rows, int(2 * vertices[k, rows]) + 1)
    # Only the ends of a row can be the furthest from anything.
    first, last = np.full((n_planes, n_rows), np.inf), np.full((n_planes, n_rows), -np.inf)
    for k in range(len(vertices)):
        at, place = (int(2 * vertices[k, axis]), int(2 * vertices[k, rows])), vertices[k, along]
        first[at], last[at] = min(first[at], place), max(last[at], place)
    longest, filled = 0.0, np.empty((3, n_rows))
    for plane in range(n_planes):
        count = 0
        for row in range(n_rows):
            filled[0, count] = row / 2 * spacing[rows]
            filled[1, count], filled[2, count] = first[plane, row], last[plane, row]
            count += last[plane, row] >= 0
        for i in range(count):
            for j in range(i + 1):
                across = (
                    max(filled[2, i] - filled[1, j], filled[2, j] - filled[1, i]) * spacing[along]
                )
                longest = max(longest, across**2 + (filled[0, i] - filled[0, j]) ** 2)
    return np.sqrt(longest)
