"""Denoising thin slices together: when that pays, and how it is done a slab at a time.

Groups of cubes find most of the noise. They also fade what lies in a single slice, so wherever the
filter of that slice alone keeps a blob that they lose, its result is taken.
"""

import itertools
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from sktexture.image import Array, Box, Image
from sktexture.kernels.denoise import cubes, slices
from sktexture.kernels.denoise.groups import Stage
from sktexture.kernels.denoise.noise import SliceNoise, mean_noise
from sktexture.kernels.denoise.tiles import Mapper, Slice, thread_pool

_FEWEST_SLICES, _SAMPLED_SLICES = 5, 6
# Slices are thick if they are further apart than both of these.
_THICK_MM, _THICK_PIXELS = 2.0, 1.5
# The correlation of neighbouring slices' fine anatomy. Below it, cubes gain little or lose.
_LEAST_SIMILARITY = 0.45
# Slices that share more of their noise than this are copies or interpolated.
_MOST_SHARED_NOISE = 0.85
_LEAST_POWER = 0.1  # of the noise at any frequency across the slices, relative to the peak
_CORE, _MARGIN = (40, 128, 128), (4, 6, 6)  # of the boxes that are filtered
_BLOB_WIDTHS = (0.8, 1.5)
_NO_BLOB, _CLEAR_BLOB = 1.9, 2.6  # in standard deviations of the noise, smoothed likewise
_LEAST_SLICE_SHARE = 0.1


class _Plane(NamedTuple):
    pixels: Array
    valid: Array
    noise: SliceNoise


def may_be_thin(image: Image) -> bool:
    """Whether the spacing, if there is one, leaves room for filtering across slices."""
    spacing = image.slices_first().spacing
    return image.pixels.ndim == 3 and (
        spacing is None or spacing[0] <= max(_THICK_MM, _THICK_PIXELS * min(spacing[1:]))
    )


def has_thin_slices(image: Image, sigma: float | None, kind: str | None) -> bool:
    """Whether neighbouring slices show much the same anatomy, under different noise."""
    stack = image.slices_first()
    if not may_be_thin(image) or len(stack.pixels) < _FEWEST_SLICES or min(stack.pixels.shape) < 8:
        return False
    shared = unshared = noise_power = 0.0
    correlations = []
    for first in np.unique(np.linspace(0, len(stack.pixels) - 2, _SAMPLED_SLICES).astype(int)):
        pair = [_plane(stack, index, sigma, kind) for index in (first, first + 1)]
        if (whitened := _whitened(pair, map)) is None:
            continue
        planes, valid = whitened.noisy, whitened.valid.all(axis=0)
        correlations.append(_noise_correlation(planes, whitened.valid, 1))
        a, b = (_fine_anatomy(plane)[valid].astype(np.float64) for plane in planes)
        power = whitened.variances[valid].sum() * np.sum(_fine_anatomy(_impulse()) ** 2)
        shared += a @ b - correlations[-1] * power
        unshared += (a @ a + b @ b) / 2 - power
        noise_power += power
    return bool(
        unshared > 0.3 * noise_power  # or the likeness would be chance
        and shared > _LEAST_SIMILARITY * unshared
        and np.median(correlations) < _MOST_SHARED_NOISE
    )


def denoise_volume(
    image: Image,
    sigma: float | None,
    find_noise: Callable[[Slice], Array],
    stages: tuple[Stage, ...],
    n_threads: int,
    *,
    kind: str | None = None,
    strength: float = 1.0,
) -> Array:
    """Return the denoised pixels. `stages` filter the cubes, and `find_noise` single slices."""
    stack = image.slices_first()
    result = np.empty(stack.pixels.shape)

    def denoise_slab(padded: slice, core: slice, spread: Mapper) -> None:
        indices = range(len(result))[padded]
        planes = list(spread(lambda index: _plane(stack, index, sigma, kind), indices))
        slab = _whitened(planes, spread)
        found = None if slab is None else _find_noise(slab, stages, spread)

        def finish(k: int) -> None:
            pixels, valid, noise = planes[k]
            denoised = slices.denoise_plane(pixels, valid, noise, find_noise)
            if slab is not None and found is not None and noise.sigma > 0:
                together = pixels - slab.scale.restored(found[k])
                with np.errstate(invalid="ignore"):  # padding may be infinite
                    lost = np.where(valid, denoised - together, 0)
                whitened = slab.scale._replace(centre=0.0).prepared(lost, np.ones_like(valid))
                denoised = together + lost * _slice_share(whitened / np.sqrt(slab.variances))
            result[indices[k]] = pixels
            slices.finish_plane(result[indices[k]], denoised, valid, noise, strength)

        list(spread(finish, range(len(planes))[core]))

    with thread_pool(n_threads) as spread:
        for padded, core in _spans(len(result), _CORE[0], _MARGIN[0]):
            denoise_slab(padded, core, spread)
    return image.from_slices_first(result)


