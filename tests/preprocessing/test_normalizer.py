import numpy as np
import pytest
from helpers import apply, ball
from scipy.stats import zscore

import sktexture as skt
from sktexture.exceptions import SmallROIWarning


def head(rng, air, noise, shape=(60, 60)):
    """A simulated magnitude image, and where its tissue is."""
    body = np.pad(ball(*shape), air)
    signal = np.where(body, rng.normal(100, 15, body.shape), 0)
    return np.hypot(
        signal + rng.normal(0, noise, body.shape), rng.normal(0, noise, body.shape)
    ), body


@pytest.mark.parametrize("noise", [0, 2, 8])
@pytest.mark.parametrize(("air", "shape"), [(2, (60, 60)), (100, (60, 60)), (6, (9, 40, 40))])
@pytest.mark.parametrize("fill", [None, 0, -2000])
def test_the_background_does_not_count(rng, noise, air, shape, fill):
    pixels, body = head(rng, air, noise, shape)
    if fill is not None:
        pixels, body = np.pad(pixels, 9, constant_values=fill), np.pad(body, 9)
    scores = apply(skt.IntensityNormalizer(), pixels).pixels[body]
    assert (scores.mean(), scores.std()) == pytest.approx((0, 1), abs=0.04)


@pytest.mark.parametrize("reference", ["foreground", "roi", "image"])
def test_gain_and_offset_change_nothing_but_the_unit(rng, reference):
    image = skt.Image(*head(rng, 10, 3), 1, modality="MR", hounsfield=True)
    scaled = image.replace(pixels=image.pixels * 37 - 500)
    first, second = skt.IntensityNormalizer(reference).fit_transform([image, scaled])[:, 0]
    np.testing.assert_allclose(first.pixels, second.pixels, atol=1e-9)
    assert first.hounsfield is False


def test_a_dark_lesion_is_tissue_and_stays_dark(rng):
    pixels, body = head(rng, 10, 1)
    pixels[35:45, 35:45] = 1
    scores = apply(skt.IntensityNormalizer(), pixels).pixels
    np.testing.assert_allclose(scores[body], zscore(pixels[body]), atol=0.02)


@pytest.mark.parametrize("reference", ["foreground", "roi", "image"])
def test_a_crop_of_tissue_gets_plain_z_scores(rng, reference):
    pixels, padding, mask = rng.normal(100, 10, (40, 40)), ~ball(40, 40), np.eye(40, dtype=bool)
    pixels[padding], pixels[20, 3] = 1e6, np.nan
    counted = ~padding & np.isfinite(pixels) & (mask | (reference != "roi"))
    result = apply(skt.IntensityNormalizer(reference), skt.Image(pixels, mask, padding=padding))
    np.testing.assert_allclose(result.pixels[counted], zscore(pixels[counted]))


@pytest.mark.parametrize("shape", [(1, 1), (7, 9), (1, 5, 5)])
@pytest.mark.parametrize("value", [0, 0.1])
def test_a_flat_image_becomes_zero(shape, value):
    with pytest.warns(SmallROIWarning, match="flat"):
        result = apply(skt.IntensityNormalizer(), skt.Image(np.full(shape, value)))
    np.testing.assert_allclose(result.pixels, 0, atol=1e-15)
