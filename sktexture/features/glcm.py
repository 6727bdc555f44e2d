"""Grey-level co-occurrence features, of a whole ROI or in a sliding window."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from sktexture.base.declaring import declare
from sktexture.base.inputs import as_image
from sktexture.base.parameters import check_count, check_option, check_options
from sktexture.exceptions import ImageError, UndefinedFeatureWarning, note
from sktexture.features.grey_levels import GreyLevelExtractor
from sktexture.features.titles import COOCCURRENCE
from sktexture.image import Array, as_volume, format_shape
from sktexture.image.lazy import pale_in_colour
from sktexture.kernels.region import Region
from sktexture.kernels.spans import placed_inside
from sktexture.kernels.texture.cooccurrence_maps import MAP_FEATURES, whole_windows, window_maps
from sktexture.kernels.texture.grid import PLANE_STEPS
from sktexture.kernels.texture.matrices import AGGREGATIONS, Texture, mean_of_defined
from sktexture.kernels.texture.pair_formulas import FEATURES

_DEFAULT_FEATURES = ("asm", "contrast", "correlation", "homogeneity", "entropy")
_IBSI_NAME = {"mean": "3D_avg", "merge": "3D_comb", "none": "3D_avg"}
_ANGLES = (0, 45, 90, 135)


@declare(keeps_to_reach=True)
class GLCMExtractor(GreyLevelExtractor):
    r"""Describe texture by how often two grey levels are neighbours.

    :math:`p_{ij}` is the symmetric, normalised count of pixel pairs at one offset with both pixels
    in the ROI. Its marginal has mean :math:`\mu` and variance :math:`\sigma^2`.

    - ``asm`` is :math:`\sum p_{ij}^2`, and ``energy`` is its square root;
    - ``contrast`` is :math:`\sum (i - j)^2 p_{ij}`, ``dissimilarity`` :math:`\sum |i - j| p_{ij}`;
    - ``correlation`` is :math:`\sum (i - \mu)(j - \mu) p_{ij} / \sigma^2`, and 1 in a flat ROI;
    - ``homogeneity`` is :math:`\sum p_{ij} / (1 + (i - j)^2)`;
    - ``entropy`` is :math:`-\sum p_{ij} \log_2 p_{ij}`.

    At distance d the (row, column) offsets of 0, 45, 90 and 135 degrees are (0, d), (-d, d),
    (-d, 0) and (-d, -d). A volume has 13 directions.

    Parameters
    ----------
    features : sequence of str, or "all"
        By default asm, contrast, correlation, homogeneity and entropy. `ibsi_features` names all 25
        of IBSI's.
    distances : sequence of int, default=(1,)
        Offsets in pixels. The columns are named ``glcm_<feature>_d<distance>``.
    levels : int, default=32
        Number of grey levels, at most 4096.
    intensity_range : "roi", "fit", "8bit" or (low, high), default="roi"
        The range that is binned: each ROI's own; that of all training ROIs, less outliers; the
        same, but 0 to 255 for 8-bit images; or a given one.
    bin_width : float, optional
        Width of a grey level, counted from the range's low end. It overrides `levels`.
    aggregation : "mean", "merge" or "none", default="mean"
        Average the features of the directions that have pairs; add up their matrices first; or,
        in 2-D, keep one column per direction, named ``..._a45``. Without a window, the
        aggregations of `IBSIExtractor` work too.
    window : odd int, optional
        Compute the seven features above in every window of this side that lies inside the ROI, and
        average them. In a volume the windows lie within the acquired slices. See `maps`.
    %(running)s

    Attributes
    ----------
    intensity_range_ : (float, float) or None
        The learned or given range; None for "roi".

    See Also
    --------
    glcm_maps : The same features around every pixel, as maps.
    IBSIExtractor : This family and ten others, under IBSI's names.

    References
    ----------
    Haralick, Shanmugam and Dinstein, Textural features for image classification, IEEE Transactions
    on Systems, Man, and Cybernetics 3 (1973) 610-621.

    Examples
    --------
    >>> stripes = [[0, 0, 0], [9, 9, 9], [0, 0, 0]]
    >>> glcm = GLCMExtractor(["contrast"], levels=2, aggregation="none")
    >>> glcm.fit_transform([stripes])
    array([[0., 1., 1., 1.]])
    >>> glcm.get_feature_names_out()[1]
    'glcm_contrast_d1_a45'
    """

    features: Sequence[str] = _DEFAULT_FEATURES
    _: KW_ONLY
    distances: Sequence[int] = (1,)
    levels: int = 32
    intensity_range: Any = "roi"
    bin_width: float | None = None
    aggregation: str = "mean"
    window: int | None = None

    family = COOCCURRENCE

    def maps(self, image: Any) -> dict[str, Array]:
        """Return each column's value in the window around every pixel of one image.

        Parameters
        ----------
        image : Image, array or path

        Returns
        -------
        dict of str to array
            One map of the image's shape per column name. It is NaN where the window does not lie
            inside the ROI; the mean of the rest is what `transform` gives.
        """
        check_is_fitted(self)
        if self.window is None:
            raise ValueError("Maps need a window. Set window=5, for instance.")
        region = self._checked_region(pale_in_colour(as_image(image).load(), self.colour_))
        names = self.feature_names()
        maps = [np.full(region.image.pixels.shape, np.nan) for _ in names]
        centres = (slice(self.window // 2, -(self.window // 2)),) * 2
        stacks = [as_volume(region.image.to_slices_first(whole[region.box])) for whole in maps]
        for index, usable, columns in self._window_values(region, self.window):
            for stack, values in zip(stacks, columns, strict=True):
                np.copyto(stack[index][centres], values, where=usable)
        return dict(zip(names, maps, strict=True))

    @property
    def is_costly(self) -> bool:
        return self.window is not None

    def check_params(self) -> None:
        super().check_params()
        ways = (*_IBSI_NAME, *(AGGREGATIONS if self.window is None else ()))
        check_option(self.aggregation, "aggregation", ways)
        self._distances = np.ravel(self.distances).tolist()
        if not self._distances or len(set(self._distances)) < len(self._distances):
            raise ValueError("distances must list one or more distances, each once.")
        for distance in self._distances:
            check_count(distance, "distances")
        if self.window is not None:
            check_count(self.window, "window", max(self._distances) + 1, 255)
            if self.window % 2 == 0:
                raise ValueError(f"window must be odd, to have a centre, not {self.window}.")
        offered = FEATURES if self.window is None else MAP_FEATURES
        self._features = check_options(self.features, "features", offered)
        self._columns = np.array([offered.index(feature) for feature in self._features])

    def feature_names(self) -> list[str]:
        angles = [f"_a{angle}" for angle in _ANGLES] if self.aggregation == "none" else [""]
        return [
            f"glcm_{feature}_d{distance}{angle}"
            for feature in self._features
            for distance in self._distances
            for angle in angles
        ]

    def measure(self, region: Region) -> Array:
        if self.window is not None:
            return self._window_means(region, self.window)
        if region.inside.ndim == 3 and self.aggregation == "none":
            raise ImageError(
                'aggregation="none" has columns for the four directions of a 2-D image, but this '
                'is a volume. Use "mean" or "merge".'
            )
        how = AGGREGATIONS[_IBSI_NAME.get(self.aggregation, self.aggregation)]
        texture = Texture(region, self._quantise(region), how, max(self._distances))
        matrices = [texture.cooccurrence(distance) for distance in self._distances]
        if self.aggregation == "none":
            found = np.concatenate(matrices)
        else:
            found = np.array([mean_of_defined(matrix) for matrix in matrices])
        if any(map(math.isnan, found[:, 0].tolist())):  # a matrix has all features, or none
            note(
                UndefinedFeatureWarning,
                "GLCM features are NaN where the ROI has no pair of pixels at the offset. It needs "
                "two pixels that far apart in that direction.",
                f"{region.values.size} pixels in a box of {format_shape(region.inside.shape)}",
            )
        return found.T.take(self._columns, axis=0).ravel()

    def _window_means(self, region: Region, window: int) -> Array:
        total, count = np.zeros(len(self.feature_names())), 0
        for _, usable, columns in self._window_values(region, window):
            total += [values.sum(where=usable) for values in columns]
            count += int(usable.sum())
        if not count:
            note(
                UndefinedFeatureWarning,
                f"GLCM features are NaN where no {window} x {window} window fits inside the ROI. "
                "Use a smaller window, or none.",
                f"{region.values.size} pixels in a box of {format_shape(region.inside.shape)}",
            )
        return total / (count or np.nan)

    def _window_values(
        self, region: Region, window: int
    ) -> Iterator[tuple[int, Array, list[Array]]]:
        """Yield a slice's index, which window corners are usable, and each column's map."""
        levels = self._quantise(region)
        volume = placed_inside(levels.of_pixels, region.inside)
        stack = as_volume(region.image.to_slices_first(volume))
        each = [np.array([step[1:]]) for step in PLANE_STEPS]
        columns = {"mean": [each], "merge": [[np.vstack(each)]], "none": [[one] for one in each]}
        for index, plane in enumerate(np.ascontiguousarray(stack)):
            usable = whole_windows(plane > 0, window)
            if not usable.any():
                continue
            found = [
                window_maps(
                    plane, window, [s * distance for s in step_sets], levels.n_levels, self._columns
                )
                for distance in self._distances
                for step_sets in columns[self.aggregation]
            ]
            yield index, usable, [one for feature in zip(*found, strict=True) for one in feature]


def glcm_maps(image: Any, window: int = 5, **params: Any) -> dict[str, Array]:
    """Compute GLCM features in the window around every pixel of one image.

    Parameters
    ----------
    image : Image, array or path
    window : odd int, default=5
    **params
        Further parameters of `GLCMExtractor`, which gives the formulas.

    Returns
    -------
    dict of str to array
        A map per column name, NaN where the window does not lie inside the ROI.

    See Also
    --------
    GLCMExtractor : The formulas, and one value for a whole ROI.
    plot_glcm_maps : Draws the maps.

    Examples
    --------
    >>> import numpy as np
    >>> glcm_maps(np.eye(3), window=3, levels=2)["glcm_contrast_d1"].round(2)
    array([[ nan,  nan,  nan],
           [ nan, 0.46,  nan],
           [ nan,  nan,  nan]])
    """
    image = as_image(image).load()
    return GLCMExtractor(window=window, **params).fit([image]).maps(image)
