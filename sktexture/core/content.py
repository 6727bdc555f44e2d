"""A key for what an image holds, found without decoding its files."""

import dataclasses
import hashlib
import os
import stat
import time
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from sktexture.exceptions import ReadError, hold_notes
from sktexture.image import Array, Image
from sktexture.io import FileImage
from sktexture.io.suffixes import is_in_two_files
from sktexture.io.tree import walk

_all_fields = attrgetter(*(f.name for f in dataclasses.fields(Image) if f.name != "name"))
_PIXELS_AT_ONCE = 2**20
# Clocks of file systems are coarse, so a recent file can change again under the same times.
_SETTLED_NS = 3 * 10**9


def digest(*parts: object) -> str:
    """Hash short descriptions to 32 hexadecimal digits."""
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()[:32]


def content_key(image: Image) -> str:
    """Return a key that changes with the pixels, masks, spacing or geometry, but not the name."""
    if isinstance(image, FileImage):
        fields = vars(image.files)
        paths = {role: fields[role] for role in ("path", "mask") if fields[role]}
        if not any(map(is_in_two_files, paths.values())):
            try:
                series = {"path": image.files.series, "mask": None}
                return digest(fields | {r: _path_digest(p, series[r]) for r, p in paths.items()})
            except (OSError, ReadError):
                pass  # loading it will name the cause
    content, described = hashlib.sha256(), []
    for value in _all_fields(image.load()):
        if isinstance(value, np.ndarray):
            _add_pixels(content, value)
            value = value.shape, value.dtype.str
        described.append(value)
    content.update(repr(described).encode(errors="backslashreplace"))
    return content.hexdigest()


def _add_pixels(content: Any, array: Array) -> None:
    if array.flags.c_contiguous:
        content.update(array)
        return
    step = max(_PIXELS_AT_ONCE * len(array) // array.size, 1)
    for start in range(0, len(array), step):
        content.update(np.ascontiguousarray(array[start : start + step]))


def _files_read(folder: Path, series: int | str | None) -> list[Path]:
    if series is None:
        return [path for listing in walk(folder) for path in listing.files]
    from sktexture.io.dicom.sorting import files_of_series

    with hold_notes():  # reading the series raises them
        return files_of_series(folder, series)


def _path_digest(path: str, series: int | str | None = None) -> object:
    status = os.stat(path)
    if stat.S_ISDIR(status.st_mode):
        files = _files_read(Path(path), series)
        return [(str(file.relative_to(path)), _path_digest(str(file))) for file in files]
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
