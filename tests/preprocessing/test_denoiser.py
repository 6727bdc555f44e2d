import os
import subprocess
import sys

import numpy as np
import pytest
from helpers import apply, ball
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import data as pictures
from skimage import restoration, transform

import sktexture as skt
from sktexture import Image, LPGPCADenoiser, denoise_lpgpca, estimate_noise
from sktexture.exceptions import ImageError
from sktexture.kernels.denoise import algebra, collaborative, groups, matching
from sktexture.kernels.denoise.tiles import Slice
from sktexture.kernels.products import multiply

both_methods = pytest.mark.parametrize("method", ["collaborative", "paper"])


def gain(clean, noisy, output):
    return 10 * np.log10(np.mean((noisy - clean) ** 2) / np.mean((output - clean) ** 2))


@pytest.fixture(scope="module")
def clean(head_ct):
    return head_ct.pixels[130:330, 60:260].clip(-100, 200).astype(float)


@pytest.mark.parametrize("size", [8, 24, 40])
def test_small_algebra_equals_numpy(size, rng):
    blocks, transposed = algebra.matrix(size, 49), algebra.matrix(49, size)
    square, scratch = algebra.matrix(size, size), algebra.matrix(size, size)
    blocks[:size, :49] = values = rng.normal(size=(size, 49))
    algebra.transpose(blocks, transposed)
    multiply(blocks, transposed, square, (size, 49, size), 0.5)
    np.testing.assert_allclose(square[:size, :size], values @ values.T / 2, atol=1e-4)
    algebra.invert(square, size, scratch)
    np.testing.assert_allclose(
        square[:size, :size], np.linalg.inv(values @ values.T / 2), atol=1e-4
    )


@given(st.integers(0, 2**32), st.sampled_from([1, 3, 1000]), st.integers(0, 1023))
def test_selection_equals_sorting_even_with_ties(seed, n_values, own):
    distances = np.random.default_rng(seed).integers(0, n_values, 1024).astype(np.float32)
    chosen = np.empty(24, np.int64)
    matching.select_nearest(distances.copy().view(np.int32), own, chosen)
    distances[own] = -1
    assert set(chosen) == set(np.argsort(distances, kind="stable")[:24])


def test_the_wiener_stage_equals_pca_in_float64(rng):
    """One 8 x 8 group, by the eigendecomposition that the kernel avoids."""
    pilot = ndimage.gaussian_filter(rng.normal(0, 20, (23, 23)), 1.5)
    noisy = rng.normal(pilot, 1)
    stage = groups.Stage(8, 16, 32, 99, 99, 0.9, 0.0, 1, 0.0)
    tiles = [np.pad(a, ((0, 0), (0, 16))).astype("f4") for a in (noisy, pilot, pilot)]
    at, taper = np.array([7]), np.ones(8, "f4")
    found, weights, _ = groups.filter_tile(
        *tiles, np.ones((23, 39), bool), np.ones((1, 1)), at, at, stage, True, taper
    )
    noisy_blocks, pilot_blocks = (
        np.lib.stride_tricks.sliding_window_view(a, (8, 8)).reshape(256, 64) for a in (noisy, pilot)
    )
    members = np.argsort(((pilot_blocks - pilot_blocks[7 * 16 + 7]) ** 2).sum(axis=1))[:32]
    group, pilots = (b[members] - b[members].mean() for b in (noisy_blocks, pilot_blocks))
    variances, components = np.linalg.eigh(pilots.T @ pilots / 32)
    noise = group @ components * (0.9 / (variances + 0.9)) @ components.T
    total, count = np.zeros((2, 23, 39))
    for member, block in zip(members, noise, strict=True):
        box = np.s_[member // 16 : member // 16 + 8, member % 16 : member % 16 + 8]
        total[box] += block.reshape(8, 8)
        count[box] += 1
    covered = count > 0
    np.testing.assert_allclose(
        found[covered] / weights[covered], total[covered] / count[covered], atol=2e-3
    )


@pytest.mark.parametrize("sigma", [10, 40])
def test_it_beats_non_local_means_and_needs_no_sigma(sigma, clean, rng):
    noisy = rng.normal(clean, sigma)
    peer = restoration.denoise_nl_means(noisy, 7, 10, 0.5 * sigma, sigma=sigma)
    default, fast, first, blind = (
        gain(clean, noisy, denoise_lpgpca(noisy, **{"sigma": sigma} | params))
        for params in ({}, {"fast": True}, {"n_stages": 1}, {"sigma": None})
    )
    assert default > max(fast, first)
    assert fast > gain(clean, noisy, peer) + 1
    assert blind > default - 0.2


@pytest.mark.parametrize(("block", "window"), [(3, 5), (12, 127), (5, None), (None, 20)])
@both_methods
def test_any_block_and_window_removes_noise(method, block, window, clean, rng):
    noisy = rng.normal(clean[80:120, 30:75], 30)
    output = denoise_lpgpca(
        noisy, 30, method=method, block_size=block, window_size=window, n_stages=2
    )
    assert gain(clean[80:120, 30:75], noisy, output) > 3


def test_skipping_references_leaves_no_pixel_out(rng):
    noisy = rng.normal(size=(170, 201)).astype("f4")
    recipe = collaborative.Recipe((groups.Stage(5, 32, 8, 5, 1, 2.0, 0.0, 1, 0.0),))
    assert collaborative.find_noise(Slice(noisy, noisy < 99, np.ones((1, 1))), recipe).all()


@pytest.mark.parametrize("sigma", [None, 20])
@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (37.0, -1e6)])
@pytest.mark.parametrize("blur", [0, 0.8])
def test_scaling_and_shifting_carry_through(blur, scale, shift, sigma, clean, rng):
    noisy = clean + ndimage.gaussian_filter(rng.normal(0, 20, clean.shape), blur)
    moved = denoise_lpgpca(noisy * scale + shift, sigma and sigma * scale)
    np.testing.assert_allclose((moved - shift) / scale, denoise_lpgpca(noisy, sigma), atol=1e-3)


