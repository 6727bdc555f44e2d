"""The filters that are derivatives of a Gaussian."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from functools import lru_cache

import numpy as np

from sktexture.base.declaring import declare
from sktexture.base.parameters import check_option, check_positive
from sktexture.exceptions import ImageError
from sktexture.filters.base import EVERYWHERE, Grid, ImageFilter, checked_radius
from sktexture.filters.riesz import check_orders, riesz_label, riesz_transform
from sktexture.image import Array, Box
from sktexture.kernels.filters.separable import ROOT_OF_SQUARES, SUM, Bank, make_bank

_NARROWEST = 0.1  # pixels. Any narrower Gaussian gives the same taps, or underflows.


class _GaussianDerivative(ImageFilter):
    has_lengths = True
    _order: int
    sigma: float
    cutoff: float
    normalize: bool
    slicewise: bool

    def check_params(self) -> None:
        super().check_params()
        check_positive(self.sigma, "sigma")
        check_positive(self.cutoff, "cutoff")

    def bank(self, grid: Grid) -> Bank:
        grid = grid._replace(slices=None) if self.slicewise else grid
        return _bank(self._order, self.sigma, self.cutoff, self.normalize, grid)


@declare(tracks_geometry=True)
class LoGFilter(_GaussianDerivative):
    r"""Filter with the Laplacian of Gaussian, which brings out spots and edges of one size.

    The response is :math:`\nabla^2 (G_\sigma * I)`, per square of the finest side of a pixel. It is
    negative in a bright spot. The kernel sums to zero, so an offset of the intensities changes
    nothing, even where slices are thicker than :math:`\sigma`.

    Parameters
    ----------
    sigma : float, default=1
        The Gaussian's standard deviation, in mm, or in pixels if the images have no spacing.
    cutoff : float, default=4
        The kernel's radius, as a multiple of `sigma`.
    normalize : bool, default=False
        Give :math:`\sigma^2 \nabla^2`, which can be compared between scales and pixel sizes.
    riesz : sequence of int, optional
        Orders of a Riesz transform of the response, along columns, rows and slices. It draws on
        the whole image.
    slicewise : bool, default=False
        Filter each acquired slice of a volume by itself.
    %(border)s
    %(running)s

    Attributes
    ----------
    length_unit_ : "mm" or "pixels"
        "mm" if the training images have a spacing. An image of the other kind is refused.

    See Also
    --------
    GradientFilter : Edges, where this finds spots.
    FilteredFeatures : Features of several filtered images at once.

    %(ibsi_filters)s

    Examples
    --------
    >>> spot = np.pad([[100]], 4)
    >>> round(float(LoGFilter(sigma=1).fit_transform([spot])[0, 0].pixels[4, 4]), 1)
    -31.8
    """

    sigma: float = 1.0
    _: KW_ONLY
    cutoff: float = 4.0
    normalize: bool = False
    riesz: Sequence[int] | None = None
    slicewise: bool = False
    border: str = "mirror"

    _order = 2

    def check_params(self) -> None:
        super().check_params()
        check_orders(self.riesz)

    def label(self) -> str:
        return f"log_{self.sigma:g}" + riesz_label(self.riesz)

    def coarsest_pixel(self) -> float:
        return 2 * self.sigma

    def radii(self, grid: Grid) -> Sequence[int]:
        radii = super().radii(grid)
        if self.riesz is None:
            return radii
        return EVERYWHERE if len(self.riesz) == 3 else radii[0], EVERYWHERE, EVERYWHERE

    def respond(self, volume: Array, box: Box, grid: Grid) -> Array:
        if self.riesz is None:
            return super().respond(volume, box, grid)
        whole = super().respond(volume, tuple(slice(0, side) for side in volume.shape), grid)
        return riesz_transform(whole, self.riesz, grid)[box].copy()


@declare(tracks_geometry=True)
class GradientFilter(_GaussianDerivative):
    r"""Give the magnitude of the smoothed image's gradient, which is large at edges.

    The response is :math:`|\nabla (G_\sigma * I)|`, per finest side of a pixel.

    Parameters
    ----------
    sigma : float, default=1
        The Gaussian's standard deviation, in mm, or in pixels if the images have no spacing.
    cutoff : float, default=4
        The kernel's radius, as a multiple of `sigma`.
    normalize : bool, default=False
        Give :math:`\sigma |\nabla|`, which can be compared between scales and pixel sizes.
    axis : "x", "y" or "z", optional
        Give only the derivative along columns, rows or slices, with its sign.
    slicewise : bool, default=False
        Filter each acquired slice of a volume by itself.
    %(border)s
    %(running)s

    Attributes
    ----------
    length_unit_ : "mm" or "pixels"
        "mm" if the training images have a spacing. An image of the other kind is refused.

    See Also
    --------
    LoGFilter : The second derivative.

    Examples
    --------
    >>> ramp = np.tile(3 * np.arange(11), (11, 1))
    >>> round(float(GradientFilter().fit_transform([ramp])[0, 0].pixels[5, 5]), 2)
    3.0
    """

    sigma: float = 1.0
    _: KW_ONLY
    cutoff: float = 4.0
    normalize: bool = False
    axis: str | None = None
    slicewise: bool = False
    border: str = "mirror"

    _order = 1

    def check_params(self) -> None:
        super().check_params()
        check_option(self.axis, "axis", (None, "x", "y", "z"))

    def label(self) -> str:
        return f"gradient{'_' + self.axis if self.axis else ''}_{self.sigma:g}"

    def bank(self, grid: Grid) -> Bank:
        bank = super().bank(grid)
        if self.axis is None:
            return bank
        from_last = "xyz".index(self.axis)
        if from_last >= len(bank.taps):
            raise ImageError('axis="z" needs a volume, and slicewise=False.')
        return Bank(bank.taps[-1 - from_last][None], bank.radii, SUM)


@lru_cache(maxsize=256)
def _bank(order: int, sigma: float, cutoff: float, normalize: bool, grid: Grid) -> Bank:
    """Return one kernel per axis: the derivative along it, and the Gaussian along the others."""
    sizes = {axis: size for axis, size in enumerate(grid) if size is not None}
    unit = sigma if normalize else min(sizes.values())
    smooth, derivatives = [np.ones(1)] * 3, {}
    for axis, size in sizes.items():
        smooth[axis], derivative = _taps(order, sigma / size, cutoff)
        derivatives[axis] = derivative * (unit / size) ** order
    kernels = [[*smooth[:axis], taps, *smooth[axis + 1 :]] for axis, taps in derivatives.items()]
    return make_bank(kernels, SUM if order == 2 else ROOT_OF_SQUARES)


def _taps(order: int, sigma: float, cutoff: float) -> tuple[Array, Array]:
    """Return a sampled Gaussian and its derivative, which sums to zero."""
    sigma = max(sigma, _NARROWEST)
    radius = max(checked_radius(cutoff * sigma), 1)
    x = np.arange(-radius, radius + 1.0)
    gaussian = np.exp(-0.5 * (x / sigma) ** 2)
    gaussian /= gaussian.sum()
    derivative = gaussian * (-x if order == 1 else x**2 - gaussian @ x**2)
    # Too few samples misjudge the slope, so a narrow kernel is scaled to be exact on x ** order.
    scale = sigma ** (2 * order) if sigma >= 1 else derivative @ (-x) ** order / order
    return gaussian, derivative / scale
