"""The collaborative filter's work on one tile: group blocks, filter each group, blend them back."""

from typing import NamedTuple

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import inline_kernel, kernel, vector_kernel
from sktexture.kernels.denoise.algebra import (
    add_to_diagonal,
    combine,
    invert,
    matrix,
    padded,
    sum_of_squares,
    transpose,
)
from sktexture.kernels.denoise.matching import block_distances, sample_offsets, select_nearest
from sktexture.kernels.products import multiply
from sktexture.kernels.vectors import LANES, lane_sum, load, splat, splat_at, store

# float32 cannot invert a matrix whose eigenvalues lie further apart than this.
_MAX_CONDITION = 1e6
# Weights are inverse residual variances. This floor keeps flat groups from outweighing all others.
_LEAST_RESIDUAL = 0.004


class Stage(NamedTuple):
    """The settings of one pass over the image."""

    block: int
    search: int  # candidate positions per axis
    members: int  # blocks in a group
    step: int  # between references
    enough: int  # a reference is skipped once this many grouped blocks start in its cell
    strength: float  # the noise level that the filter works with, relative to the true one
    flat: float  # a group with less variance than this, relative to the noise, is just its mean
    sparsity: int  # blocks are matched on one pixel in this many
    guiding: float  # for matching: the first stage's blur, or a later one's share of the noise
    share: float = 1.0  # of this stage's result, against the result so far


class _Workspace(NamedTuple):
    """Matrices that every group of a tile reuses. A row holds one block."""

    group: Array
    pilot: Array
    noise: Array
    transposed: Array
    squares: tuple[Array, Array, Array]
    weights: Array
    in_block: Array
    lines: Array  # where each line of a block starts in the image, from the block's corner


@kernel
def workspace(count: int, block: int, lines: Array) -> _Workspace:
    """Make room for groups of `count` blocks, whose `lines` are `block` pixels long."""
    size = block * lines.size
    in_block = np.zeros(padded(size), np.float32)
    in_block[:size] = 1
    return _Workspace(
        matrix(count, size),
        matrix(count, size),
        matrix(count, size),
        matrix(size, count),
        (matrix(count, count), matrix(count, count), matrix(count, count)),
        np.empty(count, np.float32),
        in_block,
        lines,
    )


