"""Summarising an image's content, size, brightness and kind."""

import hashlib

import numpy as np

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
    content = hashlib.sha256(str(pixels.shape).encode())
    for plane in as_volume(pixels):
        content.update(plane.astype(np.float64, order="C").data)
    if image.rgb is not None:
        content.update(np.ascontiguousarray(image.rgb, np.float32).data)
    is_ct_by_value = image.hounsfield is None and _are_many(pixels < SURELY_HOUNSFIELD)
    has_negatives = pixels.dtype.kind in "if" and _are_many(pixels < 0)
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
    """Return them in any order. A step reads only those images that no earlier one has."""
    known = [image.summary if isinstance(image, LazyImage) else None for image in images]
    unknown = [image for image, summary in zip(images, known, strict=True) if not summary]
    return [*filter(None, known), *(step.map(summarise, unknown) if unknown else [])]


def _mean_colour(rgb: Array, region: Region) -> tuple[float, ...]:
    return tuple((rgb[region.box][region.inside].mean(axis=0) / region.image.white).tolist())


def _byte_scale(pixels: Array) -> bool | None:
    if pixels.dtype == np.uint8:
        return True
    are_fractions = pixels.dtype.kind == "f" and not _are_many(pixels > 1)
    return False if are_fractions or _are_many(pixels > 255) else None


def _are_many(marked: Array) -> bool:
    return bool(np.count_nonzero(marked) > max(_ODD_SHARE * marked.size, _ODD_PIXELS))
