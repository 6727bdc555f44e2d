"""One look at every image of a study: its content, size, brightness and kind."""

import hashlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sktexture.core.cache import cached
from sktexture.core.parallel import map_images
from sktexture.features.grey_levels import looks_hounsfield
from sktexture.image import Array, Image
from sktexture.kernels.region import Region, as_volume


class Summary(NamedTuple):
    """What the controls, and the choice of a pipeline, need to know of an image."""

    fingerprint: str  # of the pixel values, whatever their dtype, mask or file
    roi_pixels: int
    mean: float
    ndim: int
    spacing: tuple[float, ...] | None
    hounsfield: bool | None
    eight_bit: bool


def summarise(image: Image) -> Summary:
    """Describe one loaded image, and refuse it if its ROI cannot be used."""
    region, pixels = Region(image), image.pixels
    content = hashlib.sha256(str(pixels.shape).encode())
    for plane in as_volume(pixels):
        content.update(plane.astype(np.float64, order="C").data)
    return Summary(
        content.hexdigest(),
        region.values.size,
        float(region.values.mean()),
        pixels.ndim,
        image.spacing,
        looks_hounsfield(region),
        pixels.dtype == np.uint8,
    )


def cached_summarise() -> Callable[[Image], Summary]:
    """Return `summarise` for images on disk too, through the default cache."""
    return cached(summarise, "summarise", None)


def survey(images: list[Image], n_jobs: int | None, verbose: bool) -> list[Summary]:
    """Describe every image."""
    return map_images(
        cached_summarise(), images, n_jobs=n_jobs, progress="Checking" if verbose else None
    )


def size_and_mean(summaries: list[Summary]) -> Array:
    """Return the baseline's two features. Size is in mm if every image has a spacing."""
    in_mm = all(summary.spacing for summary in summaries)
    sizes = [s.roi_pixels * (np.prod(s.spacing or 1) if in_mm else 1) for s in summaries]
    return np.column_stack([np.log(sizes), [summary.mean for summary in summaries]])
