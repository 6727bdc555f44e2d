"""Writing CSV files in which a user's text stays text."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

_FORMULA = re.compile(r"\s*[-+=@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write UTF-8, with an apostrophe before text that a spreadsheet would run as a formula."""
    text = {
        name: frame[name].astype(object).map(_as_text)
        for name in frame.select_dtypes(exclude="number")
    }
    frame.assign(**text).rename(columns=_as_text).to_csv(path, index=False)


def _as_text(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
