"""NRRD, with 3D Slicer's segmentations, through pynrrd."""

import bz2
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import nrrd
import numpy as np
from zlib_ng import gzip_ng

from sktexture.exceptions import ReadError
from sktexture.image import Array, Image, as_volume
from sktexture.io.formats import stored
from sktexture.io.geometry import Scan, as_stored, millimetres, on_grid
from sktexture.io.labels import Label, choose, roi_of

Header = dict[str, Any]

_TO_LPS = {
    "left-posterior-superior": (1, 1, 1),
    "right-anterior-superior": (-1, -1, 1),
    "left-anterior-superior": (1, -1, 1),
}
_TO_LPS |= {
    "".join(word[0] for word in space.split("-")): signs for space, signs in _TO_LPS.items()
}
_TYPE_NAMES = {
    "i1": "signed char,int8",
    "u1": "uchar,unsigned char,uint8",
    "i2": "short,short int,signed short,signed short int,int16",
    "u2": "ushort,unsigned short,unsigned short int,uint16",
    "i4": "int,signed int,int32",
    "u4": "uint,unsigned int,uint32",
    "i8": "longlong,long long,long long int,signed long long,signed long long int,int64",
    "u8": "ulonglong,unsigned long long,unsigned long long int,uint64",
    "f4": "float",
    "f8": "double",
}
_TYPES = {name: code for code, names in _TYPE_NAMES.items() for name in names.split(",")}
_SYNONYMS = {"datafile": "data file", "lineskip": "line skip", "byteskip": "byte skip"}
_SPATIAL_KINDS = ("domain", "space", "???", "none")


def read_nrrd(path: Path, volume: stored.VolumeChoice) -> Scan:
    """Read an image."""
    header, layers, is_colour = _read(path)
    return _scan(header, volume.take(layers, is_colour))


def read_nrrd_mask(path: Path, label: Label, volume: stored.VolumeChoice) -> Scan:
    """Read the ROI of a label map, or of a segmentation, whose segments may lie in layers."""
    header, layers, is_colour = _read(path)
    keys = [m[1] for key in header if (m := re.fullmatch(r"Segment(\d+)_Name", key))]
    if not keys:
        return _scan(header, roi_of(volume.take(layers, is_colour), label))
    # Before Slicer 4.11 each segment had a layer of its own, and these two fields did not exist.
    values = [int(header.get(f"Segment{key}_LabelValue", 1)) for key in keys]
    in_layer = [int(header.get(f"Segment{key}_Layer") or key) % len(layers) for key in keys]
    numbers: Sequence[float] = (
        values if len(set(values)) == len(values) else [int(key) + 1 for key in keys]
    )
    names = [header[f"Segment{key}_Name"].encode(errors="replace").decode() for key in keys]
    roi = np.zeros(layers.shape[1:], bool)
    chosen = choose(dict(zip(numbers, names, strict=True)), label)
    for number in set(chosen) & set(values):
        is_by_number = f"{number:g}" in map(str, np.ravel(np.array(label, object)))
        if is_by_number and values[numbers.index(number)] != number:
            raise ReadError(
                f"{number:g} is one segment's place in the list, and another's label value. Give "
                f"the name, one of {names}."
            )
    for number in chosen:
        roi |= layers[in_layer[numbers.index(number)]] == values[numbers.index(number)]
    return _scan(header, roi)


def nrrd_data_files(path: Path) -> list[Path]:
    """List the file that a header names for its pixels, if it does."""
    with path.open("rb") as file:
        _, detached = _read_header(path, file)
    return [detached] if detached else []


def _read_header(path: Path, file: IO[bytes]) -> tuple[Header, Path | None]:
    # Given bytes, pynrrd drops the letters outside ASCII from a segment's name.
    fields = nrrd.read_header(stored.header_lines(file))
    header = {_SYNONYMS.get(key, key): value for key, value in fields.items()}
    name = header.get("data file")
    if name and (name.startswith("LIST") or re.search(r"%\d*d.* \d", name[:1000])):
        raise ReadError("its pixels are in several files. Save it as one .nrrd file.")
    return header, stored.data_file(path, name) if name else None


def _read(path: Path) -> tuple[Header, Array, bool]:
    """Return the header, the data with its one non-spatial axis first, and whether it is colour."""
    with path.open("rb") as file:
        header, detached = _read_header(path, file)
        with detached.open("rb") if detached else file as stream:
            data = _read_data(stream, header)
    kinds = [kind.lower() for kind in header.get("kinds", ["domain"] * data.ndim)][::-1]
    others = [axis for axis, kind in enumerate(kinds) if kind not in _SPATIAL_KINDS]
    if not others and "space directions" in header:
        others = [axis for axis, step in enumerate(_directions(header)) if step is None]
    if not others and data.ndim == 4:
        others = [0]
    if len(kinds) != data.ndim or len(others) > 1 or data.ndim - len(others) not in (2, 3):
        raise ReadError(f"it has {data.ndim} axes. Save one 2-D image or one volume of it.")
    header["spatial axes"] = [axis for axis in range(data.ndim) if axis not in others]
    if not others:
        return header, data[None], False
    kind = kinds[others[0]]
    is_colour = "color" in kind or (kind == "vector" and data.dtype == np.uint8)
    return header, np.moveaxis(data, others[0], 0), is_colour


