"""The extra [deep], with ResNet-18. Without the extra these are skipped."""

import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import ball, write_study
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

import sktexture as skt
from sktexture.cli import main
from sktexture.exceptions import ImageError, ModelFileError

RESNET = "resnet18.a1_in1k"


def row(image, **params):
    return skt.NetworkExtractor(RESNET, **params).fit_transform([image])[0]


def saved(folder, name="resnet10t", **arguments):
    import timm

    model = timm.create_model(name, **arguments)
    timm.models.save_for_hf(model, folder, model_args=arguments or None, safe_serialization=True)
    return folder


def test_the_features_are_the_layers_pooled_over_the_roi(rng):
    import timm
    import torch

    colours, mask = rng.integers(0, 256, (160, 160, 3), np.uint8), np.zeros((160, 160), bool)
    mask[16:-16, 16:80] = mask[16:48, 16:-16] = True  # whole cells of every layer
    net, expected = timm.create_model(RESNET, pretrained=True).eval(), []
    x = (colours / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    x = torch.tensor(x, dtype=torch.float32).permute(2, 0, 1)[None]
    stem, first = torch.nn.Sequential(net.conv1, net.bn1, net.act1), net.maxpool
    for stage in (stem, torch.nn.Sequential(first, net.layer1), net.layer2, net.layer3):
        x = stage(x)
        step = 160 // x.shape[-1]
        values = x[0].detach().numpy()[:, mask[::step, ::step]].astype(float)
        expected += [values.mean(axis=1), values.std(axis=1)]
    found = row(skt.Image(colours, mask, channel_axis=-1))
    assert_allclose(found, np.concatenate(expected), atol=1e-4)


def test_a_row_depends_on_its_case_alone(rng, tmp_path):
    images = [skt.Image(rng.normal(size=(n, 50)), ball(n, 50)) for n in (30, 44, 90)]
    step = skt.NetworkExtractor(RESNET).fit(images)
    expected = step.transform(images)
    assert_array_equal(pickle.loads(pickle.dumps(step)).transform(images[1:2]), expected[1:2])
    for params in [{"n_jobs": 2}, {"memory": tmp_path}, {"memory": tmp_path}]:
        found = clone(step).set_params(**params).fit_transform(images[::-1])
        assert_allclose(found[::-1], expected, atol=1e-5)
    assert list(tmp_path.rglob("*.entry"))


def test_only_what_it_reaches_counts_and_no_padding(rng):
    pixels, mask = rng.integers(0, 256, (100, 100), np.uint8), np.pad(ball(20, 20), 40)
    marks, far = np.zeros_like(mask), ~np.pad(np.ones((52, 52), bool), 24)
    marks[50, 30:70] = True
    image = skt.Image(pixels, mask, padding=marks)
    assert_array_equal(row(image.replace(pixels=np.where(marks | far, 255, pixels))), row(image))
    with pytest.raises(ImageError, match="the mask is empty"):
        row(image.replace(mask=mask * 0))


def test_a_volume_is_pooled_over_its_acquired_slices(rng):
    plane = skt.Image(rng.normal(size=(30, 40)), ball(30, 40), 1)
    stack = plane.map_arrays(lambda array: np.stack([array] * 6), spacing=(4, 1, 1))
    assert_allclose(row(stack), row(plane), atol=0.02)
    stack = stack.replace(pixels=rng.normal(size=(6, 30, 40)))
    assert_allclose(row(stack.turned([1, 2, 0], [1, 1, 1])), row(stack), atol=1e-5)


def test_hounsfield_units_share_one_window(rng):
    liver = skt.Image(rng.normal(60, 15, (30, 30)), hounsfield=True)
    images = [liver, liver.replace(pixels=liver.pixels + 40)]
    step = skt.NetworkExtractor(RESNET).fit(images)
    assert step.window_ == (-160, 240)
    assert abs(np.subtract(*step.transform(images))).max() > 0.01
    for others in [[], [liver.replace(pixels=liver.pixels - 600)]]:
        assert step.fit([liver, *others]).window_ == (-1000, 400)
    mr = [image.replace(hounsfield=False) for image in images]
    assert_allclose(*step.fit_transform(mr), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "arguments", "width"),
    [
        ("vit_tiny_patch16_224", {"depth": 8}, 2 * 4 * 192),
        ("swin_tiny_patch4_window7_224", {"depths": [1, 1, 1, 1]}, 2 * (96 + 192 + 384)),
    ],
)
def test_other_kinds_of_network_from_a_folder(name, arguments, width, rng, tmp_path):
    step = skt.NetworkExtractor(saved(tmp_path, name, **arguments))
    found = step.fit_transform([rng.normal(size=(20, 45))])
    assert found.shape == (1, width) == (1, len(step.get_feature_names_out()))
    assert np.isfinite(found).all()


