"""The filters against SciPy, PyWavelets and IBSI 2, and their promises about the ROI."""

import importlib.util
import itertools
import pickle
from pathlib import Path

import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import sktexture as skt
from sktexture.exceptions import ImageError, SizeLimitError
from sktexture.filters.base import ImageFilter
from sktexture.kernels.filters.separable import convolve, make_bank

MODES = {"mirror": "reflect", "nearest": "nearest", "periodic": "wrap", "zero": "constant"}
LOCAL = [
    skt.MeanFilter(5),
    skt.LoGFilter(1.2),
    skt.GradientFilter(),
    skt.LawsFilter("E5L3", pooling="max", energy=2),
    skt.WaveletFilter("db2", "HL", level=2),
    skt.GaborFilter(1, 3, pooling="mean"),
]
ALL = [*LOCAL, skt.SimoncelliFilter(), skt.LoGFilter(riesz=(1, 1))]
every_filter = pytest.mark.parametrize("step", ALL, ids=repr)


def response(step, image):
    return clone(step).fit_transform([image])[0, 0].pixels


def small_roi(rng, shape=(90, 100), corner=(40, 3)):
    mask = np.zeros(shape, bool)
    mask[tuple(slice(start, start + 6) for start in corner)] = True
    return skt.Image(rng.normal(100, 20, shape), mask)


@given(
    shape=st.tuples(*[st.integers(1, 9)] * 3),
    radii=st.tuples(*[st.integers(0, 4)] * 3),
    border=st.sampled_from(list(MODES)),
    seed=st.integers(0, 99),
)
def test_any_box_of_a_convolution_equals_scipy(shape, radii, border, seed):
    rng = np.random.default_rng(seed)
    expected = volume = rng.normal(size=shape)
    rows = [rng.normal(size=2 * radius + 1) for radius in radii]
    for axis, row in enumerate(rows):
        expected = ndimage.convolve1d(expected, row, axis, mode=MODES[border])
    box = tuple(slice(*sorted(rng.choice(side + 1, 2, replace=False).tolist())) for side in shape)
    found = convolve(volume, make_bank([rows]), box, border)
    np.testing.assert_allclose(found, expected[box], atol=1e-10)


@pytest.mark.parametrize("shape", [(70, 50), (9, 12, 14)])
def test_mean_and_gaussians_equal_scipy(shape, rng):
    pixels = rng.normal(size=shape)
    for step, expected, tolerance in [
        (skt.MeanFilter(5), ndimage.uniform_filter(pixels, 5), 1e-12),
        (skt.GradientFilter(1.5), ndimage.gaussian_gradient_magnitude(pixels, 1.5), 1e-12),
        (
            skt.GradientFilter(axis="x"),
            ndimage.gaussian_filter(pixels, 1, [0, 0, 1][-len(shape) :]),
            1e-12,
        ),
        (skt.LoGFilter(1.5), ndimage.gaussian_laplace(pixels, 1.5), 3e-4),  # ours sums to zero
    ]:
        np.testing.assert_allclose(response(step, pixels), expected, atol=tolerance)


def test_log_is_in_millimetres_even_across_thick_slices():
    z, y, x = np.indices((9, 31, 31)) * np.array([5, 0.5, 0.5])[:, None, None, None]
    bowl = skt.Image(1000 + x**2 + y**2 + z**2, spacing=(5, 0.5, 0.5))
    assert response(skt.LoGFilter(1, normalize=True), bowl)[4, 15, 15] == pytest.approx(6, rel=0.01)


@pytest.mark.parametrize("level", [1, 2])
def test_wavelet_bands_equal_pywavelets_up_to_a_shift(level, rng):
    pixels = rng.normal(size=(16, 20))
    expected = pywt.swtn(pixels, "db3", level)[0]["ad"]
    found = response(skt.WaveletFilter("db3", "HL", level=level, border="periodic"), pixels)
    shifts = itertools.product(range(-2, 3), repeat=2)
    assert any(np.allclose(np.roll(found, shift, (0, 1)), expected) for shift in shifts)


@pytest.mark.parametrize("pooling", ["mean", "max"])
@pytest.mark.parametrize("step", [skt.LawsFilter("E5L3"), skt.WaveletFilter("db2", "HL")], ids=repr)
def test_pooling_equals_turning_the_image(step, pooling, rng):
    pixels = rng.normal(size=(14, 17))
    turns = [np.rot90(response(step, np.rot90(pixels, k)), -k) for k in range(4)]
    found = response(clone(step).set_params(pooling=pooling), pixels)
    np.testing.assert_allclose(found, getattr(np, pooling)(turns, axis=0), atol=1e-12)


@pytest.mark.parametrize("border", MODES)
def test_gabor_equals_direct_convolution(border, rng):
    pixels = rng.normal(50, 10, (30, 34))
    y, x = np.mgrid[-12:13, -12:13]
    u, v = (x * 3**0.5 + y) / 2, (y * 3**0.5 - x) / 2
    kernel = np.exp(-(u**2 + 2.25 * v**2) / 8 + 2j * np.pi * u / 5)
    expected = np.abs(ndimage.convolve(pixels + 0j, kernel, mode=MODES[border]))
    found = response(skt.GaborFilter(2, 5, gamma=1.5, angle=30, border=border), pixels)
    np.testing.assert_allclose(found, expected, atol=2e-3)


