import numpy as np
import pandas as pd
import pytest
from helpers import ball, masked_images
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, stats
from skimage.feature import graycomatrix, graycoprops

import sktexture as skt
from sktexture.exceptions import UndefinedFeatureWarning


def row(image, **params):
    extractor = skt.MultiscaleExtractor(**params).set_output(transform="pandas")
    return extractor.fit_transform([image]).iloc[0]


def lesion(rng, *shape, spacing=None, margin=14):
    mask = np.pad(ball(*shape), margin)
    return skt.Image(50 * ndimage.gaussian_filter(rng.normal(size=mask.shape), 1), mask, spacing)


@pytest.mark.parametrize("shape", [(30, 36), (12, 14, 16)])
def test_the_responses_equal_scipy(rng, shape):
    image = lesion(rng, *shape, spacing=0.6)
    standard, found = image.pixels / image.pixels[image.mask].std(), row(image)
    gradient = 2 * ndimage.gaussian_gradient_magnitude(standard, 2, truncate=3)
    inside = gradient[image.mask]
    assert found["gradient_2_hist_mean"] == pytest.approx(inside.mean())
    assert found["gradient_2_hist_skewness"] == pytest.approx(stats.skew(inside))
    assert found["gradient_2_hist_p90"] == pytest.approx(np.quantile(inside, 0.9, method="nearest"))
    laplacian = 4 * ndimage.gaussian_laplace(standard, 2, truncate=3)[image.mask]
    assert found["log_2_hist_std"] == pytest.approx(laplacian.std(), rel=0.03)
    cross = ndimage.generate_binary_structure(2, 1).reshape((1,) * (len(shape) - 2) + (3, 3))
    edge = image.mask & ~ndimage.binary_erosion(image.mask, cross)
    assert found["gradient_2_edge_strength"] == pytest.approx(gradient[edge].mean())
    assert found["size_log"] == pytest.approx(np.log(inside.size * 0.6 ** len(shape)), abs=1e-5)


def test_cooccurrence_of_a_response_equals_scikit_image(rng):
    pixels = ndimage.gaussian_filter(rng.normal(size=(40, 40)), (2, 0.7))
    response = ndimage.gaussian_gradient_magnitude(pixels, 1, truncate=3)
    low, high = np.quantile(response, [0.01, 0.99], method="nearest")
    levels = (32 * (response - low) / (high - low)).clip(0, 31).astype("u1")
    matrices = graycomatrix(levels, [1], [0, np.pi / 2], 32, symmetric=True, normed=True)
    found = row(pixels)
    for name in ("contrast", "correlation"):
        own = found[[f"gradient_1_glcm_{name}_x", f"gradient_1_glcm_{name}_y"]]
        np.testing.assert_allclose(own, graycoprops(matrices, name)[0])
    assert found["gradient_1_direction_ratio"] < -1


def test_slanted_stripes_are_coherent_and_favour_no_axis():
    found = row(np.sin(np.indices((80, 80)).sum(axis=0) / 2))
    assert found["gradient_1_direction_coherence"] > 0.9
    assert found["gradient_1_direction_ratio"] == pytest.approx(0, abs=1e-6)


