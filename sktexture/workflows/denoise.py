"""Denoising many files, where one bad case spares the rest."""

from pathlib import Path

import numpy as np
from tqdm.auto import tqdm

from sktexture.datasets.folders import list_images
from sktexture.exceptions import SktextureError, StudyError, reason_of
from sktexture.io import read_image, write_image
from sktexture.io.files import refuse_existing, whole_or_nothing
from sktexture.io.suffixes import written_name
from sktexture.preprocessing.denoiser import LPGPCADenoiser


def denoise_files(
    source: Path, target: Path, denoiser: LPGPCADenoiser, overwrite: bool, verbose: bool
) -> list[str]:
    """Denoise a file, a series or every image below a folder. Return the failures in a folder."""
    paths = list_images(source) if source.is_dir() else [source]
    if not paths:
        raise StudyError(f"{source} holds no images.")
    if paths == [source]:
        if source.is_file() and target.is_dir():
            target = written_name(target / source.name)
        if target.exists() and source.exists() and target.samefile(source):
            raise FileExistsError(f"{target} is the input. Choose another name.")
        refuse_existing(target, overwrite)
        _denoise_file(source, target, denoiser, overwrite)
        return []
    failures = []
    with whole_or_nothing(target) as draft:
        draft.mkdir()
        for path in tqdm(paths, "Denoising", unit="image", disable=not verbose):
            name = draft / path.relative_to(source)
            try:
                _denoise_file(path, name if path.is_dir() else written_name(name), denoiser, False)
            except (SktextureError, FileExistsError) as error:
                failures.append(f"{path}: {reason_of(error, path)}")
    return failures


def _denoise_file(source: Path, target: Path, denoiser: LPGPCADenoiser, overwrite: bool) -> None:
    image = read_image(source)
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
