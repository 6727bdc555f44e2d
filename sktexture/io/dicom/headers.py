"""The few attributes that sort a DICOM file into its series, read without parsing the rest."""

import os
import struct
from pathlib import Path
from typing import BinaryIO, NamedTuple

from sktexture.exceptions import ReadError, reason_of
from sktexture.io.dicom import frames as dicom
from sktexture.io.dicom.frames import PIXEL_TAGS, UNDEFINED_LENGTH
from sktexture.io.dicom.references import OUR_DESCRIPTION, originals
from sktexture.io.disk.files import naming
from sktexture.io.formats.suffixes import is_dicom

# isort: split
from pydicom import Dataset, uid, valuerep
from pydicom.tag import Tag

_KEYWORDS = (  # in the order of the fields of a Header
    "SeriesInstanceUID",
    "SeriesNumber",
    "PatientID",
    "StudyInstanceUID",
    "FrameOfReferenceUID",
    "SOPInstanceUID",
    "SOPClassUID",
    "Modality",
    "ImageType",
    "ImagePositionPatient",
)
_TAGS = [int(Tag(keyword)) for keyword in _KEYWORDS]
_TRANSFER_SYNTAX, _DESCRIPTION = 0x00020010, 0x0008103E
# All that decides a slice's plane, how its pixels are stored, and what they mean.
_SHARED_KEYWORDS = """TransferSyntaxUID ImageType Modality ImageOrientationPatient PixelSpacing
    ImagerPixelSpacing SequenceOfUltrasoundRegions Rows Columns NumberOfFrames SamplesPerPixel
    BitsAllocated BitsStored HighBit PixelRepresentation PhotometricInterpretation
    PresentationLUTShape RescaleSlope RescaleIntercept RescaleType DoseGridScaling Units
    ModalityLUTSequence RealWorldValueMappingSequence PixelPaddingValue PixelPaddingRangeLimit
    BurnedInAnnotation"""
_SHARED = [int(Tag(keyword)) for keyword in _SHARED_KEYWORDS.split()]
_INSTANCE_NUMBER, _FUNCTIONAL_GROUPS = 0x00200013, frozenset((0x52009229, 0x52009230))
_NOTED = frozenset(
    (*_TAGS, *_SHARED, *PIXEL_TAGS, *_FUNCTIONAL_GROUPS, _DESCRIPTION, _INSTANCE_NUMBER)
)
_META, _ITEMS, _DELIMITERS = 0x0002, 0xFFFE, (0xFFFEE00D, 0xFFFEE0DD)
_EXPLICIT, _LENGTH = struct.Struct("<HH2sH").unpack_from, struct.Struct("<L").unpack_from
_LONG_KINDS = frozenset(kind.encode() for kind in valuerep.EXPLICIT_VR_LENGTH_32)
_SHORT_KINDS = frozenset(kind.encode() for kind in valuerep.EXPLICIT_VR_LENGTH_16)
_PREAMBLE, _SKIMMED_BYTES = 132, 2**17
_UNUSUAL_SYNTAXES = ("", uid.DeflatedExplicitVRLittleEndian, uid.ExplicitVRBigEndian)


class Header(NamedTuple):
    """One file. `fault` says why it cannot be used; the attributes read until then are kept.

    `originals` holds the UIDs that we derived it from, if we did.
    """

    path: Path
    fault: str = ""
    has_pixels: bool = False
    originals: frozenset[str] = frozenset()
    series_uid: str = ""
    number: str = ""
    patient_id: str = ""
    study_uid: str = ""
    space_uid: str = ""
    instance_uid: str = ""
    class_uid: str = ""
    modality: str = ""
    image_type: str = ""
    position: str = ""

    @property
    def is_outline(self) -> bool:
        """Whether it is a SEG or an RTSTRUCT."""
        return self.modality in ("SEG", "RTSTRUCT")

    @property
    def is_image(self) -> bool:
        """Whether it is, or was before it was damaged, an image of a series."""
        is_known = self.has_pixels or bool(self.fault and self.series_uid)
        return is_known and not self.is_outline and self.modality != "RTDOSE"

    @property
    def is_scout(self) -> bool:
        """Whether it is a localiser (PS3.3 C.8.2.1.1.1)."""
        return "LOCALIZER" in self.image_type

    @property
    def is_screenshot(self) -> bool:
        """Whether it is a secondary capture that has no place in the patient."""
        return self.class_uid == uid.SecondaryCaptureImageStorage and not self.position


