"""Label tables as people save them: any common separator and encoding, or Excel."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from charset_normalizer import from_bytes

from sktexture.exceptions import MissingFileError, SizeLimitError, StudyError
from sktexture.io.files import first_bytes, naming

MAX_TABLE_BYTES = 200_000_000
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_SEPARATORS = ",;\t|"
_TITLE_ROWS = 50
Rows = list[list[str]]


class Advice(NamedTuple):
    """What a table's header must name, and what to do if none is found, or several."""

    key: str
    no_header: str
    rival_sheets: str


def read_table(
    path: Path, rate_header: Callable[[list[str]], int], advice: Advice, sheet: str | None
) -> tuple[pd.DataFrame, list[str]]:
    """Return a table's cells as text, indexed by row number, and the problems of its rows.

    The header is the row that `rate_header` rates highest, above 0. ``attrs["separator"]`` holds
    the separator, if there is one.
    """
    if not path.is_file():
        raise MissingFileError(f"{path} does not exist. Check the path.")
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise SizeLimitError(f"{path} is over the limit of {MAX_TABLE_BYTES:,} bytes for a table.")
    start = first_bytes(path)
    if start.startswith(b"\xd0\xcf\x11\xe0") or path.suffix.lower() in (".ods", ".numbers"):
        raise StudyError(f"{path} is in a format that is not read. Save it as .xlsx or CSV.")
    is_workbook = start.startswith(b"PK\x03\x04")
    with naming(path):
        readings = _sheets(path, sheet) if is_workbook else _splittings(path)
    headers = [
        (rate_header(row), sum(map(bool, row)), -number, key)
        for key, rows in readings.items()
        for number, row in enumerate(rows[:_TITLE_ROWS])
    ]
    rating, _, number, key = max(headers, key=lambda header: header[:3], default=(0, 0, 0, ""))
    if not rating:
        filled = (next((row for row in rows if any(row)), []) for rows in readings.values())
        raise StudyError(
            f"{path} has no header row that names {advice.key}. Its first row is "
            f"{max(filled, key=len, default=[])}. {advice.no_header}"
        )
    rivals = sorted({header[3] for header in headers if header[0] == rating})
    if is_workbook and len(rivals) > 1:
        raise StudyError(f"{path} has a table on each of {rivals}. {advice.rival_sheets}")
    frame, problems = _below_header(readings[key], -number)
    frame.attrs["separator"] = None if is_workbook else key
    return frame, problems


def _splittings(path: Path) -> dict[str, Rows]:
    decoded = from_bytes(
        path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1, preemptive_behaviour=False
    ).best()
    if decoded is None:
        raise StudyError("it is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8.")
    text = str(decoded)
    return {
        separator: [
            [cell.strip().strip("\ufeff\u200b\x1a") for cell in row]
            for row in csv.reader(
                io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True
            )
        ]
        for separator in _SEPARATORS
        if separator == "," or separator in text
    }


def _sheets(path: Path, chosen: str | None) -> dict[str, Rows]:
    import openpyxl

    with path.open("rb") as file:
        if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > MAX_TABLE_BYTES:
            raise SizeLimitError(f"unpacked, it is over the limit of {MAX_TABLE_BYTES:,} bytes.")
        workbook = openpyxl.load_workbook(file, data_only=True)
        if chosen is not None and chosen not in workbook.sheetnames:
            raise StudyError(f"it has no sheet {chosen!r}, only {workbook.sheetnames}.")
        shown = [sheet.title for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
        # Only a streamed workbook can skip empty rows, and only a loaded one knows merged cells.
        with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as streamed:
            return {
                name: list(_rows(workbook[name], *_filled_extent(streamed[name])))
                for name in ([chosen] if chosen else shown)
            }


def _filled_extent(streamed_sheet: Any) -> tuple[int, int]:
    """Return the last row and column with a value. Mere formatting often reaches row 1,048,576."""
    streamed_sheet.reset_dimensions()
    n_rows = n_columns = 1
    for number, row in enumerate(streamed_sheet.iter_rows(values_only=True), 1):
        if row.count(None) < len(row):
            last = max(column for column, value in enumerate(row, 1) if value is not None)
            n_rows, n_columns = number, max(n_columns, last)
    return n_rows, n_columns


def _rows(sheet: Any, n_rows: int, n_columns: int) -> Iterator[list[str]]:
    merged = {
        (row, area.min_col): area.start_cell
        for area in sheet.merged_cells.ranges
        for row in range(area.min_row, area.max_row + 1)
    }
    for row in sheet.iter_rows(1, n_rows, 1, n_columns):
        yield [_as_shown(merged.get((cell.row, cell.column), cell)) for cell in row]


def _as_shown(cell: Any) -> str:
    text = cell_text(cell.value)
    if (
        text.isdigit()
        and not isinstance(cell.value, str)
        and re.fullmatch("0+", cell.number_format)
    ):
        return text.zfill(len(cell.number_format))  # the id 7, formatted to show as 007
    return text


def cell_text(value: Any) -> str:
    """Return a cell of a sheet or a frame as the text that a CSV file would hold."""
    if pd.isna(value):
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def _below_header(rows: Rows, header_at: int) -> tuple[pd.DataFrame, list[str]]:
    header = rows[header_at]
    named = [k for k, name in enumerate(header) if name]
    kept, problems = {}, []
    for number, row in enumerate(rows[header_at + 1 :], header_at + 2):
        if not any(row) or row == header or (row[0].startswith("# ") and not any(row[1:])):
            continue
        if any(row[len(header) :]):
            problems.append(
                f"row {number}: it has more cells than the header. Put quotes around a value that "
                "holds the separator, such as a decimal comma."
            )
        kept[number] = [row[k] if k < len(row) else "" for k in named]
    columns = [header[k] for k in named]
    return pd.DataFrame(
        list(kept.values()), index=list(kept), columns=columns, dtype=object
    ), problems
