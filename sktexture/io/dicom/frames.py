"""One DICOM file: opening it, decoding it, and the real values and spacing of its frames."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from sktexture.exceptions import ReadError, SizeLimitError
from sktexture.image import Array, check_size
from sktexture.io.formats.stored import too_short
from sktexture.io.formats.suffixes import named_format

try:
    import pydicom
except AttributeError as error:
    raise ImportError(
        "pydicom cannot be imported. python-gdcm causes this when a folder or module named 'dl' "
        "or 'DLFCN' is on the import path, the working directory included. Rename it."
    ) from error
from pydicom import Dataset, encaps, pixels, uid
from pydicom.multival import MultiValue
from pydicom.pixels.utils import get_expected_length

MAX_FRAMES = 50_000
PIXEL_TAGS = (0x7FE00010, 0x7FE00008, 0x7FE00009)
UNDEFINED_LENGTH = 0xFFFFFFFF

_ULTRASOUND_REGIONS = "SequenceOfUltrasoundRegions"
_CENTIMETRES, _TWO_DIMENSIONAL = 3, 1  # codes of an ultrasound region
_SYNTAX_OF = {
    (True, True): uid.ImplicitVRLittleEndian,
    (False, True): uid.ExplicitVRLittleEndian,
    (False, False): uid.ExplicitVRBigEndian,
}
_JPEG_FAMILY = {
    *uid.JPEGTransferSyntaxes,
    *uid.JPEGLSTransferSyntaxes,
    *uid.JPEG2000TransferSyntaxes,
}
_NEED_GDCM = {uid.JPEGLossless, uid.JPEGLosslessSV1, *uid.JPEGLSTransferSyntaxes}


def seems_damaged(path: Path, start: bytes) -> bool:
    """Whether a file that does not start as DICOM is named so, or has no ending and is blank."""
    return named_format(path) == "dicom" or not (path.suffix or any(start))


def open_dicom(path: Path) -> Dataset:
    """Read a file's header. Its pixels stay on disk until they are decoded."""
    try:
        dataset = pydicom.dcmread(path, defer_size=4096, force=True)
    except MemoryError:  # pydicom reserves the length that an element claims, up to 4 GB
        raise ReadError("its header is damaged, or too large for memory. Copy it again.") from None
    if "TransferSyntaxUID" not in dataset.file_meta:
        dataset.file_meta.TransferSyntaxUID = _SYNTAX_OF[dataset.original_encoding]  # type: ignore[index]
    # pydicom reads a file that is cut short without complaint, and would drop contours or pixels.
    last: Any = dataset.get_item(max(dataset.keys()), keep_deferred=True) if dataset else None
    if last is not None and last.is_raw and last.length != UNDEFINED_LENGTH:
        deflated = dataset.file_meta.TransferSyntaxUID == uid.DeflatedExplicitVRLittleEndian
        if not deflated and last.value_tell + last.length > path.stat().st_size:
            raise ReadError("it is truncated. Copy it again.")
    return dataset


def has_pixels(dataset: Dataset) -> bool:
    """Whether the file holds pixel data."""
    return any(tag in dataset for tag in PIXEL_TAGS)


def is_grey(dataset: Dataset) -> bool:
    """Whether each pixel is one value, and no colour."""
    return text(dataset, "PhotometricInterpretation").startswith("MONO") and (
        dataset.get("SamplesPerPixel") == 1
    )


def should_have_pixels(dataset: Dataset) -> bool:
    """Whether the file is meant to be an image. One that is cut short may not even say."""
    kind = dataset.file_meta.get("MediaStorageSOPClassUID") or dataset.get("SOPClassUID")
    return has_pixels(dataset) or not kind or "Image Storage" in kind.name


