"""Turning a table's text columns into numbers, with a decimal point or a decimal comma."""

import re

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
    return re.compile(rf"[-+\u2212]?(?=[{decimal}]?\d){whole}([{decimal}]\d*)?([eE][-+]?\d+)?")


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def with_numbers(frame: pd.DataFrame, columns: list[str], separator: str | None) -> pd.DataFrame:
    """Convert those of `columns` that hold only numbers. A leading zero marks an id."""
    readings = {column: _readings(frame[column]) for column in columns}
    evident = {next(iter(found)) for found in readings.values() if len(found) == 1}
    frame = frame.copy()
    for column, found in readings.items():
        if not found:
            continue
        marks = set(found)
        if len(marks) == 2 and not found["."].equals(found[","]):  # such as 1,234
            written = "," if frame[column].str.contains(",").any() else "."
            plainly_decimal = separator not in (",", None) if written == "," else separator != ";"
            marks = evident if len(evident) == 1 else {written} if plainly_decimal else set()
        if marks:
            frame[column] = found[marks.pop() if len(marks) == 1 else "."]
            continue
        note(
            ReadWarning,
            f"The column {column!r} stays text: in a value like {frame[column].max()!r} the mark "
            "may be for decimals or for thousands. Save it without thousands separators.",
        )
    return frame


def _readings(cells: pd.Series) -> dict[str, pd.Series]:
    """Return the column's numbers under each decimal mark with which all of it parses."""
    missing = cells.str.casefold().str.strip("[]").isin(_MISSING)
    values = cells[~missing]
    if values.empty or values.str.match(r"0\d").any():
        return {}
    return {
        mark: pd.to_numeric(
            cells.mask(missing)
            .str.normalize("NFKC")  # full-width digits
            .str.replace("\u2212", "-")
            .str.replace(rf"[^-+\deE{mark}]", "", regex=True)
            .str.replace(mark, ".")
        )
        for mark, pattern in _PATTERNS.items()
        if all(map(pattern.fullmatch, values))
    }
