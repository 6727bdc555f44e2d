"""Which cases belong together: one patient's, however it is known, and copies of one image."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from sktexture.datasets.patients import plain_id
from sktexture.exceptions import LeakageWarning, StudyError
from sktexture.execution.recording import warn
from sktexture.image import Array
from sktexture.image.summary import Summary
from sktexture.outcomes.base import SMALLEST_STUDY

# Pairs of a case's row and something that it may share with other cases.
Marks = list[tuple[int, Any]]
_MANY_CASES_EACH = 5


class Links(NamedTuple):
    """`people` numbers each case's patient; `units` also joins patients who share an image."""

    people: Array
    units: Array
    duplicates: list[list[Any]]
    pictures: Marks
    headers: Marks


def find_links(patients: Array | None, ids: Array, summaries: list[list[Summary | None]]) -> Links:
    """Join the cases that must stay in one fold, and warn where the table did not say so."""
    given = np.arange(len(ids)) if patients is None else pd.factorize(patients)[0]
    spelt = given if patients is None else _joined(given, _spellings(patients))
    if patients is not None and (sets := _across(given, _spellings(patients), patients)):
        finding = f"The patient ids {{}}look like one ({len(sets)} in all)."
        cases = _across(given, _spellings(patients), ids)[0]
        _warn(finding, f"{sorted(set(sets[0]))} ", "of some cases ", cases)
    present = [
        (row, summary) for column in summaries for row, summary in enumerate(column) if summary
    ]
    headers = _without_placeholders(
        [(row, key) for row, summary in present for key in summary.patient_keys], spelt
    )
    if sets := _across(spelt, headers, ids):
        finding = "DICOM headers show that {} are of one patient."
        _warn(finding, f"cases such as {sets[0][:5]}", "some cases", sets[0])
    people = _joined(spelt, headers)
    pictures = [(row, summary.fingerprint) for row, summary in present]
    if duplicates := _across(people, pictures, ids):
        finding = (
            f"Identical images are listed under different patients{{}} ({len(duplicates)} in all)."
        )
        _warn(finding, f", such as {duplicates[0]}", "", duplicates[0])
    return Links(people, _joined(people, pictures), duplicates, pictures, headers)


def _warn(finding: str, named: str, unnamed: str, cases: list[Any]) -> None:
    fix = "They were kept in one fold; check the table."
    warning = LeakageWarning.of(finding.format(named), fix)
    warn(warning.naming(cases[:5], f"{finding.format(unnamed)} {fix}"))


def _spellings(patients: Array) -> Marks:
    return list(enumerate(map(plain_id, patients) if patients.dtype.kind in "OU" else patients))


def _without_placeholders(marks: Marks, owners: Array) -> Marks:
    """Drop each key that an anonymiser must have given to many people."""
    frame = pd.DataFrame([(owners[row], key) for row, key in marks], columns=["owner", "key"])
    n_owners, everyone = frame.groupby("key")["owner"].nunique(), owners.max() + 1
    shared = n_owners[(n_owners > max(everyone / 2, 1)) | (n_owners > max(everyone / 5, 20))]
    return [(row, key) for row, key in marks if key not in shared.index]


def _across(owners: Array, marks: Marks, names: Array) -> list[list[Any]]:
    """List the names of each set of cases that share a mark, but not an owner."""
    rows: dict[Any, dict[int, None]] = {}
    for row, mark in marks:
        rows.setdefault(mark, {})[row] = None
    sets = dict.fromkeys(tuple(sharing) for sharing in rows.values() if len(sharing) > 1)
    return [names[list(sharing)].tolist() for sharing in sets if np.ptp(owners[list(sharing)])]


def _joined(owners: Array, marks: Marks) -> Array:
    if not marks:
        return owners
    rows, codes = [row for row, _ in marks], pd.factorize(pd.Series([m for _, m in marks]))[0]
    size = len(owners) + len(marks)
    links = coo_array((np.ones(len(marks)), (owners[rows], len(owners) + codes)), (size, size))
    return pd.factorize(connected_components(links, directed=False)[1][owners])[0]


def check_groups_are_patients(units: Array) -> None:
    """Refuse a handful of large groups, from which no interval can be drawn."""
    n_units = units.max() + 1
    if n_units < SMALLEST_STUDY and len(units) >= _MANY_CASES_EACH * n_units:
        raise StudyError(
            f"The {len(units)} cases fall into only {n_units} groups, and an interval rests on the "
            'number of patients. If these are centres, give them as sites= with cv="site" '
            "(--site and --by-site), and the patients as groups."
        )
