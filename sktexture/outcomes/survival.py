"""The time to an event, which some patients have not had by their last follow-up."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import validate_data

from sktexture.base.extraction import at_last_step
from sktexture.base.wrappers import stages
from sktexture.exceptions import StudyError
from sktexture.image import Array
from sktexture.kernels.statistics.association import survival_chi2
from sktexture.kernels.statistics.comparisons import Findings
from sktexture.kernels.statistics.concordance import concordance_within
from sktexture.kernels.statistics.trends import follow_survival
from sktexture.outcomes.base import (
    Measure,
    Measures,
    Metric,
    Outcome,
    Output,
    Tested,
    checked_column,
    checked_numbers,
)
from sktexture.outcomes.horizon import (
    aim_at,
    calibration_at,
    check_horizon,
    event_free,
    kaplan_meier,
    status_at,
)
from sktexture.outcomes.probabilities import calibration_measures
from sktexture.outcomes.ranking import auc_size, auc_within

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
    if (unclear := np.array([coded not in (0, 1) for coded in event.tolist()], bool)).any():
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
    """(event, time) per case. A model's first column of scores is the risk: higher is sooner.

    In place of a prediction, each case has the median risk of its model's training cases, or NaN
    if the model does not record that. With a `horizon`, a second column of scores is the chance of
    being free of the event then.
    """

    horizon: float | None = None

    kind, noun = "survival", "outcome"
    unranked = "no event that another case outlasts"
    chance, nearly_decided = 0.5, 0.85
    association = staticmethod(survival_chi2)

    @property
    def metrics(self) -> tuple[Metric, ...]:
        main = Metric("c_index", "C-index")
        if self.horizon is None:
            return (main,)
        return main, Metric("auc_at_horizon", f"AUC at time {self.horizon:g}")

    @classmethod
    def of_model(cls, model: Any, pos_label: Any = None) -> Self:
        saved = getattr(model, "saved_", {}).get("horizon")
        return cls(getattr(stages(model)[-1], "horizon", None) or saved)

    @staticmethod
    def validate(estimator: Any, X: Any, y: Any) -> tuple[Array, Array]:
        X = validate_data(estimator, X, dtype=np.float64)
        y = as_survival(y, len(X))
        if not y["event"].any():
            raise StudyError("There are too few events: no case had one. Check their coding.")
        return X, y

    @staticmethod
    def test_columns(X: Array, y: Array, assumption_alpha: float) -> Findings:
        return follow_survival(X, y)

    @staticmethod
    def target_columns(y: Array) -> dict[str, Array]:
        return {"time": y["time"], "event": y["event"]}

    @staticmethod
    def counted(y: Array) -> str:
        return f"{y['event'].sum()} events"

    def check(self, y: Any, n_cases: int) -> Array:
        y = as_survival(y, n_cases)
        self.check_enough(y, np.arange(n_cases), 1)
        if not self.can_rank(y):
            raise StudyError(f"The cases hold {self.unranked}. Check the times.")
        if self.horizon is not None:
            check_horizon(y, self.horizon)
        return y

    def check_enough(self, y: Array, units: Array, n_folds: int) -> None:
        count, needed = np.unique(units[y["event"]]).size, max(n_folds, _FEWEST_EVENTS)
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
        cut, (model, X) = self.threshold(model), at_last_step(model, X)
        scores = self.scores(model, X)
        if self.horizon is not None:
            scores = np.c_[scores, event_free(model, X, self.horizon)]
        return Output(np.full(len(scores), cut, np.float64), scores)

    def prepare(self, model: Any) -> None:
        if self.horizon is not None:
            aim_at(model, self.horizon)

    def main_metric(self, tested: Tested, weights: Array) -> Array:
        """Return Harrell's C-index, from the pairs within each fit."""
        y = tested.y
        return concordance_within(y["event"], y["time"], tested.scores[:, 0], tested.fit, weights)

    def measures(self, tested: Tested, units: Array) -> Measures:
        size: float = np.unique(units[tested.y["event"]]).size
        found = [Measure(partial(self.main_metric, tested), size)]
        if self.horizon is not None:
            happened, known = status_at(tested.y, self.horizon)
            auc = partial(auc_within, happened, tested.scores[:, 0], tested.fit)
            size = auc_size(happened[known > 0], units[known > 0])
            found.append(Measure(lambda weights: auc(weights * known), size))
        return dict(zip(self.metrics, found, strict=True))

    def further(
        self, tested: Tested, units: Array, is_probability: bool, specificity: float
    ) -> Measures:
        if self.horizon is None:
            return {}
        happened, known = status_at(tested.y, self.horizon)
        return calibration_measures(happened, 1 - tested.scores[:, 1], known)

    def columns(self, output: Output, fit: Array | None = None) -> dict[str, Array]:
        risk, cut = output.scores[:, 0], output.predicted
        if fit is not None:
            cut = np.where(np.isnan(cut), pd.Series(risk).groupby(fit).transform("median"), cut)
        columns = {"score": risk}
        if not np.isnan(cut).any():  # else the other new cases would have a say in a case's group
            columns["risk_group"] = np.where(risk > cut, "high", "low")
        return columns | ({} if self.horizon is None else {"event_free": output.scores[:, 1]})

    def details(self, tested: Tested, gives_probabilities: bool) -> dict[str, Any]:
        if self.horizon is None:
            return {}
        return {"calibration": calibration_at(tested.y, tested.scores[:, 1], self.horizon)}

    def threshold(self, model: Any) -> float | None:
        return getattr(stages(model)[-1], "median_risk_", None)

    def summary(self, y: Array) -> str:
        return f"{y['event'].sum()} with the event, {(~y['event']).sum()} censored"

    def groups(self, y: Array) -> dict[Any, Array]:
        return {"Event": y["event"], "Censored": ~y["event"]}

    def measurements(self, y: Array) -> dict[str, Array]:
        return {"Time to event or censoring": y["time"]}

    def mistakes(self, tested: Tested) -> Array:
        """Count as a mistake a high risk that lasted long, or a low risk with an early event."""
        time, event = tested.y["time"], tested.y["event"]
        cases = self.columns(Output(tested.predicted, tested.scores), tested.fit)
        # Times are placed on the Kaplan-Meier curve, since censoring makes their ranks too late.
        gone = 1 - kaplan_meier(tested.y).evaluate(time)
        place = np.where(event, gone, (1 + gone) / 2)
        lasted = (place > 0.5) & (gone > gone.max() / 2)
        is_wrong = np.where(cases["risk_group"] == "high", lasted, event & (place <= 0.5))
        risk = pd.Series(cases["score"]).groupby(tested.fit).rank(pct=True)
        return np.where(is_wrong, 1 + np.abs(risk + place - 1), 0)

    def typical(self, cases: pd.DataFrame) -> list[pd.DataFrame]:
        good = cases[cases["mistake"] <= 0]
        is_high = good["risk_group"] == "high"
        return [good[is_high & good["event"]], good[~is_high]]  # early censoring shows nothing

    def case_in_words(self, case: Mapping[str, Any]) -> str:
        ending = "had the event" if case["event"] else "was censored"
        return f"{ending}, predicted {case['risk_group']} risk"
