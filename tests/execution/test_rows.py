import shutil

import numpy as np
import pytest
from helpers import ball

import sktexture as skt
from sktexture.exceptions import ImageError, UndefinedFeatureWarning
from sktexture.execution import rows
from sktexture.execution.content import content_key
from sktexture.image.geometry import DrawnMask


@pytest.fixture
def measured(monkeypatch):
    """List the first ROI value of each image whose histogram is computed."""
    seen, measure = [], skt.HistogramStats.measure
    monkeypatch.setattr(
        skt.HistogramStats,
        "measure",
        lambda step, region: seen.append(region.values[0]) or measure(step, region),
    )
    return seen


def test_loaded_images_share_an_entry_that_a_new_process_finds(measured, tmp_path, rng):
    X, step = list(rng.random((20, 6, 6))), skt.HistogramStats(memory=tmp_path / "cache")
    expected = skt.HistogramStats().fit_transform(X)
    measured.clear()
    step.fit_transform(X[:12])[:] = 0  # the result is the caller's own
    assert len(list(tmp_path.rglob("*.entry"))) == 1
    rows._read_so_far.cache_clear()
    np.testing.assert_array_equal(step.transform(X[9:14]), expected[9:14])
    np.testing.assert_array_equal(step.transform(X[::-1] * 2), np.vstack([expected[::-1]] * 2))
    assert sorted(measured) == sorted(image[0, 0] for image in X)
    shutil.rmtree(tmp_path / "cache")
    step.transform(X[:1])
    assert len(measured) == 21


def test_a_damaged_bundle_is_made_again(tmp_path, rng):
    X, step = rng.random((9, 6, 6)), skt.HistogramStats(memory=tmp_path)
    expected = step.fit_transform(X)
    (entry,) = tmp_path.rglob("*.entry")
    entry.write_bytes(entry.read_bytes().replace(expected[0].tobytes(), bytes(48)) + b"!")
    rows._read_so_far.cache_clear()
    np.testing.assert_array_equal(step.transform(X), expected)


def test_an_error_names_its_case_and_keeps_the_work_before_it(measured, tmp_path, rng):
    X, step = list(rng.random((12, 6, 6))), skt.HistogramStats(memory=tmp_path)
    step.fit_transform(X[:2])
    with pytest.raises(ImageError, match="image 12: the ROI holds NaN"):
        step.transform([*X, np.full((2, 2), np.nan)])
    step.transform(X)
    assert len(measured) == 12


def test_a_bundle_keeps_its_warnings(tmp_path):
    for _ in range(2):
        with pytest.warns(UndefinedFeatureWarning, match="In 9 of 9 images"):
            skt.GLCMExtractor(memory=tmp_path).fit_transform(np.arange(9).reshape(9, 1, 1))


@pytest.mark.parametrize(
    "step",
    [
        skt.HistogramStats(),
        skt.LocalIntensityExtractor(),
        skt.MultiscaleExtractor(),
        skt.FunctionExtractor(lambda image: {"all": image.pixels.sum()}),
    ],
    ids=lambda step: type(step).__name__,
)
def test_the_key_holds_every_pixel_that_a_step_reads(step, tmp_path, rng):
    pixels, mask = rng.random((40, 40, 40)), np.pad(ball(8, 8, 8), 16)
    images = [skt.Image(pixels, mask, 1), skt.Image(pixels, np.roll(mask, 5, 0), 1)]
    step.set_params(memory=tmp_path).fit_transform(images)
    for place in [(20, 20, 20), (20, 20, 25), (0, 0, 0)]:
        pixels[place] += 0.5
        cached = step.set_params(memory=tmp_path).transform(images)
        np.testing.assert_array_equal(cached, step.set_params(memory=None).transform(images))


def test_pixels_far_from_the_roi_are_not_hashed(measured, tmp_path, rng):
    pixels, step = rng.random((200, 200)), skt.HistogramStats(memory=tmp_path)
    X = [skt.Image(pixels, np.pad(ball(8, 8), 96))]
    step.fit_transform(X)
    pixels[0, 0] = 5
    step.transform(X)
    assert len(measured) == 1


def test_the_same_values_in_a_box_of_another_shape_are_other_work(tmp_path, rng):
    values = rng.integers(1, 99, 24)
    X = [np.pad(values.reshape(n, -1), [(0, 200 - n), (0, 200 - 24 // n)]) for n in (4, 6)]
    found = skt.GLCMExtractor(memory=tmp_path).fit_transform([skt.Image(x, x > 0) for x in X])
    assert (found[0] != found[1]).any()


def test_the_key_holds_every_pixel_of_a_mask_on_its_own_grid():
    def key(inside):
        drawn = DrawnMask(inside, (0, 0), inside.shape, ((0, 1, 0), (1, 0, 0)), (0, 0, 0))
        return content_key(skt.Image(np.zeros((4, 4)), drawn_mask=drawn))

    holed = np.ones((40, 40), bool)  # too large for NumPy to print whole
    holed[20, 20] = False
    assert key(holed) == key(holed.copy()) != key(np.ones_like(holed))
