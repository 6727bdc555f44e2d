"""Clinical columns as a model takes them: numbers or categories, with NaN in the gaps."""

import re

import numpy as np
import pandas as pd

from sktexture.datasets.patients import plain_word
from sktexture.exceptions import StudyError
from sktexture.io.tables.numbers import GAPS
from sktexture.io.tables.rows import cell_text

_NUMBER = r"[-+\u2212]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?"
# A step of a scale such as BI-RADS or TNM: 4a, 1b2, 3+, 3+4, >3, IIIb, X, is.
_GRADE = re.compile(r"[<>\u2264\u2265]?\d([-+/ ]?\w{0,2})|[ivx]+[a-c]?|is", re.IGNORECASE)
_MOST_CATEGORIES = 20
_FEWEST_TO_TELL_A_COPY = 10


def clinical_column(cells: pd.Series, labels: pd.Series | None) -> pd.Series:
    """Return a column as floats, or as text in which each category has one spelling."""
    is_numeric = pd.api.types.is_numeric_dtype(cells)
    values = cells.astype(float) if is_numeric else _categories(cells)
    known = values.dropna()
    if known.empty:
        raise StudyError(f"The clinical column {cells.name!r} holds no values. Leave it out.")
    if labels is not None and _is_copy(known, labels[known.index]):
        raise StudyError(
            f"The clinical column {cells.name!r} is a copy of the label, so a model would read "
            "the answer from it. Leave it out."
        )
    return values


def without_gaps(cells: pd.Series) -> pd.Series:
    """Return the cells that hold a value, as text. Beside "+", a "-" is a finding."""
    text = cells.astype(object).map(cell_text).astype(object)
    gaps = GAPS - {"-"} if (text == "+").any() else GAPS
    return text[~text.str.casefold().str.strip("[]").isin(gaps)]


def _categories(cells: pd.Series) -> pd.Series:
    text = without_gaps(cells)
    if len(text) and not isinstance(cells.dtype, pd.CategoricalDtype):
        _refuse_unless_categories(text)
    commonest = {plain_word(word): word for word in reversed(text.value_counts().index)}
    words = text.map(lambda word: commonest[plain_word(word)]).astype(object)
    return words.reindex(cells.index, fill_value=np.nan)


def _refuse_unless_categories(text: pd.Series) -> None:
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
        raise StudyError(
            f"{column} holds numbers such as {numbers.max()!r} that can be read in two ways. Save "
            "them with one kind of decimal mark, and no thousands separators or leading zeros."
        )
    if text.nunique() > max(_MOST_CATEGORIES, len(text) / 3):
        raise StudyError(
            f"{column} holds {text.nunique()} different texts, too many for categories. If they "
            "are measurements or dates, write them as plain numbers. Otherwise leave it out."
        )


def _is_copy(values: pd.Series, labels: pd.Series) -> bool:
    n_classes = labels.nunique()
    is_paired = len(set(zip(values, labels, strict=True))) == values.nunique() == n_classes > 1
    is_alike = (values.map(cell_text).map(plain_word) == labels.map(plain_word)).all()
    return is_paired and (is_alike or len(values) >= max(_FEWEST_TO_TELL_A_COPY, 2 * n_classes))
