import numpy as np
import pandas as pd
import pytest
from helpers import ball
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as make_imbalanced_pipeline
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, KFold, PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import sktexture as skt
from sktexture.exceptions import LeakageWarning, StudyError, StudyWarning
from sktexture.model_selection.folds import permuted_target


def mean_auc_of_folds(y, scores, folds, **options):
    """For folds with equal numbers of each class."""
    y, scores = np.asarray(y), np.asarray(scores)
    tests = [folds == k for k in np.unique(folds)]
    return np.mean([metrics.roc_auc_score(y[own], scores[own], **options) for own in tests])


def run(study, model=None, **options):
    arguments = {"X": study.images, "y": study.target, "groups": study.groups} | options
    return skt.evaluate(model or skt.make_texture_pipeline(), **arguments)


@pytest.mark.parametrize("positive", [None, "fine"])
def test_the_result_equals_scikit_learn_on_the_same_folds(positive):
    study = skt.simulate_study(20, size=24, effect=0.6)
    model = skt.make_texture_pipeline().set_params(logistic=SVC())
    result = run(study, model, pos_label=positive)
    cases, y = result.predictions, study.target
    assert result.positive_class == (positive or "grainy")
    assert (cases.groupby("patient").fold.nunique() == 1).all()
    folds = PredefinedSplit(cases.fold)
    predicted = cross_val_predict(model, study.images, y, cv=folds)
    scores = cross_val_predict(model, study.images, y, cv=folds, method="decision_function")
    np.testing.assert_allclose(cases.score, -scores if positive else scores)
    recalls = metrics.recall_score(y, predicted, average=None)[:: 1 if positive else -1]
    expected = [
        mean_auc_of_folds(y, scores, cases.fold),
        np.mean(y == predicted),
        recalls.mean(),
        *recalls,
    ]
    np.testing.assert_allclose(result.metrics.estimate, expected)
    np.testing.assert_array_equal(result.confusion_matrix, metrics.confusion_matrix(y, predicted))
    assert result.calibration is None
    assert result.metrics.eval("0 <= low <= estimate <= high <= 1").all()


def test_meaningless_labels_on_near_copies_find_nothing():
    model = skt.make_texture_pipeline().set_params(logistic=KNeighborsClassifier(3))
    results = []
    for seed in range(4):
        study = skt.simulate_study(24, images_per_patient=4, size=24, effect=0, random_state=seed)
        results.append(run(study, model))
    # One study in 40 beats chance by luck; with a leak they all would.
    assert sum(bool(own.beats_chance or own.beats_baseline) for own in results) <= 1
    assert run(study, model, groups=None).metrics.low["auc"] > 0.6  # the leak that groups prevent


def test_copies_of_a_patients_images_do_not_narrow_the_interval(rng):
    y = np.arange(40) % 2
    X = rng.normal(y[:, None], 1, (40, 2))
    once, often = (
        skt.evaluate(LogisticRegression(), X.repeat(n, 0), y.repeat(n), np.arange(40).repeat(n))
        for n in (1, 6)
    )
    assert often.baseline is None
    np.testing.assert_allclose(often.metrics.loc["auc"], once.metrics.loc["auc"], atol=0.03)


def test_a_perfect_result_on_few_patients_is_not_certain():
    y = np.arange(10) % 2
    table = skt.evaluate(LogisticRegression(), 9.0 * y[:, None], y).metrics
    assert table.loc["sensitivity"].tolist() == pytest.approx(
        [1, 2.5 / (2.5 + 1.96**2), 1], abs=1e-4
    )  # Wilson's, for five patients who count as half as many


def test_a_signal_that_is_only_size_does_not_beat_the_baseline(rng):
    y = np.arange(40) % 2
    sides = rng.integers(8, 14, 40) + 8 * y
    images = [skt.Image(rng.random((side, side)), ball(side, side)) for side in sides]
    result = skt.evaluate(skt.make_texture_pipeline(), images, y)
    assert result.metrics.estimate["auc"] > 0.9
    assert result.beats_baseline is False
    assert "not shown to beat" in result.verdict


def test_identical_images_share_a_fold(cohort):
    images = list(cohort.images)
    for source, copy in [(0, 8), (2, 14), (4, 24), (6, 30)]:
        images[copy] = images[copy].replace(pixels=images[source].pixels.astype(float))
    with pytest.warns(LeakageWarning, match="simulated-004-0"):
        result = run(cohort, X=images)
    folds = result.predictions.set_index("id").fold
    assert [folds[pair].nunique() for pair in result.duplicates] == [1] * 4


def test_a_search_is_nested_and_grouped(cohort):
    seen = []

    class Spy(LogisticRegression):
        def fit(self, X, y):
            self.patients_ = set(X[:, 0])
            return super().fit(X, y)

        def predict_proba(self, X):
            seen.append(self.patients_ & set(X[:, 0]))
            return super().predict_proba(X)

    X = np.c_[pd.factorize(cohort.groups)[0], cohort.target == "fine"]
    result = run(cohort, Spy(), X=X, param_grid={"C": [1e-9, 10]})
    assert result.best_params == [{"C": 10}] * 5
    assert len(seen) == 6 * 2 * 3 + 5
    assert not any(seen)


