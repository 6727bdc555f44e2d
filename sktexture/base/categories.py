"""Categories, which are alike whatever their letter case and outer spaces."""

from collections.abc import Collection

import pandas as pd

from sktexture.image import Array

FEWEST_PATIENTS = 3  # whose value may be learned, stored or shown
FEWEST_MEASURED = 2 * FEWEST_PATIENTS  # distinct values, below which a column is a scale


def as_texts(column: pd.Series) -> pd.Series:
    """Write categories alike in any table: a column with "4a" holds "3", and one without, 3.0."""
    return column.astype(object).map(
        lambda value: f"{value:.15g}" if isinstance(value, float) else str(value).strip(),
        na_action="ignore",
    )


def in_one_spelling(column: pd.Series) -> pd.Series:
    """Write each category in its commonest spelling."""
    counts = as_texts(column).value_counts().sort_index().sort_values(kind="stable")
    return spelled_like(column, {word.casefold(): word for word in counts.index}.values())


def spelled_like(column: pd.Series, known: Collection[str]) -> pd.Series:
    """Write the `known` categories as they are known, and leave the others."""
    spellings = {word.casefold(): word for word in known}
    return as_texts(column).map(
        lambda text: text if text in known else spellings.get(text.casefold(), text),
        na_action="ignore",
    )


def common_categories(column: pd.Series, patients: Array) -> set[str]:
    """Return the categories that enough different patients have."""
    words = in_one_spelling(column).to_numpy()
    counts = pd.Series(patients).groupby(words).nunique()
    return set(counts.index[counts >= FEWEST_PATIENTS])