def frames_shape(dataset: Dataset) -> tuple[int, int, int]:
    """Return (frames, rows, columns), checked against the size limit and the bytes present."""
    if not has_pixels(dataset) or not dataset.get("Rows") or not dataset.get("Columns"):
        if should_have_pixels(dataset):
            raise ReadError(
                "it has no pixel data: it is truncated, or only a header. Copy it again."
            )
        raise ReadError(
            "it is a DICOM object that holds no image. If it is an RTSTRUCT, pass it as the mask."
        )
    shape = (int(dataset.get("NumberOfFrames") or 1), dataset.Rows, dataset.Columns)
    if not 0 < shape[0] <= MAX_FRAMES:
        raise SizeLimitError(
            f"it claims {shape[0]:,} frames, where the limit is 1 to {MAX_FRAMES:,}. "
            "Export fewer frames to a file."
        )
    check_size(shape)
    element = dataset.get_item(PIXEL_TAGS[0], keep_deferred=True)
    if 8 * getattr(element, "length", UNDEFINED_LENGTH) < shape[0] * shape[1] * shape[2]:
        raise too_short(shape)
    return shape


@contextmanager
def _letting_go(dataset: Dataset) -> Iterator[None]:
    """Forget the bytes of the pixels afterwards. They are read from the file again if need be."""
    unread = {
        tag: dataset.get_item(tag, keep_deferred=True) for tag in PIXEL_TAGS if tag in dataset
    }
    yield
    for tag, element in unread.items():
        dataset[tag] = element


def pixel_layout(dataset: Dataset) -> str:
    """Describe how the pixels are packed: their encoding, their bits, and any stated length."""
    length = getattr(dataset.get_item(PIXEL_TAGS[0], keep_deferred=True), "length", None)
    bits = [dataset.get(key) for key in ("BitsAllocated", "BitsStored", "PixelRepresentation")]
    return repr((dataset.file_meta.TransferSyntaxUID, bits, length))


def check_pixels(dataset: Dataset) -> None:
    """Refuse a file whose pixels are cut short or need another decoder, without decoding them."""
    shape, syntax = frames_shape(dataset), dataset.file_meta.TransferSyntaxUID
    if syntax in _JPEG_FAMILY:
        if syntax in _NEED_GDCM and not pixels.get_decoder(syntax).is_available:
            raise ReadError(f"{syntax.name} needs a decoder. Run: pip install python-gdcm")
        if syntax == uid.JPEGExtended12Bit and dataset.BitsStored > 8 and not find_spec("libjpeg"):
            raise ReadError(
                "12-bit lossy JPEG needs a decoder under the GPL. "
                "Run: pip install pylibjpeg pylibjpeg-libjpeg"
            )
        with _letting_go(dataset):
            data = dataset.PixelData
        for frame in encaps.generate_frames(data, number_of_frames=shape[0]):
            if b"\xff\xd9" not in frame[-16:]:  # some decoders would make up the missing pixels
                raise ReadError("its compressed pixel data is truncated. Copy it again.")
    elif syntax in uid.UncompressedTransferSyntaxes:
        with _letting_go(dataset):
            n_bytes = sum(len(dataset[tag].value or b"") for tag in PIXEL_TAGS if tag in dataset)
        if n_bytes < get_expected_length(dataset):
            raise too_short(shape)


def decode(dataset: Dataset) -> Array:
    """Return the values as (frames, rows, columns) and any colours, and let go of the bytes."""
    with _letting_go(dataset):
        for tag in PIXEL_TAGS:
            dataset.get(tag)  # reads the bytes, once for the check and the decoder
        check_pixels(dataset)
        shape, stored = frames_shape(dataset), pixels.pixel_array(dataset)
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        shown = pixels.apply_color_lut(stored, dataset)
        table = pixels.apply_color_lut(np.arange(256, dtype=np.uint8), dataset)
        if stored.itemsize == 1 and table.max() >= 2**15:  # its 16 bits add no grey levels
            shown = (shown >> 8).astype(np.uint8)
        return shown[..., :3].reshape(*shape, 3)
    if dataset.SamplesPerPixel > 1:
        if _is_luma_and_chroma(stored):
            stored = pixels.convert_color_space(stored, "YBR_FULL", "RGB")
        return stored[..., :3].reshape(*shape, 3)
    return stored.reshape(shape)


