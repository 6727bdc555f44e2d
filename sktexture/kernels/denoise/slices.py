"""What both methods share: each slice's padding, noise estimate and units."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sktexture.exceptions import ImageError
from sktexture.image import Array, Image, as_volume
from sktexture.image.padding import corner_plateau
from sktexture.kernels.denoise import rician
from sktexture.kernels.denoise.noise import SliceNoise, estimate_slice_noise, white_noise
from sktexture.kernels.denoise.spectrum import filtered, whitened_level, whitening
from sktexture.kernels.denoise.streaks import find_streaks
from sktexture.kernels.denoise.tiles import Mapper, Slice, thread_pool
from sktexture.kernels.filters.filling import mirror_outside

# Noise below this share of the intensity range is lost in float32, and is left alone.
_RESOLUTION = 1e-7
# Noise far above the range flattens the image all the same, and would underflow.
_STRONGEST = 1e4
# Correlated noise resembles faint anatomy, so what the filter finds holds some of that.
_REMOVED_SHARE = 0.94
_PATCH, _MARGIN = 272, 48
_CORNER = 4  # side of the corners that undeclared padding fills


def denoise_slices(
    image: Image,
    sigma: float | None,
    find_noise: Callable[[Slice], Array],
    n_threads: int,
    clean: Array | None = None,
    kind: str | None = None,
    strength: float = 1.0,
) -> Array:
    """Return the denoised pixels. Threads go to the slices, or to the tiles if slices are few."""
    stack = image.slices_first()
    result = stack.pixels.astype(np.float64, order="C")
    clean = None if clean is None else image.to_slices_first(clean)
    planes = as_volume(result)
    across = n_threads if len(planes) >= 4 * n_threads else 1

    def denoise(index: int) -> None:
        plane = planes[index]
        valid = valid_pixels(plane, stack, index)
        noise = estimate_plane(plane, valid, image, sigma, kind)
        target = None if clean is None else as_volume(clean)[index]
        denoised = denoise_plane(plane, valid, noise, find_noise, n_threads // across, target)
        finish_plane(plane, denoised, valid, noise, strength)

    with thread_pool(across) as spread:
        list(spread(denoise, range(len(planes))))
    return image.from_slices_first(result)


def estimate_plane(
    plane: Array, valid: Array, image: Image, sigma: float | None = None, kind: str | None = None
) -> SliceNoise:
    """Return the noise of a float64 slice of `image`, given what the user states about it."""
    if kind == "rician" and plane.min(where=valid, initial=0) < 0:
        raise ImageError(
            'noise="rician" is for magnitude images, but this one has negative values. '
            "Denoise it before normalising it, or leave noise out."
        )
    if sigma is not None and kind != "correlated":
        return white_noise(sigma, kind or "white")
    noise = estimate_slice_noise(plane, valid, "CT" if image.hounsfield else image.modality, kind)
    if sigma is None:
        return noise
    return noise.scaled(sigma / noise.sigma) if noise.sigma else white_noise(sigma)


class NoiseScale(NamedTuple):
    """Takes slices to float32 in units of their noise, whitened, and the noise found back."""

    centre: float
    unit: float
    variances: Array
    gains: Array | None  # of the whitening

    def prepared(self, pixels: Array, valid: Array, spread: Mapper = map) -> Array:
        """Return a slice as the filters take it."""
        scaled = _normalised(valid, self.centre, self.unit, spread, pixels)
        return scaled if self.gains is None else filtered(scaled, self.gains)

    def restored(self, found: Array) -> Array:
        """Return the noise that a filter found, in the slice's own units."""
        if self.gains is not None:
            found = filtered(found, _REMOVED_SHARE / self.gains)
        return np.multiply(found, self.unit, dtype=np.float64)


def noise_scale(
    noise: SliceNoise, low: float, high: float, shape: tuple[int, ...]
) -> NoiseScale | None:
    """Return the scale for slices of this range, or None if there is nothing to remove."""
    extent = high - low
    is_correlated = noise.kind == "correlated"
    level = float(noise.filter_sigmas.max()) * (
        whitened_level(noise.spectrum) if is_correlated else 1
    )
    unit = min(level, _STRONGEST * extent)
    if not (extent > 0 and unit > _RESOLUTION * extent):
        return None

    variances = np.maximum((noise.filter_sigmas / noise.filter_sigmas.max()) ** 2, 1e-4)
    gains = whitening(noise.spectrum, shape) if is_correlated else None
    return NoiseScale(low + extent / 2, unit, variances, gains)


