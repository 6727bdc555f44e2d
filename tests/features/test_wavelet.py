import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import pywt
from helpers import ball, features
from scipy import ndimage

from sktexture import Image, WaveletEnergyExtractor
from sktexture.exceptions import SmallROIWarning
from sktexture.kernels.filters.filling import mirror_outside
from sktexture.kernels.texture.decomposition import band_codes, decompose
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


@pytest.mark.filterwarnings("ignore::sktexture.exceptions.SmallROIWarning")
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


@pytest.mark.filterwarnings("ignore::sktexture.exceptions.SmallROIWarning")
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


@pytest.mark.filterwarnings("ignore:Level value of")
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("wavelet", ["haar", "db3", "bior2.4", "coif5"])
@pytest.mark.parametrize("shape", [(5, 38), (33, 6), (6, 7, 9)])
def test_the_transform_equals_pywavelets(shape, wavelet, mode, rng):
    signal = rng.normal(size=shape)
    approximation, *levels = pywt.wavedecn(signal, wavelet, mode, 2)
    expected = [level[code] for level in levels[::-1] for code in band_codes(len(shape))]
    found = decompose(signal, np.array(pywt.Wavelet(wavelet).filter_bank[:2]), mode, 2)
    for own, band in zip(found, [*expected, approximation], strict=True):
        np.testing.assert_allclose(own, band.ravel(), atol=1e-9 * np.abs(approximation).max())


@pytest.mark.parametrize(("side", "blur"), [(16, 1.5), (32, 1.5), (32, 3), (64, 3), (112, 3)])
@pytest.mark.parametrize("is_round", [True, False])
def test_smooth_texture_has_one_energy_in_rois_of_any_size(side, blur, is_round, rng):
    field = ndimage.gaussian_filter(rng.normal(size=(640, 640)), blur, mode="wrap")
    n_levels = pywt.dwt_max_level(side, "db4")
    levels = pywt.wavedec2(field, "db4", "periodization", n_levels)[:0:-1]
    mask = ball(side, side) if is_round else None
    rois = [
        Image(field[r : r + side, c : c + side], mask) for r, c in rng.integers(0, 528, (60, 2))
    ]
    found = np.median(WaveletEnergyExtractor(n_levels=n_levels).fit_transform(rois), axis=0)
    ratios = found / [np.mean(band**2) for level in levels for band in level]
    factor = 1.5 if is_round else 2.5  # less of a square lies far from its border
    assert 1 / factor < ratios.min() <= ratios.max() < factor


@pytest.mark.parametrize("name", ["mr_pelvis", "ct_abdomen_1"])
def test_discs_on_real_slices_have_the_slices_own_energy(name, data):
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/wavelet_roi_size.py"))
    rows = benchmark["ratios"](data / f"denoise_slices/{name}.dcm", sides=(16, 32, 112))
    table = pd.DataFrame(rows)
    assert table.groupby(["side", "level"]).ratio.median().between(2 / 3, 3 / 2).all()
    assert table.query("level == 1").ratio.between(2 / 3, 3 / 2).all()


@pytest.mark.parametrize(
    "mask", [np.eye(1), np.eye(150), ball(150, 150) & ~np.pad(ball(140, 140), 5)]
)
def test_tiny_and_thin_rois_are_finite_and_marked(mask, rng):
    with pytest.warns(SmallROIWarning, match="supports [012] level"):
        found = WaveletEnergyExtractor().fit_transform([Image(rng.random(mask.shape), mask)])
    assert np.isfinite(found).all()


@pytest.mark.parametrize("axis", [1, 2])
def test_a_volume_is_cut_in_its_acquired_slices(axis, rng):
    stack = Image(rng.normal(size=(5, 30, 36)), ball(5, 30, 36), (4, 1, 1))
    spacing = np.where(np.arange(3) == axis, 4, 1)
    turned = Image(*(np.moveaxis(a, 0, axis) for a in (stack.pixels, stack.mask)), spacing)
    np.testing.assert_allclose(*WaveletEnergyExtractor(n_levels=1).fit_transform([stack, turned]))


@pytest.mark.parametrize("shape", [(40,), (1, 30), (23, 31), (9, 12, 10), (6, 1, 8)])
@pytest.mark.parametrize("share", [0.02, 0.3, 0.9])
def test_the_fill_mirrors_through_the_pixel_that_scipy_finds_nearest(shape, share):
    inside = np.random.default_rng(0).random(shape) < share
    inside.flat[inside.size // 3] = True
    pixels = np.arange(inside.size).reshape(shape)
    nearest = ndimage.distance_transform_edt(~inside, return_indices=True)[1]
    opposite = 2 * nearest - np.indices(shape)
    lands_inside = ndimage.map_coordinates(inside.astype(int), opposite, order=0) > 0
    expected = pixels[tuple(np.where(lands_inside, opposite, nearest))]
    np.testing.assert_array_equal(mirror_outside(pixels, inside), expected)
