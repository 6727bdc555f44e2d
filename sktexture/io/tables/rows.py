"""The rows of a text table or of a workbook's sheets. Empty ones are left out, and cost nothing."""

import bisect
import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import chardet
import pandas as pd

from sktexture.exceptions import SizeLimitError, StudyError
from sktexture.io.formats.suffixes import SUFFIXES, ending_of

MAX_TABLE_BYTES = 200_000_000
MAX_TABLE_CELLS = 20_000_000
Row = tuple[int, list[str]]  # its number as a spreadsheet shows it, and its cells
_MERGED_RANGE = re.compile(rb"<(?:\w+:)?mergeCell\s+ref\s*=\s*[\"']([$\w:]+)")
# Short Italian, French and Danish tables would pass for these, of the Baltic and of Vietnam.
_LOOK_ALIKES = ("cp1257", "iso8859-13", "cp1258")
_FAR_EASTERN = ("cp932", "gbk", "cp950", "cp949")
_FOREIGN_WORD = re.compile(rb"(?:[\x80-\xff][\x40-\x7e]?)+")
_NOT_LATIN = re.compile(
    rb"(?<![\w\x80-\xff])[\x80-\xff][\x40-\xff](?![A-Za-z])|\d[\x80-\xff]{2}|[\x80-\xff]{3}"
)
_SURE = 0.3  # the detector's confidence, from which the words alone decide
_SAVE_AS_UTF8 = "Save it as CSV UTF-8, or name its encoding with encoding= or --encoding."


def check_cells(n_cells: int) -> None:
    """Refuse a table that is too large."""
    if n_cells > MAX_TABLE_CELLS:
        raise SizeLimitError(
            f"it is over the limit of {MAX_TABLE_CELLS:,} cells for a table, empty ones included. "
            "Copy the columns that you need into a new file."
        )


def read_text(path: Path, encoding: str | None) -> str:
    """Return a file's text."""
    data = path.read_bytes()
    encoding = encoding or _encoding_of(data)
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise StudyError(f"it cannot be read as {encoding!r}. {_SAVE_AS_UTF8}") from error


def _encoding_of(data: bytes) -> str:
    """Ask the detector. Two-byte scripts drown in a table's ASCII, so their words must agree."""
    encoding = _detected(data)[0]
    if encoding is None:
        raise StudyError(f"it is not text, but a table of cases is needed. {_SAVE_AS_UTF8}")
    if encoding.lower().startswith("utf") or not _NOT_LATIN.search(data):
        return encoding
    words = b" ".join(dict.fromkeys(_FOREIGN_WORD.findall(data)))
    of_words, confidence = _detected(words)
    # Nearly all Chinese is valid as Korean too.
    if _decoded(words, of_words) == _decoded(words, encoding) and encoding.lower() != "cp949":
        return encoding
    if not any(_decoded(data, one) for one in _FAR_EASTERN):
        return encoding
    if of_words is None or confidence < _SURE:
        raise StudyError(
            f"its encoding is not clear. {_SAVE_AS_UTF8} Excel writes Japanese as cp932, Chinese "
            "as gbk or cp950, Korean as cp949, and Russian as cp1251."
        )
    return of_words


def _detected(data: bytes) -> tuple[str | None, float]:
    found = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=_LOOK_ALIKES,
        max_bytes=MAX_TABLE_BYTES,
        prefer_superset=True,
    )
    return found["encoding"], found["confidence"]


def _decoded(data: bytes, encoding: str | None) -> str | None:
    try:
        return data.decode(encoding or "ascii")
    except UnicodeError:
        return None


def text_rows(text: str, separator: str, check_quotes: bool = True) -> Iterator[Row]:
    """Split a text. A quote that runs on over further rows is refused, or else ends the rows."""
    lines: list[str] = []

    def recorded() -> Iterator[str]:
        # The added lines make a quote in the last row run on too.
        for line in io.StringIO(text + "\n\n\n", newline=""):
            lines.append(line)
            yield line

    number = 0
    try:
        for cells in csv.reader(recorded(), delimiter=separator, skipinitialspace=True):
            if check_quotes and len(lines) > 1:
                _check_one_row(lines, len(cells), separator)
            lines.clear()
            number += 1
            cells = [cell.strip().strip("\ufeff\u200b\x1a") for cell in cells]
            if any(cells):
                yield number, cells
    except csv.Error as error:
        if check_quotes:
            raise StudyError(
                f'row {number + 1} opens a quote (") that it does not close, or has a cell of over '
                f"{csv.field_size_limit():,} characters. Close the quote, or remove it."
            ) from error


