"""Writing an image as a derived DICOM series."""

import copy
import math
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from sktexture._version import __version__
from sktexture.exceptions import ImageError
from sktexture.image import Array, Image
from sktexture.io.dicom import frames as dicom
from sktexture.io.dicom.series import Frame, list_frames
from sktexture.io.files import naming
from sktexture.io.geometry import LPS_AXES, placed, reorient, volume_steps

# isort: split
from pydicom import Dataset, FileMetaDataset, config, uid, valuerep

_STORAGE = {
    "CT": uid.CTImageStorage,
    "MR": uid.MRImageStorage,
    "CR": uid.ComputedRadiographyImageStorage,
    "DX": uid.DigitalXRayImageStorageForPresentation,
    "PT": uid.PositronEmissionTomographyImageStorage,
}
# Groups that describe the patient, study, equipment and acquisition, and not the old pixels.
_KEPT_GROUPS = (0x0008, 0x0010, 0x0012, 0x0018, 0x0020, 0x0032, 0x0054)
_OUTDATED = [
    "DimensionIndexSequence",
    "DimensionOrganizationSequence",
    "DimensionOrganizationType",
    "ImagePositionPatient",
    "ImageOrientationPatient",
    "SliceLocation",
    "SpacingBetweenSlices",
    "ImagerPixelSpacing",
    "SourceImageSequence",
]
_STILL_TRUE = ("BurnedInAnnotation", "LossyImageCompression")
_WINDOW = ("WindowCenter", "WindowWidth")


@config.disable_value_validation()  # its warnings would quote the patient's details
def write_dicom(image: Image, path: Path, as_folder: bool) -> None:
    """Write one file, or a folder with a file per slice, in the acquired plane."""
    if image.pixels.ndim == 3 and as_folder and not image.spacing:
        raise ImageError("A DICOM series needs a spacing. Give one, or write a single .dcm file.")
    if not np.isfinite(image.pixels).all():
        raise ImageError("DICOM cannot hold NaN or infinity. Fill them in, or write NIfTI.")
    frames = []
    if image.source is not None:
        with naming(f"the DICOM source {image.source}"):
            frames = list_frames(image.source)
    image = _sliced_like(image, frames[0] if frames else None)
    stored, scaling = _stored_values(image)
    padding_value = _padding_value(stored, image.padding)
    new_study, new_series, new_space = (uid.generate_uid(None) for _ in range(3))
    if as_folder:
        path.mkdir()
    for index, part in enumerate(stored if as_folder and stored.ndim == 3 else [stored]):
        position = _position(image, index)
        source = _nearest(frames, position)
        dataset: Any = _derived_from(source) if source else _blank(image, new_study)
        dataset.update(scaling | {"SeriesInstanceUID": new_series, "InstanceNumber": index + 1})
        if position is not None and not dataset.get("FrameOfReferenceUID"):
            dataset.FrameOfReferenceUID = new_space
        dataset.update(_placement(image, position) if part.ndim == 2 else _frame_groups(image))
        _set_pixels(dataset, part, padding_value)
        name = path / f"{index + 1:05}.dcm" if as_folder else path
        dataset.save_as(name, enforce_file_format=True)


def _set_pixels(dataset: Any, stored: Array, padding_value: int | None) -> None:
    """Add the pixels, and mark the dataset as a new, derived image."""
    dataset.SOPClassUID = (
        _STORAGE.get(dataset.get("Modality"), uid.SecondaryCaptureImageStorage)
        if stored.ndim == 2
        else uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage
    )
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    dataset.set_pixel_data(stored, "MONOCHROME2", 16, generate_instance_uid=False)
    if padding_value is not None:
        dataset.add_new(
            "PixelPaddingValue", "SS" if stored.dtype.kind == "i" else "US", padding_value
        )
    now = datetime.now()
    dataset.SOPInstanceUID = uid.generate_uid(None)
    dataset.ContentDate, dataset.ContentTime = f"{now:%Y%m%d}", f"{now:%H%M%S}"
    dataset.SeriesDescription = "Derived by sktexture"
    dataset.DerivationDescription = f"sktexture {__version__}. For research use only."
    kind = np.ravel(dataset.get("ImageType", []))[2:3].tolist()
    dataset.ImageType = ["DERIVED", "SECONDARY", *kind]


def _frame_groups(image: Image) -> dict[str, Any]:
    """Return the placement of a volume that is written as one file."""
    if image.geometry is None or image.spacing is None:
        return {}
    slices = [_placement(image, _position(image, k)) for k in range(len(image.pixels))]
    measures = _item(
        PixelSpacing=[*map(_decimal, image.spacing[1:])],
        SpacingBetweenSlices=_decimal(image.spacing[0]),
    )
    orientation = _item(ImageOrientationPatient=slices[0]["ImageOrientationPatient"])
    positions = [_item(ImagePositionPatient=own["ImagePositionPatient"]) for own in slices]
    shared = _item(PixelMeasuresSequence=[measures], PlaneOrientationSequence=[orientation])
    return {
        "SharedFunctionalGroupsSequence": [shared],
        "PerFrameFunctionalGroupsSequence": [_item(PlanePositionSequence=[p]) for p in positions],
    }


