"""A key for what an image holds, found without decoding its files."""

import dataclasses
import hashlib
import os
import time
from functools import lru_cache
from pathlib import Path

import numpy as np

from sktexture.exceptions import ReadError, hold_notes
from sktexture.image import Image
from sktexture.io import FileImage
from sktexture.io.suffixes import is_in_two_files
from sktexture.io.tree import walk

_FIELDS = [field.name for field in dataclasses.fields(Image) if field.name != "name"]
_PIXELS_AT_ONCE = 2**20
# Clocks of file systems are coarse, so a recent file can change again under the same times.
_SETTLED_NS = 3 * 10**9


def digest(*parts: object) -> str:
    """Hash short descriptions to 32 hexadecimal digits, as joblib names its entries."""
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()[:32]


def content_key(image: Image) -> str:
    """Return a key that changes with the pixels, masks, spacing or geometry, but not the name."""
    if isinstance(image, FileImage):
        fields = dataclasses.asdict(image.files)
        paths = {role: fields[role] for role in ("path", "mask") if fields[role]}
        if not any(map(is_in_two_files, paths.values())):
            try:
                series = {"path": image.files.series, "mask": None}
                return digest(fields | {r: _path_digest(p, series[r]) for r, p in paths.items()})
            except (OSError, ReadError):
                pass  # loading it will name the cause
    image = image.load()
    return digest(*(_described(getattr(image, field)) for field in _FIELDS))


def _described(value: object) -> object:
    if not isinstance(value, np.ndarray):
        return value
    pixels = hashlib.sha256()
    step = max(_PIXELS_AT_ONCE * len(value) // value.size, 1)
    for start in range(0, len(value), step):
        pixels.update(np.ascontiguousarray(value[start : start + step]).data)
    return value.shape, value.dtype.str, pixels.digest()


def _files_read(folder: Path, series: int | str | None) -> list[Path]:
    if series is None:
        return [path for listing in walk(folder) for path in listing.files]
    from sktexture.io.dicom.sorting import files_of_series

    with hold_notes():  # reading the series raises them
        return files_of_series(folder, series)


def _path_digest(path: str, series: int | str | None = None) -> object:
    if os.path.isdir(path):
        files = _files_read(Path(path), series)
        return [(str(file.relative_to(path)), _path_digest(str(file))) for file in files]
    status = os.stat(path)
    # A program can put the modification time back, but not the change time. Windows has none.
    if (
        os.name == "nt"
        or time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns) < _SETTLED_NS
    ):
        return _file_digest(path)
    return _remembered_digest(
        path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    )


def _file_digest(path: str) -> bytes:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


@lru_cache(maxsize=50_000)
def _remembered_digest(path: str, *status: int) -> bytes:
    return _file_digest(path)
