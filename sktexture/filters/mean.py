"""The mean filter."""

from dataclasses import KW_ONLY
from functools import lru_cache

import numpy as np

from sktexture.base.declaring import declare
from sktexture.base.parameters import check_count
from sktexture.filters.base import MAX_RADIUS, Grid, ImageFilter
from sktexture.kernels.filters.separable import Bank, make_bank


@declare(tracks_geometry=True)
class MeanFilter(ImageFilter):
    r"""Give the mean of the square or cube around each pixel.

    The response is :math:`\sum I / n^d` over a side of :math:`n` pixels along :math:`d` axes.

    Parameters
    ----------
    size : odd int, default=3
        The side of the square. As in IBSI, it is a number of pixels, whatever their size.
    slicewise : bool, default=False
        Filter each acquired slice of a volume by itself.
    %(border)s
    %(running)s

    See Also
    --------
    LPGPCADenoiser : Removes noise, and keeps edges.
    FilteredFeatures : Features of several filtered images at once.

    %(ibsi_filters)s

    Examples
    --------
    >>> MeanFilter(3).fit_transform([[[0, 0, 9, 0, 0]]])[0, 0].pixels.round(6)
    array([[0., 3., 3., 3., 0.]])
    """

    size: int = 3
    _: KW_ONLY
    slicewise: bool = False
    border: str = "mirror"

    def check_params(self) -> None:
        super().check_params()
        check_count(self.size, "size", 1, 2 * MAX_RADIUS + 1)
        if self.size % 2 == 0:
            raise ValueError(f"size must be odd, so that it has a centre, not {self.size}.")

    def label(self) -> str:
        return f"mean_{self.size}"

    def bank(self, grid: Grid) -> Bank:
        return mean_bank(self.size, grid.slices is not None and not self.slicewise)


@lru_cache(maxsize=64)
def mean_bank(size: int, in_3d: bool) -> Bank:
    """Return the kernel of a mean over a square or a cube."""
    row = np.full(size, 1 / size)
    return make_bank([[row if in_3d else np.ones(1), row, row]])
