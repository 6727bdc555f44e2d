"""The time to an event, which some patients have not had by their last follow-up."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sktexture.base.wrappers import stages
from sktexture.exceptions import StudyError
from sktexture.image import Array
from sktexture.kernels.statistics.concordance import concordance_within
from sktexture.outcomes.base import Metric, Outcome, Output, Tested, checked_column, checked_numbers

_FEWEST_EVENTS = 5


def is_survival(y: Any) -> bool:
    """Whether a target has named fields, or is a frame of "event" and "time"."""
    if isinstance(y, pd.DataFrame):
        return set(y) == {"event", "time"}
    return bool(getattr(getattr(y, "dtype", None), "names", None))


def survival_target(event: Any, time: Any) -> Array:
    """Return scikit-survival's structured array of (event, time), or say which case is wrong."""
    n_cases = len(time)
    event = checked_column(event, "The event", n_cases)
    time = checked_numbers(checked_column(time, "The time", n_cases), "The time")
    if (unclear := np.array([own not in (0, 1) for own in event.tolist()], bool)).any():
        raise StudyError(
            f"The event of case {unclear.argmax()} is {event.tolist()[unclear.argmax()]!r}. Give "
            "True or 1 if it happened, and False or 0 if follow-up ended without it."
        )
    if (negative := time < 0).any():
        raise StudyError(
            f"The time of case {negative.argmax()} is negative ({time[negative.argmax()]:g}). Give "
            "the time from the start of follow-up to the event, or to the last contact."
        )
    y = np.empty(n_cases, [("event", bool), ("time", np.float64)])
    y["event"], y["time"] = event, time
    return y


def as_survival(y: Any, n_cases: int) -> Array:
    """Return a survival target, checked, with its fields named "event" and "time"."""
    names = (list(y) if isinstance(y, pd.DataFrame) else y.dtype.names) if is_survival(y) else ()
    if len(names) != 2:
        raise StudyError(
            "A survival y is a structured array of (event, time), as load_study(time=, event=) "
            'gives it, or a frame with the columns "event" and "time".'
        )
    if len(y) != n_cases:
        raise StudyError(f"y has {len(y)} values but X has {n_cases} cases.")
    event, time = list(names)
    if y[time].dtype == bool or event == "time" or time == "event":
        event, time = time, event
    return survival_target(y[event], y[time])


@dataclass(frozen=True)
class Survival(Outcome):
    """(event, time) per case. A model's one column of scores is the risk: higher is sooner.

    In place of a prediction, each case has the median risk of its model's training cases, or NaN
    if the model does not record that.
    """

    kind, noun = "survival", "outcome"
    unranked = "no event that another case outlasts"
    metrics = (Metric("c_index", "C-index"),)
    chance, nearly_decided = 0.5, 0.85

    def check(self, y: Any, n_cases: int) -> Array:
        y = as_survival(y, n_cases)
        self.check_enough(y, np.arange(n_cases), 1)
        if not self.can_rank(y):
            raise StudyError(f"The cases hold {self.unranked}. Check the times.")
        return y

    def check_enough(self, y: Array, units: Array, n_folds: int) -> None:
        count, needed = self.patients_behind(y, units)["c_index"], max(n_folds, _FEWEST_EVENTS)
        if count < needed:
            fewer = f", or use {count} folds" * (count >= _FEWEST_EVENTS)
            raise StudyError(
                f"There are too few events: {count} of {np.unique(units).size} patients had one, "
                f"and {needed} are needed. Check how the events are coded, or add patients{fewer}."
            )

    def strata(self, y: Array) -> Array:
        event, time = y["event"], y["time"]
        is_late = pd.Series(time).groupby(event).rank(pct=True).to_numpy() > 0.5
        return 2 * event + is_late

    def can_rank(self, y: Array) -> bool:
        event, time = y["event"], y["time"]
        first = time[event].min(initial=np.inf)
        return bool(((time > first) | ((time == first) & ~event)).any())

    def check_training_set(self, y: Array) -> None:
        if not self.can_rank(y):
            raise StudyError(
                f"A training fold has too few events: it holds {self.unranked}. Add patients, or "
                "use other folds."
            )

    def apply(self, model: Any, X: Any) -> Output:
        scores = self.scores(model, X)
        median = getattr(stages(model)[-1], "median_risk_", np.nan)
        return Output(np.full(len(scores), median), scores)

    def main_metric(self, tested: Tested, weights: Array) -> Array:
        """Return Harrell's C-index, from the pairs within each fit."""
        y = tested.y
        return concordance_within(y["event"], y["time"], tested.scores[:, 0], tested.fit, weights)

    def patients_behind(self, y: Array, units: Array) -> dict[str, int]:
        return {"c_index": np.unique(units[y["event"]]).size}

    def columns(self, tested: Tested) -> dict[str, Array]:
        risk = tested.scores[:, 0]
        within_fold = pd.Series(risk).groupby(tested.fit).transform("median").to_numpy()
        cut = np.where(np.isnan(tested.predicted), within_fold, tested.predicted)
        return {
            "time": tested.y["time"],
            "event": tested.y["event"],
            "score": risk,
            "risk_group": np.where(risk > cut, "high", "low"),
        }
