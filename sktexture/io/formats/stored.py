"""The block of numbers behind a header: reading it within the limits, and choosing a volume."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Protocol

import numpy as np
from numpy.typing import DTypeLike

from sktexture.exceptions import ReadError, SizeLimitError
from sktexture.image import Array, check_size, format_shape
from sktexture.image.arrays import MAX_PIXELS
from sktexture.io.formats.colours import grey_from_colour

MAX_BYTES = 8 * MAX_PIXELS
MAX_HEADER_BYTES = 4_000_000
MAX_PAGES = 100_000
CHUNK = 1 << 19  # small enough for the processor's cache
_GROWTH = 4
_BYTES_PER_NUMBER = 64  # as text, at most
_ANYWHERE = "SKTEXTURE_DATA_FILES_ANYWHERE"
# NRRD and MetaImage have no field for it. They count from the fastest axis.
SLICE_AXIS = "sktexture_slice_axis"


class Readable(Protocol):
    """A file, or a stream that unpacks one."""

    def read(self, size: int, /) -> bytes:
        """Return up to `size` bytes."""


class VolumeChoice:
    """The `volume` argument, applied first to an image and then to its mask."""

    def __init__(self, wanted: int | None) -> None:
        if wanted is not None and (not isinstance(wanted, int | np.integer) or wanted < 0):
            raise ReadError(f"volume={wanted!r} is not valid. Give a whole number from 0.")
        self.wanted = wanted
        self.in_image: int | None = None

    def among(self, count: int) -> int:
        """Return which of a file's volumes to read. A mask has one, or as many as its image."""
        if self.in_image is not None:
            if count not in (1, self.in_image):
                raise ReadError(
                    f"it holds {count} volumes or channels, which are not the image's. "
                    "Save the one you want by itself."
                )
            return 0 if count == 1 else int(self.wanted or 0)
        if self.wanted is None and count > 1:
            raise ReadError(
                f"it holds {count} volumes or channels. Choose one with volume=0 to {count - 1}."
            )
        if (self.wanted or 0) >= count:
            raise ReadError(f"it has no volume={self.wanted}. It holds {count}, counted from 0.")
        self.in_image = count
        return int(self.wanted or 0)

    def take(self, layers: Array, is_colour: bool = False) -> Array:
        """Return one entry of the first axis, or the grey of colour channels."""
        may_be_colour = len(layers) in (3, 4) and self.wanted is None
        if may_be_colour and (is_colour or (layers[1:3] == layers[0]).all()):
            self.among(1)
            return grey_from_colour(np.moveaxis(layers, 0, -1))
        index = self.among(len(layers))
        return layers[0] if len(layers) == 1 else layers[index].copy()


def too_short(shape: Sequence[int]) -> ReadError:
    """Return the error for a file that holds fewer pixels than its header states."""
    return ReadError(f"it is truncated: too short for {format_shape(shape)} pixels. Copy it again.")


def check_bytes(shape: Sequence[int], dtype: DTypeLike, skipped: int = 0) -> int:
    """Return the bytes that an array takes, if it is within the limits."""
    if min(shape, default=0) < 1:
        raise ReadError(f"its header gives the size as {format_shape(shape)}. Export it again.")
    check_size(shape)
    n_bytes = math.prod(map(int, shape)) * np.dtype(dtype).itemsize
    if skipped + n_bytes > MAX_BYTES:
        raise SizeLimitError(
            f"it unpacks to {skipped + n_bytes:,} bytes, over the limit of {MAX_BYTES:,}. "
            "Crop it, or save one volume of it."
        )
    return n_bytes


def chunks_of(stream: Readable) -> Iterator[bytes]:
    """Read a stream piece by piece."""
    return iter(lambda: stream.read(CHUNK), b"")


def array_from(
    chunks: Iterable[bytes],
    shape: Sequence[int],
    dtype: DTypeLike,
    skip: int = 0,
    may_follow: int = 0,
) -> Array:
    """Gather an array. Memory grows with the bytes that arrive, not with the header's claim.

    The stream is read to its end, where its checksum is tested, unless more than `may_follow`
    bytes come after the array.
    """
    n_bytes, n_read = check_bytes(shape, dtype, skip), -skip
    gathered = np.empty(0, np.uint8)
    for chunk in chunks:
        start, n_read = n_read, n_read + len(chunk)
        first, last = max(start, 0), min(n_read, n_bytes)
        if last > len(gathered):
            wider = np.empty(n_bytes if last * _GROWTH**2 > n_bytes else last * _GROWTH, np.uint8)
            wider[:first] = gathered[:first]
            gathered = wider
        if first < last:
            gathered[first:last] = np.frombuffer(chunk, np.uint8, last - first, first - start)
        if n_read > n_bytes + may_follow:
            break
    if n_read < n_bytes:
        raise too_short(shape)
    if n_read > n_bytes and not may_follow:
        raise ReadError(
            f"it holds more than the {format_shape(shape)} pixels that its header states. "
            "Check the header's size and type."
        )
    array = gathered.view(dtype).reshape(shape)
    if not array.dtype.isnative:
        array = array.byteswap(inplace=True).view(array.dtype.newbyteorder("="))
    return array


def array_from_text(file: IO[bytes], shape: Sequence[int], dtype: DTypeLike) -> Array:
    """Read numbers that are written out, with white space between them."""
    check_bytes(shape, dtype)
    count = math.prod(shape)
    words = file.read(_BYTES_PER_NUMBER * (count + 1)).split(maxsplit=count)
    words[count:] = [b"0"] * len(words[count:])  # one too many, which is refused below
    values = np.array(words, object).astype(np.dtype(dtype).newbyteorder("="))
    return array_from([values.tobytes()], shape, values.dtype)


def header_lines(file: IO[bytes]) -> Iterator[str]:
    """Yield the lines of a text header, and leave the file just after the last one taken."""
    while line := file.readline(MAX_HEADER_BYTES + 1):
        if file.tell() > MAX_HEADER_BYTES:
            raise SizeLimitError(f"its header is over the limit of {MAX_HEADER_BYTES:,} bytes.")
        yield line.decode(errors="surrogateescape")  # a data file's name must keep its bytes


def stated_slice_axis(header: Mapping[str, str]) -> int | None:
    """Return the slice axis that we wrote in a header, counted from the slowest axis."""
    return {"0": 2, "1": 1, "2": 0}.get(header.get(SLICE_AXIS, ""))


def data_file(header: Path, name: str) -> Path:
    """Return the file that a header names for its pixels. It cannot be a device or a pipe."""
    path = header.parent / name
    if not os.environ.get(_ANYWHERE) and not Path(os.path.abspath(path)).is_relative_to(
        os.path.abspath(header.parent)
    ):
        raise ReadError(
            f"its data file {name[:200]!r} is outside its folder. Keep the two together or, if you "
            f"trust the header, set the variable {_ANYWHERE}=1."
        )
    if not path.is_file():
        raise ReadError(f"its data file {name[:200]!r} is missing. Keep the two together.")
    return path
