"""The value that travels between the steps of a pipeline."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sktexture.exceptions import ImageError, SizeLimitError

Array = NDArray[Any]
Box = tuple[slice, ...]

MAX_PIXELS = 600_000_000


def check_size(shape: Sequence[int]) -> None:
    """Refuse a shape with more than `MAX_PIXELS` pixels. Call it before allocating."""
    if math.prod(int(side) for side in shape) > MAX_PIXELS:
        raise SizeLimitError(
            f"an image of {format_shape(shape)} pixels is over the limit of {MAX_PIXELS:,}. "
            "Crop it, or use larger pixels."
        )


def format_shape(shape: Sequence[int]) -> str:
    """Write a shape as '512 x 512'."""
    return " x ".join(str(side) for side in shape)


def bounding_box(mask: Array) -> Box | None:
    """Return the smallest box that holds every true pixel, or None if there is none."""
    if mask.ndim == 1:
        filled = mask.nonzero()[0]
        return (slice(int(filled[0]), int(filled[-1]) + 1),) if filled.size else None
    first = bounding_box(np.logical_or.reduce(mask.reshape(len(mask), -1), axis=1))
    rest = first and bounding_box(np.logical_or.reduce(mask[first], axis=0))
    return first and rest and first + rest


@dataclass(frozen=True)
class Geometry:
    """Where an image lies in the patient, in DICOM's LPS coordinates.

    The centre of a pixel is at ``origin + sum(index[a] * spacing[a] * directions[a])``.

    Parameters
    ----------
    origin : tuple of 3 float
        Centre of the first pixel, in mm.
    directions : tuple of tuple of 3 float
        One unit vector per array axis. In a sheared volume they are not at right angles.

    Examples
    --------
    >>> axial = Geometry((0, 0, 10), ((0, 1, 0), (1, 0, 0)))
    >>> axial.moved([2.0, 0.0]).origin
    (0.0, 2.0, 10.0)
    """

    origin: tuple[float, ...]
    directions: tuple[tuple[float, ...], ...]

    def moved(self, millimetres: ArrayLike) -> "Geometry":
        """Return the geometry with its origin moved by a distance along each array axis."""
        origin = self.origin + np.asarray(millimetres) @ np.array(self.directions)
        return Geometry(tuple(origin.tolist()), self.directions)


@dataclass(frozen=True, eq=False, repr=False)
class Image:
    """A 2-D image or a volume, with its region of interest (ROI). It cannot be changed.

    Parameters
    ----------
    pixels : array of shape (rows, columns) or (slices, rows, columns)
        Intensities, of any real dtype. They are not copied.
    mask : array of the same shape, optional
        The ROI: boolean, or zero and one other value. None means everything.
    spacing : float or sequence of float, optional
        Millimetres per pixel along each array axis. None means unknown, never 1 mm.
    name : str, optional
        What messages call this image.
    geometry : Geometry, optional
        Position and orientation in the patient.
    hounsfield : bool, optional
        Whether the values are Hounsfield units. None means unknown; 8-bit pixels never are.
    padding : boolean array of the same shape, optional
        Pixels that hold no measurement, such as the corners outside a CT scan circle.
        No step counts them.
    outline : boolean array of the same shape, optional
        The ROI before it was re-segmented by intensity: IBSI's morphological mask.
    source : Path, optional
        The DICOM file or folder that it was read from, whose header `write_image` derives from.
    spacing_source : str, optional
        The DICOM attribute that gave the spacing. ImagerPixelSpacing is measured at the detector,
        so anatomy is somewhat smaller.

    Examples
    --------
    >>> import numpy as np
    >>> image = Image(np.arange(6).reshape(2, 3), mask=[[0, 1, 1], [0, 1, 0]], spacing=0.5)
    >>> image
    Image(2 x 3, ROI of 3 pixels, spacing 0.5 x 0.5 mm)
    >>> image.pixels[image.roi]
    array([1, 2, 4])
    """

    pixels: Array
    mask: Array | None = None
    spacing: tuple[float, ...] | None = None
    _: KW_ONLY
    name: str | None = None
    geometry: Geometry | None = None
    hounsfield: bool | None = None
    padding: Array | None = None
    outline: Array | None = None
    source: Path | None = None
    spacing_source: str | None = None

    def __post_init__(self) -> None:
        try:
            checked = self._checked_fields()
        except ImageError as error:
            raise error.about(self.name or "Image") from None
        for field, value in checked.items():
            object.__setattr__(self, field, value)

    def _checked_fields(self) -> dict[str, Any]:
        pixels = _checked_pixels(self.pixels)
        mask = _checked_mask(self.mask, pixels.shape, "mask")
        if np.ma.is_masked(self.pixels):
            shown = ~np.ma.getmaskarray(self.pixels)
            mask = _checked_mask(shown if mask is None else shown & mask, pixels.shape, "mask")
        if self.geometry is not None and self.spacing is None:
            raise ImageError("a geometry needs a spacing. Give both, or neither.")
        return {
            "pixels": pixels,
            "mask": mask,
            "padding": _checked_mask(self.padding, pixels.shape, "padding"),
            "outline": _checked_mask(self.outline, pixels.shape, "outline"),
            "spacing": _checked_spacing(self.spacing, pixels.ndim),
            "hounsfield": False if pixels.dtype == np.uint8 else self.hounsfield,
        }

    @property
    def roi(self) -> Array:
        """The pixels that count: the mask, or everything, less the padding."""
        if self.padding is None:
            return np.ones(self.pixels.shape, bool) if self.mask is None else self.mask
        return ~self.padding if self.mask is None else self.mask & ~self.padding

    @cached_property
    def roi_box(self) -> Box | None:
        """The smallest box around `roi`, as slices. None if the ROI is empty."""
        whole = tuple(slice(0, side) for side in self.pixels.shape)
        box = whole if self.mask is None else bounding_box(self.mask)
        if box is None or self.padding is None:
            return box
        inner = bounding_box(~self.padding[box] & (True if self.mask is None else self.mask[box]))
        return inner and tuple(
            slice(outer.start + own.start, outer.start + own.stop)
            for outer, own in zip(box, inner, strict=True)
        )

    def load(self) -> "Image":
        """Return the image with its pixels in memory."""
        return self

    def replace(self, **changes: Any) -> "Image":
        """Return a copy with the given fields changed. A new mask drops the old outline."""
        if "mask" in changes:
            changes.setdefault("outline", None)
        return dataclasses.replace(self.load(), **changes)

    def crop(self, box: Box) -> "Image":
        """Return the part inside `box`, one slice per axis, at its place in the patient."""
        image = self.load()
        geometry = image.geometry
        if geometry is not None and image.spacing is not None:
            starts = [s.indices(n)[0] for s, n in zip(box, image.pixels.shape, strict=True)]
            geometry = geometry.moved(np.multiply(starts, image.spacing))
        return image.map_arrays(lambda array: array[box].copy(), geometry=geometry)

    def take_slice(self, index: int, axis: int = 0) -> "Image":
        """Return one slice of a volume as a 2-D image, at its place in the patient."""
        image = self.load()
        index = range(image.pixels.shape[axis])[index]
        slab = image.crop(
            tuple(slice(index, index + 1) if a == axis else slice(None) for a in range(3))
        )

        def others(per_axis: tuple[Any, ...]) -> tuple[Any, ...]:
            return per_axis[:axis] + per_axis[axis + 1 :]

        geometry = slab.geometry and Geometry(
            slab.geometry.origin, others(slab.geometry.directions)
        )
        spacing = slab.spacing and others(slab.spacing)
        return slab.map_arrays(
            lambda array: array.squeeze(axis), spacing=spacing, geometry=geometry
        )

    def map_arrays(self, function: Callable[[Array], Array], **changes: Any) -> "Image":
        """Return a copy with `function` applied to the pixels and to every mask."""
        fields = self.load()._fields()
        arrays = {key: function(v) for key, v in fields.items() if isinstance(v, np.ndarray)}
        return _rebuild(fields | arrays | changes)

    def _fields(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(Image)}

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (self._fields(),)  # unpickled arrays must be frozen again

    def __repr__(self) -> str:
        parts = [repr(self.name)] if self.name else []
        parts.append(format_shape(self.pixels.shape))
        if self.mask is not None:
            parts.append(f"ROI of {np.count_nonzero(self.mask)} pixels")
        if self.spacing is not None:
            parts.append(f"spacing {' x '.join(f'{step:.4g}' for step in self.spacing)} mm")
        return f"Image({', '.join(parts)})"


class LazyImage(Image):
    """An `Image` that stays on disk. Each use reads it; call `load` to keep the pixels."""

    def __init__(self, name: str | None) -> None:
        object.__setattr__(self, "name", name)

    def load(self) -> Image:
        """Read the image."""
        raise NotImplementedError

    @property
    def roi(self) -> Array:
        """The pixels that count: the mask, or everything, less the padding."""
        return self.load().roi

    def __reduce__(self) -> tuple[Any, ...]:
        return object.__new__, (type(self),), vars(self)

    def __repr__(self) -> str:
        return f"Image({self.name!r}, on disk)"


def _read_on_use(field: str) -> property:
    return property(lambda image: getattr(image.load(), field))


for _field in {field.name for field in dataclasses.fields(Image)} - {"name"} | {"roi_box"}:
    setattr(LazyImage, _field, _read_on_use(_field))


def _rebuild(fields: dict[str, Any]) -> Image:
    return Image(**fields)


def _checked_pixels(pixels: ArrayLike) -> Array:
    array = np.asarray(pixels).view()
    if array.dtype.kind not in "buif":
        raise ImageError(
            f"pixels must be real numbers, not {array.dtype}. Use read_image on files."
        )
    if array.ndim not in (2, 3) or not array.size:
        raise ImageError(
            f"pixels have shape {array.shape}. "
            "Give (rows, columns) or (slices, rows, columns), with no empty axis."
        )
    check_size(array.shape)
    array.flags.writeable = False
    return array


def _checked_mask(mask: ArrayLike | None, shape: tuple[int, ...], what: str) -> Array | None:
    if mask is None:
        return None
    array = np.asarray(mask)
    if array.shape != shape:
        raise ImageError(
            f"the {what} has shape {array.shape} but the pixels have shape {shape}. "
            f"Give a {what} drawn on this image."
        )
    if array.dtype != bool:
        labels = np.unique(array[array != 0])
        if labels.size > 1 or np.isnan(labels).any():
            raise ImageError(
                f"the {what} holds the values {labels[:10].tolist()}. "
                f"Choose one, as in {what}=labels == {labels[0]}."
            )
        array = array != 0
    elif array.flags.writeable:
        array = array.copy()  # roi_box is remembered, so the caller must not be able to edit it
    array.flags.writeable = False
    return array


def _checked_spacing(spacing: ArrayLike | None, ndim: int) -> tuple[float, ...] | None:
    if spacing is None:
        return None
    steps = np.asarray(spacing, dtype=float)
    if steps.shape not in ((), (ndim,)) or not (np.isfinite(steps) & (steps > 0)).all():
        raise ImageError(
            f"spacing is {spacing!r}. Give {ndim} positive sizes in mm, or None if it is unknown."
        )
    return tuple(np.broadcast_to(steps, ndim).tolist())
