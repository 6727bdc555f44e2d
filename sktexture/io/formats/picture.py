"""PNG, JPEG and BMP, through Pillow."""

from pathlib import Path
from typing import BinaryIO

import numpy as np
import PIL.Image

from sktexture.exceptions import ReadError, ReadWarning, SizeLimitError, note
from sktexture.image import Array, Image, check_size
from sktexture.io.formats import colours
from sktexture.io.geometry import NOT_SQUARE, Scan

_ORIENTATION = 274


def read_picture(path: Path, as_mask: bool = False) -> Scan:
    """Read the pixels in their stored order. The orientation tag is noted, not applied."""
    with path.open("rb") as file:
        try:
            picture = PIL.Image.open(file, formats=("PNG", "JPEG", "BMP"))
        except PIL.Image.DecompressionBombError as error:
            raise SizeLimitError(f"{error} Crop it, or use larger pixels.") from None
        check_size((picture.height, picture.width))
        if not as_mask and _has_deep_channels(picture, file):
            from imagecodecs import png_decode

            pixels = png_decode(path.read_bytes())
        elif _has_deep_channels(picture, file):
            raise ReadError("it has several channels of 16 bits. Save the mask as grey.")
        else:
            pixels = _pixels(picture, as_mask)
        orientation = picture.getexif().get(_ORIENTATION, 1)
    density = picture.info.get("aspect") or picture.info.get("dpi") or (1, 1)
    if not as_mask and min(density) > 0 and max(density) > 1.02 * min(density):
        note(ReadWarning, NOT_SQUARE)
    if as_mask and picture.format in ("JPEG", "MPO") and np.unique(pixels).size > 2:
        pixels = colours.roi_from_jpeg(pixels)
        note(
            ReadWarning,
            "JPEG blurs a mask, so it was cut at half its brightness. Save masks as PNG.",
            path.name,
        )
    image = picture_image(pixels, pixels.ndim == 3, as_mask)
    if (
        not as_mask
        and pixels.dtype == np.uint16
        and pixels.ndim == 2
        and "transparency" in picture.info
    ):
        image = image.replace(padding=pixels == picture.info["transparency"])
    return Scan(image, orientation_tag=orientation)


def picture_image(pixels: Array, has_channels: bool, as_mask: bool) -> Image:
    """Make an image of a picture's pixels. Coloured marks, and what is transparent, are padding."""
    if not has_channels or as_mask:
        image = Image(colours.labels_from_channels(pixels) if has_channels else pixels)
    else:
        alpha = pixels[..., -1] if pixels.shape[-1] in (2, 4) else None
        channels = colours.without_alpha(pixels)
        hidden = alpha <= alpha.max() / 2 if alpha is not None and np.ptp(alpha) else None
        if hidden is not None and hidden.any():
            image = colours.of_channels(channels * ~hidden[..., None])
            image = image.replace(padding=hidden if image.marks is None else hidden | image.marks)
        else:
            image = colours.of_channels(channels)
    return image.replace(hounsfield=False if image.pixels.dtype.kind in "bu" else None)


def looks_like_colour(array: Array) -> bool:
    """Whether an array is more likely one RGB or RGBA picture than a very narrow volume."""
    return array.ndim == 3 and array.shape[2] in (3, 4) and min(array.shape[:2]) > 10


def _has_deep_channels(picture: PIL.Image.Image, file: BinaryIO) -> bool:
    """Whether a PNG has several channels of 16 bits, which Pillow would cut to 8."""
    if len(picture.getbands()) == 1 or picture.format != "PNG":
        return False
    file.seek(24)  # the bit depth in the IHDR chunk
    return file.read(1)[0] > 8


def _pixels(picture: PIL.Image.Image, as_mask: bool) -> Array:
    if picture.mode == "P":
        picture.load()
        picture.apply_transparency()
        if as_mask:
            palette = np.array(picture.getpalette("RGBA"), np.uint8).reshape(-1, 4)
            return colours.labels_from_palette(np.asarray(picture), palette)
    if not as_mask and picture.mode in ("P", "L", "RGB") and picture.has_transparency_data:
        picture = picture.convert("RGBA")
    elif picture.mode in ("CMYK", "YCbCr", "P"):
        picture = picture.convert("RGB")
    pixels = np.asarray(picture)
    if pixels.dtype == bool:
        return pixels != 0  # Pillow stores True as 255
    return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
