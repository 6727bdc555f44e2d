"""What the ending of a file's name says: its format, and how a result of it is written."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sktexture.exceptions import ImageError


class Suffix(NamedTuple):
    """One ending. `written_as` is the ending that is written in its place, or itself."""

    format: str
    written_as: str
    in_two_files: bool = False


SUFFIXES = {
    ".nii": Suffix("nifti", ".nii"),
    ".nii.gz": Suffix("nifti", ".nii.gz"),
    ".hdr": Suffix("nifti", ".nii", in_two_files=True),
    ".img": Suffix("nifti", ".nii", in_two_files=True),
    ".img.gz": Suffix("nifti", ".nii.gz", in_two_files=True),
    ".nrrd": Suffix("nrrd", ".nrrd"),
    ".nhdr": Suffix("nrrd", ".nrrd", in_two_files=True),
    ".png": Suffix("picture", ".png"),
    ".jpg": Suffix("picture", ".png"),
    ".jpeg": Suffix("picture", ".png"),
    ".bmp": Suffix("picture", ".png"),
    ".tif": Suffix("tiff", ".tif"),
    ".tiff": Suffix("tiff", ".tiff"),
    ".npy": Suffix("numpy", ".npy"),
    ".npz": Suffix("numpy", ".npy"),
    ".dcm": Suffix("dicom", ".dcm"),
    ".ima": Suffix("dicom", ".dcm"),
    ".mha": Suffix("metaimage", ".mha"),
    ".mhd": Suffix("metaimage", ".mha", in_two_files=True),
}
WRITTEN = tuple(ending for ending, suffix in SUFFIXES.items() if suffix.written_as == ending)
OUTLINE_ENDINGS = (".roi", ".zip", ".geojson", ".json")
# The pixels of a header that is in another file. Their first bytes can look like any format's.
DATA_ENDINGS = (".raw", ".zraw")
_NAMES_A_DATA_FILE = re.compile(rb"^(data ?file:|ElementDataFile *=(?! *LOCAL\s))", re.I | re.M)
_USUAL_HEADER_BYTES = 1 << 16


def ending_of(path: str | os.PathLike[str]) -> str:
    """Return a name's ending in lower case, with both parts of one such as '.nii.gz'."""
    name = Path(path).name.lower()
    return next(filter(name.endswith, SUFFIXES), Path(name).suffix)


def stem_of(path: str | os.PathLike[str]) -> str:
    """Return a name without its ending, if that is an image's."""
    name, ending = Path(path).name, ending_of(path)
    return name[: -len(ending)] if ending in SUFFIXES else name


def named_format(path: Path) -> str | None:
    """Return the format that a file is named as."""
    suffix = SUFFIXES.get(ending_of(path))
    return None if suffix is None else suffix.format


def is_in_two_files(path: str | os.PathLike[str]) -> bool:
    """Whether the header and the pixels are in separate files."""
    suffix = SUFFIXES.get(ending_of(path))
    if suffix is None or suffix.in_two_files:
        return suffix is not None
    if suffix.format not in ("nrrd", "metaimage") or not os.path.isfile(path):
        return False
    with suppress(OSError), open(path, "rb") as file:  # the ending is only a custom
        return bool(_NAMES_A_DATA_FILE.search(file.read(_USUAL_HEADER_BYTES)))
    return False


def written_name(path: Path) -> Path:
    """Return the name under which a file's result is written. Only DICOM has unknown endings."""
    ending = ending_of(path)
    if ending in WRITTEN:
        return path
    suffix = SUFFIXES.get(ending, SUFFIXES[".dcm"])
    return path.with_name(stem_of(path) + suffix.written_as)


def written_format(path: Path) -> str:
    """Return the format that is written under a name, or "series" for a folder of DICOM files."""
    ending = ending_of(path)
    if ending in (*WRITTEN, ".mhd"):
        return SUFFIXES[ending].format
    if not ending[1:2].isalpha() or path.is_dir():  # a series is often named by its UID
        return "series"
    raise ImageError(
        f"{path.name}: '{ending}' is not written. Use {', '.join(WRITTEN)}, "
        "or a folder name for a DICOM series."
    )


def written_files(path: Path) -> list[Path]:
    """List what is written under a name: that file, and the pixels of a MetaImage header."""
    return [path, path.with_suffix(".zraw")] if ending_of(path) == ".mhd" else [path]


def is_dicom(start: bytes) -> bool:
    """Tell from a file's first 132 bytes. With no preamble, it opens with group 2 or group 8."""
    return (
        start[128:132] == b"DICM"
        or start[:2] in (b"\x02\x00", b"\x08\x00", b"\x00\x08")
        or start[:4] == b"DICM"
    )
