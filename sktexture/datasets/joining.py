"""Adding the columns of a second table, matched by id, file or patient and never by row order."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import pandas as pd

from sktexture.datasets.columns import candidates, find, plain_name, require
from sktexture.datasets.options import Options
from sktexture.datasets.patients import as_pseudonyms, plain_id, plain_word
from sktexture.datasets.tables import (
    Table,
    TableLike,
    open_table,
    refuse,
    texts,
    without_gaps,
)
from sktexture.exceptions import StudyError
from sktexture.io.formats.suffixes import stem_of
from sktexture.io.pseudonyms import PSEUDONYM
from sktexture.io.tables.numbers import readings
from sktexture.io.tables.reading import Advice, Problem
from sktexture.io.tables.rows import cell_text

# The key of the first table and that of the second, the most exact first.
_LIKE_KEYS = [("id", "id"), ("path", "path"), ("patient", "patient"), ("patient", "hospital")]
_UNLIKE_KEYS = [("patient", "id"), ("id", "patient"), ("path", "id"), ("path", "patient")]
_HOSPITAL_IDS = ["mrn", "hospital id", "hospital number", "medical record number", "pid"]
_ADVICE = Advice(
    key="an id, a patient or an image",
    no_header="Name its key column 'id' or 'patient', or give the columns with join_on= or "
    "--join-on.",
    rival_sheets="Save the one to join by itself, or pass it as a DataFrame.",
)


class _Match(NamedTuple):
    """Two key columns, and for each case the rows of the second table that have its key."""

    ours: str
    theirs: str
    rows: list[list[int]]

    @property
    def n_matched(self) -> int:
        return sum(len(rows) == 1 for rows in self.rows)

    def contradicts(self, other: "_Match") -> bool:
        pairs = zip(self.rows, other.rows, strict=True)
        return any(len(one) == len(two) == 1 and one != two for one, two in pairs)


def joined(
    first: Table, source: TableLike, options: Options, known: tuple[str, str] | None
) -> Table:
    """Return the first table with the further columns of the second. `known` is a schema's key."""
    asked = options.keys
    names = {role: [asked.get(role, role), role] for role in ("id", "path", "patient")}
    left = _key_columns(list(first.frame), names)
    pseudonyms = set(texts(first.frame[left["patient"]])) if "patient" in left else set()
    if is_index := bool(pseudonyms) and all(map(PSEUDONYM.fullmatch, pseudonyms)):
        names["patient"] += _HOSPITAL_IDS
    else:
        names["hospital"] = _HOSPITAL_IDS
    ours, _, theirs = (options.join_on or "").partition("=")
    stated = (ours, theirs or ours) if ours else known

    def rate_header(row: list[str]) -> int:
        return len(_key_columns(row, names)) + bool(stated and candidates(row, stated[1]))

    second = open_table(source, rate_header, _ADVICE, None, options.encoding, "the table to join")
    refuse(second.name, second.problems)
    rows = pd.Series([tuple(map(cell_text, row)) for row in second.frame.to_numpy(object)])
    frame = second.frame[~rows.duplicated().to_numpy()]
    right = _key_columns(list(frame), names)
    pair = None
    if stated and (ours or (find(first.frame, stated[0]) and find(frame, stated[1]))):
        pair = require(first.frame, stated[0], first.name), require(frame, stated[1], second.name)
    if is_index:
        ids = {right[role] for role in right.keys() - {"path"}}
        if pair:
            ids = {*ids, pair[1]} if pair[0] == left["patient"] else set()
        # Only an index's own ids match its column "id", and they need no key.
        ids = {
            c for c in ids if not set(texts(frame[c])) & set(first.frame.get(left.get("id"), ()))
        }
        frame = frame.assign(
            **{c: as_pseudonyms(texts(frame[c]), pseudonyms, options.key_file) for c in ids}
        )
        if right.get("id") in ids and pseudonyms & set(frame[right["id"]]):
            right.setdefault("patient", right.pop("id"))
    second = second._replace(frame=frame)
    if pair:
        match = _match(first.frame, frame, *pair, pair[0] == left.get("path"))
    else:
        match = _only_match(first, second, left, right)
    problems = list(_unmatched(first, second, match))
    added = frame.reindex([rows[0] if len(rows) == 1 else -1 for rows in match.rows])
    added = added.set_axis(first.frame.index)
    if second.origins[match.theirs].is_file:
        added = added.fillna("")

    # Where the key is one column against another, the like-named ones mean different things.
    shared = {right[role]: left[role] for role in left.keys() & right.keys()}
    if shared.get(match.theirs, match.ours) != match.ours or match.ours == left.get("path"):
        shared.pop(match.theirs, None)
    if is_index:
        shared.pop(right.get("id", ""), None)  # an index makes up its own ids
    for name in [*(name for role, name in asked.items() if role not in names), *options.measures]:
        if (one := find(first.frame, name)) and (other := find(added, name)):
            shared[other] = one
    # The tables may give one file under different folders.
    files = [right.get("path"), *candidates(added, asked.get("mask", "mask"))]
    for other, one in shared.items():
        if other not in files:
            problems += _conflicts(first.frame[one], added[other], other in right.values(), second)
    taken = set(map(plain_name, first.frame))
    dropped = {*shared, right.get("id"), right.get("path")}
    if match.theirs not in (right.get("patient"), right.get("hospital")):
        dropped.add(match.theirs)
    new = [column for column in added if column not in dropped and plain_name(column) not in taken]
    return first._replace(
        frame=pd.concat([first.frame, added[new]], axis=1),
        origins=first.origins | {column: second.origins[column] for column in new},
        problems=[*first.problems, *problems],
        join_on=(match.ours, match.theirs),
    )


