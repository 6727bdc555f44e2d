"""What is known of an image after one reading."""

from typing import NamedTuple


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
    byte_scale: bool | None = None  # 8-bit; None for a wider type whose values would fit 8 bits
    has_negatives: bool = False
    unit: str | None = None
    is_colour: bool | None = False
    white: float | None = None
    mean_colour: tuple[float, ...] | None = None  # red, green and blue in the ROI, from 0 to 1