class PlainSlice(NamedTuple):
    """A file that ends with its uncompressed pixels, and has no functional groups."""

    header: Header
    instance_number: str
    # Equal in files whose pixels are stored and scaled alike.
    shared: tuple[bytes | int | None, ...]
    pixels_at: int


def skim_slice(path: Path) -> PlainSlice | None:
    """Read a plain slice's header. Any other file gives None."""
    with open(path, "rb") as file:
        skimmed = _skim(path, file) if file.read(_PREAMBLE)[128:] == b"DICM" else None
    return skimmed and skimmed[1]


def read_header(path: Path) -> Header | None:
    """Return a file's header, or None if it is not DICOM and does not seem meant to be."""
    try:
        with open(path, "rb") as file:
            start = file.read(_PREAMBLE)
            if not is_dicom(start):
                is_damaged = dicom.seems_damaged(path, start)
                return Header(path, "it is truncated, or not DICOM.") if is_damaged else None
            if start[128:] == b"DICM" and (skimmed := _skim(path, file)):
                return skimmed[0]
    except OSError as error:
        return Header(path, f"{error.strerror or 'it is truncated or damaged'}.")
    try:
        with naming(path):
            return header_of(path, dicom.open_dicom(path))
    except ReadError as error:
        return Header(path, reason_of(error, path))


def header_of(path: Path, dataset: Dataset) -> Header:
    """Return the header of a file that has been parsed."""
    has_pixels = dicom.has_pixels(dataset)
    lacks_pixels = not has_pixels and dicom.should_have_pixels(dataset)
    fault = "it is truncated, or only a header." * lacks_pixels
    texts = (dicom.raw_text(dataset, tag) for tag in _TAGS)
    return Header(path, fault, has_pixels, originals(dataset), *texts)


def _skim(path: Path, file: BinaryIO) -> tuple[Header, PlainSlice | None] | None:
    """Step over the elements (PS3.5 7.1) of an ordinary image. Any other file gives None.

    pydicom makes an object of each element, which is most of the time that indexing would take.
    """
    size, data = os.fstat(file.fileno()).st_size, file.read(_SKIMMED_BYTES)
    at, depth, is_implicit = 0, 0, False
    found: dict[int, bytes] = {}

    def text(tag: int) -> str:
        return found.get(tag, b"").decode("latin-1").strip(" \0")

    while at + 12 <= len(data):
        group, number, kind, length = _EXPLICIT(data, at)
        if group == _ITEMS or (is_implicit and group != _META):
            (length,) = _LENGTH(data, at + 4)
        elif kind in _LONG_KINDS:
            at += 4
            (length,) = _LENGTH(data, at + 4)
        elif kind not in _SHORT_KINDS:
            return None
        at += 8
        tag = group << 16 | number
        if tag in _NOTED and not depth:
            if tag in PIXEL_TAGS:
                start = _PREAMBLE + at
                is_cut = length != UNDEFINED_LENGTH and start + length > size
                if text(_DESCRIPTION) == OUR_DESCRIPTION and not is_cut:
                    return None  # its originals are named inside sequences
                fault = "it is truncated." * is_cut
                header = Header(path, fault, True, frozenset(), *map(text, _TAGS))
                if tag != PIXEL_TAGS[0] or start + length != size or _FUNCTIONAL_GROUPS & {*found}:
                    return header, None
                shared = (length, *map(found.get, _SHARED))
                return header, PlainSlice(header, text(_INSTANCE_NUMBER), shared, start)
            found[tag] = data[at : at + length]
            if tag == _TRANSFER_SYNTAX:
                if text(tag) in _UNUSUAL_SYNTAXES:
                    return None
                is_implicit = text(tag) == uid.ImplicitVRLittleEndian
        if length == UNDEFINED_LENGTH:  # a sequence or an item, which a delimiter ends
            depth += 1
        else:
            depth -= tag in _DELIMITERS
            at += length
    return None
