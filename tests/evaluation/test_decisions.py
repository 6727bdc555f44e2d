"""Rules on which a verdict rests, each held against a case worked by hand."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import sktexture as skt


@pytest.mark.parametrize(
    ("low", "beats"), [(-0.05, False), (-1e-6, False), (0, False), (1e-6, True)]
)
def test_the_verdict_needs_the_whole_interval_of_the_difference_above_zero(low, beats, cohort):
    result = skt.evaluate(skt.make_texture_pipeline(), cohort, cv=2)
    assert result.beats_chance
    difference = pd.Series({"estimate": 0.2, "low": low, "high": 0.4})
    result.control_differences[result.baseline_name] = difference
    assert result.beats_baseline is beats
    assert ("The model beats" in result.verdict) is beats


def test_an_external_interval_is_about_as_wide_as_a_plain_bootstrap(rng):
    y = np.arange(120) % 2
    X, X_test = rng.normal(0.3 * y[:, None], 1, (2, 120, 1))
    outside = skt.evaluate(LogisticRegression(), X, y, test=(X_test, y)).external
    scores = outside.predictions["score"].to_numpy()
    aucs = [roc_auc_score(y[rows], scores[rows]) for rows in rng.integers(120, size=(600, 120))]
    width = outside.main["high"] - outside.main["low"]
    assert width == pytest.approx(np.ptp(np.quantile(aucs, [0.025, 0.975])), rel=0.08)
    brier = skt.further_metrics(outside).loc["brier"]
    error = np.std((scores - y) ** 2) / 120**0.5
    assert brier["high"] - brier["low"] == pytest.approx(2 * 1.96 * error, rel=0.06)