def denoise_plane(
    plane: Array,
    valid: Array,
    noise: SliceNoise,
    find_noise: Callable[[Slice], Array],
    n_threads: int = 1,
    clean: Array | None = None,
) -> Array:
    """Return a float64 plane less its `noise`."""
    low, high = plane.min(where=valid, initial=np.inf), plane.max(where=valid, initial=-np.inf)
    if (scale := noise_scale(noise, low, high, plane.shape)) is None:
        return plane.copy()
    with thread_pool(n_threads) as spread:
        target = None if clean is None else scale.prepared(clean, valid, spread)
        job = Slice(scale.prepared(plane, valid, spread), valid, scale.variances, spread, target)
        found = find_noise(job) if scale.gains is None else _find_streaky(job, find_noise)
    del job, target
    removed = scale.restored(found)
    removed[~valid] = 0
    return np.subtract(plane, removed, out=removed)


def _find_streaky(job: Slice, find_noise: Callable[[Slice], Array]) -> Array:
    """Find whitened noise, which is still stronger in some directions than in others."""
    streaks = find_streaks(job.noisy, job.valid, job.variances)
    clean = None if job.clean is None else streaks.evened(job.clean)
    job = job._replace(noisy=streaks.evened(job.noisy), clean=clean, is_whitened=True)
    return streaks.restored(find_noise(job))


def finish_plane(
    plane: Array, denoised: Array, valid: Array, noise: SliceNoise, strength: float
) -> None:
    """Move an acquired slice, in place, by `strength` toward `denoised` less any Rician bias."""
    if noise.kind == "rician" and noise.sigma > 0:
        denoised = rician.without_bias(denoised, noise.sigma)
    if strength != 1:
        denoised = plane + strength * (denoised - plane)
    np.copyto(plane, denoised, where=valid)


def _normalised(valid: Array, centre: float, unit: float, spread: Mapper, pixels: Array) -> Array:
    """Scale to float32, and mirror the image into the padding as far as a filter can see."""
    result = np.zeros(pixels.shape, np.float32)

    def fill(corner: tuple[int, int]) -> None:
        patch_box = tuple(slice(start, start + _PATCH) for start in corner)
        box = tuple(slice(max(start - _MARGIN, 0), start + _PATCH + _MARGIN) for start in corner)
        if valid[patch_box].all():
            result[patch_box] = (pixels[patch_box] - centre) / unit
        elif valid[box].any():
            top, left = (min(start, _MARGIN) for start in corner)
            mirrored = mirror_outside(pixels[box], valid[box])
            result[patch_box] = (mirrored[top : top + _PATCH, left : left + _PATCH] - centre) / unit

    list(spread(fill, itertools.product(*(range(0, side, _PATCH) for side in pixels.shape))))
    return result


def estimate_slices(image: Image, kind: str | None = None) -> list[SliceNoise]:
    """Return what `denoise_slices` estimates for each acquired slice."""
    stack = image.slices_first()
    planes = (plane.astype(np.float64, order="C") for plane in as_volume(stack.pixels))
    return [
        estimate_plane(plane, valid_pixels(plane, stack, index), image, kind=kind)
        for index, plane in enumerate(planes)
    ]


def valid_pixels(plane: Array, image: Image, index: int) -> Array:
    """Mark the pixels of a slice that are not padding, whether declared or a plateau."""
    if image.padding is not None:
        valid = ~as_volume(image.padding)[index]
    elif min(plane.shape) < 4 * _CORNER:
        valid = np.ones(plane.shape, bool)
    else:
        plateau = corner_plateau(plane, corner_side=_CORNER, connected=True)
        valid = np.ones(plane.shape, bool) if plateau is None else ~plateau
    if not np.isfinite(plane).all(where=valid):
        raise ImageError(
            "the image holds NaN or infinity, and the denoiser reads every pixel. Fill them in, "
            "or mark them with image.replace(padding=~np.isfinite(image.pixels))."
        )
    return np.ascontiguousarray(valid)
