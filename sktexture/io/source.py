"""An image that stays in its files, and everything that decides what is read from them."""

import dataclasses
import os
from dataclasses import dataclass

import numpy as np

from sktexture.image import Image, LazyImage
from sktexture.io.files import PathLike
from sktexture.io.labels import Label
from sktexture.io.reading import read_image


@dataclass(frozen=True)
class ImageSource:
    """The arguments of `read_image`. The cache hashes every field, so it cannot miss a new one."""

    path: str
    mask: str | None = None
    label: Label = None

    @classmethod
    def of(cls, path: PathLike, mask: PathLike | None = None, label: Label = None) -> "ImageSource":
        """Make a source that does not depend on the working directory, or on a list's fate."""
        if label is not None:
            labels = np.array(label, object)
            label = tuple(labels.ravel().tolist()) if labels.ndim else labels.item()
        return cls(os.path.abspath(path), None if mask is None else os.path.abspath(mask), label)

    def read(self) -> Image:
        """Read the files."""
        return read_image(**dataclasses.asdict(self))


class FileImage(LazyImage):
    """An image that is read from its files whenever it is used."""

    files: ImageSource

    def __init__(self, files: ImageSource, name: str | None = None) -> None:
        super().__init__(name or files.path)
        vars(self).update(files=files)

    def load(self) -> Image:
        """Read the files."""
        return self.files.read().replace(name=self.name)
