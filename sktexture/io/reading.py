"""Reading an image and its mask, whatever their formats."""

import os
from pathlib import Path

from sktexture.exceptions import ImageError, MissingFileError, ReadError
from sktexture.image import Image, LazyImage
from sktexture.io import picture

PathLike = str | os.PathLike[str]


def read_image(path: PathLike, mask: PathLike | None = None, label: int | None = None) -> Image:
    """Read an image, and its mask if there is one."""
    image = _read(Path(path)).replace(name=str(path))
    if mask is None:
        return image
    labels = _read(Path(mask), as_mask=True).pixels
    try:
        return image.replace(mask=labels if label is None else labels == label)
    except ImageError as error:
        raise ReadError(f"{error} The mask is {mask}.") from None


def _read(path: Path, as_mask: bool = False) -> Image:
    if not path.exists():
        raise MissingFileError(f"{path} does not exist. Check the path.")
    try:
        if path.suffix.lower() in picture.SUFFIXES:
            return picture.read_picture(path, as_mask)[0]
        from sktexture.io import dicom_frames

        dataset = dicom_frames.open_dicom(path)
        pixels, padding = dicom_frames.real_values(dataset, dataset.pixel_array, 0)
        return Image(
            pixels,
            spacing=dicom_frames.pixel_spacing(dataset, 0)[0],
            padding=padding,
            hounsfield=dicom_frames.is_hounsfield(dataset),
        )
    except Exception as error:
        raise ReadError(f"{path} cannot be read: {error}") from error


class FileImage(LazyImage):
    """An image that is read from its files whenever it is used."""

    def __init__(self, path: PathLike, mask: PathLike | None = None, name: str | None = None):
        super().__init__(name or str(path))
        vars(self).update(path=os.path.abspath(path), mask_path=mask and os.path.abspath(mask))

    def load(self) -> Image:
        """Read the files."""
        return read_image(vars(self)["path"], vars(self)["mask_path"]).replace(name=self.name)
