import numpy as np
import pytest
from helpers import ball, masked_images
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

from sktexture import Image, ShapeExtractor


def shape(image):
    return ShapeExtractor().set_output(transform="pandas").fit_transform([image]).iloc[0]


def test_a_box_by_hand():
    found = shape(Image(np.zeros((2, 10, 20)), spacing=(2, 1, 1)))
    assert found["shape_elongation"] == pytest.approx(10 / 20)
    assert found["shape_flatness"] == pytest.approx(4 / 20)
    assert found["shape_uprightness"] == pytest.approx(np.log(1 / 4))


def test_shape_is_that_of_the_whole_outline(rng):
    outline = ball(20, 30)
    holed = Image(np.zeros((20, 30)), outline & (rng.random((20, 30)) > 0.5), outline=outline)
    np.testing.assert_array_equal(shape(holed), shape(Image(np.zeros((20, 30)), outline)))


def test_the_order_of_the_stored_axes_changes_nothing():
    mask = ball(5, 30, 16)
    image = Image(np.zeros(mask.shape), mask, (4, 1, 1))
    np.testing.assert_allclose(shape(image.turned([1, 2, 0], [1, 1, 1])), shape(image))


@given(st.one_of(masked_images(), masked_images(3, 4)))
def test_the_hull_misses_no_corner(image):
    halves = np.eye(image.mask.ndim) / 2
    sides = np.vstack([np.argwhere(image.mask) + half for half in [*halves, *-halves]])
    solidity = image.mask.sum() / ConvexHull(sides).volume
    assert shape(image)["shape_solidity"] == pytest.approx(solidity)
