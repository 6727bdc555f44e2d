"""Writing images and masks."""

from pathlib import Path

import numpy as np

from sktexture.exceptions import ArgumentError, ImageError
from sktexture.image import Image
from sktexture.io.disk.files import PathLike, as_path, new_folder, whole_or_nothing
from sktexture.io.formats.suffixes import named_format, written_files, written_format


def write_image(image: Image, path: PathLike, *, overwrite: bool = False) -> None:
    """Write an image's pixels, whole or not at all.

    Parameters
    ----------
    image : Image or array
        A 2-D image or a volume. Its mask is not written.
    path : path
        Its ending chooses the format. ``.nii``, ``.nii.gz``, ``.nrrd``, ``.mha`` and ``.mhd``
        keep values, geometry and the axes of the source. ``.tif`` keeps values and spacing, and
        ``.npy`` values. ``.png`` takes 2-D whole numbers from 0 to 65535.
        ``.dcm``, or a folder name for a file per slice, gives a derived DICOM series with new UIDs.
        That keeps the patient and study of the DICOM source, and stores 16 bits.
    overwrite : bool, default=False
        Replace an existing file. A folder that holds anything is never replaced.

    See Also
    --------
    write_mask, read_image

    References
    ----------
    DICOM PS3.3, section C.12.4 (general reference), for a derived image's link to its source.

    Examples
    --------
    >>> import tempfile
    >>> from sktexture import read_image
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_image(Image([[0, 60000]]), f"{folder}/deep.png")
    ...     read_image(f"{folder}/deep.png").pixels.tolist()
    [[0, 60000]]
    """
    path = as_path(path)
    image = image.load() if isinstance(image, Image) else Image(image)
    if image.pixels.dtype == bool:
        image = image.replace(pixels=image.pixels.astype(np.uint8))
    path = path.absolute()
    kind = written_format(path)
    if image.rgb is not None and kind in ("nifti", "nrrd", "metaimage"):
        raise ImageError(
            f"{path.name}: colour is written only as PNG, TIFF, DICOM or NumPy. Choose one of "
            "them, or write image.in_grey()."
        )
    with new_folder(path) if kind == "series" else whole_or_nothing(path, overwrite) as draft:
        if kind == "nifti":
            from sktexture.io.formats.nifti import write_nifti

            write_nifti(image, draft)
        elif kind == "nrrd":
            from sktexture.io.formats.nrrd_file import write_nrrd

            write_nrrd(image, draft)
        elif kind == "metaimage":
            _write_metaimage(image, draft, path, overwrite)
        elif kind == "picture":
            _write_png(image, draft)
        elif kind == "tiff":
            from sktexture.io.formats.tiff import write_tiff

            write_tiff(image, draft)
        elif kind == "numpy":
            with draft.open("wb") as file:
                np.save(file, image.pixels if image.rgb is None else image.rgb)
        else:
            from sktexture.io.dicom.writing import write_dicom

            write_dicom(image, draft, as_folder=kind == "series")


def write_mask(image: Image, path: PathLike, *, overwrite: bool = False) -> None:
    """Write an image's mask on the image's grid: 0 and 255 in PNG and TIFF, else 0 and 1.

    Parameters
    ----------
    image : Image
        It must have a mask.
    path : path
        Its ending chooses the format. ``.nii``, ``.nii.gz``, ``.nrrd``, ``.mha`` and ``.mhd`` keep
        the geometry; ``.png``, ``.tif`` and ``.npy`` do not. ``.dcm``, or a folder name, gives a
        derived DICOM image and not a SEG.
    overwrite : bool, default=False
        Replace an existing file. A folder that holds anything is never replaced.

    See Also
    --------
    write_image, read_image

    Examples
    --------
    >>> import tempfile
    >>> from sktexture import read_image
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_mask(Image([[3, 4]], mask=[[0, 1]]), f"{folder}/mask.nii.gz")
    ...     read_image(f"{folder}/mask.nii.gz").pixels.tolist()
    [[0, 1]]
    """
    path = as_path(path)
    if not isinstance(image, Image):
        raise ArgumentError(f"image must be an Image with a mask, not {type(image).__name__}.")
    image = image.load()
    if image.mask is None:
        raise ImageError(f"{image.name or 'The image'} has no mask to write. Give it one.")
    value = 255 if named_format(path) in ("picture", "tiff") else 1
    labels = image.replace(pixels=image.mask * np.uint8(value), padding=None)
    write_image(labels, path, overwrite=overwrite)


def _write_png(image: Image, path: Path) -> None:
    pixels = image.pixels if image.rgb is None else image.rgb
    whole = pixels.dtype.kind in "iu" or (pixels == pixels.round()).all()
    if image.pixels.ndim != 2 or not whole or pixels.min() < 0 or pixels.max() > 65535:
        raise ImageError(
            f"{path.name}: PNG holds a 2-D image of whole numbers from 0 to 65535. Round and clip "
            "the pixels, or write .tif or .nii.gz."
        )
    from imagecodecs import png_encode  # Pillow has no colours of 16 bits

    from sktexture.io.formats.colours import channels_of

    if image.rgb is None:
        depth = np.uint8 if pixels.dtype == np.uint8 else np.uint16
        image = image.replace(pixels=pixels.astype(depth))
    else:
        depth = np.uint8 if np.maximum(pixels.max(), image.white or 0) <= 255 else np.uint16
        image = image.replace(rgb=pixels.astype(depth))
    path.write_bytes(png_encode(np.ascontiguousarray(channels_of(image))))


def _write_metaimage(image: Image, draft: Path, path: Path, overwrite: bool) -> None:
    from sktexture.io.formats.metaimage import write_metaimage

    if apart := written_files(path)[1:]:
        with whole_or_nothing(apart[0], overwrite) as data:
            write_metaimage(image, draft, data)
    else:
        write_metaimage(image, draft)
