"""First-order features."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from sktexture.base.declaring import declare
from sktexture.base.parameters import check_options
from sktexture.exceptions import UndefinedFeatureWarning, note
from sktexture.features.catalogue import own_names, tags
from sktexture.features.grey_levels import GreyLevelExtractor
from sktexture.features.titles import FIRST_ORDER
from sktexture.image import Array
from sktexture.kernels.region import Region
from sktexture.kernels.texture.intensity import (
    WHY_UNDEFINED,
    histogram_statistics,
    level_counts,
    level_spread,
    order_statistics,
    shape_moments,
)
from sktexture.kernels.texture.levels import MAX_HISTOGRAM_LEVELS

PAPER_FEATURES = ("mean", "std", "skewness", "energy", "entropy", "smoothness")


@declare(keeps_to_reach=True)
class HistogramStats(GreyLevelExtractor):
    r"""Describe the distribution of the ROI's intensities.

    With intensities :math:`x`, their mean :math:`\mu` and population standard deviation
    :math:`\sigma`, the share :math:`p_i` of pixels in grey level :math:`i`, and the width
    :math:`w` of the intensity range:

    - ``mean`` is :math:`\mu` and ``std`` is :math:`\sigma`;
    - ``skewness`` is the mean of :math:`(x - \mu)^3 / \sigma^3`, and 0 in a flat ROI;
    - ``energy`` is :math:`\sum p_i^2` and ``entropy`` is :math:`-\sum p_i \log_2 p_i`;
    - ``smoothness`` is :math:`1 - 1 / (1 + \sigma^2 / w^2)`.

    Parameters
    ----------
    features : sequence of str, default: the six above
        The columns are named ``hist_<feature>``. "all" adds the rest of IBSI's statistics and
        histogram features, such as ``kurtosis`` and ``level_mode``; `ibsi_features` names them.
    levels : int, default=256
        Number of grey levels, at most 65535.
    intensity_range : "roi", "fit", "8bit" or (low, high), default="roi"
        The range that is binned: each ROI's own, that of the training ROIs less outliers, or a
        given one. "8bit" is 0 to 255 for 8-bit images, and "fit" for others.
    bin_width : float, optional
        Width of a grey level, counted from the range's low end. It overrides `levels`.
    %(running)s

    Attributes
    ----------
    intensity_range_ : (float, float) or None
        The learned or given range; None for "roi".

    See Also
    --------
    IBSIExtractor : The same statistics under IBSI's names.
    IVHExtractor : The share of the ROI above each intensity.

    References
    ----------
    Zwanenburg et al., The Image Biomarker Standardization Initiative, Radiology 295 (2020) 328.

    Examples
    --------
    >>> HistogramStats(["mean", "std", "entropy"]).fit_transform([[[0, 0], [4, 4]]])
    array([[2., 2., 1.]])
    """

    features: Sequence[str] = PAPER_FEATURES
    _: KW_ONLY
    levels: int = 256
    intensity_range: Any = "roi"
    bin_width: float | None = None

    _max_levels = MAX_HISTOGRAM_LEVELS

    family = FIRST_ORDER

    def check_params(self) -> None:
        super().check_params()
        offered = dict.fromkeys([*PAPER_FEATURES, *own_names("stat"), *own_names("ih")])
        self._features = check_options(self.features, "features", offered)
        self._beyond_the_paper = not set(self._features) <= set(PAPER_FEATURES)

    def feature_names(self) -> list[str]:
        return [f"hist_{feature}" for feature in self._features]

    def measure(self, region: Region) -> Array:
        levels = self._quantise(region)
        mean, variance, skewness, _ = shape_moments(region.values)
        counts = level_counts(levels.of_pixels, levels.n_levels)
        energy, entropy = level_spread(counts, region.values.size)
        found = {
            "mean": mean,
            "std": variance**0.5,
            "skewness": skewness,
            "energy": energy,
            "entropy": entropy,
            "smoothness": variance / (variance + levels.range_width**2) if variance else 0.0,
        }
        if not self._beyond_the_paper:
            return np.array([found[feature] for feature in self._features])
        for family, by_tag in [
            ("stat", order_statistics(np.sort(region.values))),
            ("ih", histogram_statistics(counts)),
        ]:
            for name, tag in zip(own_names(family), tags(family), strict=True):
                found.setdefault(name, by_tag[tag.removeprefix(f"{family}_")])
        if undefined := [feature for feature in self._features if np.isnan(found[feature])]:
            note(
                UndefinedFeatureWarning,
                f"Some statistics are NaN, as {WHY_UNDEFINED}.",
                str(undefined),
            )
        return np.array([found[feature] for feature in self._features])
