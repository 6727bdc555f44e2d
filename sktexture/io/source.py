"""An image that stays in its files, and everything that decides what is read from them."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sktexture.exceptions import ReadWarning, SktextureError, note
from sktexture.image import Image, LazyImage
from sktexture.image.lazy import Reach
from sktexture.io.disk.files import PathLike
from sktexture.io.labels import Label
from sktexture.io.reading import format_of, read_within

_ROUNDING = 0.01  # tables give sizes to two or three digits


@dataclass(frozen=True)
class ImageSource:
    """The arguments of `read_image`, and the spacing for a file that states none.

    The cache hashes every field, so it cannot miss a new one.
    """

    path: str
    mask: str | None = None
    label: Label = None
    spacing: tuple[float, ...] | None = None
    series: int | str | None = None
    volume: int | None = None
    resample_mask: bool = False
    suv: bool = True

    @classmethod
    def of(
        cls,
        path: PathLike,
        mask: PathLike | None = None,
        label: Label = None,
        spacing: tuple[float, ...] | None = None,
        *,
        series: int | str | None = None,
        volume: int | None = None,
        resample_mask: bool = False,
        suv: bool = True,
    ) -> "ImageSource":
        """Make a source that does not depend on the working directory, or on a list's fate."""
        if label is not None:
            labels = np.array(label, object)
            label = tuple(labels.ravel().tolist()) if labels.ndim else labels.item()
        mask = None if mask is None else os.path.abspath(mask)
        return cls(os.path.abspath(path), mask, label, spacing, series, volume, resample_mask, suv)

    def read(self, reach: Reach | None = None) -> Image:
        """Read the files: all pixels, or at least those within a `reach` of the ROI."""
        arguments = dict(vars(self))
        given = arguments.pop("spacing")
        image = read_within(reach and (lambda blank: reach(self._spaced(blank))), **arguments)
        if given is None or image.spacing is None:
            return self._spaced(image)
        # Fewer sizes than axes speak of the pixels within a slice.
        stated = image.spacing if len(given) == 3 else image.slices_first().spacing[-2:]  # type: ignore[index]
        if len(given) > len(stated) or not np.allclose(given, stated, rtol=_ROUNDING):
            note(
                ReadWarning,
                "A file states another spacing than the one given, and keeps its own.",
                f"{' x '.join(f'{size:.4g}' for size in image.spacing)} mm",
            )
        return image

    def _spaced(self, image: Image) -> Image:
        if self.spacing is None or image.spacing is not None:
            return image
        return image.replace(spacing=self.spacing if len(self.spacing) > 1 else self.spacing[0])


class FileImage(LazyImage):
    """An image that is read from its files whenever it is used."""

    files: ImageSource

    def __init__(self, files: ImageSource, name: str | None = None) -> None:
        super().__init__(name or files.path)
        vars(self).update(files=files)

    def load(self) -> Image:
        """Read the files."""
        return self.files.read().replace(name=self.name)

    @property
    def may_have_marks(self) -> bool:
        """Whether it may be a picture, in which alone a few coloured pixels are left out."""
        with suppress(OSError, SktextureError):  # loading it will name the cause
            return format_of(Path(self.files.path)) in ("picture", "tiff")
        return False

    def load_near(self, reach: Reach | None) -> Image:
        """Read at least the pixels within a `reach` of the ROI. None means all."""
        if reach is None or type(self) is not FileImage:  # a subclass may read in its own way
            return self.load()
        return self.files.read(reach).replace(name=self.name)
