"""Local binary patterns."""

from collections.abc import Sequence

import numpy as np

from sktexture.base.declaring import declare
from sktexture.base.extractor import Extractor
from sktexture.base.parameters import check_positive
from sktexture.exceptions import UndefinedFeatureWarning, note
from sktexture.features.titles import PATTERNS
from sktexture.image import Array, Image, format_shape
from sktexture.kernels.region import Region
from sktexture.kernels.texture.patterns import N_POINTS, pattern_shares

_WIDEST = 10_000  # pixels


@declare(keeps_to_reach=True)
class LBPExtractor(Extractor):
    r"""Count the ROI's spots, edges and corners, as uniform local binary patterns (LBP).

    Eight points :math:`x_k` on a circle are interpolated linearly, and compared with its centre
    :math:`x_c`. If those with :math:`x_k \ge x_c` form one arc, the pattern is their number, from 0
    (a bright spot) through 4 (an edge) to 8 (a dark spot, or flat). All others are "mixed". The
    features are the patterns' shares, which do not depend on brightness or contrast.

    Only circles that draw on ROI pixels alone are counted. If there is none, the shares are NaN.
    In a volume the circles lie within the acquired slices, and all slices are counted together.

    Parameters
    ----------
    radii : sequence of float, default=(1, 3)
        In pixels. The columns are named ``lbp_<0 to 8, or mixed>_r<radius>``.
    %(running)s

    See Also
    --------
    GLCMExtractor : Texture from pairs of grey levels.

    References
    ----------
    Ojala, Pietikainen and Maenpaa, Multiresolution gray-scale and rotation invariant texture
    classification with local binary patterns, IEEE TPAMI 24 (2002) 971.

    Examples
    --------
    >>> spot = [[0, 0, 0], [0, 9, 0], [0, 0, 0]]
    >>> LBPExtractor(radii=[1]).fit_transform([spot])
    array([[1., 0., 0., 0., 0., 0., 0., 0., 0., 0.]])
    """

    radii: Sequence[float] = (1, 3)

    family = PATTERNS

    def check_params(self) -> None:
        radii = np.ravel(self.radii).tolist()
        for radius in radii:
            check_positive(radius, "Each of radii")
        if not radii or len(set(radii)) < len(radii) or max(radii) > _WIDEST:
            raise ValueError(f"radii must list one or more radii of up to {_WIDEST}, each once.")
        self._radii = tuple(map(float, radii))

    def feature_names(self) -> list[str]:
        patterns = [*range(N_POINTS + 1), "mixed"]
        return [f"lbp_{pattern}_r{radius:g}" for radius in self._radii for pattern in patterns]

    def extract(self, image: Image) -> Array:
        return self.measure(Region(image))

    def measure(self, region: Region) -> Array:
        """Return the features of an ROI that has been checked."""
        shares = pattern_shares(region, self._radii).ravel()
        if np.isnan(shares).any():
            note(
                UndefinedFeatureWarning,
                "Local binary patterns are NaN where no circle of their radius fits inside the "
                "ROI. Use a smaller radius.",
                f"{region.values.size} pixels in a box of {format_shape(region.inside.shape)}",
            )
        return shares
