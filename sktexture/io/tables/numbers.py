"""Numbers as tables write them, with a decimal point or a decimal comma, and marks for a gap."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

_GAPS = {"", "-", "--", "\u2013", "\u2014", "?", ".", "na", "n/a", "n.a.", "<na>", "nan", "null"}
_GAPS |= {"missing", "unknown", "unk", "n/d", "n.d.", "no data"}
_GAPS |= {f"not {word}" for word in ("available", "known", "recorded", "reported", "done")}
_NO_NUMBER = {"none", "nd", "not applicable"}  # among words, these may be findings
# A failed formula, in any of Excel's languages or in LibreOffice, or a column too narrow to show.
SPREADSHEET_ERROR = re.compile(
    r"#(n/[a-z]|nv|n/b|\u043d/\u0434|div/0!|[^\s\d#]+[!?]|##+)|err:\d{3}", re.IGNORECASE
)
USUAL_DECIMAL = {",": ".", ";": ",", None: "."}  # by separator; a workbook has none
_OTHER_MARKS = " \xa0\u202f'\u2019"


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(\d*|[1-9]\d{{0,2}}([{thousands}{_OTHER_MARKS}]\d{{3}})+)"
    return re.compile(rf"[-+]?(?=[{decimal}]?\d){whole}([{decimal}]\d*)?([eE][-+]?\d+)?", re.A)


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_PLAIN = {mark: re.compile(rf"-?\d+([{mark}]\d+)?", re.A) for mark in _PATTERNS}
_NOT_OF_A_NUMBER = {mark: re.compile(rf"[^-+\deE{mark}]") for mark in _PATTERNS}
# The minus sign, and full-width signs and digits.
_TO_ASCII = {0x2212: "-"} | {ord(plain) + 0xFEE0: plain for plain in "+,-.0123456789"}
_LEADING_ZERO = re.compile(r"0\d")


class Notation(NamedTuple):
    """How a column writes numbers. Unless it `is_clear`, its mark may be one for thousands."""

    decimal: str | None = None
    thousands: bool = False
    is_clear: bool = True


def is_gap(text: str) -> bool:
    """Whether a cell says that its value is not known."""
    return text.casefold().strip("[]") in _GAPS or bool(SPREADSHEET_ERROR.fullmatch(text))


def is_gap_among_numbers(text: str) -> bool:
    """The same, where words such as "none" are no findings."""
    return is_gap(text) or text.casefold().strip("[]") in _NO_NUMBER


def readings(text: str) -> dict[str, int | float]:
    """Return a cell's number under each decimal mark with which it parses."""
    text = _as_ascii(text)
    return {mark: number(text, mark) for mark, form in _PATTERNS.items() if form.fullmatch(text)}


def number(text: str, mark: str) -> int | float:
    """Read a cell that parses under a decimal mark, or a gap as NaN."""
    if not _PLAIN[mark].fullmatch(text):
        if is_gap_among_numbers(text):
            return math.nan
        text = _NOT_OF_A_NUMBER[mark].sub("", _as_ascii(text))
    text = text.replace(mark, ".")
    return int(text) if text.lstrip("+-").isdigit() and len(text) < 19 else float(text)


def notations(
    columns: Mapping[str, Collection[str]], separator: str | None, decimal: str | None = None
) -> dict[str, Notation]:
    """Find the columns of one file that hold only numbers. A leading zero marks an id."""
    found = {name: _marks(cells) for name, cells in columns.items()}
    evident = {fitting[0] for fitting, _ in found.values() if len(fitting) == 1}
    result = {}
    for name, (fitting, written) in found.items():
        if len(fitting) == 2 and not written:
            result[name] = Notation(decimal)
        elif fitting:
            doubted = "," if "," in written else "."
            mark = fitting[0] if len(fitting) == 1 else decimal
            mark = mark or (len(written) == 1 and _settled(doubted, separator, evident)) or None
            if len(fitting) == 2 and not decimal and separator and mark == doubted:
                mark = None if _looks_like_thousands(columns[name], mark) else mark
            result[name] = Notation(mark, bool(mark and written - {mark}), mark is not None)
    return result


def _as_ascii(text: str) -> str:
    return text if text.isascii() else text.translate(_TO_ASCII)


def _marks(cells: Iterable[str]) -> tuple[list[str], set[str]]:
    """Return the decimal marks under which all of a column parses, and the marks that it holds."""
    fitting, values = list(_PATTERNS), []
    for cell in map(_as_ascii, set(cells)):
        if len(fitting) == 1 and _PLAIN[fitting[0]].fullmatch(cell):
            values.append(cell)
        elif still := [mark for mark in fitting if _PATTERNS[mark].fullmatch(cell)]:
            fitting = still
            values.append(cell)
        elif not is_gap_among_numbers(cell):
            return [], set()
    if not values or any(map(_LEADING_ZERO.match, values)):
        return [], set()
    return fitting, set("".join(values)) & set(_PATTERNS)


def _looks_like_thousands(cells: Iterable[str], mark: str) -> bool:
    """Whether a whole number, as 950 beside "1,630", is far above all that have the mark."""
    sizes: dict[bool, list[float]] = {False: [0], True: []}
    for cell in set(cells):
        if not math.isnan(size := abs(number(cell, mark))):
            sizes[mark in _as_ascii(cell)].append(size)
    return max(sizes[False]) > 2 * max(sizes[True])


def _settled(written: str, separator: str | None, evident: set[str]) -> str | None:
    """Settle a column of values like 1.234, by the file's form and its other columns' marks.

    Those alone never make a point a thousands mark, since "5,6" may be a list.
    """
    if separator is None or (separator, written) == (",", "."):
        return "." if written == "." else None  # a workbook's own numbers all have points
    usual = USUAL_DECIMAL.get(separator, ".")
    if evident == {written} or (usual == written and len(evident) != 1):
        return written
    return usual if evident == {usual} else None
