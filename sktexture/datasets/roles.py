"""The column of a table that plays each role, found by its name."""

import re

import pandas as pd

from sktexture.datasets.columns import candidates, find, find_roles, require
from sktexture.datasets.options import Options, listed
from sktexture.datasets.tables import Table, texts, without_gaps
from sktexture.exceptions import StudyError
from sktexture.schema import Column, Schema

_MOST_SITES = 20
_MAY_BE_ABSENT = ("label", "patient", "site")  # from new cases


def key_columns(table: Table, options: Options, schema: Schema | None) -> dict[str, str]:
    """Return the columns that say what a case is, and whose cells stay text."""
    frame, asked, mask_label = table.frame, options.keys, options.mask_label
    if schema is not None:
        inherited = {column.name for column in schema.columns} | {"patient"}
        asked = {
            role: name
            for role, name in asked.items()
            if role not in _MAY_BE_ABSENT or name not in inherited or candidates(frame, name)
        }
    columns = find_roles(list(frame), asked, table.name)
    may_be_column = isinstance(mask_label, str) or (mask_label is None and "mask" in columns)
    name = mask_label if isinstance(mask_label, str) else "mask_label"
    if may_be_column and (roi_column := find(frame, name)):
        columns["mask_label"] = roi_column
        is_label_too = options.label == "label" and columns.get("label") == roi_column
        if is_label_too and texts(frame[roi_column]).str.fullmatch(r"\d*").all():
            del columns["label"]  # it numbers the ROIs, as in a PyRadiomics batch table
    if mask_label is not None and "mask" not in columns:
        raise StudyError(f"{table.name} has no mask column for the mask label {mask_label!r}.")
    if len({columns[role] for role in options.image_roles}) < len(options.images):
        raise StudyError(f"image={options.image!r} names one column twice.")
    is_in_doubt = options.site == "site" and not (schema and schema.of_role("site"))
    if is_in_doubt and "site" in columns and not _could_be_sites(frame[columns["site"]]):
        del columns["site"]
    return columns


def measured_columns(
    table: Table, options: Options, keys: dict[str, str], schema: Schema | None
) -> list[Column]:
    """Return the columns of the outcome and the clinical ones, so far without their kinds."""
    frame, event = table.frame, options.event
    if event:  # a header may hold "=" too
        starts = [event[: match.start()] for match in re.finditer("=|$", event)]
        event = next((name for name in starts[::-1] if find(frame, name)), starts[0])
    names = {"value": options.value, "time": options.time, "event": event}
    outcome = {role: name for role, name in names.items() if name}
    if schema and all(schema.of_role(role) and not find(frame, n) for role, n in outcome.items()):
        outcome = {}  # new cases need none
    columns = [Column(n, require(frame, n, table.name), role) for role, n in outcome.items()]
    if len({column.header for column in columns}) < len(columns):
        raise StudyError(f"time and event both name {event!r}. They need a column each.")
    taken = {header: role.split()[0] for role, header in keys.items() if role != "site"}
    taken |= {column.header: column.role for column in columns}
    for name in dict.fromkeys(listed(options.clinical)):
        header = require(frame, name, table.name)
        if role := taken.get(header, "path" * (name in options.image_names)):
            raise StudyError(f"{name!r} is the study's {role}, so it cannot be a clinical column.")
        columns.append(Column(name, header, "clinical"))
    return columns


def _could_be_sites(cells: pd.Series) -> bool:
    """Tell sites from an empty column, or a "center" that holds each lesion's position."""
    return 0 < without_gaps(cells).nunique() <= max(_MOST_SITES, len(cells) / 2)
