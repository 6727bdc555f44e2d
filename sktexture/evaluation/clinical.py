"""Clinical cells that a model must not learn from, or could not read."""

from dataclasses import replace

import pandas as pd

from sktexture.base.categories import (
    FEWEST_PATIENTS,
    as_texts,
    common_categories,
    in_one_spelling,
    spelled_like,
)
from sktexture.evaluation.cohort import Cohort
from sktexture.exceptions import StudyError, StudyWarning
from sktexture.execution.recording import warn

RARE = "(rare)"
_MOST_UNKNOWN = 0.1  # of an external set, whose categories training did not have


def without_rare_values(cohort: Cohort) -> Cohort:
    """Hide what fewer than three patients have. A step counts rows, and a patient may have many."""
    changed, people = {}, cohort.links.people
    for name in cohort.clinical:
        column = cohort.X[name].infer_objects()
        if 0 < len(set(people[column.notna()])) < FEWEST_PATIENTS:
            topic = f"The clinical column {name!r} is known for fewer than three patients."
            warn(StudyWarning.of(topic, "It was left out."))
            changed[name] = column.where(column.isna())
        elif column.dtype in (object, "str", "string"):
            words = in_one_spelling(column)
            is_rare = column.notna() & ~words.isin(common_categories(column, people))
            if (is_learned := is_rare & (words.map(words.value_counts()) >= FEWEST_PATIENTS)).any():
                changed[name] = column.mask(is_learned, RARE)
    if not changed:
        return cohort
    X = cohort.X.copy()
    for name, column in changed.items():
        X[name] = column
    return replace(cohort, X=X)


def check_categories(train: Cohort, test: Cohort) -> None:
    """Refuse an external set that words a category otherwise, which would cripple the controls."""
    for name in set(train.clinical) & set(test.clinical):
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
