import itertools

import numpy as np
import pytest
from helpers import apply, ball, masked_images
from hypothesis import given
from skimage.filters import threshold_otsu
from skimage.transform import resize

from sktexture import (
    Geometry,
    Image,
    InscribedRectangleCropper,
    IntensityWindower,
    LargestSliceSelector,
    OtsuROIMasker,
    Resampler,
)
from sktexture.exceptions import ImageError, SizeLimitError, SmallROIWarning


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


@given(masked_images(max_side=7))
def test_the_rectangle_is_the_largest_inside(image):
    spans = [itertools.combinations(range(side + 1), 2) for side in image.mask.shape]
    boxes = [
        image.mask[slice(*rows), slice(*columns)] for rows, columns in itertools.product(*spans)
    ]
    cropped = apply(InscribedRectangleCropper(), image.replace(pixels=image.mask))
    assert cropped.pixels.all()
    assert cropped.pixels.size == max(box.size for box in boxes if box.all())


@pytest.mark.parametrize("shape", [(10, 12), (4, 10, 12)])
def test_resampler_equals_scikit_image(shape, rng):
    pixels = rng.random(shape)
    found = apply(Resampler(0.5), Image(pixels, ball(*shape), 1.0))
    expected = resize(pixels, np.multiply(shape, 2), order=1, mode="edge")
    np.testing.assert_allclose(found.pixels, expected, atol=1e-12)
    assert found.mask.mean() == pytest.approx(ball(*shape).mean(), rel=0.1)


def test_resampler_learns_the_median_in_fit():
    train = [Image(np.eye(8), spacing=size) for size in (0.5, 1, 4)]
    output = Resampler().fit(train).transform(train[2:])[0, 0]
    assert (output.spacing, output.pixels.shape) == ((1, 1), (32, 32))


def test_resampler_does_not_blend_padding_in(head_ct):
    output = apply(Resampler(1.3), head_ct)
    assert output.pixels[output.roi].min() >= head_ct.pixels[head_ct.roi].min()


def test_resampler_never_assumes_a_spacing():
    known, unknown = Image(np.eye(4), spacing=1), Image(np.eye(4))
    assert apply(Resampler(), unknown) is unknown
    with pytest.raises(ImageError, match="image 0 has a pixel spacing but image 1 has none"):
        Resampler().fit([known, unknown])
    for train, test in [(known, unknown), (unknown, known)]:
        with pytest.raises(ImageError, match="spacing"):
            Resampler().fit([train]).transform([test])
    with pytest.raises(SizeLimitError):
        apply(Resampler(1e-5), known)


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


def test_windowing_leaves_padding_and_outliers_follow_the_range():
    image = Image([[-3000, 0, 1, 1, 1, 2, 9, 500]], padding=np.arange(8)[None] == 0)
    assert apply(IntensityWindower(1, 5), image).pixels.tolist() == [[-3000, 1, 1, 1, 1, 2, 5, 5]]
    narrowed = apply(IntensityWindower(high=9, n_sigmas=2, outside="exclude"), image)
    assert narrowed.pixels[narrowed.mask].tolist() == [0, 1, 1, 1, 2]
    with pytest.raises(ImageError, match="no ROI pixel"):
        apply(IntensityWindower(600, outside="exclude"), image)


@pytest.mark.parametrize("interpolation", ["linear", "cubic"])
@pytest.mark.parametrize("spacing", [0.7, 3])
def test_a_margin_keeps_the_grid_and_the_values(spacing, interpolation, rng):
    mask = np.pad(ball(6, 9, 9), ((1, 30), (40, 40), (50, 3)))
    image = Image(rng.normal(size=mask.shape), mask, (2, 1, 1))
    whole, part = (
        apply(Resampler(spacing, interpolation=interpolation, margin=m), image) for m in (None, 4)
    )
    assert part.pixels.size < whole.pixels.size / 10
    np.testing.assert_allclose(part.pixels[part.mask], whole.pixels[whole.mask], atol=1e-7)
