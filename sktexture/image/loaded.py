"""An image in memory, with its ROI and its place in the patient."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, InitVar, dataclass
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from sktexture.exceptions import ImageError, SktextureError
from sktexture.image.arrays import (
    Array,
    Box,
    bounding_box,
    coarsest_axis,
    format_shape,
    turned_array,
)
from sktexture.image.checks import checked_mask, checked_pixels, checked_spacing
from sktexture.image.colour import brightness, colour_fields, each_colour, grey_and_colours
from sktexture.image.geometry import DrawnMask, Geometry, turned_geometry
from sktexture.image.thumbnail import fullest_slice, thumbnail

_COLOURS = ("rgb", "faint_rgb")
_NO_COLOUR = dict.fromkeys((*_COLOURS, "marks", "white"))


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
    slice_axis : 0, 1 or 2, optional
        The axis across the acquired slices. By default the one whose spacing is at least 1.5 times
        that of both others, else 0. It is 0 in a 2-D image.
    modality : str, optional
        The DICOM Modality, such as "CT" or "MR". None means unknown.
    patient_keys : tuple of str, default=()
        One-way hashes of the DICOM header's patient and study. `evaluate` keeps images that share
        one in the same fold.
    burned_in_text : bool, default=False
        Whether the DICOM header declares text in the pixels, which may name the patient. Reports
        show no picture of such an image.
    unit : str, optional
        The unit of a PET image: "SUV" (by body weight), or the DICOM Units that it was stored in,
        such as "BQML". None means unknown, or not PET.
    source_files : tuple of str, default=()
        The files within a `source` folder that were read. By default those of its one series.
    history : tuple of str, default=()
        What was done to the pixels, in sentences that written DICOM files repeat.
    stored_steps : tuple of tuple of 3 float, optional
        The LPS step along each axis of the file that it was read from, slowest first. It is
        written with its axes in that order again.
    stored_origin : tuple of 3 float, optional
        That file's origin, to the last digit, which turning the image does not keep.
    stored_dtype : str, optional
        The integer type that holds a DICOM file's rescaled values, which are read as floats.
    drawn_mask : tuple, optional
        The ROI as its file has it, if that is on another grid. Changing the mask or grid drops it.
    cut_away : tuple of (int, int), optional
        If only a part of the file was read: the pixels before and after it, along each axis.
    rgb : array of the same shape and a last axis of 3, optional
        The colours, on the scale of `pixels`, which is their brightness. New pixels drop them.
    white : float, optional
        The value of white in the colours. By default 1, 255, 4095 or 65535, as they suggest.
    faint_rgb : array like `rgb`, optional
        The colours of a picture that is grey but for a tint or a few marks. `in_colour` uses them.
    marks : boolean array of the same shape, optional
        The part of `padding` that is there only for being coloured, such as calipers.
    channel_axis : int, optional
        The axis of `pixels` that holds red, green and blue, if it is a colour picture.

    See Also
    --------
    read_image : An image from a file.
    as_images : Any form of X as a list of images.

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
    slice_axis: int = None  # type: ignore[assignment]  # settled in __post_init__
    modality: str | None = None
    patient_keys: tuple[str, ...] = ()
    burned_in_text: bool = False
    unit: str | None = None
    source_files: tuple[str, ...] = ()
    history: tuple[str, ...] = ()
    stored_steps: tuple[tuple[float, ...], ...] | None = None
    stored_origin: tuple[float, ...] | None = None
    stored_dtype: str | None = None
    drawn_mask: DrawnMask | None = None
    cut_away: tuple[tuple[int, ...], ...] | None = None
    rgb: Array | None = None
    white: float | None = None
    faint_rgb: Array | None = None
    marks: Array | None = None
    channel_axis: InitVar[int | None] = None

    def __post_init__(self, channel_axis: int | None) -> None:
        try:
            if channel_axis is not None:
                grey, rgb = grey_and_colours(self.pixels, channel_axis)
                vars(self).update(pixels=grey, rgb=rgb, hounsfield=False)
            checked = self._checked_fields()
        except ImageError as error:
            raise error.about(self.name or "Image") from None
        vars(self).update(checked)

    def _checked_fields(self) -> dict[str, Any]:
        pixels = checked_pixels(self.pixels)
        mask = checked_mask(self.mask, pixels.shape, "mask")
        if np.ma.is_masked(self.pixels):
            shown = ~np.ma.getmaskarray(self.pixels)
            mask = checked_mask(shown if mask is None else shown & mask, pixels.shape, "mask")
        if self.geometry is not None and self.spacing is None:
            raise ImageError("a geometry needs a spacing. Give both, or neither.")
        if self.slice_axis not in (None, 0, 1, 2):
            raise ImageError(f"slice_axis is {self.slice_axis!r}. Give 0, 1 or 2.")
        spacing = checked_spacing(self.spacing, pixels.ndim)
        stated = self.slice_axis is not None and pixels.ndim == 3
        slice_axis = int(self.slice_axis) if stated else coarsest_axis(spacing)
        return colour_fields(self.rgb, self.faint_rgb, self.marks, self.white, pixels.shape) | {
            "pixels": pixels,
            "mask": mask,
            "padding": checked_mask(self.padding, pixels.shape, "padding"),
            "outline": checked_mask(self.outline, pixels.shape, "outline"),
            "spacing": spacing,
            "patient_keys": tuple(self.patient_keys),
            "slice_axis": slice_axis or 0,
            "_slice_axis_is_known": slice_axis is not None,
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
            slice(outer.start + side.start, outer.start + side.stop)
            for outer, side in zip(box, inner, strict=True)
        )

    @property
    def is_colour(self) -> bool | None:
        """Whether it is in colour. None if it could be either, such as a pale tile of a slide."""
        image = self.load()
        return True if image.rgb is not None else False if image.faint_rgb is None else None

    def in_colour(self) -> "Image":
        """Return it as a colour picture, whose marks then count. A grey image is refused."""
        image = self.load()
        if image.rgb is not None:
            return image
        if image.faint_rgb is None:
            raise ImageError(
                "it is grey, and so has no colours. Leave it out or, if an earlier step made it "
                "grey, move that step."
            )
        if image.marks is None or image.padding is None:
            return image.replace(rgb=image.faint_rgb, faint_rgb=None)
        hidden = image.padding & ~image.marks
        return image.replace(
            pixels=brightness(image.faint_rgb),
            rgb=image.faint_rgb,
            white=image.white,
            padding=hidden if hidden.any() else None,
        )

    def in_grey(self) -> "Image":
        """Return the brightness alone."""
        image = self.load()
        return image if image.white is None else image.replace(pixels=image.pixels)

    def load(self) -> "Image":
        """Return the image with its pixels in memory."""
        return self

    def replace(self, **changes: Any) -> "Image":
        """Return a copy with the given fields changed. A new mask drops the old outline."""
        if "pixels" in changes:
            changes = _NO_COLOUR | changes
        if "mask" in changes:
            changes = {"outline": None, "drawn_mask": None} | changes
        image = self.load()
        changed = _rebuild(image._fields() | changes)
        same_roi = changed.mask is image.mask and changed.padding is image.padding
        if same_roi and "roi_box" in vars(image) and changed.pixels.shape == image.pixels.shape:
            vars(changed)["roi_box"] = image.roi_box
        return changed

    def crop(self, box: Box) -> "Image":
        """Return the part inside `box`, one slice per axis, at its place in the patient."""
        image = self.load()
        geometry = image.geometry
        if geometry is not None and image.spacing is not None:
            starts = [s.indices(n)[0] for s, n in zip(box, image.pixels.shape, strict=True)]
            geometry = geometry.moved(np.multiply(starts, image.spacing))
        return image.map_arrays(lambda array: array[box].copy(), geometry=geometry)

    def blank(self) -> "Image":
        """Return an image of zeros on the same grid, which takes no memory."""
        image = self.load()
        kept = ("name", "geometry", "slice_axis", "stored_steps", "stored_origin")
        zeros = np.broadcast_to(np.int8(0), image.pixels.shape)
        return Image(zeros, None, image.spacing, **{field: getattr(image, field) for field in kept})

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

    def slices_first(self) -> "Image":
        """Return a view with the acquired slices along axis 0, upright as a viewer shows them.

        Coronal and sagittal slices of a placed volume have the head at the top. An image whose
        `slice_axis` is 0, and so any 2-D image, is returned as it is.

        Examples
        --------
        >>> stack = Image(np.zeros((64, 32, 5)), spacing=(0.5, 0.5, 4))
        >>> stack.slice_axis, stack.slices_first()
        (2, Image(5 x 64 x 32, spacing 4 x 0.5 x 0.5 mm))
        >>> stack.from_slices_first(stack.slices_first().pixels).shape
        (64, 32, 5)
        """
        image = self.load()
        return image if image.slice_axis == 0 else image.turned(*image.turn_to_slices())

    def to_slices_first(self, array: Array) -> Array:
        """View an array that has this image's axes with the axes of `slices_first`."""
        image = self.load()
        if image.slice_axis == 0:
            return array
        return turned_array(array, *image.turn_to_slices())

    def from_slices_first(self, array: Array) -> Array:
        """View an array that has the axes of `slices_first` with this image's axes."""
        image = self.load()
        if image.slice_axis == 0:
            return array
        order, signs = image.turn_to_slices()
        return turned_array(array, range(3), signs).transpose(np.argsort(order))

    def turn_to_slices(self) -> tuple[list[int], list[int]]:
        """Return the arguments with which `turned` makes `slices_first` of a volume."""
        image = self.load()
        across, geometry = image.slice_axis, image.geometry
        rows, columns = (axis for axis in range(3) if axis != across)
        head_down = across != 0 and geometry is not None and geometry.directions[rows][2] > 0
        return [across, rows, columns], [1, -1 if head_down else 1, 1]

    def turned(self, order: Sequence[int], signs: Sequence[int]) -> "Image":
        """Return a view with the axes in `order`, each then reversed if its sign is -1."""
        image, order = self.load(), list(order)
        geometry, spacing = image.geometry, image.spacing
        if geometry is not None and spacing is not None:
            extents = (np.array(image.pixels.shape) - 1) * spacing
            geometry = turned_geometry(geometry, extents, order, signs)
        slice_axis = image._fields()["slice_axis"]
        return image.map_arrays(
            lambda array: turned_array(array, order, signs),
            spacing=spacing and tuple(spacing[axis] for axis in order),
            geometry=geometry,
            slice_axis=None if slice_axis is None else order.index(slice_axis),
            cut_away=image.cut_away
            and tuple(image.cut_away[a][::sign] for a, sign in zip(order, signs, strict=True)),
        )

    def map_arrays(self, function: Callable[[Array], Array], **changes: Any) -> "Image":
        """Return a copy with `function` applied to the pixels, each colour and every mask."""
        fields = self.load()._fields()
        arrays = {
            key: each_colour(function, v) if key in _COLOURS else function(v)
            for key, v in fields.items()
            if isinstance(v, np.ndarray)
        }
        return _rebuild(fields | arrays | {"drawn_mask": None, "cut_away": None} | changes)

    def shown(self) -> Array:
        """Return the colours from 0 to 1, as plots take them, or else the pixels."""
        image = self.load()
        return (
            image.pixels if image.rgb is None else (image.rgb / np.float64(image.white)).clip(0, 1)
        )

    def thumbnail(self, side: int = 256, kind: str = "PNG") -> bytes:
        """Return a small picture's file, with the outline. Of a stack, the slice with most ROI."""
        plane = self.slices_first()
        if plane.pixels.ndim == 3:
            plane = plane.take_slice(fullest_slice(plane.mask, len(plane.pixels)))
        return thumbnail(plane.shown(), plane.mask, plane.spacing, side, kind)

    def _fields(self) -> dict[str, Any]:
        fields = dict(zip(FIELDS, _field_values(self), strict=True))
        # An axis that is 0 only for want of a better one stays open, for a later spacing to settle.
        return fields if vars(self)["_slice_axis_is_known"] else fields | {"slice_axis": None}

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (self._fields(),)  # unpickled arrays must be frozen again

    def __repr__(self) -> str:
        parts = [repr(self.name)] if self.name else []
        parts.append(format_shape(self.pixels.shape))
        if self.rgb is not None:
            parts.append("in colour")
        if self.mask is not None:
            parts.append(f"ROI of {np.count_nonzero(self.mask)} pixels")
        if self.spacing is not None:
            parts.append(f"spacing {' x '.join(f'{step:.4g}' for step in self.spacing)} mm")
        return f"Image({', '.join(parts)})"

    def _repr_png_(self) -> bytes | None:
        try:
            return self.thumbnail()
        except SktextureError:
            return None  # the notebook then shows the name


FIELDS = tuple(field.name for field in dataclasses.fields(Image))
_field_values = attrgetter(*FIELDS)


def _rebuild(fields: dict[str, Any]) -> Image:
    return Image(**fields)


def case_name(index: int, image: Image) -> str:
    """Name a case in a message."""
    return f"image {index} ({image.name})" if image.name else f"image {index}"
