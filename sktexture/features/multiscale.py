"""The features of the default model."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from sktexture.base.declaring import declare, learned
from sktexture.base.extractor import ORIGINAL, Feature
from sktexture.base.parameters import check_positive
from sktexture.base.survey import summaries_of
from sktexture.base.transformer import ExampleImage, Step
from sktexture.exceptions import UndefinedFeatureWarning, hold_notes, note
from sktexture.features.grey_levels import GreyLevelExtractor, flattened_region
from sktexture.features.ibsi import IBSIExtractor
from sktexture.features.lbp import LBPExtractor
from sktexture.features.profiles import ends_without_outliers
from sktexture.features.shape import ShapeExtractor
from sktexture.features.titles import COOCCURRENCE, DIRECTION, EDGE, FIRST_ORDER, SIZE
from sktexture.filters.gaussian import GradientFilter, LoGFilter
from sktexture.image import Array, Box, Image, as_volume, coarsest_axis, format_shape
from sktexture.image.colour import is_colour_study, usual_white
from sktexture.image.parts import box_near_roi
from sktexture.kernels.region import Region
from sktexture.kernels.shape.outline import edge_pixels
from sktexture.kernels.texture.grid import lay_out
from sktexture.kernels.texture.levels import rounding_error
from sktexture.kernels.texture.responses import COOCCURRENCES, STATISTICS, STEPS, ResponseMeter
from sktexture.preprocessing.channels import converted, like_training

# Run lengths add nothing to these, and take long to compile.
_IBSI_FAMILIES = ("stat", "ih", "ivh", "cm", "szm", "dzm", "ngt", "ngl")
_RATIOS_TO_ZERO = ("stat_cov", "stat_qcod")  # in CT or z-scores, they divide by about 0
_IVH_LEVELS = 1000
_LBP_RADII = (1, 2)
_CUTOFF = 3  # a filter's radius, in sigmas
_FEWEST_WITH_OUTLIER = 10  # pixels
_FARTHEST_OUTSIDE = 1  # how far beyond the ROI's range its surroundings count, in such ranges
_LEAST_NOISE = 1e-9  # standard deviations
_OPPONENTS = {"lab_a": 1, "lab_b": 2}  # and their places in CIELAB
_DECIMALS = 9  # ranks would tell 1e-17 from 0


@declare(keeps_to_reach=True)
class MultiscaleExtractor(GreyLevelExtractor):
    r"""Describe an ROI's size, shape, intensity and texture at several scales, as the default does.

    Of the image itself come the log of the ROI's size, `ShapeExtractor`, `IBSIExtractor` less
    morphology, local intensity and run lengths, and `LBPExtractor`. The image is then divided by
    the ROI's standard deviation.

    At each scale :math:`\sigma`, `LoGFilter` gives :math:`\sigma^2 \nabla^2` and `GradientFilter`
    gives :math:`\sigma |\nabla|`. Each response is described by six statistics, and by eight
    co-occurrence features along each axis. With the means :math:`J` of the products of the
    gradient's components in the acquired plane, each scale also has:

    - ``direction_ratio``, :math:`\log(J_{yy} / J_{xx})`;
    - ``direction_coherence``, :math:`\sqrt{(J_{yy} - J_{xx})^2 + 4 J_{xy}^2} / (J_{xx} + J_{yy})`;
    - ``edge_strength``, the mean gradient on the ROI's edge.

    A few pixels far beyond the rest of the ROI, such as metal, are first brought to its range. The
    filters read pixels up to :math:`3 \sigma` outside the ROI. Without masks there is no shape or
    edge. Volumes are measured within their slices if those are at least 1.5 pixels thick.

    In a study of colour pictures, CIELAB's a and b are also measured, over their own range and at
    the middle scale alone, as ``lab_a_...`` and ``lab_b_...``.

    Parameters
    ----------
    scales : sequence of float, default=(1, 2, 4)
        The filters' sigmas, in pixels. So bring images to one pixel size first.
    levels : int, default=32
        Number of grey levels. A response is binned between its 1st and its 99th percentile.
    intensity_range : "roi", "fit", "8bit" or (low, high), default="roi"
        The range in which the unfiltered image is binned: each ROI's own, that of the training
        ROIs, or a given one.
    %(running)s

    Attributes
    ----------
    scope_ : "2D", "2_5D" or "3D"
        "2_5D" pools the slices of a volume, and does not link them.
    masks_ : bool
        Whether most training images have a mask.
    length_unit_ : "mm" or "pixels"
        The unit of the ROI's size.
    colour_ : bool
        Whether the training images are in colour. Images of the other kind are refused.
    white_ : float or None
        The value of white in most training pictures.

    See Also
    --------
    make_texture_pipeline : The model that learns from these features.
    FilteredFeatures : Your own choice of filters and features.
    Extractor.feature_info : What each column measures.

    Examples
    --------
    >>> stripes = np.tile(np.sin(np.arange(32)), (32, 1))
    >>> row = MultiscaleExtractor().set_output(transform="pandas").fit_transform([stripes])
    >>> float(row.loc[0, "gradient_1_direction_coherence"])
    1.0
    """

    scales: Sequence[float] = (1, 2, 4)
    _: KW_ONLY
    levels: int = 32
    intensity_range: Any = "roi"
    scope_: str = learned()
    masks_: bool = learned()
    length_unit_: str = learned()
    white_: float | None = learned(default=None)

    is_costly = True
    bin_width = None

    def check_params(self) -> None:
        super().check_params()
        self._scales = np.ravel(self.scales).tolist()
        for scale in self._scales:
            check_positive(scale, "Each of scales")
        if not self._scales or len(set(self._scales)) < len(self._scales):
            raise ValueError("scales must list one or more scales, each once.")

    def _learn_kind(self, images: list[Image]) -> None:
        """Leave that to `learn`, whose summaries hold the votes."""

    def learn(self, images: list[Image]) -> None:
        super().learn(images)
        summaries = summaries_of(self, images)
        kinds = [
            (
                summary.has_mask,
                bool(summary.spacing),
                len(summary.shape) == 3,
                _is_thick(summary.spacing),
            )
            for summary in summaries
        ]
        self.masks_, in_mm, are_volumes, are_thick = (np.mean(kinds, axis=0) > 0.5).tolist()
        self.colour_ = is_colour_study([summary.is_colour for summary in summaries])
        self.white_ = usual_white([summary.white for summary in summaries if summary.is_colour])
        self.length_unit_ = "mm" if in_mm else "pixels"
        self.scope_ = "2_5D" if are_thick else "3D" if are_volumes else "2D"
        self.derive()

    def derive(self) -> None:
        self._shape = _fitted(ShapeExtractor())
        meter = partial(_ChannelMeter, self.scope_, self.levels, self.masks_)
        self._brightness = meter(self._scales, self.intensity_range_)
        if self.colour_:
            # More scales of colour would only outnumber the features of the brightness, and a
            # range that was given for that does not hold for a and b.
            self._opponent = meter([sorted(self._scales)[len(self._scales) // 2]], None)

    def feature_names(self) -> list[str]:
        return [name for _, names in self._groups() for name in names]

    def _groups(self) -> Iterator[tuple[Feature, Sequence[str]]]:
        yield Feature(SIZE, ORIGINAL, outline=True), ["size_log"]
        yield from self._shape._groups() if self.masks_ else ()
        yield from self._brightness.groups()
        for channel in _OPPONENTS if self.colour_ else ():
            for feature, names in self._opponent.groups():
                version = f"{channel}_{feature.filter}".removesuffix(f"_{ORIGINAL}")
                yield feature._replace(filter=version), [f"{channel}_{name}" for name in names]

    def example(self) -> ExampleImage:
        return super().example() | ExampleImage(
            ndim=2 if self.scope_ == "2D" else 3, colour=self.colour_
        )

    def reach(self, image: Image) -> Array:
        sizes = np.array(_in_pixels(image) or [1.0] * image.pixels.ndim)
        radii = np.ceil(_CUTOFF * np.max(self.scales) / sizes - 0.5).clip(1)
        if image.pixels.ndim == 3 and getattr(self, "scope_", "3D") != "3D":
            radii[image.slice_axis] = 0
        return radii

    def _box_read(self, image: Image) -> Box | None:
        return super()._box_read(image) and box_near_roi(image, self.reach(image))

    def extract(self, image: Image) -> Array:
        image = like_training(image, self.colour_, self.white_)
        near = image.crop(box_near_roi(image, self.reach(image))).slices_first()
        region = self._checked_region(near)
        blocks = [self._brightness.measure(region)]
        if self.colour_:
            lab = converted(near, "rgb2lab")
            for place in _OPPONENTS.values():
                channel = near.replace(pixels=lab[..., place].copy())
                blocks.append(self._opponent.measure(flattened_region(channel)))
        with hold_notes():  # which is said below
            row = np.concatenate([self._shape.extract(near) if self.masks_ else [], *blocks])
        if np.isnan(row).any():
            note(
                UndefinedFeatureWarning,
                "Some features are NaN, as the ROI has two pixels or fewer, or none side by side.",
                f"{region.values.size} pixels in a box of {format_shape(region.inside.shape)}",
            )
        return np.concatenate([[self._log_size(region)], row])

    def _log_size(self, region: Region) -> float:
        spacing = region.image.spacing if self.length_unit_ == "mm" else [1.0]
        if spacing is None:
            note(UndefinedFeatureWarning, "The ROI's size in mm is NaN without a pixel spacing.")
            return np.nan
        return round(math.log(region.values.size * math.prod(spacing)), 5)  # as exact as a header


class _ChannelMeter:
    """Measures the intensity and texture of one channel: the brightness, or a or b."""

    def __init__(
        self,
        scope: str,
        levels: int,
        has_edge: bool,
        scales: list[float],
        bounds: tuple[float, float] | None,
    ) -> None:
        self._has_edge, self._scales = has_edge, scales
        self._axes = list(STEPS)[: 3 if scope == "3D" else 2]
        self._lbp = _fitted(LBPExtractor(_LBP_RADII))
        self._ibsi = _fitted(
            IBSIExtractor(
                _IBSI_FAMILIES,
                aggregation=f"{scope}_avg",
                levels=levels,
                intensity_range=bounds or "roi",
                ivh_levels=_IVH_LEVELS,
            )
        )
        self._ibsi_kept = ~np.isin(self._ibsi.feature_names(), _RATIOS_TO_ZERO)
        common: Any = {"cutoff": _CUTOFF, "normalize": True, "slicewise": scope != "3D"}
        self._filters = [
            (LoGFilter(s, **common), [GradientFilter(s, axis=a, **common) for a in self._axes])
            for s in scales
        ]

    def groups(self) -> Iterator[tuple[Feature, Sequence[str]]]:
        """Yield each kind of feature with its columns."""
        pairs = [f"glcm_{name}_{axis}" for axis in self._axes for name in COOCCURRENCES]
        yield from compress(self._ibsi._groups(), self._ibsi_kept)
        yield from self._lbp._groups()
        yield Feature(COOCCURRENCE, ORIGINAL), pairs
        of_response = {FIRST_ORDER: [f"hist_{name}" for name in STATISTICS], COOCCURRENCE: pairs}
        of_gradient = of_response | {
            DIRECTION: ["direction_ratio", "direction_coherence"],
            EDGE: ["edge_strength"] * self._has_edge,
        }
        for scale in self._scales:
            for kind, families in [("log", of_response), ("gradient", of_gradient)]:
                version = f"{kind}_{scale:g}"
                for family, names in families.items():
                    yield Feature(family, version), [f"{version}_{name}" for name in names]

    def measure(self, region: Region) -> Array:
        """Return the features of an ROI that has been checked."""
        region = _without_outliers(region)
        levels = self._ibsi._quantise(region)
        standard, noise = _standardised(region)
        meter = ResponseMeter(lay_out(as_volume(region.inside), levels), len(self._axes), noise)
        with hold_notes():  # of columns that are dropped or filled here, or that `extract` names
            blocks = [
                self._ibsi.measure(region)[self._ibsi_kept],
                np.nan_to_num(self._lbp.measure(region)),  # too small an ROI has no pattern
                meter.cooccurrences(levels.of_pixels),
            ]
        filtered = np.concatenate(list(self._of_responses(standard, region, meter)))
        return np.concatenate([*blocks, filtered.round(_DECIMALS)])

    def _of_responses(self, image: Image, region: Region, meter: ResponseMeter) -> Iterator[Any]:
        box, inside = region.box, region.inside
        on_edge = edge_pixels(inside)[inside] if self._has_edge else None
        for laplacian, derivatives in self._filters:
            yield meter.describe(laplacian.response(image, box)[inside])
            slopes = [
                derivative.response(image, box)[inside] for derivative in derivatives[: inside.ndim]
            ]
            magnitude = np.sqrt(sum(slope * slope for slope in slopes))
            yield meter.describe(magnitude)
            yield meter.direction(*slopes[:2])
            if on_edge is not None:
                yield [magnitude[on_edge].mean()]


def _fitted(part: Step) -> Step:
    """Fit an extractor that has nothing left to learn."""
    return part.fit([Image(np.zeros((1, 1)))])


def _without_outliers(region: Region) -> Region:
    if region.values.size < _FEWEST_WITH_OUTLIER:
        return region
    ends, _ = ends_without_outliers(region.values, least_odd=1)
    if ends == (region.low, region.high):
        return region
    pixels = region.image.pixels.astype(np.float64)
    pixels[region.box][region.inside] = region.values.clip(*ends)
    return flattened_region(region.image.replace(pixels=pixels))


def _is_thick(spacing: tuple[float, ...] | None) -> bool:
    return coarsest_axis(spacing) is not None


def _in_pixels(image: Image) -> tuple[float, ...] | None:
    """Return the spacing as multiples of a pixel's finest side."""
    spacing = image.spacing
    return spacing and tuple(round(size / min(spacing), 4) for size in spacing)


def _standardised(region: Region) -> tuple[Image, float]:
    """Return the image in the ROI's standard deviations, and its rounding error in those."""
    image, span = region.image, region.high - region.low
    spread = float(region.values.std()) if span else 1.0
    pixels = image.pixels.astype(np.float64)
    pixels -= region.low
    pixels.clip(-_FARTHEST_OUTSIDE * span, (1 + _FARTHEST_OUTSIDE) * span, out=pixels)
    pixels /= spread
    standard = image.replace(pixels=pixels, spacing=_in_pixels(image), geometry=None, slice_axis=0)
    return standard, max(rounding_error(region) / spread if span else 0.0, _LEAST_NOISE)
