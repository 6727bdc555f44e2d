"""IBSI's neighbourhood grey tone difference features."""

from sktexture.base.declaring import declare
from sktexture.features.catalogue_extractor import TextureExtractor
from sktexture.features.family import Family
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


@declare(keeps_to_reach=True)
class NGTDMExtractor(TextureExtractor):
    r"""Compute IBSI's five neighbourhood grey tone difference features.

    :math:`s_i` sums, over the share :math:`p_i` of pixels with level :math:`i`, the distance of
    :math:`i` from the mean of their neighbours. Coarseness, for one, is :math:`1 / \sum p_i s_i`,
    and :math:`10^6` in a flat ROI.

    Parameters
    ----------
    %(undirected_aggregation)s
    %(binning)s
    %(running)s

    %(ibsi_family)s

    Examples
    --------
    >>> extractor = NGTDMExtractor(levels=2).set_output(transform="pandas")
    >>> float(extractor.fit_transform([[[1, 1, 1, 2]]]).loc[0, "ngt_coarseness_2D"])
    1.6
    """

    families = ("ngt",)
