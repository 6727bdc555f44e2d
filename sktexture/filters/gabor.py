"""The Gabor filter."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from numbers import Real

import numpy as np

from sktexture.base.declaring import declare
from sktexture.base.parameters import check_count, check_option, check_positive
from sktexture.filters.base import Grid, ImageFilter, checked_radius
from sktexture.filters.rotations import POOLINGS
from sktexture.image import Array, Box
from sktexture.kernels.filters.oscillating import pooled_modulus

_CUTOFF = 5  # standard deviations, at which the envelope is 4 millionths of its peak
_PLANES = ((0, 1, 2), (1, 0, 2), (2, 0, 1))  # the axis across each plane, its rows and its columns


@declare(tracks_geometry=True)
class GaborFilter(ImageFilter):
    r"""Give the strength of stripes of one wavelength and direction.

    The response is the modulus of the convolution with
    :math:`\exp(-(u^2 + \gamma^2 v^2) / (2 \sigma^2) + 2 \pi i u / \lambda)`, where :math:`u` runs
    along the wave and :math:`v` along its crests. It is computed in single precision. A volume is
    filtered slice by slice.

    Parameters
    ----------
    sigma : float, default=2
        The envelope's standard deviation, in mm, or in pixels if the images have no spacing.
    wavelength : float, default=4
        In the same unit.
    gamma : float, default=1
        Above 1, the envelope is shorter along the crests.
    angle : float, default=0
        The wave's direction in degrees: 0 is to the right, and 90 is down.
    pooling : "mean" or "max", optional
        Pool the responses over `n_angles` directions, evenly spread from `angle` on.
    n_angles : int, default=8
    three_planes : bool, default=False
        In a volume, give the mean of the responses in the three orthogonal planes.
    %(border)s
    %(running)s

    Attributes
    ----------
    length_unit_ : "mm" or "pixels"
        "mm" if the training images have a spacing. An image of the other kind is refused.

    See Also
    --------
    SimoncelliFilter : Detail of one size in any direction.
    FilteredFeatures : Features of several filtered images at once.

    %(ibsi_filters)s

    Examples
    --------
    >>> stripes = np.tile([0, 1, 0, -1], (40, 10))
    >>> [round(GaborFilter(angle=a).fit_transform([stripes])[0, 0].pixels[20, 20]) for a in (0, 90)]
    [13, 0]
    """

    sigma: float = 2.0
    wavelength: float = 4.0
    _: KW_ONLY
    gamma: float = 1.0
    angle: float = 0.0
    pooling: str | None = None
    n_angles: int = 8
    three_planes: bool = False
    border: str = "mirror"

    has_lengths = is_approximate = True

    def check_params(self) -> None:
        super().check_params()
        for name in ("sigma", "wavelength", "gamma"):
            check_positive(getattr(self, name), name)
        if not (isinstance(self.angle, Real) and np.isfinite(float(self.angle))):
            raise ValueError(f"angle must be a number of degrees, not {self.angle!r}.")
        check_option(self.pooling, "pooling", POOLINGS)
        check_count(self.n_angles, "n_angles", 1, 180)

    def label(self) -> str:
        return f"gabor_{self.sigma:g}_{self.wavelength:g}_{self.pooling or format(self.angle, 'g')}"

    def coarsest_pixel(self) -> float:
        return self.wavelength / 2

    def radii(self, grid: Grid) -> Sequence[int]:
        length = _CUTOFF * self.sigma / min(self.gamma, 1)
        sizes = grid if self.three_planes else grid._replace(slices=None)
        return [0 if size is None else checked_radius(length / size) for size in sizes]

    def respond(self, volume: Array, box: Box, grid: Grid) -> Array:
        planes = _PLANES if self.three_planes and grid.slices is not None else _PLANES[:1]
        total = np.zeros([side.stop - side.start for side in box])
        for order in planes:
            turned = total.transpose(order)
            turned += pooled_modulus(
                volume.transpose(order),
                self._kernels(grid, order[1:]),
                tuple(box[axis] for axis in order),
                self.border,
                self.pooling == "max",
            )
        return np.divide(total, len(planes), out=total)

    def _kernels(self, grid: Grid, axes: Sequence[int]) -> list[Array]:
        radii = self.radii(grid)
        y, x = np.ix_(*(np.arange(-radii[a], radii[a] + 1) * (grid[a] or 1) for a in axes))
        count = self.n_angles if self.pooling else 1
        kernels = []
        for angle in np.radians(self.angle + 180 * np.arange(count) / count):
            u, v = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
            envelope = -(u**2 + (self.gamma * v) ** 2) / (2 * self.sigma**2)
            kernels.append(np.exp(envelope + 2j * np.pi * u / self.wavelength))
        return kernels
