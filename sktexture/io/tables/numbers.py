"""Turning a table's text columns into numbers, with a decimal point or a decimal comma."""

import re

import numpy as np
import pandas as pd

from sktexture.exceptions import ReadWarning, note

GAPS = {"", "-", "--", "\u2013", "\u2014", "?", ".", "na", "n/a", "n.a.", "<na>", "nan", "null"}
GAPS |= {"missing", "unknown", "unk", "n/d", "n.d.", "no data"}
GAPS |= {f"not {word}" for word in ("available", "known", "recorded", "reported", "done")}
GAPS |= {"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#null!"}  # Excel's failed formulas
_MISSING = GAPS | {"none", "nd", "not applicable"}  # among words, these may be findings
_OTHER_MARKS = " \xa0\u202f'\u2019"


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(\d*|[1-9]\d{{0,2}}([{thousands}{_OTHER_MARKS}]\d{{3}})+)"
    return re.compile(rf"[-+]?(?=[{decimal}]?\d){whole}([{decimal}]\d*)?([eE][-+]?\d+)?")


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_NOT_OF_A_NUMBER = {mark: re.compile(rf"[^-+\deE{mark}]") for mark in _PATTERNS}
# The minus sign, and full-width signs and digits.
_TO_ASCII = {0x2212: "-"} | {ord(plain) + 0xFEE0: plain for plain in "+,-.0123456789"}
_LEADING_ZERO = re.compile(r"0\d")


def with_numbers(frame: pd.DataFrame, columns: list[str], separator: str | None) -> pd.DataFrame:
    """Convert those of `columns` that hold only numbers. A leading zero marks an id."""
    converted = dict(frame.items())  # setting a frame's columns one by one takes quadratic time
    readings = {column: _readings(converted[column].tolist()) for column in columns}
    evident = {next(iter(found)) for found in readings.values() if len(found) == 1}
    for column, found in readings.items():
        if not found:
            continue
        mark: str | None = next(iter(found))
        if len(found) == 2 and not np.array_equal(found["."], found[","], equal_nan=True):
            written = "," if converted[column].str.contains(",").any() else "."
            mark = _decimal_mark(written, separator, evident)
        if mark:
            converted[column] = found[mark]
            continue
        note(
            ReadWarning,
            f"The column {column!r} stays text: in a value like {converted[column].max()!r} the "
            "mark may be for decimals or for thousands. Save it without thousands separators.",
        )
    return pd.DataFrame(converted, index=frame.index)


def _decimal_mark(written: str, separator: str | None, evident: set[str]) -> str | None:
    """Settle a column of values like 1.234, by the file's form and its other columns' marks.

    Those alone never make a point a thousands mark, since "5,6" may be a list.
    """
    if separator is None or (separator, written) == (",", "."):
        return "." if written == "." else None  # a workbook's own numbers all have points
    usual = {",": ".", ";": ","}.get(separator, written)
    if evident == {written} or (usual == written and len(evident) != 1):
        return written
    return usual if evident == {usual} else None


def _readings(cells: list[str]) -> dict[str, np.ndarray]:
    """Return the column's numbers under each decimal mark with which all of it parses."""
    cells = [cell if cell.isascii() else cell.translate(_TO_ASCII) for cell in cells]
    values = {cell for cell in set(cells) if cell.casefold().strip("[]") not in _MISSING}
    if not values or any(map(_LEADING_ZERO.match, values)):
        return {}
    readings = {}
    for mark, pattern in _PATTERNS.items():
        if all(map(pattern.fullmatch, values)):
            numbers = {value: _number(value, mark) for value in values}
            readings[mark] = np.array([numbers.get(cell, np.nan) for cell in cells])
    return readings


def _number(text: str, mark: str) -> int | float:
    text = _NOT_OF_A_NUMBER[mark].sub("", text).replace(mark, ".")
    return int(text) if text.lstrip("+-").isdigit() and len(text) < 19 else float(text)
