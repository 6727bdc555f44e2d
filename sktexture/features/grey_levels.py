"""What extractors share: one intensity range and unit for a cohort, and its grey levels."""

from numbers import Real
from typing import Any

import numpy as np

from sktexture.base.declaring import tags_of
from sktexture.base.extractor import Extractor
from sktexture.base.parameters import check_count, check_positive
from sktexture.base.transformer import ExampleImage
from sktexture.exceptions import UnitError
from sktexture.features.profiles import Profile, cohort_range, looks_hounsfield, profile_of
from sktexture.image import Array, Box, Image
from sktexture.image.loaded import case_name
from sktexture.kernels.region import Region
from sktexture.kernels.texture.levels import (
    MAX_TEXTURE_LEVELS,
    SINGLE_ERROR,
    Levels,
    quantise,
    rounding_error,
)

_UNIT_FIX = "Convert the whole cohort to one unit."


class RangeExtractor(Extractor):
    """An extractor with an `intensity_range`, which it can learn from the training ROIs."""

    intensity_range: Any
    intensity_range_: tuple[float, float] | None
    hounsfield_: bool | None
    _named_ranges: tuple[str | None, ...] = ("roi", "fit", "8bit")

    def check_params(self) -> None:
        check_range(self.intensity_range, "intensity_range", self._named_ranges)

    def learn(self, images: list[Image]) -> None:
        self._learn_range(images, self.map(profile_of, images) if self._learns_range else [])

    def example(self) -> ExampleImage:
        if self.intensity_range_ is None or not np.isfinite(self.intensity_range_).all():
            return ExampleImage()
        return ExampleImage(range=self.intensity_range_, hounsfield=self.hounsfield_)

    def extract(self, image: Image) -> Array:
        return self.measure(self._checked_region(image))

    def measure(self, region: Region) -> Array:
        """Return the features of an ROI that has been checked."""
        raise NotImplementedError

    def _box_read(self, image: Image) -> Box | None:
        return image.roi_box if tags_of(self).keeps_to_reach and image.outline is None else None

    @property
    def _learns_range(self) -> bool:
        return isinstance(self.intensity_range, str) and self.intensity_range != "roi"

    def _learn_range(self, images: list[Image], profiles: list[Profile]) -> None:
        given = self.intensity_range
        self.intensity_range_ = self.hounsfield_ = None
        if self._learns_range:
            units = [profile.hounsfield for profile in profiles]
            if True in units and False in units:
                ct, other = (case_name(k := units.index(u), images[k]) for u in (True, False))
                raise UnitError(f"{ct} is in Hounsfield units but {other} is not. {_UNIT_FIX}")
            self.hounsfield_ = next((unit for unit in units if unit is not None), None)
            low, high = self.intensity_range_ = cohort_range(profiles)
            is_8_bit = 2 * sum(profile.is_8_bit for profile in profiles) > len(profiles)
            if given == "8bit" and is_8_bit and low >= 0 and high <= 255:
                self.intensity_range_ = (0.0, 255.0)
        elif not (given is None or isinstance(given, str)):
            self.intensity_range_ = (float(given[0]), float(given[1]))

    def _checked_region(self, image: Image) -> Region:
        region = flattened_region(image)
        if not self._learns_range or self.intensity_range_ is None:
            return region
        if {self.hounsfield_, looks_hounsfield(region)} == {True, False}:
            was, now = ("", "not ") if self.hounsfield_ else ("not ", "")
            raise UnitError(
                f"it is {now}in Hounsfield units, but the training images were {was}in "
                f"Hounsfield units. {_UNIT_FIX}"
            )
        low, high = self.intensity_range_
        lowest, highest = 2 * low - high, 2 * high - low
        if region.low < lowest or region.high > highest:
            median = np.median(region.values)
            if not lowest <= median <= highest:
                raise UnitError(
                    f"the ROI's median, {median:g}, lies far outside the training range of "
                    f"{low:g} to {high:g}, so it seems to be in another unit. {_UNIT_FIX}"
                )
        return region


class GreyLevelExtractor(RangeExtractor):
    """An extractor that bins intensities into `levels`, or by `bin_width`."""

    levels: int
    bin_width: float | None
    _max_levels = MAX_TEXTURE_LEVELS

    def check_params(self) -> None:
        super().check_params()
        check_count(self.levels, "levels", 2)
        if self.levels > self._max_levels:
            raise ValueError(
                f"levels={self.levels} is over the limit of {self._max_levels}. Intensities are "
                "binned for you, so use fewer: 32 to 256 is usual."
            )
        if self.bin_width is not None:
            check_positive(self.bin_width, "bin_width")

    def _quantise(self, region: Region) -> Levels:
        return quantise(
            region, int(self.levels), self.bin_width, self.intensity_range_, self._max_levels
        )


def check_range(given: Any, name: str, named: tuple[str | None, ...]) -> None:
    """Refuse a parameter that is neither one of `named` nor (low, high)."""
    if given is None or isinstance(given, str):
        valid = given in named
    else:
        valid = np.shape(given) == (2,) and all(isinstance(end, Real) for end in given)
        valid = valid and float(given[0]) < float(given[1])
    if not valid:
        raise ValueError(
            f"{name} must be one of {list(named)} or (low, high) with low < high, not {given!r}."
        )


def flattened_region(image: Image) -> Region:
    """Return the ROI, made flat if its intensities differ only by rounding, which is no texture."""
    region = Region(image)
    span = region.high - region.low
    if 0 < span <= SINGLE_ERROR * abs(region.low) and span <= rounding_error(region):
        region.low = region.high = float(np.median(region.values))
        region.values = np.full(region.values.shape, region.low)
        region.pixels = np.full(region.pixels.shape, region.low)
    return region
