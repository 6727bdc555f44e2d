"""Writing an image as a derived DICOM series."""

import io
import itertools
from collections.abc import Iterator
from contextlib import nullcontext
from datetime import datetime
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from sktexture._version import __version__
from sktexture.exceptions import ImageError
from sktexture.image import SAME_SIZE, Array, Geometry, Image
from sktexture.io.dicom import derived
from sktexture.io.dicom import frames as dicom
from sktexture.io.dicom.derived import decimal, item
from sktexture.io.dicom.planes import Frame, frames_of
from sktexture.io.dicom.references import OUR_DESCRIPTION
from sktexture.io.dicom.series import list_frames
from sktexture.io.disk.files import naming
from sktexture.io.geometry import LPS_AXES, reorient, volume_steps

# isort: split
from pydicom import Dataset, FileMetaDataset, config, uid

_SAME_PLACE = 0.01  # mm
_LONGEST_TEXT = 1024


@config.disable_value_validation()  # its warnings would quote the patient's details
def write_dicom(image: Image, path: Path, as_folder: bool) -> None:
    """Write one file, or fill a folder with a file per slice, in the acquired plane."""
    if image.pixels.ndim == 3 and as_folder and not image.spacing:
        raise ImageError("A DICOM series needs a spacing. Give one, or write a single .dcm file.")
    if not np.isfinite(image.pixels).all():
        raise ImageError("DICOM cannot hold NaN or infinity. Fill them in, or write NIfTI.")
    if image.rgb is not None:
        is_stack = image.pixels.ndim == 3 and not as_folder  # whose class has only 8 bits
        if not _fits(image.rgb, dtype := np.uint8 if is_stack else np.uint16):
            raise ImageError(
                f"This kind of DICOM file holds colours as whole numbers of 0 to "
                f"{np.iinfo(dtype).max}. Write it to a .tif file."
            )
    files = _encoded(image, as_folder)
    for number in itertools.count(1):
        with naming(f"the DICOM source {image.source}") if image.source else nullcontext():
            content = next(files, None)
        if content is None:
            return
        (path / f"{number:05}.dcm" if as_folder else path).write_bytes(content)


def _encoded(image: Image, as_folder: bool) -> Iterator[memoryview]:
    """Yield each file's bytes. A damaged header in the source can raise an error of any type."""
    frames = _source_frames(image)
    first = frames[0] if frames else None
    image = _sliced_like(image, first)
    is_volume = image.pixels.ndim == 3
    kind = derived.storage_class(image, first, _fits(image.pixels, np.uint16))
    if is_stack := is_volume and not as_folder:
        kind = derived.VOLUME
    if image.rgb is None:
        stored, scaling = _stored_values(image, kind)
        bits, padding_value = 16, _padding_value(stored, image.padding)
    else:
        kind = derived.COLOUR_VOLUME if kind == derived.VOLUME else uid.SecondaryCaptureImageStorage
        top = max(255, int(image.white or 0), int(image.rgb.max()))
        bits = 8 if is_stack else min(top.bit_length(), 16)
        stored, scaling, padding_value = image.rgb.astype("u1" if bits == 8 else "u2"), {}, None
    parts = stored if is_volume and as_folder else stored[None]
    positions = [_position(image, index) for index in range(len(parts))]
    sources, keeps_slices = _nearest(frames, positions)
    new_study, new_series, new_space = (uid.generate_uid(None) for _ in range(3))
    for index, (part, position, source) in enumerate(zip(parts, positions, sources, strict=True)):
        dataset = derived.inherited(source, image) if source else derived.blank(image, new_study)
        dataset.update(item(**scaling, SOPClassUID=kind, SeriesInstanceUID=new_series))
        if not keeps_slices or dataset.get("InstanceNumber") is None:
            dataset.InstanceNumber = index + 1
        if not keeps_slices:
            _describe_new_slice(dataset, image, index)
        if position is not None and not dataset.get("FrameOfReferenceUID"):
            dataset.FrameOfReferenceUID = new_space
        if not is_stack:
            dataset.update(item(**_placement(image, position), **_spacings(image, source)))
        else:
            dataset.update(_frame_groups(image))
        _set_pixels(dataset, part, bits, padding_value, image.rgb is not None)
        _mark_as_new(dataset, image)
        derived.complete(dataset, image, part)
        dataset.save_as(content := io.BytesIO(), enforce_file_format=True)
        yield content.getbuffer()


def _source_frames(image: Image) -> list[Frame]:
    if image.source is None:
        return []
    paths = [image.source / name for name in image.source_files]
    frames = [frame for path in paths for frame in frames_of(path, dicom.open_dicom(path))]
    return frames or list_frames(image.source)


def _describe_new_slice(dataset: Dataset, image: Image, index: int) -> None:
    """Correct what the source said of its own slice, for one that lies elsewhere."""
    dataset.pop("SliceLocation", None)
    if image.pixels.ndim == 3 and image.spacing:
        dataset.SliceThickness = decimal(image.spacing[0])
        if dataset.SOPClassUID == derived.PET:
            dataset.ImageIndex, dataset.NumberOfSlices = index + 1, len(image.pixels)


def _set_pixels(
    dataset: Dataset, stored: Array, bits: int, padding_value: int | None, is_rgb: bool
) -> None:
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    kind = "RGB" if is_rgb else "MONOCHROME2"
    dataset.set_pixel_data(stored, kind, bits, generate_instance_uid=False)
    if padding_value is not None:
        dataset.add_new(
            "PixelPaddingValue", "SS" if stored.dtype.kind == "i" else "US", padding_value
        )
    if stored.ndim == 3 + is_rgb and len(stored) > 1:
        dataset.FrameIncrementPointer = "PageNumberVector"
        dataset.PageNumberVector = list(range(1, len(stored) + 1))