def test_a_model_file_holds_the_hash_and_refuses_other_weights(cohort, tmp_path):
    model = skt.make_deep_pipeline(model=saved(tmp_path / "net")).fit(cohort.X, cohort.target)
    path = skt.save_model(model, tmp_path / "model.skops")
    assert path.stat().st_size < 2_000_000
    X = cohort.X.iloc[:2]
    assert_allclose(skt.load_model(path).predict_proba(X), model.predict_proba(X))
    saved(tmp_path / "net")
    with pytest.raises(ModelFileError, match="not those that the model was fitted with"):
        skt.load_model(path)


def test_missing_weights_are_explained(tmp_path, monkeypatch):
    def offline(*arguments):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *arguments: None)
    (tmp_path / "pytorch_model.bin").write_bytes(b"")
    for model, message in [
        (RESNET, "Connect once"),
        ("resnet19", "neither"),
        (tmp_path, "not read"),
    ]:
        with pytest.raises(ModelFileError, match=message):
            skt.evaluate(skt.make_deep_pipeline(model=model), ["a.png"] * 20, [0, 1] * 10)


@pytest.mark.parametrize("outcome", ["value", "survival"])
def test_other_outcomes(outcome, cohort, rng):
    is_first = cohort.target == cohort.target[0]
    y = times = 1 + 5 * is_first + rng.random(len(cohort))
    if outcome == "survival":
        y = np.array([(True, time) for time in times], [("event", bool), ("time", float)])
    model = skt.make_deep_pipeline(outcome=outcome, model=RESNET).fit(cohort.X, y)
    rise = np.corrcoef(model.predict(cohort.X), times)[0, 1]
    assert (rise if outcome == "value" else -rise) > 0.8


def test_from_the_command_to_predictions(tmp_path):
    write_study(tmp_path)
    table, deep = str(tmp_path / "labels.csv"), ["--recipe", "deep", "--network", RESNET, "-q"]
    assert main(["study", table, "-o", str(tmp_path / "out"), *deep]) == 0
    assert f"{RESNET}, SHA-256" in (tmp_path / "out/report.html").read_text("utf-8")
    families = pd.read_csv(tmp_path / "out/coefficients.csv").family
    assert (families == "Network").sum() > 500
    scores = tmp_path / "scores.csv"
    assert main(["predict", str(tmp_path / "out/model.skops"), table, "-o", str(scores)]) == 0
    assert pd.read_csv(scores).score.notna().all()


@pytest.mark.filterwarnings("ignore::sktexture.exceptions.SktextureWarning")  # tables of noise
def test_scikit_learn_checks_all_pass(tmp_path):
    step = skt.NetworkExtractor(str(saved(tmp_path)))
    results = check_estimator(step, on_fail=None, on_skip=None)
    assert len(results) >= 40
    assert [one["check_name"] for one in results if one["status"] == "failed"] == []


def test_a_dark_picture_of_16_bits_is_shown_at_the_white_of_the_others(rng):
    bright, dark = (rng.integers(0, top, (32, 32, 3), np.uint16) for top in (60_000, 4_000))
    extractor = skt.NetworkExtractor(RESNET).fit([skt.Image(bright, channel_axis=-1)])
    as_read, stated = (skt.Image(dark, channel_axis=-1, white=white) for white in (None, 65535))
    assert_array_equal(*extractor.transform([as_read, stated]))
