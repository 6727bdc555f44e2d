import numpy as np
import pytest
import pywt
from helpers import ball, features
from scipy import ndimage

from sktexture import Image, WaveletEnergyExtractor
from sktexture.exceptions import SmallROIWarning
from sktexture.kernels.filters.filling import mirror_outside
from sktexture.kernels.texture.wavelet import MODES


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("wavelet", ["db4", "sym4"])
def test_uniform_equals_pywavelets(wavelet, mode, head_ct):
    pixels = head_ct.pixels[150:281, 150:300].astype(float)
    approximation, *details = pywt.wavedec2(pixels, wavelet, mode, 4)
    bands = [band for level in details[::-1] for band in level] + [approximation]
    expected = [f(band) for f in (lambda b: np.mean(b**2), np.mean, np.var) for band in bands]
    extractor = WaveletEnergyExtractor(
        wavelet, statistics="all", approximation=True, weighting="uniform", mode=mode
    )
    np.testing.assert_allclose(extractor.fit_transform([pixels])[0], expected, 1e-9, 1e-8)


def test_horizontal_stripes_are_h1():
    found = features(WaveletEnergyExtractor("haar", n_levels=2), np.indices((16, 16))[0] % 2)
    assert {name for name, energy in found.items() if energy > 1e-20} == {"wavelet_energy_H1"}


@pytest.mark.parametrize("side", [40, 64, 160])
def test_coverage_recovers_white_noise_in_a_disc_of_any_size(side, rng):
    discs = [Image(rng.normal(1000, 10, (side, side)), ball(side, side)) for _ in range(40)]
    per_level = WaveletEnergyExtractor().fit_transform(discs).reshape(-1, 4, 3).mean(axis=(0, 2))
    np.testing.assert_allclose(per_level[:3], 100, rtol=0.15)
    assert per_level[3] == pytest.approx(100, rel=0.4)


def test_mirror_fill_by_hand():
    inside = np.array([[0, 0, 0, 1, 1, 0, 0]], bool)
    assert mirror_outside(np.arange(7)[None], inside).tolist() == [[3, 3, 4, 3, 4, 3, 4]]
    holes = ndimage.binary_erosion(ball(9, 10, 11))
    assert mirror_outside(holes, holes).all()


def test_a_constant_has_no_energy():
    assert WaveletEnergyExtractor().fit_transform([np.full((20, 20), 3e3, "f4")]).max() < 1e-20


def test_small_rois_get_one_warning(rng):
    with pytest.warns(SmallROIWarning, match="side of 112.*16 x 16 supports 1 level") as caught:
        WaveletEnergyExtractor().fit_transform(rng.random((3, 16, 16)))
    assert len(caught) == 1


def test_three_dimensions_equal_pywavelets(rng):
    volume = rng.normal(size=(17, 20, 23))
    levels = pywt.wavedecn(volume, "db2", level=2)[:0:-1]
    extractor = WaveletEnergyExtractor("db2", n_levels=2, weighting="uniform", dimensions=3)
    expected = {
        f"wavelet_energy_{code.replace('a', 'L').replace('d', 'H')}{k}": np.mean(band**2)
        for k, bands in enumerate(levels, 1)
        for code, band in bands.items()
    }
    assert features(extractor, volume) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_coverage_recovers_white_noise_in_a_ball(dimensions, rng):
    image = Image(rng.normal(1000, 10, (48, 48, 48)), ball(48, 48, 48))
    energies = WaveletEnergyExtractor(n_levels=2, dimensions=dimensions).fit_transform([image])
    np.testing.assert_allclose(energies, 100, rtol=0.15)
