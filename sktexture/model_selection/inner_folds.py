"""Keeping patients whole in the splits that a model makes for itself.

scikit-learn tells an inner splitter the labels of its cases, but not which cases they are. The
splitters here know every set of cases that can reach them, and recognise one by its labels.
"""

from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.metrics import pairwise_distances_argmin
from sklearn.model_selection import ShuffleSplit, StratifiedShuffleSplit
from sklearn.preprocessing import TargetEncoder
from sklearn.utils import resample

from sktexture.base.inputs import count_cases
from sktexture.base.wrappers import walk
from sktexture.exceptions import LeakageWarning, StudyError
from sktexture.execution.recording import warn
from sktexture.image import Array
from sktexture.model_selection.folds import (
    Split,
    grouped_folds,
    patients_per_stratum,
    split_patients,
    strata_for,
    takes_groups,
)
from sktexture.outcomes.base import Outcome

_USUAL_FOLDS = 5


def keep_patients_whole(model: Any, outcome: Outcome, y: Array, units: Array, seed: int) -> None:
    """Replace each `cv` in a model that is about to be fitted on these cases."""
    for holder, owners in _holders(model):
        if np.unique(units).size < units.size or takes_groups(holder.cv):
            above = [owner for owner in owners if isinstance(vars(owner).get("cv"), PatientFolds)]
            search = above[-1] if above else None
            holder.cv = PatientFolds(holder.cv, outcome, y, units, seed, search)


def restore_splitters(model: Any) -> None:
    """Put back each `cv` that was given, so that a fitted model holds nothing of its patients."""
    for item, _ in walk(model, to_change=True):
        for name, value in vars(item).items():  # a search also keeps it under another name
            if isinstance(value, PatientFolds):
                setattr(item, name, value.given)


def has_nested_splits(model: Any) -> bool:
    """Whether some part splits cases that another part has split already."""
    return any("cv" in vars(owner) for _, owners in _holders(model) for owner in owners)


def _holders(model: Any) -> Iterator[tuple[Any, tuple[Any, ...]]]:
    for item, owners in walk(model, to_change=True):
        # A target encoder takes only a number of folds. "prefit" and listed splits stay too.
        if "cv" in vars(item) and hasattr(item, "fit") and not isinstance(item, TargetEncoder):
            cv = item.cv
            if cv is None or isinstance(cv, Real) or hasattr(cv, "get_n_splits"):
                yield item, owners


class PatientFolds:
    """A model's own `cv`, carried out on patients in place of cases."""

    def __init__(
        self, given: Any, outcome: Outcome, y: Array, units: Array, seed: int, above: Any
    ) -> None:
        self.given, self.random_state, self.shuffle = given, seed, False
        self._outcome, self._y, self._units = outcome, y, units
        self._splits: dict[bytes, list[Split]] = {}
        self._known = [np.arange(len(units))] if above is None else above.cv.sets_handed_on()
        # A halving search hands on random parts of its training sets.
        self._halving_seed = above.cv.random_state_of_halving(above) if above else None

    def sets_handed_on(self) -> list[Array]:
        """List the cases of each fit that this splitter's estimator can make."""
        trained = [rows[train] for rows in self._known for train, _ in self._split_rows(rows)]
        return self._known + trained

    def random_state_of_halving(self, holder: Any) -> Any:
        """Return the seed with which `holder`, or a search above it, draws parts of its cases."""
        halves = getattr(holder, "resource", None) == "n_samples"
        return holder.random_state if halves else self._halving_seed

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """Yield the training and the test rows of each split."""
        rows = self._rows_of(X, y)
        if rows is not None:
            yield from self._split_rows(rows)
            return
        topic = (
            "A step of the model drops or redraws cases before another splits them, so that inner "
            "split cannot keep patients whole. The scores are still honest, but the tuning may be "
            "poor. Put the sampling inside the part that splits."
        )
        warn(LeakageWarning.of(topic))
        yield from self._divide(np.asarray(y), np.arange(len(y)))

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Count the splits."""
        return len(self._split_rows(self._known[0]) if y is None else list(self.split(X, y)))

    def _rows_of(self, X: Any, y: Any) -> Array | None:
        """Return the row in the training set of each case, if that can be told."""
        n_cases = count_cases(X)
        candidates = [rows for rows in self._known if len(rows) == n_cases]
        if self._halving_seed is not None:
            draw = {"replace": False, "random_state": self._halving_seed, "n_samples": n_cases}
            candidates += [resample(rows, **draw) for rows in self._known if len(rows) > n_cases]
        if y is None:
            return candidates[0] if candidates else None
        # Values and times are nearly all different, so only their order tells sets apart.
        numbered = _order if self._outcome.is_ordered else _pattern
        pattern = numbered(y)
        for rows in candidates:
            if np.array_equal(numbered(self._y[rows]), pattern):
                return rows
        for rows in self._known:
            if len(rows) < n_cases and np.array_equal(
                numbered(self._y[rows]), numbered(np.asarray(y)[: len(rows)])
            ):
                # An oversampler has added cases. Each goes with the one that it is most like.
                table = np.asarray(X, np.float64)
                nearest = pairwise_distances_argmin(table[len(rows) :], table[: len(rows)])
                return np.concatenate([rows, rows[nearest]])
        return None

    def _split_rows(self, rows: Array) -> list[Split]:
        if (key := rows.tobytes()) not in self._splits:
            self._splits[key] = self._divide(self._y[rows], pd.factorize(self._units[rows])[0])
        return self._splits[key]

    def _divide(self, y: Array, units: Array) -> list[Split]:
        given: Any = _USUAL_FOLDS if self.given is None else self.given
        strata = strata_for(self._outcome, y, units, given)
        if isinstance(given, Integral):
            return _fewer_if_needed(self._outcome, strata, units, int(given), self.random_state)
        if isinstance(given, Real):
            kind = StratifiedShuffleSplit if np.unique(strata).size > 1 else ShuffleSplit
            given = kind(1, test_size=given, random_state=self.random_state)
        if takes_groups(given):
            splits = [(np.array(a), np.array(b)) for a, b in given.split(strata, strata, units)]
            if not any(np.isin(units[test], units[train]).any() for train, test in splits):
                return splits
        return split_patients(given, strata, units)

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __repr__(self) -> str:
        return f"PatientFolds({self.given!r})"


def _pattern(y: Any) -> Array:
    """Number the labels as they first appear, since an estimator may have encoded them."""
    return pd.factorize(pd.Series(np.ravel(y).tolist()))[0]


def _order(y: Any) -> Array:
    """Number the targets from the lowest, since an estimator may have rescaled them."""
    return np.unique(np.ravel(y), return_inverse=True)[1]


def _fewer_if_needed(
    outcome: Outcome, strata: Array, units: Array, n_folds: int, seed: int
) -> list[Split]:
    counts = patients_per_stratum(strata, units)
    if counts.min() < 2:
        who = "The study" if outcome.is_ordered else f"The class {str(counts.idxmin())!r}"
        raise StudyError(
            f"{who} has too few patients for a search within a fold. "
            "Add patients, or use a model that does not split its training set."
        )
    return grouped_folds(strata, units, min(n_folds, counts.min()), np.random.default_rng(seed))
