"""Reading an image and its mask, whatever their formats.

Each format's library is imported on first use: together they take a second to import.
"""

import os
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from sktexture.exceptions import MissingFileError, ReadError, SktextureError
from sktexture.image import Array, Image
from sktexture.image.geometry import DrawnMask
from sktexture.image.lazy import Reach
from sktexture.image.padding import corner_plateau
from sktexture.image.parts import box_near_roi, cut_out, has_gaps
from sktexture.io.aligning import aligned, as_drawn
from sktexture.io.disk.files import PathLike, first_bytes, naming, visible_files
from sktexture.io.formats import picture
from sktexture.io.formats.numpy_file import read_numpy
from sktexture.io.formats.stored import VolumeChoice
from sktexture.io.formats.suffixes import (
    DATA_ENDINGS,
    OUTLINE_ENDINGS,
    SUFFIXES,
    ending_of,
    is_dicom,
    is_in_two_files,
    named_format,
)
from sktexture.io.geometry import Scan, both_grids
from sktexture.io.labels import Label, roi_of
from sktexture.io.objects import as_file

_SIGNATURES = {
    "picture": (b"\x89PNG", b"\xff\xd8\xff", b"BM"),
    "tiff": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
    "metaimage": (b"ObjectType", b"NDims"),
    "nrrd": (b"NRRD",),
    "numpy": (b"\x93NUMPY",),
}
_LOWEST_HOUNSFIELD = -1024
_MOST_MARKED = 0.75  # of an ROI


