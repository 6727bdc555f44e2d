"""IBSI's neighbouring grey level dependence features."""

from sktexture.base.declaring import declare
from sktexture.features.catalogue_extractor import TextureExtractor
from sktexture.features.family import MATRIX_SYMBOLS, Family
from sktexture.kernels.texture.matrices import mean_of_defined

FAMILY = Family(
    name="ngldm",
    title="Neighbouring grey level dependence",
    symbols=MATRIX_SYMBOLS.format(things="pixels", size="dependence"),
    compute=lambda roi: mean_of_defined(roi.texture.neighbourhoods[1]),
    is_texture=True,
)


@declare(keeps_to_reach=True)
class NGLDMExtractor(TextureExtractor):
    r"""Compute IBSI's 17 neighbouring grey level dependence features.

    :math:`p_{ij}` is the share of pixels that have level :math:`i`, as do :math:`j - 1` of their
    neighbours. The high dependence emphasis, for one, is :math:`\sum j^2 p_{ij}`.

    Parameters
    ----------
    %(undirected_aggregation)s
    %(binning)s
    %(running)s

    %(ibsi_family)s

    Examples
    --------
    >>> extractor = NGLDMExtractor(levels=2).set_output(transform="pandas")
    >>> float(extractor.fit_transform([[[1, 1, 1, 2]]]).loc[0, "ngl_hde_2D"])
    4.5
    """

    families = ("ngl",)
