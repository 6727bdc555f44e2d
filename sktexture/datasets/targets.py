"""A measured value, or a time and an event, from a study's table."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from sktexture.datasets.clinical import without_gaps
from sktexture.datasets.columns import find, plain_name, require
from sktexture.datasets.patients import plain_word
from sktexture.datasets.tables import refuse
from sktexture.exceptions import StudyError
from sktexture.image import Array
from sktexture.io.tables.rows import cell_text
from sktexture.outcomes.survival import survival_target

# Whether the event happened, and whether it did not, in each way of writing it.
_YES_OR_NO = (r"1|true|t|yes|y", r"0|false|f|no|n")
_VOCABULARIES = [
    _YES_OR_NO,
    (r"dead|deceased|died|death|expired", r"alive|living"),
    (
        r"recurred|recurrence|relapsed?|progress(ed|ion)|recurred/progressed",
        r"no(recurrence|relapse|progression)|(disease|recurrence|relapse|progression)free|ned",
    ),
]
_HAPPENED, _CENSORED = r"event", r"censor(ed)?|noevent|lost(tofollowup)?"
# In a column named so, a 1 or a yes may well mean that there was no event.
_REVERSED = re.compile(r"cens|cnsr|alive|living|survived|survivor|free$")


class OutcomeColumns(NamedTuple):
    """The names given for a value, or for a time and an event."""

    value: str | None
    time: str | None
    event: str | None

    def check(self, label: str | None) -> None:
        """Refuse half of a survival outcome, or two outcomes."""
        if bool(self.time) != bool(self.event):
            raise StudyError(
                "Survival needs both time= and event= (--time and --event). If all had the event, "
                "add a column of ones."
            )
        if bool(self.value) + bool(self.time) + (label not in (None, "label")) > 1:
            raise StudyError("A study has one outcome. Give label, or value, or time and event.")

    def measures(self) -> list[str]:
        """List the columns to read as numbers."""
        return [name for name in (self.value, self.time) if name]

    def read(self, frame: pd.DataFrame, source: str) -> tuple[Array, dict[str, str]]:
        """Return the target, and the column of each role. All bad rows are named in one error."""
        role = "value" if self.value else "time"
        columns = {role: require(frame, str(self.value or self.time), source)}
        numbers, problems = _numbers(frame[columns[role]], role)
        if not self.event:
            refuse(source, problems)
            return numbers, columns
        name, _, coded = (
            (self.event, "", "") if find(frame, self.event) else self.event.partition("=")
        )
        columns["event"] = require(frame, name, source)
        if columns["event"] == columns["time"]:
            raise StudyError(f"time and event both name {name!r}. They need a column each.")
        text = without_gaps(frame[columns["event"]])
        problems += [_empty(row, columns["event"]) for row in frame.index.difference(text.index)]
        refuse(source, problems)
        happened = _declared_events(text, coded.split(",")) if coded else _events(text)
        return survival_target(happened, numbers), columns


def _empty(row: int, column: object) -> str:
    return f"row {row}: {column!r} is missing. Fill it in, or delete the row."


def _numbers(cells: pd.Series, role: str) -> tuple[Array, list[str]]:
    text = without_gaps(cells)
    if pd.api.types.is_timedelta64_dtype(cells):
        cells = cells / pd.Timedelta(days=1)
    problems = [_empty(row, cells.name) for row in cells.index.difference(text.index)]
    if not pd.api.types.is_numeric_dtype(cells):
        words = text[~text.str.fullmatch(r"[-+\u2212]?\d*[.,]?\d+").astype(bool)]
        fix = "Give the length of follow-up as a number." if role == "time" else "Give a number."
        problems += [f"row {row}: {cells.name!r} is {word!r}. {fix}" for row, word in words.items()]
        unclear = (
            f"{cells.name!r} holds numbers that can be read in two ways. Save them with one kind "
            "of decimal mark, and no thousands separators or leading zeros."
        )
        return np.full(len(cells), np.nan), problems or [unclear]
    numbers = cells.to_numpy(np.float64, na_value=np.nan)
    for row, number in zip(cells.index, numbers, strict=True):
        if np.isinf(number):
            problems.append(f"row {row}: {cells.name!r} is infinite. Give a number.")
        elif role == "time" and number < 0:
            problems.append(
                f"row {row}: {cells.name!r} is negative ({cell_text(number)}). Give the time from "
                "the start of follow-up to the event, or to the last contact."
            )
    return numbers, problems


def _events(text: pd.Series) -> pd.Series:
    """Read events that are written in one known way. "1:DECEASED" is cBioPortal's."""
    words = text.str.replace(r"^[01]:\s*(?=\D)", "", regex=True).map(plain_word)
    is_reversed = _REVERSED.search(plain_name(str(text.name)))
    for yes, no in _VOCABULARIES:
        happened = words.str.fullmatch(f"{yes}|{_HAPPENED}").astype(bool)
        is_known = happened | words.str.fullmatch(f"{no}|{_CENSORED}").astype(bool)
        if is_known.all() and not (is_reversed and words.str.fullmatch("|".join(_YES_OR_NO)).any()):
            return happened
    found = sorted(set(text))
    raise StudyError(
        f"The column {text.name!r} holds {found[:10]}, and it is not clear which means that the "
        f"event happened. Say so after its name, as in event='{text.name}=VALUE' or --event "
        f"'{text.name}=VALUE', with commas between several. All others count as censored."
    )


def _declared_events(text: pd.Series, coded: list[str]) -> pd.Series:
    words, wanted = text.map(plain_word), [plain_word(code.strip()) for code in coded]
    if not words.isin(wanted).any():
        raise StudyError(
            f"There are too few events: no row of {text.name!r} holds {' or '.join(coded)}. It "
            f"holds {sorted(set(text))[:10]}."
        )
    if absent := [code for code, word in zip(coded, wanted, strict=True) if word not in set(words)]:
        raise StudyError(f"No row of {text.name!r} holds {absent[0]!r}. Check its spelling.")
    return words.isin(wanted)
