"""PNG, JPEG, TIFF and BMP, through Pillow."""

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import numpy as np
import PIL.Image
from PIL import ImageSequence

from sktexture.exceptions import ReadError, ReadWarning, SizeLimitError, note
from sktexture.image import Array, Image, check_size
from sktexture.io.geometry import Scan

_BITS_PER_SAMPLE, _PHOTOMETRIC, _ORIENTATION = 258, 262, 274
# Pillow turns a TIFF by its orientation tag as it loads. These turn it back.
_UNDO_ORIENTATION: dict[int, Callable[[Array], Array]] = {
    2: np.fliplr,
    3: lambda page: np.rot90(page, 2),
    4: np.flipud,
    5: lambda page: page.swapaxes(0, 1),
    6: np.rot90,
    7: lambda page: np.rot90(page, 2).swapaxes(0, 1),
    8: lambda page: np.rot90(page, -1),
}


def read_picture(path: Path, as_mask: bool = False) -> Scan:
    """Read the pixels in their stored order. The orientation tag is noted, not applied."""
    # Given a path, Pillow maps an uncompressed TIFF into memory and scrambles a turned one.
    with path.open("rb") as file:
        if file.peek(2)[:2] in (b"II", b"MM") and (wide := _read_wide_tiff(file)) is not None:
            return Scan(Image(wide))
        try:
            picture = PIL.Image.open(file, formats=("PNG", "JPEG", "TIFF", "BMP"))
        except PIL.Image.DecompressionBombError as error:
            raise SizeLimitError(f"{error} Crop it, or use larger pixels.") from None
        n_pages = getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1
        check_size((n_pages, picture.height, picture.width))
        _refuse_deep_colour(picture, file)
        # The base class's method does not decode a PNG to look for a tag after the pixels.
        orientation = PIL.Image.Image.getexif(picture).get(_ORIENTATION, 1)
        pages = [picture] if n_pages == 1 else ImageSequence.Iterator(picture)
        planes = [_plane(page, as_mask) for page in pages]
    if len({plane.shape for plane in planes}) > 1:
        raise ReadError("its pages differ in size, so they are no volume. Save the one you want.")
    pixels = planes[0] if n_pages == 1 else np.stack(planes)
    if as_mask and picture.format in ("JPEG", "MPO") and np.unique(pixels).size > 2:
        note(
            ReadWarning,
            "JPEG blurs a mask, so it was cut at half its maximum. Save masks as PNG.",
            path.name,
        )
        pixels = pixels > pixels.max() // 2
    image = Image(pixels, hounsfield=False if pixels.dtype.kind in "bu" else None)
    return Scan(image, orientation_tag=orientation)


def _read_wide_tiff(file: BinaryIO) -> Array | None:
    """Read the sample types that Pillow refuses or misreads. Other files give None."""
    import tifffile

    with tifffile.TiffFile(file) as tiff:
        # Both libraries stop quietly at a page that is cut off. A whole file ends its chain with 0.
        file.seek(tiff.pages.next_page_offset or 0)
        if file.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize):
            raise ReadError("it is truncated: pages are missing. Copy it again.")
        series = tiff.series[0]
        if series.dtype.name not in ("int8", "uint32", "int64", "uint64", "float16", "float64"):
            return None
        check_size(series.shape)
        return series.asarray()


def looks_like_colour(array: Array) -> bool:
    """Whether an array is more likely one RGB or RGBA picture than a very narrow volume."""
    return array.ndim == 3 and array.shape[2] in (3, 4) and min(array.shape[:2]) > 10


def grey_from_colour(channels: Array) -> Array:
    """Return one channel of an image with R = G = B in its last axis."""
    grey = channels[..., 0]
    if (channels[..., 1:3] != grey[..., None]).any():
        raise ReadError(
            "it is in true colour, and there is more than one way to make that grey. Convert it "
            "yourself, for instance with skimage.color.rgb2gray, and pass the array."
        )
    return grey.copy()


def _refuse_deep_colour(picture: PIL.Image.Image, file: BinaryIO) -> None:
    if len(picture.getbands()) == 1:
        return
    bits = np.max(getattr(picture, "tag_v2", {}).get(_BITS_PER_SAMPLE, 8))
    if picture.format == "PNG":
        file.seek(24)  # the bit depth in the IHDR chunk
        bits = file.read(1)[0]
    if bits > 8:
        raise ReadError(
            f"it has several channels of {bits} bits, which would be cut to 8. "
            f"Save it as {bits}-bit grey."
        )


def _plane(page: PIL.Image.Image, as_mask: bool) -> Array:
    tags = dict(getattr(page, "tag_v2", {}))
    if page.mode in ("CMYK", "YCbCr", "LAB") or (page.mode in ("P", "PA") and not as_mask):
        page = page.convert("RGB")
    pixels = np.asarray(page)
    if pixels.dtype == bool:
        pixels = pixels != 0  # Pillow stores True as 255
    pixels = pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    if tags.get(_PHOTOMETRIC) == 0 and pixels.dtype == np.uint16:
        pixels = ~pixels  # white is zero; Pillow inverts only at 8 bits or fewer
    if tags.get(_ORIENTATION) in _UNDO_ORIENTATION:
        pixels = _UNDO_ORIENTATION[tags[_ORIENTATION]](pixels)
    if pixels.ndim == 2:
        return pixels
    return _labels_from_channels(pixels) if as_mask else grey_from_colour(_colours(pixels))


def _colours(channels: Array) -> Array:
    return channels[..., : 1 if channels.shape[-1] == 2 else 3]


def _labels_from_channels(channels: Array) -> Array:
    """Number a colour as 0xRRGGBB, and a grey by its value. What is transparent is outside."""
    colours = _colours(channels).astype(np.int32)
    is_grey = (colours == colours[..., :1]).all()
    labels = colours[..., 0] if is_grey else colours @ np.array([1 << 16, 1 << 8, 1], np.int32)
    alpha = channels[..., -1]
    if channels.shape[-1] == 3 or np.ptp(alpha) == 0:
        return labels
    drawn = alpha > alpha.max() // 2
    return drawn if np.ptp(labels[drawn]) == 0 else np.where(drawn, labels, 0)
