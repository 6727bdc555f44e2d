"""The controls see what the model sees, and the verdict is against the strongest."""

import numpy as np
import pandas as pd
import pytest
from helpers import ball
from scipy import ndimage
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sktexture as skt
from sktexture.exceptions import LeakageWarning

Y = np.arange(40) % 2


def model(*columns):
    extractor = skt.GLCMExtractor("correlation")
    first = make_column_transformer(*[(extractor, c) for c in columns]) if columns else extractor
    return make_pipeline(first, StandardScaler(), LogisticRegression())


def tissue(rng, grain=1.0, mean=0.0, mask=None, spacing=1.0):
    """Simulate a lesion whose size and mean vary a little."""
    pixels = ndimage.gaussian_filter(rng.normal(size=(32, 32)), grain) + mean + rng.normal(0, 0.3)
    side = rng.integers(18, 23)
    return skt.Image(
        pixels, np.pad(ball(side, side), (2, 30 - side)) if mask is None else mask, spacing
    )


def cross(rng):
    """A mask of about the same area as `tissue`'s disc."""
    mask, width = np.zeros((32, 32), bool), rng.integers(5, 8)
    mask[12 : 12 + width, 1:31] = mask[1:31, 12 : 12 + width] = True
    return mask


CONFOUNDS = {
    "size and mean": lambda rng, y: tissue(rng, 1 + y, mean=3 * y),
    "outline": lambda rng, y: tissue(rng, 1 + y, mask=cross(rng) if y else None),
    "acquisition": lambda rng, y: tissue(rng, 1 + y, spacing=1 - 0.02 * y),
}


@pytest.mark.parametrize("confound", CONFOUNDS)
def test_texture_that_goes_with_a_confound_does_not_beat_it(confound, rng):
    result = skt.evaluate(model(), [CONFOUNDS[confound](rng, y) for y in Y], Y)
    aucs = {name: control.main["estimate"] for name, control in result.controls.items()}
    assert result.main["estimate"] == aucs[confound] == result.baseline.main["estimate"] == 1
    assert [name for name in CONFOUNDS if aucs.get(name, 0) > 0.85] == [confound]
    assert result.beats_baseline is False
    assert ("The masks alone nearly decide" in result.verdict) == (confound == "outline")
    assert ("equipment or site alone nearly" in result.verdict) == (confound == "acquisition")


def test_texture_alone_beats_the_controls(rng):
    result = skt.evaluate(model(), [tissue(rng, 1 + y) for y in Y], Y)
    assert list(result.controls) == ["size and mean", "outline", "all controls together"]
    assert result.verdict.startswith("The model beats the controls")


@pytest.mark.parametrize("spacing", [None, 1.0])
def test_a_win_says_that_an_unknown_pixel_size_had_no_control(spacing, rng):
    result = skt.evaluate(model(), [tissue(rng, 1 + y, spacing=spacing) for y in Y], Y)
    assert result.beats_baseline
    assert ("state no pixel size" in result.verdict) == (spacing is None)


def test_size_is_in_millimetres_and_is_enough(rng):
    images = [skt.Image(rng.random((8, 8)), spacing=1 + y + rng.random() / 2) for y in Y]
    assert skt.evaluate(model(), images, Y).controls["size and mean"].main["estimate"] == 1


def test_a_spacing_that_goes_with_the_label_in_no_order(rng):
    spacings = np.where(Y, 1.0, rng.permutation([0.8, 1.25] * 20))
    result = skt.evaluate(model(), [tissue(rng, spacing=own) for own in spacings], Y)
    assert result.controls["acquisition"].main["estimate"] == 1


def test_sites_are_a_control_even_for_a_table(rng):
    result = skt.evaluate(
        LogisticRegression(), rng.normal(Y)[:, None], Y, sites=np.where(Y, "A", "B")
    )
    assert (result.baseline_name, result.baseline.main["estimate"]) == ("acquisition", 1)


def test_a_control_below_chance_is_not_worth_beating(rng):
    result = skt.evaluate(model(), [tissue(rng) for _ in Y], Y)
    result.baseline_difference["low"] = 0.1
    assert result.main["low"] < 0.5
    assert result.beats_baseline is False


def test_controls_use_the_columns_that_the_model_reads(rng):
    frame = pd.DataFrame(
        {
            "label": Y,
            "other": [tissue(rng, mean=3 * y) for y in Y],
            "scan": [tissue(rng) for _ in Y],
            "age": np.where(np.arange(40) % 9, rng.normal(60 + 30 * Y, 5), np.nan),
            "stage": np.where(Y, "II", "I"),
        }
    )
    assert skt.evaluate(model("scan"), frame, Y).baseline.main["estimate"] < 0.8
    assert skt.evaluate(model("scan", "other"), frame, Y).baseline.main["estimate"] == 1
    result = skt.evaluate(skt.make_texture_pipeline(), frame[["scan", "age"]], Y)
    assert result.controls["clinical"].main["estimate"] > 0.95
    assert "clinical columns alone" in result.verdict


def test_a_control_is_an_ordinary_pipeline_on_the_same_x(rng):
    frame = pd.DataFrame(
        {"scan": [tissue(rng, mean=y / 3) for y in Y], "stage": list("aab") * 13 + ["b"]}
    )
    result = skt.evaluate(skt.make_texture_pipeline(), frame, Y)
    folds = PredefinedSplit(result.predictions.fold)
    assert len(result.controls) == 4
    for control in result.controls.values():
        scores = cross_val_predict(control.estimator, frame, Y, cv=folds, method="predict_proba")
        np.testing.assert_allclose(control.predictions.score, scores[:, 1], atol=1e-6)


def test_an_image_is_found_again_in_another_column(rng):
    first, second = ([tissue(rng) for _ in Y] for _ in range(2))
    second[7] = first[2]
    with pytest.warns(LeakageWarning, match=r"Identical images.*\[2, 7\]"):
        result = skt.evaluate(model("a", "b"), pd.DataFrame({"a": first, "b": second}), Y)
    assert result.predictions.fold[2] == result.predictions.fold[7]
