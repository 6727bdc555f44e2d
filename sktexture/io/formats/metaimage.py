"""MetaImage: a text header, with the pixels after it (.mha) or in other files (.mhd)."""

import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
from zlib_ng import zlib_ng

from sktexture.exceptions import ReadError
from sktexture.image import Array, Image, as_volume
from sktexture.io.formats import stored
from sktexture.io.geometry import Scan, as_stored, millimetres, on_grid

Header = dict[str, str]

_TYPES = {
    "MET_CHAR": "i1",
    "MET_UCHAR": "u1",
    "MET_SHORT": "i2",
    "MET_USHORT": "u2",
    "MET_INT": "i4",
    "MET_UINT": "u4",
    "MET_LONG_LONG": "i8",
    "MET_ULONG_LONG": "u8",
    "MET_FLOAT": "f4",
    "MET_DOUBLE": "f8",
}
_TYPE_ALIASES = {"MET_LONG": "MET_INT", "MET_ULONG": "MET_UINT"}  # four bytes on every system
_SYNONYMS = {
    "Position": "Offset",
    "Origin": "Offset",
    "Rotation": "TransformMatrix",
    "Orientation": "TransformMatrix",
    "ElementByteOrderMSB": "BinaryDataByteOrderMSB",
}
_NUMBERED_FILES = re.compile(r"([^%]*%0?\d?d[^%]*?)\s+(\d+)\s+(\d+)(?:\s+([1-9]\d*))?")


def read_metaimage(path: Path, volume: stored.VolumeChoice) -> Scan:
    """Read an image, placed in LPS coordinates as ITK places it."""
    with path.open("rb") as file:
        header = _read_header(file)
        (n_axes,) = _numbers(header, "NDims", 1, int)
        if n_axes not in (2, 3, 4):
            raise ReadError(f"it has {n_axes} axes. Save one 2-D image or one volume of it.")
        (n_channels,) = _numbers(header, "ElementNumberOfChannels", 1, int, [1])
        shape = (*_numbers(header, "DimSize", n_axes, int)[::-1].tolist(), int(n_channels))
        data = _read_data(path, file, header, shape)
    n_spatial = min(n_axes, 3)
    layers = np.moveaxis(data, -1, 0).reshape(-1, *shape[-1 - n_spatial : -1])
    pixels = volume.take(layers, is_colour=n_channels > 1 and data.dtype == np.uint8)
    (slope,) = _numbers(header, "ElementToIntensityFunctionSlope", 1, float, [1])
    (intercept,) = _numbers(header, "ElementToIntensityFunctionOffset", 1, float, [0])
    if (slope, intercept) != (1, 0):
        pixels = pixels * slope + intercept
    return _scan(header, pixels, n_axes)


def metaimage_data_files(path: Path) -> list[Path]:
    """List the files that a header names for its pixels."""
    with path.open("rb") as file:
        header = _read_header(file)
        return _data_files(path, file, header, int(header["DimSize"].split()[-1]))


def _scan(header: Header, pixels: Array, n_axes: int) -> Scan:
    stated_axis = stored.stated_slice_axis(header)
    size_key = "ElementSpacing" if "ElementSpacing" in header else "ElementSize"
    is_placed = "Offset" in header or "TransformMatrix" in header
    if size_key not in header and not is_placed:
        return on_grid(pixels, None, None, stated_axis)
    n = pixels.ndim
    scale = millimetres(header.get("DistanceUnits", "mm").strip("?") or "mm") or 1.0
    sizes = _numbers(header, size_key, n_axes, float, [1] * n_axes)[:n] * scale
    axes = _numbers(header, "TransformMatrix", n_axes**2, float, np.eye(n_axes).ravel().tolist())
    origin = _numbers(header, "Offset", n_axes, float, [0] * n_axes)[:n] * scale
    steps = axes.reshape(n_axes, n_axes)[:n, :n] * sizes[:, None]
    return on_grid(pixels, steps[::-1], origin if is_placed else None, stated_axis)


def _read_header(file: IO[bytes]) -> Header:
    header = {}
    for line in stored.header_lines(file):
        key, _, value = (part.strip() for part in line.partition("="))
        header[_SYNONYMS.get(key, key)] = value
        if key == "ElementDataFile":
            return header
    raise ReadError("its header is truncated: it has no ElementDataFile. Copy it again.")


def _numbers(
    header: Header, key: str, count: int, kind: type, default: list[float] | None = None
) -> Array:
    if key not in header and default is not None:
        return np.array(default, kind)
    try:
        values: Array = np.array([kind(word) for word in header.get(key, "").split()], kind)
        if len(values) == count and np.isfinite(values).all():
            return values
    except (ValueError, OverflowError):
        pass
    raise ReadError(f"its header needs {count} numbers for {key}. Export it again.")


