"""Reading cells by a schema. Each cell is read by itself, whatever the other rows hold."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from sktexture.datasets.events import Coding, happened
from sktexture.datasets.patients import plain_word
from sktexture.datasets.tables import Table, texts
from sktexture.io.tables.numbers import USUAL_DECIMAL, is_gap, is_gap_among_numbers, readings
from sktexture.io.tables.reading import Problem
from sktexture.schema import Column, Schema

_TRUTH = {"true": 1.0, "false": 0.0}  # as a frame's booleans are written to a file


class _BadCell(Exception):
    """The fix for a cell that does not fit its column."""


def read_column(
    column: Column, schema: Schema, table: Table, decimal: str | None
) -> tuple[pd.Series, list[Problem]]:
    """Return a column's numbers, categories or events, with NaN for each gap and bad cell."""
    cells = table.frame[column.header]
    if pd.api.types.is_timedelta64_dtype(cells):
        cells = cells / pd.Timedelta(days=1)
    problems: list[Problem] = []
    if column.kind in ("number", "unknown") and pd.api.types.is_numeric_dtype(cells):
        values = pd.Series(cells.to_numpy(np.float64, na_value=np.nan), cells.index)
    else:
        read = _reader(column, schema, table.origins[column.header].separator, decimal)
        values, problems = _each_cell(cells, read)
    values = values.rename(column.header)
    if column.kind == "number":
        values = values.astype(float)
    if column.role != "clinical":
        bad = {problem.row for problem in problems}
        problems += [
            Problem(f"{column.header!r} {fault}", row)
            for row, value in values.items()
            if row not in bad and (fault := _fault_of_outcome(value, column.role))
        ]
    return values.infer_objects() if column.kind == "unknown" else values, problems


def as_spelled(cells: pd.Series, column: Column) -> pd.Series:
    """Write the classes or sites that a schema knows as it does, and leave the others."""
    known = {plain_word(word): word for word in column.categories}
    spelled = {t: t if t in column.categories else known.get(plain_word(t), t) for t in set(cells)}
    return cells.map(spelled).astype(object)


def _reader(
    column: Column, schema: Schema, separator: str | None, decimal: str | None
) -> Callable[[str], object]:
    if column.role == "event":
        return partial(_event, column, Coding(schema.events, schema.censored))
    if column.kind == "category":
        return partial(_category, column, {plain_word(word): word for word in column.categories})
    return partial(_number, column, separator, decimal)


def _each_cell(cells: pd.Series, read: Callable[[str], object]) -> tuple[pd.Series, list[Problem]]:
    text, values, faults = texts(cells), {}, {}
    for cell in text.unique():
        try:
            values[cell] = read(cell)
        except _BadCell as fix:
            faults[cell] = f"{cells.name!r} is {cell!r}. {fix}"
    problems = [Problem(faults[cell], row) for row, cell in text[text.isin(list(faults))].items()]
    return pd.Series([values.get(cell, np.nan) for cell in text], cells.index, object), problems


def _number(column: Column, separator: str | None, decimal: str | None, cell: str) -> object:
    found = readings(cell)
    if len(set(found.values())) == 1:
        return float(next(iter(found.values())))
    if found and (mark := decimal or _decimal_mark("," if "," in cell else ".", column, separator)):
        return float(found[mark])
    if found:
        raise _BadCell(
            f"That can be read in two ways, as {found['.']} or {found[',']}. Give the decimal mark "
            "with decimal= or --decimal."
        )
    if cell in column.missing or is_gap_among_numbers(cell):
        return np.nan
    if column.kind == "unknown":
        return cell
    if cell.casefold() in _TRUTH:
        return _TRUTH[cell.casefold()]
    fixes = {"time": "Give the length of follow-up as a number.", "value": "Give a number."}
    raise _BadCell(fixes.get(column.role, "Write a number there, or nothing."))


def _decimal_mark(written: str, column: Column, separator: str | None) -> str | None:
    """Settle a cell like "1,630" by the schema if the file has the same form, else by that form."""
    is_same_form = separator == column.separator
    if column.thousands and column.decimal != written:
        return column.decimal if is_same_form else None
    if column.decimal == written and (is_same_form or separator not in USUAL_DECIMAL):
        return written
    # Where training had only whole numbers, a thousands mark is likely.
    is_silent = separator is None or (column.decimal is not None and not is_same_form)
    return written if is_silent and written == USUAL_DECIMAL.get(separator, ".") else None


def _category(column: Column, known: dict[str, str], cell: str) -> object:
    if cell in column.categories:
        return cell
    if cell in column.missing or is_gap(cell):
        return np.nan
    if (plain := plain_word(cell)) in known:
        return known[plain]
    raise _BadCell(
        f"The known categories are {list(column.categories)}. Spell it as one of them, or leave "
        "the cell empty."
    )


def _event(column: Column, coding: Coding, cell: str) -> object:
    if cell not in (*coding.events, *coding.censored) and is_gap(cell):
        return np.nan
    if (answer := happened(cell, column.header, coding)) is None:
        raise _BadCell(
            f"The event is written {list(coding.events)}, and censoring {list(coding.censored)}. "
            "Write it as one of them."
        )
    return answer


def _fault_of_outcome(value: float, role: str) -> str | None:
    if np.isnan(value):
        return "is missing. Fill it in, or delete the row."
    if np.isinf(value):
        return "is infinite. Give a number."
    if role == "time" and value < 0:
        return (
            f"is negative ({value:g}). Give the time from the start of follow-up to the event, or "
            "to the last contact."
        )
    return None
