"""Clinical cells that a model must not learn from, since too few patients have them."""

from dataclasses import replace

from sktexture.base.categories import (
    FEWEST_PATIENTS,
    common_categories,
    in_one_spelling,
)
from sktexture.evaluation.cohort import Cohort
from sktexture.exceptions import StudyWarning
from sktexture.execution.recording import warn

RARE = "(rare)"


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
