"""From a table's cells to a study, and to what is wrong with each row."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from sktexture.datasets.applying import as_spelled, read_column
from sktexture.datasets.cases import case_ids, case_images, key_texts
from sktexture.datasets.choices import choices
from sktexture.datasets.clinical import refuse_copy, refuse_dates
from sktexture.datasets.columns import candidates, find
from sktexture.datasets.indexing import index_columns
from sktexture.datasets.inferring import infer_schema
from sktexture.datasets.options import OUTCOME_ROLES, Options, listed
from sktexture.datasets.overlooked import ask_about_masks, ask_about_patients, unused_pixel_size
from sktexture.datasets.roles import key_columns, measured_columns
from sktexture.datasets.rows import clashes, empty_cells, missing_files, mixed_masks, own_masks
from sktexture.datasets.spacing import Sizes, column_sizes, stated_sizes
from sktexture.datasets.study import Study, make_study
from sktexture.datasets.tables import Table, number_columns, refuse, with_numbers
from sktexture.exceptions import StudyError
from sktexture.io.tables.reading import Problem
from sktexture.outcomes.survival import survival_target
from sktexture.schema import Column, Schema


class Draft(NamedTuple):
    """A study whose rows may be bad. `cases` has the text of each role, `outcome` its values."""

    study: Study
    problems: list[Problem]
    cases: pd.DataFrame
    outcome: dict[str, pd.Series]
    folder: Path

    @property
    def files(self) -> pd.DataFrame:
        """The paths of the images and masks."""
        return self.cases.filter(regex="^(path|mask)( |$)")


def faults_by_case(draft: Draft, options: Options, needed: Iterable[str] = ()) -> dict[int, str]:
    """Return what is wrong with each row by itself, by position. `needed` roles must be filled."""
    faults: dict[int, list[str]] = {}
    for problem in [
        *draft.problems,
        *empty_cells(draft.cases, options.image_roles, needed, options.keys),
        *own_masks(draft.files, draft.folder),
        *missing_files(draft.files, draft.folder),
    ]:
        faults.setdefault(draft.cases.index.get_loc(problem.row), []).append(problem.text)
    return {position: " ".join(found) for position, found in faults.items()}


def draft_study(table: Table, options: Options, known: Schema | None) -> Draft:
    """Read each row. The problems are those that a row has by itself."""
    frame, images = table.frame, options.image_roles
    folder = table.folder if options.root is None else Path(options.root)
    keys = key_columns(table, options, known)
    cases = key_texts(frame, keys)
    given = {role: getattr(options, role) for role in ("series", "volume", "resample_mask")}
    chosen, choosing, bad_choices = choices(frame, given, cases["path"], folder, table.name)
    cases, problems = cases.assign(**chosen), [*table.problems, *bad_choices]
    sizes: list[Sizes | None] = [None] * len(cases)
    if sizing := isinstance(options.spacing, str) and find(frame, options.spacing):
        sizes, bad_sizes = column_sizes(frame[sizing])
        choosing["spacing"] = sizing
        problems += bad_sizes
    elif options.spacing is not None:
        sizes = [stated_sizes(options.spacing)] * len(cases)

    measured = measured_columns(table, options, keys, known)
    columns = [
        Column(
            options.keys.get(role, header), header, "image" if role in images else role.split()[0]
        )
        for role, header in (keys | choosing).items()
    ]
    as_text = {header for role, header in keys.items() if role != "site"}
    as_text |= {*candidates(frame, "patient"), *candidates(frame, "mask_label")}
    numeric = [column.header for column in measured] + ([sizing] if sizing else [])
    notations = number_columns(table, as_text - set(numeric), numeric, options.decimal)
    schema = infer_schema(table, options, [*columns, *measured], notations, known)
    schema = replace(schema, reading=_reading(options, "series" in choosing))
    for column in schema.columns:
        if column.role in ("label", "site"):
            cases[column.role] = as_spelled(cases[column.role], column)
    values = {}
    for column in schema.columns[len(columns) :]:
        if column.header == keys.get("site"):
            values[column] = cases["site"]
        else:
            values[column], bad_cells = read_column(column, schema, table, options.decimal)
            problems += bad_cells

    named = cases.assign(id=case_ids(cases, images))
    names = dict(zip(images, options.image_names, strict=True))
    X = case_images(named, names, folder, options.mask_label, sizes, options.suv)
    outcome = {c.role: found for c, found in values.items() if c.role in OUTCOME_ROLES}
    target = outcome["value"].to_numpy() if "value" in outcome else None
    if "time" in outcome and not problems:
        target = survival_target(outcome["event"].astype(bool), outcome["time"].to_numpy())
    in_use = {*(column.header for column in schema.columns), *index_columns(frame)}
    shown = {
        header: role for role, header in keys.items() if role in options.keys.keys() - {"site"}
    }
    typed = with_numbers(frame, notations).assign(**{c: named[role] for c, role in shown.items()})
    study = make_study(
        X,
        named,
        typed.rename(columns={header: options.keys[role] for header, role in shown.items()}),
        schema,
        clinical={c.name: found for c, found in values.items() if c.role == "clinical"},
        target=target,
        unused=[header for header in frame if header not in in_use],
        notes=table.notes,
        rows=frame.index.to_numpy() if table.origins[keys["path"]].is_file else None,
    )
    if unclear := [c for c in study.unused if c in notations and not notations[c].is_clear]:
        others = f", as do {len(unclear) - 1} more" * bool(unclear[1:])
        text = (
            f"The column {unclear[0]!r} stays text{others}: in a value like 1.234 the mark may be "
            "for decimals or for thousands. Give the decimal mark with decimal= or --decimal."
        )
        study.notes.append(text)
    outcome |= {"label": cases["label"]} if "label" in cases else {}
    return Draft(study, problems, cases, outcome, folder)


def checked_study(table: Table, options: Options, known: Schema | None) -> Study:
    """Return the study, unless a row is bad or a column may have been misunderstood."""
    try:
        draft, images = draft_study(table, options, known), options.image_roles
    except StudyError:
        refuse(table.name, table.problems)  # the likely cause, such as a join that left gaps
        raise
    study, problems, cases, outcome, folder = draft
    problems += empty_cells(cases, images, ["label", "patient", "site", "id"], options.keys)
    problems += [*clashes(cases, images, options.keys), *own_masks(draft.files, folder)]
    problems += missing_files(draft.files, folder) if options.check_files else []
    if mixed := mixed_masks(cases.assign(id=study.ids)):
        if options.check_files:
            fix = "Add the masks, drop the rows, or pass mask=None or --no-mask."
            problems.append(Problem(f"{mixed} {fix}"))
        study.notes.append(mixed)
    refuse(table.name, problems)

    if "time" in outcome:
        refuse_dates(outcome["time"])
    for column in study.schema.of_role("clinical"):
        is_settled = known and column.name in listed(known.reading.get("clinical"))
        if not is_settled and column.header not in [c.header for c in study.schema.of_role("site")]:
            refuse_copy(study.X[column.name].set_axis(cases.index).rename(column.header), outcome)
    unused = study.frame[study.unused].set_axis(cases.index)
    may_have_masks = options.mask and (known is None or known.of_role("mask"))
    if may_have_masks and not ("mask" in cases and (cases["mask"] != "").any()):
        ask_about_masks(unused, cases[images], folder, table.name)
    if options.group and "patient" not in cases and outcome:
        ask_about_patients(unused, next(iter(outcome.values())), table.name)
    if options.spacing is None and (outcome or options.label):
        first = next(filter(None, chain(*(study.X[name] for name in options.image_names))))
        study.notes += unused_pixel_size(unused, first)
    return study


def _reading(options: Options, has_series_column: bool) -> dict[str, object]:
    spacing, series = options.spacing, options.series
    return {
        "image": options.images,
        "mask": options.mask,
        "group": options.group,
        "site": options.site,
        "clinical": listed(options.clinical),
        "spacing": spacing
        if spacing is None or isinstance(spacing, str)
        else stated_sizes(spacing),
        "mask_label": options.mask_label,
        # A UID names one patient's scan.
        "series": series if has_series_column or str(series).isdecimal() else None,
        "volume": options.volume,
        "resample_mask": options.resample_mask,
        "suv": options.suv,
    }
