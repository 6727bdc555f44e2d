"""Values and survival through `evaluate`."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import LeaveOneOut

import sktexture as skt
from sktexture.exceptions import StudyError
from sktexture.model_selection.inner_folds import PatientFolds
from sktexture.outcomes.survival import survival_target
from sktexture.workflows.recipes import make_recipe

both = pytest.mark.parametrize("kind", ["value", "survival"])


def target(kind, signal, rng):
    if kind == "value":
        return signal + 0.3 * rng.normal(size=len(signal))
    return survival_target(rng.random(len(signal)) < 0.8, rng.exponential(np.exp(-2 * signal)))


def table(kind, rng, n_patients=60, effect=1):
    """Simulated patients, with two near-copies each."""
    X, patient = rng.normal(size=(n_patients, 8)), np.arange(n_patients).repeat(2)
    y = target(kind, effect * X[:, 0], rng)
    return X[patient] + rng.normal(0, 0.01, (len(patient), 8)), y[patient], patient


@both
def test_a_whole_design(kind, rng):
    (X, y, patient), (X_new, y_new, _) = table(kind, rng), table(kind, rng, 30)
    model, test = skt.make_table_pipeline(kind), (X_new, y_new)
    result = skt.evaluate(model, X, y, patient, test=test, per_patient=True, n_permutations=2)
    own = {"value": "value predicted score", "survival": "time event score risk_group"}
    assert list(result.predictions) == ["id", "patient", "fold", *own[kind].split()]
    assert (result.outcome.kind, len(result.predictions)) == (kind, 60)
    assert result.main["low"] > 0.65
    assert result.permutation_pvalue == 1 / 3
    assert result.external.main["estimate"] == pytest.approx(result.estimator.score(*test))


@both
def test_images_get_controls_and_a_verdict_that_fits(kind, rng):
    study = skt.simulate_study(30, size=16, effect=3)
    y = target(kind, 3.0 * (study.target == "grainy"), rng)
    sites = np.where(study.target == "grainy", "north", "south")
    model = skt.make_texture_pipeline(outcome=kind)
    result = skt.evaluate(model, study.images, y, study.groups, sites=sites)
    assert result.beats_chance
    assert "equipment or site alone" in result.verdict
    assert not re.search("class|label|AUC", repr(result))


@both
def test_nested_searches_keep_patients_whole(kind, rng, monkeypatch):
    X, y, patient = table(kind, rng, 30)
    numbers = y if kind == "value" else y["time"]
    numbers += rng.uniform(0, 1e-3, len(y))  # so that no repeated target gives a set of cases away
    patient_of, split, apart = dict(zip(y.tolist(), patient, strict=True)), PatientFolds.split, []

    def spy(self, X, y=None, groups=None):
        who = np.array([patient_of[own] for own in y.tolist()])
        for train, test in split(self, X, y):
            apart.append(not np.isin(who[test], who[train]).any())
            yield train, test

    monkeypatch.setattr(PatientFolds, "split", spy)
    grid = {"rank__n_knots": [4, 8]}
    result = skt.evaluate(skt.make_table_pipeline(kind), X, y, patient, grid, cv=2)
    assert len(result.best_params) == 2
    assert set(apart) == {True}


@pytest.mark.parametrize("design", [{}, {"cv": "site"}, {"cv": LeaveOneOut()}, {"n_repeats": 3}])
def test_guessing_the_mean_has_scikit_learns_r2_which_is_not_above_zero(design, rng):
    sites = np.arange(30) % 3
    y = rng.integers(3, size=30) + 5 * sites  # whole numbers, which a regressor takes as values
    result = skt.evaluate(DummyRegressor(), rng.normal(size=(30, 2)), y, sites=sites, **design)
    expected = r2_score(result.predictions.value, result.predictions.predicted)
    assert result.main["estimate"] == pytest.approx(expected)
    assert expected <= 0
    assert not result.beats_chance


def test_few_events_are_shared_among_the_folds(rng):
    y = survival_target(np.arange(50) < 5, np.arange(1, 51))
    predictions = skt.evaluate(skt.RidgeCox(), rng.normal(size=(50, 2)), y).predictions
    assert predictions.groupby("fold")["event"].sum().tolist() == [1] * 5


class FirstColumn(BaseEstimator):
    def fit(self, X, y):
        return self

    def predict(self, X):
        return X[:, 0]


def test_risk_groups_are_cut_at_the_training_median_or_else_within_the_fold(rng):
    X, y, _ = table("survival", rng)
    found = skt.evaluate(skt.RidgeCox(), X, y).predictions
    held = (found["fold"] == 1).to_numpy()
    model = skt.RidgeCox().fit(X[~held], y[~held])
    is_high = model.predict(X[held]) > np.median(model.predict(X[~held]))
    np.testing.assert_array_equal(found["risk_group"][held] == "high", is_high)
    found = skt.evaluate(FirstColumn(), X, y).predictions
    is_high = found["score"] > found.groupby("fold")["score"].transform("median")
    np.testing.assert_array_equal(found["risk_group"] == "high", is_high)


def times(n_events=20, first=1.0):
    return pd.DataFrame({"event": np.arange(20) < n_events, "time": np.r_[first, 2:21]})


@pytest.mark.parametrize(
    ("model", "y", "options", "message"),
    [
        (skt.RidgeCox(), times(first=np.nan), {}, "time is missing for case 0"),
        (skt.RidgeCox(), times(first=-1), {}, "negative"),
        (skt.RidgeCox(), times(3), {}, "too few events: 3 of 20"),
        (skt.RidgeCox(), times(6), {"groups": np.arange(20) // 2}, "too few events: 3 of 10"),
        (skt.RidgeCox(), times(6), {"cv": 10}, "use 6 folds"),
        (skt.RidgeCox(), times(), {"cv": LeaveOneOut()}, "no event that another case outlasts"),
        (skt.RidgeCox(), np.arange(20), {}, "holds no events"),
        (Ridge(), times(), {}, 'outcome="survival"'),
        (skt.make_table_pipeline(), np.arange(20) / 3, {}, 'continuous.*outcome="value"'),
        (Ridge(), np.ones(20), {}, "nothing to predict"),
        (Ridge(), list("ab" * 10), {}, "value of case 0 is 'a'"),
        (Ridge(), range(20), {"pos_label": 1}, "Only classes"),
        (Ridge(), range(20), {"groups": np.arange(20) // 2, "per_patient": True}, "one value per"),
    ],
)
def test_refusals(model, y, options, message, rng):
    with pytest.raises(StudyError, match=message):
        skt.evaluate(model, rng.normal(size=(20, 2)), y, **options)


@both
@pytest.mark.parametrize("recipe", ["ibsi", "radiomics"])
def test_the_other_recipes_learn_it_and_are_saved(recipe, kind, rng, tmp_path):
    study = skt.simulate_study(40, images_per_patient=1, size=32, effect=4)
    y = target(kind, 3.0 * (study.target == "grainy"), rng)
    result = skt.evaluate(make_recipe(recipe, outcome=kind), study.X, y, cv=2, baseline=False)
    assert result.main["estimate"] > 0.6
    loaded = skt.load_model(skt.save_model(result, tmp_path / "model.skops"))
    assert loaded.saved_["outcome"] == kind
    np.testing.assert_array_equal(loaded.predict(study.X), result.estimator.predict(study.X))


@both
def test_the_only_sites_interval_is_the_studys(kind, rng):
    X, y, patient = table(kind, rng, effect=0)
    result = skt.evaluate(skt.make_table_pipeline(kind), X, y, patient, sites=["A"] * 120)
    np.testing.assert_allclose(skt.metrics_by_site(result).iloc[0, 2:], result.main)
