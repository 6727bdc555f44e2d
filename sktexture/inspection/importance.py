"""How far the main metric falls when a feature, or a family, is shuffled among held-out cases."""

import math
import traceback
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import StandardScaler

from sktexture.base.declaring import tags_of
from sktexture.base.extraction import Extracted, numbered
from sktexture.base.wrappers import split_first
from sktexture.exceptions import StepError
from sktexture.execution.recording import silenced
from sktexture.features.naming import describe_columns
from sktexture.image import Array
from sktexture.metrics.intervals import NORMAL_QUANTILE, OVERLAP
from sktexture.outcomes.base import Outcome, Tested
from sktexture.tabular.imputing import MiddleImputer

_SHUFFLED_CASES = 600  # per feature, so a small study is shuffled more often than a large one
_MOST_SHUFFLES = 10
_RESAMPLES = 50  # enough for a standard error
_CELLS_AT_ONCE = 2_000_000


class HeldOutTable(NamedTuple):
    """A fold's held-out cases as far as its fit took them, and each one's target and patient."""

    extracted: Extracted
    y: Array
    units: Array
    pooled_by: Array  # cases with one number are averaged into one prediction


class _Fold(NamedTuple):
    table: Any
    names: list[Any]
    rest: Any
    pooling: Any  # a matrix that averages the cases' scores into the predictions that count
    y: Array
    units: Array


class Importance:
    """Keeps each fold's held-out table and last steps, until the importance is first asked for.

    Pickling works it out too, so that no fold's model is stored.
    """

    def __init__(self, folds: list[HeldOutTable], outcome: Outcome, seed: int) -> None:
        self._outcome, self._seed = outcome, seed
        self._folds: list[HeldOutTable] = []
        self._tables: dict[str, pd.DataFrame] = {}
        self._failure: str | None = None
        with self._attempt():  # now, while the study's cache has the features
            self._folds = [fold._replace(extracted=fold.extracted.onward()) for fold in folds]

    def by(self, kind: str) -> pd.DataFrame | None:
        """Return the table by "feature" or by "family", or None if the model has no one table."""
        self._work_out()
        if self._failure:
            raise StepError(
                "The importance cannot be measured, since the model failed on its shuffled "
                f"features. The other results stand.\n\n{self._failure}"
            )
        return self._tables.get(kind)

    def _work_out(self) -> None:
        if self._folds and all(fold.extracted.names is not None for fold in self._folds):
            with self._attempt():
                self._tables = _tables(self._folds, self._outcome, self._seed)
        self._folds = []

    @contextmanager
    def _attempt(self) -> Iterator[None]:
        """Keep an error for whoever asks for the importance: an extra never costs the result."""
        try:
            with silenced():
                yield
        except Exception:  # a user's step may raise anything
            self._failure = traceback.format_exc()

    def __getstate__(self) -> dict[str, Any]:
        self._work_out()
        return vars(self)


def _fold(held_out: HeldOutTable) -> _Fold:
    """Run the steps that keep the columns apart, and any that needs each case's own site."""
    (table, rest, _), names = held_out.extracted, held_out.extracted.names or []
    while (split := split_first(rest)) and split.is_exact:
        if hasattr(split.first, "site_column"):
            names = [name for name in names if name != split.first.site_column]
        elif not _keeps_columns(split.first):
            break
        table, rest = split.first.transform(table), split.rest
    _, first, member, counts = np.unique(
        held_out.pooled_by, return_index=True, return_inverse=True, return_counts=True
    )
    pooling = sparse.csr_array((1 / counts[member], (member, np.arange(len(member)))))
    return _Fold(table, names, rest, pooling, held_out.y[first], held_out.units[first])


def _keeps_columns(step: Any) -> bool:
    """Whether shuffling before a step or after it comes to the same, so that it may run once."""
    if not (
        tags_of(step).column_by_column
        or type(step) in (StandardScaler, SimpleImputer, MiddleImputer)
    ):
        return False
    before = getattr(step, "feature_names_in_", numbered(step.n_features_in_))
    return list(step.get_feature_names_out()) == list(before)


