"""The metrics of a value, its ridge regression, and the statistics of its features."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.feature_selection import f_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold

from sktexture import EvidenceWeighter, StatTestSelector, TunedRidge, make_table_pipeline
from sktexture.outcomes import base
from sktexture.outcomes.choosing import kind_of
from sktexture.outcomes.values import Values


def all_metrics(y, predicted, fit, weights):
    tested, outcome = base.Tested(y, predicted, predicted[:, None], fit), Values()
    rows = [one.of_weights(weights) for one in outcome.measures(tested, fit).values()]
    return np.ravel(rows)


def test_one_fit_has_the_usual_metrics(rng):
    y, weights = 1e6 + rng.normal(size=40), rng.integers(3, size=40)
    predicted, fit = y + rng.normal(size=40), np.zeros(40, int)
    usual = (metrics.r2_score, metrics.mean_absolute_error, metrics.root_mean_squared_error)
    expected = [metric(y, predicted, sample_weight=weights) for metric in usual]
    np.testing.assert_allclose(all_metrics(y, predicted, fit, weights[None])[:3], expected)
    rho = all_metrics(y, predicted, fit, np.ones((1, 40)))[3]
    assert rho == pytest.approx(stats.spearmanr(y, predicted).statistic)


def test_r2_across_folds_by_hand():
    # The mean misses by 2.5, 0.5, 0.5 and 2.5, and the model by 1 each time.
    y, fit = np.array([0.0, 2, 3, 5]), np.array([0, 0, 1, 1])
    assert all_metrics(y, y + 1, fit, np.ones((1, 4)))[0] == pytest.approx(1 - 4 / 13)


@pytest.mark.parametrize("n_features", [3, 80])
def test_the_fit_is_scikit_learns_at_the_chosen_penalty(n_features, rng):
    X = rng.normal(2, 1, size=(40, n_features))
    y = X[:, 0] + rng.normal(size=40)
    model = TunedRidge().fit(X, y)
    np.testing.assert_allclose(model.predict(X), Ridge(model.alpha_).fit(X, y).predict(X))


@pytest.mark.parametrize("seed", range(8))
def test_the_penalty_is_the_strongest_within_half_a_standard_error(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(40, 6))
    y, shares = X[:, 0] + 1.5 * rng.normal(size=40), np.logspace(2, -5, 29)
    errors = np.empty((4, len(shares)))
    for fold, (train, test) in enumerate(KFold(4).split(X)):
        for k, alpha in enumerate(shares * len(train) * X[train].var(axis=0).sum()):
            predicted = Ridge(alpha).fit(X[train], y[train]).predict(X[test])
            errors[fold, k] = np.sum((predicted - y[test]) ** 2)
    excess = errors - errors[:, [errors.sum(axis=0).argmin()]]
    expected = shares[excess.mean(axis=0) <= stats.sem(excess) / 2].max()
    found = TunedRidge(cv=KFold(4)).fit(X, y).alpha_
    assert found == pytest.approx(expected * 40 * X.var(axis=0).sum())


def test_the_unit_of_the_value_does_not_matter(rng):
    X = rng.normal(size=(50, 20))
    y, model = X[:, 0] + rng.normal(size=50), make_table_pipeline("value")
    expected = model.fit(X, y).predict(X)
    np.testing.assert_allclose((model.fit(X, 1e-4 * y + 7).predict(X) - 7) * 1e4, expected)


def test_weighting_does_not_make_noise_look_like_signal(rng):
    model, X = make_table_pipeline("value"), rng.normal(size=(200, 400))
    spreads = [model.fit(X[:60], rng.normal(size=60)).predict(X[60:]).std() for _ in range(5)]
    assert np.median(spreads) < 0.1


def test_the_statistics_are_of_ranks(rng):
    X = rng.normal(size=(30, 3)).round(1)
    y = np.exp(X[:, 0] + rng.normal(size=30))
    selector, expected = StatTestSelector().fit(X, y), [stats.spearmanr(x, y) for x in X.T]
    np.testing.assert_allclose(np.c_[selector.effect_sizes_, selector.pvalues_], expected)
    scores = EvidenceWeighter().fit(X, y).scores_
    np.testing.assert_allclose(scores, f_regression(X, stats.rankdata(y))[0])


@pytest.mark.parametrize(
    ("y", "kind"),
    [
        ([0.0, 1, 2] * 5, "classes"),
        (list(range(12)) * 3, "classes"),
        (list("abcdefghijklm"), "classes"),
        (range(40, 70), "value"),
        ([0.5, 1] * 5, "value"),
    ],
)
def test_the_kind_of_a_plain_target(y, kind):
    assert kind_of(y).kind == kind
