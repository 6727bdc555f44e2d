"""One axis order for every format, and placing a mask on an image by their geometries."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import ndimage

from sktexture.exceptions import ReadError
from sktexture.image import (
    SAME_SIZE,
    Array,
    Box,
    Geometry,
    Image,
    as_volume,
    bounding_box,
    coarsest_axis,
    format_shape,
)
from sktexture.image.arrays import turned_array

if TYPE_CHECKING:
    from pydicom import Dataset

# Slices ascend toward the head, rows toward the back, and columns toward the patient's left.
LPS_AXES = ((0.0, 0.0, 1.0), (0.0, 1.0, 0.0), (1.0, 0.0, 0.0))
# How far, in pixels, rounding in a header may move a pixel centre.
ROUNDING = 0.1
NOT_SQUARE = (
    "A file states a pixel aspect ratio other than 1, but no size, so shapes are measured as if "
    "its pixels were square. Give the spacing of the rows and columns."
)
_UNITS = {
    1e-7: "å angstrom",
    1e-6: "nm nanometer nanometre",
    1e-3: "um μm micron micrometer micrometre",
    1.0: "mm millimeter millimetre",
    10.0: "cm centimeter centimetre",
    25.4: "in inch inches",
    100.0: "dm decimeter decimetre",
    1000.0: "m meter metre",
}
_MILLIMETRES = {name: size for size, names in _UNITS.items() for name in names.split()}
Turn = tuple[list[int], list[int]]  # the arguments of `Image.turned`


class Scan(NamedTuple):
    """An image as it was read, with what only the matching of its mask needs to know."""

    image: Image
    turn: Turn | None = None  # from the stored axes to the image's, if they differ
    orientation_tag: int = 1
    remark: str = ""  # to be mentioned if the mask does not fit
    to_qform: Array | None = None  # from LPS by a NIfTI sform to LPS by a qform that differs
    rows_in_doubt: bool = False  # NIfTI that a converter may have turned upside down
    plane: Array | None = None  # the two steps and the origin, in a file with only two coordinates
    is_film: bool = False  # its first axis is time
    header: "Dataset | None" = None  # of the first DICOM slice
    numbered_backwards: bool = False  # DICOM counts its files or frames in another order
    # Each frame of a DICOM series by UID and number: how far its volume is from the one read.
    sources: Mapping[tuple[str, int], int] = MappingProxyType({})
    # Gives a box of the stored axes as fields of an `Image`. The image's own pixels are then blank.
    fetch: Callable[[Box], dict[str, Array]] | None = None

    @property
    def reordered(self) -> bool:
        """Whether the axes are not in their stored order."""
        return self.turn is not None

    def arrays_in(self, box: Box) -> dict[str, Array]:
        """Return the pixels in a box of the image, and any padding that is declared there."""
        shape = self.image.pixels.shape
        if self.fetch is None:
            own = {"pixels": self.image.pixels, "padding": self.image.padding}
            return {field: array[box] for field, array in own.items() if array is not None}
        order, signs = self.turn or ([0, 1, 2], [1, 1, 1])
        stored = list(box)
        for side, size, axis, sign in zip(box, shape, order, signs, strict=True):
            taken = range(size)[::sign][side][::sign]
            stored[axis] = slice(taken.start, taken.stop, taken.step)
        return {k: turned_array(v, order, signs) for k, v in self.fetch(tuple(stored)).items()}

    def filled(self) -> "Scan":
        """Return the scan with all its pixels."""
        if self.fetch is None:
            return self
        image = self.image.replace(**self.arrays_in((slice(None),) * 3))
        return self._replace(image=image, fetch=None)


def no_pixels(shape: tuple[int, ...]) -> Array:
    """Return an array that stands in for pixels that are not yet read, and takes no memory."""
    return np.broadcast_to(np.int8(0), shape)


def millimetres(unit: str) -> float | None:
    """Return the length of a named unit, or None if it is no known length."""
    name = unit.strip().casefold()
    return _MILLIMETRES.get(name) or _MILLIMETRES.get(name.removesuffix("s") * (len(name) > 3))


def placed(pixels: Array, origin: Array, steps: Array, **fields: object) -> Scan:
    """Build an image from LPS `steps`, one vector per axis. A volume takes the LPS axis order."""
    if len(pixels) == 1 and pixels.ndim == 3:
        arrays = {k: v[0] for k, v in fields.items() if isinstance(v, np.ndarray)}
        return placed(pixels[0], origin, steps[1:], **fields | arrays)
    spacing = np.linalg.norm(steps, axis=1)
    if not np.isfinite([*steps.flat, *origin]).all() or np.linalg.matrix_rank(steps) < len(steps):
        raise ReadError("its header's axes are zero, parallel or NaN. Export it again.")
    directions = tuple(map(tuple, (steps / spacing[:, None]).tolist()))
    geometry = Geometry(tuple(np.asarray(origin, float).tolist()), directions)
    image = Image(pixels).replace(spacing=spacing, geometry=geometry, **fields)
    turn = _turn_toward(image, LPS_AXES) if pixels.ndim == 3 else None
    return Scan(image.turned(*turn) if turn else image, turn)


def on_grid(pixels: Array, steps: Array | None, origin: Array | None, stated: int | None) -> Scan:
    """Build an image from what its header knows: nothing, a step for each axis, or its place."""
    spacing = None if steps is None else np.linalg.norm(steps, axis=1).tolist()
    axis = stored_slice_axis(spacing, stated) if spacing else stated
    if steps is not None and origin is not None and len(origin) == 3:
        stored_steps = tuple(map(tuple, steps.tolist()))
        return placed(
            pixels,
            origin,
            steps,
            slice_axis=axis,
            stored_steps=stored_steps,
            stored_origin=tuple(origin.tolist()),
        )
    pixels = pixels[0] if pixels.ndim == 3 and len(pixels) == 1 else pixels
    image = Image(pixels).replace(spacing=spacing and spacing[-pixels.ndim :], slice_axis=axis)
    if steps is None or origin is None:
        return Scan(image)
    return Scan(image, plane=np.vstack([steps, origin]))


def as_stored(image: Image) -> tuple[Image, Array | None]:
    """Turn an image back to the axes of its file. Return it with its three LPS steps, if any."""
    if image.geometry is None:
        return image, None
    stored = np.array(image.stored_steps or ())
    if len(stored) != 3:
        return image, volume_steps(image)
    if image.pixels.ndim == 3:
        image = reorient(image, tuple(stored / np.linalg.norm(stored, axis=1)[:, None]))
        return image, volume_steps(image)
    steps = volume_steps(image)
    is_same_plane = np.allclose(stored[1:] @ steps[0], 0, atol=1e-4) and stored[0] @ steps[0]
    return image, np.vstack([stored[0], steps[1:]]) if is_same_plane else steps


def stored_slice_axis(spacing: Sequence[float], stated: int | None) -> int | None:
    """Return the slice axis of a NIfTI or NRRD volume, counted from its slowest stored axis.

    Programs that turn a volume change its stored order and often leave the `stated` axis as it
    was. So neither is believed against thick slices of square pixels, and the stored order counts
    only if the pixels are square in its plane alone.
    """
    if len(spacing) != 3:
        return None

    def is_square_across(axis: int) -> bool:
        return math.isclose(spacing[axis - 1], spacing[axis - 2], rel_tol=100 * SAME_SIZE)

    coarsest = coarsest_axis(spacing)
    if coarsest is not None and (stated is None or is_square_across(coarsest)):
        return coarsest
    if stated is None and is_square_across(0) and not is_square_across(1):
        return 0
    return stated


def reorient(image: Image, axes: tuple[tuple[float, ...], ...]) -> Image:
    """Swap and flip a placed image's axes, so that they point most nearly along `axes`."""
    turn = _turn_toward(image, axes)
    return image.turned(*turn) if turn else image


