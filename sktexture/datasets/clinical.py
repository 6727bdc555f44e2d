"""The columns that cannot mean what they were named as: clinical ones, values and times."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import gammaln

from sktexture.datasets.patients import plain_word
from sktexture.datasets.tables import texts
from sktexture.exceptions import StudyError

_NUMBER = r"[-+\u2212]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?"
# A step of a scale such as BI-RADS or TNM: 4a, 1b2, 3+, 3+4, >3, IIIb, X, is.
_GRADE = re.compile(r"[<>\u2264\u2265]?\d([-+/ ]?\w{0,2})|[ivx]+[a-c]?|is", re.IGNORECASE)
_MOST_CATEGORIES = 20
_FEWEST_TO_TELL_A_COPY = 10
_LEAST_CHANCE = 1e-6  # that two unrelated columns are in one order
# The ranges of dates that are written as numbers, and the fewest cases that tell them from times.
_DATES = {
    "years": (1950, 2100, 5),
    "a spreadsheet's numbers for dates": (20_000, 60_000, 1),
    "dates": (1_000_000, np.inf, 1),
}


def refuse_unless_categories(text: pd.Series) -> None:
    """Refuse numbers with a stray word, and free text."""
    is_number = text.str.fullmatch(_NUMBER).astype(bool)
    numbers, words, column = text[is_number], text[~is_number], f"The clinical column {text.name!r}"
    if numbers.str.fullmatch(r"(\d|10)(\.0)?").all():
        words = words[~words.str.fullmatch(_GRADE).astype(bool)]
    if len(words) and len(numbers) >= len(words):
        listed = ", ".join(f"{word!r} (row {row})" for row, word in words.head(10).items())
        raise StudyError(
            f"{column} holds numbers, but also {listed}. Write a number there, or nothing. If "
            "they are categories, start each with a letter."
        )
    if is_number.all() and not numbers.str.fullmatch(r"\d+").all():
        raise in_two_ways(text)
    if text.nunique() > max(_MOST_CATEGORIES, len(text) / 3):
        raise StudyError(
            f"{column} holds {text.nunique()} different texts, too many for categories. If they "
            "are measurements or dates, write them as plain numbers. Otherwise leave it out."
        )


def in_two_ways(text: pd.Series) -> StudyError:
    """Return the error for a column of numbers whose marks are not clear."""
    example = max(text, key=lambda cell: ("," in cell, "." in cell))
    return StudyError(
        f"The column {text.name!r} holds numbers such as {example!r} that can be read in two ways. "
        "Give the decimal mark with decimal= or --decimal, or save them with one kind of decimal "
        "mark, and no thousands separators or leading zeros."
    )


def refuse_dates(times: pd.Series) -> None:
    """Refuse times that are all in the range of some way of writing dates."""
    for form, (low, high, fewest) in _DATES.items():
        if len(times) >= fewest and times.between(low, high).all():
            raise StudyError(
                f"The column {times.name!r} seems to hold {form}, such as {times.max():.0f}. Give "
                "the length of follow-up: the end less the start. If these are lengths, write them "
                "in a larger unit."
            )


def refuse_copy(values: pd.Series, outcome: Mapping[str, pd.Series]) -> None:
    """Refuse a clinical column from which a part of the outcome can be read."""
    known = values.dropna()
    for role, truth in outcome.items():
        if role in ("value", "time"):
            is_copy = _is_in_step(known, truth[known.index])
        else:
            is_copy = _is_paired(known, truth[known.index]) or _is_paired(values.isna(), truth)
        if is_copy:
            raise StudyError(
                f"The clinical column {values.name!r} is a copy of the {role}, in its values or in "
                "where they are missing, so a model would read the answer from it. Leave it out."
            )


def _is_paired(values: pd.Series, labels: pd.Series) -> bool:
    n_classes = labels.nunique()
    if not len(set(zip(values, labels, strict=True))) == values.nunique() == n_classes > 1:
        return False
    is_alike = (texts(values).map(plain_word) == texts(labels).map(plain_word)).all()
    is_rare = labels.value_counts().min() < 2
    return is_alike or (len(values) >= max(_FEWEST_TO_TELL_A_COPY, 2 * n_classes) and not is_rare)


def _is_in_step(values: pd.Series, truth: pd.Series) -> bool:
    """Whether a column is the outcome in another unit, rounded, or cut into ranges."""
    if values.nunique() < 2 or truth.nunique() < 2:
        return False
    is_numeric = pd.api.types.is_numeric_dtype(values)
    if is_numeric and len(values) > 2 and np.allclose(values, truth):
        return True
    numbers = values if is_numeric else truth.groupby(values).transform("mean")
    arrangements = [
        gammaln(len(c) + 1) - gammaln(c.value_counts() + 1).sum() for c in (numbers, truth)
    ]
    if min(arrangements) < -np.log(_LEAST_CHANCE):
        return False
    signed = (numbers.to_numpy(float), -numbers.to_numpy(float))
    return any((np.diff(one[np.lexsort((one, truth))]) >= 0).all() for one in signed)
