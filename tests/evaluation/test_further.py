import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special, stats
from sklearn import metrics
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.svm import SVC

import sktexture as skt
from sktexture.kernels.statistics.calibration import logistic_slope

RNG = np.random.default_rng(1)
X = RNG.normal(size=(150, 3))
Y = np.where(X[:, 0] + RNG.normal(size=150) > 0.4, "ill", "well")


@pytest.fixture(scope="module")
def result():
    sites = np.where((Y == "well") & (np.arange(150) < 20), "c", RNG.choice(["a", "b"], 150))
    return skt.evaluate(LogisticRegression(), X, Y, range(150), sites=sites)


def slope_of(y, x, weights=None):
    return LogisticRegression(C=1e12, tol=1e-10).fit(x[:, None], y, weights).coef_[0, 0]


def test_estimates_equal_scikit_learns(result):
    cases, table = result.predictions, skt.further_metrics(result, specificity=0.83)
    expected = [
        metrics.precision_score(cases.label, cases.predicted, pos_label="ill"),
        metrics.precision_score(cases.label, cases.predicted, pos_label="well"),
        metrics.brier_score_loss(cases.label == "ill", cases.score),
        slope_of(cases.label == "ill", special.logit(cases.score.to_numpy())),
    ]
    keys = ["ppv", "npv", "brier", "calibration_slope"]
    assert_allclose(table.estimate[keys], expected, rtol=1e-4)
    on_the_curve = np.interp(0.17, *result.roc.to_numpy().T)
    assert table.estimate["sensitivity_at_specificity"] == pytest.approx(on_the_curve, abs=0.06)
    assert ((table.low < table.estimate) & (table.estimate < table.high)).all()
    assert len(result.metrics) == 5


def test_intervals_resample_patients_and_not_their_copies():
    def widths(copies):
        rows = np.arange(75, 150).repeat(copies)
        test = (X[rows], Y[rows], rows)
        result = skt.evaluate(LogisticRegression(), X[:75], Y[:75], range(75), test=test)
        table = skt.further_metrics(result.external)
        errors = (result.external.predictions.score - (Y[rows] == "ill")) ** 2
        return table.high - table.low, 3.92 * errors.std() / np.sqrt(75)

    (once, by_hand), (four_times, _) = widths(1), widths(4)
    assert_allclose(once, four_times, rtol=1e-3)
    assert once["brier"] == pytest.approx(by_hand, rel=0.1)


@given(st.integers(0, 999))
def test_a_weight_counts_as_copies(seed):
    rng = np.random.default_rng(seed)
    positive, copies = rng.random(90) < 0.5, rng.integers(3, size=90)
    score = (positive + rng.normal(size=90)).round(1)
    slope = logistic_slope(positive, score, 1.0 * copies[None])[0]
    assert slope == pytest.approx(slope_of(positive, score, copies), abs=1e-4)


def test_what_is_not_defined_is_nan_or_absent():
    perfect = skt.evaluate(LogisticRegression(), 1.0 * (Y == "ill")[:, None], Y, range(150))
    table = skt.further_metrics(perfect)
    assert table.loc["calibration_slope"].isna().all()
    assert table.loc["ppv", "low"] < table.loc["ppv", "estimate"] == 1
    never = skt.further_metrics(skt.evaluate(DummyClassifier(), X, Y, range(150)))
    assert never.loc["ppv"].isna().all()
    margins = skt.evaluate(SVC(), X, Y, range(150))
    assert "brier" not in skt.further_metrics(margins).index
    with pytest.raises(ValueError, match="probabilities"):
        skt.decision_curve(margins)
    with pytest.raises(ValueError, match="no sites"):
        skt.metrics_by_site(margins)
    with pytest.raises(ValueError, match="between 0 and 1"):
        skt.further_metrics(margins, specificity=90)