@pytest.mark.parametrize("sigma", [1e-12, 0.3, 3])
def test_raw_hounsfield_with_metal_changes_by_about_sigma(sigma, head_ct, rng):
    pixels = head_ct.pixels[150:300, 40:190].astype(float)
    pixels[60:75, 60:70] = 30000
    noisy = rng.normal(pixels, sigma)
    assert np.abs(denoise_lpgpca(noisy, sigma) - noisy).max() <= 6 * sigma


@both_methods
def test_what_has_no_noise_comes_back(method, rng):
    shapes = ball(60, 60) * 3.0 + (np.indices((60, 60))[0] > 20)
    for pixels, sigma in [(np.full((20, 20), 7), 5), (shapes, None), (rng.random((20, 20)), 0)]:
        np.testing.assert_array_equal(denoise_lpgpca(pixels, sigma, method=method), pixels)


def test_smooth_noise_free_images_barely_change():
    rows, columns = np.indices((128, 128))
    for pixels in [
        pictures.shepp_logan_phantom(),
        rows + columns**2 / 99,
        np.sin(rows / 5) * np.cos(columns / 7),
        np.sin(1.3 * rows) + np.cos(0.9 * columns),
    ]:
        assert np.abs(denoise_lpgpca(pixels) - pixels).max() < 0.01 * np.ptp(pixels)


@both_methods
@pytest.mark.parametrize("shape", [(1, 1), (3, 4), (2, 70), (9, 9), (2, 5, 5)])
@pytest.mark.parametrize("sigma", [None, 10, 1e30])
def test_tiny_images(method, shape, sigma, rng):
    noisy = rng.normal(100, 10, shape)
    output = denoise_lpgpca(noisy, sigma, method=method)
    assert np.abs(output - 100).max() <= np.abs(noisy - 100).max() + 1


@pytest.mark.parametrize("declared", [True, False])
def test_padding_comes_back_and_changes_nothing(declared, clean, rng):
    inside, noisy = ball(200, 200), rng.normal(clean, 15)
    images = [
        Image(np.where(inside, noisy, v), padding=~inside if declared else None)
        for v in (-3024, -900)
    ]
    first, second = (apply(LPGPCADenoiser(), image).pixels for image in images)
    assert (first[~inside] == -3024).all()
    np.testing.assert_array_equal(first[inside], second[inside])
    rim = inside & ~ndimage.binary_erosion(inside, iterations=3)
    assert gain(clean[rim], noisy[rim], first[rim]) > 6


