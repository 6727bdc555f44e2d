"""What extractors learn from: a few facts about each training ROI, from one reading of it."""

from typing import NamedTuple

import numpy as np

from sktexture.base.survey import SURELY_HOUNSFIELD
from sktexture.exceptions import SktextureWarning
from sktexture.execution.recording import warn
from sktexture.image import Array, Image
from sktexture.image.loaded import case_name
from sktexture.kernels.region import Region

# At each end of a range, this share of an ROI's pixels, and of a cohort's cases, may be odd.
_ODD_PIXELS = 0.005
_ODD_CASES = 0.1
_FENCE = 0.5  # how far an extreme may lie beyond the rest, as a share of their range


class Profile(NamedTuple):
    """One ROI. Its ends are those of all pixels, of all but outliers, and of the bulk."""

    lows: tuple[float, float, float]
    highs: tuple[float, float, float]
    hounsfield: bool | None
    is_8_bit: bool
    has_whole_units: bool
    is_volume: bool
    is_measurable: bool


def profile_of(image: Image) -> Profile:
    """Describe a loaded image's ROI."""
    region = Region(image)
    values = region.values
    (low, high), bulk = ends_without_outliers(values)
    is_whole = image.pixels.dtype.kind != "f" or bool((values == values.round()).all())
    is_byte = image.pixels.dtype == np.uint8
    # A copy in another dtype, or a resampled picture, is still on the scale of 8 bits.
    on_byte_scale = region.low >= 0 and 1 < region.high <= 255 and not image.hounsfield
    is_arbitrary = image.modality not in (None, "CT") or (image.hounsfield is False and not is_byte)
    return Profile(
        lows=(region.low, low, bulk[0]),
        highs=(region.high, high, bulk[1]),
        hounsfield=looks_hounsfield(region),
        is_8_bit=is_byte or (on_byte_scale and (is_whole or image.hounsfield is False)),
        has_whole_units=is_whole and not is_arbitrary,
        is_volume=image.pixels.ndim == 3,
        is_measurable=is_measurable(image),
    )


def ends_without_outliers(
    values: Array, least_odd: int = 0
) -> tuple[tuple[float, float], tuple[float, float]]:
    """Return the extremes of all values but those far from the bulk, and those of the bulk."""
    odd = max(round(_ODD_PIXELS * values.size), least_odd)
    lowest = np.partition(values, odd)[: odd + 1]
    highest = np.partition(values, -1 - odd)[-1 - odd :]
    bulk = float(lowest[-1]), float(highest[0])
    return _extremes_near(bulk, lowest, highest), bulk


def is_measurable(image: Image) -> bool:
    """Whether an image has sizes in mm along three axes."""
    return image.pixels.ndim == 3 and image.spacing is not None


def looks_hounsfield(region: Region) -> bool | None:
    """Whether an ROI is in Hounsfield units, by its file or its values; None if neither tells."""
    stated = region.image.hounsfield
    return True if stated is None and region.low < SURELY_HOUNSFIELD else stated


def cohort_range(profiles: list[Profile]) -> tuple[float, float]:
    """Return the extremes of all ROIs, less those that lie far beyond the rest.

    Unlike a percentile, an extreme is the same in most folds, so they share cached features.
    """
    lows, highs = np.array([p.lows for p in profiles]), np.array([p.highs for p in profiles])
    odd = int(_ODD_CASES * len(profiles) + 0.5)
    return _extremes_near((np.sort(lows[:, -1])[odd], np.sort(highs[:, -1])[-1 - odd]), lows, highs)


def _extremes_near(bulk: tuple[float, float], lows: Array, highs: Array) -> tuple[float, float]:
    low, high = bulk
    margin = _FENCE * (high - low) or np.inf
    return float(lows[lows >= low - margin].min()), float(highs[highs <= high + margin].max())


def most_are(votes: list[bool], images: list[Image], what: str) -> bool:
    """Return whether over half of the images are `what`. If they differ, name the fewer."""
    answer = 2 * sum(votes) > len(votes)
    if odd := [k for k, vote in enumerate(votes) if vote != answer]:
        named = ", ".join(case_name(k, images[k]) for k in odd[:5])
        topic = (
            f"Only some training images are {what}. The defaults suit those that "
            f"{'are' if answer else 'are not'}; check the others."
        )
        share, names = f"{len(odd)} of {len(votes)}", [images[k].name for k in odd[:5]]
        warn(SktextureWarning.of(topic, f"({share}: {named})").naming(names, f"{topic} ({share})"))
    return answer
