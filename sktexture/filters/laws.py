"""Laws' texture kernels and their energy."""

import re
from collections.abc import Sequence
from dataclasses import KW_ONLY
from functools import lru_cache

import numpy as np

from sktexture.base.declaring import declare
from sktexture.base.parameters import check_count, check_option
from sktexture.filters.base import MAX_RADIUS, Grid, ImageFilter, check_is_volume
from sktexture.filters.mean import mean_bank
from sktexture.filters.rotations import POOLINGS, pooled_bank
from sktexture.image import Array, Box
from sktexture.image.arrays import widened, within
from sktexture.kernels.filters.separable import Bank, convolve

_ROWS = {
    "L3": (1, 2, 1),
    "E3": (-1, 0, 1),
    "S3": (-1, 2, -1),
    "L5": (1, 4, 6, 4, 1),
    "E5": (-1, -2, 0, 2, 1),
    "S5": (-1, 0, 2, 0, -1),
    "W5": (-1, 2, 0, -2, 1),
    "R5": (1, -4, 6, -4, 1),
}


@declare(tracks_geometry=True)
class LawsFilter(ImageFilter):
    r"""Filter with one of Laws' small kernels for levels, edges, spots, waves and ripples.

    The response is :math:`(g_x \otimes g_y \otimes g_z) * I`, with one row :math:`g` per axis.

    Parameters
    ----------
    kernel : str, default="L5E5"
        One of L3, E3, S3, L5, E5, S5, W5 and R5 along columns, one along rows, and for a 3-D filter
        one across slices. Each has unit norm. With two, a volume is filtered slice by slice.
    pooling : "max" or "mean", optional
        Pool the responses over all rotations by right angles, so that they have no direction.
    energy : int, optional
        Then give the mean absolute response within this many pixels along each axis. 7 is usual.
    %(border)s
    %(running)s

    See Also
    --------
    WaveletFilter : Other kernels that are a product of one row per axis.
    FilteredFeatures : Features of several filtered images at once.

    %(ibsi_filters)s

    Examples
    --------
    >>> edge = np.repeat([[0, 0, 0, 10, 10, 10]], 3, axis=0)
    >>> LawsFilter("E3L3", pooling="max").fit_transform([edge])[0, 0].pixels[1].round(1)
    array([ 0. ,  0. , 11.5, 11.5,  0. ,  0. ])
    """

    kernel: str = "L5E5"
    _: KW_ONLY
    pooling: str | None = None
    energy: int | None = None
    border: str = "mirror"

    def check_params(self) -> None:
        super().check_params()
        if not re.fullmatch(f"({'|'.join(_ROWS)}){{2,3}}", str(self.kernel)):
            raise ValueError(
                f'kernel must join two or three of {list(_ROWS)}, as "L5E5", not {self.kernel!r}.'
            )
        check_option(self.pooling, "pooling", POOLINGS)
        if self.energy is not None:
            check_count(self.energy, "energy", 0, MAX_RADIUS)

    def label(self) -> str:
        energy = "" if self.energy is None else f"_energy_{self.energy}"
        return f"laws_{self.kernel}" + f"_{self.pooling}" * bool(self.pooling) + energy

    def bank(self, grid: Grid) -> Bank:
        if len(self.kernel) == 6:
            check_is_volume(grid, f"the kernel {self.kernel}")
        return _bank(self.kernel, self.pooling)

    def radii(self, grid: Grid) -> Sequence[int]:
        return [radius and radius + (self.energy or 0) for radius in self.bank(grid).radii]

    def respond(self, volume: Array, box: Box, grid: Grid) -> Array:
        if self.energy is None:
            return super().respond(volume, box, grid)
        mean = mean_bank(2 * self.energy + 1, len(self.kernel) == 6)
        wider = widened(
            box, volume.shape if self.border == "periodic" else mean.radii, volume.shape
        )
        response = super().respond(volume, wider, grid)
        return convolve(np.abs(response, out=response), mean, within(box, wider), self.border)


@lru_cache(maxsize=256)
def _bank(kernel: str, pooling: str | None) -> Bank:
    rows = [np.array(_ROWS[name]) for name in re.findall("..", kernel)]
    return pooled_bank([row / np.linalg.norm(row) for row in rows], pooling)
