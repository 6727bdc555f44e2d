"""IBSI's distance zone features."""

from sktexture.base.declaring import declare
from sktexture.features.catalogue_extractor import TextureExtractor
from sktexture.features.family import MATRIX_SYMBOLS, Family
from sktexture.kernels.texture.matrices import mean_of_defined

FAMILY = Family(
    name="gldzm",
    title="Distance zone",
    symbols=MATRIX_SYMBOLS.format(things="zones", size="distance to the edge"),
    compute=lambda roi: mean_of_defined(roi.texture.zones[1]),
    is_texture=True,
)


@declare(keeps_to_reach=True)
class GLDZMExtractor(TextureExtractor):
    r"""Compute IBSI's 16 distance zone features.

    :math:`p_{ij}` is the share of connected zones of one grey level that have level :math:`i` and
    lie :math:`j` steps from the outside of the ROI as it was before re-segmentation. The high grey
    level emphasis, for one, is :math:`\sum i^2 p_{ij}`.

    Parameters
    ----------
    %(undirected_aggregation)s
    %(binning)s
    %(running)s

    %(ibsi_family)s

    Examples
    --------
    >>> extractor = GLDZMExtractor(levels=2).set_output(transform="pandas")
    >>> float(extractor.fit_transform([[[1, 1, 1, 2]]]).loc[0, "dzm_hgze_2D"])
    2.5
    """

    families = ("dzm",)
