"""Reading an image and its mask, whatever their formats.

Each format's library is imported on first use: together they take a second to import.
"""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from sktexture.exceptions import MissingFileError, ReadError, ReadWarning, note
from sktexture.image import Array, Image, check_size
from sktexture.io import picture
from sktexture.io.files import PathLike, first_bytes, naming, visible_files
from sktexture.io.geometry import Scan, add_aligned, both_grids
from sktexture.io.labels import Label, roi_of
from sktexture.io.suffixes import SUFFIXES, ending_of, named_format
from sktexture.padding import corner_plateau

_SIGNATURES = {
    "picture": (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", b"BM"),
    "nrrd": (b"NRRD",),
    "numpy": (b"\x93NUMPY",),
}
_LOWEST_HOUNSFIELD = -1024


def read_image(
    path: PathLike,
    mask: PathLike | None = None,
    label: Label = None,
    *,
    series: int | str | None = None,
    volume: int | None = None,
    resample_mask: bool = False,
    suv: bool = True,
) -> Image:
    """Read an image in its real values, with its mask if there is one.

    A 2-D file keeps its stored pixel order. A volume is flipped and permuted to (slice, row,
    column) toward the head, the back and the patient's left.

    Parameters
    ----------
    path : path
        DICOM (a file, or a folder with one series), NIfTI, NRRD, NumPy, PNG, JPEG, TIFF or BMP.
    mask : path, optional
        Any of these, or a DICOM SEG or RTSTRUCT. It is aligned with the image by their geometries.
    label : int, str or a list of them, optional
        The number or name of the ROI, if the mask holds several. A list gives their union.
    series : int or str, optional
        The number or UID of the DICOM series, if the folder holds several.
    volume : int, optional
        Which phase, echo or channel to read, counted from 0, if there are several.
    resample_mask : bool, default=False
        Accept a mask that lies on another grid, or that names another scan, and give each pixel
        the mask's nearest value. The two must share their patient coordinates.
    suv : bool, default=True
        Convert PET to SUV by body weight. False keeps the stored unit.

    Returns
    -------
    Image

    Examples
    --------
    >>> from pydicom.data import get_testdata_file
    >>> image = read_image(get_testdata_file("CT_small.dcm"))
    >>> image.pixels.shape, image.spacing, image.hounsfield
    ((128, 128), (0.661468, 0.661468), True)
    """
    if mask is None and label is not None:
        raise ReadError(f"label={label!r} chooses among a mask's labels. Give the mask too.")
    with naming(path):
        scan = _read_scan(Path(path), series=series, volume=volume, suv=suv)
        padding = _padding(scan.image)
    roi = None
    if mask is not None:
        with naming(f"mask {mask}"):
            roi = _read_roi(Path(mask), label, scan)
            roi.flags.writeable = False  # spares a copy
    return scan.image.replace(name=str(path), mask=roi, padding=padding)


def format_of(path: Path) -> str | None:
    """Tell a file's format from its first bytes or, where they are not enough, from its name."""
    if not path.exists():
        raise MissingFileError("it does not exist. Check the path.")
    if path.is_dir():
        return "dicom"
    start = first_bytes(path)
    if start[128:132] == b"DICM":  # first, since a preamble may pose as TIFF
        return "dicom"
    for name, signatures in _SIGNATURES.items():
        if start.startswith(signatures):
            return name
    if named_format(path) == "nifti" or ending_of(path) == ".npz":  # packed, or with no signature
        return named_format(path)
    from sktexture.io.dicom.frames import is_dicom

    return "dicom" if is_dicom(start) else None


def is_image_file(path: Path) -> bool:
    """Whether a file is an image, or is named like one and so must not be passed over."""
    if path.name.upper() == "DICOMDIR" or ending_of(path) == ".hdr":
        return False
    return ending_of(path) in SUFFIXES or format_of(path) is not None


def _read_scan(
    path: Path,
    as_mask: bool = False,
    series: int | str | None = None,
    volume: int | None = None,
    suv: bool = True,
) -> Scan:
    match format_of(path):
        case "picture":
            return picture.read_picture(path, as_mask)
        case "numpy":
            return Scan(Image(_read_numpy(path)))
        case "nifti":
            from sktexture.io.nifti import read_nifti

            return read_nifti(path)
        case "nrrd":
            from sktexture.io.nrrd_file import read_nrrd

            return read_nrrd(path)
        case "dicom":
            from sktexture.io.dicom.series import read_dicom

            return read_dicom(path, series, volume, suv)
    raise ReadError(
        "it is empty, damaged, or in none of the formats DICOM, NIfTI, NRRD, NumPy, PNG, JPEG, "
        "TIFF and BMP. Save it as one of them."
    )


def _read_numpy(path: Path) -> Array:
    def checked(file: Any) -> Array:
        is_first_version = np.lib.format.read_magic(file) == (1, 0)
        read_header = getattr(np.lib.format, f"read_array_header_{1 if is_first_version else 2}_0")
        check_size(read_header(file)[0])
        file.seek(0)
        array = np.lib.format.read_array(file)
        return picture.grey_from_colour(array) if picture.looks_like_colour(array) else array

    if ending_of(path) != ".npz":
        with path.open("rb") as file:
            return checked(file)
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        if len(names) != 1:
            raise ReadError(f"it holds the arrays {names}. Save the one you want by itself.")
        with archive.open(names[0]) as member:
            return checked(member)


def _padding(image: Image) -> Array | None:
    """Return the declared padding, or else a plateau below air that reaches the corners."""
    if image.padding is not None or image.hounsfield is False:
        return image.padding
    plateau = corner_plateau(image.pixels, below=_LOWEST_HOUNSFIELD)
    if plateau is None or plateau.all():
        return None
    plateau.flags.writeable = False  # spares a copy
    return plateau


def _read_roi(path: Path, label: Label, scan: Scan) -> Array:
    kind = format_of(path)
    if kind == "dicom" and (roi := _read_dicom_roi(path, label, scan.image)) is not None:
        return roi
    if kind == "nrrd":
        from sktexture.io.nrrd_file import read_nrrd_mask

        mask = read_nrrd_mask(path, label)
    else:
        mask = _read_scan(path, as_mask=True, suv=False)
        mask = mask._replace(image=mask.image.replace(pixels=roi_of(mask.image.pixels, label)))
    try:
        return _fitted(mask, scan)
    except ReadError as error:
        grids = both_grids(scan.image, mask.image)
        raise ReadError("\n".join([f"{error}{grids}", scan.remark, mask.remark]).strip()) from None


def _read_dicom_roi(path: Path, label: Label, image: Image) -> Array | None:
    """Read a SEG or an RTSTRUCT, also as the only file of a folder. Other DICOM gives None."""
    from sktexture.io.dicom import frames as dicom_frames
    from sktexture.io.dicom import masks as dicom_masks

    if path.is_dir():
        files = [file for file in visible_files(path) if format_of(file) == "dicom"]
        return _read_dicom_roi(files[0], label, image) if len(files) == 1 else None
    dataset = dicom_frames.open_dicom(path)
    if "SegmentSequence" in dataset:
        return dicom_masks.segmentation_roi(path, dataset, label, image)
    if "StructureSetROISequence" in dataset:
        return dicom_masks.structure_roi(dataset, label, image)
    return None


def _fitted(mask: Scan, scan: Scan) -> Array:
    image = scan.image
    if image.geometry is not None and mask.image.geometry is not None:
        roi = np.zeros(image.pixels.shape, bool)
        add_aligned(mask.image, image, roi)
        return roi
    tags = f"orientation tags {scan.orientation_tag} and {mask.orientation_tag}"
    tags_differ = scan.orientation_tag != mask.orientation_tag
    if mask.image.pixels.shape != image.pixels.shape:
        hint = f" They have the {tags}, which are not applied." * tags_differ
        raise ReadError(f"its shape is not the image's. Give the mask drawn on this image.{hint}")
    if scan.reordered or mask.reordered:
        raise ReadError(
            "only one of it and the image states its orientation, and that one had to be turned, "
            "so their axes may not match. Save both as NIfTI or NRRD, or attach an array that is "
            "in the order of image.pixels with image.replace(mask=...)."
        )
    if tags_differ:
        note(
            ReadWarning,
            "An image and its mask are marked to be shown turned differently, but both are used "
            "as stored. Check the ROI.",
            tags,
        )
    return mask.image.pixels
