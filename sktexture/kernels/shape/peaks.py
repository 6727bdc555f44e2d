"""IBSI's local intensity: the mean in a sphere of 1 cm^3, at the brightest voxel and at most."""

from functools import lru_cache

import numpy as np

from sktexture.image import Array, Image, bounding_box
from sktexture.kernels.compiling import kernel
from sktexture.kernels.region import Region
from sktexture.kernels.shape.space import sphere_chords, voxel_basis, voxels_per_mm
from sktexture.kernels.spans import Triple, find_spans
from sktexture.kernels.vectors import FLOAT64_LANES, load, splat_like, store

Sides = tuple[int, ...]
_RADIUS = 10 * (3 / (4 * np.pi)) ** (1 / 3)
_SLAB_VOXELS = 2_000_000


def sphere_reach(image: Image) -> Array:
    """Return the sphere's radius in voxels, along each axis."""
    return _RADIUS * voxels_per_mm(image)


def intensity_peaks(region: Region) -> list[float]:
    """Return the local and the global peak. The spheres reach outside the ROI, as IBSI has it."""
    image, inside, slabs = region.image, region.inside, []
    radii = sphere_reach(image).tolist()
    reach = tuple(min(int(r), side - 1) for r, side in zip(radii, image.pixels.shape, strict=True))
    chords = sphere_chords(voxel_basis(image), _RADIUS, reach)
    at_once = max(_SLAB_VOXELS // inside[0].size, 4 * reach[0], 1)
    for start in range(0, len(inside), at_once):
        slab = inside[start : start + at_once]
        if box := bounding_box(slab):
            corner = [side.start + wider.start for side, wider in zip(box, region.box, strict=True)]
            corner[0] += start
            slabs.append(_sphere_means(image, slab[box].copy(), corner, reach, chords))
    means = np.concatenate(slabs)
    return [means[region.values == region.high].max(), means.max()]


def _sphere_means(
    image: Image, inside: Array, corner: list[int], reach: Sides, chords: Array
) -> Array:
    """Return the mean around each voxel of `inside`, which starts at `corner` in the image."""
    sides = list(zip(corner, inside.shape, reach, strict=True))
    around = tuple(slice(max(low - r, 0), low + n + r) for low, n, r in sides)
    margins = tuple(max(r - low, 0) for low, _, r in sides)
    room = tuple(n + 2 * r for _, n, r in sides)
    pixels = image.pixels[around].astype(np.float64, order="C")
    counted = np.isfinite(pixels)
    if image.padding is not None:
        counted &= ~image.padding[around]
    if not counted.all():
        pixels[~counted] = 0
        sizes = _sphere_sums(counted.astype(np.float64), margins, room, inside, reach, chords)
    elif pixels.shape == room:
        sizes = (chords[:, 3] - chords[:, 2]).sum()
    else:
        sizes = _sizes_within(pixels.shape, margins, inside, reach, chords)
    return _sphere_sums(pixels, margins, room, inside, reach, chords) / sizes


def _sizes_within(
    shape: Sides, margins: Sides, inside: Array, reach: Sides, chords: Array
) -> Array:
    """Count each sphere's voxels within the pixels, which is one product of matrices per axis."""
    columns = np.arange(-reach[2], reach[2] + 1)
    sphere = np.zeros([2 * r + 1 for r in reach])
    sphere[tuple((chords[:, :2] + reach[:2]).T)] = (chords[:, 2:3] < columns) & (
        columns <= chords[:, 3:]
    )
    slices, rows, columns = (
        _overlaps(*along) for along in zip(inside.shape, reach, margins, shape, strict=True)
    )
    planes = rows @ sphere @ columns.T
    return (slices @ planes.reshape(len(planes), -1))[inside.reshape(len(inside), -1)]


@lru_cache(maxsize=256)
def _overlaps(count: int, reach: int, margin: int, length: int) -> Array:
    """Mark, for each of `count` centres along an axis, the steps that land on a pixel."""
    places = np.add.outer(np.arange(count), np.arange(2 * reach + 1)) - margin
    return ((places >= 0) & (places < length)).astype(np.float64)


@kernel
def _sphere_sums(
    pixels: Array, margins: Triple, room: Triple, inside: Array, reach: Triple, chords: Array
) -> Array:
    """Add up each sphere's chords, as differences of sums that run along the rows.

    The pixels lie at `margins` within the `room` that all the spheres need. Beyond them are zeros.
    """
    height, width = room[1], room[2] + 1  # each row starts with a zero
    running = np.zeros(room[0] * height * width + 2 * FLOAT64_LANES)
    for z in range(pixels.shape[0]):
        for y in range(pixels.shape[1]):
            at = ((z + margins[0]) * height + y + margins[1]) * width + margins[2] + 1
            line, total = running[at : at + room[2] - margins[2]], 0.0
            for x in range(line.size):
                total += pixels[z, y, x] if x < pixels.shape[2] else 0.0
                line[x] = total
    ends = np.empty((len(chords), 2), np.int64)
    for k in range(len(chords)):
        for end in range(2):
            ends[k, end] = (chords[k, 0] * height + chords[k, 1]) * width + chords[k, 2 + end]
    corner = (reach[0], reach[1], reach[2] + 1)
    spans, slice_starts = find_spans(inside, inside.size, (room[0], height, width), corner)
    sums, used = np.empty(inside.size + 2 * FLOAT64_LANES), 0
    for z in range(len(inside)):
        first = stop = 0  # of the chords, which go by slice, in the slices that hold pixels
        for k in range(len(chords)):
            first += z + reach[0] + chords[k, 0] < margins[0]
            stop += z + reach[0] + chords[k, 0] < margins[0] + len(pixels)
        slab_ends = ends[first:stop]
        for span in range(slice_starts[z], slice_starts[z + 1]):
            start, length = spans[span, 0], spans[span, 1] - spans[span, 0]
            for x in range(0, length, 2 * FLOAT64_LANES):
                left = right = splat_like(running, 0)
                for k in range(len(slab_ends)):
                    before, last = start + x + slab_ends[k, 0], start + x + slab_ends[k, 1]
                    left += load(running, last) - load(running, before)
                    if x + FLOAT64_LANES < length:
                        up_to_last = load(running, last + FLOAT64_LANES)
                        right += up_to_last - load(running, before + FLOAT64_LANES)
                store(sums, used + x, left)
                store(sums, used + x + FLOAT64_LANES, right)
            used += length
    return sums[:used]
