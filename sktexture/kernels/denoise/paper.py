"""LPG-PCA as published: local pixel grouping, PCA shrinkage, and repeated cleanup."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from sktexture.image import Array, Box
from sktexture.kernels.compiling import kernel, vector_kernel
from sktexture.kernels.denoise.quality import psnr, ssim
from sktexture.kernels.denoise.tiles import Mapper, Slice, run_stage

MAX_STAGES = 10
_MATCHED_SHARE = 0.39  # 19 of a 7 x 7 block's 49 principal components
_SAMPLED_BLOCKS = 100_000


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
    features = np.zeros((tile.shape[0] - block + 1, tile.shape[1] - block + 1, len(basis)))
    pixels = np.empty(block * block)
    for row in range(features.shape[0]):
        for column in range(features.shape[1]):
            _copy_block(tile, row, column, block, pixels)
            for component in range(len(basis)):
                for k in range(pixels.size):
                    features[row, column, component] += basis[component, k] * pixels[k]
    return features


@kernel
def _copy_block(tile: Array, row: int, column: int, block: int, out: Array) -> None:
    for down in range(block):
        for right in range(block):
            out[down * block + right] = tile[row + down, column + right]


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
    for row in rows:
        for column in columns:
            members = _group(features, row, column, reach, sizes, limit)
            group = np.empty((len(members), block * block))
            for k in range(len(members)):
                _copy_block(tile, members[k, 0], members[k, 1], block, group[k])
            estimate = _shrink_first(group, variance)
            for k in range(block * block):
                total[row + k // block, column + k % block] += estimate[k]
                weight[row + k // block, column + k % block] += 1
    return total, weight


@vector_kernel
def _group(
    features: Array, row: int, column: int, reach: int, sizes: tuple[int, int], limit: float
) -> Array:
    """Return the positions of the blocks nearer than `limit`, nearest first, within `sizes`."""
    top, left = max(row - reach, 0), max(column - reach, 0)
    height = min(row + reach + 1, features.shape[0]) - top
    width = min(column + reach + 1, features.shape[1]) - left
    distances = np.empty(height * width)
    n_near = 0
    for k in range(distances.size):
        distance = 0.0
        for c in range(features.shape[2]):
            distance += (
                features[top + k // width, left + k % width, c] - features[row, column, c]
            ) ** 2
        distances[k] = distance
        n_near += distance < limit
    distances[(row - top) * width + column - left] = -1  # the reference comes first
    nearest = np.argsort(distances, kind="mergesort")[: min(max(n_near, sizes[0]), sizes[1])]
    members = np.empty((nearest.size, 2), np.int64)
    for k in range(nearest.size):
        members[k, 0], members[k, 1] = top + nearest[k] // width, left + nearest[k] % width
    return members


@vector_kernel
def _shrink_first(group: Array, variance: float) -> Array:
    """Return the group's first block with each principal component scaled by its signal share."""
    count, size = group.shape
    mean = np.zeros(size)
    for member in range(count):
        for k in range(size):
            mean[k] += group[member, k] / count
    centred = np.empty((size, count))
    for k in range(size):
        for member in range(count):
            centred[k, member] = group[member, k] - mean[k]
    covariance = np.empty((size, size))  # by hand: a threaded BLAS would fight our own threads
    for i in range(size):
        for j in range(i + 1):
            product = 0.0
            for member in range(count):
                product += centred[i, member] * centred[j, member]
            covariance[i, j] = covariance[j, i] = product / count
    eigenvalues, components = np.linalg.eigh(covariance)
    for c in range(size):
        if eigenvalues[c] > variance:
            coefficient = 0.0
            for k in range(size):
                coefficient += components[k, c] * centred[k, 0]
            for k in range(size):
                mean[k] += components[k, c] * coefficient * (1 - variance / eigenvalues[c])
    return mean
