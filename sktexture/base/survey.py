"""Summarising an image's content, size, brightness and kind."""

from itertools import accumulate

import numpy as np
import xxhash

from sktexture.base.declaring import tags_of
from sktexture.base.transformer import PerImageTransformer
from sktexture.image import Array, Image, LazyImage, as_volume
from sktexture.image.summary import Summary
from sktexture.kernels.region import Region

# Arrays and NIfTI files do not state their unit. Only CT goes this far below zero.
SURELY_HOUNSFIELD = -500
_ODD_SHARE, _ODD_PIXELS = 0.01, 4  # so few of an image's pixels say nothing of its scale


def summarise(image: Image) -> Summary:
    """Describe one loaded image, and refuse it if its ROI cannot be used."""
    region, pixels = Region(image), image.pixels
    content = xxhash.xxh3_128(str(pixels.shape).encode())
    for plane in as_volume(pixels):
        content.update(plane.astype(np.float64, order="C").data)
    if image.rgb is not None:
        content.update(np.ascontiguousarray(image.rgb, np.float32).data)
    is_ct_by_value = image.hounsfield is None and _are_many(pixels, np.less, SURELY_HOUNSFIELD)
    has_negatives = pixels.dtype.kind in "if" and _are_many(pixels, np.less, 0)
    return Summary(
        fingerprint=content.hexdigest(),
        roi_pixels=region.values.size,
        mean=float(region.values.mean()),
        shape=pixels.shape,
        spacing=image.spacing,
        slice_axis=image.slice_axis,
        has_mask=image.mask is not None,
        hounsfield=True if is_ct_by_value else image.hounsfield,
        eight_bit=pixels.dtype == np.uint8,
        modality=image.modality,
        patient_keys=image.patient_keys,
        byte_scale=False if has_negatives else _byte_scale(pixels),
        has_negatives=has_negatives,
        unit=image.unit,
        is_colour=image.is_colour,
        white=image.white,
        mean_colour=None if image.rgb is None else _mean_colour(image.rgb, region),
    )


def summaries_of(step: PerImageTransformer, images: list[Image]) -> list[Summary]:
    """Return them in any order. A step reads only those images that no earlier one has.

    Unless it declares that it learns from whole images, they may tell of the part near the ROI.
    """
    known = [image.summary if isinstance(image, LazyImage) else None for image in images]
    unknown = [image for image, summary in zip(images, known, strict=True) if not summary]
    if not unknown:
        return [*filter(None, known)]
    if tags_of(step).learns_from_whole:
        return [*filter(None, known), *step.map(summarise, unknown, _everywhere)]
    return [*filter(None, known), *step.map(_summarise_part, unknown)]


def _summarise_part(image: Image) -> Summary:
    return summarise(image)  # under another name, so that the cache keeps the two apart


def _everywhere(image: Image) -> float:
    return np.inf


def _mean_colour(rgb: Array, region: Region) -> tuple[float, ...]:
    return tuple((rgb[region.box][region.inside].mean(axis=0) / region.image.white).tolist())


def _byte_scale(pixels: Array) -> bool | None:
    if pixels.dtype == np.uint8:
        return True
    are_fractions = pixels.dtype.kind == "f" and not _are_many(pixels, np.greater, 1)
    return False if are_fractions or _are_many(pixels, np.greater, 255) else None


def _are_many(pixels: Array, compare: np.ufunc, value: int) -> bool:
    counts = accumulate(np.count_nonzero(compare(plane, value)) for plane in as_volume(pixels))
    return any(count > max(_ODD_SHARE * pixels.size, _ODD_PIXELS) for count in counts)