def _turn_toward(image: Image, axes: tuple[tuple[float, ...], ...]) -> Turn | None:
    assert image.geometry is not None
    directions = np.array(image.geometry.directions)
    agreement = np.array(axes) @ directions.T
    # At exactly 45 degrees, the choice must follow the direction and not the stored order.
    tie_break = 1e-5 * np.outer(np.arange(len(axes)), np.abs(directions @ [1, 2**0.5, 5**0.5]))
    fit, own = np.abs(agreement).round(3) + tie_break, list(range(len(axes)))
    order = list(max(itertools.permutations(own), key=lambda order: fit[own, order].sum()))
    signs = np.where(agreement[own, order] < 0, -1, 1).tolist()
    return None if order == own and min(signs) > 0 else (order, signs)


def volume_steps(image: Image) -> Array:
    """Return the LPS step of each axis. A 2-D image gets its normal as a first axis."""
    assert image.geometry is not None
    steps = np.array(image.geometry.directions) * np.array(image.spacing)[:, None]
    if len(steps) == 3:
        return steps
    normal = np.cross(steps[1], steps[0])
    return np.vstack([normal / np.linalg.norm(normal), steps])


def to_indices(image: Image, points: Array) -> Array:
    """Return the (slice, row, column) of LPS points. For a 2-D image, "slice" is in mm off it."""
    assert image.geometry is not None
    return (points - image.geometry.origin) @ np.linalg.inv(volume_steps(image))


