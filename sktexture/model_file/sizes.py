"""What a model file would take in memory, found before anything is allocated."""

import io
import json
import math
import zipfile
from typing import Any

from numpy.lib import format as npy

from sktexture.exceptions import ModelFileError

MOST_BYTES = 2**29
_MOST_SCHEMA_BYTES = 2**27  # as objects, JSON takes many times its size
_BYTES_PER_VALUE = 32


def check_unpacked_size(size: int, limit: int | None = None) -> None:
    """Refuse a size past a limit, by default that of a whole model."""
    limit = limit or MOST_BYTES
    if size > limit:
        raise ModelFileError(
            f"it is too large: it unpacks to {size >> 20} MiB or more, and the limit is "
            f"{limit >> 20} MiB. Use a smaller model."
        )


def check_members(archive: zipfile.ZipFile) -> None:
    """Refuse an archive whose files unpack to too much."""
    members = archive.infolist()
    check_unpacked_size(sum(member.file_size for member in members))
    schemas = (member.file_size for member in members if member.filename.endswith(".json"))
    check_unpacked_size(sum(schemas), _MOST_SCHEMA_BYTES)


def check_content(archive: zipfile.ZipFile) -> None:
    """Refuse arrays that claim more than they hold, and values that repeat each other endlessly."""
    sizes = {member.filename: _unpacked_size(archive, member) for member in archive.infolist()}
    by_id: dict[Any, int] = {}

    def size_of(node: Any) -> int:
        if isinstance(node, list):
            return sum(map(size_of, node))
        if not isinstance(node, dict):
            return 0
        if (known := by_id.get(key := str(node.get("__id__")))) and "__id__" in node:
            return known  # skops gives the earlier value, which is then unpacked once more
        size = sum(map(size_of, node.values())) + sizes.get(str(node.get("file")), 0)
        check_unpacked_size(size := size + _BYTES_PER_VALUE)
        by_id[key] = size
        return size

    size_of(json.loads(archive.read("schema.json")))


def _unpacked_size(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> int:
    with archive.open(member) as file:
        start = file.peek(len(npy.MAGIC_PREFIX))  # type: ignore[attr-defined]
        if start.startswith(b"PK"):  # a sparse matrix
            with zipfile.ZipFile(io.BytesIO(file.read())) as inner:
                check_members(inner)
                return sum(_unpacked_size(inner, part) for part in inner.infolist())
        if start.startswith(npy.MAGIC_PREFIX):
            is_first = npy.read_magic(file) == (1, 0)
            header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
            shape, _, dtype = header(file)
            if math.prod(shape) * max(dtype.itemsize, 1) > member.file_size:
                raise ModelFileError("one of its arrays is truncated or damaged. Copy it again.")
    return member.file_size
