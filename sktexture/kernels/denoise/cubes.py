"""The collaborative filter on groups of small cubes, for white noise in a box of thin slices."""

import numpy as np
from scipy import ndimage

from sktexture.image import Array
from sktexture.kernels.compiling import kernel
from sktexture.kernels.denoise.algebra import matrix
from sktexture.kernels.denoise.groups import Stage, blend, filter_group, workspace
from sktexture.kernels.denoise.matching import block_distances, select_nearest
from sktexture.kernels.vectors import LANES

_SEARCHED_SLICES = 7
# No reference is skipped, so `enough` plays no part.
DEFAULT = (
    Stage(
        block=4,
        search=16,
        members=32,
        step=3,
        enough=0,
        strength=1.65,
        flat=0.65,
        sparsity=1,
        guiding=0.16,
    ),
    Stage(
        block=5,
        search=16,
        members=48,
        step=4,
        enough=0,
        strength=0.9,
        flat=0.016,
        sparsity=2,
        guiding=0.25,
    ),
)
FAST = (
    DEFAULT[0]._replace(members=24, step=4, strength=1.8, sparsity=2),
    DEFAULT[1]._replace(members=32, step=5, strength=1.1, sparsity=3),
)


def find_noise(noisy: Array, valid: Array, variances: Array, stages: tuple[Stage, ...]) -> Array:
    """Return the noise in a float32 box. `variances` holds its level at each pixel of a slice."""
    _, height, width = noisy.shape
    needed = max(stage.block + stage.search - 1 for stage in stages)
    if min(height, width) < needed:
        margins = [(0, 0), (0, max(needed - height, 0)), (0, max(needed - width, 0))]
        noisy, valid = np.pad(noisy, margins, "symmetric"), np.pad(valid, margins)
        variances = np.pad(variances, margins[1:], "edge")
    # Spare columns let a vector be read at any pixel.
    noisy = np.ascontiguousarray(np.pad(noisy, [(0, 0), (0, 0), (0, LANES)], "edge"))
    noise = np.zeros_like(noisy)
    for index, stage in enumerate(stages):
        pilot = noisy - noise
        if index == 0:
            guide, weights = noisy, [stage.guiding, 1 - 2 * stage.guiding, stage.guiding]
            for axis in range(3):
                guide = ndimage.correlate1d(guide, weights, axis)
        else:
            guide = pilot + np.float32(stage.guiding) * noise
        found = _stage(noisy, pilot, guide, valid, variances, stage, index > 0)
        noise += np.float32(stage.share) * (found - noise)
    return noise[:, :height, :width]


def _stage(
    noisy: Array,
    pilot: Array,
    guide: Array,
    valid: Array,
    variances: Array,
    stage: Stage,
    has_pilot: bool,
) -> Array:
    sides = (min(stage.block, len(noisy)), stage.block, stage.block)
    tapers = [np.kaiser(side + 2, 2.5)[1:-1].astype(np.float32) for side in sides]
    window = matrix(sides[0] * sides[1], stage.block)
    cube = np.einsum("i,j,k", *tapers).reshape(-1, stage.block)
    window[: len(cube), : stage.block] = cube

    places = np.indices(sides).reshape(3, -1)
    offsets = np.array([noisy[0].size, noisy.shape[2], 1]) @ places
    samples = offsets[places.sum(axis=0) % stage.sparsity == 0]
    work = workspace(stage.members, stage.block, offsets[:: stage.block].copy())

    starts = [
        np.append(np.arange(0, length - side, min(stage.step, side)), length - side)
        for length, side in zip(valid.shape, sides, strict=True)
    ]
    wanted = valid
    for axis, (first, side) in enumerate(zip(starts, sides, strict=True)):
        wanted = np.logical_or.reduce([wanted.take(first + k, axis) for k in range(side)])
    corners = [first[k] for first, k in zip(starts, wanted.nonzero(), strict=True)]
    levels = variances[corners[1] + stage.block // 2, corners[2] + stage.block // 2]

    found, weights = np.zeros_like(noisy), np.zeros_like(noisy)
    flat = (a.reshape(-1, noisy.shape[2]) for a in (noisy, pilot, guide, found, weights))
    shape = (len(noisy) - sides[0] + 1, *valid.shape[1:])
    references = np.ascontiguousarray(np.column_stack(corners))
    _filter_cubes(*flat, shape, references, levels, samples, window, stage, has_pilot, work)
    for axis, taper in enumerate(tapers):  # from each cube's corner to its voxels
        origin = -(taper.size // 2)
        weights = ndimage.convolve1d(weights, taper, axis, mode="constant", origin=origin)
    return found / (weights + np.float32(1e-30))


@kernel
def _filter_cubes(
    noisy: Array,
    pilot: Array,
    guide: Array,
    found: Array,
    corner_weights: Array,
    shape: tuple[int, int, int],
    references: Array,
    variances: Array,
    samples: Array,
    window: Array,
    stage: Stage,
    has_pilot: bool,
    work: tuple[Array, ...],
) -> None:
    """Filter a group around each reference. The images' slices are stacked into one tall image.

    `shape` holds the number of slices in which a cube can start, and a slice's height and width.
    """
    (n_starts, height, width), stride, search = shape, noisy.shape[1], stage.search
    n_searched, area = min(_SEARCHED_SLICES, n_starts), search * search
    distances = matrix(n_searched * search, search).ravel()
    keys, members = distances.view(np.int32), np.empty(stage.members, np.int64)
    for k in range(len(references)):
        layer, row, column = references[k, 0], references[k, 1], references[k, 2]
        first = min(max(layer - n_searched // 2, 0), n_starts - n_searched)
        top = min(max(row - search // 2, 0), height - stage.block + 1 - search)
        left = min(max(column - search // 2, 0), width - stage.block + 1 - search)
        reference_at = (layer * height + row) * stride + column
        corner = (first * height + top) * stride + left
        for deeper in range(n_searched):
            start = corner + deeper * height * stride
            block_distances(guide, reference_at, start, samples, search, distances[deeper * area :])
        select_nearest(keys, (layer - first) * area + (row - top) * search + column - left, members)
        for m in range(members.size):
            deeper, down = members[m] // area, members[m] % area // search
            members[m] = corner + (deeper * height + down) * stride + members[m] % search
        filter_group(noisy, pilot, members, variances[k], stage, has_pilot, work)
        blend(work, members, stage.block, window, found, corner_weights)