def read_image(
    path: PathLike | object,
    mask: PathLike | object | None = None,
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
    path : path, or image of SimpleITK, nibabel or pydicom
        DICOM (a file, or a folder with one series), NIfTI, NRRD, MetaImage, NumPy, PNG, JPEG,
        TIFF or BMP. A list of pydicom datasets is a series.
    mask : path or image, optional
        Any of these, or a DICOM SEG or RTSTRUCT. It is aligned with the image by their geometries.
        Also outlines from ImageJ (.roi, .zip), QuPath (GeoJSON) or LabelMe.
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

    See Also
    --------
    load_study : List the images of a table or of class folders.
    index_dicom : List the series and ROIs of a DICOM export.
    write_image, write_mask

    References
    ----------
    DICOM PS3.3, sections C.7.6.2 (image plane), C.8.9 (PET) and C.11.1 (modality LUT).

    Vacha, Hofheinz, Braune, Loeck and Zwanenburg, Comprehensive manual for SUV computation and
    digital reference objects for its verification, https://github.com/oncoray/suv_computation.

    Examples
    --------
    >>> from pydicom.data import get_testdata_file
    >>> image = read_image(get_testdata_file("CT_small.dcm"))
    >>> image.pixels.shape, image.spacing, image.hounsfield
    ((128, 128), (0.661468, 0.661468), True)
    """
    return read_within(None, path, mask, label, series, volume, resample_mask, suv)


def read_within(
    reach: Reach | None,
    path: PathLike | object,
    mask: PathLike | object | None,
    label: Label,
    series: int | str | None,
    volume: int | None,
    resample_mask: bool,
    suv: bool,
) -> Image:
    """Like `read_image`, but a volume may be cut to a `reach` around its ROI."""
    if mask is None and label is not None:
        raise ReadError(f"label={label!r} chooses among a mask's labels. Give the mask too.")
    name, mask_name = (
        str(one) if isinstance(one, str | os.PathLike) else "" for one in (path, mask)
    )
    roi = drawn = None
    with ExitStack() as files:
        with naming(name or "image"):
            file, choice = files.enter_context(as_file(path, "path", suv)), VolumeChoice(volume)
            scan = _read_scan(file, choice, series=series, suv=suv)
            choice.in_image = choice.in_image or 1
        if mask is not None:
            with naming(f"mask {mask_name}".strip()), as_file(mask, "mask") as file:
                roi, drawn = _read_roi(file, label, scan, choice, resample_mask)
                roi.flags.writeable = False  # spares a copy
        image = scan.image if name else scan.image.replace(source=None, source_files=())
        scan = scan._replace(image=image.replace(name=name or None, mask=roi, drawn_mask=drawn))
        radii = reach(scan.image) if reach and _can_be_cut(scan.image) else None
        with naming(name or "image"):
            if radii is not None and (part := _part(scan, radii)):
                return part
            image = scan.filled().image
    image = image.replace(padding=_padding(image))
    if roi is None or image.marks is None:
        return image
    # A stained cell on a pale ground: what looked like marks is what the mask is for.
    is_stained = np.count_nonzero(image.marks & roi) > _MOST_MARKED * np.count_nonzero(roi)
    return image.in_colour() if is_stained else image


def read_alone(path: PathLike, volume: int | None = None, as_mask: bool = False) -> Scan:
    """Read one file on its own grid. A mask keeps its labels, and is aligned with nothing."""
    with naming(f"{'mask ' * as_mask}{path}"):
        return _read_scan(Path(path), VolumeChoice(volume), as_mask, suv=False).filled()


def format_of(path: Path) -> str | None:
    """Tell a file's format from its first bytes or, where they are not enough, from its name."""
    if not path.exists():
        raise MissingFileError("it does not exist. Check the path.")
    if path.is_dir():
        return "dicom"
    start = first_bytes(path)
    if start[128:132] == b"DICM":  # first, since a preamble may pose as TIFF
        return "dicom"
    if ending_of(path) == ".img":  # bare pixels, which may start with any bytes
        return "nifti"
    for name, signatures in _SIGNATURES.items():
        if start.startswith(signatures):
            return name
    # These are packed, or have no signature.
    if named_format(path) in ("nifti", "metaimage") or ending_of(path) == ".npz":
        return named_format(path)
    return "dicom" if is_dicom(start) else None


def is_image_file(path: Path) -> bool:
    """Whether a file is an image, or is named like one and so must not be passed over."""
    if path.name.upper() == "DICOMDIR" or ending_of(path) in (".hdr", *DATA_ENDINGS):
        return False
    return ending_of(path) in SUFFIXES or format_of(path) is not None


def companions(path: Path) -> list[Path]:
    """List the other files of an image whose header and pixels are apart, if they can be told."""
    if not is_in_two_files(path):
        return []
    with suppress(SktextureError), naming(path):
        match format_of(path):
            case "nifti":
                from sktexture.io.formats.nifti import pair_of

                return [file for file in pair_of(path) if file != path]
            case "nrrd":
                from sktexture.io.formats.nrrd_file import nrrd_data_files

                return nrrd_data_files(path)
            case "metaimage":
                from sktexture.io.formats.metaimage import metaimage_data_files

                return metaimage_data_files(path)
    return []


def _read_scan(
    path: Path,
    volume: VolumeChoice,
    as_mask: bool = False,
    series: int | str | None = None,
    suv: bool = True,
) -> Scan:
    kind = format_of(path)
    if series is not None and kind not in ("dicom", None):
        raise ReadError(f"it is not DICOM, so it has no series={series!r}. Leave that out.")
    match kind:
        case "picture":
            volume.among(1)
            return picture.read_picture(path, as_mask)
        case "tiff":
            from sktexture.io.formats.tiff import read_tiff

            return read_tiff(path, volume, as_mask)
        case "metaimage":
            from sktexture.io.formats.metaimage import read_metaimage

            return read_metaimage(path, volume)
        case "numpy":
            volume.among(1)
            return Scan(read_numpy(path))
        case "nifti":
            from sktexture.io.formats.nifti import read_nifti

            return read_nifti(path, volume)
        case "nrrd":
            from sktexture.io.formats.nrrd_file import read_nrrd

            return read_nrrd(path, volume)
        case "dicom":
            from sktexture.io.dicom.series import read_dicom

            return read_dicom(path, series, None if as_mask else volume.wanted, suv)
    if first_bytes(path).startswith(b"MATLAB"):
        raise ReadError("it is a MATLAB file. Save its array with niftiwrite, or as a picture.")
    raise ReadError(
        "it is empty, damaged, or in none of the formats DICOM, NIfTI, NRRD, MetaImage, NumPy, "
        "PNG, JPEG, TIFF and BMP. Save it as one of them."
    )


def _can_be_cut(image: Image) -> bool:
    is_grey_volume = image.pixels.ndim == 3 and image.is_colour is False
    return is_grey_volume and image.mask is not None and image.roi_box is not None


def _part(scan: Scan, radii: ArrayLike) -> Image | None:
    """Read the box around the ROI alone, unless it has gaps, whose filling draws on more."""
    part = cut_out(scan.image, box := box_near_roi(scan.image, radii))
    if part.cut_away is None:
        return None
    part = part.replace(**{field: array.copy() for field, array in scan.arrays_in(box).items()})
    if part.pixels.min() < _LOWEST_HOUNSFIELD:
        corners = tuple(slice(None, None, max(n - 1, 1)) for n in scan.image.pixels.shape)
        lowest = scan.arrays_in(corners)["pixels"].min()
        if lowest < _LOWEST_HOUNSFIELD and (part.pixels == lowest).any():  # which may be padding
            return None
    return None if has_gaps(part) else part


def _padding(image: Image) -> Array | None:
    """Return the declared padding, or else a plateau below air that reaches the corners."""
    if image.padding is not None or image.hounsfield is False:
        return image.padding
    plateau = corner_plateau(image.pixels, below=_LOWEST_HOUNSFIELD)
    if plateau is None or plateau.all():
        return None
    plateau.flags.writeable = False  # spares a copy
    return plateau


def _read_roi(
    path: Path, label: Label, scan: Scan, volume: VolumeChoice, resample: bool
) -> tuple[Array, DrawnMask | None]:
    kind = format_of(path)
    if kind is None and ending_of(path) in OUTLINE_ENDINGS:
        from sktexture.io.outlines.drawn import read_outlines

        return read_outlines(path, label, scan, volume.in_image or 1), None
    if kind == "dicom" and (roi := _read_dicom_roi(path, label, scan, resample)) is not None:
        return roi, None
    if kind == "nrrd":
        from sktexture.io.formats.nrrd_file import read_nrrd_mask

        mask = read_nrrd_mask(path, label, volume)
    else:
        mask = _read_scan(path, volume, as_mask=True, suv=False).filled()
        if mask.image.is_colour:
            raise ReadError("it is in true colour, and so holds no labels. Save it as PNG.")
        mask = mask._replace(image=mask.image.replace(pixels=roi_of(mask.image.pixels, label)))
    try:
        return aligned(mask, scan, resample), as_drawn(mask, scan)
    except ReadError as error:
        grids = both_grids(scan.image, mask.image)
        raise ReadError("\n".join([f"{error}{grids}", scan.remark, mask.remark]).strip()) from None


def _read_dicom_roi(path: Path, label: Label, scan: Scan, resample: bool) -> Array | None:
    """Read a SEG or an RTSTRUCT, also as the only file of a folder. Other DICOM gives None."""
    from sktexture.io.dicom import frames as dicom_frames
    from sktexture.io.dicom import masks as dicom_masks

    if path.is_dir():
        files = [file for file in visible_files(path) if format_of(file) == "dicom"]
        return _read_dicom_roi(files[0], label, scan, resample) if len(files) == 1 else None
    dataset = dicom_frames.open_dicom(path)
    if "SegmentSequence" in dataset:
        return dicom_masks.segmentation_roi(path, dataset, label, scan, resample)
    if "StructureSetROISequence" in dataset:
        return dicom_masks.structure_roi(dataset, label, scan, resample)
    return None
