"""Denoising many files, where one bad case spares the rest."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm.auto import tqdm

from sktexture.datasets.folders import list_images
from sktexture.exceptions import SktextureError, StudyError, reason_of
from sktexture.image import Image
from sktexture.io import read_image, write_image
from sktexture.io.files import refuse_existing, whole_or_nothing
from sktexture.io.outputs import check_image_ending
from sktexture.io.suffixes import written_name
from sktexture.preprocessing.denoiser import LPGPCADenoiser
from sktexture.workflows.mask_files import (
    copy_mask,
    dicom_masks_beside,
    is_dicom_mask,
    is_label_map,
    is_named_as_mask,
)


class Outcome(NamedTuple):
    """What was not denoised in a folder."""

    masks: list[Path]  # copied unchanged
    failures: list[str]


def denoise_files(
    source: Path, target: Path, denoiser: LPGPCADenoiser, overwrite: bool, verbose: bool
) -> Outcome:
    """Denoise a file, a series or every image below a folder, whose masks are copied."""
    paths = list_images(source) if source.is_dir() else [source]
    if not paths:
        raise StudyError(f"{source} holds no images.")
    if paths == [source]:
        if source.is_file() and target.is_dir():
            target = written_name(target / source.name)
        if target.exists() and source.exists() and target.samefile(source):
            raise FileExistsError(f"{target} is the input. Choose another name.")
        if not target.is_dir():
            check_image_ending(target)
        refuse_existing(target, overwrite)
        _write_denoised(read_image(source), target, denoiser, overwrite)
        masks = dicom_masks_beside(source) if source.is_dir() and target.is_dir() else []
        for mask in masks:
            copy_mask(mask, source, target)
        return Outcome(masks, [])
    masks, failures = [], []
    with whole_or_nothing(target) as draft:
        draft.mkdir()
        for path in tqdm(paths, "Denoising", unit="image", disable=not verbose):
            name = draft / path.relative_to(source)
            try:
                is_mask = is_named_as_mask(path, source) or is_dicom_mask(path)
                if is_mask or is_label_map((image := read_image(path)).pixels):
                    masks.append(path)
                elif path.is_dir():
                    _write_denoised(image, name, denoiser, False)
                    masks += dicom_masks_beside(path)
                else:
                    _write_denoised(image, written_name(name), denoiser, False)
            except (SktextureError, FileExistsError) as error:
                failures.append(f"{path}: {reason_of(error, path)}")
        for mask in masks:  # last, since a series is written only to an empty folder
            copy_mask(mask, source, draft)
    return Outcome(masks, failures)


def _write_denoised(image: Image, target: Path, denoiser: LPGPCADenoiser, overwrite: bool) -> None:
    pixels = denoiser.fit_transform([image])[0, 0].pixels
    if target.suffix.lower() == ".png":
        # Whole numbers stay whole. What PNG cannot hold is left for the writer to refuse.
        depth = np.uint8 if image.pixels.dtype == np.uint8 else np.uint16
        top = np.iinfo(depth).max
        if np.array_equal(image.pixels, np.round(image.pixels * 1.0).clip(0, top)):
            pixels = pixels.round().clip(0, top).astype(depth)
    elif image.pixels.dtype != np.float64:
        pixels = pixels.astype(np.float32)
    write_image(image.replace(pixels=pixels), target, overwrite=overwrite)
