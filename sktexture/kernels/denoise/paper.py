"""LPG-PCA as published: local pixel grouping, PCA shrinkage, and repeated cleanup."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from sktexture.image import Array, Box
from sktexture.kernels.compiling import kernel, vector_kernel
from sktexture.kernels.denoise.quality import psnr, ssim
from sktexture.kernels.denoise.shrinkage import ROWS, fill_covariance, shrink
from sktexture.kernels.denoise.tiles import Mapper, Slice, run_stage

MAX_STAGES = 10
_MATCHED_SHARE = 0.39  # 19 of a 7 x 7 block's 49 principal components
_SAMPLED_BLOCKS = 100_000
_RUN = 16  # groups are padded with zeros to a multiple of this, for whole vectors
_NEVER = 2**63 - 1
_LEAST_VARIANCE = 1e-20


class PaperSettings(NamedTuple):
    """The pairs hold a value for the first stage and one for the cleanup stages."""

    block: int
    window: int
    step: int
    most: int
    fewest: tuple[int, int]
    thresholds: tuple[float, float] | None  # mean squared difference, on a 0-255 scale
    remaining_noise: float


# The constants of the two programs that Zhang, Dong, Zhang and Shi released.
GROUPINGS = {
    "nearest": PaperSettings(7, 47, 2, 250, (250, 250), None, 0.36),
    "threshold": PaperSettings(7, 41, 1, 500, (180, 150), (25.0, 17.0), 0.35),
}


def find_noise(job: Slice, settings: PaperSettings, n_stages: int | None) -> Array:
    """Return the noise that `n_stages` find, or the stages until the image settles."""
    noisy, valid, clean, spread = (
        job.noisy.astype(np.float64),
        job.valid,
        job.clean,
        job.spread,
    )
    extent = float(np.ptp(ndimage.gaussian_filter(noisy, 1.0) if clean is None else clean))
    image, sigma = noisy, float(np.sqrt(np.median(job.variances)))  # the paper knows one sigma
    for stage in range(n_stages or MAX_STAGES):
        cleanup = stage > 0
        threshold = settings.thresholds[cleanup] if settings.thresholds else 0.0
        limit = threshold * (extent / 255) ** 2 + 2 * sigma**2
        previous = image
        image = _stage(previous, sigma, settings, settings.fewest[cleanup], limit, spread)
        if cleanup and n_stages is None and _settled(previous, image, clean, extent, valid):
            break
        removed = np.mean((previous - image)[valid] ** 2)
        sigma = settings.remaining_noise * float(np.sqrt(abs(sigma**2 - removed)))
    return noisy - image


def _settled(before: Array, after: Array, clean: Array | None, extent: float, valid: Array) -> bool:
    extent = extent or 1.0
    if clean is None:
        return not ssim(before, after, extent, valid) <= 0.99
    return not any(
        metric(clean, after, extent, valid) > 1.01 * metric(clean, before, extent, valid)
        for metric in (psnr, ssim)
    )


def _stage(
    image: Array, sigma: float, settings: PaperSettings, fewest: int, limit: float, spread: Mapper
) -> Array:
    block = min(settings.block, *image.shape)
    reach = (settings.window - block) // 2
    basis = np.eye(block**2) if settings.thresholds else _leading_components(image, block)
    sizes = (min(fewest, settings.most), settings.most)

    def filter_tile(box: Box, rows: Array, columns: Array) -> tuple[Array, Array]:
        tile = image[box].copy()
        features = _project_blocks(tile, basis, block)
        return _filter_tile(
            tile, features, rows, columns, block, reach, sizes, limit * block**2, sigma**2
        )

    return run_stage(filter_tile, image, block, settings.step, 2 * reach + 1, spread)


def _leading_components(image: Array, block: int) -> Array:
    stride = 1 + int(np.sqrt(image.size / _SAMPLED_BLOCKS))
    blocks = sliding_window_view(image, (block, block))[::stride, ::stride].reshape(-1, block**2)
    blocks = blocks - blocks.mean(axis=0)
    _, components = np.linalg.eigh(blocks.T @ blocks)
    return components.T[-max(round(_MATCHED_SHARE * block**2), 1) :].copy()


@vector_kernel
def _project_blocks(tile: Array, basis: Array, block: int) -> Array:
    """Return every block's components, by row, component and column."""
    features = np.zeros((tile.shape[0] - block + 1, len(basis), tile.shape[1] - block + 1))
    for row in range(len(features)):
        for component in range(len(basis)):
            line = features[row, component]
            for k in range(block * block):
                share, pixels = basis[component, k], tile[row + k // block, k % block :]
                if share:
                    for column in range(line.size):
                        line[column] += share * pixels[column]
    return features


@kernel
def _filter_tile(
    tile: Array,
    features: Array,
    rows: Array,
    columns: Array,
    block: int,
    reach: int,
    sizes: tuple[int, int],
    limit: float,
    variance: float,
) -> tuple[Array, Array]:
    total, weight = np.zeros_like(tile), np.zeros_like(tile)
    size = block * block
    side = -(-size // ROWS) * ROWS
    centred, mean, estimate = np.zeros((side, sizes[1] + _RUN)), np.empty(size), np.zeros(side)
    covariance, scratch = np.empty((side, side)), np.empty((side, side))
    # A variance of 0 keeps everything, as does one that is lost in rounding.
    variance = max(variance, _LEAST_VARIANCE)
    for row in rows:
        for column in columns:
            members = _group(features, row, column, reach, sizes, limit, tile.shape[1])
            n_padded = _gather(tile, members, block, centred, mean)
            fill_covariance(centred, n_padded, 1 / (members.size * variance), covariance)
            for k in range(side):
                estimate[k] = centred[k, 0]
            shrink(covariance, estimate, scratch)
            for down in range(block):
                for right in range(block):
                    k = down * block + right
                    total[row + down, column + right] += mean[k] + estimate[k]
                    weight[row + down, column + right] += 1
    return total, weight


@vector_kernel
def _group(
    features: Array,
    row: int,
    column: int,
    reach: int,
    sizes: tuple[int, int],
    limit: float,
    stride: int,
) -> Array:
    """Return where the blocks nearer than `limit` start, within `sizes`, the reference first."""
    top, left = max(row - reach, 0), max(column - reach, 0)
    height = min(row + reach + 1, len(features)) - top
    width = min(column + reach + 1, features.shape[2]) - left
    distances = np.zeros(height * width)
    for down in range(height):
        y, start, to = np.uint64(top + down), np.uint64(left), np.uint64(down * width)
        for c in range(features.shape[1]):
            centre_value = features[row, c, column]
            for k in range(width):
                distances[to + np.uint64(k)] += (
                    features[y, c, start + np.uint64(k)] - centre_value
                ) ** 2
    n_near = 0
    for k in range(distances.size):
        n_near += distances[k] < limit
    count = min(max(n_near, sizes[0]), sizes[1], distances.size)
    keys = distances.view(np.int64)  # in the same order
    keys[(row - top) * width + column - left] = _NEVER
    cut, n_ties = _cut_below(keys, count - 1)
    members, n_members = np.empty(count + 1, np.uint32), 1
    members[0] = row * stride + column
    for down in range(height):
        for right in range(width):
            key = keys[np.uint64(down * width + right)]
            members[np.uint64(n_members)] = (top + down) * stride + left + right
            n_members += key < cut
            if key == cut and n_ties:
                n_members, n_ties = n_members + 1, n_ties - 1
    return members[:count]


@kernel
def _cut_below(keys: Array, wanted: int) -> tuple[int, int]:
    """Return a cut, and how many keys that equal it complete those below it to `wanted`."""
    low, high, n_below_low = 0, _NEVER, 0
    while n_below_low < wanted and high - low > 1:
        cut, n_below = low + (high - low) // 2, 0
        for k in range(keys.size):
            n_below += keys[k] < cut
        if n_below <= wanted:
            low, n_below_low = cut, n_below
        else:
            high = cut
    return low, wanted - n_below_low


@vector_kernel
def _gather(tile: Array, members: Array, block: int, centred: Array, mean: Array) -> int:
    """Copy the blocks to the columns of `centred`, less their mean. Return the padded count."""
    n_padded, pixels = -(-members.size // _RUN) * _RUN, tile.ravel()
    for k in range(mean.size):
        offset, values = np.uint64(k // block * tile.shape[1] + k % block), centred[k]
        summed = 0.0
        for member in range(members.size):
            values[member] = pixels[offset + np.uint64(members[member])]
        for member in range(members.size):
            summed += values[member]
        mean[k] = average = summed / members.size
        for member in range(n_padded):
            values[member] = values[member] - average if member < members.size else 0.0
    return n_padded
