"""Thin slices are filtered together, and others one by one."""

import numpy as np
import pytest
from helpers import apply
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import sktexture as skt
from sktexture import LPGPCADenoiser, denoise_lpgpca
from sktexture.cli import main
from sktexture.kernels.denoise import volumes


def anatomy(rng, shape=(16, 48, 48), depth=2):
    field = ndimage.gaussian_filter(rng.normal(size=shape), (depth, 2, 2))
    return 30 * np.tanh(field / field.std())


def gain(clean, noisy, sigma, **params):
    single = denoise_lpgpca(noisy, sigma, across_slices=False)
    return 20 * np.log10(
        np.std(single - clean) / np.std(denoise_lpgpca(noisy, sigma, **params) - clean)
    )


@pytest.mark.parametrize("sigma", [10, None])
def test_thin_slices_gain(sigma, rng):
    clean = anatomy(rng)
    assert gain(clean, rng.normal(clean, 10), sigma) > 1.2


def test_a_real_scan_gains(data, rng):
    clean = skt.read_image(data / "denoise_volumes/mr_t1_block.nii.gz").pixels[10:34] * 1.0
    assert gain(clean, rng.normal(clean, 25), 25) > 1.2


def test_noise_that_slices_share_is_not_taken_for_anatomy(rng):
    clean, white = anatomy(rng), rng.normal(0, 10 / np.sqrt(2), (17, 48, 48))
    noise = white[1:] + white[:-1]
    assert gain(clean, clean + noise, 10) > 0.4
    assert not volumes.has_thin_slices(skt.Image(noise), 10, None)


@pytest.mark.parametrize("kind", ["unrelated", "thick", "copies", "few"])
def test_other_stacks_are_filtered_slice_by_slice(kind, rng):
    noisy = rng.normal(anatomy(rng, (8, 48, 48), 0 if kind == "unrelated" else 2), 10)
    noisy = {"copies": noisy[[0] * 8], "few": noisy[:3]}.get(kind, noisy)
    image = skt.Image(noisy, spacing=(5, 1, 1) if kind == "thick" else None)
    expected = [denoise_lpgpca(plane, 10) for plane in noisy]
    assert_array_equal(denoise_lpgpca(image, 10), expected)
    assert not np.allclose(denoise_lpgpca(image, 10, across_slices=True), expected)


def test_a_lesion_in_one_slice_survives(rng):
    noisy = rng.normal(anatomy(rng), 10)
    disc = np.zeros(noisy.shape, bool)
    disc[7] = np.hypot(*(np.indices((48, 48)) - 20)) <= 2.2
    added, added_singly = (
        denoise_lpgpca(noisy + 60 * disc, 10, across_slices=across)
        - denoise_lpgpca(noisy, 10, across_slices=across)
        for across in (True, False)
    )
    assert added[disc].mean() > 0.9 * added_singly[disc].mean() > 0.7 * 60
    assert abs(added[8][disc[7]].mean()) < 0.15 * 60


def test_boxes_leave_no_seams_and_threads_and_storage_change_nothing(rng, monkeypatch):
    clean = anatomy(rng)
    noisy = rng.normal(clean, 10)
    whole = denoise_lpgpca(noisy, 10)
    monkeypatch.setattr(volumes, "_CORE", (8, 24, 24))
    boxed = denoise_lpgpca(noisy, 10)
    assert np.std(boxed - clean) == pytest.approx(np.std(whole - clean), rel=0.03)
    assert_array_equal(denoise_lpgpca(noisy, 10, n_jobs=3), boxed)
    turned = skt.Image(np.moveaxis(noisy, 0, 2), slice_axis=2)
    assert_array_equal(np.moveaxis(denoise_lpgpca(turned, 10), 2, 0), boxed)


@pytest.mark.parametrize("filler", [-2000, np.nan, np.inf])
def test_padding_is_unchanged_and_unseen(filler, rng):
    noisy = rng.normal(anatomy(rng), 10)
    padding = np.zeros(noisy.shape, bool)
    padding[:, :9, :9] = padding[0] = True
    first, second = (
        denoise_lpgpca(skt.Image(np.where(padding, value, noisy), padding=padding), 10)
        for value in (filler, 0)
    )
    assert_array_equal(first, np.where(padding, filler, second))


@pytest.mark.parametrize("shape", [(1, 30, 30), (2, 5, 40), (9, 1, 1), (5, 21, 3)])
def test_any_shape_can_be_forced(shape, rng):
    noisy = rng.normal(100, 10, shape)
    assert denoise_lpgpca(noisy, 10, across_slices=True).std() <= noisy.std()
    assert_array_equal(denoise_lpgpca(noisy, 0, across_slices=True), noisy)


def test_the_reach_spans_thin_slices_and_bad_settings_are_named(rng):
    image = skt.Image(anatomy(rng), spacing=(1, 1, 1))
    assert np.isinf(LPGPCADenoiser().reach(image)).all()
    assert LPGPCADenoiser(across_slices=False).reach(image)[0] == 0
    for params in [{"across_slices": "no"}, {"across_slices": True, "method": "paper"}]:
        with pytest.raises(ValueError, match="across_slices"):
            apply(LPGPCADenoiser(**params), image)


@pytest.mark.parametrize("across", [False, True])
def test_the_command_takes_a_strength_and_a_direction(across, tmp_path, rng):
    noisy = rng.normal(anatomy(rng, (8, 32, 32)), 10)
    np.save(tmp_path / "in.npy", noisy)
    flags = ["--sigma=10", "--strength=0.5", "--across-slices" if across else "--no-across-slices"]
    assert main(["denoise", str(tmp_path / "in.npy"), str(tmp_path / "out.npy"), *flags]) == 0
    full = denoise_lpgpca(noisy, 10, across_slices=across)
    assert_allclose(np.load(tmp_path / "out.npy"), (noisy + full) / 2, atol=1e-9)
