"""Inferring a schema. Here alone does one row bear on how another is read."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from sktexture.base.categories import FEWEST_PATIENTS
from sktexture.datasets.clinical import in_two_ways, refuse_unless_categories
from sktexture.datasets.columns import find
from sktexture.datasets.events import Coding, event_coding
from sktexture.datasets.options import Options, listed
from sktexture.datasets.patients import plain_word
from sktexture.datasets.tables import Table, texts, without_gaps
from sktexture.exceptions import StudyError
from sktexture.io.tables.numbers import Notation, is_gap_among_numbers, readings
from sktexture.io.tables.rows import cell_text
from sktexture.schema import Column, Schema


def infer_schema(
    table: Table,
    options: Options,
    columns: list[Column],
    notations: Mapping[str, Notation],
    known: Schema | None,
) -> Schema:
    """Work out each column's kind, marks and categories, but for those that are `known`."""
    earlier = {_identity(column): column for column in (known.columns if known else ())}
    sites = [column.header for column in columns if column.role == "site"]
    described = []
    for column in columns:
        if old := earlier.get(_identity(column)):
            described.append(replace(old, name=column.name, header=column.header))
        elif column.role in ("label", "site") or column.header in sites:  # its numbers are names
            found = sorted(set(texts(table.frame[column.header])) - {""})
            described.append(replace(column, kind="category", categories=tuple(found)))
        elif column.role in ("clinical", "value", "time"):
            described.append(_measure(column, table, notations.get(column.header)))
        else:
            described.append(column)
    schema = Schema(tuple(described), join_on=table.join_on)
    for column in schema.of_role("event"):
        words = without_gaps(table.frame[column.header])
        is_declared = not find(table.frame, options.event or "") or options.censored is not None
        if known and known.of_role("event") and not is_declared:
            coding = Coding(known.events, known.censored)
        else:
            coding = _coding(column, set(words), options)
        patients = [texts(table.frame[c.header]) for c in schema.of_role("patient")]
        people = patients[0] if patients else table.frame.index.to_series()
        counts = people[words.index].groupby(words).nunique()
        rare = [w for w in (*coding.events, *coding.censored) if counts.get(w, 0) < FEWEST_PATIENTS]
        schema = replace(schema, events=coding.events, censored=coding.censored, rare=tuple(rare))
    return schema


def _identity(column: Column) -> tuple[str, str]:
    return column.role, column.name if column.role in ("clinical", "image", "mask") else ""


def _coding(column: Column, words: set[str], options: Options) -> Coding:
    coded = (options.event or "").removeprefix(f"{column.name}=")
    declared = [] if coded == column.name else coded.split(",")
    censored = [
        part
        for word in map(cell_text, listed(options.censored))
        for part in ([word] if word in words else word.split(","))
    ]
    return event_coding(column.header, words, [coded] if coded in words else declared, censored)


def _measure(column: Column, table: Table, notation: Notation | None) -> Column:
    cells = table.frame[column.header]
    column = replace(column, separator=table.origins[column.header].separator)
    values, text = sorted(set(texts(cells)) - {""}), without_gaps(cells)
    if column.role == "clinical" and text.empty:
        raise StudyError(f"The clinical column {column.header!r} holds no values. Leave it out.")
    if pd.api.types.is_numeric_dtype(cells) or pd.api.types.is_timedelta64_dtype(cells):
        return replace(column, kind="number", decimal=".")
    if notation is None and column.role == "clinical":
        if not isinstance(cells.dtype, pd.CategoricalDtype):
            refuse_unless_categories(text)
        commonest = {plain_word(word): word for word in reversed(text.value_counts().index)}
        missing = tuple(sorted(set(values) - set(text)))
        categories = tuple(sorted(commonest.values()))
        return replace(column, kind="category", categories=categories, missing=missing)
    # An outcome's cells that are no numbers are named when the schema is applied.
    is_mixed = notation is None and len(text) and all(map(readings, text))
    if is_mixed or (notation and not notation.is_clear):
        raise in_two_ways(text)
    decimal, thousands, _ = notation or Notation()
    missing = tuple(filter(is_gap_among_numbers, values))
    return replace(column, kind="number", decimal=decimal, thousands=thousands, missing=missing)
