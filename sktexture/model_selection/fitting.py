"""Fitting a model on one training set, with its search."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV

from sktexture.base.extraction import Extracted, is_pairwise
from sktexture.base.inputs import take_rows
from sktexture.base.wrappers import choices_of, walk, winner_of
from sktexture.execution.recording import Recorded, recorded_warnings
from sktexture.image import Array
from sktexture.model_selection.inner_folds import (
    has_nested_splits,
    keep_patients_whole,
    restore_splitters,
)
from sktexture.outcomes.base import Outcome, Output

INNER_FOLDS = 3
N_DRAWS = 20  # from a grid that holds distributions


class Fit(NamedTuple):
    """A fitted model, what its searches chose, its warnings, and what it made of the test cases."""

    model: Any
    chosen: dict[str, Any]
    warnings: list[Recorded]
    extracted: Extracted
    output: Output | None


@dataclass(frozen=True)
class Trainer:
    """Fits one model on any of a study's training sets."""

    estimator: Any
    grid: Any
    outcome: Outcome
    seed: int

    def fit(self, X: Any, y: Array, units: Array, train: Array, X_test: Any) -> Fit:
        """Fit on the rows `train`, with inner splits that keep patients whole, and predict."""
        model = self._prepared()
        if has_nested_splits(model):
            # Inner splitters know a set of cases by its labels, which must then not be in order.
            train = np.random.default_rng(self.seed).permutation(train)
        keep_patients_whole(model, self.outcome, y[train], units[train], self.seed)
        X_train = take_rows(X, train)
        if is_pairwise(model):
            X_train = np.asarray(X_train)[:, train]
            X_test = None if X_test is None else np.asarray(X_test)[:, train]
        with recorded_warnings() as caught:
            model.fit(X_train, y[train])
            restore_splitters(model)
            chosen = choices_of(model)
            model = winner_of(model) if self.grid else model
            extracted, output = Extracted(X_test, model), None
            if X_test is not None:
                extracted = extracted.onward(exactly=True)
                output = self.outcome.apply(extracted.rest, extracted.table)
        return Fit(model, chosen, caught, extracted, output)

    def _prepared(self) -> Any:
        model = clone(self._search() if self.grid else self.estimator)
        for part, _ in walk(model, to_change=True):
            if vars(part).get("random_state", 0) is None:
                part.random_state = self.seed
        self.outcome.prepare(model)
        return model

    def _search(self) -> Any:
        grids = [self.grid] if isinstance(self.grid, Mapping) else self.grid
        settings = {"scoring": self.outcome.scorer, "error_score": "raise", "n_jobs": 1}
        if any(hasattr(values, "rvs") for grid in grids for values in grid.values()):
            search = RandomizedSearchCV(self.estimator, self.grid, n_iter=N_DRAWS, **settings)
        else:
            search = GridSearchCV(self.estimator, self.grid, **settings)
        return search.set_params(cv=INNER_FOLDS)
