import numpy as np
import pytest
from helpers import ball, features, masked_images
from hypothesis import given
from scipy import stats

from sktexture import HistogramStats, Image


def test_equals_scipy_on_real_ct(head_ct):
    image = Image(head_ct.pixels[200:280, 80:180].astype(np.int16), ball(80, 100))
    values = image.pixels[image.mask].astype(float)
    bins = np.minimum(np.floor(256 * (values - values.min()) / np.ptp(values)), 255)
    shares = np.unique(bins, return_counts=True)[1] / values.size
    expected = [
        values.mean(),
        values.std(),
        stats.skew(values),
        (shares**2).sum(),
        stats.entropy(shares, base=2),
        1 - 1 / (1 + values.var() / np.ptp(values) ** 2),
    ]
    np.testing.assert_allclose(HistogramStats().fit_transform([image])[0], expected, rtol=1e-9)


def test_smoothness_matches_the_lung_papers_table():
    pixels = [[127.5 - 99.43, 127.5 + 99.43]]
    found = features(HistogramStats(intensity_range=(0, 255)), pixels)
    assert found["hist_smoothness"] == pytest.approx(0.1326, abs=1e-3)


def test_flat_roi():
    assert HistogramStats().fit_transform([np.full((7, 9), 0.1)]).tolist() == [[0.1, 0, 0, 1, 0, 0]]


def test_bins_start_at_the_low_end_and_clip():
    pixels = [[-50, 1, 3.9, 4, 7, 99]]  # bins [1, 4), [4, 7), [7, 10)
    found = features(HistogramStats(bin_width=3, intensity_range=(1, 9)), pixels)
    assert found["hist_energy"] == pytest.approx((9 + 1 + 4) / 36)


@given(masked_images())
def test_binned_features_ignore_scale_and_shift(image):
    extractor = HistogramStats(["skewness", "energy", "entropy", "smoothness"])
    rows = extractor.fit_transform([image, image.replace(pixels=image.pixels * 4 - 1000)])
    np.testing.assert_allclose(rows[0], rows[1], atol=1e-9)
