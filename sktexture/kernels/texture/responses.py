"""Short descriptions of a filter's response within the ROI, which is in standard deviations."""

import math

import numpy as np

from sktexture.image import Array
from sktexture.kernels.texture.cooccurrence import cooccurrence_features
from sktexture.kernels.texture.grid import Grid, Step, place
from sktexture.kernels.texture.intensity import ranked_values, shape_moments
from sktexture.kernels.texture.levels import bin_values
from sktexture.kernels.texture.matrices import mean_of_defined
from sktexture.kernels.texture.pair_formulas import FEATURES

STATISTICS = ("mean", "std", "skewness", "kurtosis", "p10", "p90")
COOCCURRENCES = (
    "asm",
    "entropy",
    "correlation",
    "contrast",
    "homogeneity",
    "information_correlation_1",
    "cluster_shade",
    "joint_average",
)
STEPS: dict[str, Step] = {"x": (0, 0, 1), "y": (0, 1, 0), "z": (1, 0, 0)}
_COLUMNS = np.array([FEATURES.index(name) for name in COOCCURRENCES])
_QUANTILES = np.array([0, 0.01, 0.1, 0.9, 0.99, 1])
_SLACK = 1e-6  # of a bin, so that rounding does not decide where a value on its edge goes


class ResponseMeter:
    """Describes any number of responses on one ROI, which is laid out once.

    Values that differ by no more than `noise` differ by rounding alone.
    """

    def __init__(self, grid: Grid, n_axes: int, noise: float) -> None:
        self._grid, self._noise = grid, noise
        self._levels = grid.levels.copy()
        self._parts = grid.parts(per_slice=False)
        self._offsets = grid.offsets(tuple(STEPS.values())[:n_axes]).reshape(-1, 1)
        self._ranks = np.rint(_QUANTILES * (np.count_nonzero(grid.levels) - 1)).astype(int)

    def describe(self, values: Array) -> Array:
        """Return `STATISTICS`, and `COOCCURRENCES` between the 1st and the 99th percentile."""
        least, low, p10, p90, high, most = ranked_values(values, self._ranks).tolist()
        mean, variance, *shape = shape_moments(values)
        if most - least <= self._noise:
            variance, shape = 0.0, [0.0, 0.0]
        n_levels = self._grid.n_levels
        width = (high - low) / n_levels if high - low > self._noise else np.inf
        levels = bin_values(values, low, width, _SLACK, n_levels)
        return np.concatenate([[mean, variance**0.5, *shape, p10, p90], self.cooccurrences(levels)])

    def cooccurrences(self, levels: Array) -> Array:
        """Return `COOCCURRENCES` along each axis. One without pairs takes the others' mean."""
        grid = self._grid
        place(levels, grid.spans, self._levels)
        rows = cooccurrence_features(
            self._levels, grid.spans, self._parts, self._offsets, grid.n_levels
        )[0]
        if math.isnan(rows.sum()):
            rows[np.isnan(rows[:, 0])] = mean_of_defined(rows)
        return rows[:, _COLUMNS].ravel()

    def direction(self, along_x: Array, along_y: Array) -> tuple[float, float]:
        """Return the log of vertical over horizontal gradient energy, and the coherence."""
        floor = along_x.size * self._noise**2
        xx, yy, xy = along_x @ along_x + floor, along_y @ along_y + floor, along_x @ along_y
        return math.log(yy / xx), math.hypot(yy - xx, 2 * xy) / (xx + yy)
