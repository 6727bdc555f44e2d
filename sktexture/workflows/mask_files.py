"""Telling the masks in a folder from its images, and copying them as they are."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from sktexture.image import Array
from sktexture.io.disk.files import naming, visible_files
from sktexture.io.formats.suffixes import stem_of
from sktexture.io.reading import companions, format_of

# "roi" and "label_1" also name crops and classes, so there the content decides.
_WORD = r"(masks?|segs?|segmentations?|labelmaps?)"
_FILE_NAME = re.compile(rf"(.*[-_. ])?({_WORD}[-_ ]?\d*|labels?)|{_WORD}[-_. ].*", re.IGNORECASE)
_FOLDER_NAME = re.compile(rf"{_WORD}|labels(tr|ts)?", re.IGNORECASE)
# A label map has at most this many values, and at least this share of neighbours that are equal.
_LABEL_MAPS = ((2, 0.0), (16, 0.5), (256, 0.8))


def is_named_as_mask(path: Path, root: Path) -> bool:
    """Whether the name of a file or series, or of a folder below `root`, says that it is a mask."""
    if path == root:
        return False
    stem = path.name if path.is_dir() else stem_of(path)
    folders = path.relative_to(root).parts[: None if path.is_dir() else -1]
    return bool(_FILE_NAME.fullmatch(stem)) or any(map(_FOLDER_NAME.fullmatch, folders))


def is_label_map(pixels: Array) -> bool:
    """Whether the pixels have few values, in even patches. A masked image is no label map."""
    n_values = len(pd.unique(pixels.ravel().astype(pixels.dtype.newbyteorder("="), copy=False)))
    marked = pixels[..., 1:] != pixels.min()
    n_even = np.count_nonzero(marked & (pixels[..., 1:] == pixels[..., :-1]))
    return any(n_values <= most and n_even >= even * marked.sum() for most, even in _LABEL_MAPS)


def is_dicom_mask(path: Path) -> bool:
    """Whether a file is a DICOM SEG or RTSTRUCT."""
    if path.is_dir() or format_of(path) != "dicom":
        return False
    from sktexture.io.dicom.frames import open_dicom

    with naming(path):
        dataset = open_dicom(path)
        return "SegmentSequence" in dataset or "StructureSetROISequence" in dataset


def dicom_masks_of(folder: Path, series: str | None = None) -> list[Path]:
    """List the SEG and RTSTRUCT files among a folder's slices, or those of one series in a tree."""
    if series is None:
        return list(filter(is_dicom_mask, visible_files(folder)))
    from sktexture.io.dicom.outlines import outlines_of_series

    return outlines_of_series(folder, series)


def copy_mask(path: Path, root: Path, target: Path) -> None:
    """Copy all of a mask's files from below `root` to the same place below `target`."""
    if path.is_dir():
        files = [file for file in visible_files(path) if format_of(file) == "dicom"]
    else:
        files = [path, *companions(path)]
    for name in (Path(os.path.relpath(file, root)) for file in files):
        if name.parts[0] == os.pardir:
            continue  # a header may name any file, but nothing is written outside `target`
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(root / name, target / name)
