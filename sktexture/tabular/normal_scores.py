"""Putting features of any scale and skew on one scale, by their ranks."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import ndtri
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from sktexture.base.categories import FEWEST_MEASURED, FEWEST_PATIENTS
from sktexture.base.columns import CLINICAL_PREFIX, in_pandas, is_named_clinical
from sktexture.base.declaring import declare, learned
from sktexture.base.parameters import check_count
from sktexture.image import Array
from sktexture.tabular.columns import ColumnEncoder


@declare(column_by_column=True)
class NormalScores(TransformerMixin, BaseEstimator):
    r"""Replace each value by the normal score of its rank among the training values.

    The value of rank :math:`r` among :math:`n` has the score :math:`\Phi^{-1}(r / (n + 1))`. The
    sorted training values are averaged in runs of three or more, and so are their scores. Between
    these knots the score is interpolated, and beyond them it stops at that of the first or last
    rank. So neither skew nor an outlier matters, and no single case's value is kept. Three to
    five values are standardised instead, and fewer all get 0.

    NaN and infinity get 0, the median's score. In a frame, each category of a text column gets a
    column of its own, named like ``clinical__stage=II``. A table with clinical columns comes out
    as a frame, whatever the output's format is set to, since later steps find them by name.

    Parameters
    ----------
    n_knots : int, default=32
        The most knots per feature.

    Attributes
    ----------
    knots_, scores_ : arrays of shape (n_features, n_knots + 2)
    has_clinical_ : bool

    See Also
    --------
    make_table_pipeline : The default model, which starts with this step.

    Examples
    --------
    >>> X = [[2.0**k] for k in range(15)]
    >>> NormalScores().fit(X).transform([[150], [1e9], [float("nan")]]).round(2).ravel()
    array([0.  , 1.53, 0.  ])
    """

    n_knots: int = 32
    knots_: Array = learned()
    scores_: Array = learned()
    text_columns_: list[Any] = learned()
    encoder_: ColumnEncoder | None = learned()
    has_clinical_: bool = learned()

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the knots of each column of the table `X`."""
        check_count(self.n_knots, "n_knots", 2)
        X = in_pandas(X)
        texts = _text_columns(X)
        self.encoder_ = ColumnEncoder().fit(X[texts]) if texts else None
        self.text_columns_ = texts
        table = self._numbers(X, reset=True)
        self.has_clinical_ = bool(texts) or any(map(is_named_clinical, getattr(X, "columns", ())))
        ordered = np.sort(np.where(np.isfinite(table), table, np.nan).T)
        counts = np.isfinite(ordered).sum(axis=1)
        self.knots_, self.scores_ = np.zeros((2, len(ordered), self.n_knots + 2))
        for count in np.unique(counts[counts >= FEWEST_PATIENTS]):
            alike = counts == count
            values = ordered[alike, :count]
            starts = _even_runs(count, self.n_knots)
            found = (
                _knots(values, starts, self.n_knots)
                if starts[1:].size
                else _line(values, self.n_knots)
            )
            self.knots_[alike], self.scores_[alike] = found
        # A patient's images share their clinical values, so equal ones may be of one patient.
        names = self.get_feature_names_out() if self.has_clinical_ else ()
        for k in np.flatnonzero([is_named_clinical(name) for name in names]):
            values = ordered[k, : counts[k]]
            firsts = np.unique(values, return_index=True)[1]
            if FEWEST_MEASURED <= len(firsts) < len(values):
                starts = firsts[_even_runs(len(firsts), self.n_knots)]
                self.knots_[k], self.scores_[k] = _knots(values[None], starts, self.n_knots)
        return self

    def transform(self, X: Any) -> Any:
        """Return the scores of the table `X`."""
        check_is_fitted(self)
        table = self._numbers(in_pandas(X), reset=False)
        curves = zip(table.T, self.knots_, self.scores_, strict=True)
        scores = np.column_stack([np.interp(*curve) for curve in curves])
        scores = np.where(np.isfinite(table), scores, 0.0)
        if not self.has_clinical_:
            return scores
        return pd.DataFrame(scores, getattr(X, "index", None), self.get_feature_names_out())

    def usual_limits(self) -> Array:
        """Return a row of low and one of high limits, where the scores are 1.645 from 0."""
        curves = zip(self.scores_, self.knots_, strict=True)
        return np.array([np.interp([-1.645, 1.645], *curve) for curve in curves]).T

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the names of the columns, with the categories last."""
        names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        if self.encoder_ is None:
            return names
        categories = CLINICAL_PREFIX + self.encoder_.get_feature_names_out()
        return np.concatenate([names[~np.isin(names, self.text_columns_)], categories])

    def _numbers(self, X: Any, reset: bool) -> Array:
        if self.encoder_ is None:
            return validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=False)
        validate_data(self, X, reset=reset, skip_check_array=True)
        numbers = X.drop(columns=self.text_columns_).to_numpy(np.float64, na_value=np.nan)
        return np.hstack([numbers, self.encoder_.transform(X[self.text_columns_])])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _text_columns(X: Any) -> list[Any]:
    if not isinstance(X, pd.DataFrame):
        return []
    others = X.select_dtypes(exclude=["number", "bool"])
    return [
        name
        for name, column in others.items()
        if column.dtype == "category" or any(isinstance(cell, str) for cell in column)
    ]


def _even_runs(count: int, most: int) -> Array:
    """Return where runs of three or more start, so that a saved model holds no single value."""
    n_runs = min(count // FEWEST_PATIENTS, most)
    return np.arange(n_runs) * count // n_runs


def _line(ordered: Array, most: int) -> tuple[Array, Array]:
    """Standardise values that are too few for two runs, as far as the most extreme rank's score."""
    n_cases = ordered.shape[1]
    scores = np.linspace(-1, 1, most + 2) * ndtri(n_cases / (n_cases + 1))
    spread = np.where(np.ptp(ordered, axis=1) > 0, ordered.std(axis=1), 0)[:, None]
    return ordered.mean(axis=1)[:, None] + spread * scores, (spread > 0) * scores


def _knots(ordered: Array, starts: Array, most: int) -> tuple[Array, Array]:
    """Return the knots and scores of sorted rows, with the last repeated to fill `most` + 2."""
    n_cases, n_runs = ordered.shape[1], len(starts)
    lengths = np.diff(starts, append=n_cases)
    ranks = ndtri(np.arange(1, n_cases + 1) / (n_cases + 1))
    # Offsets from the median keep the mean of equal values exactly equal to them.
    middle = ordered[:, starts + lengths // 2]
    knots = middle + np.add.reduceat(ordered - middle.repeat(lengths, axis=1), starts, 1) / lengths
    run_scores = np.add.reduceat(ranks, starts) / lengths
    tied = knots[:, :, None] == knots[:, None, :]
    scores = (tied * lengths) @ run_scores / (tied @ lengths)
    # Each end goes on at the slope before it, as far as the score of the most extreme rank.
    ends = []
    for end, inner, limit in [(0, 1, ranks[0]), (-1, -2, ranks[-1])]:
        gap = knots[:, end] - knots[:, inner]
        beyond = (limit - run_scores[end]) / (run_scores[end] - run_scores[inner])
        ends.append((knots[:, end] + beyond * gap, np.where(gap == 0, scores[:, end], limit)))
    (low, lowest), (high, highest) = ends
    filling = most + 1 - n_runs
    return np.c_[low, knots, *[high] * filling], np.c_[lowest, scores, *[highest] * filling]