def test_nan_is_an_error_unless_it_is_padding(rng):
    pixels = rng.normal(size=(20, 20))
    pixels[3, 3] = np.nan
    with pytest.raises(ImageError, match="image 0: .*NaN"):
        apply(LPGPCADenoiser(1), pixels)
    assert np.isnan(denoise_lpgpca(Image(pixels, padding=np.isnan(pixels)), 1)).sum() == 1


def test_threads_and_volumes_give_the_same(clean, rng):
    volume = rng.normal(clean[:, :170], 20, (8, 200, 170))
    expected = np.stack([denoise_lpgpca(plane, fast=True) for plane in volume])
    for n_jobs, n_slices in [(2, 8), (3, 2), (2, 1)]:
        denoiser = LPGPCADenoiser(fast=True, across_slices=False, n_jobs=n_jobs)
        output = apply(denoiser, volume[:n_slices])
        np.testing.assert_array_equal(output.pixels, expected[:n_slices])


@pytest.mark.parametrize("spoil", ["padding", "flat inside the range", "clipping"])
def test_the_estimate_ignores_flat_and_clipped_areas(spoil, rng):
    pixels = rng.normal(np.linspace(-60, 60, 300), 20, (300, 300))
    if spoil == "clipping":
        pixels = pixels.clip(-10, None)
    else:
        pixels[~np.pad(ball(190, 190), 55)] = -1024 if spoil == "padding" else 0
    noise = estimate_noise(pixels)
    assert (noise.kind, noise.sigma) == ("white", pytest.approx(20, rel=0.06))


@pytest.mark.parametrize("kernel", ["ramp", "hann"])
def test_blind_on_simulated_low_dose_ct(kernel, head_ct, rng):
    water = transform.rescale(head_ct.pixels.clip(-1000) / 1000 + 1, 0.375) * ball(192, 192)
    angles = np.arange(240) * 0.75
    views = transform.radon(np.pad(water, 2) * 0.02, angles)
    counted = -np.log(rng.poisson(3e4 * np.exp(-views)) / 3e4)
    clean, noisy = (transform.iradon(v, angles, filter_name=kernel) for v in (views, counted))
    sigma = (noisy - clean)[clean > 0.002].std()
    noise = estimate_noise(noisy)
    assert (noise.kind, noise.sigma) == ("correlated", pytest.approx(sigma, rel=0.4))
    best = max(gain(clean, noisy, denoise_lpgpca(noisy, f * sigma)) for f in (1, 1.3, 1.7, 2.2))
    # A stronger white filter also removes coarse noise, and small lesions with it.
    assert gain(clean, noisy, denoise_lpgpca(noisy)) > best - 2


def test_the_plot_shows_the_difference(clean, rng):
    noisy = rng.normal(clean, 10)
    removed = skt.plot_denoising(noisy, clean).ax_[2].images[0].get_array()
    np.testing.assert_allclose(removed, noisy - clean)


def test_a_plain_processor_with_nowhere_to_cache(tmp_path, rng):
    noisy = rng.normal(size=(64, 64))
    np.save(tmp_path / "noisy.npy", noisy)
    code = (
        "import numba.core.caching as caching; caching.CacheImpl._locator_classes = []\n"
        "import numpy as np, sktexture as skt\n"
        "np.save('output.npy', skt.denoise_lpgpca(np.load('noisy.npy'), 1))"
    )
    environment = os.environ | {"NUMBA_CPU_NAME": "generic"}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, check=True)
    assert np.std(np.load(tmp_path / "output.npy") - denoise_lpgpca(noisy, 1)) < 0.02


def test_white_noise_on_a_fine_pattern_is_found(rng):
    rows, columns = np.indices((200, 200))
    noise = estimate_noise(rng.normal(50 * np.sin(1.3 * rows) + 50 * np.cos(0.9 * columns), 5))
    assert (noise.kind, noise.sigma) == ("white", pytest.approx(5, rel=0.05))
