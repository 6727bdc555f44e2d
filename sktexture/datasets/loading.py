"""Loading a study from a label table or from class folders."""

import re
import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from sktexture.datasets.folders import list_class_folders
from sktexture.datasets.study import Study, make_study
from sktexture.exceptions import ReadWarning, StudyError
from sktexture.io import FileImage, ImageSource
from sktexture.io.table import cell_text, read_table
from sktexture.io.table_numbers import with_numbers

# Other names under which a default column is found, without case, spaces or underscores.
_ALSO_CALLED = {
    "path": r"(image|img|file)(path|file|name)?|imagefilename",
    "mask": r"(mask|segmentation|seg)(path|file|name|filename)?",
    "label": r"class",
    "patient": r"(patient|subject|participant)(id|no|nr|number|code)?",
    "id": r"caseid",
}
_PROBLEMS_SHOWN = 100


def load_study(
    path: Any,
    image: str = "path",
    mask: str | None = "mask",
    label: str | None = "label",
    group: str | None = "patient",
    *,
    mask_label: Any = None,
    sheet: str | None = None,
    root: str | Path | None = None,
    check_files: bool = True,
) -> Study:
    """List a study's images with their masks, classes and patients. No pixel is read yet.

    All missing files and bad rows are reported in one error.

    Parameters
    ----------
    path : path or DataFrame
        A CSV, TSV or xlsx table, or a folder that holds one folder per class.
    image, mask, label, group : str
        The columns of image paths, mask paths, classes and patients, in any case. The last three
        may be absent under their default names; None ignores one.
    mask_label : int, str or list, optional
        The ROI's number or name in masks that hold several, or the column that gives it per row.
    sheet : str, optional
        The sheet, if several sheets of a workbook hold a table.
    root : path, optional
        Where relative paths start: by default the table's folder, or the working directory.
    check_files : bool, default=True
        Whether a missing file is an error now, or only when it is read.

    Returns
    -------
    Study

    Examples
    --------
    >>> import pandas as pd
    >>> from pydicom.data import get_testdata_file
    >>> table = pd.DataFrame({"Path": [get_testdata_file("CT_small.dcm")], "Patient": ["007"]})
    >>> study = load_study(table)
    >>> study.images[0].pixels.shape, study.groups[0]
    ((128, 128), '007')
    """
    asked = {"path": image, "mask": mask, "label": label, "patient": group, "id": "id"}
    frame, problems, folder = _read_source(path, asked, sheet)
    source = "The table" if isinstance(path, pd.DataFrame) else str(path)
    frame, columns = _with_named_columns(frame, asked, source)
    if isinstance(mask_label, str) and (own := _find(list(frame), mask_label)) is not None:
        columns["mask_label"] = own
    cases = pd.DataFrame(
        {role: frame[name].map(cell_text) for role, name in columns.items()}, dtype=object
    )
    for role in cases.columns.intersection(["label", "patient"]):
        cases[role] = cases[role].str.normalize("NFC")  # an accent has two spellings in Unicode
    if cases.empty:
        raise StudyError(f"{source} lists no cases.")
    if mask_label is not None and "mask" not in cases:
        raise StudyError(f"{source} has no mask column for the mask label {mask_label!r}.")
    folder = folder if root is None else Path(root)
    problems += [
        *_bad_rows(cases, columns),
        *(_missing_files(cases, folder) if check_files else ()),
    ]
    if problems:
        more = [f"and {len(problems) - _PROBLEMS_SHOWN} more"] * (len(problems) > _PROBLEMS_SHOWN)
        heading = f"{source} has {len(problems)} problem{'s' * (len(problems) > 1)}:"
        raise StudyError("\n  ".join([heading, *problems[:_PROBLEMS_SHOWN], *more]))
    if "mask" in cases and 0 < (n_bare := (cases["mask"] == "").sum()) < len(cases):
        warnings.warn(
            f"{n_bare} of {len(cases)} cases have no mask, so their ROI is the whole image. If "
            "that goes with a class, a classifier will learn it.",
            ReadWarning,
            stacklevel=2,
        )

    ids = _case_ids(cases)
    images = [
        FileImage(
            ImageSource.of(
                _locate(case["path"], folder),
                _locate(case["mask"], folder) if case.get("mask") else None,
                (case.get("mask_label", mask_label) or None) if case.get("mask") else None,
            ),
            name,
        )
        for name, case in zip(ids, cases.to_dict("records"), strict=True)
    ]
    if "separator" in frame.attrs:
        clinical = [
            c for c in frame if c not in columns.values() and not re.search(r"(\b|_)id$", c, re.I)
        ]
        frame = with_numbers(frame, clinical, frame.attrs.pop("separator"))
    frame = frame.assign(**{name: cases[role] for role, name in columns.items()})
    return make_study({"image" if image == "path" else image: images}, cases.assign(id=ids), frame)


