"""Undecimated wavelet bands: the separable ones, and Simoncelli's, which has no direction."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import KW_ONLY
from functools import lru_cache
from typing import Any

import numpy as np
import pywt
from scipy import fft
from sklearn.base import clone

from sktexture.base.declaring import declare
from sktexture.base.parameters import check_count, check_option
from sktexture.filters.base import EVERYWHERE, Grid, ImageFilter, check_is_volume, checked_radius
from sktexture.filters.riesz import check_orders, riesz_label, riesz_transform
from sktexture.filters.rotations import POOLINGS, pooled_bank
from sktexture.image import Array, Box, Image, check_size
from sktexture.kernels.filters.separable import Bank
from sktexture.kernels.texture.decomposition import wavelet_names

_DEEPEST_LEVEL = 8
_LARGEST_KEPT_GAIN = 2**24  # pixels


@declare(tracks_geometry=True)
class WaveletFilter(ImageFilter):
    r"""Give one band of the undecimated wavelet transform, on the image's own grid.

    The response is :math:`(g_x \otimes g_y \otimes g_z) * I`, where each :math:`g` is the low or
    the high pass, with its taps :math:`2^{\mathrm{level} - 1}` apart. :math:`I` is the image after
    the low passes of all earlier levels.

    Parameters
    ----------
    wavelet : str, default="coif1"
        A discrete wavelet of PyWavelets, such as "haar", "db3" or "sym4".
    band : str, optional
        L (low-pass) or H (high-pass) along columns, along rows, and for a 3-D filter across slices.
        With two letters, a volume is filtered slice by slice. By default H along every axis.
        In `FilteredFeatures`, "all" stands for the 4 bands of an image or the 8 of a volume.
    level : int, default=1
        Each level doubles the scale, which is in pixels.
    pooling : "mean" or "max", optional
        Pool the responses over all rotations by right angles, so that they have no direction.
    %(border)s
    %(running)s

    See Also
    --------
    WaveletEnergyExtractor : Energies of the decimated transform, from the ROI alone.

    %(ibsi_filters)s

    Examples
    --------
    >>> WaveletFilter("haar", "HL").fit_transform([[[0, 0, 4, 4]]])[0, 0].pixels.round(6) + 0
    array([[ 0., -4.,  0.,  0.]])
    """

    wavelet: str = "coif1"
    band: str | None = None
    _: KW_ONLY
    level: int = 1
    pooling: str | None = None
    border: str = "mirror"

    def check_params(self) -> None:
        super().check_params()
        if self.wavelet not in wavelet_names():
            raise ValueError(f'wavelet must be a name such as "db3", not {self.wavelet!r}.')
        if self.band is not None and not re.fullmatch("[LH]{2,3}|all", str(self.band)):
            raise ValueError(f'band must be two or three of L and H, or "all", not {self.band!r}.')
        check_count(self.level, "level", 1, _DEEPEST_LEVEL)
        check_option(self.pooling, "pooling", POOLINGS)

    def learn(self, images: list[Image]) -> None:
        if self.band == "all":
            raise ValueError('A step gives one image, so band="all" is for FilteredFeatures.')
        super().learn(images)

    def each_band(self, ndim: int) -> list["WaveletFilter"]:
        """Return a filter for each band of an image with `ndim` axes."""
        bands = ("".join(letters) for letters in itertools.product("LH", repeat=ndim))
        return [clone(self).set_params(band=band) for band in bands]

    def label(self) -> str:
        level = f"_{self.level}" * (self.level > 1)
        return f"{self.wavelet}_{self.band or 'H'}{level}" + f"_{self.pooling}" * bool(self.pooling)

    def bank(self, grid: Grid) -> Bank:
        band = self.band
        if band is None or band == "all":
            band = "HH" if grid.slices is None else "HHH"
        if len(band) == 3:
            check_is_volume(grid, f"the band {band}")
        return _bank(self.wavelet, band, self.level, self.pooling)


@declare(tracks_geometry=True)
class SimoncelliFilter(ImageFilter):
    r"""Keep one band of spatial frequencies, alike in all directions.

    At frequency :math:`\nu` from :math:`\nu_B / 4` to :math:`\nu_B = \pi / 2^{level - 1}`, the gain
    is :math:`\cos(\frac{\pi}{2} \log_2 (2 \nu / \nu_B))`. The kernel has no end, so the whole
    image, or the whole slice, is filtered, in single precision.

    Parameters
    ----------
    level : int, default=1
        Each level doubles the scale, which is in pixels.
    riesz : sequence of int, optional
        Orders of a Riesz transform of the response, along columns, rows and slices.
    slicewise : bool, default=False
        Filter each acquired slice of a volume by itself.
    %(border)s
    %(running)s

    See Also
    --------
    WaveletFilter : Bands along the image's axes.
    FilteredFeatures : Features of several filtered images at once.

    %(ibsi_filters)s

    Examples
    --------
    >>> wave = np.cos(np.pi / 2 * (np.arange(80) + 0.5))[None]  # in the middle of the band
    >>> np.allclose(SimoncelliFilter().fit_transform([wave])[0, 0].pixels, wave, atol=0.01)
    True
    """

    level: int = 1
    _: KW_ONLY
    riesz: Sequence[int] | None = None
    slicewise: bool = False
    border: str = "mirror"

    is_approximate = True

    def check_params(self) -> None:
        super().check_params()
        check_count(self.level, "level", 1, _DEEPEST_LEVEL)
        check_orders(self.riesz)

    def label(self) -> str:
        return f"simoncelli_{self.level}" + riesz_label(self.riesz)

    def radii(self, grid: Grid) -> Sequence[int]:
        is_3d = grid.slices is not None and (
            not self.slicewise or np.size(np.asarray(self.riesz)) == 3
        )
        return EVERYWHERE * is_3d, EVERYWHERE, EVERYWHERE

    def respond(self, volume: Array, box: Box, grid: Grid) -> Array:
        axes = (1, 2) if self.slicewise or grid.slices is None else (0, 1, 2)
        margins = [0, 0, 0]
        if self.border in ("nearest", "zero"):
            margins = [2 ** (self.level + 2) * (axis in axes) for axis in range(3)]
            check_size(np.add(volume.shape, 2 * np.array(margins)))
            mode: Any = "edge" if self.border == "nearest" else "constant"
            volume = np.pad(volume, [(margin, margin) for margin in margins], mode)
        # A constant has no response, and taking it out first keeps the precision.
        varying, corner = np.empty(volume.shape, np.float32), volume[:, :1, :1]
        np.subtract(volume, corner[:1] if 0 in axes else corner, out=varying)
        shape = volume.shape[-len(axes) :]
        make_gain = _gain if np.prod(shape) <= _LARGEST_KEPT_GAIN else _gain.__wrapped__
        gain = make_gain(shape, self.level, self.border == "mirror")
        if self.border == "mirror":  # the cosine transform mirrors by its nature
            spectrum = fft.dctn(varying, axes=axes, overwrite_x=True)
            spectrum *= gain
            response = fft.idctn(spectrum, axes=axes, overwrite_x=True)
        else:
            spectrum = fft.rfftn(varying, axes=axes)
            spectrum *= gain
            response = fft.irfftn(spectrum, shape, axes, overwrite_x=True)
        response = response[tuple(slice(margin, -margin or None) for margin in margins)]
        if self.riesz is not None:
            response = riesz_transform(response, self.riesz, grid)
        return response[box].astype(np.float64)


@lru_cache(maxsize=256)
def _bank(name: str, band: str, level: int, pooling: str | None) -> Bank:
    wavelet = pywt.Wavelet(name)
    checked_radius(wavelet.dec_len * (2**level - 1) / 2)
    taps = {"L": wavelet.dec_lo, "H": wavelet.dec_hi}
    coarse = np.ones(1)
    for earlier in range(1, level):
        coarse = np.convolve(coarse, _with_holes(taps["L"], earlier))
    rows = [np.convolve(coarse, _with_holes(taps[letter], level)) for letter in band]
    return pooled_bank(rows, pooling)


def _with_holes(taps: Sequence[float], level: int) -> Array:
    """Spread the taps out for a level, and add the zero that gives an even kernel a centre."""
    spread = np.zeros((len(taps) * 2 ** (level - 1)) | 1)
    spread[: len(taps) * 2 ** (level - 1) : 2 ** (level - 1)] = taps
    return spread


@lru_cache(maxsize=4)
def _gain(shape: tuple[int, ...], level: int, of_cosines: bool) -> Array:
    """Return the band's gain for a cosine transform, or for a real Fourier transform."""
    # IBSI's grid runs from -pi to pi, so on an even side it is half a step off centre. The real
    # part of the response then has the mean gain of opposite points.
    gain: Array = np.zeros((), np.float32)
    for sign in (1, -1):
        steps = [np.arange(n) if of_cosines else 2 * n * fft.fftfreq(n) for n in shape]
        along = [
            (k + sign * (n % 2 == 0)) / max(n - 1, 1) for k, n in zip(steps, shape, strict=True)
        ]
        if not of_cosines:
            along = [np.minimum(np.abs(frequencies), 1) for frequencies in along]
            along[-1] = along[-1][: shape[-1] // 2 + 1]
        gain = gain + _band(along, level) / 2
    gain.flat[0] = 0
    return gain


def _band(frequencies: list[Array], level: int) -> Array:
    """Return the gain on a grid of frequencies, which are in units of pi."""
    squares = np.ix_(*(np.square(along * 2**level, dtype=np.float32) for along in frequencies))
    squared = np.asarray(sum(squares))
    gain, passed = np.zeros(squared.shape, np.float32), (squared > 1 / 4) & (squared < 4)
    gain[passed] = np.cos(np.pi / 4 * np.log2(squared[passed]))
    return gain
