"""Denoising many files, where one bad case spares the rest."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm.auto import tqdm

from sktexture.datasets.folders import list_images
from sktexture.exceptions import SktextureError, StudyError, SUVError, hold_notes, note, reason_of
from sktexture.image import Image
from sktexture.io import read_image, write_image
from sktexture.io.disk.files import naming, new_folder, refuse_existing
from sktexture.io.formats.suffixes import named_format, written_format, written_name
from sktexture.preprocessing.denoiser import LPGPCADenoiser
from sktexture.workflows.mask_files import (
    copy_mask,
    dicom_masks_of,
    is_dicom_mask,
    is_label_map,
    is_named_as_mask,
)

# Their DICOM classes hold only whole numbers, and viewers hang such images by their class.
_WHOLE_IN_DICOM = ("DX", "MG", "IO")


class NotDenoised(NamedTuple):
    """What was not denoised in a folder."""

    masks: list[Path]  # copied unchanged
    failures: list[str]


class Reading(NamedTuple):
    """The choices of `read_image` that the command offers."""

    series: str | None
    volume: int | None
    suv: bool

    def read(self, path: Path, target: Path) -> Image:
        """Read an image. PET that gives no SUV keeps its unit, if `target` can state it."""
        try:
            return read_image(path, **self._asdict())
        except SUVError:
            if not _is_dicom(target):
                raise
        return read_image(path, **self._replace(suv=False)._asdict())


def denoise_files(
    source: Path,
    target: Path,
    denoiser: LPGPCADenoiser,
    overwrite: bool,
    verbose: bool,
    reading: Reading,
) -> NotDenoised:
    """Denoise a file, a series or every image below a folder, whose masks are copied."""
    paths = list_images(source) if source.is_dir() and reading.series is None else [source]
    if not paths:
        raise StudyError(f"{source} holds no images.")
    if paths == [source]:
        if source.is_file() and target.is_dir():
            target = written_name(target / source.name)
        refuse_existing(target, written_format(target) != "series" and overwrite)
        _write_denoised(reading.read(source, target), target, denoiser, overwrite)
        masks = (
            dicom_masks_of(source, reading.series) if source.is_dir() and target.is_dir() else []
        )
        return _with_copies(NotDenoised(masks, []), source, target)
    masks, failures = [], []
    written: dict[Path, Path] = {}
    with new_folder(target) as draft:
        for path in tqdm(paths, "Denoising", unit="image", disable=not verbose):
            name = draft / path.relative_to(source)
            name = name if path.is_dir() else written_name(name)
            try:
                with naming(path):
                    is_mask = is_named_as_mask(path, source) or is_dicom_mask(path)
                if is_mask or is_label_map(
                    (image := _read_among(paths, path, name, reading)).pixels
                ):
                    masks.append(path)
                    continue
                if (other := written.setdefault(name, path)) != path:
                    raise StudyError(
                        f"its result would have the name of {other.name}'s. Rename it."
                    )
                _write_denoised(image, name, denoiser, False)
                masks += dicom_masks_of(path) if path.is_dir() else []
            except (SktextureError, FileExistsError) as error:
                failures.append(f"{path}: {reason_of(error, path)}")
        # Last, since a series is written only to an empty folder.
        return _with_copies(NotDenoised(masks, failures), source, draft)


def _read_among(paths: list[Path], path: Path, target: Path, reading: Reading) -> Image:
    """Read one image. A file that a series passes over needs no warning if it has its own turn."""
    with hold_notes() as notes:
        image = reading.read(path, target)
    for held in notes:
        if not (path.is_dir() and held.detail and path / held.detail in paths):
            note(*held)
    return image


def _with_copies(left: NotDenoised, source: Path, target: Path) -> NotDenoised:
    """Copy the masks. One that cannot be copied becomes a failure."""
    copied, failures = [], list(left.failures)
    for mask in dict.fromkeys(left.masks):
        if (target / mask.relative_to(source)).is_file():
            failures.append(f"{mask}: a denoised file has its name. Rename it.")
            continue
        try:
            copy_mask(mask, source, target)
            copied.append(mask)
        except (FileNotFoundError, PermissionError) as error:
            failures.append(f"{mask}: {error.strerror}.")
    return NotDenoised(copied, failures)


def _is_dicom(target: Path) -> bool:
    return named_format(target) in ("dicom", None)


def _write_denoised(image: Image, target: Path, denoiser: LPGPCADenoiser, overwrite: bool) -> None:
    denoised = denoiser.fit_transform([image])[0, 0]
    pixels = denoised.pixels
    # A pale tile cannot be told from a grey picture with marks, so both keep their colours.
    if image.is_colour or (image.marks is not None and named_format(target) in ("picture", "tiff")):
        dtype, denoised = np.asarray(image.in_colour().rgb).dtype, denoised.in_colour()
        rgb = np.asarray(denoised.rgb)
        rgb = rgb if dtype.kind == "f" else rgb.round().clip(0, denoised.white)
        whole = image.replace(
            pixels=pixels, rgb=rgb.astype(dtype), white=denoised.white, history=denoised.history
        )
        write_image(whole, target, overwrite=overwrite)
        return
    if target.suffix.lower() == ".png" or (image.modality in _WHOLE_IN_DICOM and _is_dicom(target)):
        # Whole numbers stay whole. What else the format cannot hold is left to the writer.
        depth = np.uint8 if image.pixels.dtype == np.uint8 else np.uint16
        top = np.iinfo(depth).max
        if np.array_equal(image.pixels, np.round(image.pixels * 1.0).clip(0, top)):
            pixels = pixels.round().clip(0, top).astype(depth)
    elif image.pixels.dtype != np.float64:
        pixels = pixels.astype(np.float32)
    write_image(image.replace(pixels=pixels, history=denoised.history), target, overwrite=overwrite)
