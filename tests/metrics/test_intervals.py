"""Intervals and p-values, against SciPy, statsmodels and published examples."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special, stats
from sklearn.base import BaseEstimator, ClassifierMixin
from statsmodels.stats.proportion import proportion_confint

import sktexture as skt
from sktexture.metrics.intervals import Sample, format_pvalue
from sktexture.outcomes.base import Measure, Metric, Share
from sktexture.outcomes.ranking import sensitivity_within
from sktexture.outcomes.values import Values


class Reads(ClassifierMixin, BaseEstimator):
    """Takes one column for the log odds, and learns nothing."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        return special.expit(X[:, [self.column]] * [-1, 1])

    def predict(self, X):
        return self.classes_[1 * (X[:, self.column] > 0)]


def on_outside(X, y, groups=None):
    few = np.arange(20.0).reshape(10, 2), np.arange(10) % 2
    return skt.compare({"a": Reads(0), "b": Reads(1)}, *few, test=(X, y, groups))


Y = 1 * (np.arange(70) < 20)
X = np.random.default_rng(3).normal(Y[:, None] * [1.2, 0.5] - 0.5).round(1)


@pytest.fixture(scope="module")
def found():
    return on_outside(X, Y)


def placements(score):
    wins = (np.sign(score[Y == 1][:, None] - score[Y == 0]) + 1) / 2
    return wins.mean(axis=1), wins.mean(axis=0)


def test_the_auc_has_delongs_variance_on_the_logit_scale(found):
    auc, low, high = found["a"].external.main
    test = stats.brunnermunzel(X[Y == 0, 0], X[Y == 1, 0])  # which has the same variance
    parts = np.array([one.var(ddof=1) / len(one) for one in placements(X[:, 0])])
    error, freedom = (auc - 0.5) / test.statistic, parts.sum() ** 2 / (parts**2 / [19, 49]).sum()
    assert error == pytest.approx(parts.sum() ** 0.5)
    assert 2 * stats.t.sf(test.statistic, freedom) == pytest.approx(test.pvalue)
    ends = stats.t.interval(0.95, freedom, special.logit(auc), error / auc / (1 - auc))
    assert_allclose([low, high], special.expit(ends))


def test_a_difference_is_welchs_test_of_the_paired_placements(found):
    cases, others = (a - b for a, b in zip(*map(placements, X.T), strict=True))
    test = stats.ttest_ind(2 * cases.mean() + cases - cases.mean(), others, equal_var=False)
    expected = [cases.mean(), *test.confidence_interval(), test.pvalue]
    assert_allclose(found.external_differences.loc["a", "b"], expected)
    assert f"a less b, external test set: {cases.mean():+.3f}" in str(found)
    assert format_pvalue(test.pvalue) in str(found)
    assert found["a"].less(found["a"]).tolist() == [0, 0, 0, 1]


def test_hanley_and_mcneils_example():
    """Their table of 109 CT ratings gives 0.893, and by DeLong's method an error of 0.031."""
    ratings = np.tile(np.arange(5.0), 2).repeat([33, 6, 6, 11, 2, 3, 2, 2, 11, 33])
    result = on_outside(np.c_[ratings, ratings], np.repeat([0, 1], [58, 51]))["a"].external
    assert result.main["estimate"] == pytest.approx(0.893, abs=5e-4)
    assert np.linalg.norm(result.jackknifed.effects) == pytest.approx(0.031, abs=5e-4)


def test_proportions_have_wilsons_interval(found):
    result, called = found["a"].external, X[:, 0] > 0
    rows = result.metrics.T.join(skt.further_metrics(result).T)
    right, is_ill = called == Y, Y == 1
    among = {"accuracy": Y >= 0, "sensitivity": is_ill, "specificity": ~is_ill, "ppv": called}
    for key, cases in (among | {"npv": ~called}).items():
        expected = proportion_confint(right[cases].sum(), cases.sum(), method="wilson")
        assert_allclose(rows[key], [right[cases].mean(), *expected])


def test_balanced_accuracy_against_newcombes_example():
    """56/70 less 48/80 is 0.0524 to 0.3339 (Statistics in Medicine 17 (1998) 873, method 10)."""
    sample = Sample(np.zeros(1, int), np.zeros(1, int), 1.0)
    row = sample.interval(Metric("", ""), [Share(56 / 70, 70), Share(32 / 80, 80)])
    assert_allclose(2 * row - 1, [0.2, 0.0524, 0.3339], atol=1e-4)


