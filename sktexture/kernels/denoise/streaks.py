"""Evening out the streaks in CT noise, whose direction changes across a slice.

Rays through much tissue or bone are the noisiest, so in each place the noise has more power at some
angles. That is modelled as ``1 + a cos(2 angle) + b sin(2 angle)``, with maps of `a` and `b`.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from sktexture.image import Array

_CELL, _REACH = 8, 4  # pixels in a cell; cells over which the direction is taken as steady
_NOISE_FROM, _STREAKS_FROM = 0.12, 0.03  # cycles per pixel; anatomy rules below them
_EVENING = 0.9  # 1 would undo faint streaks wholly
_STRONGEST = 0.5  # keeps `restored` convergent, and no direction is blanked out


class Streaks(NamedTuple):
    """The cosine and sine of twice the angle of each frequency, and their weights at each pixel."""

    harmonics: tuple[Array, Array]
    maps: tuple[Array, Array]

    def evened(self, pixels: Array) -> Array:
        """Weaken the directions in which the noise is strong."""
        return pixels - self._excess(pixels)

    def restored(self, pixels: Array) -> Array:
        """Undo `evened`, to the second order."""
        return pixels + self._excess(pixels + self._excess(pixels))

    def _excess(self, pixels: Array) -> Array:
        spectrum = fft.rfft2(pixels)
        cosine, sine = (
            fft.irfft2(spectrum * harmonic, pixels.shape) for harmonic in self.harmonics
        )
        return self.maps[0] * cosine + self.maps[1] * sine


def find_streaks(whitened: Array, valid: Array, variances: Array) -> Streaks:
    """Measure the streaks in a float32 slice, whose noise has `variances` on a grid."""
    shape = whitened.shape
    down, across = fft.fftfreq(shape[0]).astype("f4")[:, None], fft.rfftfreq(shape[1]).astype("f4")
    squared = down**2 + across**2
    softened = squared + _STREAKS_FROM**2
    harmonics = (across**2 - down**2) / softened, 2 * across * down / softened

    spectrum = fft.rfft2(whitened) * (squared / (squared + _NOISE_FROM**2)) ** 2
    fine = fft.irfft2(spectrum, shape)
    counted = fine * valid
    energy = _cell_means(counted * fine) + 1e-9
    expected = _stretched(variances, energy.shape)
    weights = np.minimum(1.3 * expected / energy, 1) ** 3 / expected  # edges have directions too

    def pooled(cells: Array) -> Array:
        return ndimage.gaussian_filter(cells * weights, _REACH)

    products = [pooled(_cell_means(counted * fft.irfft2(spectrum * h, shape))) for h in harmonics]
    maps = _EVENING * np.array(products) / pooled(energy)
    maps /= np.maximum(np.hypot(*maps) / _STRONGEST, 1)
    return Streaks(harmonics, (_stretched(maps[0], shape), _stretched(maps[1], shape)))


def _cell_means(values: Array) -> Array:
    whole = np.pad(values, [(0, -side % _CELL) for side in values.shape])
    strips = whole.reshape(-1, _CELL, whole.shape[1]).sum(axis=1)
    sums = strips.reshape(len(strips), -1, _CELL).sum(axis=2)
    return sums.astype(np.float64) / _CELL**2


def _stretched(grid: Array, shape: tuple[int, ...]) -> Array:
    """Interpolate linearly along each axis in turn, which is several times faster than zooming."""
    grid = grid.astype(np.float32)
    for side in shape[::-1]:
        grid = grid.T.copy()
        places = ((np.arange(side) + 0.5) * len(grid) / side - 0.5).clip(0, len(grid) - 1)
        below, shares = places.astype(int), (places % 1).astype(np.float32)[:, None]
        grid = grid[below] * (1 - shares) + grid[np.minimum(below + 1, len(grid) - 1)] * shares
    return grid
