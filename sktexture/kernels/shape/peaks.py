"""IBSI's local intensity: the mean in a sphere of 1 cm^3, at the brightest voxel and at most."""

import numpy as np

from sktexture.image import Array, Image, bounding_box
from sktexture.kernels.compiling import kernel
from sktexture.kernels.region import Region
from sktexture.kernels.shape.space import sphere_chords, voxel_basis
from sktexture.kernels.spans import Triple, find_spans
from sktexture.kernels.vectors import load, splat_like, store

_RADIUS = 10 * (3 / (4 * np.pi)) ** (1 / 3)
_SLAB_VOXELS = 2_000_000
_LANES = 8


def sphere_reach(image: Image) -> Array:
    """Return the sphere's radius in voxels, along each axis."""
    return _RADIUS * np.sqrt(np.square(np.linalg.inv(voxel_basis(image))).sum(axis=0))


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
            corner = [own.start + wider.start for own, wider in zip(box, region.box, strict=True)]
            corner[0] += start
            slabs.append(_sphere_means(image, slab[box].copy(), corner, reach, chords))
    means = np.concatenate(slabs)
    return [means[region.values == region.high].max(), means.max()]


def _sphere_means(
    image: Image, inside: Array, corner: list[int], reach: tuple[int, ...], chords: Array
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
    all_count = counted.all()
    if not all_count:
        pixels[~counted] = 0
    sums = _sphere_sums(pixels, margins, room, inside, reach, chords)
    if all_count and pixels.shape == room:
        return sums / (chords[:, 3] - chords[:, 2]).sum()
    return sums / _sphere_sums(counted.astype(np.float64), margins, room, inside, reach, chords)


@kernel
def _sphere_sums(
    pixels: Array, margins: Triple, room: Triple, inside: Array, reach: Triple, chords: Array
) -> Array:
    """Add up each sphere's chords, as differences of sums that run along the rows.

    The pixels lie at `margins` within the `room` that all the spheres need. Beyond them are zeros.
    """
    height, width = room[1], room[2] + 1  # each row starts with a zero
    running = np.zeros(room[0] * height * width + 2 * _LANES)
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
    spans, _ = find_spans(inside, inside.size, (room[0], height, width), (*reach[:2], reach[2] + 1))
    sums, used = np.empty(inside.size + 2 * _LANES), 0
    for span in range(len(spans)):
        start, length = spans[span, 0], spans[span, 1] - spans[span, 0]
        for x in range(0, length, _LANES):
            total, at = splat_like(running, 0), start + x
            for k in range(len(ends)):
                total += load(running, at + ends[k, 1]) - load(running, at + ends[k, 0])
            store(sums, used + x, total)
        used += length
    return sums[:used]
