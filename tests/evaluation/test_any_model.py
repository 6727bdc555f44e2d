"""What scikit-learn can cross-validate, `evaluate` can, and no inner split divides a patient."""

import pickle
import threading
import warnings

import joblib
import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from imblearn.under_sampling import RandomUnderSampler
from scipy.stats import loguniform
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, StackingClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_selection import RFECV, SequentialFeatureSelector
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    HalvingGridSearchCV,
    KFold,
    RandomizedSearchCV,
    StratifiedGroupKFold,
    StratifiedShuffleSplit,
    TunedThresholdClassifierCV,
)
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

import sktexture as skt
from sktexture.exceptions import LeakageWarning
from sktexture.outcomes.classes import Classes

PATIENTS = np.random.default_rng(0).permuted(np.arange(120).reshape(5, 24) // 3, axis=1).ravel()
Y = PATIENTS >= 16  # sorted, so that many training sets have the same sequence of labels
X = np.c_[PATIENTS, np.random.default_rng(0).normal(Y[:, None], 1, (120, 2))]
OVERLAPS = []


class Spy(ClassifierMixin, BaseEstimator):
    """Notes how many patients, in column 0, it is asked about that it was trained on."""

    def __init__(self, C=1.0):
        self.C = C

    def fit(self, X, y):
        self.model_ = LogisticRegression(C=self.C).fit(X[:, 1:], y)
        self.classes_, self.patients_ = self.model_.classes_, set(X[:, 0])
        self.coef_ = np.c_[99, self.model_.coef_]
        return self

    def predict_proba(self, X):
        OVERLAPS.append(len(self.patients_ & set(X[:, 0])))
        return self.model_.predict_proba(X[:, 1:])

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def search(model, key="C", kind=GridSearchCV, **options):
    return kind(model, {key: [0.1, 1]}, **{"cv": 2, "return_train_score": False} | options)


def calibrated(cv=2):
    return CalibratedClassifierCV(Spy(), cv=cv)


SPLITTING = {
    "number": (search(Spy()), None),
    "default": (search(Spy(), cv=None), None),
    "grouped": (search(Spy(), cv=GroupKFold(2)), None),
    "plain": (search(Spy(), cv=KFold(2, shuffle=True)), None),
    "shuffled": (search(Spy(), cv=StratifiedShuffleSplit(2, test_size=0.3)), None),
    "random": (RandomizedSearchCV(Spy(), {"C": loguniform(0.1, 1)}, n_iter=2, cv=2), None),
    "halving": (search(Spy(), kind=HalvingGridSearchCV), None),
    "calibration": (calibrated(), None),
    "threshold": (TunedThresholdClassifierCV(Spy(), cv=2, thresholds=5), None),
    "threshold, one split": (TunedThresholdClassifierCV(Spy(), cv=0.4, thresholds=5), None),
    "rfe": (make_pipeline(RFECV(Spy(), cv=2, min_features_to_select=2), SVC()), None),
    "nested": (search(calibrated(), "estimator__C"), None),
    "nested in halving": (
        search(calibrated(), "estimator__C", HalvingGridSearchCV, min_resources=56, factor=2),
        None,
    ),
    "stack in a grid": (StackingClassifier([("s", Spy())], cv=2), {"s__C": [0.1, 1]}),
    "given by a grid": (Pipeline([("c", SVC())]), {"c": [calibrated(StratifiedGroupKFold(2))]}),
    "distribution": (Spy(), {"C": loguniform(0.1, 1)}),
}


@pytest.mark.parametrize(("model", "grid"), SPLITTING.values(), ids=SPLITTING)
def test_no_inner_split_divides_a_patient(model, grid):
    OVERLAPS.clear()
    before = pickle.dumps((model, grid))
    result = skt.evaluate(model, X, Y, PATIENTS, grid, cv=2)
    assert len(OVERLAPS) >= 5
    assert not any(OVERLAPS)
    assert pickle.dumps((model, grid)) == before
    assert b"PatientFolds" not in pickle.dumps(result.estimator)


@pytest.mark.parametrize(
    ("model", "key"),
    [
        (make_pipeline(StandardScaler(), search(SVC())), "C"),
        (TunedThresholdClassifierCV(LogisticRegression(), cv=2, thresholds=5), "threshold"),
        (make_pipeline(RFECV(LogisticRegression(), cv=2), SVC()), "n_features"),
        (RidgeClassifierCV(), "alpha"),
    ],
)
def test_what_a_model_chose_is_recorded(model, key):
    result = skt.evaluate(model, X[:, 1:], Y, PATIENTS, cv=3)
    assert [list(chosen) for chosen in result.best_params] == [[key]] * 3


def test_a_grouped_splitter_needs_no_patients():
    model = SequentialFeatureSelector(SVC(), n_features_to_select=1, cv=GroupKFold(2))
    result = skt.evaluate(make_pipeline(model, SVC()), X, Y, cv=2)
    assert result.selection_frequency.to_dict() == {"x0": 1, "x1": 0, "x2": 0}


def test_sampling_before_an_inner_split():
    skt.evaluate(make_sampling_pipeline(SMOTE(), search(SVC())), X, Y, PATIENTS, cv=2)
    with pytest.warns(LeakageWarning, match="cannot keep patients whole"):
        result = skt.evaluate(
            make_sampling_pipeline(RandomUnderSampler(), search(SVC())), X, Y, PATIENTS, cv=2
        )
    assert "cannot keep patients whole" in result.notes[0]


def test_models_in_a_grid_are_seeded_and_may_differ_in_their_scores():
    def scores(seed):
        grid = {"c": [RandomForestClassifier(2), SVC(C=1e-9, gamma=1e3)]}
        folds = list(GroupKFold(2).split(X, Y, PATIENTS))
        model = Pipeline([("c", SVC())])
        result = skt.evaluate(model, X[:, 1:], Y, PATIENTS, grid, cv=folds, random_state=seed)
        return result.predictions.score.tolist()

    assert scores(0) == scores(0) != scores(1)


def test_a_frozen_model_is_left_as_it_is():
    forest = RandomForestClassifier(2).fit(X, Y)
    skt.evaluate(CalibratedClassifierCV(FrozenEstimator(forest)), X, Y, PATIENTS, cv=2)
    assert forest.random_state is None


def test_steps_without_feature_names_cost_no_result(cohort):
    frame = pd.DataFrame({"scan": cohort.images, "age": np.arange(40.0) % 7 + 20})
    columns = make_column_transformer(
        (skt.GLCMExtractor("correlation"), "scan"), (FunctionTransformer(np.log), ["age"])
    )
    inner = make_pipeline(skt.StatTestSelector(1e-3), SVC())
    result = skt.evaluate(make_pipeline(columns, inner), frame, cohort.target, cohort.groups)
    assert result.selection_frequency.to_dict() == {"x0": 1, "x1": 0}
    np.testing.assert_allclose(result.features["x1"], np.log(frame.age))


def test_names_pass_through_nested_pipelines_and_searches(cohort):
    inner = search(make_pipeline(skt.StatTestSelector(), SVC()), "svc__C")
    result = skt.evaluate(make_pipeline(make_pipeline(skt.GLCMExtractor()), inner), cohort, cv=2)
    assert result.selection_frequency["glcm_correlation_d1"] == 1
    assert result.features.shape == (40, 5)


def test_warnings_of_fits_on_threads_come_once_and_spoil_no_later_one(monkeypatch):
    monkeypatch.setattr("sktexture.execution.parallel._WORTH_PROCESSES", 0)
    model = LogisticRegression(max_iter=1)
    with warnings.catch_warnings(record=True, action="always") as shown:
        with joblib.parallel_config(backend="threading"):
            notes = [skt.evaluate(model, X, Y, PATIENTS, n_jobs=2).notes for _ in range(4)]
        warnings.warn("later", stacklevel=1)
    assert [len(own) for own in notes] == [1] * 4
    kinds = [w.category.__name__ for w in shown if w.category is not DeprecationWarning]
    assert kinds == ["ConvergenceWarning"] * 4 + ["UserWarning"]


def test_a_precomputed_kernel_equals_the_kernel():
    features = X[:, 1:]
    linear, given = (
        skt.evaluate(SVC(kernel=kernel), table, Y, PATIENTS, {"C": [0.1, 1]}, cv=2).predictions
        for kernel, table in [("linear", features), ("precomputed", features @ features.T)]
    )
    np.testing.assert_allclose(given.score, linear.score, atol=1e-3)


def test_a_test_fold_passes_the_steps_once_for_its_classes_and_scores():
    def count(X):
        sizes.append(len(X))
        return X

    sizes = []
    model = make_sampling_pipeline(FunctionTransformer(count), SMOTE(), SVC()).fit(X, Y)
    output = Classes([False, True], True).apply(model, X[:7])
    assert sizes == [120, 7]
    np.testing.assert_array_equal(output.scores[:, 1], model.decision_function(X[:7]))


def test_a_pipeline_with_a_rule_of_its_own_keeps_it():
    class Never(Pipeline):
        def predict(self, X):
            return np.zeros(len(X), bool)

    model = Never([("scale", StandardScaler()), ("svc", SVC())])
    assert not skt.evaluate(model, X, Y, PATIENTS, cv=2).predictions.predicted.any()


def test_another_threads_warning_is_shown_and_is_not_in_the_notes():
    def disturbed(X):
        thread = threading.Thread(target=warnings.warn, args=["elsewhere"])
        thread.start()
        thread.join()
        return X

    model = make_pipeline(FunctionTransformer(disturbed), LogisticRegression())
    with warnings.catch_warnings(record=True, action="always") as shown:
        before = warnings.showwarning
        assert skt.evaluate(model, X, Y, PATIENTS, cv=2).notes == []
        assert warnings.showwarning is before
    assert "elsewhere" in [str(warning.message) for warning in shown]


def test_our_notes_reach_the_result_whatever_the_filters_say():
    model = make_pipeline(skt.StatTestSelector(1e-300), LogisticRegression())
    with warnings.catch_warnings(action="ignore"):
        (note,) = skt.evaluate(model, X, Y, PATIENTS, cv=2).notes
    assert "features are significant" in note
