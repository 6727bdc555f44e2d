import itertools

import mahotas
import numpy as np
import pytest
from helpers import ball, features, masked_images
from hypothesis import given
from hypothesis import strategies as st
from skimage.feature import graycomatrix, graycoprops

from sktexture import GLCMExtractor, Image, glcm_maps
from sktexture.exceptions import SizeLimitError, SmallROIWarning, UndefinedFeatureWarning, UnitError

SKIMAGE = {
    "asm": "ASM",
    "energy": "energy",
    "contrast": "contrast",
    "dissimilarity": "dissimilarity",
    "homogeneity": "homogeneity",
    "correlation": "correlation",
}
# scikit-image's angles turn clockwise.
ANGLES = {0: 0, 45: 3 * np.pi / 4, 90: np.pi / 2, 135: np.pi / 4}


def unbinned(levels, names=tuple(SKIMAGE), **params):
    return GLCMExtractor(names, levels=levels, intensity_range=(0, levels), **params)


def skimage_matrix(image, levels, angle, distance=1):
    outside_apart = np.where(image.roi, image.pixels, levels)
    reach = distance * (np.sqrt(2) if angle % 90 else 1)
    matrix = graycomatrix(outside_apart, [reach], [ANGLES[angle]], levels + 1, symmetric=True)
    return matrix[:-1, :-1]


@pytest.mark.filterwarnings("ignore:GLCM features are NaN where the ROI has no pair")
@given(masked_images(), st.sampled_from([1, 2, 12]))
def test_each_direction_equals_scikit_image(image, distance):
    found = features(unbinned(8, aggregation="none", distances=[distance]), image)
    for angle, (ours, theirs) in itertools.product(ANGLES, SKIMAGE.items()):
        matrix = skimage_matrix(image, 8, angle, distance)
        expected = graycoprops(matrix, theirs).item() if matrix.any() else np.nan
        assert found[f"glcm_{ours}_d{distance}_a{angle}"] == pytest.approx(
            expected, 1e-9, 1e-9, True
        )


@pytest.mark.parametrize("levels", [8, 256])
def test_merge_equals_scikit_image(levels, rng):
    image = Image(rng.integers(0, levels, (70, 90)), ball(70, 90))
    matrix = sum(skimage_matrix(image, levels, angle) for angle in ANGLES)
    expected = [graycoprops(matrix, name).item() for name in SKIMAGE.values()]
    found = unbinned(levels, aggregation="merge").fit_transform([image])[0]
    np.testing.assert_allclose(found, expected, rtol=1e-9)


@pytest.mark.parametrize("shape", [(60, 70), (9, 12, 14)])
@pytest.mark.parametrize("levels", [16, 256])
def test_equals_mahotas(shape, levels, head_ct):
    pixels = (head_ct.pixels[200:270, 90:200].astype(int).ravel() % (levels - 1) + 1)[
        : np.prod(shape)
    ]
    pixels, mask = pixels.reshape(shape), ball(*shape)
    columns = {
        "asm": 0,
        "contrast": 1,
        "correlation": 2,
        "joint_variance": 3,
        "homogeneity": 4,
        "sum_variance": 6,
        "sum_entropy": 7,
        "entropy": 8,
        "difference_entropy": 10,
        "information_correlation_1": 11,
        "information_correlation_2": 12,
    }
    expected = mahotas.features.haralick(pixels * mask, ignore_zeros=True, return_mean=True)
    found = unbinned(levels, tuple(columns)).fit_transform([Image(pixels, mask)])[0]
    np.testing.assert_allclose(found, expected[list(columns.values())], rtol=1e-9)


def test_haralicks_example_by_hand():
    pixels = [[0, 0, 1, 1], [0, 0, 1, 1], [0, 2, 2, 2], [2, 2, 3, 3]]
    found = features(unbinned(4, "all", aggregation="none"), pixels)
    # Horizontal pairs: 00 x2, 01 x2, 11 x2, 02 x1, 22 x3, 23 x1, 33 x1.
    assert found["glcm_asm_d1_a0"] == pytest.approx(84 / 576)
    assert found["glcm_contrast_d1_a0"] == pytest.approx(7 / 12)
    assert found["glcm_difference_variance_d1_a0"] == pytest.approx(7 / 12 - (5 / 12) ** 2)
    assert found["glcm_sum_variance_d1_a0"] == pytest.approx(123 / 12 - (31 / 12) ** 2)


def test_45_degrees_is_up_and_right():
    rising = np.add.outer(np.arange(9), np.arange(9)) % 4
    found = features(unbinned(4, aggregation="none", distances=(1, 2)), rising)
    assert found["glcm_contrast_d1_a45"] == found["glcm_contrast_d2_a45"] == 0
    assert found["glcm_contrast_d1_a135"] == 4
    assert found["glcm_contrast_d2_a135"] == 0


