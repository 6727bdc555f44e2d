"""Wavelet band features."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pywt

from sktexture.core.parameters import check_count, check_option, check_options
from sktexture.exceptions import ImageError, SmallROIWarning, note
from sktexture.features.grey_levels import RangeExtractor
from sktexture.image import Array, bounding_box, format_shape
from sktexture.kernels.region import Region
from sktexture.kernels.texture.wavelet import (
    MODES,
    band_codes,
    band_moments,
    pool_moments,
    side_needed,
)


class WaveletEnergyExtractor(RangeExtractor):
    r"""Describe texture by the energy in each band of a discrete wavelet transform.

    For a band's coefficients :math:`c` and weights :math:`w`, ``energy`` is
    :math:`\sum w c^2 / \sum w`, ``mean`` is :math:`\sum w c / \sum w`, and ``variance`` is the
    energy less the squared mean. Band H responds to horizontal stripes, V to vertical ones and D to
    diagonal detail. Level 1 is the finest.

    The image is cropped to the ROI's box, and pixels outside the ROI are replaced by mirror images
    of those inside, so that the outline adds no energy.

    Parameters
    ----------
    wavelet : str, default="db4"
        A discrete wavelet of PyWavelets.
    n_levels : int, default=4
        Four levels of db4 or sym4 need a side of 112 pixels; smaller ROIs get a warning.
    statistics : sequence of "energy", "mean" and "variance", default=("energy",)
        The columns are named like ``wavelet_energy_H1``.
    approximation : bool, default=False
        Add the last approximation, band A.
    weighting : "coverage" or "uniform", default="coverage"
        "coverage" weights a coefficient by the share of its filter's energy that lies in the ROI,
        which keeps the ROI's size out of the features. "uniform" is the plain mean.
    dimensions : 2 or 3, default=2
        With 2, a volume is transformed slice by slice, and each band is pooled over the slices.
        With 3 it has seven bands per level, named by the low or high pass along (slice, row,
        column), as in ``wavelet_energy_LLH1``.
    mode : str, default="symmetric"
        How PyWavelets extends the border.
    intensity_range : None, "roi", "fit" or (low, high), default=None
        Map this range to 0..1 first, without clipping. None keeps the image's own units.
    n_jobs : int, optional
        Number of images worked on at once. -1 uses all cores.
    memory : path or joblib.Memory, optional
        Cache the result for each image there.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    intensity_range_ : (float, float) or None
        The learned or given range.

    Examples
    --------
    >>> horizontal_stripes = [[0, 0], [1, 1]]
    >>> wavelet = WaveletEnergyExtractor("haar", n_levels=1)
    >>> wavelet.fit_transform([horizontal_stripes]).round(6)
    array([[1., 0., 0.]])
    >>> wavelet.get_feature_names_out().tolist()
    ['wavelet_energy_H1', 'wavelet_energy_V1', 'wavelet_energy_D1']
    """

    _named_ranges = (None, "roi", "fit")

    def __init__(
        self,
        wavelet: str = "db4",
        *,
        n_levels: int = 4,
        statistics: Sequence[str] = ("energy",),
        approximation: bool = False,
        weighting: str = "coverage",
        dimensions: int = 2,
        mode: str = "symmetric",
        intensity_range: Any = None,
        n_jobs: int | None = None,
        memory: Any = None,
        verbose: bool = False,
    ) -> None:
        self.wavelet = wavelet
        self.n_levels = n_levels
        self.statistics = statistics
        self.approximation = approximation
        self.weighting = weighting
        self.dimensions = dimensions
        self.mode = mode
        self.intensity_range = intensity_range
        self.n_jobs = n_jobs
        self.memory = memory
        self.verbose = verbose

    def check_params(self) -> None:
        super().check_params()
        if self.wavelet not in pywt.wavelist(kind="discrete"):
            raise ValueError(
                f"wavelet must be a name from pywt.wavelist(kind='discrete'), such as 'db4' or "
                f"'sym4', not {self.wavelet!r}."
            )
        check_count(self.n_levels, "n_levels", 1, 16)
        check_count(self.dimensions, "dimensions", 2, 3)
        check_option(self.weighting, "weighting", ("coverage", "uniform"))
        check_option(self.mode, "mode", MODES)
        self._statistics = check_options(
            self.statistics, "statistics", ("energy", "mean", "variance")
        )

    def feature_names(self) -> list[str]:
        in_3d = [code.replace("a", "L").replace("d", "H") for code in band_codes(3)]
        names = in_3d if self.dimensions == 3 else ["H", "V", "D"]
        bands = [f"{band}{level + 1}" for level in range(self.n_levels) for band in names]
        bands += [f"A{self.n_levels}"] if self.approximation else []
        return [f"wavelet_{statistic}_{band}" for statistic in self._statistics for band in bands]

    def measure(self, region: Region) -> Array:
        if region.inside.ndim < self.dimensions:
            raise ImageError("dimensions=3 needs a volume, but this is 2-D. Use dimensions=2.")
        self._note_if_small(region.inside.shape[-self.dimensions :])
        pixels = region.pixels
        if self.intensity_range is not None:
            low, high = self.intensity_range_ or (region.low, region.high)
            pixels = (pixels.astype(np.float64) - low) / (high - low or 1.0)
        pieces = [(pixels, region.inside)]
        if region.inside.ndim > self.dimensions:
            slices = zip(pixels, region.inside, map(bounding_box, region.inside), strict=True)
            pieces = [(plane[box], inside[box]) for plane, inside, box in slices if box]
        settings = (self.wavelet, self.n_levels, self.mode, self.weighting == "coverage")
        moments = np.array([band_moments(part, roi, *settings) for part, roi in pieces])
        mean, variance = pool_moments(moments if self.approximation else moments[:, :-1])
        found = {"mean": mean, "variance": variance, "energy": variance + mean**2}
        return np.concatenate([found[statistic] for statistic in self._statistics])

    def _note_if_small(self, shape: tuple[int, ...]) -> None:
        needed = side_needed(self.wavelet, self.n_levels)
        if min(shape) < needed:
            supported = pywt.dwt_max_level(min(shape), self.wavelet)
            note(
                SmallROIWarning,
                f"{self.n_levels} levels of {self.wavelet} need an ROI with a side of {needed} "
                "pixels; below that the coarse levels mostly measure its border. Lower n_levels.",
                f"{format_shape(shape)} supports {supported} level{'s' * (supported != 1)}",
            )
