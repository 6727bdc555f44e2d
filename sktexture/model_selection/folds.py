"""Dividing a study's cases into folds that share no patient."""

import copy
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold

from sktexture.base.parameters import check_count
from sktexture.exceptions import StudyError, StudyWarning
from sktexture.execution.recording import warn
from sktexture.image import Array
from sktexture.outcomes.base import Outcome

Split = tuple[Array, Array]
#: Folds that together test every case once.
Round = list[Split]


def make_rounds(
    cv: Any,
    n_repeats: int,
    outcome: Outcome,
    y: Array,
    units: Array,
    sites: Array | None,
    rng: np.random.Generator,
) -> list[Round]:
    """Return each repeat's folds. `cv` is a number, "site", a splitter or a list of splits."""
    if isinstance(cv, Integral):
        check_count(cv, "cv", 2)
        outcome.check_enough(y, units, int(cv))
        strata = strata_for(outcome, y, units, int(cv))
        return [grouped_folds(strata, units, int(cv), rng) for _ in range(n_repeats)]
    if np.isscalar(cv) and cv != "site":
        raise StudyError(f'cv must be a number of folds, "site" or a splitter, not {cv!r}.')
    if n_repeats > 1:
        raise StudyError("n_repeats needs a number of folds. Other folds would only be the same.")
    outcome.check_enough(y, units, 1)
    if isinstance(cv, str):
        return [_site_folds(units, sites)]
    strata = strata_for(outcome, y, units, cv)
    splits = _splitter_folds(cv, strata, units, rng) if hasattr(cv, "split") else cv
    rows = np.arange(len(units))
    folds = [(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in splits]
    if any(np.isin(units[test], units[train]).any() for train, test in folds):
        raise StudyError(
            "cv puts one patient, or identical images, on both sides of a split. Pass a number "
            "of folds, or a splitter that uses groups."
        )
    return _as_rounds(folds, len(units))


def check_rounds(rounds: list[Round], outcome: Outcome, y: Array) -> None:
    """Refuse folds that cannot be trained, or in which too few cases can be compared."""
    folds = [fold for repeat in rounds for fold in repeat]
    for train, _ in folds:
        outcome.check_training_set(y[train])
    if outcome.unranked is None:
        return
    unranked = sum(len(test) for _, test in folds if not outcome.can_rank(y[test])) // len(rounds)
    finding = f"{unranked} of {len(y)} cases are in test folds that hold {outcome.unranked}."
    if unranked > len(y) / 2:
        raise StudyError(
            f"{finding} Scores of different fits are not on one scale, so they give no "
            f"{outcome.main.title}. Use fewer folds, such as cv=5. If the folds are sites, the "
            f"site nearly decides the {outcome.noun}."
        )
    if unranked:
        counted = "every metric but the" if len(outcome.metrics) > 1 else "no pair of the"
        warn(StudyWarning.of(f"{finding} They count in {counted} {outcome.main.title}."))


def patients_per_stratum(strata: Array, units: Array) -> pd.Series:
    """Count the patients who have a case of each class."""
    return pd.Series(units).groupby(strata).nunique()


def strata_for(outcome: Outcome, y: Array, units: Array, cv: Any) -> Array:
    """Return the strata. Those that are only ranges are merged until each can fill the folds."""
    strata = outcome.strata(y)
    n_folds = cv if isinstance(cv, Integral) else getattr(cv, "n_splits", 2)
    if outcome.is_ordered:
        while strata.any() and patients_per_stratum(strata, units).min() < n_folds:
            strata = strata // 2
    return strata


def grouped_folds(strata: Array, units: Array, n_folds: int, rng: np.random.Generator) -> Round:
    """Split stratified by class and grouped by unit."""
    # The units are shuffled here, because shuffle=True spoils the strata in older scikit-learn.
    shuffled = rng.permutation(units.max() + 1)[units]
    splits = StratifiedGroupKFold(n_folds).split(strata, strata, shuffled)
    return [(train, test) for train, test in splits if test.size]


def split_patients(splitter: Any, strata: Array, units: Array) -> list[Split]:
    """Let a splitter of cases divide the patients, each under the class of their first case."""
    patients, first = np.unique(units, return_index=True)
    return [
        (np.flatnonzero(np.isin(units, patients[a])), np.flatnonzero(np.isin(units, patients[b])))
        for a, b in splitter.split(strata[first], strata[first])
    ]


def takes_groups(splitter: Any) -> bool:
    """Whether a splitter uses groups, or may do so."""
    if not hasattr(splitter, "get_metadata_routing"):
        return hasattr(splitter, "get_n_splits")
    return bool(splitter.get_metadata_routing().consumes("split", ["groups"]))


def permuted_target(y: Array, units: Array, sites: Array | None, rng: np.random.Generator) -> Array:
    """Deal the targets out again by patient and within sites, so that all else stays as it is."""
    members = list(pd.Series(units).groupby(units).indices.values())
    one_target_each = all((y[rows] == y[rows[0]]).all() for rows in members)
    # Patients of mixed classes can only swap with patients who have as many images.
    kinds = pd.DataFrame(
        {
            "cases": [0 if one_target_each else len(rows) for rows in members],
            "site": [0 if sites is None else sites[rows[0]] for rows in members],
        }
    )
    permuted = y.copy()
    for alike in kinds.groupby(["cases", "site"]).indices.values():
        for taker, giver in zip(alike, rng.permutation(alike), strict=True):
            targets = rng.permutation(y[members[giver]])
            permuted[members[taker]] = targets[0] if one_target_each else targets
    return permuted


def _site_folds(units: Array, sites: Array | None) -> Round:
    if sites is None or np.unique(sites).size < 2:
        raise StudyError(
            "To leave each site out, give two or more sites, with sites=, load_study(site=) or "
            "--site."
        )
    tests = [np.flatnonzero(sites == site) for site in np.unique(sites)]
    # A patient who was also seen elsewhere must not train the model for this site.
    return [(np.flatnonzero(~np.isin(units, units[test])), test) for test in tests]


def _splitter_folds(cv: Any, strata: Array, units: Array, rng: np.random.Generator) -> list[Split]:
    if getattr(cv, "random_state", 0) is None:
        cv = copy.copy(cv)
        cv.random_state = int(rng.integers(2**31))
    return list(cv.split(strata, strata, *[units] * takes_groups(cv)))


def _as_rounds(folds: list[Split], n_cases: int) -> list[Round]:
    rounds: list[Round] = []
    n_tested = 0
    for fold in folds:
        if n_tested % n_cases == 0:
            rounds.append([])
        rounds[-1].append(fold)
        n_tested += len(fold[1])
    tested = (np.sort(np.concatenate([test for _, test in repeat])) for repeat in rounds)
    if not rounds or not all(np.array_equal(rows, np.arange(n_cases)) for rows in tested):
        raise StudyError("cv must test every case exactly once per repeat. Pass a number of folds.")
    return rounds