def _read_data(file: IO[bytes], header: Header) -> Array:
    """Read the pixels. pynrrd would unpack all of a stream before it looks at the size."""
    for field in ("type", "sizes", "encoding"):
        if field not in header:
            raise ReadError(f"its header is truncated: it has no {field}. Copy it again.")
    code, encoding = _TYPES.get(header["type"].removesuffix("_t")), header["encoding"].lower()
    if code is None:
        raise ReadError("its pixels are not of a numeric type. Export it again.")
    shape = header["sizes"][::-1].tolist()
    stored.check_bytes(shape, code)
    for _ in range(header.get("line skip", 0)):
        if not file.readline():
            break
    skip = header.get("byte skip", 0)
    if encoding in ("ascii", "text", "txt"):
        file.seek(max(skip, 0), os.SEEK_CUR)
        return stored.array_from_text(file, shape, code)
    if header.get("endian") not in ("big", "little") and code[1] != "1":
        raise ReadError("its header does not state the byte order (endian). Export it again.")
    dtype = np.dtype((">" if header.get("endian") == "big" else "<") + code)
    stream: stored.Readable = file
    if encoding in ("gzip", "gz"):
        stream = gzip_ng.GzipFile(fileobj=file)
    elif encoding in ("bzip2", "bz2"):
        stream = bz2.BZ2File(file)
    elif encoding != "raw":
        raise ReadError("its encoding is not raw, text, gzip or bzip2. Save it as one of them.")
    if skip < 0:  # the pixels are the end of the data
        start, length = file.tell(), 0
        for chunk in stored.chunks_of(stream):
            length += len(chunk)
            n_bytes = stored.check_bytes(shape, dtype, max(length - stored.MAX_BYTES // 2, 0))
        file.seek(start)
        skipped = {"line skip": 0, "byte skip": max(length - n_bytes, 0) if length else 0}
        return _read_data(file, header | skipped)
    return stored.array_from(stored.chunks_of(stream), shape, dtype, skip)


def _directions(header: Header) -> list[Array | None]:
    """List the step of each axis from the slowest, with None where it is not in space."""
    steps = header["space directions"][::-1]
    return [None if s is None or np.isnan(s).all() else np.array(s, float) for s in steps]


def _scales(units: list[str]) -> Array:
    scales = [millimetres(unit) if unit.strip() not in ("", "???") else 1.0 for unit in units]
    if None in scales:
        raise ReadError(f"its units {units} are not known lengths. Save it in millimetres.")
    return np.array(scales)


def _scan(header: Header, pixels: Array) -> Scan:
    stated_axis = stored.stated_slice_axis(header)
    axes = header["spatial axes"]
    if "space directions" in header:
        # A fourth coordinate is time. ITK takes a space that names no anatomy as LPS.
        steps = np.array([_directions(header)[axis] for axis in axes], float)[:, :3]
        n = steps.shape[1]
        space = header.get("space", "").lower().removesuffix("-time")
        space = space[:3] if len(space) == 4 else space  # RAST and the like
        scale = _scales(header.get("space units", ["mm"])[:n]) * _TO_LPS.get(space, (1, 1, 1))[:n]
        origin = np.nan_to_num(header.get("space origin", np.zeros(n))[:n])
        return on_grid(pixels, steps * scale, origin * scale, stated_axis)
    sizes = np.abs(header.get("spacings", np.full(4, np.nan)))[::-1][axes]
    units = np.array(header.get("units", ["mm"] * 4))[::-1][axes].tolist()
    if np.isnan(sizes).any() or any(unit.startswith("pixel") for unit in units):
        return on_grid(pixels, None, None, stated_axis)
    return on_grid(pixels, np.diag(sizes * _scales(units)), None, stated_axis)


def write_nrrd(image: Image, path: Path) -> None:
    """Write an image with the axes of its source, and as much of its geometry as is known."""
    image, steps = as_stored(image)
    pixels, header = image.pixels, Header()
    if pixels.dtype == np.float16:
        pixels = pixels.astype(np.float32)
    if pixels.ndim == 3:
        header[stored.SLICE_AXIS] = str(2 - image.slice_axis)
    if image.geometry is not None and steps is not None:
        pixels = as_volume(pixels)
        header["space"] = "left-posterior-superior"
        header["space directions"] = steps[::-1]
        header["space origin"] = image.geometry.origin
    elif image.spacing is not None:
        header["spacings"] = image.spacing[::-1]
    nrrd.write(str(path), pixels, header, compression_level=1, index_order="C")
