"""Estimating a slice's noise from the cosine spectra of its 8 x 8 blocks.

White noise has the same energy in every band and everywhere, so it shows in the quietest blocks.
Reconstructed CT noise falls off toward the finest band and varies across the slice. It is measured
in the blocks whose spectrum has the least of anatomy's excess in the coarse bands. Fine texture
looks just the same, so that model needs other evidence that the slice is CT.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from sktexture.image import Array
from sktexture.kernels.compiling import vector_kernel
from sktexture.kernels.denoise import rician
from sktexture.kernels.denoise.spectrum import BAND_OF, BAND_SIZES, COSINES, FLAT, fit_spectrum

KINDS = ("white", "correlated", "rician")

_BLOCK = 8
_COARSE, _MIDDLE, _FINE, _CORNER = slice(0, 2), slice(2, 5), slice(3, 7), slice(5, 7)
_FEWEST_BLOCKS, _SAMPLED_BLOCKS = 40, 2000
_REACH = 24  # pixels over which correlated noise is taken as steady
_BRIGHT = 10  # times the noise; the bias of a magnitude is then a twentieth of it
_LEAK = 0.1  # the power of anatomy's excess by which the level is lowered
_TINY = 1e-30


class SliceNoise(NamedTuple):
    """A slice's noise."""

    sigma: float  # its typical standard deviation
    kind: str  # one of KINDS
    filter_sigmas: Array  # its standard deviation, on a grid that spans the slice
    spectrum: Array = FLAT  # its power at `spectrum.FREQUENCIES`, with a mean of 1 over the plane

    def scaled(self, factor: float) -> "SliceNoise":
        """Return the same noise, `factor` times as strong."""
        return self._replace(sigma=self.sigma * factor, filter_sigmas=self.filter_sigmas * factor)


def white_noise(sigma: float, kind: str = "white") -> SliceNoise:
    """Describe uncorrelated noise of one strength."""
    return SliceNoise(sigma, kind, np.full((1, 1), sigma))


def mean_noise(noises: Sequence[SliceNoise]) -> SliceNoise:
    """Average the power of the noise in slices of one shape."""
    powers = np.array([noise.sigma for noise in noises]) ** 2
    if not powers.any():
        return noises[0]
    kinds = [noise.kind for noise in noises]
    return SliceNoise(
        float(np.sqrt(powers.mean())),
        "correlated" if "correlated" in kinds else max(kinds, key=kinds.count),
        np.sqrt(np.mean(np.broadcast_arrays(*(n.filter_sigmas**2 for n in noises)), axis=0)),
        np.average([noise.spectrum for noise in noises], axis=0, weights=powers),
    )


class _Blocks(NamedTuple):
    """The blocks of a slice, on a grid."""

    pixels: Array
    stride: int
    energies: Array  # per band
    means: Array
    usable: Array


def estimate_slice_noise(
    pixels: Array, valid: Array, modality: str | None = None, kind: str | None = None
) -> SliceNoise:
    """Estimate the noise from the `valid` pixels. It is 0 if they show no noisy area.

    Unless the `kind` is stated, it follows from the `modality`, or else from the slice's look.
    """
    if min(pixels.shape) < _BLOCK or not valid.any():
        return white_noise(0.0)
    lowest, highest = (
        pixels.min(where=valid, initial=np.inf),
        pixels.max(where=valid, initial=-np.inf),
    )
    stride = 4 if pixels.size <= 600**2 else 8
    energies, means = _band_energies(pixels, valid, lowest, highest, stride)
    # A line of usable blocks between flat areas is an edge in a noise-free image.
    usable = ndimage.binary_erosion(np.isfinite(energies[..., 0]), np.ones((3, 3)), border_value=1)
    if not usable.any():
        return white_noise(0.0)
    energies[~usable] = 0
    blocks = _Blocks(pixels, stride, energies, means, usable)

    if kind == "correlated":
        return _correlated_noise(blocks, _without_air(blocks).usable)
    if kind is None and (modality == "CT" or (modality is None and _looks_like_ct(means, lowest))):
        body = _without_air(blocks)
        (quiet,) = _quiet_spectra(body, 0.2)
        # Even the sharpest kernel passes little of the finest diagonal patterns.
        if quiet[4] > 1.5 * quiet[6] or _white_sigma(body) is None:
            return _correlated_noise(blocks, body.usable)
    floor = _white_floor(blocks)
    # Where all is bright, Rician noise is white noise.
    may_be_magnitude = kind is None and lowest >= 0 and np.nanmin(means) < _BRIGHT * floor
    is_magnitude = kind == "rician" or (may_be_magnitude and modality == "MR")
    if is_magnitude or (may_be_magnitude and modality is None):
        sigma = _rician_sigma(blocks, floor)
        in_air = _sigma_in_air(blocks, sigma)
        if is_magnitude or in_air:
            return white_noise(in_air or sigma, "rician")
    return white_noise(floor)


