import numpy as np
import pytest
from helpers import apply, ball, masked_images
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import sktexture as skt
from sktexture.exceptions import ImageError


@given(masked_images(ndim=3, max_side=7), st.sampled_from([0.6, 1.0, 2.6]))
def test_the_ring_is_every_pixel_within_the_width(image, width):
    image = image.replace(spacing=(2.5, 0.5, 0.7))
    centres = np.indices(image.mask.shape).reshape(3, -1).T * image.spacing
    distance = cdist(centres, centres[image.mask.ravel()]).min(axis=1).reshape(image.mask.shape)
    expected = (distance > 0) & (distance <= width + 1e-9)
    assume(expected.any())
    np.testing.assert_array_equal(apply(skt.RingMasker(width), image).mask, expected)


@pytest.mark.parametrize(("spacing", "width"), [(None, 2), (0.1, 0.2), (0.1000001, 0.2)])
def test_a_ring_around_one_pixel(spacing, width):
    image = skt.Image(np.ones((41, 41)), np.pad([[True]], 20), spacing, hounsfield=True)
    ring = apply(skt.RingMasker(width), image)
    assert ring.mask.sum() == 12
    assert ring.hounsfield


def test_padding_and_nan_are_not_tissue():
    pixels, mask, padding = [[1, np.nan, 3, 4, 5]], [[0, 0, 1, 0, 0]], [[0, 0, 0, 0, 1]]
    ring = apply(skt.RingMasker(2), skt.Image(pixels, mask, padding=padding))
    assert ring.pixels[ring.mask].tolist() == [1, 4]


def test_resegmentation_does_not_move_the_ring(rng):
    image = skt.Image(rng.random((19, 19)), np.pad(ball(9, 9), 5))
    thinned = apply(skt.IntensityWindower(0.8, outside="exclude"), image)
    rings = skt.RingMasker().fit_transform([image, thinned])[:, 0]
    np.testing.assert_array_equal(rings[0].mask, rings[1].mask)
    assert rings[1].outline is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"mask": None}, "needs a mask"),
        ({"mask": np.zeros((9, 9))}, "the mask is empty"),
        ({"mask": np.ones((9, 9))}, "no measured pixel"),
        ({"spacing": 4}, "at least one pixel"),
        ({"spacing": None}, "is in mm"),
    ],
)
def test_a_case_without_a_ring_is_named(change, message):
    image = skt.Image(np.ones((9, 9)), np.pad([[True]], 4), 1)
    with pytest.raises(ImageError, match=f"image 2.*{message}"):
        skt.RingMasker().fit_transform([image, image, image.replace(**change)])
