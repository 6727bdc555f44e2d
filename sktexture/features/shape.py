"""The shape of an ROI, free of units."""

from collections.abc import Iterator, Sequence

from sktexture.base.declaring import declare
from sktexture.base.extractor import ORIGINAL, Extractor, Feature
from sktexture.base.parameters import check_options
from sktexture.features.titles import SHAPE
from sktexture.image import Image
from sktexture.kernels.region import Region
from sktexture.kernels.shape.outline import FEATURES, outline_features


@declare(keeps_to_reach=True)
class ShapeExtractor(Extractor):
    r"""Describe the shape of the ROI in 2-D or 3-D, whatever its size.

    The ROI is taken as it was drawn (`Image.outline`), before any re-segmentation. Its size
    :math:`V` is an area or a volume, its boundary :math:`B` a perimeter or a surface by Crofton's
    formula, and :math:`\lambda_1 \ge \lambda_2 \ge \dots` are its variances along its own axes.
    Only the ratios of the pixel's sides matter, and every ROI has a value, even one pixel.

    - ``roundness`` is the boundary of a disc or ball of size :math:`V`, over :math:`B`;
    - ``solidity`` is :math:`V` over the convex hull's size;
    - ``convexity`` is the convex hull's boundary over :math:`B`;
    - ``elongation`` is :math:`\sqrt{\lambda_2 / \lambda_1}`, and ``flatness`` the same of the
      least variance, so that the two are equal in 2-D;
    - ``extent`` is the share of its bounding box that the ROI fills;
    - ``uprightness`` is the log of the vertical over the horizontal variance in the acquired plane;
    - ``radial_spread`` is the standard deviation over the mean of the edge's distance from the
      centre, and ``irregularity`` the same once the ROI is stretched to equal variances.

    The hull runs through the middles of the pixels' sides, as in scikit-image, and so cuts their
    corners. In an ROI of a few pixels, and in thick slices, solidity and convexity can exceed 1.

    Parameters
    ----------
    features : sequence of str, default="all"
        The columns are named ``shape_<feature>``.
    %(running)s

    See Also
    --------
    MorphologyExtractor : IBSI's sizes and shapes of a volume, in mm.

    Examples
    --------
    >>> import numpy as np
    >>> ShapeExtractor(["elongation", "extent"]).fit_transform([np.ones((5, 20))])
    array([[0.25, 1.  ]])
    """

    features: Sequence[str] = "all"

    def check_params(self) -> None:
        self._features = check_options(self.features, "features", FEATURES)

    def feature_names(self) -> list[str]:
        return [f"shape_{feature}" for feature in self._features]

    def _groups(self) -> Iterator[tuple[Feature, Sequence[str]]]:
        yield Feature(SHAPE, ORIGINAL, outline=True), self.feature_names()

    def extract(self, image: Image) -> list[float]:
        found = outline_features(Region(image))
        return [found[feature] for feature in self._features]
