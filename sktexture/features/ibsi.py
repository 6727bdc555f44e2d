"""The whole IBSI feature set, from an ROI that is prepared once."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sktexture.core.parameters import check_count, check_option, check_options, check_positive
from sktexture.exceptions import UndefinedFeatureWarning, note
from sktexture.features.catalogue import own_names, tags
from sktexture.features.grey_levels import GreyLevelExtractor, check_range
from sktexture.image import Array, Image
from sktexture.kernels.region import Region
from sktexture.kernels.shape.morphology import morphology_features
from sktexture.kernels.shape.spatial import intensity_peaks
from sktexture.kernels.texture import cooccurrence, intensity
from sktexture.kernels.texture.intensity import (
    histogram_statistics,
    order_statistics,
    volume_histogram,
)
from sktexture.kernels.texture.levels import MAX_HISTOGRAM_LEVELS, Levels, quantise
from sktexture.kernels.texture.matrices import AGGREGATIONS, Texture, mean_of_defined

TEXTURE_FAMILIES = ("cm", "rlm", "szm", "dzm", "ngt", "ngl")
FAMILIES = ("morph", "loc", "stat", "ih", "ivh", *TEXTURE_FAMILIES)
_IN_MILLIMETRES = ("morph", "loc")
_OTHER_NAMES = {
    "morphology": ("morph",),
    "local_intensity": ("loc",),
    "statistics": ("stat",),
    "histogram": ("ih",),
    "glcm": ("cm",),
    "glrlm": ("rlm",),
    "glszm": ("szm",),
    "gldzm": ("dzm",),
    "ngtdm": ("ngt",),
    "ngldm": ("ngl",),
    "texture": TEXTURE_FAMILIES,
}
_ARBITRARY_UNIT_LEVELS = 1000  # IBSI's recommendation
_GLCM_COLUMNS = np.array([cooccurrence.FEATURES.index(name) for name in own_names("cm")])
_WHY_UNDEFINED = {
    "morph": "the ROI is one slice, line or voxel, is flat, or has intensities that sum to 0",
    "stat": intensity.WHY_UNDEFINED,
    "ih": intensity.WHY_UNDEFINED,
    "cm": "no two ROI pixels are neighbours",
    "ngt": "no two ROI pixels are neighbours",
}


class IBSIExtractor(GreyLevelExtractor):
    r"""Compute the 174 features of the Image Biomarker Standardisation Initiative (IBSI).

    The columns are IBSI's tags, such as ``cm_joint_max_3D_avg`` for :math:`\max p_{ij}`.
    `ibsi_features` gives every formula and identifier. As IBSI defines them, the two local
    intensity peaks also read pixels outside the ROI; no other feature does.

    Parameters
    ----------
    families : sequence of str, optional
        Any of "morph", "loc", "stat", "ih", "ivh", "cm", "rlm", "szm", "dzm", "ngt" and "ngl";
        or "morphology", "glcm", "glrlm" and so on; or "texture" for the last six. By default all,
        less "morph" and "loc" unless every training image is a volume with a spacing.
    aggregation : str, optional
        "2D_avg", "2D_comb", "2_5D_avg", "2_5D_comb", "3D_avg" or "3D_comb". "2D" averages the
        features of the slices, "2_5D" adds up their matrices, and "3D" also links the slices. "avg"
        averages the features of the directions, and "comb" adds up their matrices. By default
        "3D_avg" if any training image is a volume, else "2D_avg".
    levels : int, default=32
        IBSI's fixed bin number.
    bin_width : float, optional
        IBSI's fixed bin size. It overrides `levels`.
    intensity_range : "roi", "fit" or (low, high), default="roi"
        The range that is binned. With `bin_width`, IBSI advises that of the re-segmentation.
    ivh_levels, ivh_bin_width : optional
        The bins of the intensity-volume histogram. By default each whole number is a bin if all
        training ROIs hold whole numbers, as in CT; else there are 1000 levels.
    ivh_range : (low, high), optional
        The range of that histogram, unless it has levels. By default `intensity_range`.
    n_jobs : int, optional
        Number of images worked on at once. -1 uses all cores.
    memory : path or joblib.Memory, optional
        Cache the result for each image there.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    families_ : tuple of str
    aggregation_ : str
    ivh_levels_ : int or None

    Examples
    --------
    >>> import numpy as np
    >>> from sktexture import Image
    >>> volume = Image(np.random.default_rng(0).random((5, 6, 7)), spacing=2)
    >>> features = IBSIExtractor().set_output(transform="pandas").fit_transform([volume])
    >>> features.shape, round(features.loc[0, "morph_vol_approx"])
    ((1, 174), 1680)
    """

    is_costly = True

    def __init__(
        self,
        families: Sequence[str] | None = None,
        *,
        aggregation: str | None = None,
        levels: int = 32,
        bin_width: float | None = None,
        intensity_range: Any = "roi",
        ivh_levels: int | None = None,
        ivh_bin_width: float | None = None,
        ivh_range: tuple[float, float] | None = None,
        n_jobs: int | None = None,
        memory: Any = None,
        verbose: bool = False,
    ) -> None:
        self.families = families
        self.aggregation = aggregation
        self.levels = levels
        self.bin_width = bin_width
        self.intensity_range = intensity_range
        self.ivh_levels = ivh_levels
        self.ivh_bin_width = ivh_bin_width
        self.ivh_range = ivh_range
        self.n_jobs = n_jobs
        self.memory = memory
        self.verbose = verbose

    def check_params(self) -> None:
        super().check_params()
        check_option(self.aggregation, "aggregation", (None, *AGGREGATIONS))
        check_range(self.ivh_range, "ivh_range", (None,))
        if self.ivh_levels is not None:
            check_count(self.ivh_levels, "ivh_levels", 2, MAX_HISTOGRAM_LEVELS)
        if self.ivh_bin_width is not None:
            check_positive(self.ivh_bin_width, "ivh_bin_width")
        asked = "all" if self.families is None else self.families
        names = check_options(asked, "families", (*FAMILIES, *_OTHER_NAMES))
        self.families_ = tuple(
            dict.fromkeys(f for name in names for f in _OTHER_NAMES.get(name, [name]))
        )

    def learn(self, images: list[Image]) -> None:
        super().learn(images)
        ivh_is_open = "ivh" in self.families_ and not (self.ivh_levels or self.ivh_bin_width)
        scope_is_open = self.aggregation is None and set(self.families_) & set(TEXTURE_FAMILIES)
        kinds = (
            self.map(_kind_of, images)
            if ivh_is_open or scope_is_open or self.families is None
            else []
        )
        if self.families is None and not all(kind.measurable for kind in kinds):
            self.families_ = tuple(f for f in FAMILIES if f not in _IN_MILLIMETRES)
        self.aggregation_ = self.aggregation or (
            "3D_avg" if any(k.is_volume for k in kinds) else "2D_avg"
        )
        self.ivh_levels_ = None if self.ivh_bin_width else self.ivh_levels
        if ivh_is_open and not all(kind.whole_numbers for kind in kinds):
            self.ivh_levels_ = _ARBITRARY_UNIT_LEVELS

    def feature_names(self) -> list[str]:
        scope = self.aggregation_.rpartition("_")[0]
        endings = dict.fromkeys(TEXTURE_FAMILIES, f"_{scope}")
        endings["cm"] = endings["rlm"] = f"_{self.aggregation_}"
        return [tag + endings.get(family, "") for family in self.families_ for tag in tags(family)]

    def measure(self, region: Region) -> Array:
        prepared, row = _Prepared(self, region), []
        for family in self.families_:
            if family in _IN_MILLIMETRES and not _is_measurable(region.image):
                note(
                    UndefinedFeatureWarning,
                    "Morphology and local intensity are NaN: they need a volume with a spacing.",
                )
                row.append(np.full(len(tags(family)), np.nan))
                continue
            row.append(np.asarray(getattr(prepared, family)(), np.float64)[: len(tags(family))])
            if family in _WHY_UNDEFINED and (undefined := np.isnan(row[-1]).nonzero()[0]).size:
                note(
                    UndefinedFeatureWarning,
                    f"Some '{family}' features are NaN, as {_WHY_UNDEFINED[family]}.",
                    f"{tags(family)[undefined[0]]} and {undefined.size - 1} more",
                )
        return np.concatenate(row)


class _Prepared:
    """One ROI, with a method per family. What families share is computed once, if it is needed."""

    def __init__(self, extractor: IBSIExtractor, region: Region) -> None:
        self._extractor, self._region = extractor, region

    @cached_property
    def _ordered(self) -> Array:
        return np.sort(self._region.values)

    @cached_property
    def _levels(self) -> Levels:
        return self._extractor._quantise(self._region)

    @cached_property
    def _texture(self) -> Texture:
        return Texture(self._region, self._levels, AGGREGATIONS[self._extractor.aggregation_])

    def morph(self) -> list[float]:
        return morphology_features(self._region)

    def loc(self) -> list[float]:
        return intensity_peaks(self._region)

    def stat(self) -> list[float]:
        found = order_statistics(self._ordered)
        return [found[tag.removeprefix("stat_")] for tag in tags("stat")]

    def ih(self) -> list[float]:
        found = histogram_statistics(self._levels.of_pixels, self._levels.n_levels)
        return [found[tag.removeprefix("ih_")] for tag in tags("ih")]

    def ivh(self) -> list[float]:
        extractor, region = self._extractor, self._region
        if count := extractor.ivh_levels_:
            levels = quantise(region, int(count), None, None, MAX_HISTOGRAM_LEVELS)
            return volume_histogram(np.sort(levels.of_pixels) - 1.0, 1, 1, count)
        bounds = extractor.intensity_range_ if extractor.ivh_range is None else extractor.ivh_range
        low, high = (region.low, region.high) if bounds is None else bounds
        if step := extractor.ivh_bin_width:  # a bin is known by its centre
            first, n_steps = low + step / 2, max(int(np.ceil((high - low) / step)), 1)
        else:
            first, step, n_steps = low, 1, int(high - low) + 1
        positions = np.floor((self._ordered - low) / step).clip(0, n_steps - 1)
        return volume_histogram(positions, first, step, n_steps)

    def cm(self) -> Array:
        return mean_of_defined(self._texture.cooccurrence())[_GLCM_COLUMNS]

    def rlm(self) -> Array:
        return mean_of_defined(self._texture.runs())

    def szm(self) -> Array:
        return mean_of_defined(self._texture.zones[0])

    def dzm(self) -> Array:
        return mean_of_defined(self._texture.zones[1])

    def ngt(self) -> Array:
        return mean_of_defined(self._texture.neighbourhoods[0])

    def ngl(self) -> Array:
        return mean_of_defined(self._texture.neighbourhoods[1])


class _Kind(NamedTuple):
    is_volume: bool
    measurable: bool
    whole_numbers: bool


def _kind_of(image: Image) -> _Kind:
    values = Region(image).values
    return _Kind(
        image.pixels.ndim == 3, _is_measurable(image), bool((values == values.round()).all())
    )


def _is_measurable(image: Image) -> bool:
    return image.pixels.ndim == 3 and image.spacing is not None
