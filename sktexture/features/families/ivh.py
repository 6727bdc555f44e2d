"""IBSI's intensity-volume histogram features."""

from typing import Any

import numpy as np

from sktexture.features.family import Family, PreparedROI
from sktexture.features.one_family import OneFamilyExtractor
from sktexture.kernels.texture.intensity import volume_histogram
from sktexture.kernels.texture.levels import (
    MAX_HISTOGRAM_LEVELS,
    closed_range,
    edge_slack,
    quantise,
)


def _compute(roi: PreparedROI) -> list[float]:
    extractor, region = roi.extractor, roi.region
    if count := extractor.ivh_levels_:
        levels = quantise(region, int(count), None, None, MAX_HISTOGRAM_LEVELS)
        return volume_histogram(np.sort(levels.of_pixels) - 1.0, 1, 1, count)
    bounds = extractor.intensity_range_ if extractor.ivh_range is None else extractor.ivh_range
    low, high = closed_range(region, bounds)
    step = extractor.ivh_bin_width or 1
    slack = edge_slack(region, low, step)
    if extractor.ivh_bin_width:  # a bin is known by its centre
        first, n_steps = low + step / 2, max(int(np.ceil((high - low) / step - slack)), 1)
    else:
        first, n_steps = low, int(high - low + slack) + 1
    positions = np.minimum(np.maximum(np.floor((roi.ordered - low) / step + slack), 0), n_steps - 1)
    return volume_histogram(positions, first, step, n_steps)


FAMILY = Family(
    name="ivh",
    title="Intensity-volume histogram",
    symbols=(
        r"$\nu_i$ is the share of the ROI at intensity $i$ or more, and $\gamma_i$ the place of"
        " $i$ in the range, from 0 to 1."
    ),
    compute=_compute,
)


class IVHExtractor(OneFamilyExtractor):
    r"""Compute IBSI's seven intensity-volume histogram features.

    :math:`\nu_i` is the share of the ROI with an intensity of :math:`i` or more. The intensity at
    10% volume, for one, is :math:`\min \{i : \nu_i \le 0.1\}`, or else the range's high end.

    Parameters
    ----------
    ivh_levels : int, optional
        Number of bins between the ROI's extremes. By default each whole number is a bin if most
        training ROIs hold whole numbers, as in CT. Other images get 1000 levels, and so do those
        whose file states arbitrary units, such as MR.
    ivh_bin_width : float, optional
        Width of a bin. It overrides `ivh_levels`.
    ivh_range : (low, high), optional
        The histogram's range, unless it has levels. The ROI's extreme stands for an infinite end.
    n_jobs : int, optional
        Number of images worked on at once. -1 uses all cores.
    memory : path or joblib.Memory, optional
        Cache the result for each image there.
    verbose : bool, default=False
        Show a progress bar.

    See Also
    --------
    IBSIExtractor : Several families at once.

    References
    ----------
    Zwanenburg et al., The Image Biomarker Standardization Initiative, Radiology 295 (2020) 328.

    Examples
    --------
    >>> extractor = IVHExtractor().set_output(transform="pandas")
    >>> float(extractor.fit_transform([[[0, 0, 5, 10]]]).loc[0, "ivh_v10"])
    0.5
    """

    families = ("ivh",)

    def __init__(
        self,
        *,
        ivh_levels: int | None = None,
        ivh_bin_width: float | None = None,
        ivh_range: tuple[float, float] | None = None,
        n_jobs: int | None = None,
        memory: Any = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(n_jobs=n_jobs, memory=memory, verbose=verbose)
        self.ivh_levels = ivh_levels
        self.ivh_bin_width = ivh_bin_width
        self.ivh_range = ivh_range
