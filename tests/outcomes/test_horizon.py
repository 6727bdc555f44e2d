"""Chances at a horizon and the risk groups, against scikit-survival, statsmodels and SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.pipeline import make_pipeline
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import brier_score, cumulative_dynamic_auc
from sksurv.nonparametric import kaplan_meier_estimator
from sksurv.svm import FastSurvivalSVM
from statsmodels.duration.hazard_regression import PHReg

import sktexture as skt
from sktexture.exceptions import ModelFileError, StudyError
from sktexture.outcomes.survival import survival_target

HORIZON = 8


def cases(seed, n=120):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 2))
    time, last = np.ceil(rng.exponential(10 * np.exp(-X[:, 0]))), np.ceil(rng.exponential(25, n))
    return X, survival_target(time <= last, np.minimum(time, last))


(X, Y), (X_NEW, Y_NEW) = cases(0), cases(1)


@pytest.fixture(scope="module")
def result():
    model = make_pipeline(skt.RidgeCox())
    return skt.evaluate(model, X, Y, range(120), test=(X_NEW, Y_NEW), horizon=HORIZON)


def test_the_chances_equal_scikit_survivals(result):
    curves = CoxPHSurvivalAnalysis(1).fit(X, Y).predict_survival_function(X_NEW)
    expected = [curve(HORIZON) for curve in curves]
    assert_allclose(result.external.predictions.event_free, expected, rtol=1e-5)
    theirs = skt.evaluate(CoxPHSurvivalAnalysis(1), X, Y, range(120), horizon=HORIZON)
    assert_allclose(theirs.predictions.event_free, result.predictions.event_free, atol=1e-5)


def test_the_auc_and_brier_score_equal_scikit_survivals(result):
    outside = result.external
    auc = cumulative_dynamic_auc(Y_NEW, Y_NEW, outside.predictions.score, HORIZON)[0][0]
    brier = brier_score(Y_NEW, Y_NEW, outside.predictions.event_free, HORIZON)[1][0]
    assert outside.metrics.estimate["auc_at_horizon"] == pytest.approx(auc)
    assert skt.further_metrics(outside).estimate["brier"] == pytest.approx(brier)


def test_a_true_model_is_calibrated_despite_censoring():
    outside = skt.evaluate(skt.RidgeCox(), *cases(2, 700), test=cases(3, 700), horizon=15).external
    assert_allclose(skt.further_metrics(outside).estimate[1:], [1, 0], atol=0.25)
    assert_allclose(*outside.calibration.to_numpy().T, atol=0.17)


def test_the_hazard_ratio_and_log_rank_test(result):
    ratio, is_high = (
        skt.hazard_ratio(result.external),
        result.external.predictions.risk_group == "high",
    )
    fit = PHReg(Y_NEW["time"], 1.0 * is_high.to_numpy(), Y_NEW["event"]).fit()
    assert ratio["estimate"] == pytest.approx(np.exp(fit.params[0]))
    assert_allclose(ratio[["low", "high"]], np.exp(fit.conf_int()[0]), rtol=0.05)
    groups = (Y_NEW[is_high], Y_NEW[~is_high])
    test = stats.logrank(
        *(stats.CensoredData.right_censored(y["time"], ~y["event"]) for y in groups)
    )
    assert ratio["logrank_pvalue"] == pytest.approx(test.pvalue)


def test_the_curves_have_bands_and_figures(result):
    ax = skt.plot_kaplan_meier(result).ax_
    high = Y[result.predictions.risk_group == "high"]
    *_, band = kaplan_meier_estimator(high["event"], high["time"], conf_type="log-log")
    drawn = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert np.isin(band[:, :10].round(6), drawn.round(6)).all()
    assert f"Hazard ratio {skt.hazard_ratio(result)['estimate']:.2f}" in ax.get_title()
    assert "if cases were independent" in ax.get_title()
    assert skt.plot_kaplan_meier(result.external).ax_.get_title().endswith("p < 0.001")


def test_a_saved_model_has_its_chances_and_no_ones_time(result, tmp_path):
    model = skt.load_model(skt.save_model(result, tmp_path / "model.skops"))
    assert model.saved_["horizon"] == HORIZON
    assert_allclose(model[-1].predict_event_free(X_NEW), result.external.predictions.event_free)
    assert max(np.size(value) for value in vars(model[-1]).values()) == X.shape[1]
    with pytest.raises(ModelFileError, match="single training cases"):
        skt.save_model(CoxPHSurvivalAnalysis().fit(X, Y), tmp_path / "theirs.skops")


@pytest.mark.parametrize(
    ("model", "y", "horizon", "message"),
    [
        (skt.RidgeCox(), Y, 0.5, "none had the event"),
        (skt.RidgeCox(), Y, 365, "followed for longer.*unit"),
        (skt.RidgeCox(), Y, np.nan, "horizon must be"),
        (skt.TunedRidge(), Y["time"], 5, "Only survival"),
        (FastSurvivalSVM(), Y, 5, "only ranks"),
    ],
)
def test_a_horizon_that_cannot_be_met_is_refused(model, y, horizon, message):
    with pytest.raises(ValueError, match=message):
        skt.evaluate(model, X, y, horizon=horizon)


def test_no_chances_without_a_horizon():
    with pytest.raises(StudyError, match="without a horizon"):
        skt.RidgeCox().fit(X, Y).predict_event_free(X)
