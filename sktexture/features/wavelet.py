"""Wavelet band features."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from sktexture.base.declaring import declare
from sktexture.base.parameters import check_count, check_option, check_options
from sktexture.exceptions import ImageError, SmallROIWarning, note
from sktexture.features.grey_levels import RangeExtractor
from sktexture.features.titles import WAVELET_ENERGY
from sktexture.image import Array, bounding_box, format_shape
from sktexture.kernels.region import Region
from sktexture.kernels.texture.decomposition import band_codes, wavelet_names
from sktexture.kernels.texture.levels import closed_range
from sktexture.kernels.texture.wavelet import MODES, Piece, band_moments, side_needed

_ENOUGH_COVERAGE = 0.7  # in the core; a disc of the side needed has more


@declare(keeps_to_reach=True)
class WaveletEnergyExtractor(RangeExtractor):
    r"""Describe texture by the energy in each band of a discrete wavelet transform.

    For a band's coefficients :math:`c` and weights :math:`w`, ``energy`` is
    :math:`\sum w c^2 / \sum w`, ``mean`` is :math:`\sum w c / \sum w`, and ``variance`` is the
    energy less the squared mean. Band H responds to horizontal stripes, V to vertical ones and D to
    diagonal detail. Level 1 is the finest.

    Pixels outside the ROI are replaced by mirror images of those inside, and a coefficient's
    weight is its coverage: the share of its filter's energy that lies in the ROI. On smooth tissue
    the seam of that fill outweighs the finest bands, and the more so in a small ROI. Its energy is
    therefore measured in the finest diagonal band, as the excess of the whole ROI over its core,
    the coefficients that lie wholly inside (or the best covered 37%, if those are fewer). A band
    with up to four times that energy is measured in the core alone; for a stronger band, the core's
    part falls in proportion.

    Parameters
    ----------
    wavelet : str, default="db4"
        A discrete wavelet of PyWavelets.
    n_levels : int, default=4
        Four levels of db4 or sym4 need a side of 112 pixels. Smaller or thinner ROIs get finite
        values and a warning.
    statistics : sequence of "energy", "mean" and "variance", default=("energy",)
        The columns are named like ``wavelet_energy_H1``.
    approximation : bool, default=False
        Add the last approximation, band A.
    weighting : "coverage" or "uniform", default="coverage"
        "coverage" is the rule above. "uniform" is the plain mean over the ROI's box, as in Hu et
        al.; it counts the border.
    dimensions : 2 or 3, default=2
        With 2, a volume is transformed in its acquired slices, and each band is pooled over them.
        With 3 it has seven bands per level, named by the low or high pass along (slice, row,
        column), as in ``wavelet_energy_LLH1``.
    mode : str, default="symmetric"
        How PyWavelets extends the border.
    intensity_range : None, "roi", "fit", "8bit" or (low, high), default=None
        Map this range to 0..1 first, without clipping. None keeps the image's own units.
    %(running)s

    Attributes
    ----------
    intensity_range_ : (float, float) or None
        The learned or given range.

    See Also
    --------
    WaveletFilter : One band as an image, for any extractor.
    plot_wavelet_bands : Draws the bands.

    References
    ----------
    Hu, Xu, Guan, Tang and Liu, Bio-Medical Materials and Engineering 24 (2014) 129-143,
    doi:10.3233/BME-130793.

    Examples
    --------
    >>> horizontal_stripes = [[0, 0], [1, 1]]
    >>> wavelet = WaveletEnergyExtractor("haar", n_levels=1)
    >>> wavelet.fit_transform([horizontal_stripes]).round(6)
    array([[1., 0., 0.]])
    >>> wavelet.get_feature_names_out().tolist()
    ['wavelet_energy_H1', 'wavelet_energy_V1', 'wavelet_energy_D1']
    """

    wavelet: str = "db4"
    _: KW_ONLY
    n_levels: int = 4
    statistics: Sequence[str] = ("energy",)
    approximation: bool = False
    weighting: str = "coverage"
    dimensions: int = 2
    mode: str = "symmetric"
    intensity_range: Any = None

    _named_ranges = (None, "roi", "fit", "8bit")

    family = WAVELET_ENERGY

    def check_params(self) -> None:
        super().check_params()
        if self.wavelet not in wavelet_names():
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
        pixels, inside = region.pixels, region.inside
        if self.intensity_range is not None:
            low, high = closed_range(region, self.intensity_range_)
            pixels = (pixels.astype(np.float64) - low) / (high - low or 1.0)
        pieces = [Piece(pixels, inside)]
        if inside.ndim > self.dimensions:
            pixels, inside = map(region.image.to_slices_first, (pixels, inside))
            slices = zip(pixels, inside, map(bounding_box, inside), strict=True)
            pieces = [Piece(plane[box], roi[box]) for plane, roi, box in slices if box]
        mean, variance, coverage = band_moments(
            pieces, self.wavelet, self.n_levels, self.mode, self.weighting == "coverage"
        )
        self._note_if_small(inside.shape[-self.dimensions :], coverage)
        found = {"mean": mean, "variance": variance, "energy": variance + mean**2}
        bands = slice(None if self.approximation else -1)
        return np.concatenate([found[statistic][bands] for statistic in self._statistics])

    def _note_if_small(self, shape: tuple[int, ...], coverage: Array) -> None:
        needed = side_needed(self.wavelet, self.n_levels)
        if min(shape) >= needed and coverage.min() >= _ENOUGH_COVERAGE:
            return
        # A thin or ragged ROI can have a large box.
        is_covered = coverage[:-1].reshape(self.n_levels, -1).min(axis=1) >= _ENOUGH_COVERAGE
        fitting = (min(shape) // side_needed(self.wavelet, 0)).bit_length() - 1
        supported = min(max(fitting, 0), int(is_covered.sum()))
        if supported < self.n_levels:
            note(
                SmallROIWarning,
                f"{self.n_levels} levels of {self.wavelet} need a solid ROI with a side of "
                f"{needed} pixels; below that the coarse levels mostly measure its border. "
                "Lower n_levels.",
                f"{format_shape(shape)} supports {supported} level{'s' * int(supported != 1)}",
            )