def _air_and_tissue(means: Array) -> tuple[float, float]:
    """Return the lowest common level, and the typical one of what is clearly brighter."""
    air, bright = np.nanpercentile(means, [2, 90])
    return air, np.median(means[means >= (air + bright) / 2])


def _looks_like_ct(means: Array, lowest: float) -> bool:
    """Tell whether there is air around a body that is mostly as dense as water, in any unit."""
    if min(means.shape) < 24:
        return False
    air, water = _air_and_tissue(means)
    density = (means - air) / (water - air + _TINY)
    rim = np.concatenate([density[0], density[-1], density[:, 0], density[:, -1]])
    body = density > 0.5
    steps = np.abs(density[2:] - density[:-2])[body[2:] & body[:-2]]
    if np.mean(rim > 0.25) > 0.5 or not steps.size:  # padding is NaN, and counts as air
        return False
    if abs(air + 1000) < 60 and abs(water) < 150:  # Hounsfield units
        return True
    # Soft tissue is more even in CT than in MR or radiographs, which are also never negative.
    is_even = np.percentile(steps, 25) < (0.023 if lowest < 0 else 0.015)
    is_water = np.mean(np.abs(density[body] - 1) < 0.2) > 0.6
    return bool(is_even and is_water and np.mean(density[body] < 0.8) < 0.18)


def _without_air(blocks: _Blocks) -> _Blocks:
    """Leave out the air, whose noise scanners clip, if enough tissue remains."""
    air, tissue = _air_and_tissue(blocks.means)
    body = blocks.usable & (blocks.means > air + 0.1 * (tissue - air))
    return blocks._replace(usable=body) if body.sum() >= 10 * _FEWEST_BLOCKS else blocks


def _rician_sigma(blocks: _Blocks, floor: float) -> float:
    """Raise the white `floor` by as much as taking the magnitude has quietened dark blocks."""
    sigma = floor / rician.AIR_SD
    for _ in range(3):
        shares = rician.variance_share(np.nan_to_num(blocks.means) / (sigma + _TINY))
        sigma = _white_floor(blocks._replace(energies=blocks.energies / shares[..., None]))
    return sigma


def _sigma_in_air(blocks: _Blocks, rough: float) -> float | None:
    """Refine a `rough` sigma in the air around an object, if that looks like pure Rician noise."""
    means = np.nan_to_num(blocks.means)
    around = ndimage.uniform_filter(means, 5)  # steadier than one block's mean
    is_air = blocks.usable & (np.abs(around - rician.AIR_MEAN * rough) < 0.25 * rough)
    if is_air.sum() < 0.03 * blocks.usable.sum() or not (means > 3 * rough).any():
        return None
    air = _sampled(blocks._replace(usable=is_air))
    # Ghosts and faint tissue brighten some air. In pure air, the tenth percentile is 3% low.
    darkest = np.percentile(around[is_air], 10) / 0.97
    sigma, spread = min(float(darkest / rician.AIR_MEAN), 1.1 * rough), air.std()
    skew = np.mean(((air - air.mean()) / spread) ** 3)  # 0.63 in air, 0 in Gaussian noise
    return sigma if abs(spread / (rician.AIR_SD * sigma) - 1) < 0.15 and skew > 0.4 else None


