"""Turning a table with gaps and categories into standardised numbers."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from sktexture.base.categories import (
    FEWEST_MEASURED,
    FEWEST_PATIENTS,
    in_one_spelling,
    spelled_like,
)
from sktexture.base.declaring import declare, learned
from sktexture.exceptions import StudyError
from sktexture.image import Array


@declare()
class ColumnEncoder(TransformerMixin, BaseEstimator):
    """Standardise the numbers of a frame, and give each category and each gap a column of its own.

    A missing number becomes the training median, averaged with its neighbours so that it is no
    single case's value. A rare or unseen category is like none of the others. Columns that are
    constant, or that under three cases have, are dropped; if all are, one column of zeros is left.
    """

    numbers_: dict[str, tuple[float, float, float]] = learned()
    categories_: dict[str, list[str]] = learned()
    gaps_: list[str] = learned()

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each column's kind, and its median and spread or its categories."""
        frame = pd.DataFrame(X).infer_objects()
        self.numbers_ = {}
        self.categories_ = {}
        self.gaps_ = []
        for name, column in frame.rename(columns=str).items():
            if FEWEST_PATIENTS <= column.isna().sum() < len(column):
                self.gaps_.append(name)
            if column.nunique() < 2 or column.count() < min(FEWEST_PATIENTS, len(column)):
                continue
            if pd.api.types.is_numeric_dtype(column):
                values = _numbers(column)
                median = _middle(values[~np.isnan(values)])
                values = np.where(np.isnan(values), median, values)
                if np.ptp(values) > 1e-9 * np.abs(values).max():
                    self.numbers_[name] = (median, float(values.mean()), float(values.std()))
            else:
                counts = in_one_spelling(column).value_counts()
                self.categories_[name] = sorted(counts.index[counts >= FEWEST_PATIENTS])
        return self

    def transform(self, X: Any) -> Array:
        """Return the columns that `get_feature_names_out` names."""
        check_is_fitted(self)
        frame = pd.DataFrame(X).rename(columns=str)
        if absent := sorted({*self.numbers_, *self.categories_, *self.gaps_} - set(frame)):
            raise StudyError(f"The model needs the columns {absent}. Add them to the table.")
        columns = []
        for name, (median, mean, spread) in self.numbers_.items():
            values = _numbers(frame[name])
            columns.append((np.where(np.isnan(values), median, values) - mean) / spread)
        for name, categories in self.categories_.items():
            texts = spelled_like(frame[name], categories)
            columns += [(texts == category).to_numpy(bool) for category in categories]
        columns += [frame[name].isna().to_numpy() for name in self.gaps_]
        return np.array(columns or [np.zeros(len(frame))], np.float64).T

    def example_cells(self) -> dict[str, Any]:
        """Return a made-up value for each column, with which a model file can check this step."""
        numbers = {name: mean + spread for name, (_, mean, spread) in self.numbers_.items()}
        return numbers | {name: known[0] for name, known in self.categories_.items() if known}

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return names such as "age", "stage=II" and "age missing"."""
        check_is_fitted(self)
        names = [
            *self.numbers_,
            *(
                f"{name}={category}"
                for name, found in self.categories_.items()
                for category in found
            ),
            *(f"{name} missing" for name in self.gaps_),
        ]
        return np.array(names or ["constant"], dtype=object)


def _numbers(column: pd.Series) -> Array:
    try:
        values = column.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise StudyError(
            f"The column {column.name!r} held numbers in training, but not here ({error})."
        ) from None
    return np.where(np.isfinite(values), values, np.nan)


def _middle(values: Array) -> float:
    """Return the median, if it is a step of a scale, or else the mean of the values around it."""
    distinct, median = np.unique(values), np.median(values) if len(values) else 0.0
    if len(distinct) < FEWEST_MEASURED and np.sum(values == median) >= FEWEST_PATIENTS:
        return float(median)
    distances = np.abs(distinct - median)
    reach = np.sort(distances)[:FEWEST_PATIENTS].max(initial=0)
    return float(values[np.abs(values - median) <= reach].mean()) if len(values) else 0.0
