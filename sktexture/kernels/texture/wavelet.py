"""Statistics of wavelet bands over an ROI of any shape.

A coefficient's coverage is the share of its filter's energy that lies in the ROI. Weighting by it
measures all of the ROI, but counts the seam where the fill outside begins. On smooth tissue that
seam is far stronger than the finest bands. The ROI's core is free of it, but misses the rim. So
each band is measured both ways, and the core counts as far as the seam could matter.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import pywt

from sktexture.image import Array
from sktexture.kernels.compiling import vector_kernel
from sktexture.kernels.filters.filling import mirror_outside
from sktexture.kernels.texture.decomposition import decompose

# Border modes that continue a constant, so that the mean can be taken out and added back.
MODES = ("symmetric", "reflect", "periodization", "periodic", "constant", "smooth", "zero")
_KEEP_CONSTANTS = MODES[:-1]

_ROUNDING = 1e-13
_WHOLLY_INSIDE = 1 - _ROUNDING
# The core is the coefficients wholly inside, made up with the next best covered to this many.
_CORE_SHARE, _CORE_COUNT = 0.37, 8
# A band is measured in the core alone if the seam has this share of its energy there.
_SEAM_SHARE = 0.25


class Piece(NamedTuple):
    """Pixels that are transformed together, and which of them are in the ROI."""

    pixels: Array
    inside: Array


class BandMoments(NamedTuple):
    """Per band, the coefficients' mean and mean square, and the mean coverage of its core."""

    mean: Array
    square: Array
    coverage: Array


def side_needed(wavelet: str, n_levels: int) -> int:
    """Return the shortest side at which the last level has a coefficient free of the border."""
    return (_filters(wavelet)[0].shape[1] - 1) * 2**n_levels


def band_moments(
    pieces: list[Piece], wavelet: str, n_levels: int, mode: str, by_coverage: bool
) -> tuple[Array, Array, Array]:
    """Return each band's mean, variance and core coverage, pooled over an ROI's `pieces`.

    The bands are in the order of `decompose`.
    """
    taps, shares = _filters(wavelet)
    ndim, offset = pieces[0].inside.ndim, 0.0
    signals = [_filled(piece) for piece in pieces]
    if mode in _KEEP_CONSTANTS:  # else rounding in the filters turns brightness into energy
        offset = sum(signal.sum() for signal in signals) / sum(signal.size for signal in signals)
    for signal in signals:
        signal -= offset
    bands = _pooled([decompose(signal, taps, mode, n_levels) for signal in signals])
    if by_coverage:
        beyond = "periodization" if mode == "periodization" else "zero"
        masks = [piece.inside.astype(np.float64, order="C") for piece in pieces]
        coverages = _pooled([decompose(mask, shares, beyond, n_levels) for mask in masks])
        mean, square, coverage = _without_seam(bands, coverages, per_level=2**ndim - 1)
    else:
        mean, square, coverage = np.array([_uniform(band) for band in bands]).T
    variance = np.maximum(square - mean**2, 0)
    mean[-1] += offset * taps[0].sum() ** (ndim * n_levels)
    return mean, variance, coverage


@cache
def _filters(name: str) -> tuple[Array, Array]:
    """Return a wavelet's low and high pass, and each tap's share of its filter's energy."""
    taps = np.array(pywt.Wavelet(name).filter_bank[:2])
    return taps, taps**2 / (taps**2).sum(axis=1, keepdims=True)


def _filled(piece: Piece) -> Array:
    if piece.inside.all():
        return piece.pixels.astype(np.float64, order="C")
    return mirror_outside(piece.pixels, piece.inside).astype(np.float64, copy=False)


def _pooled(pieces: list[list[Array]]) -> list[Array]:
    if len(pieces) == 1:
        return pieces[0]
    return [np.concatenate(band) for band in zip(*pieces, strict=True)]


def _without_seam(bands: list[Array], coverages: list[Array], per_level: int) -> BandMoments:
    """Blend each band's moments in the whole ROI with those in its core."""
    both = [
        _weighted(band, covered, _core_limit(covered))
        for band, covered in zip(bands, coverages, strict=True)
    ]
    whole, core = (BandMoments(*moments) for moments in np.array(both).T.reshape(2, 3, -1))
    # The finest diagonal band has the least energy of its own, so it shows the seam best. A rim
    # that is really rougher than the core raises the level's other bands as much.
    finest = list(
        zip(*(moments.square[:per_level].tolist() for moments in (whole, core)), strict=True)
    )
    roughness = max(min((outer / inner for outer, inner in finest if inner), default=1), 1)
    seam = max(finest[-1][0] - roughness * finest[-1][1], 0.0)
    of_core = seam / np.maximum(_SEAM_SHARE * core.square, seam) if seam else 0.0
    return BandMoments(
        whole.mean + of_core * (core.mean - whole.mean),
        of_core * core.square + (1 - of_core) * whole.square,
        core.coverage,
    )


def _core_limit(coverage: Array) -> float:
    """Return the coverage from which a coefficient belongs to the core."""
    total, n_inside = _tally(coverage)
    wanted = min(max(int(_CORE_SHARE * total + 1e-6), _CORE_COUNT), coverage.size)
    if n_inside >= wanted:
        return _WHOLLY_INSIDE
    ordered = coverage.copy()
    ordered.partition(-wanted)
    return ordered[-wanted] - _ROUNDING


@vector_kernel
def _tally(coverage: Array) -> tuple[float, int]:
    total, n_inside = 0.0, 0
    for k in range(coverage.size):
        total += coverage[k]
        n_inside += coverage[k] >= _WHOLLY_INSIDE
    return total, n_inside


@vector_kernel
def _uniform(band: Array) -> tuple[float, float, float]:
    first, second = 0.0, 0.0
    for k in range(band.size):
        first += band[k]
        second += band[k] * band[k]
    return first / band.size, second / band.size, 1.0


@vector_kernel
def _weighted(band: Array, coverage: Array, core_limit: float) -> tuple[float, ...]:
    """Return `BandMoments` of the whole ROI, and then of its core."""
    total = first = second = in_core = core_first = core_second = covered = 0.0
    for k in range(band.size):
        weight, core_weight = coverage[k], coverage[k] if coverage[k] >= core_limit else 0.0
        total += weight
        first += weight * band[k]
        second += weight * band[k] * band[k]
        in_core += core_weight
        core_first += core_weight * band[k]
        core_second += core_weight * band[k] * band[k]
        covered += core_weight * weight
    of_core = core_first / in_core, core_second / in_core, covered / in_core
    return (first / total, second / total, 1.0, *of_core)
