"""IBSI's morphology features."""

from sktexture.base.declaring import declare
from sktexture.features.catalogue_extractor import CatalogueExtractor
from sktexture.features.family import Family
from sktexture.kernels.shape.morphology import morphology_features

_OF_INTENSITIES = ("morph_com", "morph_integ_int", "morph_moran_i", "morph_geary_c")
FAMILY = Family(
    name="morphology",
    title="Morphology",
    symbols=(
        r"$V$ and $A$ are those of the mesh, $v$ its vertices, and $\lambda$ the eigenvalues of"
        " the covariance of the $N_m$ voxel centres $r$. The $N$ intensities $x$ have mean "
        r"$\mu$, and $w_{kl} = 1 / \lVert r_k - r_l \rVert$."
    ),
    compute=lambda roi: morphology_features(roi.region),
    in_millimetres=True,
    is_of_outline=lambda tag: tag not in _OF_INTENSITIES,
    why_undefined="the ROI is one slice, line or voxel, is flat, or has intensities that sum to 0",
)


@declare(keeps_to_reach=True)
class MorphologyExtractor(CatalogueExtractor):
    r"""Compute IBSI's 29 morphological features.

    A marching cubes mesh around the ROI, as it was before re-segmentation, gives the volume
    :math:`V` and the area :math:`A`. Sphericity, for one, is :math:`(36 \pi V^2)^{1/3} / A`.
    Without a volume and a spacing, all are NaN.

    Parameters
    ----------
    %(running)s

    %(ibsi_family)s

    Examples
    --------
    >>> from sktexture import Image
    >>> cube = Image([[[1, 2], [3, 4]], [[5, 6], [7, 8]]], spacing=3)
    >>> MorphologyExtractor().fit_transform([cube])[0, :2].round(6)  # mesh and voxel volume
    array([153., 216.])
    """

    families = ("morph",)
