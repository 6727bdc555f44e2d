import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import sktexture as skt
from sktexture.exceptions import StepError


def planted(rng, n_cases=200, n_classes=2):
    y = np.arange(n_cases) % n_classes
    X = pd.DataFrame(rng.normal(size=(n_cases, 8))).add_prefix("hist_")
    return X.assign(hist_3=X.hist_3 + 2 * y), y


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "model",
    [
        skt.make_table_pipeline(),
        SVC(),
        RandomForestClassifier(20),
        CalibratedClassifierCV(make_pipeline(StandardScaler(), SVC()), cv=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_planted_feature_matters_and_noise_does_not(rng, model, n_classes):
    table = skt.evaluate(model, *planted(rng, n_classes=n_classes), baseline=False).importance
    assert table.index[0] == "hist_3"
    assert table.importance.is_monotonic_decreasing
    assert table.low.iloc[0] > 0.15
    assert (table.importance.iloc[1:].abs() < 0.03).all()
    assert (table.low.iloc[1:] <= 0).all()


def test_it_agrees_with_scikit_learn(rng):
    X, y = planted(rng, 600)
    X, cv = X.assign(hist_5=X.hist_5 + y).to_numpy(), StratifiedKFold(3)
    model = make_pipeline(StandardScaler(), LogisticRegression())
    theirs = [
        permutation_importance(
            model.fit(X[train], y[train]), X[test], y[test], scoring="roc_auc", random_state=0
        ).importances_mean
        for train, test in cv.split(X, y)
    ]
    ours = skt.evaluate(model, X, y, cv=cv, baseline=False).importance.sort_index()
    assert ours.importance.to_numpy() == pytest.approx(np.mean(theirs, axis=0), abs=0.04)


def test_a_family_is_shuffled_as_a_whole(rng):
    X, y = planted(rng)
    signal = X.pop("hist_3")
    X.columns = [f"log_{k}_hist_mean" for k in range(7)]
    X = X.assign(**{f"glcm_asm_d{k}": signal + rng.normal(0, 0.1, len(y)) for k in range(10)})
    result = skt.evaluate(skt.make_table_pipeline(), X, y, baseline=False)
    families = result.family_importance
    assert result.importance.importance.max() < 0.03
    assert result.importance.family["glcm_asm_d0"] == "Co-occurrence"
    assert families.n_features.to_dict() == {"Co-occurrence": 10, "Statistics": 7}
    assert families.importance.tolist() == pytest.approx([result.main.estimate - 0.5, 0], abs=0.06)


def on_images():
    extractor = skt.HistogramStats(["mean", "std"], intensity_range="roi")
    return make_pipeline(make_pipeline(skt.ImageSettler(), extractor), StandardScaler(), SVC())


@pytest.mark.parametrize(
    "model",
    [
        on_images(),
        GridSearchCV(on_images(), {"svc__C": [1, 2]}, cv=2),
        CalibratedClassifierCV(on_images(), cv=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_the_table_is_found_in_a_wrapped_pipeline(model):
    study = skt.simulate_study(40, images_per_patient=1, size=24, effect=4)
    table = skt.evaluate(model, study, baseline=False).importance
    assert table.index.tolist() == ["hist_std", "hist_mean"]
    assert table.importance.iloc[0] > 0.25


def test_a_category_is_one_feature(rng):
    X, y = planted(rng)
    X = X.assign(hist_3=np.where(X.hist_3 > 1, "high", "low"))
    encoder = make_column_transformer((OneHotEncoder(), ["hist_3"]), remainder="passthrough")
    for model in (make_pipeline(encoder, LogisticRegression()), skt.make_table_pipeline()):
        table = skt.evaluate(model, X, y, baseline=False).importance
        assert (table.index[0], len(table)) == ("hist_3", 8)


def test_what_harmonization_removes_has_no_importance(rng):
    X, y = planted(rng)
    sites = np.arange(len(y)) // 2 % 2
    model = make_pipeline(skt.ComBat(), skt.make_table_pipeline())
    X = X.assign(hist_0=X.hist_0 + 50 * sites)
    table = skt.evaluate(model, X, y, sites=sites, baseline=False).importance
    assert sorted(table.index) == list(X)
    assert abs(table.importance["hist_0"]) < 0.02


def test_results_per_patient_count_patients(rng):
    patients = np.arange(480) // 8
    X, y = rng.normal(size=(480, 1)) + patients[:, None] % 2, patients % 2
    result = skt.evaluate(LogisticRegression(), X, y, patients, per_patient=True, baseline=False)
    assert result.main.estimate > 0.95  # and 0.76 by case
    assert result.importance.importance["x0"] > 0.37


def test_without_one_table_the_result_stands(cohort):
    vote = VotingClassifier([(name, skt.make_ibsi_pipeline()) for name in "ab"], voting="soft")
    result = skt.evaluate(vote, cohort, cv=2, baseline=False)
    assert (result.importance, result.family_importance) == (None, None)
    assert result.main.estimate > 0.7


def test_a_pickle_holds_the_importance_and_no_folds_model(rng):
    X, y = planted(rng)
    first, second = (skt.evaluate(RandomForestClassifier(30), X, y, baseline=False) for _ in "ab")
    stored = pickle.dumps(first)
    assert len(stored) < 2 * len(pickle.dumps(first.estimator))
    pd.testing.assert_frame_equal(pickle.loads(stored).importance, second.importance)


@pytest.mark.parametrize("outcome", ["value", "survival"])
def test_a_value_and_survival(rng, outcome):
    X, _ = planted(rng)
    y = X.hist_3.to_numpy() + rng.normal(0, 0.5, len(X))
    if outcome == "survival":
        y = np.rec.fromarrays([rng.random(len(X)) < 0.8, np.exp(-y)], names=["event", "time"])
    result = skt.evaluate(skt.make_table_pipeline(outcome), X, y, baseline=False)
    table, main = result.importance, result.main.estimate
    # Shuffled, a risk is no better than chance, and a value has twice the error of the mean.
    expected = 2 * main if outcome == "value" else main - 0.5
    assert table.importance["hist_3"] == pytest.approx(expected, rel=0.15)
    assert (table.importance.drop("hist_3").abs() < 0.02).all()


def test_a_model_that_fails_on_shuffled_features_says_so_and_keeps_its_result(rng):
    def few(X):
        return X if len(X) <= 200 else 1 // 0

    model = make_pipeline(FunctionTransformer(few), LogisticRegression())
    result = skt.evaluate(model, *planted(rng), baseline=False)
    assert result.main.estimate > 0.8
    with pytest.raises(StepError, match="(?s)importance cannot be measured.*ZeroDivisionError"):
        _ = result.importance


def test_a_test_fold_is_measured_once_for_its_scores_and_its_importance(cohort):
    sizes = []
    means = FunctionTransformer(lambda X: sizes.append(len(X)) or [[x.pixels.std()] for x in X])
    result = skt.evaluate(make_pipeline(means, SVC()), cohort.images, cohort.target, cv=4)
    assert result.importance is not None
    assert sizes == [40, 40] + [30, 10] * 4


def test_families_are_those_that_the_extractors_declare(cohort):
    class Mine(skt.Extractor):
        family = "Brightness"

    named_like_ours = skt.FunctionExtractor(lambda image: {"stat_var": image.pixels.var()})
    features = make_union(Mine(), named_like_ours, skt.ShapeExtractor("extent"))
    table = skt.evaluate(make_pipeline(features, SVC()), cohort, cv=2, baseline=False).importance
    assert table["family"].to_dict() == {
        "mine__mean": "Brightness",
        "functionextractor__stat_var": "Other",
        "shapeextractor__shape_extent": "Shape",
    }