@kernel
def filter_tile(
    noisy: Array,
    pilot: Array,
    guide: Array,
    valid: Array,
    variances: Array,
    rows: Array,
    columns: Array,
    stage: Stage,
    has_pilot: bool,
    taper: Array,
) -> tuple[Array, Array, int]:
    """Return the weighted sum of the noise found, the sum of weights, and the operations done.

    The images have `LANES` spare columns. Blocks are matched on `guide`. `variances` holds the
    noise at each reference, and `taper` is the blending window along one side of a block.
    """
    block, search, count = stage.block, stage.search, stage.members
    stride = noisy.shape[1]
    last_top, last_left = len(noisy) - block + 1 - search, stride - LANES - block + 1 - search
    lines = np.empty(block, np.int64)
    for line in range(block):
        lines[line] = line * stride
    work = workspace(count, block, lines)
    window = blending_window(taper)
    samples = sample_offsets(block, stage.sparsity, stride)
    distances = matrix(search, search).ravel()
    keys, members = distances.view(np.int32), np.empty(count, np.int64)
    found, corner_weights = np.zeros_like(noisy), np.zeros_like(noisy)
    weights, operations = corner_weights, 0
    # The first round skips references that look covered. The second mends any hole that leaves.
    for mending in (False, True):
        operations_before = operations
        for i in range(rows.size):
            for j in range(columns.size):
                row, column = rows[i], columns[j]
                if mending:
                    if not _has_hole(weights, valid, row, column, block):
                        continue
                elif not valid[row + block // 2, column + block // 2] or (
                    _n_corners_near(corner_weights, row, column, stage.step) >= stage.enough
                ):
                    continue
                top = min(max(row - search // 2, 0), last_top)
                left = min(max(column - search // 2, 0), last_left)
                corner = top * stride + left
                block_distances(guide, row * stride + column, corner, samples, search, distances)
                select_nearest(keys, (row - top) * search + column - left, members)
                for k in range(count):
                    members[k] += corner + np.uint32(members[k]) // np.uint32(search) * (
                        stride - search
                    )
                operations += 3 * samples.size * search**2
                operations += filter_group(
                    noisy, pilot, members, variances[i, j], stage, has_pilot, work
                )
                blend(work, members, block, window, found, corner_weights)
        if operations > operations_before or not mending:
            weights = spread_corners(corner_weights, taper)
    return found, weights, operations


@kernel
def blending_window(taper: Array) -> Array:
    """Return the outer product of `taper` with itself, as a padded matrix."""
    window = matrix(taper.size, taper.size)
    for down in range(taper.size):
        for right in range(taper.size):
            window[down, right] = taper[down] * taper[right]
    return window


@inline_kernel
def _n_corners_near(corner_weights: Array, row: int, column: int, step: int) -> int:
    top, left, n_near = max(row - step // 2, 0), max(column - step // 2, 0), 0
    for down in range(step):
        for right in range(step):
            n_near += corner_weights[np.uint64(top + down), np.uint64(left + right)] > 0
    return n_near


@inline_kernel
def _has_hole(weights: Array, valid: Array, row: int, column: int, block: int) -> bool:
    hole = False
    for down in range(block):
        for right in range(block):
            y, x = np.uint64(row + down), np.uint64(column + right)
            hole |= (weights[y, x] == 0) & valid[y, x]
    return hole


@vector_kernel
def spread_corners(corner_weights: Array, taper: Array) -> Array:
    """Turn a weight at each block's top left corner into the tapered weight of its pixels."""
    spread = corner_weights
    for step in (1, corner_weights.shape[1]):
        source, spread = spread.ravel(), np.zeros_like(spread)
        for k in range(taper.size):
            target = spread.ravel()[k * step :]
            for at in range(target.size):
                target[at] += taper[k] * source[at]
    return spread


@inline_kernel
def blend(
    work: _Workspace,
    members: Array,
    block: int,
    window: Array,
    found: Array,
    corner_weights: Array,
) -> None:
    """Add a filtered group to `found`. `window` has a row for each line of a block."""
    noise, weights = work.noise, work.weights
    # Line by line: similar blocks often overlap, and a load waits for an overlapping store.
    for line in range(work.lines.size):
        taper, offset = load(window, line * LANES), work.lines[line]
        for k in range(members.size):
            to = members[k] + offset
            share = taper * splat_at(weights, k)
            store(
                found, to, load(found, to) + load(noise, k * noise.shape[1] + line * block) * share
            )
    for k in range(members.size):
        corner_weights[0, np.uint64(members[k])] += weights[k]


@inline_kernel
def filter_group(
    noisy: Array,
    pilot: Array,
    members: Array,
    variance: float,
    stage: Stage,
    has_pilot: bool,
    work: _Workspace,
) -> int:
    """Fill `work.noise` and `work.weights`, and return the number of operations."""
    size, level = stage.block * work.lines.size, variance * stage.strength
    spread = _gather(noisy, members, stage.block, work, work.group)
    if has_pilot:
        spread = _gather(pilot, members, stage.block, work, work.pilot)
    if spread < stage.flat * variance:
        combine(work.group, 1, work.group, 0, work.noise, stage.members)
        work.weights[:] = 1 / (1 / (stage.members * size) + _LEAST_RESIDUAL)
        return 0
    if has_pilot:
        return _wiener_filter(work, size, spread, level)
    return _threshold_filter(work, size, spread, level)


@kernel
def _gather(image: Array, members: Array, block: int, work: _Workspace, group: Array) -> float:
    """Copy the blocks to the rows of `group`, less their common mean, and return their variance."""
    in_block, lines = work.in_block, work.lines
    width, n_values = group.shape[1], members.size * block * lines.size
    for k in range(members.size):
        for line in range(lines.size):  # each store's surplus is overwritten by the next
            store(group, k * width + line * block, load(image, members[k] + lines[line]))
    summed = splat(0)
    for column in range(0, width, LANES):
        total = splat(0)
        for k in range(members.size):
            total += load(group, k * width + column)
        summed += total * load(in_block, column)
    mean, squares = splat(lane_sum(summed) / n_values), splat(0)
    for column in range(0, width, LANES):
        keep = load(in_block, column)
        for k in range(members.size):
            centred = (load(group, k * width + column) - mean) * keep
            squares += centred * centred
            store(group, k * width + column, centred)
    return lane_sum(squares) / n_values


@kernel
def _threshold_filter(work: _Workspace, size: int, spread: float, level: float) -> int:
    """Take as noise the principal components below the largest eigenvalue of pure noise."""
    group, _, noise, transposed, (projector, squared, cubed), weights, _, _ = work
    count = weights.size
    square = (count, count, count)
    wanted = level * (1 + np.sqrt(size / count)) ** 2
    threshold = max(wanted, spread * size / _MAX_CONDITION)
    transpose(group, transposed)
    multiply(group, transposed, projector, (count, size, count), 1 / (count * threshold))
    add_to_diagonal(projector, count, 1)
    invert(projector, count, squared)
    for _ in range(2):  # 3 P^2 - 2 P^3 pushes each eigenvalue toward 0 or 1
        multiply(projector, projector, squared, square, 1.0)
        multiply(squared, projector, cubed, square, 1.0)
        combine(squared, 3, cubed, -2, projector, count)
    multiply(projector, group, noise, (count, count, size), wanted / threshold)
    add_to_diagonal(projector, count, -1)
    for k in range(count):
        weights[k] = 1 / (sum_of_squares(projector, k, k + 1) + 0.01)
    return count**2 * (4 * size + 10 * count)


@kernel
def _wiener_filter(work: _Workspace, size: int, spread: float, level: float) -> int:
    """Take as noise what the Wiener filter of the pilot's covariance removes from the group.

    With R = group - P for the pilot P, that is R - (R P' / n - I) (P P' / n + I)^-1 P at noise
    level 1. Working from R, which is small, keeps float32 accurate beside bone and metal.
    """
    group, pilot, noise, transposed, (inverse, correlation, mixing), weights, _, _ = work
    count = weights.size
    regulariser = max(level, spread * size / _MAX_CONDITION)
    combine(group, 1, pilot, -1, group, count)
    transpose(pilot, transposed)
    multiply(pilot, transposed, inverse, (count, size, count), 1 / (count * regulariser))
    add_to_diagonal(inverse, count, 1)
    invert(inverse, count, mixing)
    multiply(group, transposed, correlation, (count, size, count), 1 / (count * regulariser))
    add_to_diagonal(correlation, count, -1)
    multiply(correlation, inverse, mixing, (count, count, count), 1.0)
    multiply(mixing, pilot, noise, (count, count, size), 1.0)
    combine(group, level / regulariser, noise, -level / regulariser, noise, count)
    add_to_diagonal(inverse, count, -1)
    weights[:] = 1 / (
        sum_of_squares(inverse, 0, count) / size + 1 / (count * size) + _LEAST_RESIDUAL
    )
    return count**2 * (6 * size + 4 * count)
