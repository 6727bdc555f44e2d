import numpy as np
import pytest
from helpers import apply, ball

from sktexture import (
    Geometry,
    Image,
    LargestSliceSelector,
)
from sktexture.exceptions import ImageError


def test_the_largest_slice_keeps_its_place(rng):
    mask = np.pad(ball(5, 6, 7), ((3, 0), (0, 0), (0, 0)))
    geometry = Geometry((0, 0, 0), ((0, 0, 1), (0, 1, 0), (1, 0, 0)))
    volume = Image(rng.random(mask.shape), mask, (3, 2, 1), geometry=geometry)
    plane = apply(LargestSliceSelector(), volume)
    np.testing.assert_array_equal(plane.pixels, volume.pixels[5])
    assert (plane.spacing, plane.geometry.origin) == ((2, 1), (0, 0, 15))
    assert apply(LargestSliceSelector(2), volume).spacing == (3, 2)
    with pytest.raises(ImageError, match="no mask"):
        apply(LargestSliceSelector(), volume.pixels)
