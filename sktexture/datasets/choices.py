"""Which series and volume each row reads, and whether its mask is resampled."""

import re
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any

import pandas as pd

from sktexture.datasets.columns import find
from sktexture.datasets.indexing import SERIES_CODE
from sktexture.datasets.tables import locate, texts
from sktexture.exceptions import ReadError, StudyError, hold_notes
from sktexture.io import read_image
from sktexture.io.tables.reading import Problem
from sktexture.io.tables.rows import cell_text

_SERIES_NAME = re.compile(rf"{SERIES_CODE.pattern}|\d+(\.\d+){{2,}}")  # from an index, or a UID
_NUMBER = re.compile(r"\d{1,9}")
_ANSWERS = dict.fromkeys(("true", "yes", "y", "1"), True) | dict.fromkeys(
    ("false", "no", "n", "0", ""), False
)
_FORMS: dict[str, tuple[Callable[[str], object], str]] = {
    "series": (
        lambda text: _SERIES_NAME.fullmatch(text) or _NUMBER.fullmatch(text),
        "a series' UID or number",
    ),
    "volume": (_NUMBER.fullmatch, "a whole number from 0"),
    "resample_mask": (lambda text: text.lower() in _ANSWERS, "true or false"),
}
_ROWS_TRIED = 5


def choices(
    frame: pd.DataFrame,
    given: dict[str, int | str | None],
    paths: pd.Series,
    folder: Path,
    source: str,
) -> tuple[dict[str, pd.Series], dict[str, str], list[Problem]]:
    """Return each option's text per row, the columns that gave any, and their bad cells."""
    cells: dict[str, pd.Series] = {}
    columns, problems = {}, []
    for role, value in given.items():
        is_valid, form = _FORMS[role]
        name = role if value is None else value
        if column := isinstance(name, str) and find(frame, name):
            written = texts(frame[column])
            bad = {row: text for row, text in written.items() if text and not is_valid(text)}
            is_in_doubt = value is None and role != "resample_mask"
            if is_in_doubt and (
                bad or not _chooses(role, written[written != ""], paths, folder, cells)
            ):
                continue
            problems += [Problem(f"{column!r} is {t!r}. Give {form}.", r) for r, t in bad.items()]
            cells[role], columns[role] = written.mask(written.index.isin(list(bad)), ""), column
        elif value is not None:
            if not is_valid(cell_text(value)):
                raise StudyError(f"{role}={value!r} is not a column of {source}, nor {form}.")
            cells[role] = pd.Series(cell_text(value), frame.index, object)
    return cells, columns, problems


def reading_options(case: dict[Any, Any]) -> dict[str, Any]:
    """Turn one row's choices into arguments of `read_image`."""
    return {
        "series": case.get("series") or None,
        "volume": int(case["volume"]) if case.get("volume") else None,
        "resample_mask": _ANSWERS[case.get("resample_mask", "").lower()],
    }


def _chooses(
    role: str, cells: pd.Series, paths: pd.Series, folder: Path, earlier: dict[str, pd.Series]
) -> bool:
    """Tell a choice from, say, a tumour's volume: the file is read with it, and not without."""
    if cells.empty:
        return False
    if role == "series" and all(map(_SERIES_NAME.fullmatch, cells)):
        # A table of converted files often records the UIDs that they came from.
        return any(locate(text, folder).is_dir() for text in paths if text) or all(
            text.startswith("S-") for text in cells
        )

    def is_read(row: Hashable, **choice: str) -> bool:
        case = {name: cells[row] for name, cells in earlier.items()} | choice
        try:
            with hold_notes():
                read_image(locate(paths[row], folder), suv=False, **reading_options(case))
        except ReadError:
            return False
        return True

    if role == "series":
        tried = [row for row in cells.index if paths[row] and locate(paths[row], folder).is_dir()]
        return any(not is_read(r) and is_read(r, series=cells[r]) for r in tried[:_ROWS_TRIED])
    highest = cells.astype(int).idxmax()
    return is_read(highest, volume=cells[highest]) and (
        int(cells[highest]) == 0 or not is_read(highest)
    )
