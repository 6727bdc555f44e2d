import numpy as np
import pytest
from helpers import ball, masked_images
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import binary_erosion
from skimage.feature import local_binary_pattern

from sktexture import Image, LBPExtractor
from sktexture.exceptions import UndefinedFeatureWarning


def shares(image, radii=(1, 3)):
    return LBPExtractor(radii).fit_transform([image])[0]


def pixels_read(radius):
    reach = int(np.ceil(radius))
    footprint = np.zeros((2 * reach + 1,) * 2, bool)
    footprint[reach, reach] = True
    for angle in np.arange(8) * np.pi / 4:
        row, column = reach + np.round(radius * np.array([np.sin(angle), np.cos(angle)]), 6)
        footprint[int(row) : int(np.ceil(row)) + 1, int(column) : int(np.ceil(column)) + 1] = True
    return footprint


@pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern`")
@pytest.mark.parametrize("radius", [1, 1.5, 3])
def test_equals_scikit_image_where_the_circle_is_in_the_roi(rng, radius):
    pixels, mask = rng.random((30, 41)), ball(30, 41) & (rng.random((30, 41)) > 0.02)
    patterns = local_binary_pattern(pixels, 8, radius, "uniform").astype(int)
    counted = patterns[binary_erosion(mask, pixels_read(radius))]
    expected = np.bincount(counted, minlength=10) / counted.size
    np.testing.assert_allclose(shares(Image(pixels, mask), [radius]), expected)


def test_a_volume_pools_its_acquired_slices(rng):
    stack = rng.random((3, 12, 14))
    expected = np.mean([shares(plane) for plane in stack], axis=0)
    np.testing.assert_allclose(shares(Image(stack)), expected)
    np.testing.assert_allclose(shares(Image(stack.transpose(1, 2, 0), spacing=(1, 1, 4))), expected)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_ties_do_not_follow_rounding(rng, dtype):
    whole = rng.integers(0, 4, (20, 20))
    np.testing.assert_array_equal(shares((whole * 0.37 + 11.1).astype(dtype)), shares(whole))


def test_a_flat_roi_has_one_pattern():
    np.testing.assert_array_equal(shares(np.full((5, 5), 0.1), [1]), np.eye(10)[8])


def test_a_circle_that_does_not_fit_gives_nan(rng):
    with pytest.warns(UndefinedFeatureWarning, match="no circle"):
        found = shares(rng.random((6, 20)))
    assert np.isfinite(found[:10]).all()
    assert np.isnan(found[10:]).all()


@pytest.mark.filterwarnings("ignore::sktexture.exceptions.UndefinedFeatureWarning")
@given(st.one_of(masked_images(), masked_images(3, 4)))
def test_a_quarter_turn_changes_nothing(image):
    turned = image.map_arrays(lambda array: np.rot90(array, axes=(-2, -1)))
    np.testing.assert_allclose(shares(turned, [1]), shares(image, [1]))


@pytest.mark.parametrize("radii", [[], [0], [1, 1], [np.inf], [1e9], "a"])
def test_bad_radii_are_refused(radii):
    with pytest.raises(ValueError, match="radii"):
        shares(np.eye(4), radii)
