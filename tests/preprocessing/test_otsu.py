import numpy as np
import pytest
from helpers import apply, ball
from skimage.filters import threshold_otsu

from sktexture import (
    Image,
    OtsuROIMasker,
)
from sktexture.exceptions import SmallROIWarning


@pytest.mark.parametrize("dtype", [np.int16, np.float32])
def test_otsu_equals_scikit_image_and_skips_padding(dtype, head_ct):
    assert head_ct.padding.any()
    threshold = threshold_otsu(head_ct.pixels[~head_ct.padding].astype(int))
    found = apply(OtsuROIMasker(), head_ct.replace(pixels=head_ct.pixels.astype(dtype)))
    np.testing.assert_array_equal(found.mask, (head_ct.pixels > threshold) & ~head_ct.padding)


def test_otsu_options():
    pixels = np.array([[9, 9, 9, 0, 0, 8, 0, 0, 0, 0, 7]], np.uint8)

    def chosen(image=pixels, **params):
        return np.flatnonzero(apply(OtsuROIMasker(**params), image).mask).tolist()

    assert chosen() == [0, 1, 2, 5, 10]
    assert chosen(keep="largest") == [0, 1, 2]
    assert chosen(keep="center") == [5]
    assert chosen(foreground="dark", keep="largest") == [6, 7, 8, 9]
    assert chosen(Image(pixels, pixels > 7)) == [0, 1, 2]
    assert chosen(Image(pixels, pixels > 7), existing="keep") == [0, 1, 2, 5]
    literal = apply(OtsuROIMasker(keep="center", background=-1), pixels)
    assert literal.mask is None
    assert literal.pixels.tolist() == [[-1] * 5 + [8] + [-1] * 5]


def test_otsu_on_a_volume(rng):
    lesion = np.pad(ball(7, 8, 9), 3)
    found = apply(OtsuROIMasker(), rng.normal(100 * lesion, 3))
    np.testing.assert_array_equal(found.mask, lesion)


def test_otsu_keeps_a_constant_image():
    with pytest.warns(SmallROIWarning, match="constant"):
        assert apply(OtsuROIMasker(), np.ones((3, 3))).mask.all()


@pytest.mark.parametrize("scale", [0.37, 1e4])
def test_otsu_splits_fractions_and_wide_steps_like_whole_numbers(scale, head_ct):
    pixels = head_ct.pixels[200:300, 100:200]
    masks = [apply(OtsuROIMasker(), own).mask for own in (pixels, pixels * scale)]
    np.testing.assert_array_equal(*masks)
