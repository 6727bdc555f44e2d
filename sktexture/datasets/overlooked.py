"""Pointing out a column without a role, if leaving it out could change the result."""

import os
import re
import shlex
from pathlib import Path

import pandas as pd

from sktexture.datasets.columns import plain_name
from sktexture.datasets.spacing import sizes_in
from sktexture.datasets.tables import locate, without_gaps
from sktexture.exceptions import SktextureError, StudyError, hold_notes
from sktexture.image import Image
from sktexture.io.disk.files import visible_files
from sktexture.io.formats.suffixes import OUTLINE_ENDINGS, SUFFIXES, ending_of
from sktexture.io.reading import is_image_file
from sktexture.io.tables.rows import cell_text

_MASK_WORD = re.compile(r"mask|seg|roi|voi|outline|contour|annotation|labelmap|struct|gtv")
_ID_WORD = r"(u?ids?|identifier|no|nr|num|number|#|code|key|name|initials)"
_PATIENT_NAME = re.compile(
    rf".*(patient|subject|participant|person|mrn|medicalrecord).*{_ID_WORD}(\(.*\)|\d|hash)?"
    rf"|(p|pt|pat|sub|record|hospital|nhs|chart){_ID_WORD}|(sur|last|family|full)name|.*mrn"
    rf"|(patient|subject|participant|person|subj|pt|pat|individual|animal|mouse|donor)s?{_ID_WORD}?"
)
_ID_NAME = re.compile(r"(.*[\s_.-])?(id|case|accession|study|exam)([\s_.-]?(id|no|number))?", re.I)
_ID_VALUE = re.compile(r"[^\W\d_][\w -]*\d\w*|0\d+|[\da-fA-F-]{8,}|[\d.]{16,}|\w+\^[\w^ ]*")
_PIXEL = r"(pix(el)?|px|voxel)"
_PIXEL_SIZE = re.compile(
    rf"(.*{_PIXEL}(size|spacing|width|pitch|dim|mm)|mm(per|/)?{_PIXEL}"
    r"|(inplane|image)?(spacing|resolution))([xy]|xy|in)?\W?(mm)?\W?"
)
_LARGEST_PIXEL_MM = 10
_CELLS_TRIED = 20
_FEWEST_PATIENTS = 5


def ask_about_masks(unused: pd.DataFrame, images: pd.DataFrame, folder: Path, source: str) -> None:
    """Stop at a column of image files. `images` holds the paths that are in use."""
    in_use = {locate(text, folder) for text in images.to_numpy().ravel() if text}
    in_use |= {parent for path in in_use for parent in path.parents}
    found = []
    for column in unused.select_dtypes(exclude=["number", "bool"]):
        cells = [text for text in unused[column].map(cell_text).unique() if text][:_CELLS_TRIED]
        paths = {folder / text.replace("\\", "/") for text in cells} - in_use
        is_named_so = _MASK_WORD.search(plain_name(column))
        if any(
            (is_named_so and ending_of(p) in (*SUFFIXES, *OUTLINE_ENDINGS)) or _holds_an_image(p)
            for p in paths
        ):
            found.append(column)
    if found:
        raise StudyError(
            f"{source} has no column 'mask', but there are image files in {found}. If they are "
            f"masks, pass mask={found[0]!r} or --mask. If they are further images, list them with "
            "image= or --image. To use whole images, pass mask=None or --no-mask."
        )


def _holds_an_image(path: Path) -> bool:
    # Unlike Path's methods, these accept any text, such as a comment too long for a file name.
    files = visible_files(path) if os.path.isdir(path) else [path] * os.path.isfile(path)
    return any(map(is_image_file, files[:_CELLS_TRIED]))


def ask_about_patients(unused: pd.DataFrame, labels: pd.Series, source: str) -> None:
    """Stop at a column that is named like one of patients, or behaves like one."""
    for column in unused:
        cells = unused[column].map(cell_text)
        cells = cells[cells != ""]
        is_named_so = _PATIENT_NAME.fullmatch(plain_name(column))
        if len(cells) and (is_named_so or _repeats_like_patients(column, cells, labels)):
            raise StudyError(
                f"{source} has no column 'patient', but {column!r} looks like one. A patient's "
                f"images must stay in one fold, so pass group={column!r} or --patient. If each "
                "case is a different patient, pass group=None or --no-patients."
            )


def _repeats_like_patients(column: str, cells: pd.Series, labels: pd.Series) -> bool:
    values = cells.unique()
    if not _FEWEST_PATIENTS <= len(values) < len(cells):
        return False
    if _ID_NAME.fullmatch(column):
        return True
    is_id_like = sum(bool(_ID_VALUE.fullmatch(value)) for value in values) >= 0.9 * len(values)
    # A few patients may have lesions of two classes.
    repeated = cells[cells.duplicated(keep=False)]
    return is_id_like and (labels[repeated.index].groupby(repeated).nunique() == 1).mean() >= 0.8


def unused_pixel_size(unused: pd.DataFrame, sample: Image) -> list[str]:
    """Return a note if a column looks like the pixel size, which the sample's file lacks."""
    found = [column for column in unused if _is_like_pixel_size(unused[column])]
    try:
        with hold_notes():
            if not found or sample.spacing is not None:
                return []
    except SktextureError:
        return []  # it is named when it is read
    return [
        f"The images state no pixel size, and the column {found[0]!r} looks like it but is not "
        "used. Everything is then measured in pixels, so a difference in zoom can be mistaken "
        f"for texture. If the column is in mm, pass spacing={found[0]!r} or "
        f"--spacing {shlex.quote(found[0])}."
    ]


def _is_like_pixel_size(cells: pd.Series) -> bool:
    if not _PIXEL_SIZE.fullmatch(plain_name(str(cells.name))):
        return False
    sizes = [sizes_in(text) for text in without_gaps(cells).unique()[:_CELLS_TRIED]]
    return bool(sizes) and all(size and max(size) <= _LARGEST_PIXEL_MM for size in sizes)