def _is_luma_and_chroma(colours: Array) -> bool:
    """Whether "RGB" is really YBR, as after careless unpacking: grey then has two flat channels."""
    sample = colours.reshape(-1, colours.shape[-1])[:: colours.size // 100_000 + 1].astype(int)
    is_neutral = (np.abs(sample[:, 1:] - 128) <= 2).all(axis=1)
    return colours.dtype == np.uint8 and is_neutral.mean() > 0.9 and sample[is_neutral, 0].std() > 3


def frame_item(dataset: Dataset, frame: int, sequence: str) -> Dataset:
    """Return where a frame's attributes are: its own group, the shared one, or the top level."""
    for groups, index in ((0x52009230, frame), (0x52009229, 0)):
        items = dataset[groups].value if groups in dataset else ()
        if index < len(items) and items[index].get(sequence):
            return items[index].get(sequence)[0]
    return dataset


def numbers(item: Dataset, keyword: str, count: int) -> list[float] | None:
    """Return a decimal attribute that has `count` values, or None."""
    element = item.get_item(keyword)
    value: Any = None if element is None else element.value
    if isinstance(value, bytes):  # still unparsed, and pydicom's parsing costs most of a read
        value = value.strip(b" \0").split(b"\\") if value.strip(b" \0") else []
    values: Any = [] if value is None or value == "" else np.ravel(value)
    return [float(number) for number in values] if len(values) == count else None


def raw_text(item: Dataset, key: str | int) -> str:
    """Return an attribute unparsed: that is quicker, and pydicom's warnings would quote it."""
    value = getattr(item.get_item(key), "value", None)
    if isinstance(value, MultiValue):
        value = "\\".join(map(str, value))
    elif isinstance(value, bytes):
        value = value.decode("latin-1")
    return "" if value is None else str(value).strip(" \0")


def text(item: Dataset, key: str | int) -> str:
    """Return a code or a number as text in capitals."""
    return raw_text(item, key).upper()


def pixel_spacing(dataset: Dataset, frame: int) -> tuple[list[float] | None, str | None]:
    """Return the (row, column) spacing in mm, and the attribute that it came from."""
    for sequence, keyword in [
        ("PixelMeasuresSequence", "PixelSpacing"),
        ("FramePixelDataPropertiesSequence", "ImagerPixelSpacing"),
    ]:
        spacing = numbers(frame_item(dataset, frame, sequence), keyword, 2)
        if spacing and min(spacing) > 0:
            return spacing, keyword
    spacing = _ultrasound_spacing(dataset)
    return spacing, _ULTRASOUND_REGIONS if spacing else None


def _ultrasound_spacing(dataset: Dataset) -> list[float] | None:
    """Return the scale of the regions that show tissue, if they have one scale."""
    centimetres = np.abs(
        [
            (region.get("PhysicalDeltaY") or 0, region.get("PhysicalDeltaX") or 0)
            for region in dataset.get(_ULTRASOUND_REGIONS) or ()
            if region.get("RegionSpatialFormat") == _TWO_DIMENSIONAL
            and region.get("PhysicalUnitsXDirection") == _CENTIMETRES
            and region.get("PhysicalUnitsYDirection") == _CENTIMETRES
        ]
    )
    if not centimetres.size or not (np.isfinite(centimetres) & (centimetres > 0)).all():
        return None
    agree = np.allclose(centimetres, centimetres[0], rtol=1e-3, atol=0)
    return (10 * centimetres[0]).tolist() if agree else None


def is_hounsfield(dataset: Dataset) -> bool | None:
    """Whether the real values are Hounsfield units; None for CT that calls them something else."""
    if dataset.get("Modality") != "CT":
        return None if dataset.get("Modality") in (None, "", "OT") else False
    unit = frame_item(dataset, 0, "PixelValueTransformationSequence").get("RescaleType")
    return True if not unit or unit.upper().startswith("H") else None


def has_burned_in_text(dataset: Dataset) -> bool:
    """Whether the header declares text in the pixels."""
    return text(dataset, "BurnedInAnnotation").startswith("Y")


def is_inverted(dataset: Dataset) -> bool:
    """Whether the smallest stored value is shown as white."""
    return (
        dataset.PhotometricInterpretation == "MONOCHROME1"
        or dataset.get("PresentationLUTShape") == "INVERSE"
    )


def stated_rescale(dataset: Dataset, frame: int) -> tuple[float, float]:
    """Return the header's rescale slope and intercept, or 1 and 0."""
    item = frame_item(dataset, frame, "PixelValueTransformationSequence")
    (slope,) = numbers(item, "RescaleSlope", 1) or numbers(item, "DoseGridScaling", 1) or [1.0]
    (intercept,) = numbers(item, "RescaleIntercept", 1) or [0.0]
    return slope, intercept


def value_mapping(dataset: Dataset, frame: int) -> Dataset | None:
    """Return the real-world value mapping, if nothing else gives the frame a scale or a unit."""
    keyword = "RealWorldValueMappingSequence"
    mapping = frame_item(dataset, frame, keyword)
    if mapping is dataset:
        if not dataset.get(keyword):
            return None
        mapping = dataset[keyword][0]
    if dataset.get("Modality") == "PT":
        return None if dataset.get("Units") else mapping
    has_scale = stated_rescale(dataset, frame) != (1, 0) or dataset.get("ModalityLUTSequence")
    return None if has_scale or is_hounsfield(dataset) else mapping


def rescale(dataset: Dataset, frame: int) -> tuple[float, float]:
    """Return the slope and intercept from stored to real values, with any inversion folded in."""
    if mapping := value_mapping(dataset, frame):
        slope, intercept = (
            mapping.get("RealWorldValueSlope"),
            mapping.get("RealWorldValueIntercept"),
        )
        if not slope or not np.isfinite([slope, intercept or 0]).all():
            raise ReadError(
                "its only scale is a real-world value mapping with no usable slope, such as a "
                "table. Export it with a rescale slope."
            )
        return slope, intercept or 0.0  # a measured quantity, which is never inverted
    slope, intercept = stated_rescale(dataset, frame)
    if slope == 0 or not np.isfinite([slope, intercept]).all():
        raise ReadError(f"its RescaleSlope of {slope} would erase the image. Correct the header.")
    if is_inverted(dataset):
        lowest_plus_highest = -1 if dataset.PixelRepresentation else 2**dataset.BitsStored - 1
        return -slope, intercept + slope * lowest_plus_highest
    return slope, intercept


def write_real_values(
    dataset: Dataset, stored: Array, scale: tuple[float, float], out: Array
) -> None:
    """Write a frame's real values: by the modality LUT if there is one, else by `scale`."""
    if not dataset.get("ModalityLUTSequence"):
        out[:] = stored
        if scale[0] != 1:
            out *= scale[0]
        out += scale[1]
        return
    table = dataset.ModalityLUTSequence[0]
    (length, first, bits), entries = table.LUTDescriptor, table.LUTData
    if isinstance(entries, bytes):
        order = "<" if dataset.file_meta.TransferSyntaxUID.is_little_endian else ">"
        entries = np.frombuffer(
            entries, "u1" if len(entries) < 2 * (length or 65536) else f"{order}u2"
        )
    out[:] = np.take(entries, stored.astype(np.int64) - _as_stored(dataset, first), mode="clip")
    if is_inverted(dataset):
        np.subtract(2**bits - 1, out, out=out)


def declared_padding(dataset: Dataset, stored: Array) -> Array | None:
    """Mark the stored values that the header declares as padding, if any occur."""
    ends = [dataset.get(keyword) for keyword in ("PixelPaddingValue", "PixelPaddingRangeLimit")]
    values = [_as_stored(dataset, end) for end in ends if end is not None]
    if not values:
        return None
    padding = (
        stored == values[0]
        if len(values) == 1
        else (min(values) <= stored) & (stored <= max(values))
    )
    return padding if padding.any() else None


def _as_stored(dataset: Dataset, value: int | bytes) -> int:
    """Read a 16-bit header value with the pixels' sign, which its own type often contradicts."""
    if isinstance(value, bytes):
        value = int.from_bytes(value, "little")
    value %= 2**16
    return value - 2**16 if dataset.PixelRepresentation and value >= 2**15 else value