def test_the_calibration_equals_statsmodels(found):
    table, family = skt.further_metrics(found["a"].external), sm.families.Binomial()
    slope = sm.GLM(Y, sm.add_constant(X[:, 0]), family).fit().params[1]
    intercept = sm.GLM(Y, np.ones(70), family, offset=X[:, 0]).fit().params[0]
    assert_allclose(table.estimate[-2:], [slope, intercept], atol=1e-6)


def test_copies_of_a_patients_image_add_nothing(found):
    patients = np.arange(70).repeat(3)
    copied = on_outside(X[patients], Y[patients], patients)
    assert_allclose(copied["a"].external.metrics, found["a"].external.metrics)
    assert_allclose(copied.external_differences, found.external_differences)


@pytest.mark.parametrize("n_patients", [30, 5000])
def test_cross_validation_doubles_the_variance_of_a_mean(n_patients, rng):
    values = rng.normal(size=n_patients)
    metric, mean = Metric("", "", -np.inf, np.inf), Measure(lambda w: w @ values / w.sum(axis=1))
    plain = np.ptp(stats.ttest_1samp(values, 0).confidence_interval())
    for is_folded in (False, True):
        sample = Sample.of(Values(), values, np.arange(n_patients), is_folded)
        width = np.ptp(sample.interval(metric, mean))
        assert len(sample.strata) == min(n_patients, 2000)
        assert width == pytest.approx(
            plain * 2 ** (is_folded / 2), rel=1e-9 if n_patients < 99 else 0.05
        )


def test_a_study_marks_which_of_its_results_are_cross_validated(found):
    assert (found["a"].sample.inflation, found["a"].external.sample.inflation) == (2, 1)


@given(st.integers(0, 2**32), st.sampled_from([(0, 1), (-1, 1), (0, np.inf), (-np.inf, 1)]))
def test_no_interval_leaves_its_range(seed, limits):
    values = np.random.default_rng(seed).beta(0.05, 0.3, 4).round(2)
    sample, mean = Sample.of(Values(), values, np.arange(4), True), lambda w: w @ values / w.sum(1)
    estimate, low, high = sample.interval(Metric("", "", *limits), Measure(mean))
    assert limits[0] <= low <= estimate <= high <= limits[1]


@pytest.mark.parametrize("n_negatives", [3, 9, 40])
@pytest.mark.parametrize("distance", [0, 2])
def test_sensitivity_at_a_specificity_finds_the_truth_in_small_folds(n_negatives, distance, rng):
    positive, fit = np.tile(np.arange(10 + n_negatives) < 10, 1500), np.arange(1500)
    score = rng.normal(distance * positive)
    share = sensitivity_within(
        positive, score, fit.repeat(10 + n_negatives), 0.9, np.arange(len(score))
    )
    allowed = 0.05 if distance and n_negatives < 9 else 0.025  # it is then extrapolated
    assert share.estimate == pytest.approx(stats.norm.sf(1.2816 - distance), abs=allowed)


def test_sensitivity_at_a_specificity_of_tied_and_of_perfect_scores():
    positive, fit = np.arange(10) < 5, np.zeros(10)
    assert sensitivity_within(positive, fit, fit, 0.8, np.arange(10)).estimate == pytest.approx(0.2)
    assert sensitivity_within(positive, 1.0 * positive, fit, 0.9, np.arange(10)).estimate == 1


def test_only_another_site_can_show_a_model_to_be_below_chance():
    sites = np.arange(70) % 2
    mixed, apart = (
        skt.evaluate(Reads(), -3 * X - 3 * Y[:, None], Y, sites=sites, cv=cv) for cv in (2, "site")
    )
    assert mixed.main["high"] == 0.5 > apart.main["high"]


def test_one_odd_patient_does_not_make_a_high_auc_look_like_chance():
    """On the logit scale alone, this AUC of 0.97 would reach down to 0.80."""
    y, scores = np.repeat([0, 1], 30), np.arange(60.0)
    scores[30] = 2.5
    auc, low, _ = on_outside(np.c_[scores, scores], y)["a"].external.main
    assert auc == pytest.approx(0.97)
    assert low == pytest.approx(proportion_confint(0.97 * 30, 30, method="wilson")[0])
