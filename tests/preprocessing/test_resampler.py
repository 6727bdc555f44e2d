import nibabel
import numpy as np
import pytest
from helpers import apply, ball
from scipy import ndimage
from skimage.transform import resize

from sktexture import (
    Image,
    Resampler,
    read_image,
)
from sktexture.exceptions import ImageError, SizeLimitError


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


@pytest.mark.parametrize(("interpolation", "order"), [("nearest", 0), ("linear", 1), ("cubic", 3)])
@pytest.mark.parametrize("spacing", [(0.83, 0.61, 1.7), (3.1, 2.3, 0.9)])
def test_resampler_equals_scipy_on_ibsis_grid(spacing, interpolation, order, rng):
    mask = np.pad(rng.random((7, 15, 12)) < 0.5, ((0, 3), (5, 5), (6, 0)))
    image = Image(rng.normal(size=mask.shape), mask, (3.1, 0.97, 0.97))
    step = np.divide(spacing, image.spacing)
    shape = np.ceil(image.pixels.shape / step).astype(int)
    start = (np.array(image.pixels.shape) - 1 - step * (shape - 1)) / 2

    def by_scipy(array, order):
        return ndimage.affine_transform(
            array, step, start, tuple(shape), np.float64, order, "nearest"
        )

    found = apply(Resampler(spacing, interpolation=interpolation), image)
    np.testing.assert_allclose(found.pixels, by_scipy(image.pixels, order), atol=1e-6)
    np.testing.assert_array_equal(found.mask, by_scipy(image.mask, min(order, 1)) > 0.5 - 1e-9)


@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("size", [0.8, 0.7, 0.661468, 1 / 3])
def test_a_files_own_spacing_changes_nothing(size, interpolation, rng, tmp_path):
    pixels = rng.normal(size=(512, 300, 2))
    nibabel.save(nibabel.Nifti1Image(pixels, np.diag([size] * 3 + [1])), tmp_path / "a.nii")
    image = read_image(tmp_path / "a.nii")
    assert image.spacing[0] != size
    found = apply(Resampler(size, interpolation=interpolation), image)
    np.testing.assert_array_equal(found.pixels, image.pixels)


@pytest.mark.parametrize("interpolation", ["nearest", "linear"])
@pytest.mark.parametrize("side", [200, 201, 203])
@pytest.mark.parametrize(("old", "new"), [(0.8, 2), (0.7, 1.4), (1.2, 0.8), (0.6, 1)])
def test_a_float32_spacing_moves_no_pixel(old, new, side, interpolation, rng):
    exact = Image(rng.integers(0, 99, (side, 40)), rng.random((side, 40)) < 0.5, old)
    step = Resampler(new, interpolation=interpolation, round_intensities=True, margin=1.6)
    expected, found = (apply(step, exact.replace(spacing=s)) for s in (old, np.float32(old)))
    np.testing.assert_array_equal(found.mask, expected.mask)
    np.testing.assert_array_equal(found.pixels, expected.pixels)


@pytest.mark.parametrize("thickness", [2.9997, 3.0003])
def test_rounded_slice_positions_add_no_slice(thickness):
    volume = Image(np.ones((20, 4, 4)), spacing=(thickness, 1, 1))
    assert apply(Resampler(1), volume).pixels.shape == (60, 4, 4)


@pytest.mark.parametrize("interpolation", ["linear", "cubic"])
@pytest.mark.parametrize("outside", [100.1, np.nan, np.inf, -3024])
def test_a_flat_roi_stays_flat_and_whole_whatever_is_missing_around_it(outside, interpolation):
    mask = np.pad(ball(5, 17, 19), 3)
    whole = Image(np.full(mask.shape, 100.1), mask, (3, 0.7, 0.7))
    padding = ~mask if outside == -3024 else None
    step = Resampler(1, interpolation=interpolation)
    found = apply(step, whole.replace(pixels=np.where(mask, 100.1, outside), padding=padding))
    np.testing.assert_array_equal(found.roi, apply(step, whole).roi)
    assert set(found.pixels[found.roi]) == {100.1}


@pytest.mark.parametrize(("interpolation", "slack"), [("linear", 1), ("cubic", 1.5)])
def test_the_edge_beside_nan_follows_the_nearest_tissue(interpolation, slack):
    mask = np.pad(ball(31, 31), 4)
    ramp = Image(500.0 + np.indices(mask.shape).sum(axis=0), mask, 1)
    step = Resampler(0.4, interpolation=interpolation)
    found = apply(step, ramp.replace(pixels=np.where(mask, ramp.pixels, np.nan)))
    assert np.abs(found.pixels - apply(step, ramp).pixels)[found.roi].max() <= slack


def test_the_median_spacing_is_taken_within_each_images_own_slices():
    sagittal = Image(np.ones((8, 8, 3)), spacing=(0.5, 0.5, 4))
    cohort = [sagittal, sagittal, Image(np.ones((3, 8, 8)), spacing=(5, 0.6, 0.6))]
    step = Resampler().fit(cohort)
    assert step.spacing_ == (0.5, 0.5, 4)
    spacings = [image.spacing for image in step.transform(cohort[1:]).ravel()]
    assert spacings == [(0.5, 0.5, 4), (4, 0.5, 0.5)]