def add_aligned(mask: Image, image: Image, roi: Array) -> None:
    """Add the true pixels of `mask` to `roi`, on the image's grid, if the two grids coincide."""
    assert mask.geometry is not None
    marked = as_volume(mask.pixels)
    target = as_volume(roi)
    start = to_indices(image, np.array(mask.geometry.origin))
    steps = volume_steps(mask) @ np.linalg.inv(volume_steps(image))
    if roi.ndim == 2 and len(marked) > 1:  # a slice of the image: count in the mask's own slices
        thickness = np.abs(steps[:, 0]).max()
        start[0], steps[:, 0] = start[0] / thickness, steps[:, 0] / thickness
    if len(marked) == 1:
        steps[0] = np.cross(steps[1], steps[2]).round()
    turn, shift = steps.round().astype(int), start.round().astype(int)
    corners = np.array(list(itertools.product(*((0, side - 1) for side in marked.shape))))
    drift = np.abs(corners @ (steps - turn) + start - shift).max()
    if not np.array_equal(turn @ turn.T, np.eye(3)) or drift > ROUNDING:
        raise ReadError(
            "its pixels do not lie on the image's grid. If it is this image's mask, set "
            "resample_mask=True."
        )

    order = np.abs(turn).argmax(axis=0)
    marked = turned_array(marked, order, turn.sum(axis=0))
    if (box := bounding_box(marked)) is None:
        return
    marked, first = marked[box], shift + (corners @ turn).min(axis=0) + [s.start for s in box]
    low = np.maximum(first, 0)
    high = np.maximum(np.minimum(first + marked.shape, target.shape), low)
    overlap = marked[tuple(map(slice, low - first, high - first))]
    on_image = marked if roi.ndim == 3 else marked[low[0] - first[0] : high[0] - first[0]]
    if np.count_nonzero(overlap) < np.count_nonzero(on_image):
        raise ReadError("its ROI reaches outside the image. Check that it is this image's mask.")
    target[tuple(map(slice, low, high))] |= overlap


def resampled(mask: Image, image: Image) -> Array:
    """Give each pixel of the image the value of the mask's nearest pixel."""
    assert image.geometry is not None
    mask, steps = as_stored(mask)  # a single slice has its thickness only there
    assert mask.geometry is not None
    assert steps is not None
    to_mask = np.linalg.inv(steps)
    start = np.subtract(image.geometry.origin, mask.geometry.origin) @ to_mask
    roi = ndimage.affine_transform(
        as_volume(mask.pixels).view(np.uint8),
        (volume_steps(image) @ to_mask).T,
        start + 1e-4,  # so that rounding does not decide between two pixels that are as near
        as_volume(image.pixels).shape,
        order=0,
        mode="grid-constant",
    )
    if image.pixels.ndim == 3 and mask.pixels.any() and not roi.any():
        raise ReadError("its ROI covers no pixel of the image. Check that it is this image's mask.")
    return roi.view(bool).reshape(image.pixels.shape)


def describe(image: Image) -> str:
    """Write an image's grid for an error message."""
    text = f"{format_shape(image.pixels.shape)} pixels"
    if image.spacing is not None:
        text += f" of {np.round(image.spacing, 4).tolist()} mm"
    if image.geometry is not None:
        origin, directions = (
            np.round(image.geometry.origin, 3),
            np.round(image.geometry.directions, 4),
        )
        text += f", origin {origin.tolist()}, axes {(directions + 0.0).tolist()} (LPS)"
    return text


def both_grids(image: Image, mask: Image) -> str:
    """Write the lines that end an error about a mask that does not fit."""
    return f"\n  image: {describe(image)}\n  mask:  {describe(mask)}"