def test_only_statistics_follow_the_unit(rng):
    image = lesion(rng, 24, 30)
    whole = image.replace(pixels=image.pixels.round())
    expected = row(whole).filter(regex="^(?!stat_)")
    rescaled = row(whole.replace(pixels=(whole.pixels * 0.37 - 20).astype("f4")))
    np.testing.assert_allclose(rescaled[expected.index], expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("place", [(30, 30), (13, 30)], ids=["inside", "beside"])
def test_one_metal_pixel_moves_a_case_less_than_cases_differ(rng, place):
    images = [lesion(rng, 32, 32) for _ in range(12)]
    pixels = images[0].pixels.copy()
    pixels[place] = 3071
    table = skt.MultiscaleExtractor().fit_transform([images[0].replace(pixels=pixels), *images])
    moved = abs(table[0] - table[1]) > table[1:].std(axis=0) + 1e-9
    assert moved.mean() < 0.05


def test_rounding_is_no_texture(rng):
    flat = np.full((20, 20), 0.3)
    np.testing.assert_allclose(row(flat + rng.integers(0, 3, flat.shape) * 2**-54), row(flat))
    ramp = skt.Image(np.indices((50, 50))[1] * 0.1, np.pad(ball(20, 20), 15))
    np.testing.assert_array_equal(row(ramp)[["log_1_hist_kurtosis", "log_1_glcm_entropy_x"]], 0)


def test_thick_slices_are_not_linked_whatever_the_axis(rng):
    image = lesion(rng, 4, 20, 24, spacing=(5, 1, 1), margin=2)
    expected = row(image)
    assert "cm_contrast_2_5D_avg" in expected
    pd.testing.assert_series_equal(row(image.turned([1, 2, 0], [1, 1, 1])), expected)
    shuffled = row(image.map_arrays(lambda array: array[[0, 1, 4, 2, 5, 3, 6, 7]]))
    texture = expected.filter(regex="^(?!shape_)")
    np.testing.assert_allclose(shuffled[texture.index], texture, atol=1e-8)


def test_thin_slices_are_linked(rng):
    layers = rng.normal(size=(16, 1, 1)) + rng.normal(size=(16, 16, 16)) / 10
    found = row(skt.Image(layers, spacing=1))
    assert found["glcm_contrast_z"] > 10 * found["glcm_contrast_x"]
    assert not found.index.str.contains("shape_|edge_").any()


def test_the_settler_keeps_all_that_the_filters_reach(rng):
    images = [lesion(rng, 20, 20, spacing=2.3, margin=40)]
    steps = skt.make_texture_pipeline(spacing=3)[:2]
    cropped = steps.fit_transform(images)
    whole = steps.set_params(settle__margin=None).fit_transform(images)
    pd.testing.assert_frame_equal(cropped, whole)


@pytest.mark.parametrize("shape", [(1, 5), (2, 2), (1, 9, 9), (6, 1, 1)])
@pytest.mark.parametrize("contrast", [0, 1])
def test_a_flat_thin_or_tiny_roi_has_every_feature(rng, shape, contrast):
    mask = np.pad(np.ones(shape, bool), 2)
    assert np.isfinite(row(skt.Image(contrast * rng.random(mask.shape), mask, 1))).all()


def test_one_pixel_gives_nan_and_the_reason():
    with pytest.warns(UndefinedFeatureWarning, match="two pixels or fewer"):
        found = row(skt.Image(np.eye(5), np.pad([[True]], 2)))
    assert np.isnan(found["glcm_contrast_x"])
    assert found["stat_mean"] == 1


@pytest.mark.filterwarnings("ignore::sktexture.exceptions.UndefinedFeatureWarning")
@given(st.one_of(masked_images(), masked_images(3, 4)))
def test_no_feature_is_infinite(image):
    assert not np.isinf(row(image)).any()


def test_a_given_range_bins_the_image(rng):
    pixels = rng.uniform(0, 10, (20, 20))
    assert row(pixels, intensity_range=(0, 320))[["ih_max", "glcm_entropy_x"]].tolist() == [1, 0]


def test_every_column_has_a_family_and_a_filter(rng):
    names = row(lesion(rng, 9, 9)).index
    assert names.is_unique
    assert "Other" not in set(map(skt.feature_family, names))
    filtered = {f"{kind}_{scale}" for kind in ("log", "gradient") for scale in (1, 2, 4)}
    assert set(map(skt.feature_filter, names)) == {"original", *filtered}


@pytest.mark.parametrize("scales", [[], [0], [1, 1], "a"])
def test_bad_scales_are_refused(scales):
    with pytest.raises(ValueError, match="scales"):
        row(np.eye(4), scales=scales)


@pytest.mark.filterwarnings("ignore:The images state no pixel size")
def test_the_default_model_on_breast_ultrasound(data):
    study = skt.load_study(data / "breast_usg/labels.csv")
    features = skt.make_texture_pipeline()[:2].fit_transform(study.images)
    result = skt.evaluate(skt.make_table_pipeline(), features, study.target, study.groups)
    assert result.metrics.estimate["auc"] > 0.86


def test_a_plane_among_volumes_has_no_pairs_across_slices(rng):
    step = skt.MultiscaleExtractor().fit([rng.random((6, 9, 9))])
    found = dict(zip(step.feature_names(), step.transform([rng.random((9, 9))])[0], strict=True))
    in_plane = (found["glcm_contrast_x"] + found["glcm_contrast_y"]) / 2
    assert found["glcm_contrast_z"] == pytest.approx(in_plane)
