"""Who is free of the event at one time, although some were censored before it."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from sktexture.base.extraction import at_last_step
from sktexture.base.wrappers import stages, walk
from sktexture.exceptions import StudyError
from sktexture.image import Array


def kaplan_meier(y: Array) -> Any:
    """Return SciPy's curve of the share without the event."""
    return stats.ecdf(stats.CensoredData.right_censored(y["time"], ~y["event"])).sf


def status_at(y: Array, horizon: float) -> tuple[Array, Array]:
    """Mark the events by the horizon, and weigh each case for those like it who were censored.

    The weight is one over the chance of staying in follow-up so long, and 0 if the case did not.
    """
    event, time = y["event"], y["time"]
    times, places = np.unique(time, return_inverse=True)
    censored, later = np.bincount(places, ~event), len(y) - np.cumsum(np.bincount(places))
    staying = np.r_[1, np.cumprod(1 - censored / np.maximum(censored + later, 1))]
    followed = staying[np.searchsorted(times, np.minimum(time, horizon), "right")]
    happened = event & (time <= horizon)
    is_known = (happened | (time > horizon)) & (followed > 0)
    return happened, np.divide(1, followed, np.zeros(len(y)), where=is_known)


def check_horizon(y: Array, horizon: float) -> None:
    """Refuse a horizon with nobody on one of its sides."""
    first, last = y["time"][y["event"]].min(), y["time"].max()
    if not first <= horizon < last:
        lacking = "had the event by then" if horizon < first else "was followed for longer"
        raise StudyError(
            f"The horizon {horizon:g} cannot be judged in a set of {len(y)} cases, since none "
            f"{lacking}. Give one within the follow-up, in the unit of the times."
        )


def aim_at(model: Any, horizon: float) -> None:
    """Make a model that is about to be fitted give chances at a horizon, or refuse it."""
    for part, _ in walk(model, to_change=True):
        if getattr(part, "predicts_risk", False) and "horizon" in vars(part):
            part.horizon = horizon
    last = stages(model)[-1]
    if getattr(last, "horizon", None) != horizon and not hasattr(last, "predict_survival_function"):
        raise StudyError(
            f"{type(last).__name__} only ranks the cases, so it has no chances at a horizon. End "
            "the model in RidgeCox, or in a step with predict_survival_function."
        )


def event_free(model: Any, X: Any, horizon: float) -> Array:
    """Return each case's chance of being free of the event at the horizon."""
    model, X = at_last_step(model, X)
    if getattr(last := stages(model)[-1], "horizon", None) == horizon:
        return last.predict_event_free(X)
    curves = model.predict_survival_function(X)
    return np.array([curve(min(horizon, curve.x[-1])) for curve in curves], np.float64)


def calibration_at(y: Array, chance: Array, horizon: float) -> pd.DataFrame:
    """Set the mean chance against the Kaplan-Meier share, in bins of equal size."""
    bins = np.array_split(np.argsort(chance, kind="stable"), min(max(len(y) // 40, 3), 10))
    rows = [(chance[rows].mean(), kaplan_meier(y[rows]).evaluate(horizon)) for rows in bins]
    return pd.DataFrame(rows, columns=["predicted", "observed"], dtype=float)
