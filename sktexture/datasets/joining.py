"""Adding the columns of a second table, matched by id, file or patient and never by row order."""

from collections.abc import Collection, Iterator, Mapping

import pandas as pd

from sktexture.datasets.clinical import without_gaps
from sktexture.datasets.columns import candidates, find, plain_name
from sktexture.datasets.patients import PSEUDONYM, as_pseudonyms, plain_id, plain_word
from sktexture.datasets.tables import Table, open_table, refuse, typed
from sktexture.exceptions import StudyError
from sktexture.io.disk.files import PathLike
from sktexture.io.formats.suffixes import stem_of
from sktexture.io.tables.reading import Advice
from sktexture.io.tables.rows import cell_text

# The key of the first table and that of the second, the most exact first. "file" is a bare name.
_LIKE_KEYS = [("id", "id"), ("path", "path"), ("file", "file"), ("patient", "patient")]
_UNLIKE_KEYS = [("patient", "id"), ("id", "patient"), ("file", "id"), ("file", "patient")]
_HOSPITAL_IDS = ["mrn", "hospital id", "hospital number", "medical record number", "pid"]
_ADVICE = Advice(
    key="an id, a patient or an image",
    no_header="Name its key column 'id' or 'patient'.",
    rival_sheets="Save the one to join by itself, or pass it as a DataFrame.",
)


def joined(
    first: Table,
    source: PathLike | pd.DataFrame,
    asked: Mapping[str, str],
    keys: Collection[str],
    measures: Collection[str],
    encoding: str | None = None,
) -> pd.DataFrame:
    """Return the first table with the further columns of the second. `typed` gets the last two."""
    key_names = {role: [asked.get(role, role), role] for role in ("id", "path", "patient")}
    patient_column = _key_columns(list(first.frame), key_names).get("patient")
    pseudonyms = set(first.frame[patient_column].map(cell_text)) if patient_column else set()
    if is_index := bool(pseudonyms) and all(map(PSEUDONYM.fullmatch, pseudonyms)):
        key_names["patient"] += _HOSPITAL_IDS
    second = open_table(
        source, lambda row: len(_key_columns(row, key_names)), _ADVICE, encoding=encoding
    )
    if isinstance(source, pd.DataFrame):
        second = second._replace(name="The table to join")
    refuse(second.name, second.problems)
    left, right = (_key_columns(list(table.frame), key_names) for table in (first, second))
    if is_index:
        hidden = {
            right[role]: as_pseudonyms(second.frame[right[role]].map(cell_text), pseudonyms)
            for role in right.keys() - {"path"}
        }
        second = second._replace(frame=second.frame.assign(**hidden))
        if "id" in right and pseudonyms & set(hidden[right["id"]]):
            right.setdefault("patient", right.pop("id"))
    rows = _matching_rows(_keys(first.frame, left), _keys(second.frame, right), first, second)
    added = typed(second.frame, [*keys, *right.values()], measures)
    added = added.loc[rows].set_axis(first.frame.index)

    shared = {right[role]: left[role] for role in left.keys() & right.keys()}
    if is_index:
        shared.pop(right.get("id", ""), None)  # an index makes up its own ids
    for name in [*(name for role, name in asked.items() if role not in key_names), *measures]:
        if (ours := find(first.frame, name)) and (theirs := find(added, name)):
            shared[theirs] = ours
    # The tables may give one file under different folders.
    files = [right.get("path"), *candidates(added, asked.get("mask", "mask"))]
    problems = [
        problem
        for theirs, ours in shared.items()
        if theirs not in files
        for problem in _conflicts(first.frame[ours], added[theirs], theirs in right.values())
    ]
    refuse(second.name, problems)
    taken = set(map(plain_name, first.frame))
    dropped = {*shared, right.get("id"), right.get("path")}
    new = [column for column in added if column not in dropped and plain_name(column) not in taken]
    return pd.concat([first.frame, added[new]], axis=1)


def _key_columns(header: list[str], names: Mapping[str, list[str]]) -> dict[str, str]:
    found = {
        role: next(filter(None, (candidates(header, name) for name in spellings)), [])
        for role, spellings in names.items()
    }
    return {role: columns[0] for role, columns in found.items() if len(columns) == 1}


def _keys(frame: pd.DataFrame, columns: Mapping[str, str]) -> dict[str, pd.Series]:
    keys = {role: frame[column].map(cell_text) for role, column in columns.items()}
    if "path" in keys:
        keys["path"] = keys["path"].map(lambda text: text.replace("\\", "/"))
        if (files := keys["path"].map(stem_of)).nunique() == keys["path"].nunique():
            keys["file"] = files
    return keys


def _matches(ours: pd.Series, theirs: pd.Series) -> list[list[int]]:
    """List the rows that match each key. "7" matches "007", unless the spelling tells ids apart."""
    is_loose = all(ids.map(plain_id).nunique() == ids.nunique() for ids in (ours, theirs))
    spell = plain_id if is_loose else str
    rows: dict[str, list[int]] = {}
    for row, key in theirs[theirs != ""].items():
        rows.setdefault(spell(key), []).append(row)
    return [rows.get(spell(key), []) for key in ours]


def _matching_rows(
    left: Mapping[str, pd.Series], right: Mapping[str, pd.Series], first: Table, second: Table
) -> list[int]:
    for pairs in (_LIKE_KEYS, _UNLIKE_KEYS):
        tried = [
            (left[a], _matches(left[a], right[b])) for a, b in pairs if a in left and b in right
        ]
        # Of the keys that match any case, the one that matches most cases once.
        tried = [(key, matches) for key, matches in tried if any(matches)]
        if tried:
            break
    else:
        raise StudyError(
            f"No id, patient or file of {second.name} matches a case of {first.name}. Give both a "
            f"column 'id' or 'patient' with the same values. Their columns are "
            f"{list(second.frame)} and {list(first.frame)}."
        )
    key, matches = max(tried, key=lambda pair: sum(len(rows) == 1 for rows in pair[1]))
    problems = [
        f"rows {' and '.join(map(str, rows))} repeat the {key.name!r} {value!r}. Keep one."
        if rows
        else f"no row has the {key.name!r} {value!r}. Add one, with empty cells if need be."
        for value, rows in dict(zip(key, matches, strict=True)).items()
        if len(rows) != 1
    ]
    refuse(second.name, problems)
    return [rows[0] for rows in matches]


def _conflicts(ours: pd.Series, theirs: pd.Series, is_id: bool) -> Iterator[str]:
    both = pd.concat([without_gaps(ours), without_gaps(theirs)], axis=1, join="inner")
    spell = plain_id if is_id else plain_word
    for row, one, other in both.itertuples():
        if spell(one) != spell(other):
            yield (
                f"its {theirs.name!r} is {other!r}, but {one!r} in row {row} of the first table. "
                "Correct one, or rename the column."
            )
