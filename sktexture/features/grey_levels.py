"""What extractors share: one intensity range and unit for a cohort, and its grey levels."""

from numbers import Real
from typing import Any

import numpy as np

from sktexture.core.inputs import case_name
from sktexture.core.parameters import check_count, check_positive
from sktexture.core.steps import Extractor
from sktexture.exceptions import UnitError
from sktexture.image import Array, Image
from sktexture.kernels.region import Region
from sktexture.kernels.texture.levels import MAX_TEXTURE_LEVELS, Levels, quantise

# Arrays and NIfTI files do not state their unit. Only CT goes this far below zero.
_SURELY_HOUNSFIELD = -500
_UNIT_FIX = "Convert the whole cohort to one unit."


class RangeExtractor(Extractor):
    """An extractor with an `intensity_range`, which it can learn from the training ROIs."""

    intensity_range: Any
    _named_ranges: tuple[str | None, ...] = ("roi", "fit")

    def check_params(self) -> None:
        check_range(self.intensity_range, "intensity_range", self._named_ranges)

    def learn(self, images: list[Image]) -> None:
        given = self.intensity_range
        self.intensity_range_: tuple[float, float] | None = None
        self._learned_range, self._hounsfield = isinstance(given, str) and given == "fit", None
        if self._learned_range:
            lows, highs, units = zip(*self.map(_range_and_unit, images), strict=True)
            if True in units and False in units:
                ct, other = (case_name(k := units.index(u), images[k]) for u in (True, False))
                raise UnitError(f"{ct} is in Hounsfield units but {other} is not. {_UNIT_FIX}")
            self.intensity_range_ = (min(lows), max(highs))
            self._hounsfield = next((unit for unit in units if unit is not None), None)
        elif not (given is None or isinstance(given, str)):
            self.intensity_range_ = (float(given[0]), float(given[1]))

    def extract(self, image: Image) -> Array:
        return self.measure(self._checked_region(image))

    def measure(self, region: Region) -> Array:
        """Return the features of an ROI that has been checked."""
        raise NotImplementedError

    def _checked_region(self, image: Image) -> Region:
        region = Region(image)
        if not self._learned_range or self.intensity_range_ is None:
            return region
        if {self._hounsfield, looks_hounsfield(region)} == {True, False}:
            was, now = ("", "not ") if self._hounsfield else ("not ", "")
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
        valid = valid and 0 < float(given[1]) - float(given[0]) < np.inf
    if not valid:
        raise ValueError(
            f"{name} must be one of {list(named)} or (low, high) with low < high, not {given!r}."
        )


def _range_and_unit(image: Image) -> tuple[float, float, bool | None]:
    region = Region(image)
    return region.low, region.high, looks_hounsfield(region)


def looks_hounsfield(region: Region) -> bool | None:
    """Whether an ROI is in Hounsfield units, by its file or its values; None if neither tells."""
    stated = region.image.hounsfield
    return True if stated is None and region.low < _SURELY_HOUNSFIELD else stated
