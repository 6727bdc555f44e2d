"""The base of the extractors of IBSI's families, which prepare an ROI once for all of them."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from sktexture.base.declaring import declare
from sktexture.base.extractor import Feature
from sktexture.base.parameters import check_count, check_option, check_options, check_positive
from sktexture.base.transformer import ExampleImage
from sktexture.exceptions import UndefinedFeatureWarning, note
from sktexture.features.catalogue import tags
from sktexture.features.family import PreparedROI, Values, VolumeBins, all_families
from sktexture.features.grey_levels import GreyLevelExtractor, check_range
from sktexture.features.profiles import is_measurable, most_are, profile_of
from sktexture.image import Array, Box, Image
from sktexture.kernels.region import Region
from sktexture.kernels.shape.peaks import sphere_reach
from sktexture.kernels.texture.levels import MAX_HISTOGRAM_LEVELS, MAX_TEXTURE_LEVELS
from sktexture.kernels.texture.matrices import AGGREGATIONS

_ARBITRARY_UNIT_LEVELS = 1000  # IBSI's recommendation


class CatalogueExtractor(GreyLevelExtractor):
    """Computes some of the families. A subclass makes parameters of the settings that they use."""

    families: Sequence[str] | None = None
    aggregation: str | None = None
    levels, intensity_range = 32, "roi"
    bin_width: float | None = None
    ivh_levels: int | None = None
    ivh_bin_width: float | None = None
    ivh_range: tuple[float, float] | None = None
    families_: tuple[str, ...]
    aggregation_: str
    ivh_levels_: int | None
    is_costly = True

    def check_params(self) -> None:
        self._asked = _named_families(self.families)
        has_texture = any(all_families()[prefix].is_texture for prefix in self._asked)
        self._max_levels = MAX_TEXTURE_LEVELS if has_texture else MAX_HISTOGRAM_LEVELS
        super().check_params()
        check_option(self.aggregation, "aggregation", (None, *AGGREGATIONS))
        check_range(self.ivh_range, "ivh_range", (None,))
        if self.ivh_levels is not None:
            check_count(self.ivh_levels, "ivh_levels", 2, MAX_HISTOGRAM_LEVELS)
        if self.ivh_bin_width is not None:
            check_positive(self.ivh_bin_width, "ivh_bin_width")

    def learn(self, images: list[Image]) -> None:
        families = {prefix: all_families()[prefix] for prefix in self._asked}
        ivh_is_open = "ivh" in families and not (self.ivh_levels or self.ivh_bin_width)
        scope_is_open = not self.aggregation and any(f.is_texture for f in families.values())
        is_open = self._learns_range or ivh_is_open or scope_is_open or self.families is None
        profiles = self.map(profile_of, images) if is_open else []
        self._learn_range(images, profiles)

        self.families_ = self._asked
        votes = [profile.is_measurable for profile in profiles]
        if self.families is None and not most_are(votes, images, "volumes with a spacing"):
            self.families_ = tuple(p for p, family in families.items() if not family.in_millimetres)

        votes = [profile.is_volume for profile in profiles]
        in_3d = scope_is_open and most_are(votes, images, "volumes")
        self.aggregation_ = self.aggregation or ("3D_avg" if in_3d else "2D_avg")

        self.ivh_levels_ = None if self.ivh_bin_width else self.ivh_levels
        votes = [profile.has_whole_units for profile in profiles]
        if ivh_is_open and not most_are(votes, images, "in whole units, like CT"):
            self.ivh_levels_ = _ARBITRARY_UNIT_LEVELS

    def feature_names(self) -> list[str]:
        return [name for prefix in self.families_ for name in self._names_of(prefix)]

    def _names_of(self, prefix: str) -> list[str]:
        family, (scope, _, directions) = all_families()[prefix], self.aggregation_.rpartition("_")
        ending = f"_{scope}" * family.is_texture + f"_{directions}" * family.has_directions
        return [tag + ending for tag in tags(prefix)]

    def _groups(self) -> Iterator[tuple[Feature, Sequence[str]]]:
        for prefix in self.families_:
            for tag, name in zip(tags(prefix), self._names_of(prefix), strict=True):
                yield all_families()[prefix].feature(tag), [name]

    def example(self) -> ExampleImage:
        in_mm = any(all_families()[prefix].in_millimetres for prefix in self.families_)
        needs_volume = in_mm or self.aggregation_.startswith("3D")
        return super().example() | (ExampleImage(ndim=3) if needs_volume else ExampleImage())

    def reach(self, image: Image) -> Array:
        asked = _named_families(self.families)
        if "loc" not in getattr(self, "families_", asked) or not is_measurable(image):
            return np.zeros(image.pixels.ndim)
        return np.ceil(sphere_reach(image))

    def _box_read(self, image: Image) -> Box | None:
        return None if "loc" in self.families_ else super()._box_read(image)

    def _prepared(self, region: Region) -> PreparedROI:
        bounds = self.intensity_range_ if self.ivh_range is None else self.ivh_range
        ivh = VolumeBins(self.ivh_levels_, self.ivh_bin_width, bounds)
        return PreparedROI(region, self._quantise, self.aggregation_, ivh)

    def measure(self, region: Region) -> Array:
        roi, families = self._prepared(region), all_families()
        prefixes = self.families_
        if not is_measurable(region.image) and any(families[p].in_millimetres for p in prefixes):
            note(
                UndefinedFeatureWarning,
                "Morphology and local intensity are NaN: they need a volume with a spacing.",
            )
            prefixes = tuple(p for p in prefixes if not families[p].in_millimetres)
        found = {prefix: _in_order(families[prefix].compute(roi), prefix) for prefix in prefixes}
        row = np.concatenate(
            [found[p] if p in found else [np.nan] * len(tags(p)) for p in self.families_]
        )
        if np.isnan(row).any():
            _note_undefined(found)
        return row


@declare()
class TextureExtractor(CatalogueExtractor):
    """The extractor of a family that bins intensities and looks at neighbours."""

    _: KW_ONLY
    aggregation: str | None = None
    levels: int = 32
    bin_width: float | None = None
    intensity_range: Any = "roi"


def _named_families(asked: str | Sequence[str] | None) -> tuple[str, ...]:
    """Return the prefixes of the families that the parameter `families` names."""
    families = all_families()
    meanings = {prefix: [prefix] for prefix in families}
    meanings |= {family.name: [prefix] for prefix, family in families.items()}
    meanings["texture"] = [prefix for prefix, family in families.items() if family.is_texture]
    names = check_options("all" if asked is None else asked, "families", meanings)
    return tuple(dict.fromkeys(prefix for name in names for prefix in meanings[name]))


def _in_order(found: Values, prefix: str) -> Array | Sequence[float]:
    if isinstance(found, dict):
        return [found[tag[len(prefix) + 1 :]] for tag in tags(prefix)]
    return found[: len(tags(prefix))]


def _note_undefined(found: dict[str, Array | Sequence[float]]) -> None:
    for prefix, values in found.items():
        if (undefined := np.isnan(values).nonzero()[0]).size:
            note(
                UndefinedFeatureWarning,
                f"Some '{prefix}' features are NaN, as {all_families()[prefix].why_undefined}.",
                f"{tags(prefix)[undefined[0]]} and {undefined.size - 1} more",
            )
