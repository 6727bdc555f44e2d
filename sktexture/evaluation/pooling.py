"""From the predictions of the folds to one table, and its metrics."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sktexture.base.inputs import first_images
from sktexture.evaluation.cohort import Cohort
from sktexture.evaluation.results import Performance
from sktexture.exceptions import StudyError
from sktexture.image import Array
from sktexture.metrics.intervals import Sample
from sktexture.model_selection.folds import Round
from sktexture.outcomes.base import Outcome, Output, Tested


class HeldOut(NamedTuple):
    """One row per case and repeat: the case's row in X, the repeat and fold, and the results."""

    rows: Array
    repeat: Array
    fold: Array
    tested: Tested

    def take(self, chosen: Array) -> "HeldOut":
        """Return some of the rows."""
        places = (self.rows[chosen], self.repeat[chosen], self.fold[chosen])
        return HeldOut(*places, self.tested.take(chosen))


def held_out(outputs: list[Output], rounds: list[Round], y: Array) -> HeldOut:
    """Put the folds' outputs in the order of X, repeat after repeat."""
    tests = [(r, k, test) for r, folds in enumerate(rounds) for k, (_, test) in enumerate(folds)]
    rows, sizes = np.concatenate([test for *_, test in tests]), [len(test) for *_, test in tests]
    repeat, fold = np.repeat([place[:2] for place in tests], sizes, axis=0).T + 1
    predicted, scores = (np.concatenate(parts) for parts in zip(*outputs, strict=True))
    if not np.isfinite(scores).all():
        row = rows[~np.isfinite(scores).all(axis=1)][0]
        raise StudyError(f"The model's score for case {row} is NaN or infinite. Check its steps.")
    tested = Tested(y[rows], predicted, scores, np.repeat(np.arange(len(tests)), sizes))
    return HeldOut(rows, repeat, fold, tested).take(np.lexsort((rows, repeat)))


def check_one_target_each(cohort: Cohort, outcome: Outcome) -> None:
    """Refuse results per patient where a patient's cases differ in their target."""
    people = cohort.links.people
    first = np.unique(people, return_index=True)[1][people]
    if (differs := cohort.y != cohort.y[first]).any():
        pair = cohort.ids[[first[differs.argmax()], differs.argmax()]].tolist()
        raise StudyError(
            f"Results per patient need one {outcome.noun} per patient, but the cases {pair} are "
            "one patient's and differ. Evaluate per case, or keep one lesion per patient."
        )


def per_patient(cases: HeldOut, cohort: Cohort, outcome: Outcome) -> HeldOut:
    """Make one prediction of each patient's cases, in the row of the first."""
    tested, keys = cases.tested, pd.DataFrame({"fit": cases.tested.fit})
    members = keys.groupby(["fit", cohort.links.people[cases.rows]]).indices.values()
    members = sorted(members, key=min)
    outputs = [outcome.combine(Output(tested.predicted[m], tested.scores[m])) for m in members]
    predicted, scores = (np.concatenate(parts) for parts in zip(*outputs, strict=True))
    first = cases.take(np.array([rows[0] for rows in members]))
    return first._replace(tested=first.tested._replace(predicted=predicted, scores=scores))


def performance(
    cases: HeldOut,
    cohort: Cohort,
    outcome: Outcome,
    models: list[Any],
    cross_validated: bool,
) -> Performance:
    """Work out the metrics of held-out predictions."""
    rows, tested, units = cases.rows, cases.tested, cohort.units[cases.rows]
    sample = Sample.of(outcome, tested.y, units, cross_validated)
    columns = {
        "id": cohort.ids[rows],
        "patient": None if cohort.patients is None else cohort.patients[rows],
        **({} if cohort.sites is None else {"site": cohort.sites[rows]}),
        **({"repeat": cases.repeat} if cases.repeat.max() > 1 else {}),
        "fold": cases.fold if cross_validated else None,
    }
    return Performance(
        metrics=sample.table(outcome.measures(tested, units)),
        predictions=pd.DataFrame(
            columns
            | outcome.target_columns(tested.y)
            | outcome.columns(Output(tested.predicted, tested.scores), tested.fit)
        ),
        is_cross_validated=cross_validated,
        outcome=outcome,
        cohort=cohort,
        tested=tested,
        sample=sample,
        jackknifed=sample.jackknife(partial(outcome.main_metric, tested)),
        rows=rows,
        images=first_images(cohort.images) or None,
        **outcome.details(tested, all(hasattr(model, "predict_proba") for model in models)),
    )
