"""The sums over those still at risk, of which Cox's partial likelihood is made."""

import numpy as np

from sktexture.image import Array

_MOST_STEPS = 20


class RiskSets:
    """Who is at risk at each time with an event. Tied events share a set (Breslow)."""

    def __init__(self, y: Array) -> None:
        self._event, time = y["event"], y["time"]
        times, self.n_events = np.unique(time[self._event], return_counts=True)
        self._times = times
        self._latest_first = np.argsort(-time, kind="stable")
        self._last_at_risk = len(time) - np.searchsorted(np.sort(time), times) - 1
        self._times_survived = np.searchsorted(times, time, "right")

    def log_likelihood(self, risk: Array) -> float:
        """Return the log partial likelihood of each case's log hazard."""
        return float(risk[self._event].sum() - self.n_events @ self._log_totals(risk))

    def log_baseline(self, risk: Array, time: float) -> float:
        """Return the logarithm of Breslow's cumulative hazard at a time, for a log hazard of 0."""
        steps = np.log(self.n_events) - self._log_totals(risk)
        return float(np.logaddexp.reduce(steps[self._times <= time]))

    def log_hazard_ratio(self, exposed: Array, weights: Array) -> Array:
        """Fit Cox's model of one column of 0 and 1, for each row of case `weights`."""
        ones, zeros = (self._sums((weights * side).T) for side in (exposed, ~exposed))
        events = np.zeros_like(ones)
        np.add.at(events, self._times_survived[self._event] - 1, weights.T[self._event])
        observed, found = weights @ (exposed & self._event), np.zeros(len(weights))
        for _ in range(_MOST_STEPS):
            share = ones * np.exp(found) / np.maximum(ones * np.exp(found) + zeros, 1e-300)
            step = (observed - (events * share).sum(0)) / (events * share * (1 - share)).sum(0)
            found += step.clip(-1, 1)
            if not (np.abs(step) > 1e-9).any():
                break
        return np.where(np.abs(step) <= 1e-9, found, np.nan)  # it has no finite estimate

    def _log_totals(self, risk: Array) -> Array:
        return np.logaddexp.accumulate(risk[self._latest_first])[self._last_at_risk]

    def expectations(self, risk: Array, X: Array) -> tuple[Array, Array]:
        """Return each case's expected events, and each set's mean of `X`, weighted by hazard."""
        hazard = np.exp(np.maximum(risk - risk.max(), -600))  # so that no total is 0
        totals = self._sums(hazard)
        cumulative = np.r_[0, np.cumsum(self.n_events / totals)][self._times_survived]
        return hazard * cumulative, self._sums(hazard[:, None] * X) / totals[:, None]

    def _sums(self, values: Array) -> Array:
        return np.cumsum(values[self._latest_first], axis=0)[self._last_at_risk]