def test_flat_roi():
    assert GLCMExtractor().fit_transform([np.full((4, 4), 0.1)]).tolist() == [[1, 0, 1, 1, 0]]


def test_no_pairs_is_nan_with_a_reason(rng):
    isolated = Image(rng.random((5, 5)), np.diag([1, 0, 0, 1, 0]), name="dots")
    with pytest.warns(UndefinedFeatureWarning, match=r"image 1 \(dots\): 2 pixels") as caught:
        found = GLCMExtractor(n_jobs=2).fit_transform([rng.random((5, 5)), isolated])
    assert len(caught) == 1
    assert np.isnan(found).tolist() == [[False] * 5, [True] * 5]


@pytest.mark.parametrize("aggregation", ["mean", "merge", "none"])
@pytest.mark.parametrize("window", [3, 5])
def test_maps_equal_the_features_of_each_window(aggregation, window, rng):
    pixels = rng.integers(0, 6, (13, 17))
    pixels[3:9, 4:10] = 2
    image = Image(pixels, ball(13, 17))
    params = {"names": (*SKIMAGE, "entropy"), "aggregation": aggregation, "distances": (1, 2)}
    sliding = unbinned(6, window=window, **params).fit([image])
    maps = np.stack(list(sliding.maps(image).values()), axis=-1)
    expected, half = np.full(maps.shape, np.nan), window // 2
    for row, column in np.ndindex(13 - 2 * half, 17 - 2 * half):
        box = np.s_[row : row + window, column : column + window]
        if image.mask[box].all():
            expected[row + half, column + half] = unbinned(6, **params).fit_transform([pixels[box]])
    np.testing.assert_allclose(maps, expected, atol=1e-9)
    np.testing.assert_allclose(sliding.transform([image])[0], np.nanmean(expected, axis=(0, 1)))


def test_maps_of_a_volume_go_slice_by_slice(rng):
    volume = rng.random((2, 12, 13))
    whole, one = (glcm_maps(v, intensity_range=(0, 1)) for v in (volume, volume[1]))
    np.testing.assert_array_equal(whole["glcm_entropy_d1"][1], one["glcm_entropy_d1"])


def test_an_roi_smaller_than_the_window_names_the_size_needed():
    with pytest.warns(UndefinedFeatureWarning, match="no 5 x 5 window.*2 pixels"):
        assert np.isnan(GLCMExtractor(window=5).fit_transform([[[1, 2]]])).all()


def test_low_range_images_differ_by_default_and_a_wide_bin_warns(rng):
    images = rng.random((2, 16, 16))
    assert np.ptp(GLCMExtractor().fit_transform(images), axis=0).all()
    with pytest.warns(SmallROIWarning, match="one grey level.*range 0.00"):
        GLCMExtractor(bin_width=25).fit_transform(images)


def test_level_count_is_capped():
    raw = np.array([[0, 65535], [1, 2]], np.uint16)
    assert np.isfinite(GLCMExtractor().fit_transform([raw])).all()
    with pytest.raises(ValueError, match="limit of 4096"):
        GLCMExtractor(levels=10**6).fit([raw])
    with pytest.raises(SizeLimitError, match="65536 grey levels.*wider bin"):
        GLCMExtractor(bin_width=1).fit_transform([raw])


def test_a_learned_range_refuses_other_units(rng):
    eight_bit = rng.integers(0, 256, (8, 8), dtype=np.uint8)
    hounsfield = eight_bit * 5.5 - 1000
    extractor = GLCMExtractor(intensity_range="fit")
    with pytest.raises(UnitError, match="image 1 is in Hounsfield units but image 0"):
        extractor.fit([eight_bit, hounsfield])
    with pytest.raises(UnitError, match="is in Hounsfield"):
        extractor.fit([eight_bit]).transform([hounsfield])
    with pytest.raises(UnitError, match="not in Hounsfield"):
        extractor.fit([hounsfield]).transform([eight_bit])
    with pytest.raises(UnitError, match="median"):
        extractor.fit([eight_bit / 255]).transform([eight_bit * 1.0])


@pytest.mark.parametrize(
    "params",
    [
        {"features": ["contrst"]},
        {"distances": [0]},
        {"window": 4},
        {"intensity_range": (3, 3)},
        {"aggregation": "sum"},
        {"bin_width": np.nan},
    ],
)
def test_bad_parameters_are_named(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        GLCMExtractor(**params).fit([np.eye(3)])