def test_selection_frequency_with_smote_and_clinical_columns(cohort, rng):
    X = pd.DataFrame(
        {"site": "north", "image": cohort.images, "shoe": rng.normal(size=40), "one": 1}
    )
    columns = make_column_transformer(
        (skt.GLCMExtractor("correlation"), "image"),
        ("passthrough", ["shoe", "one"]),
        verbose_feature_names_out=False,
    )
    model = make_imbalanced_pipeline(columns, SMOTE(), skt.StatTestSelector(0.001), SVC())
    result = run(cohort, model, X=X)
    assert result.selection_frequency.to_dict() == {"glcm_correlation_d1": 1, "shoe": 0, "one": 0}
    assert result.baseline is not None


def test_three_classes(rng):
    y = np.array(list("abc") * 15)
    X = rng.normal(np.c_[y == "a", y == "b"], 0.6)
    result = skt.evaluate(LogisticRegression(), X, y, pos_label="b")
    cases = result.predictions
    expected = mean_auc_of_folds(y, cases.filter(like="score_"), cases.fold, multi_class="ovr")
    assert result.metrics.estimate["auc"] == pytest.approx(expected)
    assert result.metrics.estimate["specificity"] == np.mean(cases.predicted[y != "b"] != "b")
    assert result.calibration.observed.is_monotonic_increasing


def test_an_external_test_set(cohort):
    other = skt.simulate_study(10, size=32, effect=2, random_state=1)
    result = run(cohort, test=(other.images, other.target))
    expected = (
        skt.make_texture_pipeline().fit(cohort.images, cohort.target).predict_proba(other.images)
    )
    np.testing.assert_allclose(result.external.predictions.score, expected[:, 1])
    assert result.external.baseline_difference.estimate > 0
    with pytest.raises(StudyError, match="in both the training and the test set"):
        run(cohort, test=other)
    with pytest.raises(StudyError, match="identical to training case"):
        run(cohort, test=(cohort.images[:4], cohort.target[:4]))
    with pytest.raises(StudyError, match="spelt alike"):
        run(cohort, test=(other.images, np.char.upper(other.target.astype(str))))


def test_new_categories_are_noted_in_the_order_of_their_columns(cohort):
    names, other = list("fedcba"), skt.simulate_study(10, size=32, random_state=1)
    X = cohort.X.assign(**dict.fromkeys(names, ["p", "q"] * 20))
    X_test = other.X.assign(**dict.fromkeys(names, ["new"] + ["p"] * 19))
    with pytest.warns(StudyWarning, match="training did not have"):
        result = run(cohort, X=X, test=(X_test, other.target), cv=2, baseline=False)
    assert [note.split("'")[1] for note in result.notes if "did not have" in note] == names


def test_permutations(cohort, rng):
    X = skt.GLCMExtractor().fit_transform(cohort.images)
    assert run(cohort, LogisticRegression(), X=X, n_permutations=19).permutation_pvalue == 0.05
    noise = rng.normal(size=(20, 3)).repeat(2, axis=0)
    assert run(cohort, LogisticRegression(), X=noise, n_permutations=19).permutation_pvalue > 0.1
    units, y = np.array([0, 0, 1, 1, 2, 3]), np.array([0, 1, 1, 1, 0, 1])
    assert sorted(permuted_target(y, units, None, rng)) == sorted(y)


def test_a_comparison_lists_its_models_and_has_its_columns_without_a_pair(rng):
    comparison = skt.compare({"only": SVC()}, rng.normal(size=(20, 2)), np.arange(20) % 2)
    assert list(comparison) == ["only"]
    assert "other" not in comparison
    for table in (comparison.differences, comparison.external_differences):
        assert (list(table), len(table)) == (["estimate", "low", "high", "pvalue"], 0)


def test_models_are_compared_on_the_same_folds_with_any_jobs(cohort, monkeypatch):
    monkeypatch.setattr("sktexture.execution.parallel._WORTH_PROCESSES", 0)
    models = {
        "texture": skt.make_texture_pipeline(),
        "mean": make_pipeline(skt.HistogramStats("mean"), SVC()),
    }
    serial, parallel = (
        skt.compare(models, cohort.images, cohort.target, cohort.groups, n_jobs=n) for n in (1, 2)
    )
    pd.testing.assert_frame_equal(serial.metrics, parallel.metrics)
    assert parallel["mean"].estimator[0].n_jobs is None
    assert serial["texture"].predictions.fold.equals(serial["mean"].predictions.fold)
    aucs = serial.metrics.estimate.xs("auc", level="metric")
    assert serial.differences.estimate.iloc[0] == pytest.approx(aucs["texture"] - aucs["mean"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": ["a"] * 40}, "one class"),
        ({"y": ["a"] * 38 + ["typo"] * 2}, "'typo' has 1 patient, too few for 5 folds"),
        ({"y": np.linspace(0, 1, 40)}, "continuous"),
        ({"y": [None] + ["a"] * 39}, "missing for case 0"),
        ({"y": ["a", "b"] * 15 + [np.nan] * 10}, "y is missing for case 30"),
        ({"groups": [1, 2]}, "2 values but X has 40"),
        ({"pos_label": "graney"}, "'graney' is not one of"),
        ({"cv": KFold(3)}, "both sides"),
    ],
)
def test_refusals(options, message, cohort):
    with pytest.raises(StudyError, match=message):
        run(cohort, **options)


def test_a_grouped_splitter_is_accepted(cohort):
    assert run(cohort, cv=GroupKFold(3)).predictions.fold.max() == 3
