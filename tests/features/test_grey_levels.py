import numpy as np
import pytest
from helpers import features
from hypothesis import given
from hypothesis import strategies as st

import sktexture as skt
from sktexture import HistogramStats, IBSIExtractor, Image
from sktexture.exceptions import SktextureWarning, UnitError

BINNED = ["ih", "ivh", "cm"]


@given(
    st.sampled_from([0.1, 0.01, 0.3, 0.7, 2.5e-6]),
    st.integers(-300, 300),
    st.sampled_from(["f8", "f4"]),
    st.booleans(),
)
def test_values_on_bin_edges_are_binned_like_whole_numbers(step, start, dtype, by_width):
    whole = np.random.default_rng(0).permutation(np.arange(99) % 33).reshape(9, 11) + start

    def row(pixels, width):
        bins = {"bin_width": width, "ivh_bin_width": width} if by_width else {"ivh_levels": 16}
        found = features(IBSIExtractor(BINNED, **bins), pixels)
        return {name: value for name, value in found.items() if "_i10" not in name != "ivh_i90"}

    pixels = (whole * step).astype(dtype)
    assert row(pixels, step) == row(pixels.astype(float), step) == row(whole, 1)


def test_a_value_just_below_an_edge_stays_below_it():
    extractor = HistogramStats(["level_mean"], bin_width=0.1, intensity_range=(0, 1))
    assert extractor.fit_transform([[[0, 0.3]], [[0, 0.3 - 1e-9]]]).tolist() == [[2.5], [2]]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("value", [0.3, -1000.1])
def test_an_roi_that_is_flat_up_to_rounding_is_flat(value, dtype, rng):
    flat = np.full((16, 16), value, dtype)
    rough = np.where(rng.random(flat.shape) < 0.3, np.nextafter(flat, 0), flat)
    wavelet = skt.WaveletEnergyExtractor(n_levels=1, intensity_range="roi")
    for extractor in (IBSIExtractor(), HistogramStats(), wavelet):
        np.testing.assert_array_equal(*extractor.fit_transform([flat, rough]))


def test_faint_texture_on_a_large_offset_is_not_flat(rng):
    whole = rng.integers(0, 5, (8, 8))
    rows = skt.GLCMExtractor().fit_transform([whole, whole + 1e7, 1 + whole * 1e-9])
    np.testing.assert_allclose(rows[1:], rows[[0, 0]])


def test_a_flat_roi_has_the_last_level():
    assert features(IBSIExtractor("ih", levels=8), np.full((3, 3), -2.5))["ih_mean"] == 8


@pytest.mark.parametrize("bins", [{"bin_width": 0.25, "ivh_bin_width": 0.1}, {"levels": 8}])
def test_the_rois_extreme_stands_for_an_infinite_end(bins, rng):
    uptake = rng.uniform(1, 6, (6, 6))

    def row(*ends):
        return features(IBSIExtractor(BINNED, intensity_range=ends, **bins), uptake)

    assert row(0, np.inf) == row(0, uptake.max()) != row(uptake.min(), uptake.max())
    assert row(-np.inf, 9) == row(uptake.min(), 9)


@pytest.mark.parametrize("ends", [(1, 1), (np.inf, np.inf), (0, np.nan), (3, -np.inf)])
def test_empty_ranges_are_refused(ends):
    with pytest.raises(ValueError, match="low < high"):
        HistogramStats(intensity_range=ends).fit([np.eye(2)])


@pytest.mark.parametrize(("modality", "levels"), [("MR", 1000), ("CT", None), (None, None)])
def test_whole_numbers_in_arbitrary_units_get_1000_levels(modality, levels, rng):
    image = Image(rng.integers(0, 300, (6, 6)), modality=modality)
    assert skt.IVHExtractor().fit([image]).ivh_levels_ == levels


def learned_range(images, how="fit"):
    return HistogramStats(intensity_range=how).fit(images).intensity_range_


def test_a_learned_range_ignores_odd_pixels_and_cases(rng):
    scans = rng.normal(size=(20, 32, 32))
    scans[7, 9, :2] = extremes = (-4.5, 4.5)
    assert learned_range(scans) == extremes
    scans[:, 0, 0], scans[:5, 0, 1] = 3000, -3000
    scans[1] *= 100
    assert learned_range(scans) == learned_range(scans[7:8]) == extremes


def test_a_case_far_from_the_learned_range_is_refused_by_name(rng):
    scans = [Image(rng.normal(1000 * (k == 3), 1, (8, 8)), name=f"scan {k}") for k in range(12)]
    with pytest.raises(UnitError, match="scan 3"):
        HistogramStats(intensity_range="fit").fit_transform(scans)


def test_8bit_is_0_to_255_only_for_8_bit_images(rng):
    pictures = rng.integers(90, 140, (3, 8, 8))
    for same in (pictures.astype("u1"), pictures.astype(float)):
        assert learned_range(same, "8bit") == (0, 255)
    in_hounsfield = [Image(picture, hounsfield=True) for picture in pictures]
    for other in (in_hounsfield, pictures * 9, pictures / 255):
        assert learned_range(other, "8bit") == learned_range(other)


def test_one_odd_case_changes_no_column_and_is_named(rng):
    planes = [Image(rng.integers(0, 9, (6, 6)), spacing=1) for _ in range(4)]
    volumes = [Image(rng.integers(0, 9, (6, 6, 6)), spacing=1) for _ in range(4)]
    fractional = Image(rng.random((6, 6)), spacing=1)
    for cohort, odd in [(planes, volumes[0]), (volumes, planes[0]), (planes, fractional)]:
        with pytest.warns(SktextureWarning, match="Only some.*1 of 5.*stray"):
            mixed = IBSIExtractor().fit([*cohort, odd.replace(name="stray")])
        alone = IBSIExtractor().fit(cohort)
        assert (mixed.feature_names(), mixed.ivh_levels_) == (alone.feature_names(), None)
