"""How many cases went where."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sktexture.evaluation.results import Performance


class Flow(NamedTuple):
    """The counts of one set of cases. `fold_sizes` are the least and the most cases in a fold."""

    cases: int
    patients: int | None
    sites: int | None
    outcomes: str
    folds: int
    fold_sizes: tuple[int, int]
    scored: int
    negatives_per_fold: float


def flow_of(result: Performance) -> Flow:
    """Count the cases, patients, sites and folds."""
    cohort, fits = result.cohort, result.tested.fit
    n_patients, sizes = np.unique(result.people).size, np.unique(fits, return_counts=True)[1]
    repeats = result.predictions.get("repeat", pd.Series([1])).max()
    negatives = np.sum(result.tested.y != result.positive_class) if result.classes else 0
    return Flow(
        cases=len(cohort.y),
        patients=n_patients if result.patients_known or n_patients < len(cohort.y) else None,
        sites=None if cohort.sites is None else np.unique(cohort.sites).size,
        outcomes=result.outcome.summary(cohort.y),
        folds=len(sizes) // repeats,
        fold_sizes=(sizes.min(), sizes.max()),
        scored=len(fits) // repeats,
        negatives_per_fold=negatives / len(sizes),
    )
