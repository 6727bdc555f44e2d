"""The smallest box and ellipsoid around points. Both are approximate, and IBSI gives no values."""

import math

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import kernel, vector_kernel
from sktexture.kernels.shape.hull import Hull

_TOLERANCE = 1e-3  # IBSI's, for Khachiyan's method
_FACES_TRIED = 3
_PARALLEL = 1 - 1e-13  # the cosine between the normals of one face


def oriented_box(hull: Hull, principal_axes: Array) -> Array:
    """Return the sides of the smallest box found by turning several first guesses."""
    frames = (np.eye(3), principal_axes.T, *_face_frames(hull.normals, hull.areas))
    boxes = [_turn_to_fit(frame @ hull.corners) for frame in frames]
    return min(boxes, key=lambda sides: math.prod(sides.tolist()))


@vector_kernel
def _face_frames(normals: Array, triangle_areas: Array) -> Array:
    """Return, for each of the largest faces, its normal and two directions within it."""
    z, y, x = normals[0], normals[1], normals[2]
    areas, frames = np.empty(z.size), np.empty((_FACES_TRIED, 3, 3))
    for i in range(z.size):  # the first triangle of a face gets the area of all
        whole, n_earlier = 0.0, 0
        for j in range(z.size):
            is_parallel = z[i] * z[j] + y[i] * y[j] + x[i] * x[j] > _PARALLEL
            whole += triangle_areas[j] * is_parallel
            n_earlier += is_parallel & (j < i)
        areas[i] = 0 if n_earlier else whole
    for frame in frames:
        face = int(areas.argmax())
        areas[face] = 0
        # The reflection that takes the first axis to the normal.
        mirror = (z[face] + math.copysign(1, z[face]), y[face], x[face])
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
    ranks, scale = distances.view(np.int64), 1.0  # whole numbers in the same order, for vectors
    while True:
        far, highest = 0, 0
        for k in range(ranks.size):
            highest = max(highest, ranks[k])
        while ranks[far] < highest:
            far += 1
        step = (distances[far] - 4) / (4 * (distances[far] - 1))
        if not step > _TOLERANCE:
            return weights / weights.sum()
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
        scale *= grow  # in place of shrinking all other weights
        weights[far] += step * scale
