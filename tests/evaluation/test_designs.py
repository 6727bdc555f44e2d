"""Folds, repeats, sites, patients and intervals."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneOut, RepeatedStratifiedKFold, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import sktexture as skt
from sktexture.exceptions import LeakageWarning, StudyError, StudyWarning
from sktexture.model_selection.folds import permuted_target

Y = np.arange(60) % 2
SITES = np.array(list("ABC")).repeat(20)


@pytest.fixture
def X(rng):
    return rng.normal(0.8 * Y[:, None], 1, (60, 2))


class Drifting(LogisticRegression):
    """Each fit has its scores on another scale."""

    def fit(self, X, y):
        self.scale_ = np.random.default_rng(int(abs(X.sum()) * 1e6)).uniform(0.01, 1)
        return super().fit(X, y)

    def predict_proba(self, X):
        return super().predict_proba(X) * self.scale_


def test_the_scale_of_a_fits_scores_changes_nothing(X):
    plain, drifting = (skt.evaluate(model, X, Y) for model in (LogisticRegression(), Drifting()))
    pd.testing.assert_series_equal(plain.main, drifting.main)
    pd.testing.assert_frame_equal(plain.roc, drifting.roc)
    assert roc_auc_score(Y, drifting.predictions.score) < plain.main["estimate"] - 0.05


def test_folds_of_one_class_are_refused_or_left_out_of_the_auc(X):
    with pytest.raises(StudyError, match="60 of 60 cases are in test folds that hold one class"):
        skt.evaluate(LogisticRegression(), X, Y, cv=LeaveOneOut())
    with pytest.warns(StudyWarning, match="1 of 60 cases"):
        result = skt.evaluate(
            LogisticRegression(), X, Y, sites=["D"] + ["A"] * 19 + list(SITES[20:]), cv="site"
        )
    aucs = [roc_auc_score(c.label, c.score) for _, c in result.predictions[1:].groupby("site")]
    assert result.main["estimate"] == pytest.approx(np.average(aucs, weights=[90, 100, 100]))
    assert result.confusion_matrix.to_numpy().sum() == 60


def test_a_patient_of_two_sites_does_not_train_the_model_for_either(X):
    class Spy(LogisticRegression):
        def fit(self, X, y):
            sizes.append(len(X))
            return super().fit(X, y)

    sizes, patients = [], np.where(np.arange(60) == 20, 0, np.arange(60))
    result = skt.evaluate(Spy(), X, Y, patients, sites=SITES, cv="site")
    assert sizes == [60, 39, 39, 40]
    assert result.predictions.fold.tolist() == np.repeat([1, 2, 3], 20).tolist()


@pytest.mark.parametrize("design", [{"n_repeats": 3}, {"cv": RepeatedStratifiedKFold(n_repeats=3)}])
def test_repeats_deal_the_folds_again_and_do_not_count_as_patients(design, X):
    once, result = (skt.evaluate(LogisticRegression(), X, Y, **own) for own in ({}, design))
    cases = result.predictions
    assert cases.id.tolist() == list(range(60)) * 3
    assert len({tuple(own.fold) for _, own in cases.groupby("repeat")}) == 3
    aucs = [roc_auc_score(own.label, own.score) for _, own in cases.groupby(["repeat", "fold"])]
    assert result.main["estimate"] == pytest.approx(np.mean(aucs))
    assert np.ptp(result.main) > 0.75 * np.ptp(once.main)
    assert cases.equals(skt.evaluate(LogisticRegression(), X, Y, **design).predictions)


def test_results_per_patient(X):
    patients = np.arange(60) % 20
    cases, people = (
        skt.evaluate(LogisticRegression(), X, Y, patients, per_patient=own).predictions
        for own in (False, True)
    )
    np.testing.assert_allclose(people.score, cases.groupby("patient").score.mean())
    assert people.predicted.tolist() == cases.groupby("patient").predicted.median().tolist()
    with pytest.raises(StudyError, match="one label per patient"):
        skt.evaluate(LogisticRegression(), X, Y, np.arange(60) // 2, per_patient=True)


@given(st.integers(0, 2**32))
def test_a_permutation_keeps_patients_alike_and_each_sites_classes(seed):
    rng = np.random.default_rng(seed)
    units = np.arange(60) // 2
    y = (rng.random(30) < np.repeat([0.2, 0.5, 0.8], 10))[units]
    permuted = permuted_target(y, units, SITES, rng)
    assert np.array_equal(permuted[::2], permuted[1::2])
    assert np.array_equal(permuted.reshape(3, 20).sum(axis=1), y.reshape(3, 20).sum(axis=1))


def test_a_label_that_follows_the_site_passes_no_permutation_test(rng):
    y = (np.arange(60) % 10 == 0) ^ (np.arange(60) < 30)
    X, sites = rng.normal(9.0 * (np.arange(60) < 30))[:, None], np.arange(60) < 30
    blind, aware = (
        skt.evaluate(LogisticRegression(), X, y, sites=own, n_permutations=19)
        for own in (None, sites)
    )
    assert blind.permutation_pvalue == 0.05 < aware.permutation_pvalue
    assert (blind.beats_chance, aware.beats_chance) == (True, False)


def test_too_few_permutations_to_reach_significance_veto_nothing(X):
    result = skt.evaluate(LogisticRegression(), X + 9 * Y[:, None], Y, n_permutations=3)
    assert (result.permutation_pvalue, result.beats_chance) == (0.25, True)


def test_a_model_that_fails_its_permutation_test_beats_no_control(X):
    result = skt.evaluate(SVC(), X + 9 * Y[:, None], Y, sites=SITES, n_permutations=3)
    assert result.beats_baseline
    result.permutation_aucs[0], result.permutation_pvalue = 1, 0.5
    assert result.beats_baseline is False
    assert "not shown to be better than chance" in result.verdict


def test_sites_that_are_numbers_are_known_again_in_new_cases(X):
    sites = np.repeat([1.0, 2.0], 30)
    model = skt.evaluate(make_pipeline(skt.ComBat(), SVC()), X, Y, sites=sites).estimator
    assert model[0].sites_ == skt.ComBat().fit(pd.DataFrame({"x": Y, "site": sites})).sites_


def test_permutations_use_the_same_splitter(X):
    class Halves:
        def split(self, X, y, groups):
            calls.append(tuple(y))
            return [(np.arange(30), np.arange(30, 60)), (np.arange(30, 60), np.arange(30))]

        def get_n_splits(self):
            return 2

    calls = []
    skt.evaluate(LogisticRegression(), X, Y, cv=Halves(), n_permutations=3)
    assert len(set(calls)) == 4


def test_a_tiny_study_keeps_every_interval_in_range():
    y = np.arange(10) % 2
    X = np.c_[y + (np.arange(10) == 0) * 9.0]
    comparison = skt.compare({"a": SVC(), "b": DummyClassifier(strategy="uniform")}, X, y)
    assert comparison.metrics.eval("0 <= low <= estimate <= high <= 1").all()
    assert comparison.differences.eval("-1 <= low <= high <= 1").all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": "site"}, "two or more sites"),
        ({"cv": "sites", "sites": SITES}, "must be a number"),
        ({"cv": "site", "sites": SITES, "n_repeats": 2}, "n_repeats needs"),
        ({"cv": "site", "sites": Y}, "lacks the class"),
        ({"cv": 0.2}, "must be a number"),
        ({"cv": ShuffleSplit(3)}, "exactly once"),
        ({"groups": SITES, "cv": 3}, "only 3 groups.*sites="),
    ],
)
def test_unsound_designs_are_refused(options, message, X):
    with pytest.raises(StudyError, match=message):
        skt.evaluate(LogisticRegression(), X, Y, **options)


def test_scores_for_pairs_of_classes_are_refused(X):
    with pytest.raises(StudyError, match="ovo"):
        skt.evaluate(SVC(decision_function_shape="ovo"), X, np.arange(60) % 3)


def test_no_cv_means_five_stratified_folds(X):
    cases = skt.evaluate(LogisticRegression(), X, np.sort(Y), cv=None).predictions
    assert cases.groupby("fold").label.sum().tolist() == [6] * 5


def test_a_study_without_patients_says_so(X):
    without, given = (skt.evaluate(SVC(), X, Y, groups) for groups in (None, np.arange(60)))
    assert "No patients were given" in repr(without)
    assert given.notes == []


def test_two_spellings_are_one_patient(X):
    patients = [f"P{k:03}" for k in range(30)] + [f"p-{k}" for k in range(30)]
    with pytest.warns(LeakageWarning, match="look like one"):
        result = skt.evaluate(SVC(), X, Y, patients)
    assert result.predictions.fold[:30].tolist() == result.predictions.fold[30:].tolist()
    assert "look like one" in result.notes[0]
    with pytest.raises(StudyError, match="30 patients.*in both"):
        skt.evaluate(SVC(), X[:30], Y[:30], patients[:30], test=(X[30:], Y[30:], patients[30:]))


def scans(rng, keys):
    return [skt.Image(rng.random((6, 6)), patient_keys=(str(key), "everyone")) for key in keys]


def test_headers_keep_a_patient_together_unless_everyone_shares_them(rng):
    model = skt.make_texture_pipeline()
    with pytest.warns(LeakageWarning, match="headers show"):
        result = skt.evaluate(model, scans(rng, np.arange(40) % 20), Y[:40], np.arange(40))
    assert result.predictions.fold[:20].tolist() == result.predictions.fold[20:].tolist()
    assert result.people.max() == 19
    X, test = scans(rng, range(20)), (scans(rng, range(19, 29)), Y[:10])
    with pytest.raises(StudyError, match="one patient in both sets: training case '19'"):
        skt.evaluate(model, X, Y[:20], test=test)
    result = skt.evaluate(model, X, Y[:20], sites=["A"] * 20, test=(*test, None, None, ["B"] * 10))
    assert result.people.max() == 19
