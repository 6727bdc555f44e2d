"""The whole IBSI feature set."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Any

from sktexture.base.declaring import declare
from sktexture.features.catalogue_extractor import CatalogueExtractor


@declare(keeps_to_reach=True)
class IBSIExtractor(CatalogueExtractor):
    r"""Compute the 174 features of the Image Biomarker Standardisation Initiative (IBSI).

    The columns are IBSI's tags, such as ``cm_joint_max_3D_avg`` for :math:`\max p_{ij}`.
    `ibsi_features` gives every formula and identifier. As IBSI defines them, the two local
    intensity peaks also read pixels outside the ROI; no other feature does.

    Parameters
    ----------
    families : sequence of str, optional
        Any of "morph", "loc", "stat", "ih", "ivh", "cm", "rlm", "szm", "dzm", "ngt" and "ngl";
        or "morphology", "glcm", "glrlm" and so on; or "texture" for the last six. By default all,
        less "morph" and "loc" unless most training images are volumes with a spacing.
    aggregation : str, optional
        "2D_avg", "2D_comb", "2_5D_avg", "2_5D_comb", "3D_avg" or "3D_comb". "2D" averages the
        features of the slices, "2_5D" adds up their matrices, and "3D" also links the slices. "avg"
        averages the features of the directions, and "comb" adds up their matrices. By default
        "3D_avg" if most training images are volumes, else "2D_avg".
    levels : int, default=32
        IBSI's fixed bin number.
    bin_width : float, optional
        IBSI's fixed bin size. It overrides `levels`.
    intensity_range : "roi", "fit", "8bit" or (low, high), default="roi"
        The range that is binned. With `bin_width`, IBSI advises that of the re-segmentation.
        The ROI's extreme stands for an infinite end, as in ``(0, np.inf)`` for PET.
    %(ivh_levels)s
    ivh_bin_width : float, optional
        Width of a bin. It overrides `ivh_levels`.
    ivh_range : (low, high), optional
        The histogram's range, unless it has levels. The ROI's extreme stands for an infinite end.
        By default `intensity_range`.
    %(running)s

    Attributes
    ----------
    families_ : tuple of str
    aggregation_ : str
    ivh_levels_ : int or None

    See Also
    --------
    ibsi_features : The table of features.
    make_ibsi_pipeline : With resampling, selection and a classifier.

    References
    ----------
    Zwanenburg et al., The Image Biomarker Standardization Initiative, Radiology 295 (2020) 328.

    Examples
    --------
    >>> import numpy as np
    >>> from sktexture import Image
    >>> volume = Image(np.random.default_rng(0).random((5, 6, 7)), spacing=2)
    >>> features = IBSIExtractor().set_output(transform="pandas").fit_transform([volume])
    >>> features.shape, round(features.loc[0, "morph_vol_approx"])
    ((1, 174), 1680)
    """

    families: Sequence[str] | None = None
    _: KW_ONLY
    aggregation: str | None = None
    levels: int = 32
    bin_width: float | None = None
    intensity_range: Any = "roi"
    ivh_levels: int | None = None
    ivh_bin_width: float | None = None
    ivh_range: tuple[float, float] | None = None
