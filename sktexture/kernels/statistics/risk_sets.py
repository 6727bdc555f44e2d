"""The sums over those still at risk, of which Cox's partial likelihood is made."""

import numpy as np

from sktexture.image import Array


class RiskSets:
    """Who is at risk at each time with an event. Tied events share a set (Breslow)."""

    def __init__(self, y: Array) -> None:
        self._event, time = y["event"], y["time"]
        times, self.n_events = np.unique(time[self._event], return_counts=True)
        self._latest_first = np.argsort(-time, kind="stable")
        self._last_at_risk = len(time) - np.searchsorted(np.sort(time), times) - 1
        self._times_survived = np.searchsorted(times, time, "right")

    def log_likelihood(self, risk: Array) -> float:
        """Return the log partial likelihood of each case's log hazard."""
        totals = np.logaddexp.accumulate(risk[self._latest_first])[self._last_at_risk]
        return float(risk[self._event].sum() - self.n_events @ totals)

    def expectations(self, risk: Array, X: Array) -> tuple[Array, Array]:
        """Return each case's expected events, and each set's mean of `X`, weighted by hazard."""
        hazard = np.exp(np.maximum(risk - risk.max(), -600))  # so that no total is 0
        totals = self._sums(hazard)
        cumulative = np.r_[0, np.cumsum(self.n_events / totals)][self._times_survived]
        return hazard * cumulative, self._sums(hazard[:, None] * X) / totals[:, None]

    def _sums(self, values: Array) -> Array:
        return np.cumsum(values[self._latest_first], axis=0)[self._last_at_risk]