def _sampled(blocks: _Blocks) -> Array:
    """Return the pixels of some usable blocks, one block to a row."""
    corners = blocks.stride * np.argwhere(blocks.usable)
    rows, columns = corners[:: 1 + len(corners) // _SAMPLED_BLOCKS].T
    windows = sliding_window_view(blocks.pixels, (_BLOCK, _BLOCK))
    return windows[rows, columns].reshape(len(rows), -1)


def _component_variances(blocks: _Blocks) -> Array | None:
    """Return the principal components' variances, largest first, if there are enough blocks."""
    if blocks.usable.sum() < 2 * _BLOCK**2:
        return None
    return np.linalg.eigvalsh(np.cov(_sampled(blocks).T))[::-1].clip(min=0)


def _quiet_spectra(blocks: _Blocks, *shares: float) -> list[Array]:
    """Return the band energies in each share of the blocks, the quietest first."""
    # Choosing blocks by their coarse bands leaves white noise in the other bands unbiased.
    coarse = _local_mean(_pooled(blocks.energies, _COARSE), blocks.usable, 1)
    return [blocks.energies[_lowest(coarse, blocks.usable, share)].mean(axis=0) for share in shares]


def _white_sigma(blocks: _Blocks) -> float | None:
    """Return the level of the white noise, or None if the spectrum does not level off."""
    quiet, half = _quiet_spectra(blocks, 0.1, 0.5)
    floor = _pooled(quiet, _CORNER)
    if quiet[_MIDDLE].max() < 1.4 * floor:
        return float(np.sqrt(_pooled(quiet, slice(4, 7))))
    # With texture everywhere, white noise still levels the spectrum off, and CT noise does not.
    return float(np.sqrt(floor)) if half[4] < 2.7 * half[6] and quiet[2] < 5 * floor else None


def _white_floor(blocks: _Blocks) -> float:
    """Return the strongest white noise that the slice can hold."""
    if (sigma := _white_sigma(blocks)) is not None:
        return sigma
    floor = _quiet_spectra(blocks, 0.1)[0][1:].min()
    # A regular pattern fills the bands too, but only a few principal components. Noise fills most.
    if (variances := _component_variances(blocks)) is not None:
        floor = min(floor, variances[32])
    return float(np.sqrt(floor))


def _correlated_noise(blocks: _Blocks, body: Array) -> SliceNoise:
    """Take the level from the fine bands, region by region, and the spectrum from plain blocks."""
    energies, usable = blocks.energies, blocks.usable
    unit = _pooled(energies[usable], _FINE).mean() or 1.0
    fine = _pooled(energies, _FINE) / unit + _TINY
    anatomy = energies[..., 0] / unit / fine + _TINY
    plain = _lowest(anatomy, body, 0.1)
    anatomy /= anatomy[plain].max()
    spectrum, power = fit_spectrum((energies[plain] / fine[plain, None]).mean(axis=0))

    weights, reach = usable * np.minimum(1.8 / anatomy, 1) ** 3, _REACH / blocks.stride
    log_fine = np.log(fine)
    log_level = _local_mean(log_fine, weights, reach)
    for _ in range(3):  # a block far above its surroundings holds fine anatomy
        log_level = _local_mean(np.minimum(log_fine, log_level + 0.75), weights, reach)
    # Where anatomy abounds, as in bone, some has leaked into the level.
    abundance = _local_mean(np.log(anatomy).clip(max=5), usable, reach).clip(min=0)
    excess = (abundance - np.median(abundance[body])).clip(min=0)
    sigmas = np.sqrt(power) * np.exp(log_level / 2 - _LEAK * excess)
    if (variances := _component_variances(blocks._replace(usable=body))) is not None:
        sigmas = sigmas.clip(max=np.sqrt(10 * variances[15]))  # a regular pattern is not noise
    return SliceNoise(float(np.median(sigmas[body])), "correlated", sigmas, spectrum)


def _pooled(energies: Array, bands: slice) -> Array:
    return energies[..., bands] @ BAND_SIZES[bands] / BAND_SIZES[bands].sum()


def _local_mean(values: Array, weights: Array, reach: float) -> Array:
    """Average with Gaussian weights. Far from any weight, this is the overall mean."""
    floor = 1e-9
    total, weight = (_smooth(array, reach) for array in (values * weights, weights * 1.0))
    return (total + floor * total.sum() / weight.sum()) / (weight + floor)


def _smooth(array: Array, reach: float) -> Array:
    return ndimage.gaussian_filter(array, reach, truncate=2.5)


def _lowest(scores: Array, usable: Array, share: float) -> Array:
    candidates = scores[usable]
    last = min(max(int(share * candidates.size), _FEWEST_BLOCKS), candidates.size) - 1
    return usable & (scores <= np.partition(candidates, last)[last])


@vector_kernel
def _band_energies(
    pixels: Array, valid: Array, lowest: float, highest: float, stride: int
) -> tuple[Array, Array]:
    """Return each block's mean squared coefficient per band, and its mean.

    Both are NaN in padding, and the first also where the block is clipped or flat.
    """
    n_rows, n_columns = (pixels.shape[0] - 8) // stride + 1, (pixels.shape[1] - 8) // stride + 1
    energies = np.zeros((n_rows, n_columns, BAND_SIZES.size))
    means, down = np.full((n_rows, n_columns), np.nan), np.empty((8, pixels.shape[1]))
    for row in range(n_rows):
        strip, strip_valid = pixels[row * stride :], valid[row * stride :]
        down[:] = 0
        for u in range(8):
            for y in range(8):
                for x in range(pixels.shape[1]):
                    down[u, x] += COSINES[u, y] * (strip[y, x] - lowest)
        for column in range(n_columns):
            left, n_valid, n_clipped, n_repeats = np.uint64(column * stride), 0, 0, 0
            for y in range(8):
                for x in range(8):
                    value = strip[y, left + np.uint64(x)]
                    n_valid += strip_valid[y, left + np.uint64(x)]
                    n_clipped += (value == lowest) | (value == highest)
                    n_repeats += value == strip[y, left + np.uint64(x ^ 1)]
            if n_valid == 64:
                total = 0.0
                for x in range(8):
                    total += COSINES[0, x] * down[0, left + np.uint64(x)]
                means[row, column] = lowest + total / 8
            if n_valid < 64 or n_clipped > 2 or n_repeats > 36:
                energies[row, column] = np.nan
                continue
            for u in range(8):
                for v in range(u == 0, 8):
                    coefficient = 0.0
                    for x in range(8):
                        coefficient += COSINES[v, x] * down[u, left + np.uint64(x)]
                    band = BAND_OF[u, v]
                    energies[row, column, band] += coefficient**2 / BAND_SIZES[band]
    return energies, means
