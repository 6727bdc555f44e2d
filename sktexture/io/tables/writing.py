"""Writing CSV files in which a user's text stays one cell of text."""

import csv
import os
import re
from pathlib import Path

import pandas as pd

from sktexture.io.disk.files import readable

_FORMULA = re.compile(r"\s*[-+=@\uff0d\uff0b\uff1d\uff20]|[\t\r]")  # also in full width
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")
_SPLITS_A_CELL = re.compile(r"[\r;\t]")  # for some readers, though the csv module sees no need


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write UTF-8, with an apostrophe before text that a spreadsheet would run as a formula."""
    frame = frame.rename(columns=_as_text)
    texts = list(frame.columns)
    for place, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            cells = [_as_text(cell) for cell in frame.iloc[:, place]]
            frame.isetitem(place, pd.Series(cells, frame.index, dtype=object))
            texts += cells
    is_risky = any(isinstance(text, str) and _SPLITS_A_CELL.search(text) for text in texts)
    frame.to_csv(path, index=False, quoting=csv.QUOTE_NONNUMERIC if is_risky else csv.QUOTE_MINIMAL)


def _as_text(cell: object) -> object:
    if not isinstance(cell, str | os.PathLike):
        return cell
    text = readable(str(cell))
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
