"""A table of the series and ROIs in a DICOM export."""

import os
import re
import warnings
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from sktexture.exceptions import MissingFileError, Remark, StudyError, as_one_warning
from sktexture.io.disk.files import PathLike, as_path
from sktexture.io.pseudonyms import users_key

SERIES_CODE = re.compile(r"S-[A-Z2-7]{12}")
_FIRST_COLUMNS = ["id", "patient", "path", "series", "mask", "mask_label"]
# These are for the reader of an index.
_DESCRIPTIONS = [
    "modality",
    "series_number",
    "description",
    "scanner",
    "kernel",
    "spacing",
    "slice_spacing",
    "slices",
    "volumes",
    "problem",
]


def index_dicom(
    folder: PathLike, *, key_file: PathLike | None = None, verbose: bool = False
) -> pd.DataFrame:
    """List the series and ROIs in a tree of DICOM files, whatever their names and folders.

    Each SEG and RTSTRUCT is matched to its images by UID. Scouts, reports, copies and files that
    cannot be read are set aside, with a warning if one of them may have been a case or its mask.

    Parameters
    ----------
    folder : path
        The top of the tree. No file is changed.
    key_file : path, optional
        A file with the secret from which pseudonyms are made. By default that is the variable
        ``SKTEXTURE_KEY``, or else a key that is made once, in your configuration folder.
    verbose : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    DataFrame
        One row per series and ROI, which `load_study` takes. The column "patient" holds a
        pseudonym: HMAC-SHA256 of the id under the key. ``attrs["set_aside"]`` gives the reason for
        each file that is not used.

    See Also
    --------
    load_study, read_image

    References
    ----------
    DICOM PS3.3, sections C.8.8.5 (structure set) and C.8.20 (segmentation).

    Examples
    --------
    >>> import shutil, tempfile
    >>> from pydicom.data import get_testdata_file
    >>> with tempfile.TemporaryDirectory() as export:
    ...     _ = shutil.copy(get_testdata_file("CT_small.dcm"), export)
    ...     index = index_dicom(export)
    >>> index.loc[0, ["modality", "spacing"]].tolist()
    ['CT', '0.661468 x 0.661468']
    """
    from sktexture.io.dicom.index import index_tree

    root = Path(os.path.abspath(as_path(folder, "folder")))
    if not root.is_dir():
        raise MissingFileError(f"{folder} is not a folder. Pass the top folder of the export.")
    rows, aside = index_tree(root, users_key(key_file), verbose)
    if not rows:
        raise StudyError(" ".join([f"{folder} holds no DICOM series.", *reasons(aside, root)]))
    index = pd.DataFrame(rows, columns=[*_FIRST_COLUMNS, *_DESCRIPTIONS])
    index = index.astype({"series_number": "Int64", "slice_spacing": float})
    index.attrs["set_aside"] = {str(path): why for path, why in sorted(aside.items())}
    losses = ("unreadable", "outlines", "its series", "a folder", "an archive")
    if lost := {path: why for path, why in aside.items() if why.startswith(losses)}:
        warnings.warn(as_one_warning(reasons(lost, root)), stacklevel=2)
    return index


def index_columns(frame: pd.DataFrame) -> list[str]:
    """List the columns that an index is made with, if the table is one."""
    is_index = "series" in frame and all(map(SERIES_CODE.fullmatch, map(str, frame["series"])))
    return [*_FIRST_COLUMNS, *_DESCRIPTIONS] if is_index else []


def reasons(aside: Mapping[Path, str], root: Path, shown: int = 10) -> list[Remark]:
    """Name the files that are set aside, in one sentence per reason."""
    names = defaultdict(list)
    for path, why in aside.items():
        names[why.rstrip(".")].append(os.path.relpath(path, root))
    return [
        Remark.of(
            f"Set aside, {why}: {', '.join(files[:shown])}"
            f"{f' and {len(files) - shown} more' * (len(files) > shown)}.",
            f"Set aside, {why.partition(':')[0]}: {len(files)} file{'s' * (len(files) > 1)}.",
        )
        for why, files in names.items()
    ]