def _plane(stack: Image, index: int, sigma: float | None, kind: str | None) -> _Plane:
    pixels = np.ascontiguousarray(stack.pixels[index], np.float64)
    valid = slices.valid_pixels(pixels, stack, index)
    return _Plane(pixels, valid, slices.estimate_plane(pixels, valid, stack, sigma, kind))


class _Slab(NamedTuple):
    """Slices in float32, in units of their noise, which is white within each."""

    noisy: Array
    valid: Array
    variances: Array  # at each pixel of a slice
    scale: slices.NoiseScale


def _whitened(planes: list[_Plane], spread: Mapper) -> _Slab | None:
    """Return the planes as a slab, or None if they have no noise to speak of."""
    noise = mean_noise([plane.noise for plane in planes])
    low = min(plane.pixels.min(where=plane.valid, initial=np.inf) for plane in planes)
    high = max(plane.pixels.max(where=plane.valid, initial=-np.inf) for plane in planes)
    shape = planes[0].pixels.shape
    if (scale := slices.noise_scale(noise, low, high, shape)) is None:
        return None
    noisy = np.stack(list(spread(lambda plane: scale.prepared(plane.pixels, plane.valid), planes)))
    grid = scale.variances
    cells = (np.arange(side) * n // side for side, n in zip(shape, grid.shape, strict=True))
    return _Slab(noisy, np.stack([plane.valid for plane in planes]), grid[np.ix_(*cells)], scale)


def _find_noise(slab: _Slab, stages: tuple[Stage, ...], spread: Mapper) -> Array:
    """Whiten the noise across the slices too, and filter box by box."""
    angles = np.pi * np.arange(len(slab.noisy)) / len(slab.noisy)
    power = np.ones(angles.size)
    for lag in range(1, min(3, angles.size)):
        power += 2 * _noise_correlation(slab.noisy, slab.valid, lag) * np.cos(lag * angles)
    gains = (power.clip(min=_LEAST_POWER * power.max()) ** -0.5).astype(np.float32)[:, None, None]
    found = np.zeros_like(slab.noisy)

    def filter_box(spans: tuple[tuple[slice, slice], ...]) -> None:
        box: Box = (slice(None), *(padded for padded, _ in spans))
        core: Box = (slice(None), *(span for _, span in spans))
        noisy = _filtered_across(slab.noisy[box], gains)
        noise = cubes.find_noise(noisy, slab.valid[box], slab.variances[box[1:]], stages)
        found[box][core] = _filtered_across(noise[core], 1 / gains)

    sides = map(_spans, found.shape[1:], _CORE[1:], _MARGIN[1:])
    list(spread(filter_box, itertools.product(*sides)))
    return found


def _filtered_across(box: Array, gains: Array) -> Array:
    return fft.idct(fft.dct(box, axis=0) * gains, axis=0, overwrite_x=True)


def _spans(side: int, longest: int, margin: int) -> list[tuple[slice, slice]]:
    """Split an axis evenly. Return each part with its margins, and its place within those."""
    edges = np.linspace(0, side, -(-side // longest) + 1).astype(int)
    spans = []
    for start, stop in itertools.pairwise(edges):
        first = max(start - margin, 0)
        spans.append((slice(first, stop + margin), slice(start - first, stop - first)))
    return spans


def _noise_correlation(planes: Array, valid: Array, lag: int) -> float:
    """Measure it in the finest pattern of slices `lag` apart, where anatomy is scarce."""
    sums, differences = [], []
    for first in range(0, len(planes) - lag, 1 + len(planes) // (2 * _SAMPLED_SLICES)):
        pair = [first, first + lag]
        a, b = np.diff(np.diff(planes[pair], 2, axis=1), 2, axis=2)[:, ::2, ::2]
        usable = (valid[first] & valid[first + lag])[1:-1:2, 1:-1:2] & (
            np.abs(a) + np.abs(b) > 1e-2
        )
        sums.append((a + b)[usable])
        differences.append((a - b)[usable])
    if sum(map(len, sums)) < 100:
        return 0.0
    plus, minus = (np.median(np.abs(np.concatenate(parts))) ** 2 for parts in (sums, differences))
    return float(max(plus - minus, 0) / (plus + minus + 1e-30))


def _fine_anatomy(plane: Array) -> Array:
    return ndimage.gaussian_filter(plane, 1.0) - ndimage.gaussian_filter(plane, 2.0)


@cache
def _impulse() -> Array:
    return np.pad([[1.0]], 16)


def _slice_share(lost: Array) -> Array:
    """Return 1 around the blobs in what the cubes lost, in units of white noise."""
    scores = np.zeros(lost.shape, np.float32)
    for width in _BLOB_WIDTHS:
        blobs = ndimage.gaussian_filter(lost, width, mode="constant", truncate=3)
        np.maximum(scores, np.abs(blobs) * 2 * np.sqrt(np.pi) * width, out=scores)
    share = ((scores - _NO_BLOB) / (_CLEAR_BLOB - _NO_BLOB)).clip(_LEAST_SLICE_SHARE, 1)
    return ndimage.uniform_filter(ndimage.maximum_filter(share, 7), 3)