def _item(**attributes: Any) -> Dataset:
    dataset: Any = Dataset()
    dataset.update(attributes)
    return dataset


def _sliced_like(image: Image, source: Frame | None) -> Image:
    if image.pixels.ndim == 2 or image.spacing is None:
        return image
    if image.geometry is None:
        steps = np.array(LPS_AXES) * np.array(image.spacing)[:, None]
        image = image.replace(geometry=placed(image.pixels, np.zeros(3), steps).image.geometry)
    elif source is not None and source.is_placed:
        down, right = source.plane_steps() / np.array(source.spacing)[:, None]
        image = reorient(image, tuple(map(tuple, (np.cross(right, down), down, right))))
    return image.slices_first()


def _stored_values(image: Image) -> tuple[Array, dict[str, Any]]:
    """Return 16-bit values and their rescale. Whole numbers are kept exactly where they fit."""
    pixels = image.pixels
    low, high = float(pixels.min()), float(pixels.max())
    whole = pixels.dtype.kind in "iu" or (pixels == pixels.round()).all()
    slope, intercept, dtype = 1.0, 0.0, np.int16 if low < 0 else np.uint16
    if not (whole and np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max):
        # A power of two keeps whole numbers, such as the padding, exact.
        slope = float(_decimal(2.0 ** np.ceil(np.log2((high - low) / 65534 or 1))))
        intercept, dtype = float(_decimal(np.floor(low / slope) * slope)), np.uint16
    stored = np.subtract(pixels, intercept, dtype=np.float64)
    stored = np.rint(stored / slope).clip(np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)
    scaling = {
        "RescaleSlope": _decimal(slope),
        "RescaleIntercept": _decimal(intercept),
        "RescaleType": "HU" if image.hounsfield else "US",
    }
    return stored, scaling


def _padding_value(stored: Array, padding: Array | None) -> int | None:
    """Return the stored value that marks the padding and nothing else, if there is one."""
    if padding is None or not padding.any():
        return None
    value = int(stored[padding][0])
    return value if np.array_equal(stored == value, padding) else None


def _position(image: Image, index: int) -> Array | None:
    return (
        None if image.geometry is None else image.geometry.origin + index * volume_steps(image)[0]
    )


def _nearest(frames: list[Frame], position: Array | None) -> Frame | None:
    if position is None or not all(frame.is_placed for frame in frames):
        return frames[0] if frames else None
    return min(frames, key=lambda frame: math.dist(frame.position or (), position), default=None)


def _derived_from(source: Frame) -> Dataset:
    old, dataset = source.dataset, Dataset()
    for tag in old.keys():  # noqa: SIM118  (iterating a dataset would read its pixels)
        if tag.group in _KEPT_GROUPS and tag.element:
            dataset[tag] = copy.deepcopy(old[tag])
    for keyword in _OUTDATED:
        dataset.pop(keyword, None)
    for keyword in _STILL_TRUE + (() if dicom.is_inverted(old) else _WINDOW):
        if keyword in old:
            dataset[keyword] = old[keyword]
    reference = Dataset()
    reference.ReferencedSOPClassUID = old.get("SOPClassUID")
    reference.ReferencedSOPInstanceUID = old.get("SOPInstanceUID")
    dataset.SourceImageSequence = [reference]
    dataset.SeriesNumber = (int(old.get("SeriesNumber") or 0) + 1000) % 2**31
    return dataset


def _blank(image: Image, study: str) -> Dataset:
    dataset = Dataset()
    dataset.Modality = "CT" if image.hounsfield else "OT"
    dataset.StudyInstanceUID, dataset.SeriesNumber = study, 1
    dataset.PatientName = dataset.PatientID = ""
    return dataset


def _placement(image: Image, position: Array | None) -> dict[str, Any]:
    if image.spacing is None:
        return {}
    tags: dict[str, Any] = {
        image.spacing_source or "PixelSpacing": list(map(_decimal, image.spacing[-2:]))
    }
    if image.geometry is not None and position is not None:
        *_, down, right = image.geometry.directions
        tags["ImageOrientationPatient"] = list(map(_decimal, (*right, *down)))
        tags["ImagePositionPatient"] = list(map(_decimal, position))
    return tags


def _decimal(number: float) -> str:
    return valuerep.format_number_as_ds(float(number))
