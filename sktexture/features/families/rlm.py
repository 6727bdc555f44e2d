"""IBSI's run length features."""

from sktexture.base.declaring import declare
from sktexture.features.catalogue_extractor import TextureExtractor
from sktexture.features.family import MATRIX_SYMBOLS, Family
from sktexture.kernels.texture.matrices import mean_of_defined

FAMILY = Family(
    name="glrlm",
    title="Run length",
    symbols=MATRIX_SYMBOLS.format(things="runs", size="length"),
    compute=lambda roi: mean_of_defined(roi.texture.runs()),
    is_texture=True,
    has_directions=True,
)


@declare(keeps_to_reach=True)
class GLRLMExtractor(TextureExtractor):
    r"""Compute IBSI's 16 run length features.

    :math:`p_{ij}` is the share of straight runs of one grey level that have level :math:`i` and
    length :math:`j`. The long run emphasis, for one, is :math:`\sum j^2 p_{ij}`.

    Parameters
    ----------
    aggregation : str, optional
        "2D_avg", "2D_comb", "2_5D_avg", "2_5D_comb", "3D_avg" or "3D_comb". "2D" averages the
        features of the slices, "2_5D" adds up their matrices, and "3D" also links the slices.
        "avg" averages the features of the directions, and "comb" adds up their matrices.
        By default "3D_avg" if most training images are volumes, else "2D_avg".
    %(binning)s
    %(running)s

    %(ibsi_family)s

    Examples
    --------
    >>> extractor = GLRLMExtractor(levels=2).set_output(transform="pandas")
    >>> float(extractor.fit_transform([[[1, 1, 1, 2]]]).loc[0, "rlm_lre_2D_avg"])
    2.0
    """

    families = ("rlm",)
