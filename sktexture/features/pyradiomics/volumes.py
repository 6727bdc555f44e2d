"""Images as ITK holds them: in the order of their files, and each on its own grid."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from sktexture.exceptions import ImageError
from sktexture.image import Array, Box, Geometry, Image, as_volume
from sktexture.io.disk.files import naming
from sktexture.io.geometry import LPS_AXES, as_stored
from sktexture.io.reading import format_of, read_alone

_ITK_READS_ALIKE = ("nifti", "nrrd", "metaimage")


@dataclass(frozen=True)
class Volume:
    """Pixels, with the origin and each axis's direction in LPS. `convert` is yet to be applied."""

    pixels: Array
    spacing: Array
    origin: Array
    directions: Array
    convert: Callable[[Array], Array] = np.asarray

    @classmethod
    def of(cls, image: Image, plane: Array | None = None) -> Self:
        """Undo what reading did to the order of an image's axes."""
        image, steps = as_stored(image if image.stored_steps else image.slices_first())
        pixels, ndim = _as_itk_reads(image), image.pixels.ndim
        if plane is not None and plane.shape == (3, 2):
            steps, origin = np.c_[plane[:2], [0, 0]], np.r_[plane[2], 0]
        elif image.geometry is None or steps is None:
            spacing = np.array(image.spacing or [1.0] * ndim)
            return cls(pixels, spacing, np.zeros(3), np.array(LPS_AXES[-ndim:]))
        else:
            stored, origin = (
                np.array(image.stored_steps or steps[-ndim:]),
                np.array(image.geometry.origin),
            )
            if len(stored) == 3:
                pixels = as_volume(pixels)
            # A mask's pixel can lie just between two new ones, and then the last digit decides.
            steps = (
                stored
                if np.allclose(stored, steps[-len(stored) :], 1e-12, 1e-12)
                else steps[-pixels.ndim :]
            )
            if image.stored_origin and np.abs(origin - image.stored_origin).max() < 1e-9:
                origin = np.array(image.stored_origin)
        return cls.placed(pixels, steps, origin)

    @classmethod
    def placed(cls, pixels: Array, steps: Array, origin: Array) -> Self:
        """Make a volume from each axis's step in mm."""
        spacing = np.sqrt((steps**2).sum(axis=1))
        return cls(pixels, spacing, origin, steps / spacing[:, None])

    @property
    def steps(self) -> Array:
        """The LPS vector from a pixel to the next along each axis, as rows."""
        return self.directions * self.spacing[:, None]

    def values(self, box: Box | None = None) -> Array:
        """Return the pixels, or those in a box, converted."""
        return self.convert(self.pixels if box is None else self.pixels[box])

    def point(self, index: Any) -> Array:
        """Return where indices lie, in mm."""
        return self.origin + index @ self.steps

    def index(self, points: Array) -> Array:
        """Return the indices at which points lie."""
        steps = self.steps
        if len(steps) == 2:
            steps = np.vstack([steps, np.cross(*self.directions)])
        return ((points - self.origin) @ np.linalg.inv(steps))[..., : self.pixels.ndim]

    def crop(self, box: Box) -> Self:
        """Return a part, in its place."""
        return replace(
            self, pixels=self.pixels[box], origin=self.point([side.start for side in box])
        )

    def as_image(self) -> Image:
        """Return the same as one of our images."""
        geometry = Geometry(
            tuple(self.origin.tolist()), tuple(map(tuple, self.directions.tolist()))
        )
        return Image(self.values(), None, tuple(self.spacing.tolist()), geometry=geometry)

    def as_simpleitk(self) -> Any:
        """Return the same as an image of SimpleITK, which the caller has imported."""
        image, ndim = sys.modules["SimpleITK"].GetImageFromArray(self.values()), self.pixels.ndim
        image.SetSpacing(self.spacing[::-1].tolist())
        image.SetOrigin(self.origin[:ndim].tolist())
        if abs(np.linalg.det(turn := self.directions[::-1, :ndim].T)) > 0.5:
            image.SetDirection(turn.ravel().tolist())
        return image


def _as_itk_reads(image: Image) -> Array:
    """Return DICOM's whole numbers as integers, which ITK truncates again after resampling."""
    if image.stored_dtype is None or image.pixels.dtype.kind != "f":
        return image.pixels
    with np.errstate(invalid="ignore"):
        whole = image.pixels.astype(image.stored_dtype)
    return whole if all(map(np.array_equal, whole, image.pixels)) else image.pixels


def is_simpleitk(item: object) -> bool:
    """Whether an object is an image of SimpleITK."""
    return "SimpleITK" in sys.modules and isinstance(item, sys.modules["SimpleITK"].Image)


def has_own_grid(item: object) -> bool:
    """Whether `read_volume` sees an image just as PyRadiomics would."""
    if not isinstance(item, str | os.PathLike):
        return is_simpleitk(item)
    with naming(item):
        return format_of(Path(item)) in _ITK_READS_ALIKE


def read_volume(item: Any, channel: int | None = None, as_mask: bool = False) -> Volume:
    """Read a file or an image of SimpleITK, of which a mask may have several channels."""
    if not is_simpleitk(item):
        scan = read_alone(item, channel, as_mask)
        return Volume.of(scan.image, scan.plane)
    itk, ndim, n_channels = (
        sys.modules["SimpleITK"],
        item.GetDimension(),
        item.GetNumberOfComponentsPerPixel(),
    )
    if ndim > 3 or (n_channels > 1 and not as_mask) or (channel or 0) >= n_channels:
        raise ImageError(
            f"The {'mask' if as_mask else 'image'} has {ndim} axes and {n_channels} channels. Give "
            "one 2-D image or one volume, and for a mask a label_channel that it has."
        )
    is_of_labels = item.GetPixelIDTypeAsString().startswith("label")
    pixels = itk.GetArrayFromImage(itk.LabelMapToLabel(item) if is_of_labels else item)
    directions, origin = np.zeros((ndim, 3)), np.zeros(3)
    directions[:, :ndim], origin[:ndim] = (
        np.reshape(item.GetDirection(), (ndim, ndim)).T[::-1],
        item.GetOrigin(),
    )
    pixels = pixels[..., channel or 0] if pixels.ndim > ndim else pixels
    return Volume(pixels, np.array(item.GetSpacing()[::-1]), origin, directions)