def _tables(held_out: list[HeldOutTable], outcome: Outcome, seed: int) -> dict[str, pd.DataFrame]:
    folds = list(map(_fold, held_out))
    names = pd.Index([name for fold in folds for name in fold.names]).unique()
    families = describe_columns([fold.extracted.steps for fold in held_out], names)["family"]
    members = {
        family: list(group.index) for family, group in families.groupby(families, sort=False)
    }
    falls = _falls(folds, [*([name] for name in names), *members.values()], outcome, seed)
    by_feature = falls[: len(names)].set_index(names.rename("feature"))
    by_family = falls[len(names) :].set_index(pd.Index(list(members), name="family"))
    tables = {
        "feature": by_feature.assign(family=families.to_numpy()),
        "family": by_family.assign(n_features=[len(group) for group in members.values()]),
    }
    return {
        kind: table.sort_values("importance", ascending=False, kind="stable")
        for kind, table in tables.items()
        if table["importance"].notna().any()
    }


def _falls(folds: list[_Fold], sets: list[list[Any]], outcome: Outcome, seed: int) -> pd.DataFrame:
    """Return the fall of the main metric for each set of columns, with its interval."""
    rng = np.random.default_rng(seed)
    sizes = [len(fold.table) for fold in folds]
    n_shuffles = min(math.ceil(_SHUFFLED_CASES / sum(sizes)), _MOST_SHUFFLES)
    # A fold's shuffles count as more cases of that fold, so one metric covers them all.
    copies = [fold for fold in folds for _ in range(n_shuffles)]
    y, units = np.concatenate([f.y for f in copies]), np.concatenate([f.units for f in copies])
    fit = np.repeat(np.arange(len(folds)), [len(fold.y) * n_shuffles for fold in folds])
    n_units = units.max() + 1
    drawn = rng.multinomial(n_units, np.full(n_units, 1 / n_units), _RESAMPLES)
    weights = np.vstack([np.ones(n_units), drawn])[:, units]

    def metric(scores: Array) -> Array:
        return outcome.main_metric(Tested(y, y, scores, fit), weights)

    streams = [
        _shuffled_scores(fold, [[], *sets], _donors(size, n_shuffles, rng), outcome)
        for fold, size in zip(folds, sizes, strict=True)
    ]
    intact, *shuffled = map(np.concatenate, zip(*streams, strict=True))
    full = metric(intact)
    falls = pd.DataFrame(
        [full - (full if np.array_equal(scores, intact) else metric(scores)) for scores in shuffled]
    )
    errors = NORMAL_QUANTILE * OVERLAP**0.5
    fall, reach = falls[0], errors * falls.iloc[:, 1:].std(axis=1)
    return pd.DataFrame({"importance": fall, "low": fall - reach, "high": fall + reach})


def _donors(n_cases: int, n_shuffles: int, rng: np.random.Generator) -> Array:
    """For each shuffle and case, name the case whose values it gets, which is never itself."""
    donors = np.empty((n_shuffles, n_cases), int)
    for row in donors:
        ring = rng.permutation(n_cases)
        row[ring] = np.roll(ring, 1)
    return donors


def _shuffled_scores(
    fold: _Fold, sets: list[list[Any]], donors: Array, outcome: Outcome
) -> Iterator[Array]:
    """Yield the scores of all shuffles for each set of columns, from few calls of the model."""
    table, names, rest, *_ = fold
    places = defaultdict(list)
    for k, name in enumerate(names):
        places[name].append(k)
    columns = [[k for name in chosen for k in places[name]] for chosen in sets]
    pooling = sparse.block_diag([fold.pooling] * len(donors), "csr")
    at_once = max(_CELLS_AT_ONCE // (donors.size * len(names)), 1)
    for start in range(0, len(sets), at_once):
        batch = columns[start : start + at_once]
        scores = outcome.scores(rest, _shuffled(table, batch, donors))
        for of_set in np.split(scores, len(batch)):
            yield pooling @ of_set


def _shuffled(table: Any, batch: list[list[int]], donors: Array) -> Any:
    """Stack a copy of the table for each set of columns and each shuffle."""
    values = np.tile(np.asarray(table), (len(donors), 1))
    stack = np.stack([values] * len(batch))
    for block, columns in zip(stack, batch, strict=True):
        block[:, columns] = values[:, columns][donors.ravel()]
    stack = stack.reshape(-1, values.shape[1])
    if not isinstance(table, pd.DataFrame):
        return stack
    frame = pd.DataFrame(stack, columns=table.columns, copy=False)
    return frame if table.dtypes.eq(stack.dtype).all() else frame.astype(table.dtypes)