def _is_set(header: Header, key: str, default: str = "False") -> bool:
    return header.get(key, default).startswith(("T", "t", "1"))


def _read_data(path: Path, file: IO[bytes], header: Header, shape: tuple[int, ...]) -> Array:
    kind = header.get("ElementType", "").removesuffix("_ARRAY")
    code = _TYPES.get(_TYPE_ALIASES.get(kind, kind))
    if code is None:
        raise ReadError(f"its ElementType is none of {', '.join(_TYPES)}. Export it again.")
    dtype = np.dtype((">" if _is_set(header, "BinaryDataByteOrderMSB") else "<") + code)
    stored.check_bytes(shape, dtype)
    files = _data_files(path, file, header, shape[0])
    if not files:
        return _read_block(file, header, shape, dtype)
    parts = []
    for data_file in files:
        with data_file.open("rb") as part:
            parts.append(_read_block(part, header, (shape[0] // len(files), *shape[1:]), dtype))
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _data_files(path: Path, file: IO[bytes], header: Header, n_slices: int) -> list[Path]:
    """List no data file, or one, or one for each slice: by a list, or by a pattern and a range."""
    name = header["ElementDataFile"]
    if name.split()[:1] == ["LIST"]:
        names = filter(None, map(str.strip, stored.header_lines(file)))
    elif len(name) < 1000 and (numbered := _NUMBERED_FILES.fullmatch(name)):
        first, last, step = (int(number or 1) for number in numbered.groups()[1:])
        names = filter(None, (numbered[1] % k for k in range(first, last + 1, step)))
    else:
        return [] if name.upper() == "LOCAL" else [stored.data_file(path, name)]
    listed = list(itertools.islice(names, min(n_slices, stored.MAX_PAGES)))
    if len(listed) != n_slices:
        raise ReadError(f"it names {len(listed)} data files for {n_slices} slices.")
    return [stored.data_file(path, name) for name in listed]


def _read_block(file: IO[bytes], header: Header, shape: tuple[int, ...], dtype: np.dtype) -> Array:
    (skip,) = _numbers(header, "HeaderSize", 1, int, [0])
    is_packed = _is_set(header, "CompressedData")
    if skip > 0:
        file.seek(skip)
    elif skip == -1 and not is_packed:  # the pixels are the end of the file
        start = file.tell()
        file.seek(max(file.seek(0, os.SEEK_END) - stored.check_bytes(shape, dtype), start))
    if not _is_set(header, "BinaryData", "True"):
        return stored.array_from_text(file, shape, dtype)
    return stored.array_from(_inflated(file) if is_packed else stored.chunks_of(file), shape, dtype)


def _inflated(file: IO[bytes]) -> Iterator[bytes]:
    stream = zlib_ng.decompressobj(zlib_ng.MAX_WBITS | 32)  # a zlib or a gzip stream
    while not stream.eof:
        packed = stream.unconsumed_tail or file.read(stored.CHUNK // 4)
        chunk = stream.decompress(packed, stored.CHUNK)
        if not packed and not chunk:
            raise ReadError("its compressed pixels are truncated. Copy it again.")
        yield chunk


def write_metaimage(image: Image, path: Path, data_path: Path | None = None) -> None:
    """Write a compressed image, with the pixels after the header or else in `data_path`."""
    image, steps = as_stored(image)
    pixels = image.pixels if steps is None else as_volume(image.pixels)
    code = pixels.dtype.str[1:].replace("f2", "f4")
    packed = zlib_ng.compress(np.ascontiguousarray(pixels, f"<{code}").data, 1)
    header: dict[str, object] = {
        "ObjectType": "Image",
        "NDims": pixels.ndim,
        "BinaryData": True,
        "BinaryDataByteOrderMSB": False,
        "CompressedData": True,
        "CompressedDataSize": len(packed),
    }
    if steps is not None and image.geometry is not None:
        sizes = np.linalg.norm(steps, axis=1)
        header["TransformMatrix"] = (steps / sizes[:, None])[::-1]
        header["Offset"] = image.geometry.origin
        header["ElementSpacing"] = sizes[::-1]
    elif image.spacing is not None:
        header["ElementSpacing"] = image.spacing[::-1]
    if image.pixels.ndim == 3:
        header[stored.SLICE_AXIS] = 2 - image.slice_axis
    header["DimSize"] = pixels.shape[::-1]
    header["ElementType"] = next(name for name, stored in _TYPES.items() if stored == code)
    header["ElementDataFile"] = "LOCAL" if data_path is None else data_path.name
    lines = (f"{k} = {' '.join(map(str, np.ravel(np.array(v))))}\n" for k, v in header.items())
    path.write_bytes("".join(lines).encode(errors="surrogateescape"))
    with (data_path or path).open("ab") as file:
        file.write(packed)
