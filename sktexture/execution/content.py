"""A key for what an image holds, found without decoding its files."""

import hashlib
import os
import stat
import time
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
import xxhash

from sktexture.exceptions import ReadError, hold_notes
from sktexture.image import Array, Box, Image
from sktexture.image.loaded import FIELDS
from sktexture.io import FileImage
from sktexture.io.disk.tree import files_below
from sktexture.io.formats.suffixes import is_in_two_files

_all_fields = attrgetter(*(field for field in FIELDS if field != "name"))
_DESCRIPTIONS: WeakKeyDictionary[Image, bytes] = WeakKeyDictionary()
_PIXELS_AT_ONCE = 2**20
_SMALL = 2**15  # pixels: hashed whole, which is quicker than cutting a box out
# Clocks of file systems are coarse, so a recent file can change again under the same times.
_SETTLED_NS = 3 * 10**9


def digest(*parts: object) -> str:
    """Hash short descriptions to 32 hexadecimal digits."""
    return xxhash.xxh3_128_hexdigest(repr(parts).encode(errors="backslashreplace"))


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
    return loaded_key(image.load())


def loaded_key(image: Image, box: Box | None = None) -> str:
    """Return `content_key` of a loaded image. What lies outside `box` need not count."""
    # The caller may have changed the pixels since, but nothing else.
    if (described := _DESCRIPTIONS.get(image)) is None:
        values = [
            (v.shape, v.dtype.str) if isinstance(v, np.ndarray) else v for v in _all_fields(image)
        ]
        described = _DESCRIPTIONS[image] = digest(values).encode()
    content = xxhash.xxh3_128(described)
    if image.pixels.size < _SMALL:
        box = None
    elif box is not None:
        content.update(repr(box).encode())
    for array in (
        image.pixels,
        image.mask,
        image.padding,
        image.outline,
        image.rgb,
        image.faint_rgb,
    ):
        if array is not None:
            _add_pixels(content, array if box is None else array[box])
    if image.drawn_mask is not None:  # its description leaves out the middle of a large array
        _add_pixels(content, image.drawn_mask.inside)
    return content.hexdigest()


def _add_pixels(content: xxhash.xxh3_128, array: Array) -> None:
    if array.flags.c_contiguous:
        content.update(array)  # type: ignore[arg-type]  # a buffer, though not typed so
        return
    step = max(_PIXELS_AT_ONCE * len(array) // array.size, 1)
    for start in range(0, len(array), step):
        content.update(array[start : start + step].tobytes())


def _files_read(folder: Path, series: int | str | None) -> list[Path]:
    if series is None:
        return files_below(folder)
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
        return hashlib.file_digest(file, xxhash.xxh3_128).digest()


@lru_cache(maxsize=50_000)
def _remembered_digest(path: str, *status: int) -> bytes:
    return _file_digest(path)
