"""One look at an image: its content, size, brightness and kind."""

import hashlib
from typing import NamedTuple

import numpy as np

from sktexture.image import Image, as_volume
from sktexture.kernels.region import Region

# Arrays and NIfTI files do not state their unit. Only CT goes this far below zero.
_SURELY_HOUNSFIELD = -500


class Summary(NamedTuple):
    """What the checks and the controls of a study need to know of an image."""

    fingerprint: str  # of the pixel values, whatever their dtype, mask or file
    roi_pixels: int
    mean: float
    shape: tuple[int, ...]
    spacing: tuple[float, ...] | None
    slice_axis: int
    has_mask: bool
    hounsfield: bool | None
    eight_bit: bool
    modality: str | None
    patient_keys: tuple[str, ...] = ()


def summarise(image: Image) -> Summary:
    """Describe one loaded image, and refuse it if its ROI cannot be used."""
    region, pixels = Region(image), image.pixels
    content = hashlib.sha256(str(pixels.shape).encode())
    for plane in as_volume(pixels):
        content.update(plane.astype(np.float64, order="C").data)
    is_ct_by_value = image.hounsfield is None and region.low < _SURELY_HOUNSFIELD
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
    )
