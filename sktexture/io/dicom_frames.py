"""One DICOM file: opening it, and the real values, spacing and position of its frames."""

from pathlib import Path
from typing import Any

import pydicom
from pydicom import Dataset
from pydicom.pixels import apply_modality_lut

from sktexture.exceptions import ReadError
from sktexture.image import Array


def open_dicom(path: Path) -> Dataset:
    """Read a DICOM file."""
    return pydicom.dcmread(path)


def frame_item(dataset: Dataset, frame: int, sequence: str) -> Dataset:
    """Return where a frame's attributes are: its own group, the shared one, or the top level."""
    for groups, index in (
        ("PerFrameFunctionalGroupsSequence", frame),
        ("SharedFunctionalGroupsSequence", 0),
    ):
        items = dataset.get(groups)
        if items and index < len(items) and items[index].get(sequence):
            return items[index].get(sequence)[0]
    return dataset


def is_hounsfield(dataset: Dataset) -> bool:
    """Whether the real values are Hounsfield units."""
    return dataset.get("Modality") == "CT"


def pixel_spacing(dataset: Dataset, frame: int) -> tuple[Any, str | None]:
    """Return the (row, column) spacing."""
    return dataset.get("PixelSpacing"), None


def real_values(dataset: Dataset, stored: Array, frame: int) -> tuple[Array, Array | None]:
    """Rescale a frame."""
    if dataset.get("PhotometricInterpretation") == "MONOCHROME1":
        stored = 2**dataset.BitsStored - 1 - stored.astype(float)
    if stored.ndim != 2:
        raise ReadError("only single grey images are read.")
    pixels = apply_modality_lut(stored.astype(float), dataset)
    padding = pixels == pixels.min() if is_hounsfield(dataset) and pixels.min() < -1024 else None
    return pixels, padding
