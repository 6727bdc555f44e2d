"""A study's table as it was written, from a file, a frame or class folders."""

import os
import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from sktexture.base.columns import in_pandas
from sktexture.datasets.folders import list_class_folders
from sktexture.exceptions import StudyError
from sktexture.io.disk.files import PathLike
from sktexture.io.tables.numbers import Notation, is_gap, notations, number
from sktexture.io.tables.reading import Advice, Problem, read_table
from sktexture.io.tables.rows import cell_text

TableLike: TypeAlias = PathLike | pd.DataFrame
_PROBLEMS_SHOWN = 100
_PLUS = re.compile(r"\d?\++|\+/-")


class Origin(NamedTuple):
    """The table that a column came from. A workbook has no separator."""

    name: str
    is_file: bool = False
    separator: str | None = ","


class Table(NamedTuple):
    """The cells by row number, what messages call the table, and where its paths start."""

    frame: pd.DataFrame
    name: str
    folder: Path
    origins: dict[str, Origin]
    problems: list[Problem]
    notes: tuple[str, ...] = ()
    join_on: tuple[str, str] | None = None


def is_frame(source: Any) -> bool:
    """Whether a table is a frame, of pandas or of another library such as polars."""
    return hasattr(source, "columns") and hasattr(source, "to_dict")


def open_table(
    source: TableLike,
    rate_header: Callable[[list[str]], int],
    advice: Advice,
    sheet: str | None = None,
    encoding: str | None = None,
    name: str = "The table",
) -> Table:
    """Read a table of any kind. A file's cells are text, and messages call a frame by `name`."""
    problems: list[Problem] = []
    if not isinstance(source, str | os.PathLike):
        frame: pd.DataFrame = in_pandas(source)
        frame = frame.set_axis(range(len(frame))).rename(columns=str).dropna(how="all")
        folder, origin = Path.cwd(), Origin(name)
    elif (path := Path(source).expanduser()).is_dir():
        frame, folder, origin = list_class_folders(path), path, Origin(str(source))
    else:
        frame, problems = read_table(path, rate_header, advice, sheet, encoding)
        folder, origin = path.parent, Origin(str(source), True, frame.attrs.pop("separator"))
    header = frame.columns
    while header.has_duplicates:  # a point does not tell names apart, so `find` will still ask
        header = header.where(~header.duplicated(), header + ".")
    frame = frame.set_axis(header, axis=1)
    return Table(frame, origin.name, folder, dict.fromkeys(header, origin), problems)


def texts(cells: pd.Series) -> pd.Series:
    """Return a column as the text that a CSV file would hold."""
    return cells.astype(object).map(cell_text).astype(object)


def without_gaps(cells: pd.Series) -> pd.Series:
    """Return the cells that hold a value, as text. Beside "+", a "-" is a finding."""
    text = texts(cells)
    values = text.unique()
    has_plus = any(map(_PLUS.fullmatch, values))
    return text[~text.isin([v for v in values if is_gap(v) and not (has_plus and v == "-")])]


def number_columns(
    table: Table, keys: Collection[str], measures: Collection[str], decimal: str | None
) -> dict[str, Notation]:
    """Find the text that is numbers, but not in `keys` or ids. In a frame, only in `measures`."""
    parts: dict[Origin, dict[str, list[str]]] = {}
    for header, cells in table.frame.items():
        origin = table.origins[header := str(header)]
        if header in keys:
            continue
        if origin.is_file and (header in measures or not re.search(r"(\b|_)id$", header, re.I)):
            parts.setdefault(origin, {})[header] = cells.tolist()
        elif header in measures and cells.dtype in (object, "string", "str"):
            parts.setdefault(origin, {})[header] = texts(cells).tolist()
    return {
        header: notation
        for origin, columns in parts.items()
        for header, notation in notations(columns, origin.separator, decimal).items()
    }


def with_numbers(frame: pd.DataFrame, found: dict[str, Notation]) -> pd.DataFrame:
    """Return the table with those columns converted whose notation is clear."""
    converted = dict(frame.items())  # setting a frame's columns one by one takes quadratic time
    for header, (mark, _, is_clear) in found.items():
        if is_clear:
            cells = list(map(cell_text, converted[header].tolist()))
            known = {cell: number(cell, mark or ".") for cell in set(cells)}
            converted[header] = np.array([known[cell] for cell in cells])
    return pd.DataFrame(converted, index=frame.index)


def refuse(source: str, problems: Iterable[Problem]) -> None:
    """Raise one error for all of a table's problems, if it has any."""
    if found := [str(problem) for problem in problems]:
        more = [f"and {len(found) - _PROBLEMS_SHOWN} more"] * (len(found) > _PROBLEMS_SHOWN)
        heading = f"{source} has {len(found)} problem{'s' * (len(found) > 1)}:"
        raise StudyError("\n  ".join([heading, *found[:_PROBLEMS_SHOWN], *more]))


def locate(text: str, folder: Path) -> Path:
    """Return the file that a cell names, whichever system wrote it."""
    return folder / os.path.expanduser(text.replace("\\", "/"))