def _key_columns(header: list[str], names: Mapping[str, list[str]]) -> dict[str, str]:
    found = {
        role: next(filter(None, (candidates(header, name) for name in spellings)), [])
        for role, spellings in names.items()
    }
    return {role: columns[0] for role, columns in found.items() if len(columns) == 1}


def _match(
    first: pd.DataFrame, second: pd.DataFrame, ours: str, theirs: str, is_path: bool
) -> _Match:
    """Match two columns. A path that is not found may be matched by its file's bare name."""
    keys = [texts(first[ours]), texts(second[theirs])]
    if not is_path:
        return _Match(ours, theirs, _matches(*keys))
    keys = [key.map(lambda text: text.replace("\\", "/")) for key in keys]
    if all(by_path := _matches(*keys)):
        return _Match(ours, theirs, by_path)
    stems = [key.map(stem_of) for key in keys]
    n_files = Counter(stems[0][~keys[0].duplicated()])
    rows = [
        whole or (by_name if n_files[stem] == 1 else [])
        for whole, by_name, stem in zip(by_path, _matches(*stems), stems[0], strict=True)
    ]
    return _Match(ours, theirs, rows)


def _matches(ours: pd.Series, theirs: pd.Series) -> list[list[int]]:
    """List the rows that match each key. "7" matches "007", unless the spelling tells ids apart."""
    rows: dict[str, list[int]] = {}
    for row, key in theirs[theirs != ""].items():
        rows.setdefault(key, []).append(row)
    if all(key in rows for key in ours):
        return [rows[key] for key in ours]
    spellings: dict[str, list[str]] = {}
    for key in rows:
        spellings.setdefault(plain_id(key), []).append(key)
    plain = {key: plain_id(key) for key in set(ours)}
    n_ours = Counter(plain.values())

    def loosely(key: str) -> list[int]:
        found = spellings.get(plain[key], [])
        return rows[found[0]] if len(found) == n_ours[plain[key]] == 1 else []

    return [rows.get(key) or loosely(key) for key in ours]


def _only_match(
    first: Table, second: Table, left: Mapping[str, str], right: Mapping[str, str]
) -> _Match:
    """Find the key that matches most cases, unless another fits too and pairs them otherwise."""
    pairs = [*_LIKE_KEYS, *((a, b) for a, b in _UNLIKE_KEYS if a not in right or b not in left)]
    tried = [
        _match(first.frame, second.frame, left[a], right[b], a == "path")
        for a, b in pairs
        if a in left and b in right
    ]
    if not any(any(match.rows) for match in tried):
        raise StudyError(
            f"No id, patient or file of {second.name} matches a case of {first.name}. Give both a "
            "column 'id' or 'patient' with the same values, or name the two columns with join_on= "
            f"or --join-on. Their columns are {list(second.frame)} and {list(first.frame)}."
        )
    best = max(tried, key=lambda match: (match.n_matched, any(match.rows)))
    rivals = [m for m in tried if m.n_matched > len(first.frame) / 2 and m.contradicts(best)]
    if rivals:
        ways = " or ".join(f"'{match.ours}={match.theirs}'" for match in [best, *rivals])
        raise StudyError(
            f"{second.name} fits {first.name} in more than one way, and they pair the rows "
            f"differently. Say which columns match, with join_on= or --join-on: {ways}."
        )
    return best


def _unmatched(first: Table, second: Table, match: _Match) -> Iterator[Problem]:
    keys = texts(first.frame[match.ours])
    if match.n_matched == len(keys):
        return
    found = {plain_id(key): key for key, rows in zip(keys, match.rows, strict=True) if rows}
    for (row, key), rows in zip(keys.items(), match.rows, strict=True):
        whose = f"the {match.ours!r} {key!r}"
        if not rows:
            fix = "Add one, with empty cells if need be."
            if other := found.get(plain_id(key)):
                fix += f" If it is the {other!r} of another row here, spell them alike."
            yield Problem(f"In {second.name}, no row has {whose}. {fix}", row)
        elif rows[1:]:
            listed = " and ".join(map(str, rows))
            yield Problem(f"In {second.name}, rows {listed} repeat {whose}. Keep one.", row)


def _conflicts(ours: pd.Series, theirs: pd.Series, is_id: bool, second: Table) -> Iterator[Problem]:
    both = pd.concat([without_gaps(ours), without_gaps(theirs)], axis=1, join="inner")
    spell = plain_id if is_id else plain_word
    for row, one, other in both.itertuples():
        if spell(one) == spell(other):
            continue
        if {*readings(one).values()}.isdisjoint(readings(other).values()):
            yield Problem(
                f"In {second.name}, its {theirs.name!r} is {other!r}, but {one!r} here. Correct "
                "one, or rename the column.",
                row,
            )
