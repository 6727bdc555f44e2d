"""A study's cases, checked, and their division into folds that share no patient and no image."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import StratifiedGroupKFold, check_cv
from sklearn.utils.multiclass import type_of_target

from sktexture.core.inputs import find_images
from sktexture.core.parameters import check_count
from sktexture.evaluation.survey import Summary, survey
from sktexture.exceptions import StudyError
from sktexture.image import Array, Image

Split = tuple[Array, Array]


@dataclass(frozen=True)
class Cohort:
    """Cases. `units` numbers what must stay together: a patient, or those who share an image."""

    X: Any
    y: Array
    patients: Array | None
    ids: Array
    images: list[Image] | None
    summaries: list[Summary]
    units: Array

    def identical_images(self) -> list[list[Any]]:
        """List the ids of each set of identical images that is not within one patient."""
        if not self.summaries:
            return []
        frame = pd.DataFrame(
            {"id": self.ids, "patient": self.ids if self.patients is None else self.patients}
        )
        sets = frame.groupby(
            np.array([summary.fingerprint for summary in self.summaries]), sort=False
        )
        return [same["id"].tolist() for _, same in sets if same["patient"].nunique() > 1]


def make_cohort(
    X: Any, y: Any, groups: Any = None, ids: Any = None, *, n_jobs: int | None, verbose: bool
) -> Cohort:
    """Check the labels and patients, then every image."""
    images = find_images(X)
    if y is None:
        raise StudyError("The study has no labels. Give y, or add a 'label' column to the table.")
    y = _column(y, "y", len(X))
    if type_of_target(y) not in ("binary", "multiclass"):
        raise StudyError(f"y is {type_of_target(y)}. Give class labels, one per case.")
    patients = None if groups is None else _column(groups, "groups", len(X))
    if ids is None:
        names = [image.name for image in images or []]
        ids = names if names and all(names) and len(set(names)) == len(names) else range(len(X))
    summaries = survey(images, n_jobs, verbose) if images else []
    owners = np.arange(len(y)) if patients is None else pd.factorize(patients)[0]
    units = _merged(owners, [summary.fingerprint for summary in summaries]) if images else owners
    return Cohort(X, y, patients, _column(ids, "ids", len(X)), images, summaries, units)


def _column(values: Any, name: str, length: int) -> Array:
    column = np.array(values, dtype=object).ravel()  # as text, a NaN would turn into "nan"
    if len(column) != length:
        raise StudyError(f"{name} has {len(column)} values but X has {length} cases.")
    if pd.isna(column).any():
        raise StudyError(f"{name} is missing for case {pd.isna(column).argmax()}. Fill it in.")
    return np.array(column.tolist())


def _merged(owners: Array, fingerprints: list[str]) -> Array:
    n, pictures = len(owners), pd.factorize(np.array(fingerprints))[0]
    links = coo_array((np.ones(n), (owners, n + pictures)), shape=(2 * n, 2 * n))
    return pd.factorize(connected_components(links, directed=False)[1][owners])[0]


def check_apart(train: Cohort, test: Cohort) -> None:
    """Refuse an external test set that overlaps the training cases, or has other classes."""
    known, found = set(train.y.tolist()), set(test.y.tolist())
    if found - known or len(found) < 2:
        raise StudyError(
            f"The test set has the classes {sorted(found)}, and the training set {sorted(known)}. "
            "It needs two or more, spelt alike."
        )
    seen = dict(zip((s.fingerprint for s in train.summaries), train.ids.tolist(), strict=False))
    for name, summary in zip(test.ids.tolist(), test.summaries, strict=False):
        if summary.fingerprint in seen:
            raise StudyError(
                f"Test case {name!r} is identical to training case {seen[summary.fingerprint]!r}. "
                "Remove it from one set."
            )
    if train.patients is not None and test.patients is not None:
        shared = sorted(set(map(str, train.patients)) & set(map(str, test.patients)))
        if shared:
            raise StudyError(
                f"{len(shared)} patients, such as {shared[0]!r}, are in both the training and the "
                "test set. Remove them from one or, if they are different people, rename them."
            )


def patients_per_class(y: Array, units: Array) -> pd.Series:
    """Count the patients who have a case of each class."""
    return pd.Series(units).groupby(y).nunique()


def outer_folds(y: Array, units: Array, cv: Any, rng: np.random.Generator) -> list[Split]:
    """Return folds that test every case once, train on every class, and split no unit."""
    counts = patients_per_class(y, units)
    if len(counts) < 2:
        raise StudyError(f"All cases are of one class, {y[0].item()!r}. A study needs two or more.")
    if isinstance(cv, Integral):
        check_count(cv, "cv", 2)
        if counts.min() < cv:
            fewer = f"use {counts.min()} folds" if counts.min() > 1 else "leave that class out"
            raise StudyError(
                f"The class {str(counts.idxmin())!r} has {counts.min()} patient"
                f"{'s' * int(counts.min() > 1)}, too few for {cv} folds. Check its spelling (the "
                f"classes are {counts.index.tolist()}), add patients, or {fewer}."
            )
        folds = grouped_folds(y, units, int(cv), rng)
    else:
        folds = [(np.array(a), np.array(b)) for a, b in check_cv(cv).split(y, y, units)]
    if not np.array_equal(np.sort(np.concatenate([test for _, test in folds])), np.arange(len(y))):
        raise StudyError("cv must test every case exactly once. Pass a number of folds.")
    for train, test in folds:
        if np.isin(units[test], units[train]).any():
            raise StudyError(
                "cv puts one patient, or identical images, on both sides of a split. Pass a number "
                "of folds, or a splitter that uses groups."
            )
        if np.unique(y[train]).size < len(counts):
            raise StudyError("A training fold lacks a class. Add patients, or use other folds.")
    return folds


def inner_folds(y: Array, units: Array, n_folds: int, rng: np.random.Generator) -> list[Split]:
    """Return folds for a search within a training set: fewer, if a class is small."""
    counts = patients_per_class(y, units)
    folds = grouped_folds(y, units, min(n_folds, counts.min()), rng) if counts.min() > 1 else []
    usable = [(a, b) for a, b in folds if len(set(y[a])) == len(counts) and len(set(y[b])) > 1]
    if not usable:
        raise StudyError(
            f"The class {str(counts.idxmin())!r} has too few patients for a search within a fold. "
            "Add patients, or drop param_grid."
        )
    return usable


def grouped_folds(y: Array, units: Array, n_folds: int, rng: np.random.Generator) -> list[Split]:
    """Split stratified by class and grouped by unit."""
    # The units are shuffled here, because shuffle=True spoils the strata in older scikit-learn.
    shuffled = rng.permutation(units.max() + 1)[units]
    return [(a, b) for a, b in StratifiedGroupKFold(n_folds).split(y, y, shuffled) if b.size]


def permuted_labels(y: Array, units: Array, rng: np.random.Generator) -> Array:
    """Deal the labels out again by patient, so that a patient's images stay alike in class."""
    members = list(pd.Series(units).groupby(units).indices.values())
    one_class_each = all(len(set(y[rows])) == 1 for rows in members)
    # Patients of mixed classes can only swap with patients who have as many images.
    kinds = np.array([0 if one_class_each else len(rows) for rows in members])
    permuted = y.copy()
    for kind in np.unique(kinds):
        alike = np.flatnonzero(kinds == kind)
        for taker, giver in zip(alike, rng.permutation(alike), strict=True):
            labels = rng.permutation(y[members[giver]])
            permuted[members[taker]] = labels[0] if one_class_each else labels
    return permuted
