"""The schema that a model file holds: without rare values, or made up from the model itself."""

from dataclasses import replace
from typing import Any

import pandas as pd

from sktexture.base.case_transformer import CaseTransformer
from sktexture.base.categories import common_categories
from sktexture.base.wrappers import site_columns, stages, walk
from sktexture.schema import Column, Schema
from sktexture.tabular.columns import ColumnEncoder


def schema_to_store(result: Any) -> Schema:
    """Return an evaluation's schema, less what fewer than three of its patients have."""
    schema, cohort = result.schema, result.cohort
    if not schema.columns:
        return schema_from_model(result.estimator, result.reading)

    def common(column: Column) -> Column:
        if column.role not in ("clinical", "site"):
            return column
        cells = cohort.sites if column.role == "site" else cohort.X.get(column.name)
        kept = () if cells is None else common_categories(pd.Series(cells), result.people)
        return replace(column, categories=tuple(c for c in column.categories if c in kept))

    events, censored = (
        tuple(word for word in words if word not in schema.rare)
        for words in (schema.events, schema.censored)
    )
    columns = tuple(map(common, schema.columns))
    changed = {"reading": dict(result.reading), "events": events, "censored": censored, "rare": ()}
    return replace(schema, columns=columns, **changed)


def schema_from_model(model: Any, reading: dict[str, Any]) -> Schema:
    """Tell the columns from what a model has learned, if it was fitted without a schema."""
    images, clinical = ["path"], []
    if isinstance(first := stages(model)[0], CaseTransformer):
        layout = first.layout_
        others = {*layout["images"], *layout["empty"], *site_columns(model)}
        images = ["path"] if layout["images"] == ["image"] else layout["images"]
        clinical = [name for name in layout["columns"] if name not in others]
    reading = {"image": images, "clinical": clinical} | reading
    columns = {name: Column(name, name, "clinical", "unknown", ".") for name in reading["clinical"]}
    for encoder in (part for part, _ in walk(model) if isinstance(part, ColumnEncoder)):
        for name in columns.keys() & encoder.numbers_:
            columns[name] = replace(columns[name], kind="number")
        for name in columns.keys() & encoder.categories_:
            known = tuple(encoder.categories_[name])
            columns[name] = replace(columns[name], kind="category", decimal=None, categories=known)
    return Schema(tuple(columns.values()), reading=reading)
