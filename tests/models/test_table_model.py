import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.compose import make_column_selector
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score, roc_auc_score

import sktexture as skt


@given(st.integers(0, 2**32), st.integers(1, 150))
def test_scores_keep_the_order_and_depend_on_their_own_column_and_row(seed, n_cases):
    rng = np.random.default_rng(seed)
    X = np.c_[rng.lognormal(0, 3, n_cases), rng.integers(0, 3, n_cases) / 10, np.full(n_cases, 0.1)]
    X[rng.random(X.shape) < 0.1] = np.nan
    ranker, new = skt.NormalScores().fit(X), np.sort(rng.normal(0, 5, (30, 3)), axis=0)
    scores = ranker.transform(new)
    assert (np.diff(scores, axis=0) > -1e-12).all()
    assert np.abs(scores).max() <= stats.norm.ppf(n_cases / (n_cases + 1)) + 1e-12
    assert np.abs(scores[:, 2]).max() < 1e-12
    alone = skt.NormalScores().fit(X[:, :1]).transform(new[:1, :1])
    np.testing.assert_allclose(alone, scores[:1, :1])


def test_scores_are_near_those_of_the_exact_ranks_but_hold_no_training_value(rng):
    X = rng.lognormal(size=(200, 3))
    ranker = skt.NormalScores().fit(X)
    exact = stats.norm.ppf(stats.rankdata(X, axis=0) / 201)
    assert np.abs(ranker.transform(X) - exact).mean() < 0.03
    assert not any(value.tobytes() in pickle.dumps(ranker) for value in X.ravel())


def test_the_statistic_is_scipys_f(rng):
    y = np.arange(45) % 3
    X = rng.normal(y[:, None] * [0, 0.3, 1], [1, 1, 2]) + 1e6
    expected = stats.f_oneway(*(X[y == k] - 1e6 for k in range(3))).statistic
    np.testing.assert_allclose(skt.EvidenceWeighter().fit(X, y).scores_, expected, rtol=1e-6)


def rare_class(rng, n_cases):
    y = np.arange(n_cases) % 8 == 0
    return rng.normal(y[:, None] * (np.arange(30) < 3), 1), y


def test_probabilities_match_the_prevalence_and_the_threshold_is_even(rng):
    model, (X, y) = skt.make_table_pipeline().fit(*rare_class(rng, 800)), rare_class(rng, 8000)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(1 / 8, abs=0.01)
    assert np.ptp(recall_score(y, model.predict(X), average=None)) < 0.08


def test_with_class_weights_it_is_plain_logistic_regression(rng):
    X, y = rare_class(rng, 200)
    ours, plain = (
        kind(class_weight="balanced").fit(X, y).predict(X)
        for kind in (skt.EvenLogisticRegression, LogisticRegression)
    )
    np.testing.assert_array_equal(ours, plain)


def test_a_clinical_column_is_not_drowned(rng):
    def cases(n_cases):
        y = np.arange(n_cases) % 2
        shared = rng.normal(0.5 * y[:, None], 1, (n_cases, 1))
        frame = pd.DataFrame(shared + rng.normal(0, 0.3, (n_cases, 1000))).add_prefix("f")
        stage = np.where(rng.normal(1.5 * y) > 0.75, "late", "early").astype(object)
        return frame.assign(
            clinical__age=rng.normal(y), stage=np.where(y + rng.random(n_cases) < 0.05, None, stage)
        ), y

    model, (X, y) = skt.make_table_pipeline().fit(*cases(200)), cases(2000)
    assert roc_auc_score(y, model.predict_proba(X)[:, 1]) > 0.85
    assert "clinical__stage=late" in model[:-1].get_feature_names_out()


def test_a_column_of_numbers_and_text_holds_categories():
    X = pd.DataFrame({"stage": [1, 2, "3a"] * 4})
    names = skt.NormalScores().fit(X).get_feature_names_out()
    assert names.tolist() == ["clinical__stage=1", "clinical__stage=2", "clinical__stage=3a"]


def test_a_statistic_that_is_undefined_for_one_column_spoils_no_other():
    weighter = skt.EvidenceWeighter(lambda X, y: np.array([4, np.nan]))
    assert weighter.fit_transform([[0, 1], [2, 1]], [0, 1]).tolist() == [[-1, 0], [1, 0]]


@pytest.mark.parametrize("outcome", ["classes", "value"])
@pytest.mark.parametrize("harmonize", [False, True])
def test_the_format_of_the_output_does_not_change_the_model(outcome, harmonize, cohort, rng):
    y = (cohort.target == "fine") + (outcome == "value") * rng.normal(0, 0.1, 40)
    X = cohort.X.assign(age=y + rng.normal(0, 0.3, 40), site=list("aabb") * 5 + list("bbaa") * 5)
    found = [
        skt.make_texture_pipeline(harmonize=harmonize, outcome=outcome)
        .set_output(transform=form)
        .fit(X, y)[-1]
        .coef_
        for form in (None, "default", "pandas")
    ]
    np.testing.assert_allclose(found[1:], [found[0]] * 2, atol=1e-12)


@pytest.mark.parametrize(
    ("names", "clinical"),
    [
        (["a", "b", "union__clinical__age"], None),
        (["a", "b", "age"], ["age"]),
        (["a", "b", "age"], make_column_selector("age")),
        (["clinical__a", "b", "age"], [2]),
        (None, [False, False, True]),
        (None, slice(2, None)),
    ],
)
def test_clinical_columns_are_declared_as_in_a_column_transformer(names, clinical, rng):
    y = np.arange(60) % 2
    X = rng.normal(y[:, None], 1, (60, 3))
    table = X if names is None else pd.DataFrame(X, columns=names)
    f = stats.f_oneway(X[y == 0], X[y == 1]).statistic
    variances = skt.EvidenceWeighter(clinical=clinical).fit_transform(table, y).var(axis=0)
    np.testing.assert_allclose(variances, [*f[:2] / f[:2].sum(), (f[2] - 1) / 120])
    if names:
        sited = table.assign(site=np.where(y, "a", "b"))
        adjusted = skt.ComBat(clinical=clinical).fit_transform(sited)
        assert (adjusted == table).all().tolist() == [False, False, True]


def test_names_that_an_array_cannot_have_are_refused(rng):
    with pytest.raises(ValueError, match="give their positions"):
        skt.EvidenceWeighter(clinical=["age"]).fit(rng.random((9, 2)), np.arange(9) % 2)
