"""IBSI's local intensity features."""

from sktexture.base.declaring import declare
from sktexture.features.catalogue_extractor import CatalogueExtractor
from sktexture.features.family import Family
from sktexture.kernels.shape.peaks import intensity_peaks

FAMILY = Family(
    name="local_intensity",
    title="Local intensity",
    symbols="$m_k$ is the mean in a sphere of 1 cm³ around voxel $k$.",
    compute=lambda roi: intensity_peaks(roi.region),
    in_millimetres=True,
)


@declare(keeps_to_reach=True)
class LocalIntensityExtractor(CatalogueExtractor):
    r"""Compute IBSI's local and global intensity peak.

    :math:`m_k` is the mean in a sphere of 1 cm³ around ROI voxel :math:`k`. The global peak is
    :math:`\max m_k`, and the local peak is :math:`m_k` at the brightest voxel. The spheres reach
    outside the ROI, but leave out padding and NaN. Without a volume and a spacing, both are NaN.

    Parameters
    ----------
    %(running)s

    %(ibsi_family)s

    Examples
    --------
    >>> from sktexture import Image
    >>> LocalIntensityExtractor().fit_transform([Image([[[0, 9, 0, 6, 6]]], spacing=5)]).round(6)
    array([[3., 6.]])
    """

    families = ("loc",)
