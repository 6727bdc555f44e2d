"""Whatever works slice by slice uses the acquired plane, however the volume is stored."""

import pickle
import tempfile
from pathlib import Path

import nibabel
import numpy as np
import pytest
from dicom_files import series
from helpers import apply, ball
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import sktexture as skt
from sktexture.exceptions import ImageError

# As scanners store them: the LPS directions along a row and down a column. The key is slice_axis.
ORIENTATIONS = {0: [1, 0, 0, 0, 1, 0], 1: [1, 0, 0, 0, 0, -1], 2: [0, 1, 0, 0, 0, -1]}


def directions(plane):
    right, down = np.reshape(ORIENTATIONS[plane], (2, 3))
    return np.eye(3)[2 - plane], down, right


def as_dicom(path, stack, plane, spacing):
    positions = np.outer(np.arange(len(stack)) * spacing[0], directions(plane)[0])
    return series(path, stack, positions, ORIENTATIONS[plane], spacing[1:], Modality="MR")


def as_nifti(path, stack, plane, spacing, slice_dim=None, reformatted=False):
    affine = np.eye(4)
    affine[:3, :3] = (np.array(directions(plane)) * np.c_[list(spacing)] * [-1, -1, 1])[::-1].T
    file = nibabel.Nifti1Image(stack.T, affine)
    file = nibabel.as_closest_canonical(file) if reformatted else file
    file.header.set_dim_info(slice=slice_dim)
    nibabel.save(file, path.with_suffix(".nii"))
    return path.with_suffix(".nii")


def as_reformatted_nifti(*arguments):
    return as_nifti(*arguments, reformatted=True)


def slice_wise_results(image):
    def upright(array):
        return image.to_slices_first(array)

    results = {
        way: skt.IBSIExtractor(["texture"], aggregation=way, levels=6).fit_transform([image])
        for way in ("2D_avg", "2D_comb", "2_5D_avg", "2_5D_comb")
    }
    glcm = skt.GLCMExtractor(window=3, aggregation="none", levels=6).fit([image])
    resampled = apply(skt.Resampler((1.6, 0.5), interpolation="nearest"), image).slices_first()
    return results | {
        "windows": glcm.transform([image]),
        "map": upright(glcm.maps(image)["glcm_contrast_d1_a45"]),
        "resampled": np.where(resampled.mask, resampled.pixels, 0),
        "largest": apply(skt.LargestSliceSelector(), image).pixels,
        "denoised": upright(apply(skt.LPGPCADenoiser(), image).pixels),
        "noise": upright(skt.estimate_noise(image).filter_sigma),
    }


@settings(max_examples=6)
@given(
    st.integers(0, 2**32),
    st.tuples(st.integers(2, 5), st.integers(20, 36), st.integers(20, 36)),
    st.sampled_from([(4, 0.5, 0.5), (3, 0.8, 0.7), (1.5, 0.8, 0.8)]),
)
def test_one_stack_gives_the_same_results_in_every_plane_and_format(seed, shape, spacing):
    rng = np.random.default_rng(seed)
    anatomy = ndimage.gaussian_filter(rng.normal(1000, 600, shape), (0, 1, 3))
    stack = rng.normal(anatomy, 20).astype(np.uint16)
    mask = (ball(*shape) & (rng.random(shape) < 0.97)).astype(np.uint16)
    expected = slice_wise_results(skt.Image(stack, mask, spacing))
    assert not np.array_equal(expected["denoised"], stack)
    for write in (as_dicom, as_nifti, as_reformatted_nifti):
        for plane in ORIENTATIONS:
            with tempfile.TemporaryDirectory() as folder:
                image = skt.read_image(
                    write(Path(folder, "image"), stack, plane, spacing),
                    write(Path(folder, "mask"), mask, plane, spacing),
                )
            assert image.slice_axis == plane
            for name, found in slice_wise_results(image).items():
                assert_allclose(found, expected[name], 1e-12, err_msg=f"{name}, plane {plane}")


@pytest.fixture
def stack(rng):
    return rng.integers(0, 999, (4, 9, 11), np.uint16)


