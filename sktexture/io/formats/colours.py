"""Images and mask labels from pictures that are stored in colour."""

import numpy as np
from scipy import ndimage

from sktexture.exceptions import ReadError, ReadWarning, note
from sktexture.image import Array, Image
from sktexture.image.colour import LUMA, brightness

# In 255ths of white:
_COLOUR_NOISE = 6  # what rounding and JPEG add to the difference of two channels
_STRONGEST_TINT = 100
_BACKGROUND = 10  # this close to black or white, a pixel says nothing of the picture's kind
_SMEAR = 40
_BAND = 8  # the tint is measured in bands of brightness this wide
_MOST_MARKS, _MOST_SMEARED = 0.1, 0.05
_SAMPLE = 200_000


def of_channels(channels: Array) -> Image:
    """Make an image of a picture whose channels are its last axis: grey, faint, or in colour."""
    if not (channels[..., 1:3] != channels[..., :1]).any():
        return Image(channels[..., 0].copy())
    rgb = channels[..., :3]
    marks, is_mostly_grey = _marks(rgb)
    if not is_mostly_grey:
        return Image(brightness(rgb), rgb=rgb)
    found = marks if marks.any() else None
    return Image(brightness(rgb), faint_rgb=rgb, marks=found, padding=found)


def _marks(rgb: Array) -> tuple[Array, bool]:
    """Mark what is neither grey nor of a tint, and say whether that is but a little."""
    colours = rgb.astype(np.float32)
    step = 1.0 if rgb.dtype == np.uint8 else np.abs(colours).max() / 255
    levels = colours @ LUMA / step
    hues = [(colours[..., k] - colours[..., 1]) / step for k in (0, 2)]
    chroma = np.maximum(*map(np.abs, hues))
    marks = chroma > _COLOUR_NOISE
    if marks.any():
        marks &= _off_the_tint(levels, hues)
    content = marks | ((levels > _BACKGROUND) & (levels < 255 - _BACKGROUND))
    n_content = np.count_nonzero(content)
    if np.count_nonzero(marks) <= _MOST_MARKS * n_content:
        return marks, True
    # JPEG smears a mark faintly over its block, and leaves the rest as grey as no camera does.
    is_neutral = 2 * np.count_nonzero(content & (chroma == 0)) > n_content
    return marks, bool(
        is_neutral and np.count_nonzero(chroma > _SMEAR) <= _MOST_SMEARED * n_content
    )


def _off_the_tint(levels: Array, hues: list[Array]) -> Array:
    """Mark the pixels whose colour is not the faint one that is usual at their brightness."""
    some = slice(None, None, levels.size // _SAMPLE + 1)
    sample = levels.ravel()[some]
    bands = (sample.clip(0, 255) / _BAND).astype(np.uint8)
    order = np.argsort(bands, kind="stable")
    present, starts = np.unique(bands[order], return_index=True)
    by_band = np.stack([values.ravel()[some][order] for values in (levels, *hues)])
    medians = [np.median(band, axis=1) for band in np.split(by_band, starts[1:], axis=1)]
    centres, tints = np.transpose(medians)[0], np.transpose(medians)[1:]
    strength = np.maximum(np.abs(tints).max(axis=0), np.abs(tints[0] - tints[1]))
    faint = strength <= _STRONGEST_TINT
    # A tint colours most of the picture. Otherwise a mark may just have a brightness to itself.
    lit = sample > _BACKGROUND
    tinted = np.isin(bands[lit], present[faint & (strength > 0)])
    if not tinted.any() or tinted.mean() < 0.5:
        return np.ones(levels.shape, bool)
    errors = [
        np.abs(hue - np.interp(levels, centres[faint], tint[faint]))
        for hue, tint in zip(hues, tints, strict=True)
    ]
    return np.maximum(*errors) > _COLOUR_NOISE


def with_marks_as_grey(channels: Array) -> Image:
    """Do as `of_channels` does for the formats in which marks are no padding."""
    image = of_channels(channels)
    if image.marks is None:
        return image
    note(
        ReadWarning,
        "Coloured marks on a grey image were made grey. Keep them out of the ROI.",
        f"{np.count_nonzero(image.marks)} pixels",
    )
    return image.replace(marks=None, padding=None)


def grey_from_colour(channels: Array) -> Array:
    """Return the brightness of a grey or tinted picture, in a format whose colours are not read."""
    image = with_marks_as_grey(channels)
    if image.is_colour:
        raise ReadError(
            "it is in true colour, which is read only from PNG, JPEG, BMP, TIFF, DICOM and NumPy "
            "files. Save it as one of them, or pass its array as Image(array, channel_axis=-1)."
        )
    return image.pixels


def without_alpha(channels: Array) -> Array:
    """Return the grey channel of grey and alpha, or else the three colours."""
    return channels[..., : 1 if channels.shape[-1] == 2 else 3]


def channels_of(image: Image) -> Array:
    """Return what a picture's file holds, with alpha if the padding reads as transparency does."""
    pixels = image.pixels if image.rgb is None else image.rgb
    if image.padding is None or image.modality is not None:
        return pixels
    hidden = image.padding if image.marks is None else image.padding & ~image.marks
    if not hidden.any() or hidden.all() or pixels[hidden].any():
        return pixels
    opaque = 1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max
    alpha = (~hidden).astype(pixels.dtype) * opaque
    return np.concatenate([pixels.reshape(*hidden.shape, -1), alpha[..., None]], axis=-1)


def labels_from_channels(channels: Array) -> Array:
    """Number a colour as 0xRRGGBB, and a grey by its value. What is transparent is outside."""
    colours = without_alpha(channels).astype(np.int32)
    is_grey = (colours == colours[..., :1]).all()
    labels = colours[..., 0] if is_grey else colours @ np.array([1 << 16, 1 << 8, 1], np.int32)
    alpha = channels[..., -1]
    if channels.shape[-1] == 3 or np.ptp(alpha) == 0:
        return labels
    drawn = alpha > alpha.max() // 2
    return drawn if np.ptp(labels[drawn]) == 0 else np.where(drawn, labels, 0)


def labels_from_palette(indices: Array, palette: Array) -> Array:
    """Return the indices, or the colours if another index than 0 is the background.

    `palette` has a row of 8-bit RGB or RGBA for each index.
    """
    used = np.unique(indices)
    if used[-1] >= len(palette):
        return indices
    is_blank = palette[:, :3].max(axis=1) == 0
    if palette.shape[1] == 4 and not palette[used, 3].all():
        is_blank = palette[:, 3] == 0
    if (used[0] == 0 and is_blank[0]) or not is_blank[used].any():
        return indices
    return labels_from_channels(palette[indices])


def roi_from_jpeg(pixels: Array) -> Array:
    """Cut a mask of one colour on black, which JPEG has blurred, at half its brightness."""
    luma = pixels if pixels.ndim == 2 else pixels @ LUMA  # JPEG keeps this sharpest
    roi = luma > luma.max() / 2
    if roi.any():  # ringing overshoots the colour that was drawn
        roi = luma > np.median(luma[roi]) / 2
    strongest = pixels if pixels.ndim == 2 else pixels.max(axis=-1)
    other_label = ndimage.binary_erosion(~roi & (strongest > strongest.max() / 5), iterations=3)
    core = pixels[ndimage.binary_erosion(roi, iterations=3)]
    spread = np.ptp(np.percentile(core, [2, 98], axis=0), axis=0).max() if core.size else 0
    if other_label.any() or spread > strongest.max() / 3:
        raise ReadError("it has several labels, which JPEG has blurred. Save masks as PNG.")
    return roi
