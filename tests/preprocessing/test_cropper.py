import itertools

from helpers import apply, masked_images
from hypothesis import given

from sktexture import (
    InscribedRectangleCropper,
)


@given(masked_images(max_side=7))
def test_the_rectangle_is_the_largest_inside(image):
    spans = [itertools.combinations(range(side + 1), 2) for side in image.mask.shape]
    boxes = [
        image.mask[slice(*rows), slice(*columns)] for rows, columns in itertools.product(*spans)
    ]
    cropped = apply(InscribedRectangleCropper(), image.replace(pixels=image.mask))
    assert cropped.pixels.all()
    assert cropped.pixels.size == max(box.size for box in boxes if box.all())
