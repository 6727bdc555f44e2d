"""Filling the pixels outside a region with mirror images of those inside."""

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import kernel

_UNREACHED = -(2**30)  # in place of a step; those below it are unreached too


def mirror_outside(pixels: Array, inside: Array) -> Array:
    """Fill each outside pixel with its mirror image through the nearest inside pixel.

    Of several that are as near, the first along the last axis is taken, and so on backwards.
    """
    # A plane's rows become slices, since the first axis is the quick one.
    shape = (-1, 1, *inside.shape[-1:]) if inside.ndim < 3 else inside.shape
    region = np.array(inside, order="C").reshape(shape)
    steps = np.zeros((1 + (region.shape[1] > 1), *region.shape), np.int32)
    _step_across_slices(region.reshape(len(region), -1), steps[0].reshape(len(region), -1))
    if len(steps) > 1:
        _step_across_rows(region, steps)
    targets, sources = _mirror_images(region, steps, region.size - np.count_nonzero(region))
    filled = pixels.flatten()
    filled[targets] = filled[sources]
    return filled.reshape(inside.shape)


@kernel
def _step_across_slices(inside: Array, steps: Array) -> None:
    """Write the signed step to the nearest inside pixel along the first axis."""
    for z in range(len(inside)):
        line, here, before = inside[z], steps[z], steps[z - 1]
        for k in range(here.size):
            here[k] = 0 if line[k] else before[k] - 1 if z else _UNREACHED
    for z in range(len(inside) - 2, -1, -1):
        here, after = steps[z], steps[z + 1]
        for k in range(here.size):
            here[k] = after[k] + 1 if (after[k] >= 0) & (after[k] + 1 < -here[k]) else here[k]


@kernel
def _step_across_rows(inside: Array, steps: Array) -> None:
    """Turn those steps into steps along the first two axes, to the nearest in their plane."""
    depth, height, width = inside.shape
    work, column = np.empty((3, height), np.int64), np.zeros((1, height), np.int32)
    for z in range(depth):
        for x in range(width):
            for y in range(height):
                column[0, y] = steps[0, z, y, x]
            if _find_nearest(column, 0, 0, height, work):
                for y in range(height):
                    steps[0, z, y, x], steps[1, z, y, x] = column[0, work[0, y]], work[0, y] - y


@kernel
def _mirror_images(inside: Array, steps: Array, n_outside: int) -> tuple[Array, Array]:
    """List the outside pixels, and each one's mirror image if that is inside, else its nearest."""
    depth, height, width = inside.shape
    flags, flat_steps = inside.reshape(-1), steps.reshape(len(steps), -1)
    targets, sources = np.empty(n_outside, np.int64), np.empty(n_outside, np.int64)
    work, used = np.empty((3, width), np.int64), 0
    for z in range(depth):
        for y in range(height):
            row, stop = (z * height + y) * width, 0
            while stop < width:
                start = stop
                while start < width and flags[np.uint64(row + start)]:
                    start += 1
                stop = start
                while stop < width and not flags[np.uint64(row + stop)]:
                    stop += 1
                # Nothing beyond an inside pixel can be nearer than it is.
                _find_nearest(flat_steps, row, max(start - 1, 0), min(stop + 1, width), work)
                for x in range(start, stop):
                    through = np.uint64(row + work[0, np.uint64(x)])
                    dz, dx = flat_steps[0, through], work[0, np.uint64(x)] - x
                    dy = flat_steps[1, through] if height > 1 else 0
                    in_box = 0 <= z + 2 * dz < depth and 0 <= y + 2 * dy < height
                    here, step = row + x, (dz * height + dy) * width + dx
                    is_mirrored = in_box and 0 <= x + 2 * dx < width and flags[here + 2 * step]
                    targets[used], sources[used] = here, here + step * (1 + is_mirrored)
                    used += 1
    return targets, sources


@kernel
def _find_nearest(steps: Array, row: int, start: int, stop: int, work: Array) -> bool:
    """Write to ``work[0]`` the place on a line whose steps lead nearest. Return if there is one.

    First come the places that are nearest somewhere, after Maurer et al., IEEE TPAMI 25 (2003).
    """
    kept, one = np.uint64(0), np.uint64(1)
    for place in range(start, stop):
        if steps[0, np.uint64(row + place)] <= _UNREACHED:
            continue
        square = np.int64(0)
        for axis in range(len(steps)):
            square += np.int64(steps[axis, np.uint64(row + place)]) ** 2
        while kept > 1:
            last, before = kept - one, kept - one - one
            a, b = work[1, last] - work[1, before], place - work[1, last]
            if (a + b) * (work[2, last] - a * b) <= b * work[2, before] + a * square:
                break
            kept = last
        work[1, kept], work[2, kept], kept = place, square, kept + one
    best = np.uint64(0)
    for place in range(start, stop if kept else start):
        while best + one < kept and (
            work[2, best + one] + (work[1, best + one] - place) ** 2
            < work[2, best] + (work[1, best] - place) ** 2
        ):
            best += one
        work[0, np.uint64(place)] = work[1, best]
    return bool(kept)
