"""The file itself: a skops archive of plain data, with a checksum and the format's number."""

import hashlib
import re
import zipfile
from pathlib import Path
from typing import Any

from sktexture.exceptions import ModelFileError
from sktexture.io.disk.files import first_bytes
from sktexture.model_file.sizes import check_content, check_members, check_unpacked_size

FORMAT = 2
_CHECKSUM = "checksum"
_STAMP = re.compile(rb"sktexture model, format (\d{1,9})")
_PICKLE_STARTS = (b"\x80", b"\x78", b"\x1f\x8b")  # plain, and as joblib compresses it


def write_archive(content: dict[str, Any], path: Path) -> None:
    """Write the content, and stamp it so that the version is known before anything is parsed."""
    import skops.io

    skops.io.dump(content, path, compression=zipfile.ZIP_DEFLATED)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(_CHECKSUM, _checksum(archive))
        archive.comment = b"sktexture model, format %d" % FORMAT


def compiled_types(data: bytes) -> list[str]:
    """List the types in an archive that skops builds only if they are trusted."""
    import skops.io

    return list(skops.io.get_untrusted_types(data=data))


def check_archive(path: Path) -> int:
    """Return a model file's format. Refuse any other file, and one that is damaged or too large."""
    start = first_bytes(path)
    if start.startswith(_PICKLE_STARTS):
        raise ModelFileError(
            "it looks like a pickle, which can run any code and is never loaded. Open it where it "
            "was made, and write it with sktexture.save_model."
        )
    if not b"PK".startswith(start[:2]):
        raise ModelFileError("it is not a model file. Give the model.skops of a study.")
    check_unpacked_size(path.stat().st_size)
    try:
        with zipfile.ZipFile(path) as archive:
            check_members(archive)
            number = _format_of(archive)
            stated = archive.read(_CHECKSUM) if _CHECKSUM in archive.namelist() else None
            if stated != (None if number == 1 else _checksum(archive)):
                raise ModelFileError(
                    "it is damaged, or was changed after it was saved. Copy or save it again."
                )
            check_content(archive)
    except (zipfile.BadZipFile, KeyError):
        raise ModelFileError("it is truncated or damaged. Copy it again.") from None
    return number


def _format_of(archive: zipfile.ZipFile) -> int:
    if not (stamp := _STAMP.fullmatch(archive.comment)):
        raise ModelFileError(
            "it was not written by sktexture.save_model, or it is truncated. Save or copy it again."
        )
    if int(stamp[1]) > FORMAT:
        raise ModelFileError(
            f"it has the newer format {int(stamp[1])}, and this version of sktexture reads up to "
            f"format {FORMAT}. Upgrade sktexture."
        )
    return int(stamp[1])


def _checksum(archive: zipfile.ZipFile) -> bytes:
    content = hashlib.sha256()
    for name in sorted(set(archive.namelist()) - {_CHECKSUM}):
        content.update(name.encode() + hashlib.sha256(archive.read(name)).digest())
    return content.hexdigest().encode()
