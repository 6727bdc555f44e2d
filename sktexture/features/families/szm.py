"""IBSI's size zone features."""

from sktexture.base.declaring import declare
from sktexture.features.catalogue_extractor import TextureExtractor
from sktexture.features.family import MATRIX_SYMBOLS, Family
from sktexture.kernels.texture.matrices import mean_of_defined

FAMILY = Family(
    name="glszm",
    title="Size zone",
    symbols=MATRIX_SYMBOLS.format(things="zones", size="size"),
    compute=lambda roi: mean_of_defined(roi.texture.zones[0]),
    is_texture=True,
)


@declare(keeps_to_reach=True)
class GLSZMExtractor(TextureExtractor):
    r"""Compute IBSI's 16 size zone features.

    :math:`p_{ij}` is the share of connected zones of one grey level that have level :math:`i` and
    :math:`j` pixels. Corners connect. The large zone emphasis, for one, is :math:`\sum j^2 p_{ij}`.

    Parameters
    ----------
    %(undirected_aggregation)s
    %(binning)s
    %(running)s

    %(ibsi_family)s

    Examples
    --------
    >>> extractor = GLSZMExtractor(levels=2).set_output(transform="pandas")
    >>> float(extractor.fit_transform([[[1, 1, 1, 2]]]).loc[0, "szm_lze_2D"])
    5.0
    """

    families = ("szm",)