@pytest.mark.parametrize("plane", ORIENTATIONS)
def test_dicom_states_its_plane_and_modality(plane, stack, tmp_path):
    image = skt.read_image(as_dicom(tmp_path, stack, plane, (0.5, 1, 2)))
    assert (image.slice_axis, image.modality) == (plane, "MR")
    upright = image.slices_first()
    assert_array_equal(upright.pixels, stack)
    assert_array_equal(image.from_slices_first(stack), image.pixels)
    assert upright.geometry == skt.Geometry((0, 0, 0), tuple(map(tuple, directions(plane))))
    assert upright.spacing == (0.5, 1, 2)
    assert upright.slices_first() is upright


@pytest.mark.parametrize(
    ("spacing", "slice_dim", "reformatted", "expected"),
    [
        ((1, 1, 1), 2, False, 2),
        ((1, 1, 1), 0, True, 2),
        ((1, 1, 1), None, False, 0),  # the stored order alone proves nothing
        ((1.2, 1, 1), None, False, 2),
        ((1.2, 1, 1), None, True, 0),
        ((4, 1, 1), 2, True, 2),  # dim_info was left behind when the volume was turned
        ((0.7, 1.6, 0.8), 2, False, 2),
    ],
)
def test_the_plane_of_a_sagittal_nifti(spacing, slice_dim, reformatted, expected, stack, tmp_path):
    image = skt.read_image(as_nifti(tmp_path / "a", stack, 2, spacing, slice_dim, reformatted))
    assert (image.slice_axis, image.modality) == (expected, None)


def test_an_array_has_slices_across_its_clearly_coarsest_axis(stack):
    cases = {None: 0, (1, 1, 1.2): 0, (1, 3, 3): 0, (1, 1.5, 1): 1, (0.5, 0.6, 4): 2}
    for spacing, expected in cases.items():
        assert skt.Image(stack, spacing=spacing).slice_axis == expected
        assert skt.Image(stack).replace(spacing=spacing).slice_axis == expected
        assert skt.Image(stack, slice_axis=0).replace(spacing=spacing).slice_axis == 0
    plane = skt.Image(stack, slice_axis=2).take_slice(0)
    assert (plane.slice_axis, plane.slices_first()) == (0, plane)
    with pytest.raises(ImageError, match="slice_axis is 3"):
        skt.Image(stack, slice_axis=3)


@pytest.mark.parametrize("placed", [True, False])
@pytest.mark.parametrize("plane", ORIENTATIONS)
@pytest.mark.parametrize("name", ["a.nii.gz", "a.nrrd", "a.dcm", "series"])
def test_the_plane_outlives_resampling_the_cache_and_files(name, plane, placed, stack, tmp_path):
    image = skt.read_image(as_dicom(tmp_path / "in", stack, plane, (3, 1, 1)))
    if not placed:
        image = skt.Image(image.pixels, spacing=image.spacing)
    step = skt.Resampler(1, round_intensities=True, memory=tmp_path / "cache")
    cubes = pickle.loads(pickle.dumps(apply(step, image).load())).crop(np.s_[1:, 1:, 1:])
    assert (cubes.spacing, cubes.slice_axis) == ((1, 1, 1), plane)
    skt.write_image(cubes, tmp_path / name)
    back = skt.read_image(tmp_path / name)
    assert back.slice_axis == plane
    assert_array_equal(back.pixels, cubes.pixels)


def test_plots_show_an_acquired_slice(stack, tmp_path):
    image = skt.read_image(as_dicom(tmp_path, stack, 2, (4, 1, 1)))
    shown = [ax.images[0].get_array() for ax in skt.plot_denoising(image, image.pixels + 1).ax_]
    assert_array_equal(shown[:2], [stack[2], stack[2] + 1])
    assert_array_equal(skt.plot_roi(image).ax_.images[0].get_array(), stack[2])


@pytest.mark.parametrize(
    "step", [skt.LPGPCADenoiser(), skt.IntensityWindower(100, 500), skt.LargestSliceSelector()]
)
def test_pixels_beyond_a_steps_reach_change_nothing(step, rng):
    mask = np.pad(ball(12, 12, 1), ((9, 9), (9, 9), (2, 2)))
    image = skt.Image(rng.normal(300, 99, mask.shape), mask, (1, 1, 4))
    reach = np.minimum(np.broadcast_to(step.fit([image]).reach(image), 3), 99).astype(int)
    box = [
        slice(max(s.start - r, 0), s.stop + r) for s, r in zip(image.roi_box, reach, strict=True)
    ]
    whole, part = apply(step, image), apply(step, image.crop(tuple(box)))
    assert reach[2] == 0
    assert_array_equal(part.pixels[part.roi], whole.pixels[whole.roi])
