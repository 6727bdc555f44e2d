"""IBSI's neighbourhood grey tone difference features."""

from sktexture.features.family import Family
from sktexture.features.one_family import TextureExtractor
from sktexture.kernels.texture.matrices import mean_of_defined

FAMILY = Family(
    name="ngtdm",
    title="Neighbourhood grey tone difference",
    symbols=(
        "Of the $N$ pixels that have neighbours, the share $p_i$ has level $i$, and $s_i$ sums"
        " their distances from their neighbours' mean. Sums run over the $N_p$ levels that "
        "occur."
    ),
    compute=lambda roi: mean_of_defined(roi.texture.neighbourhoods[0]),
    is_texture=True,
    why_undefined="no two ROI pixels are neighbours",
)


class NGTDMExtractor(TextureExtractor):
    r"""Compute IBSI's five neighbourhood grey tone difference features.

    :math:`s_i` sums, over the share :math:`p_i` of pixels with level :math:`i`, the distance of
    :math:`i` from the mean of their neighbours. Coarseness, for one, is :math:`1 / \sum p_i s_i`,
    and :math:`10^6` in a flat ROI.

    Parameters
    ----------
    aggregation : str, optional
        "2D_avg", "2D_comb", "2_5D_avg", "2_5D_comb", "3D_avg" or "3D_comb". "2D" averages the
        features of the slices, "2_5D" adds up their matrices, and "3D" also links the slices.
        This family has no directions, so "avg" and "comb" are the same.
        By default "3D_avg" if most training images are volumes, else "2D_avg".
    levels : int, default=32
        Number of grey levels.
    bin_width : float, optional
        Width of a grey level, counted from the range's low end. It overrides `levels`.
    intensity_range : "roi", "fit", "8bit" or (low, high), default="roi"
        The range that is binned: each ROI's own, that of the training ROIs, or a given one.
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
    >>> extractor = NGTDMExtractor(levels=2).set_output(transform="pandas")
    >>> float(extractor.fit_transform([[[1, 1, 1, 2]]]).loc[0, "ngt_coarseness_2D"])
    1.6
    """

    families = ("ngt",)