def _read_source(
    source: Any, asked: dict[str, Any], sheet: str | None
) -> tuple[pd.DataFrame, list[str], Path]:
    if isinstance(source, pd.DataFrame):
        frame = source.set_axis(range(len(source))).rename(columns=str).dropna(how="all")
        return frame, [], Path.cwd()
    path = Path(source).expanduser()
    if path.is_dir():
        frame = list_class_folders(path)
        return frame.rename(columns={role: name for role, name in asked.items() if name}), [], path

    def rate_header(row: list[str]) -> int:
        found = [bool(name and _candidates(row, name)) for name in asked.values()]
        return sum(found) if found[0] else 0

    return *read_table(path, rate_header, sheet), path.parent


def _plain(name: str) -> str:
    return re.sub(r"[\s_.-]", "", name).casefold()


def _candidates(header: list[str], name: str) -> list[str]:
    pattern = _ALSO_CALLED.get(name)
    return [column for column in header if _plain(column) == _plain(name)] or [
        column for column in header if pattern and re.fullmatch(pattern, _plain(column))
    ]


def _find(header: list[str], name: str) -> str | None:
    found = _candidates(header, name)
    if len(found) > 1:
        raise StudyError(f"The columns {found} could each be {name!r}. Rename all but one.")
    return found[0] if found else None


def _with_named_columns(
    frame: pd.DataFrame, asked: dict[str, Any], source: str
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Give the key columns the names asked for, and return the name of each role present."""
    header = list(frame)
    if repeated := sorted({column for column in header if header.count(column) > 1}):
        raise StudyError(f"{source} has more than one column named {repeated}. Rename them.")
    found = {role: _find(header, name) for role, name in asked.items() if name}
    for role, column in found.items():
        if column is None and (role == "path" or asked[role] != role):
            raise StudyError(f"{source} has no column {asked[role]!r}. Its columns are {header}.")
    if found["id"] in [column for role, column in found.items() if role != "id"]:
        found["id"] = None  # it has another job, and need not be unique
    present = {role: asked[role] for role, column in found.items() if column}
    return frame.rename(columns={found[role]: name for role, name in present.items()}), present


def _bad_rows(cases: pd.DataFrame, columns: dict[str, str]) -> Iterator[str]:
    for role in cases.columns.intersection(["path", "label", "patient", "id"]):
        for row in cases.index[cases[role] == ""]:
            yield f"row {row}: {columns[role]!r} is empty. Fill it in, or delete the row."
    for role in cases.columns.intersection(["label", "patient"]):
        spellings = cases[role].drop_duplicates()
        for _, same in spellings.groupby(spellings.str.casefold()):
            if len(same) > 1:
                listed = " and ".join(f"{text!r} (row {row})" for row, text in same.items())
                yield f"{listed} differ only in case. Spell them alike."
    for keys in (["id"], ["path", "mask", "mask_label"]):
        key = cases[cases.columns.intersection(keys)]
        if key.empty:
            continue
        repeats = key[key.duplicated(keep=False) & (key[keys[0]] != "")]
        for values, same in repeats.groupby(list(key)):
            rows = " and ".join(map(str, same.index))
            yield f"rows {rows} repeat {columns[keys[0]]!r} {values[0]!r}. Keep one."


def _locate(text: str, folder: Path) -> Path:
    return folder / Path(text.replace("\\", "/")).expanduser()


def _missing_files(cases: pd.DataFrame, folder: Path) -> Iterator[str]:
    def loosely(name: str) -> str:
        return re.sub(r"(?<!\d)0+(?=\d)", "", name.casefold().split(".")[0])

    @cache
    def neighbours(parent: Path) -> dict[str, str]:
        return {loosely(p.name): p.name for p in parent.iterdir()} if parent.is_dir() else {}

    for role in cases.columns.intersection(["path", "mask"]):
        for row, text in cases[role].items():
            if text and not (path := _locate(text, folder)).exists():
                similar = neighbours(path.parent).get(loosely(path.name))
                yield f"row {row}: {path} does not exist." + f" Is it {similar!r}?" * bool(similar)


def _case_ids(cases: pd.DataFrame) -> Any:
    ids = cases["id" if "id" in cases else "path"]
    for role in cases.columns.intersection(["mask", "mask_label"]):
        ids = ids.mask(ids.duplicated(keep=False), ids + " | " + cases[role])
    return ids.to_numpy(object, copy=True)