@every_filter
@pytest.mark.parametrize("border", ["mirror", "periodic"])
@pytest.mark.parametrize("has_gaps", [False, True])
def test_the_roi_and_chains_equal_filtering_everything(step, border, has_gaps, rng):
    image, step = small_roi(rng), clone(step).set_params(border=border)
    if has_gaps:
        image = image.replace(padding=(rng.random(image.mask.shape) < 0.6) & ~image.mask)
    stats = skt.HistogramStats(["mean", "std", "skewness"])
    for chain in ([step], [step, skt.MeanFilter(7), skt.LoGFilter()]):
        whole = image.replace(mask=None)
        for own in chain:
            whole = own.fit([whole]).apply(whole)
        expected = stats.fit_transform([whole.replace(mask=image.mask)])
        joined = skt.FilteredFeatures([make_pipeline(*chain)], stats, original=False)
        for model in (make_pipeline(*chain, stats), joined):
            np.testing.assert_allclose(model.fit_transform([image]), expected, 1e-5, 1e-5)
        lazy = pickle.loads(pickle.dumps(make_pipeline(*chain).fit_transform([image])[0, 0]))
        np.testing.assert_array_equal(lazy.pixels, whole.pixels)


def test_only_the_roi_and_its_reach_are_filtered(rng, monkeypatch):
    sizes, respond = [], ImageFilter.respond
    monkeypatch.setattr(
        ImageFilter, "respond", lambda *args: sizes.append(args[1].size) or respond(*args)
    )
    image = small_roi(rng, (400, 400))
    make_pipeline(skt.LoGFilter(), skt.MeanFilter(), skt.GLCMExtractor()).fit_transform([image])
    skt.FilteredFeatures().fit_transform([image])
    assert 0 < max(sizes) <= 38**2


@every_filter
def test_gaps_act_as_the_border(step, rng):
    pixels = rng.normal(size=(20, 24))
    inside = np.pad(np.ones(pixels.shape, bool), 9)
    with_nan = skt.Image(np.pad(pixels, 9, constant_values=np.nan), inside)
    padded = skt.Image(np.pad(pixels, 9, constant_values=-3024), padding=~inside)
    found = response(step, with_nan)
    np.testing.assert_array_equal(np.isnan(found), ~inside)
    np.testing.assert_array_equal(found[inside], response(step, padded)[inside])
    if step in LOCAL:
        np.testing.assert_allclose(found[inside], response(step, pixels).ravel(), atol=1e-5)


@every_filter
@pytest.mark.parametrize("shape", [(21, 37), (1, 1), (1, 6, 7), (4, 9, 11)])
def test_a_flat_image_stays_exactly_flat(step, shape):
    found = response(step, skt.Image(np.full(shape, 1234.567)))
    assert found.shape == shape
    assert np.ptp(found) == 0


@pytest.mark.parametrize("step", [skt.LoGFilter(slicewise=True), *LOCAL[3:]], ids=repr)
def test_slicewise_filters_follow_the_acquired_plane(step, rng):
    geometry = skt.Geometry((0, 0, 0), ((0, 0, 1), (0, 1, 0), (1, 0, 0)))
    image = small_roi(rng, (50, 8, 60), (5, 1, 30))
    coronal = image.replace(spacing=(1, 4, 1), geometry=geometry)
    upright = coronal.slices_first()
    expected = np.array([response(step, upright.take_slice(k).load()) for k in range(1, 7)])
    features = skt.FilteredFeatures([step], skt.HistogramStats("std"), original=False)
    assert features.fit_transform([coronal]) == pytest.approx(
        expected[upright.mask[1:7]].std(), 1e-5
    )


def test_the_unit_of_lengths_is_recorded_and_enforced(rng):
    pixels = rng.normal(size=(20, 20))
    step = skt.LoGFilter(1).fit([skt.Image(pixels, spacing=0.5, hounsfield=True)])
    assert step.length_unit_ == "mm"
    result = step.transform([skt.Image(pixels, spacing=0.5, hounsfield=True)])[0, 0]
    np.testing.assert_allclose(result.pixels, response(skt.LoGFilter(2), pixels))
    assert result.hounsfield is False
    with pytest.raises(ImageError, match="image 0: it has no pixel spacing"):
        step.transform([pixels])
    with pytest.raises(SizeLimitError, match="radius"):
        step.transform([skt.Image(pixels, spacing=1e-6)])
    with pytest.raises(ImageError, match="is for volumes"):
        response(skt.LawsFilter("L5E5E5"), pixels)


def test_ibsi_2(data):
    path = Path(__file__).parents[2] / "benchmarks/ibsi2_reference.py"
    spec = importlib.util.spec_from_file_location("ibsi2_reference", path)
    spec.loader.exec_module(reference := importlib.util.module_from_spec(spec))
    assert reference.check_maps(data)["match"].sum() == 33
    values = reference.check_values(data)
    assert len(values) == 323
    missed = values[~values["match"]]  # a quotient by nearly zero, which feels the border
    assert set(missed["filter_id"] + missed["feature_tag"]) <= {"8.Astat_qcod"}
    assert reference.check_values(data, periodic={"8.A"})["match"].all()
