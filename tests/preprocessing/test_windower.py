import numpy as np
import pytest
from helpers import apply

from sktexture import (
    Image,
    IntensityWindower,
)
from sktexture.exceptions import ImageError


def test_windowing_leaves_padding_and_outliers_follow_the_range():
    image = Image([[-3000, 0, 1, 1, 1, 2, 9, 500]], padding=np.arange(8)[None] == 0)
    assert apply(IntensityWindower(1, 5), image).pixels.tolist() == [[-3000, 1, 1, 1, 1, 2, 5, 5]]
    narrowed = apply(IntensityWindower(high=9, n_sigmas=2, outside="exclude"), image)
    assert narrowed.pixels[narrowed.mask].tolist() == [0, 1, 1, 1, 2]
    with pytest.raises(ImageError, match="no ROI pixel"):
        apply(IntensityWindower(600, outside="exclude"), image)
