"""One extractor per IBSI family. `ibsi_features` lists the formulas and identifiers."""

from typing import Any

from sktexture.features.ibsi import IBSIExtractor


class _OneFamily(IBSIExtractor):
    """An `IBSIExtractor` whose parameters are only those that its family uses."""

    aggregation: str | None = None
    bin_width: float | None = None
    ivh_levels: int | None = None
    ivh_bin_width: float | None = None
    ivh_range: tuple[float, float] | None = None
    levels, intensity_range = 32, "roi"

    def __init__(
        self, *, n_jobs: int | None = None, memory: Any = None, verbose: bool = False
    ) -> None:
        self.n_jobs = n_jobs
        self.memory = memory
        self.verbose = verbose


class _TextureExtractor(_OneFamily):
    def __init__(
        self,
        *,
        aggregation: str | None = None,
        levels: int = 32,
        bin_width: float | None = None,
        intensity_range: Any = "roi",
        n_jobs: int | None = None,
        memory: Any = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(n_jobs=n_jobs, memory=memory, verbose=verbose)
        self.aggregation = aggregation
        self.levels = levels
        self.bin_width = bin_width
        self.intensity_range = intensity_range


class GLRLMExtractor(_TextureExtractor):
    r"""Compute IBSI's 16 run length features.

    :math:`p_{ij}` is the share of straight runs of one grey level that have level :math:`i` and
    length :math:`j`. The long run emphasis, for one, is :math:`\sum j^2 p_{ij}`.

    Parameters
    ----------
    aggregation, levels, bin_width, intensity_range, n_jobs, memory, verbose
        As for `IBSIExtractor`.

    Examples
    --------
    >>> extractor = GLRLMExtractor(levels=2).set_output(transform="pandas")
    >>> float(extractor.fit_transform([[[1, 1, 1, 2]]]).loc[0, "rlm_lre_2D_avg"])
    2.0
    """

    families = ("rlm",)


class GLSZMExtractor(_TextureExtractor):
    r"""Compute IBSI's 16 size zone features.

    :math:`p_{ij}` is the share of connected zones of one grey level that have level :math:`i` and
    :math:`j` pixels. Corners connect. The large zone emphasis, for one, is :math:`\sum j^2 p_{ij}`.

    Parameters
    ----------
    aggregation, levels, bin_width, intensity_range, n_jobs, memory, verbose
        As for `IBSIExtractor`.

    Examples
    --------
    >>> extractor = GLSZMExtractor(levels=2).set_output(transform="pandas")
    >>> float(extractor.fit_transform([[[1, 1, 1, 2]]]).loc[0, "szm_lze_2D"])
    5.0
    """

    families = ("szm",)


class GLDZMExtractor(_TextureExtractor):
    r"""Compute IBSI's 16 distance zone features.

    :math:`p_{ij}` is the share of connected zones of one grey level that have level :math:`i` and
    lie :math:`j` steps from the outside of the ROI as it was before re-segmentation. The high grey
    level emphasis, for one, is :math:`\sum i^2 p_{ij}`.

    Parameters
    ----------
    aggregation, levels, bin_width, intensity_range, n_jobs, memory, verbose
        As for `IBSIExtractor`.

    Examples
    --------
    >>> extractor = GLDZMExtractor(levels=2).set_output(transform="pandas")
    >>> float(extractor.fit_transform([[[1, 1, 1, 2]]]).loc[0, "dzm_hgze_2D"])
    2.5
    """

    families = ("dzm",)


class NGTDMExtractor(_TextureExtractor):
    r"""Compute IBSI's five neighbourhood grey tone difference features.

    :math:`s_i` sums, over the share :math:`p_i` of pixels with level :math:`i`, the distance of
    :math:`i` from the mean of their neighbours. Coarseness, for one, is :math:`1 / \sum p_i s_i`,
    and :math:`10^6` in a flat ROI.

    Parameters
    ----------
    aggregation, levels, bin_width, intensity_range, n_jobs, memory, verbose
        As for `IBSIExtractor`.

    Examples
    --------
    >>> extractor = NGTDMExtractor(levels=2).set_output(transform="pandas")
    >>> float(extractor.fit_transform([[[1, 1, 1, 2]]]).loc[0, "ngt_coarseness_2D"])
    1.6
    """

    families = ("ngt",)


class NGLDMExtractor(_TextureExtractor):
    r"""Compute IBSI's 17 neighbouring grey level dependence features.

    :math:`p_{ij}` is the share of pixels that have level :math:`i`, as do :math:`j - 1` of their
    neighbours. The high dependence emphasis, for one, is :math:`\sum j^2 p_{ij}`.

    Parameters
    ----------
    aggregation, levels, bin_width, intensity_range, n_jobs, memory, verbose
        As for `IBSIExtractor`.

    Examples
    --------
    >>> extractor = NGLDMExtractor(levels=2).set_output(transform="pandas")
    >>> float(extractor.fit_transform([[[1, 1, 1, 2]]]).loc[0, "ngl_hde_2D"])
    4.5
    """

    families = ("ngl",)


class IVHExtractor(_OneFamily):
    r"""Compute IBSI's seven intensity-volume histogram features.

    :math:`\nu_i` is the share of the ROI with an intensity of :math:`i` or more. The intensity at
    10% volume, for one, is :math:`\min \{i : \nu_i \le 0.1\}`, or else the range's high end.

    Parameters
    ----------
    ivh_levels, ivh_bin_width, ivh_range, n_jobs, memory, verbose
        As for `IBSIExtractor`.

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


class LocalIntensityExtractor(_OneFamily):
    r"""Compute IBSI's local and global intensity peak.

    :math:`m_k` is the mean in a sphere of 1 cm³ around ROI voxel :math:`k`. The global peak is
    :math:`\max m_k`, and the local peak is :math:`m_k` at the brightest voxel. The spheres reach
    outside the ROI, but leave out padding and NaN. Without a volume and a spacing, both are NaN.

    Parameters
    ----------
    n_jobs, memory, verbose
        As for `IBSIExtractor`.

    Examples
    --------
    >>> from sktexture import Image
    >>> LocalIntensityExtractor().fit_transform([Image([[[0, 9, 0, 6, 6]]], spacing=5)]).round(6)
    array([[3., 6.]])
    """

    families = ("loc",)


class MorphologyExtractor(_OneFamily):
    r"""Compute IBSI's 29 morphological features.

    A marching cubes mesh around the ROI, as it was before re-segmentation, gives the volume
    :math:`V` and the area :math:`A`. Sphericity, for one, is :math:`(36 \pi V^2)^{1/3} / A`.
    Without a volume and a spacing, all are NaN.

    Parameters
    ----------
    n_jobs, memory, verbose
        As for `IBSIExtractor`.

    Examples
    --------
    >>> from sktexture import Image
    >>> voxel = Image([[[7]]], spacing=3)
    >>> MorphologyExtractor().fit_transform([voxel])[0, :2].round(6)  # mesh and voxel volume
    array([ 4.5, 27. ])
    """

    families = ("morph",)
