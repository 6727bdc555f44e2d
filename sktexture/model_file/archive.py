"""The file itself: a skops archive of plain data, with the format's version as its comment."""

import re
import zipfile
from pathlib import Path
from typing import Any

import skops.io

from sktexture.exceptions import ModelFileError
from sktexture.io.disk.files import first_bytes

FORMAT = 1
MOST_BYTES = 2**29
_MOST_SCHEMA_BYTES = 2**27  # as objects, JSON takes many times its size
_STAMP = re.compile(rb"sktexture model, format (\d{1,9})")
_PICKLE_STARTS = (b"\x80", b"\x78", b"\x1f\x8b")  # plain, and as joblib compresses it


def write_archive(content: dict[str, Any], path: Path) -> None:
    """Write the content, and stamp it so that the version is known before anything is parsed."""
    skops.io.dump(content, path, compression=zipfile.ZIP_DEFLATED)
    with zipfile.ZipFile(path, "a") as archive:
        archive.comment = b"sktexture model, format %d" % FORMAT


def check_archive(path: Path) -> None:
    """Refuse a file that is not a model of a format that this version reads."""
    start = first_bytes(path)
    if start.startswith(_PICKLE_STARTS):
        raise ModelFileError(
            "it looks like a pickle, which can run any code and is never loaded. Open it where it "
            "was made, and write it with sktexture.save_model."
        )
    if not b"PK".startswith(start[:2]):
        raise ModelFileError("it is not a model file. Give the model.skops of a study.")
    _check_size(path.stat().st_size, MOST_BYTES)
    try:
        with zipfile.ZipFile(path) as archive:
            members, comment = archive.infolist(), archive.comment
    except zipfile.BadZipFile:
        raise ModelFileError("it is truncated or damaged. Copy it again.") from None
    _check_size(sum(member.file_size for member in members), MOST_BYTES)
    schemas = (member.file_size for member in members if member.filename.endswith(".json"))
    _check_size(sum(schemas), _MOST_SCHEMA_BYTES)
    if not (stamp := _STAMP.fullmatch(comment)):
        raise ModelFileError(
            "it was not written by sktexture.save_model, or it is truncated. Save or copy it again."
        )
    if int(stamp[1]) > FORMAT:
        raise ModelFileError(
            f"it has the newer format {int(stamp[1])}, and this version of sktexture reads up to "
            f"format {FORMAT}. Upgrade sktexture."
        )


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise ModelFileError(
            f"it is too large: it unpacks to {size >> 20} MiB or more, and the limit is "
            f"{limit >> 20} MiB. Use a smaller model."
        )
