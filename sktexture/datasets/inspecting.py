"""What one image and its mask show by themselves."""

from typing import NamedTuple

import numpy as np
import xxhash
from scipy import ndimage

from sktexture.datasets.edge_fit import edge_fit
from sktexture.image import Array, Image, as_volume, bounding_box

_FEWEST_PIXELS = 10
_MOST_PIECES, _SPECK = 8, 0.02  # the latter of the largest piece
_NEAR = 5  # pixels
_AIR = -950  # Hounsfield units
_SAMPLE = 50_000
ALWAYS_A_FAULT = _BLANK, _EMPTY = "The image is blank.", "The mask is empty."


class Inspection(NamedTuple):
    """`faults` need no other case to be seen. The rest is compared among the cases."""

    faults: tuple[str, ...]
    pixels_key: str
    levels: tuple[float, float]  # the 1st and the 99th percentile
    pixel_size: float | None
    ndim: int
    is_colour: bool | None = False
    mask_key: str | None = None
    roi_pixels: int = 0
    fit: tuple[float, float, float] | None = None


def inspect_image(image: Image) -> Inspection:
    """Look at a loaded image."""
    stack = image.slices_first()
    pixels, mask = stack.pixels, stack.mask
    step = max(round((pixels.size / _SAMPLE) ** (1 / pixels.ndim)), 1)
    some = (slice(None, None, step),) * pixels.ndim
    known = np.isfinite(pixels[some]) & (True if stack.padding is None else ~stack.padding[some])
    sample = pixels[some][known].astype(np.float64) if known.any() else np.zeros(1)
    low, high = np.percentile(sample, [1, 99]).tolist()
    content = pixels if stack.rgb is None else stack.rgb
    is_blank = (
        not np.ptp(sample)
        and not (content != (sample[0] if stack.rgb is None else content[(0,) * pixels.ndim])).any()
    )
    size = float(np.mean(stack.spacing[-2:])) if stack.spacing else None
    found = Inspection(
        (_BLANK,) * is_blank, _key(content), (low, high), size, pixels.ndim, image.is_colour
    )
    if mask is None:
        return found
    if not mask.any():
        return found._replace(faults=(*found.faults, _EMPTY))
    faults = [*found.faults, *_faults_of_shape(mask)]
    if not is_blank:
        faults += _faults_of_values(stack, mask)
    page = np.count_nonzero(as_volume(mask), axis=(1, 2)).argmax()
    plane = as_volume(pixels)[page].astype(np.float32)
    is_hidden = ~np.isfinite(plane) | (
        False if stack.padding is None else as_volume(stack.padding)[page]
    )
    fit = edge_fit(np.where(is_hidden, low, plane), as_volume(mask)[page])
    return found._replace(
        faults=tuple(faults), mask_key=_key(mask), roi_pixels=int(mask.sum()), fit=(*fit,)
    )


def _key(array: Array) -> str:
    return f"{array.shape}{xxhash.xxh3_128_hexdigest(np.ascontiguousarray(array).data)}"


def _faults_of_shape(mask: Array) -> list[str]:
    n_pixels, planes = np.count_nonzero(mask), as_volume(mask)
    if n_pixels > 0.999 * mask.size:
        return ["The mask covers the whole image."]
    rim = np.concatenate([planes[:, [0, -1]].ravel(), planes[:, :, [0, -1]].ravel()])
    if rim.mean() > 0.75 and rim.mean() > n_pixels / mask.size:
        return ["The mask seems inverted: it covers the border, and leaves out what is inside."]
    if n_pixels < _FEWEST_PIXELS:
        return [f"The mask is tiny, with under {_FEWEST_PIXELS} pixels."]
    box = bounding_box(mask)
    pieces, n_pieces = ndimage.label(mask[box], np.ones((3,) * mask.ndim))
    sizes = np.bincount(pieces.ravel())[1:]
    if n_pieces == 1:
        return []
    # A speck at the lesion's rim comes of any drawing, and changes little.
    main = ndimage.maximum_filter(pieces == sizes.argmax() + 1, 2 * _NEAR + 1)
    far = np.setdiff1d(np.arange(1, n_pieces + 1), pieces[main]) - 1
    is_stray = len(far) >= _MOST_PIECES or (sizes[far] <= max(_SPECK * sizes.max(), 4)).any()
    return ["The mask has stray pieces, away from its main part."] * bool(is_stray)


def _faults_of_values(image: Image, mask: Array) -> list[str]:
    values = image.pixels[mask]
    if image.padding is not None and image.padding[mask].mean() > 0.25:
        return ["Much of the mask lies in padding, outside what was scanned."]
    if not np.isfinite(values).all():
        return ["The ROI holds NaN or infinity."]
    lowest, highest = np.nanmin(image.pixels), np.nanmax(image.pixels)
    is_ct = image.hounsfield or (image.hounsfield is None and lowest < _AIR)
    if np.mean(values <= (_AIR if is_ct else lowest)) > 0.5:
        return ["Most of the mask lies in air, or in the black background."]
    # A picture's window may well cut off a dense lesion, but not much of the picture too.
    is_by_window = (
        image.pixels.dtype == np.uint8
        and highest == 255
        and np.mean((image.pixels == 255) & ~mask) < 0.2
    )
    if len(values) >= _FEWEST_PIXELS and np.mean(values == highest) > 0.2 and not is_by_window:
        return ["The image is clipped: much of the ROI has its highest value."]
    return []