def test_the_slope_of_a_value():
    result = skt.evaluate(LinearRegression(), X[:, :2], X.sum(axis=1), range(150))
    expected = stats.linregress(result.predictions.predicted, result.predictions.value).slope
    assert skt.further_metrics(result).estimate.tolist() == pytest.approx(
        [expected, np.mean(result.predictions.value - result.predictions.predicted)]
    )


def test_net_benefit(result):
    cases = result.predictions
    (_, false), (_, true) = metrics.confusion_matrix(cases.label == "ill", cases.score >= 0.2)
    ill = np.mean(Y == "ill")
    expected = [(true - false / 4) / 150, ill - (1 - ill) / 4]
    assert_allclose(skt.decision_curve(result, [0.2]).iloc[0], expected)


def test_sites_are_ranked_within_site_and_fold(result):
    table, cases = skt.metrics_by_site(result), result.predictions
    pairs = cases[cases.label == "ill"].merge(cases[cases.label == "well"], on=["site", "fold"])
    expected = (pairs.score_x > pairs.score_y).groupby(pairs.site).mean()
    assert_allclose(table.estimate, [*expected, np.nan])
    assert table.cases.to_dict() == cases.site.value_counts().to_dict()


def test_characteristics_by_hand(rng):
    mask = np.arange(64).reshape(8, 8)
    images = [skt.Image(rng.random((8, 8)), mask < 20 + 4 * k, 0.5) for k in range(10)]
    frame = pd.DataFrame(
        {
            "image": images,
            "age": [40, 40, 40, 50, np.nan, 60, 70, 80, 90, 100],
            "side": list("LRRRRLLLLL"),
        }
    )
    patients, y = [0, 0, 0, 1, 2, 3, 4, 5, 6, 7], list("aaaaabbbbb")
    model = skt.make_texture_pipeline()
    result = skt.evaluate(model, frame, y, patients, cv=2, baseline=False)
    rows = skt.describe_cases(result).T.to_dict("list")
    assert rows["Patients", ""] == ["8", "3", "5"]
    assert rows["age, per patient", ""] == ["70 (55 to 85)", "too few", "80 (70 to 90)"]
    assert rows["age, per patient", "(missing)"] == ["1", "1", "0"]
    assert rows["side", "L"] == ["6 (60%)", "1 (20%)", "5 (100%)"]
    assert rows["ROI area, mm²", ""][1:] == ["7 (6 to 8)", "12 (11 to 13)"]


def test_groups_by_a_column_of_any_kind():
    frame = pd.DataFrame({"x": X[:, 0], "age": np.arange(20, 170) / 2, "grade": np.arange(150) % 3})
    found = skt.evaluate(LogisticRegression(), frame, Y, range(150))
    ages, cases = skt.metrics_by_group(found, "Age"), found.predictions.assign(old=frame.age >= 50)
    assert ages.cases.to_dict() == {"< 50": 80, "≥ 50": 70}
    pairs = cases[cases.label == "ill"].merge(cases[cases.label == "well"], on=["old", "fold"])
    assert_allclose(ages.estimate, (pairs.score_x > pairs.score_y).groupby(pairs.old).mean())
    sexes = skt.metrics_by_group(found, ["f", "f", " F", "m", None] * 30)
    assert sexes.cases.to_dict() == {"f": 90, "m": 30, "not stated": 30}
    ax = skt.plot_forest(found, ["age", "grade"]).ax_
    grades = skt.metrics_by_group(found, "grade").estimate
    assert_allclose(ax.lines[-1].get_xdata(), [found.main.estimate, *ages.estimate, *grades])
    unnamed = skt.plot_forest(found, [frame.age.to_numpy(), frame.grade.to_numpy()]).ax_
    assert_allclose(unnamed.lines[-1].get_xdata(), ax.lines[-1].get_xdata())
    for by, message in [
        ("sex", "no column 'sex'"),
        ([1, 2], "2 values"),
        (list(map(str, X)), "many"),
    ]:
        with pytest.raises(ValueError, match=message):
            skt.metrics_by_group(found, by)
