"""Label tables as people save them: any common separator and encoding, or Excel."""

from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from sktexture.exceptions import MissingFileError, SizeLimitError, StudyError
from sktexture.io.disk.files import first_bytes, naming
from sktexture.io.formats.suffixes import SUFFIXES, ending_of
from sktexture.io.tables.rows import (
    MAX_TABLE_BYTES,
    Row,
    check_cells,
    read_text,
    sheet_rows,
    text_rows,
)

_SEPARATORS = ",;\t|"
_TITLE_ROWS = 50
_TOO_MANY_CELLS = (
    "it has more cells than the header. Put quotes around a value that holds the separator, such "
    "as a decimal comma."
)


class Problem(NamedTuple):
    """What is wrong with one row of a table, or with no row in particular."""

    text: str
    row: int | None = None

    def __str__(self) -> str:
        return self.text if self.row is None else f"row {self.row}: {self.text}"


class Advice(NamedTuple):
    """What a table's header must name, and what to do if none is found, or several."""

    key: str
    no_header: str
    rival_sheets: str


def read_table(
    path: Path,
    rate_header: Callable[[list[str]], int],
    advice: Advice,
    sheet: str | None,
    encoding: str | None = None,
) -> tuple[pd.DataFrame, list[Problem]]:
    """Return a table's cells as text, indexed by row number, and the problems of its rows.

    The header is the row that `rate_header` rates highest, above 0. ``attrs["separator"]`` holds
    the separator, if there is one. A text's `encoding` is detected unless it is given.
    """
    if not path.is_file():
        raise MissingFileError(f"{path} does not exist. Check the path.")
    if ending_of(path) in SUFFIXES:
        raise StudyError(
            f"{path} is an image, but a table of cases is needed. Write a CSV file with the "
            "header 'path,mask' and a row for each image, and give that."
        )
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise SizeLimitError(f"{path} is over the limit of {MAX_TABLE_BYTES:,} bytes for a table.")
    start = first_bytes(path)
    if start.startswith(b"\xd0\xcf\x11\xe0") or path.suffix.lower() in (".ods", ".numbers"):
        raise StudyError(f"{path} is in a format that is not read. Save it as .xlsx or CSV.")
    is_workbook = start.startswith(b"PK\x03\x04")
    with naming(path):
        if is_workbook:
            readings = sheet_rows(path, sheet)
        else:
            text = read_text(path, encoding)
            check_cells(max(map(text.count, _SEPARATORS)))
            readings = {
                separator: list(islice(text_rows(text, separator, check_quotes=False), _TITLE_ROWS))
                for separator in _SEPARATORS
                if separator == "," or separator in text
            }
    headers = [
        (rate_header(row), sum(map(bool, row)), -place, key)
        for key, rows in readings.items()
        for place, (_, row) in enumerate(rows[:_TITLE_ROWS])
    ]
    rating, _, place, key = max(headers, key=lambda header: header[:3], default=(0, 0, 0, ""))
    if not rating:
        first = max((rows[0][1] for rows in readings.values() if rows), key=len, default=[])
        raise StudyError(
            f"{path} has no header row that names {advice.key}. Its first row is {first}. "
            f"{advice.no_header}"
        )
    rivals = sorted({header[3] for header in headers if header[0] == rating})
    if is_workbook and len(rivals) > 1:
        raise StudyError(f"{path} has a table on each of {rivals}. {advice.rival_sheets}")
    with naming(path):
        below = islice(readings[key] if is_workbook else text_rows(text, key), 1 - place, None)
        frame, problems = _as_frame(readings[key][-place][1], below, is_workbook)
    frame.attrs["separator"] = None if is_workbook else key
    return frame, problems


def _as_frame(
    header: list[str], rows: Iterable[Row], is_workbook: bool
) -> tuple[pd.DataFrame, list[Problem]]:
    named = [k for k, name in enumerate(header) if name]
    columns = [header[k] for k in named]
    kept, problems = {}, []
    for count, (number, row) in enumerate(rows, 1):
        check_cells(count * len(named))
        if row[0].startswith("# ") and not any(row[1:]):
            continue
        if not is_workbook and any(row[len(header) :]):
            problems.append(Problem(_TOO_MANY_CELLS, number))
        cells = [row[k] if k < len(row) else "" for k in named]
        if any(cells) and cells != columns:
            kept[number] = cells
    frame = pd.DataFrame(list(kept.values()), index=list(kept), columns=columns, dtype=object)
    return frame, problems
