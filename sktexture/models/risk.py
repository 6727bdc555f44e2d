"""What the models of a log hazard share."""

from typing import Any

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from sktexture.base.parameters import check_positive
from sktexture.exceptions import StudyError
from sktexture.image import Array
from sktexture.kernels.statistics.risk_sets import RiskSets
from sktexture.outcomes.base import Tested
from sktexture.outcomes.survival import Survival, as_survival, is_survival, survival_target


class RiskMixin:
    """For a model whose `predict` gives the log hazard, and that has a parameter `horizon`."""

    predicts_risk = True
    horizon: float | None
    predict: Any

    def _learn_baseline(self, risk: Array, y: Array) -> None:
        self.median_risk_ = float(np.median(risk))
        self.log_baseline_: float | None = None
        if self.horizon is not None:
            check_positive(self.horizon, "horizon")
            self.log_baseline_ = RiskSets(y).log_baseline(risk, self.horizon)

    def predict_event_free(self, X: Any) -> Array:
        """Return each case's chance of being free of the event at the horizon."""
        risk = self.predict(X)
        if self.log_baseline_ is None:
            raise StudyError("The model was fitted without a horizon. Give it one, and fit again.")
        return np.exp(-np.exp(np.minimum(risk + self.log_baseline_, 700)))

    def score(self, X: Any, y: Any) -> float:
        """Return Harrell's C-index."""
        risk = self.predict(X)
        y = as_survival(self._with_events(y), len(risk))
        return Survival().overall(Tested(y, y, risk[:, None], np.zeros(len(y), int)))

    def _with_events(self, y: Any) -> Any:
        if is_survival(y):
            return y
        times = validate_data(self, y=y, reset=False, y_numeric=True)
        return survival_target(np.ones(len(times), bool), times)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.target_tags.required = True
        tags.target_tags.positive_only = True
        return tags
