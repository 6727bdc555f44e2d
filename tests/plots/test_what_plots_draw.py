from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import pywt
from matplotlib.colors import to_rgb
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LinearRegression, LogisticRegression

import sktexture as skt

X = np.random.default_rng(0).normal(size=(60, 3))


@pytest.fixture(scope="module")
def result():
    return skt.evaluate(LogisticRegression(), X[:, :2], 1 * (X.sum(axis=1) > 0.5), range(60))


def lines(ax):
    return {line.get_label(): line.get_xydata() for line in ax.lines}


def test_roc_curves_have_the_area_of_the_auc(cohort):
    result = skt.evaluate(skt.make_texture_pipeline(), cohort)
    _, model, control = skt.plot_roc(result).ax_.lines
    for line, own in [(model, result), (control, result.baseline)]:
        assert metrics.auc(*line.get_data()) == pytest.approx(own.main.estimate)
        assert line.get_label().endswith(f"{own.main.estimate:.2f}")


def test_confusion_matrix_has_true_classes_in_rows(result):
    expected = metrics.confusion_matrix(result.predictions.label, result.predictions.predicted)
    ax = skt.plot_confusion_matrix(result).ax_
    assert expected[0, 1] != expected[1, 0]
    assert_array_equal(ax.images[0].get_array(), expected)
    assert [int(text.get_text()) for text in ax.texts] == expected.ravel().tolist()


def test_calibration(result):
    cases = result.predictions
    observed, predicted = calibration_curve(cases.label, cases.score, n_bins=3, strategy="quantile")
    assert_allclose(skt.plot_calibration(result).ax_.lines[1].get_data(), [predicted, observed])


def test_decision_curve(result):
    drawn, cases = lines(skt.plot_decision_curve(result).ax_), result.predictions
    gains = 2 * cases.label - 1  # at a threshold of a half, a false alarm cancels a true one
    assert_allclose(drawn["act on the model"][49], [0.5, gains[cases.score >= 0.5].sum() / 60])
    assert_allclose(drawn["act on all"][49], [0.5, gains.mean()])
    assert not drawn["act on none"][:, 1].any()


def test_features_are_drawn_by_class():
    table = {"noise": [1, 2, 2, 1], "signal": [9, 1, 8, 2]}
    ax = skt.plot_features(table, list("baba"), n_features=1).ax_
    dots = [line.get_ydata().tolist() for line in ax.lines if line.get_marker() == "."]
    assert dots == [[1, 2], [9, 8]]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["a", "b"]


def test_observed_against_predicted(result):
    found = skt.evaluate(LinearRegression(), X[:, :2], X.sum(axis=1), range(60), n_repeats=2)
    dots = skt.plot_predicted(found).ax_.lines[1]
    assert_allclose(dots.get_data(), [found.predictions.predicted[:60], X.sum(axis=1)])
    with pytest.raises(ValueError, match="a value"):
        skt.plot_predicted(result)


def test_kaplan_meier_by_hand():
    y = np.rec.fromarrays([X[:, 1] < 1, np.exp(X[:, 0])], names="event,time")
    found = skt.evaluate(skt.make_table_pipeline("survival"), X, y, range(60))
    found.predictions = found.predictions[:6].assign(
        time=[1, 2, 3, 4, 2, 5], event=[1, 0, 1, 1, 1, 0], risk_group=["high"] * 4 + ["low"] * 2
    )
    ax = skt.plot_kaplan_meier(found).ax_
    high = [[0, 1], [1, 3 / 4], [2, 3 / 4], [3, 3 / 8], [4, 0]]
    assert_allclose(lines(ax)["high risk: events in 3 of 4"], high)
    assert_allclose(lines(ax)["low risk: events in 1 of 2"], [[0, 1], [2, 0.5], [5, 0.5]])
    assert_allclose(ax.lines[1].get_xydata(), [[2, 3 / 4]])
    assert ax.get_xticklabels()[3].get_text().split() == ["3", "2", "1"]


def test_the_outline_runs_around_the_roi(rng):
    mask = np.zeros((12, 12), bool)
    mask[3:6, 4:10] = True
    ax = skt.plot_roi(image := skt.Image(rng.random((12, 12)), mask)).ax_
    assert_array_equal(ax.images[0].get_array(), image.pixels)
    assert_allclose(ax.collections[0].get_paths()[0].get_extents().extents, [3.5, 2.5, 9.5, 5.5])


def test_glcm_maps_show_where_the_contrast_is():
    pixels = np.zeros((12, 24))
    pixels[:, 13::2] = 1
    image, contrast = skt.plot_glcm_maps(pixels, 3, features=["contrast"]).ax_
    assert_array_equal(image.images[0].get_array(), pixels)
    shown = contrast.images[0].get_array()
    assert shown[6, 4] == 0 < shown[6, 18]


def test_wavelet_bands_are_those_of_pywavelets(rng):
    pixels = rng.random((32, 32))
    _, second, first = pywt.wavedec2(pixels, "db2", level=2)
    for ax, band in zip(skt.plot_wavelet_bands(pixels, "db2", 2).ax_, first + second, strict=True):
        assert_allclose(ax.images[0].get_array(), band, atol=1e-12)


@pytest.mark.parametrize("counts", [[[30, 26], [25, 28]], [[40, 1], [22, 9]]])
def test_the_counts_stand_out_from_their_cells(counts, result):
    ax = skt.plot_confusion_matrix(replace(result, confusion_matrix=pd.DataFrame(counts))).ax_
    cells = ax.images[0].to_rgba(np.array(counts)).reshape(4, 4)
    for text, cell in zip(ax.texts, cells, strict=True):
        assert abs(np.mean(to_rgb(text.get_color())) - cell[:3].mean()) > 0.45