def _check_one_row(lines: list[str], n_cells: int, separator: str) -> None:
    """Tell a cell with line breaks from the rows that follow a stray quote."""
    unpadded = [re.sub('" +', '"', line) for line in lines]
    list(csv.reader(unpadded, delimiter=separator, skipinitialspace=True, strict=True))
    # Two stray quotes, such as ditto marks, close each other.
    split = [line.strip("\r\n").split(separator) for line in lines if line.strip()]
    if n_cells > 1 and all(len(cells) == n_cells for cells in split):
        lists_files = all(any(ending_of(c.strip()) in SUFFIXES for c in cells) for cells in split)
        if lists_files or n_cells > 3:
            raise csv.Error("Each line is a whole row.")


def sheet_rows(path: Path, chosen: str | None) -> dict[str, list[Row]]:
    """Return the rows of the chosen sheet, or of each visible one."""
    from openpyxl.reader.excel import ExcelReader

    with path.open("rb") as file:
        # Streamed, since loading makes an object for each cell of a merged range.
        reader = ExcelReader(file, read_only=True, data_only=True, keep_links=False)
        if sum(member.file_size for member in reader.archive.infolist()) > MAX_TABLE_BYTES:
            raise SizeLimitError(f"unpacked, it is over the limit of {MAX_TABLE_BYTES:,} bytes.")
        reader.read()
        workbook = reader.wb
        if chosen is not None and chosen not in workbook.sheetnames:
            raise StudyError(f"it has no sheet {chosen!r}, only {workbook.sheetnames}.")
        shown = [sheet.title for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
        parts = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
        sheets, n_cells = {}, 0
        for name in [chosen] if chosen else shown:
            sheets[name], n_cells = _filled_rows(workbook[name], n_cells)
            merged = _MERGED_RANGE.findall(reader.archive.read(parts[name]))
            n_cells = _fill_down(sheets[name], merged, n_cells)
        return sheets


def _filled_rows(sheet: Any, n_cells: int) -> tuple[list[Row], int]:
    sheet.reset_dimensions()  # the stated extent is often wrong
    rows = []
    for number, row in enumerate(sheet.iter_rows(), 1):
        check_cells(n_cells := n_cells + (len(row) or 1))
        if row and any(cells := ["" if cell.value is None else _as_shown(cell) for cell in row]):
            rows.append((number, cells))
    return rows, n_cells


def _fill_down(rows: list[Row], merged: list[bytes], n_cells: int) -> int:
    """Repeat a merged cell's value in each row that it spans and that holds anything else."""
    from openpyxl.utils import range_boundaries

    numbers = [number for number, _ in rows]
    for area in merged:
        column, top, _, bottom = range_boundaries(area.decode())
        if not (column and top and bottom):
            continue
        first, end = bisect.bisect_left(numbers, top), bisect.bisect_right(numbers, bottom)
        if first == end or numbers[first] != top or len(rows[first][1]) < column:
            continue
        for _, cells in rows[first + 1 : end]:
            check_cells(n_cells := n_cells + max(column - len(cells), 1))
            cells += [""] * (column - len(cells))
            cells[column - 1] = rows[first][1][column - 1]
    return n_cells


def _as_shown(cell: Any) -> str:
    text = cell_text(cell.value)
    if (
        text.isdigit()
        and not isinstance(cell.value, str)
        and re.fullmatch("0+", cell.number_format)
    ):
        return text.zfill(len(cell.number_format))  # the id 7, formatted to show as 007
    return text


def cell_text(value: object) -> str:
    """Return a cell of a sheet or a frame as the text that a CSV file would hold."""
    if type(value) is str:
        return value.strip()
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
