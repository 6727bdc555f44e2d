"""IBSI's intensity-volume histogram features."""

from dataclasses import KW_ONLY

import numpy as np

from sktexture.base.declaring import declare
from sktexture.features.catalogue_extractor import CatalogueExtractor
from sktexture.features.family import Family, PreparedROI
from sktexture.kernels.texture.intensity import level_counts, volume_histogram
from sktexture.kernels.texture.levels import (
    MAX_HISTOGRAM_LEVELS,
    closed_range,
    edge_slack,
    quantise,
)


def _compute(roi: PreparedROI) -> list[float]:
    region, (count, width, bounds) = roi.region, roi.volume_bins
    if count:
        levels = quantise(region, int(count), None, None, MAX_HISTOGRAM_LEVELS)
        ordered = np.arange(float(count)).repeat(level_counts(levels.of_pixels, levels.n_levels))
        return volume_histogram(ordered, 1, 1, count)
    low, high = closed_range(region, bounds)
    step = width or 1
    slack = edge_slack(region, low, step)
    if width:  # a bin is known by its centre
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


@declare(keeps_to_reach=True)
class IVHExtractor(CatalogueExtractor):
    r"""Compute IBSI's seven intensity-volume histogram features.

    :math:`\nu_i` is the share of the ROI with an intensity of :math:`i` or more. The intensity at
    10% volume, for one, is :math:`\min \{i : \nu_i \le 0.1\}`, or else the range's high end.

    Parameters
    ----------
    %(ivh_levels)s
    ivh_bin_width : float, optional
        Width of a bin. It overrides `ivh_levels`.
    ivh_range : (low, high), optional
        The histogram's range, unless it has levels. The ROI's extreme stands for an infinite end.
    %(running)s

    %(ibsi_family)s

    Examples
    --------
    >>> extractor = IVHExtractor().set_output(transform="pandas")
    >>> float(extractor.fit_transform([[[0, 0, 5, 10]]]).loc[0, "ivh_v10"])
    0.5
    """

    _: KW_ONLY
    ivh_levels: int | None = None
    ivh_bin_width: float | None = None
    ivh_range: tuple[float, float] | None = None

    families = ("ivh",)