def _mark_as_new(dataset: Dataset, image: Image) -> None:
    now = datetime.now()
    dataset.SOPInstanceUID = uid.generate_uid(None)
    dataset.ContentDate, dataset.ContentTime = f"{now:%Y%m%d}", f"{now:%H%M%S}"
    dataset.SeriesDescription = OUR_DESCRIPTION
    said = [f"sktexture {__version__}", "For research use only", *image.history]
    if earlier := dataset.get("DerivationDescription"):
        said.append(f"The source: {earlier.rstrip('.')}")
    dataset.DerivationDescription = f"{'. '.join(said)}."[:_LONGEST_TEXT]


def _frame_groups(image: Image) -> Dataset:
    """Return the placement of a volume that is written as one file."""
    if image.geometry is None or image.spacing is None:
        return Dataset()
    slices = [_placement(image, _position(image, k)) for k in range(len(image.pixels))]
    measures = item(
        PixelSpacing=[*map(decimal, image.spacing[1:])],
        SpacingBetweenSlices=decimal(image.spacing[0]),
        SliceThickness=decimal(image.spacing[0]),
    )
    orientation = item(ImageOrientationPatient=slices[0]["ImageOrientationPatient"])
    positions = [item(ImagePositionPatient=plane["ImagePositionPatient"]) for plane in slices]
    shared = item(PixelMeasuresSequence=[measures], PlaneOrientationSequence=[orientation])
    return item(
        SharedFunctionalGroupsSequence=[shared],
        PerFrameFunctionalGroupsSequence=[item(PlanePositionSequence=[p]) for p in positions],
    )


def _sliced_like(image: Image, source: Frame | None) -> Image:
    if image.pixels.ndim == 2 or image.spacing is None:
        return image
    if image.geometry is None:
        image = image.replace(geometry=Geometry((0.0, 0.0, 0.0), LPS_AXES))
    elif source is not None and source.is_placed:
        down, right = source.plane_steps() / np.array(source.spacing)[:, None]
        image = reorient(image, tuple(map(tuple, (np.cross(right, down), down, right))))
    return image.slices_first()


def _fits(pixels: Array, dtype: type[np.integer]) -> bool:
    limits = np.iinfo(dtype)
    if pixels.min() < limits.min or float(pixels.max()) > limits.max:
        return False
    return pixels.dtype.kind in "iu" or bool((pixels == pixels.round()).all())


def _stored_values(image: Image, kind: str) -> tuple[Array, dict[str, str]]:
    """Return 16-bit values and their rescale. Whole numbers are kept exactly where they fit."""
    pixels = image.pixels
    low, high = float(pixels.min()), float(pixels.max())
    dtype = np.int16 if low < 0 and kind != derived.VOLUME else np.uint16
    slope, intercept = 1.0, 0.0
    if not _fits(pixels, dtype):
        if kind == derived.PET:  # its intercept must be 0
            slope = float(decimal(max(-low, high) / (np.iinfo(dtype).max - 1)))
        else:
            # A power of two keeps whole numbers, such as the padding, exact.
            slope = float(decimal(2.0 ** np.ceil(np.log2((high - low) / 65534 or 1))))
            intercept, dtype = float(decimal(np.floor(low / slope) * slope)), np.uint16
    stored = np.subtract(pixels, intercept, dtype=np.float64)
    stored = np.rint(stored / slope).clip(np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)
    scaling = {
        "RescaleSlope": decimal(slope).removesuffix(".0"),
        "RescaleIntercept": decimal(intercept).removesuffix(".0"),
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


def _nearest(frames: list[Frame], positions: list[Array | None]) -> tuple[list[Frame | None], bool]:
    """Return each slice's source, and whether each is a file of its own at the same place."""
    if not frames:
        return [None] * len(positions), False
    if positions[0] is None or not all(frame.is_placed for frame in frames):
        return [frames[0]] * len(positions), len(positions) == 1
    down, right = frames[0].plane_steps()
    normal = np.cross(down, right) / np.linalg.norm(np.cross(down, right))
    heights = np.array([frame.position for frame in frames]) @ normal
    distances, nearest = KDTree(heights[:, None]).query((np.array(positions) @ normal)[:, None])
    n_files = len({frames[k].path for k in nearest})
    is_same = n_files == len(positions) and distances.max() < _SAME_PLACE
    return [frames[k] for k in nearest], is_same


def _placement(image: Image, position: Array | None) -> dict[str, list[str]]:
    if image.geometry is None or position is None:
        return {}
    *_, down, right = image.geometry.directions
    return {
        "ImageOrientationPatient": list(map(decimal, (*right, *down))),
        "ImagePositionPatient": list(map(decimal, position)),
    }


def _spacings(image: Image, source: Frame | None) -> dict[str, list[str]]:
    """Return the spacing in the patient and at the detector, of which the source may have both."""
    if image.spacing is None:
        return {}
    spacing = np.array(image.spacing[-2:])
    at_detector = image.spacing_source == "ImagerPixelSpacing"
    sizes = {"ImagerPixelSpacing" if at_detector else "PixelSpacing": spacing}
    if source and source.spacing:
        detector = dicom.numbers(source.dataset, "ImagerPixelSpacing", 2)
        if detector and not at_detector:
            growth = spacing / source.spacing
            is_same = np.allclose(growth, 1, rtol=SAME_SIZE)
            sizes["ImagerPixelSpacing"] = np.multiply(detector, 1 if is_same else growth)
    return {keyword: list(map(decimal, pair)) for keyword, pair in sizes.items()}
