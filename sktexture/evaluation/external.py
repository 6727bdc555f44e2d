"""The checks of an external test set against the training cases."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from sktexture.base.categories import as_texts, spelled_like
from sktexture.datasets.patients import plain_id
from sktexture.evaluation.cohort import Cohort
from sktexture.exceptions import StudyError, StudyWarning
from sktexture.execution.recording import warn

_MOST_UNKNOWN = 0.1  # of an external set, whose categories training did not have


def check_apart(train: Cohort, test: Cohort) -> None:
    """Refuse an external test set that shares an image or a patient with the training cases."""
    if pairs := _shared(train.links.pictures, test.links.pictures):
        ours, theirs = train.ids.tolist()[pairs[0][0]], test.ids.tolist()[pairs[0][1]]
        raise StudyError(
            f"Test case {theirs!r} is identical to training case {ours!r}. Remove it from one set."
        )
    if train.patients is not None and test.patients is not None:
        spellings = (
            enumerate(map(plain_id, patients)) for patients in (train.patients, test.patients)
        )
        if shared := sorted({str(test.patients[row]) for _, row in _shared(*spellings)}):
            raise StudyError(
                f"{len(shared)} patients, such as {shared[0]!r}, are in both the training and the "
                "test set. Remove them from one or, if they are different people, rename them."
            )
    for ours, theirs in _shared(train.links.headers, test.links.headers):
        if train.sites is None or test.sites is None or train.sites[ours] == test.sites[theirs]:
            raise StudyError(
                f"DICOM headers show one patient in both sets: training case "
                f"{str(train.ids[ours])!r} and test case {str(test.ids[theirs])!r}. Remove the "
                "patient from one or, if two centres use the same ids, give each set its site."
            )


def _shared(
    first: Iterable[tuple[int, Any]], second: Iterable[tuple[int, Any]]
) -> Sequence[tuple[int, int]]:
    rows = {mark: row for row, mark in first}
    return [(rows[mark], row) for row, mark in second if mark in rows]


def check_categories(train: Cohort, test: Cohort) -> None:
    """Refuse an external set that words a category otherwise, which would cripple the controls."""
    for name in (name for name in train.clinical if name in test.clinical):
        column = train.X[name].infer_objects()
        is_site = train.sites is not None and list(column) == list(train.sites)
        if is_site or pd.api.types.is_numeric_dtype(column):
            continue
        known = sorted(set(as_texts(column).dropna()))
        words = spelled_like(test.X[name], known).dropna()
        if len(new := words[~words.isin(known)]) > max(_MOST_UNKNOWN * len(words), 2):
            raise StudyError(
                f"In the test set, {name!r} holds {sorted(set(new))[:10]}, but in training "
                f"{known[:10]}. Spell them alike, or leave those cells empty."
            )
        if len(new):
            topic = f"In {len(new)} test cases, {name!r} is a category that training did not have."
            warn(StudyWarning.of(topic, "It counts as none of the others."))
