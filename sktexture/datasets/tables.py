"""A study's table, from a file, a frame or class folders, with its numbers as numbers."""

import os
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from sktexture.datasets.columns import candidates
from sktexture.datasets.folders import list_class_folders
from sktexture.exceptions import StudyError
from sktexture.io.disk.files import PathLike
from sktexture.io.tables.numbers import with_numbers
from sktexture.io.tables.reading import Advice, read_table
from sktexture.io.tables.rows import cell_text

_PROBLEMS_SHOWN = 100


class Table(NamedTuple):
    """The cells by row number, what messages call the table, and where its paths start."""

    frame: pd.DataFrame
    name: str
    folder: Path
    problems: list[str]
    notes: tuple[str, ...] = ()


def open_table(
    source: PathLike | pd.DataFrame,
    rate_header: Callable[[list[str]], int],
    advice: Advice,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Table:
    """Read a table of any kind. A file's cells are text."""
    if isinstance(source, pd.DataFrame):
        frame = source.set_axis(range(len(source))).rename(columns=str).dropna(how="all")
        table = Table(frame, "The table", Path.cwd(), [])
    elif (path := Path(source).expanduser()).is_dir():
        table = Table(list_class_folders(path), str(source), path, [])
    else:
        frame, problems = read_table(path, rate_header, advice, sheet, encoding)
        table = Table(frame, str(source), path.parent, problems)
    header = table.frame.columns
    while header.has_duplicates:  # a point does not tell names apart, so `find` will still ask
        header = header.where(~header.duplicated(), header + ".")
    return table._replace(frame=table.frame.set_axis(header, axis=1))


def typed(frame: pd.DataFrame, keys: Collection[str], measures: Collection[str]) -> pd.DataFrame:
    """Turn text into numbers, but not in `keys` or ids. In a user's frame, only in `measures`."""
    as_text, wanted = (
        [column for name in names for column in candidates(frame, name)]
        for names in (keys, measures)
    )
    if "separator" in frame.attrs:
        columns = [c for c in frame if c in wanted or not re.search(r"(\b|_)id$", c, re.I)]
    else:
        columns = [c for c in wanted if frame[c].dtype in (object, "string", "str")]
    columns = [column for column in columns if column not in as_text]
    if "separator" not in frame.attrs:
        frame = frame.assign(**{column: frame[column].map(cell_text) for column in columns})
    return with_numbers(frame, columns, frame.attrs.get("separator", ","))


def refuse(source: str, problems: list[str]) -> None:
    """Raise one error for all of a table's problems, if it has any."""
    if problems:
        more = [f"and {len(problems) - _PROBLEMS_SHOWN} more"] * (len(problems) > _PROBLEMS_SHOWN)
        heading = f"{source} has {len(problems)} problem{'s' * (len(problems) > 1)}:"
        raise StudyError("\n  ".join([heading, *problems[:_PROBLEMS_SHOWN], *more]))


def locate(text: str, folder: Path) -> Path:
    """Return the file that a cell names, whichever system wrote it."""
    return folder / os.path.expanduser(text.replace("\\", "/"))
