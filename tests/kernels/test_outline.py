import numpy as np
import pytest
from helpers import ball, masked_images
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import perimeter_crofton, regionprops

from sktexture import Image
from sktexture.kernels.region import Region
from sktexture.kernels.shape.outline import outline_features


def shape(mask, spacing=None):
    return outline_features(Region(Image(np.zeros(mask.shape), mask, spacing)))


@pytest.mark.parametrize(
    ("sides", "spacing"), [((80, 80), None), ((40, 80), (2, 1)), ((20, 60, 60), (3, 1, 1))]
)
def test_a_ball_in_millimetres_is_round(sides, spacing):
    found = shape(ball(*sides), spacing)
    for name in ("roundness", "solidity", "convexity", "elongation", "flatness"):
        assert found[name] == pytest.approx(1, abs=0.06)
    assert found["radial_spread"] < 0.03


def test_a_bitten_ellipse_equals_scikit_image():
    mask = ball(60, 120)
    mask[:25, 50:70] = False
    found, peer = shape(mask), regionprops(mask.astype(int))[0]
    assert found["roundness"] == pytest.approx(
        2 * (np.pi * peer.area) ** 0.5 / perimeter_crofton(mask), rel=0.01
    )
    assert found["solidity"] == pytest.approx(peer.solidity, abs=0.01)
    assert found["elongation"] == pytest.approx(
        peer.axis_minor_length / peer.axis_major_length, rel=0.01
    )
    assert found["extent"] == pytest.approx(peer.extent)
    assert found["uprightness"] < -1


@given(st.one_of(masked_images(), masked_images(3, 4)))
def test_any_mask_has_a_finite_shape_that_is_free_of_units(image):
    found = shape(image.mask, 0.3)
    assert np.isfinite(list(found.values())).all()
    assert found == pytest.approx(shape(image.mask), abs=1e-9)
