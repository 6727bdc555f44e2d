"""The C-index, the Cox fit and its score test: by hand, and against scikit-survival."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sktexture import EvidenceWeighter, RidgeCox, StatTestSelector
from sktexture.exceptions import StudyError
from sktexture.kernels.statistics.concordance import concordance_within
from sktexture.outcomes.survival import as_survival, survival_target


def cohort(seed, n_cases=60, n_features=4):
    """Simulated cases with tied times, some of them censored."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_cases, n_features))
    time = np.ceil(8 * rng.exponential(np.exp(-X[:, 0])))
    return X, survival_target(rng.random(n_cases) < 0.7, time)


def test_the_c_index_by_hand():
    # Case 0 is right against 1 and 3, tied with 2, and wrong against 4. Case 2 is right against 3,
    # which was censored on the day of its event, and wrong against 4.
    event, time = np.array([1, 0, 1, 0, 1], bool), np.array([1.0, 2, 3, 3, 5])
    risk, fit = np.array([2.0, 1, 2, 0, 3]), np.zeros(5, int)
    assert concordance_within(event, time, risk, fit, np.ones((1, 5))) == 3.5 / 6


@pytest.mark.parametrize("seed", range(5))
def test_weights_and_fits_agree_with_counting_pairs(seed):
    rng, (X, y) = np.random.default_rng(seed), cohort(seed)
    risk, fit, weights = X[:, 0].round(), rng.integers(3, size=60), rng.integers(3, size=(4, 60))
    event, time = y["event"], y["time"]
    outlasts = (time[:, None] < time) | ((time[:, None] == time) & ~event)
    pairs = event[:, None] & outlasts & (fit[:, None] == fit)
    credit = (np.sign(risk[:, None] - risk) + 1) / 2
    expected = [w @ (pairs * credit) @ w / (w @ pairs @ w) for w in weights]
    found = concordance_within(event, time, risk + 100 * fit, fit, weights)
    np.testing.assert_allclose(found, expected)


def test_the_cox_fit_by_hand():
    # With u = exp(coef) the likelihood is u / (2u + 1) / (u + 1), which peaks at u^2 = 1 / 2.
    model = RidgeCox(alpha=0).fit([[1], [0], [1]], survival_target([1, 1, 0], [1, 2, 3]))
    np.testing.assert_allclose(model.coef_, -np.log(2) / 2)


@pytest.mark.parametrize(("n_features", "alpha"), [(4, 0), (4, 1), (4, 50), (90, 2)])
@pytest.mark.parametrize("seed", range(2))
def test_the_fit_and_c_index_equal_scikit_survivals(seed, n_features, alpha):
    peer = pytest.importorskip("sksurv.linear_model").CoxPHSurvivalAnalysis(alpha, tol=1e-13)
    (X, y), (X_new, y_new) = cohort(seed, 60, n_features), cohort(9, 200, n_features)
    model, X_new = RidgeCox(alpha).fit(X + 3, y), X_new.round()
    np.testing.assert_allclose(model.coef_, peer.fit(X + 3, y).coef_, atol=1e-7)
    np.testing.assert_allclose(model.predict(X_new), peer.predict(X_new), atol=1e-6)
    assert model.score(X_new, y_new) == pytest.approx(peer.score(X_new, y_new), abs=1e-12)


def test_a_perfect_order_and_constant_columns_stay_finite():
    time = np.arange(1.0, 31)
    X, y = np.c_[-1e4 * time, np.ones(30)], survival_target(np.ones(30, bool), time)
    model = RidgeCox().fit(X, y)
    assert model.score(X, y) == 1
    assert model.coef_[1] == pytest.approx(0)
    assert RidgeCox().fit(X[:, 1:], y).score(X[:, 1:], y) == 0.5


def test_the_score_test_of_two_levels_is_the_log_rank_test(rng):
    level = np.arange(50) % 2
    y = survival_target(rng.random(50) < 0.8, rng.exponential(np.exp(-1.5 * level)))
    groups = [stats.CensoredData.right_censored(g["time"], ~g["event"]) for g in (y[::2], y[1::2])]
    expected, X = stats.logrank(*groups), np.c_[level, np.ones(50)]
    summary = StatTestSelector().fit(X, y).summary()
    np.testing.assert_allclose(summary["pvalue"], [expected.pvalue, 1])
    assert summary["test"].tolist() == ["cox", "constant"]
    assert summary["effect_size"].iloc[0] > 0
    np.testing.assert_allclose(EvidenceWeighter().fit(X, y).scores_, [expected.statistic**2, 0])


@pytest.mark.parametrize(
    "y",
    [
        np.array([(True, 3), (False, 5)], [("Status", bool), ("Survival_in_days", float)]),
        np.array([(3, True), (5, False)], [("days", int), ("dead", bool)]),
        pd.DataFrame({"time": [3, 5], "event": [1, 0]}, index=[7, 2]),
    ],
)
def test_every_form_of_y(y):
    assert as_survival(y, 2).tolist() == [(True, 3), (False, 5)]


@pytest.mark.parametrize(
    ("event", "time", "message"),
    [
        ([1, 1], [1, np.nan], "time is missing for case 1"),
        ([1, 1], [-1, 2], "time of case 0 is negative"),
        ([1, 1], [1, np.inf], "time of case 1 is inf"),
        ([1, 2], [1, 2], "event of case 1 is 2"),
        ([np.nan, 1], [1, 2], "event is missing for case 0"),
        ([0, 0], [1, 2], "too few events"),
    ],
)
def test_bad_survival_is_refused(event, time, message):
    with pytest.raises(StudyError, match=message):
        RidgeCox().fit([[0], [1]], pd.DataFrame({"event": event, "time": time}))
