"""The smallest box and ellipsoid around points. Both are approximate, and IBSI gives no values."""

import math

import numpy as np
from scipy.spatial import ConvexHull

from sktexture.image import Array
from sktexture.kernels.compiling import kernel, vector_kernel

_TOLERANCE = 1e-3  # IBSI's, for Khachiyan's method
_FACES_TRIED = 3


def oriented_box(corners: Array, principal_axes: Array, hull: ConvexHull) -> Array:
    """Return the sides of the smallest box found by turning several first guesses."""
    on_faces = _face_frames(hull.points, hull.simplices, hull.equations)
    boxes = [_turn_to_fit(frame @ corners) for frame in (np.eye(3), principal_axes.T, *on_faces)]
    return min(boxes, key=lambda sides: math.prod(sides.tolist()))


@kernel
def _face_frames(points: Array, triangles: Array, planes: Array) -> Array:
    """Return, for each of the largest faces, its normal and two directions within it."""
    areas, face, sides = np.zeros(len(triangles)), 0, np.empty((2, 3))
    for k in range(len(triangles)):
        for axis in range(3):
            if planes[k, axis] != planes[face, axis]:  # the triangles of a face come together
                face = k
            for end in range(2):
                sides[end, axis] = points[triangles[k, end], axis] - points[triangles[k, 2], axis]
        for axis in range(3):
            u, v = (axis + 1) % 3, (axis + 2) % 3
            areas[face] += abs(
                planes[k, axis] * (sides[0, u] * sides[1, v] - sides[0, v] * sides[1, u])
            )
    frames = np.empty((_FACES_TRIED, 3, 3))
    for frame in frames:
        face = int(areas.argmax())
        areas[face] = 0
        # The reflection that takes the first axis to the normal.
        normal = planes[face, 0], planes[face, 1], planes[face, 2]
        mirror = (normal[0] + math.copysign(1, normal[0]), normal[1], normal[2])
        for i in range(3):
            for j in range(3):
                frame[i, j] = (i == j) - mirror[i] * mirror[j] / abs(mirror[0])
    return frames


@kernel
def _turn_to_fit(points: Array) -> Array:
    sides = np.empty(3)
    for turn in range(6):  # twice about each axis
        u, v = points[(turn + 1) % 3], points[(turn + 2) % 3]
        best, best_area, step = 0.0, _area(u, v, 0.0), np.pi / 18
        for count in (4, 1, 1, 1, 1):
            around = best
            for k in range(-count, count + 1):
                area = _area(u, v, around + k * step) if k else np.inf
                if area < best_area:
                    best, best_area = around + k * step, area
            step /= 2.5
        cos, sin = np.cos(best), np.sin(best)
        for k in range(u.size):
            u[k], v[k] = cos * u[k] + sin * v[k], cos * v[k] - sin * u[k]
    for axis in range(3):
        sides[axis] = points[axis].max() - points[axis].min()
    return sides


@vector_kernel
def _area(u: Array, v: Array, angle: float) -> float:
    cos, sin = np.cos(angle), np.sin(angle)
    left, right, bottom, top = np.inf, -np.inf, np.inf, -np.inf
    for k in range(u.size):
        x, y = cos * u[k] + sin * v[k], cos * v[k] - sin * u[k]
        left, right, bottom, top = min(left, x), max(right, x), min(bottom, y), max(top, y)
    return (right - left) * (top - bottom)


def enclosing_ellipsoid(corners: Array) -> Array:
    """Return the semi-axes of the smallest ellipsoid around the points, by Khachiyan's method."""
    lifted = np.ones((4, corners.shape[1]))
    lifted[:3] = corners - corners[:, :1]
    inverse = np.linalg.inv(lifted @ lifted.T / lifted.shape[1])
    weights = _khachiyan(lifted, inverse, (lifted * (inverse @ lifted)).sum(axis=0))
    centred = corners - (corners @ weights)[:, None]
    return np.sqrt(3 * np.linalg.eigvalsh(centred * weights @ centred.T))[::-1]


@vector_kernel
def _khachiyan(lifted: Array, inverse: Array, distances: Array) -> Array:
    """Move weight to the furthest point until the step is small, updating the inverse in place."""
    weights, pull = np.full(distances.size, 1 / distances.size), np.empty(4)
    while True:
        far, furthest = 0, 0.0
        for k in range(distances.size):
            if distances[k] > furthest:
                far, furthest = k, distances[k]
        step = (distances[far] - 4) / (4 * (distances[far] - 1))
        if not step > _TOLERANCE:
            return weights
        shrink, grow = step / (1 - step + step * distances[far]), 1 / (1 - step)
        for i in range(4):
            pull[i] = 0
            for j in range(4):
                pull[i] += inverse[i, j] * lifted[j, far]
        for i in range(4):
            for j in range(4):
                inverse[i, j] = (inverse[i, j] - shrink * pull[i] * pull[j]) * grow
        a, b, c, d = pull[0], pull[1], pull[2], pull[3]
        for k in range(distances.size):
            along = a * lifted[0, k] + b * lifted[1, k] + c * lifted[2, k] + d
            distances[k] = (distances[k] - shrink * along**2) * grow
            weights[k] *= 1 - step
        weights[far] += step
