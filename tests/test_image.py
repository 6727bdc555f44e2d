import dataclasses

import numpy as np
import PIL.Image
import pytest
from helpers import masked_images
from hypothesis import given
from scipy import ndimage

from sktexture import Geometry, Image
from sktexture.exceptions import ImageError, SizeLimitError


def test_an_image_is_frozen():
    mask = np.eye(3, dtype=bool)
    image = Image(np.zeros((3, 3)), mask)
    mask[:] = False
    assert image.mask.sum() == 3
    with pytest.raises(dataclasses.FrozenInstanceError):
        image.mask = None
    with pytest.raises(ValueError, match="read-only"):
        image.pixels[0, 0] = 1


@pytest.mark.parametrize("value", [255, 5, 0.00392])
def test_a_single_non_zero_value_is_the_roi(value):
    assert Image(np.zeros((3, 3)), np.eye(3) * value).mask.sum() == 3


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"mask": np.ones((3, 2)), "name": "a"}, r"a: the mask has shape \(3, 2\) .* \(2, 3\)"),
        ({"mask": [[0, 1, 2]] * 2}, r"\[1, 2\]. Choose one"),
        ({"spacing": (1, 0)}, "positive"),
        ({"spacing": (1, 1, 1)}, "Give 2"),
    ],
)
def test_bad_fields(fields, message):
    with pytest.raises(ImageError, match=message):
        Image(np.zeros((2, 3)), **fields)


def test_size_limit():
    with pytest.raises(SizeLimitError):
        Image(np.broadcast_to(0, (10**5, 10**5)))


@given(masked_images(ndim=3))
def test_roi_box_equals_scipy(image):
    assert image.roi_box == ndimage.find_objects(image.mask.astype(int))[0]


def test_a_crop_stays_in_place():
    geometry = Geometry((0, 0, 7), ((0, 1, 0), (1, 0, 0)))
    cropped = Image(np.zeros((9, 9)), spacing=(2, 3), geometry=geometry).crop(np.s_[1:, 2:])
    assert cropped.geometry.origin == (6, 2, 7)


@pytest.mark.parametrize("as_array", [np.asarray, np.array])
def test_a_mask_from_a_one_bit_picture_holds_only_zeros_and_ones(as_array):
    drawn = np.eye(4, dtype=bool)
    mask = as_array(PIL.Image.fromarray(drawn))
    assert mask.view(np.uint8).max() == 255  # which the kernels would use as an index
    assert Image(np.zeros((4, 4)), mask).mask.tobytes() == drawn.tobytes()
