"""Noise that is not white: CT's spectrum and streaks, MR's bias, and texture that is no noise."""

import numpy as np
import pytest
from helpers import apply, ball
from scipy import fft, ndimage, stats
from skimage import data as pictures

import sktexture as skt
from sktexture import Image, LPGPCADenoiser, denoise_lpgpca, estimate_noise
from sktexture.exceptions import ImageError
from sktexture.kernels.denoise import rician, streaks
from sktexture.kernels.denoise.noise import mean_noise, white_noise

SIDE = 256
DOWN, ACROSS = fft.fftfreq(SIDE)[:, None], fft.fftfreq(SIDE)
RADII = np.hypot(DOWN, ACROSS)
BODY = ball(SIDE, SIDE) & np.pad(ball(220, 220), 18)


def hann_power(frequencies):
    """The spectrum of back-projection with a Hann kernel."""
    return frequencies * np.cos(np.pi * frequencies.clip(max=0.5)) ** 4


def ct_noise(rng, angular=1):
    noise = fft.ifft2(fft.fft2(rng.normal(size=RADII.shape)) * np.sqrt(hann_power(RADII) * angular))
    return noise.real / noise.real.std()


def magnitude(signal, sigma, rng):
    return np.hypot(rng.normal(signal, sigma), rng.normal(0, sigma, signal.shape))


def test_the_spectrum_and_level_are_found(rng):
    level = np.linspace(15, 30, SIDE)
    found = estimate_noise(Image(level * ct_noise(rng), modality="CT"))
    expected = hann_power(found.frequencies) / hann_power(RADII).mean()
    assert found.kind == "correlated"
    np.testing.assert_allclose(found.spectrum, expected, atol=0.3 * expected.max())
    np.testing.assert_allclose(found.filter_sigma.mean(axis=0), level, rtol=0.15)


def test_small_plain_lesions_keep_their_contrast(rng):
    centres = np.zeros(BODY.shape, bool)
    centres[68:200:30, 68:200:30] = True
    labels, count = ndimage.label(ndimage.distance_transform_edt(~centres) <= 2.2)
    noisy = 1000.0 * BODY - 1000 + 30 * ct_noise(rng)
    without, with_discs = (denoise_lpgpca(noisy + c * (labels > 0)) for c in (0, 180))
    kept = ndimage.mean(with_discs - without, labels, np.arange(count) + 1) / 180
    assert np.percentile(kept, 10) > 0.8
    assert without[68:188, 68:188].std() < 15


@pytest.mark.parametrize("angle", [0, 0.8, 2])
def test_streaks_are_evened_in_any_direction(angle, rng):
    harmonic = np.cos(2 * (np.arctan2(DOWN, ACROSS) - angle))
    noise = ct_noise(rng, 1 + 0.8 * harmonic).astype("f4")
    evened = streaks.find_streaks(noise, noise < 99, np.ones((1, 1))).evened(noise)
    before, after = (np.average(harmonic, weights=abs(fft.fft2(n)) ** 2) for n in (noise, evened))
    assert abs(after) < before / 3
    assert denoise_lpgpca(noise, noise="correlated").std() < 0.2


def test_evening_streaks_can_be_undone(rng):
    noise = ct_noise(rng, 1 + 0.5 * np.cos(2 * np.arctan2(DOWN, ACROSS))).astype("f4")[:201, :155]
    found = streaks.find_streaks(noise, noise < 99, np.ones((1, 1)))
    assert np.std(found.evened(noise) - noise) > 0.1
    assert np.std(found.restored(found.evened(noise)) - noise) < 0.02


def test_the_correlated_model_needs_evidence(rng):
    grain = 20 * ct_noise(rng)
    whole = grain + 1000.0 * BODY - 1000
    for image in (Image(grain, modality="CT"), Image(grain, hounsfield=True), whole, whole + 1100):
        assert estimate_noise(image).kind == "correlated"
    assert estimate_noise(grain, noise="correlated").kind == "correlated"
    for image in (grain, Image(whole, modality="US")):
        assert estimate_noise(image).kind == "white"
    assert estimate_noise(whole, noise="white").kind == "white"
    assert estimate_noise(Image(rng.normal(size=grain.shape), modality="CT")).kind == "white"
    assert denoise_lpgpca(grain).var() > 0.95 * grain.var()


def test_an_uneven_body_in_air_is_not_ct(rng):
    tissue = 1000 + 1200 * ndimage.gaussian_filter(rng.normal(size=BODY.shape), 4)
    assert estimate_noise(BODY * tissue + 20 * ct_noise(rng) + 200).kind == "white"


def test_a_sharp_kernel_is_not_white_noise(rng):
    power = np.exp(-((RADII / 0.6) ** 8))
    noise = fft.ifft2(fft.fft2(rng.normal(0, 60, RADII.shape)) * np.sqrt(power)).real
    assert estimate_noise(Image(noise, modality="CT")).kind == "correlated"


def test_gravel_keeps_its_contrast():
    gravel = pictures.gravel()[:128, :128] * 1.0
    assert np.mean(np.diff(denoise_lpgpca(gravel)) ** 2) > 0.8 * np.mean(np.diff(gravel) ** 2)


def test_rician_moments_equal_scipy():
    signals = np.array([0.01, 0.7, 1.5, 4, 12])
    means, variances = stats.rice.stats(signals)
    np.testing.assert_allclose(rician.without_bias(3 * means, 3) / 3, signals, atol=0.01)
    np.testing.assert_allclose(rician.variance_share(means), variances, atol=0.002)


@pytest.mark.parametrize("modality", [None, "MR"])
def test_magnitude_images_lose_their_bias(modality, rng):
    signal = np.pad(np.where(ball(60, 60), 20.0, 150), 34)
    image = Image(magnitude(signal, 10, rng), modality=modality)
    found, denoised = estimate_noise(image), denoise_lpgpca(image)
    assert (found.kind, found.sigma) == ("rician", pytest.approx(10, rel=0.04))
    assert denoised[signal == 0].mean() < 3  # 12.5 with the bias
    assert denoised[50:78, 50:78].mean() == pytest.approx(20, abs=1)  # 22.7 with it


def test_gaussian_noise_on_a_dark_background_is_not_rician(rng):
    pixels = rng.normal(np.pad(np.full((60, 60), 150), 34, constant_values=19), 10)
    assert estimate_noise(pixels.clip(0)).kind == "white"


def test_a_stated_sigma_is_white_unless_the_kind_is_stated(rng):
    air = Image(magnitude(np.zeros((64, 64)), 10, rng), modality="MR")
    assert denoise_lpgpca(air, 10).mean() > 12
    assert denoise_lpgpca(air, 10, noise="rician").mean() < 3
    grain = ct_noise(rng)
    assert denoise_lpgpca(grain, 0.1, noise="correlated").std() > 0.95
    assert denoise_lpgpca(grain, 1, noise="correlated").std() < 0.5


@pytest.mark.parametrize("noise", ["white", "correlated", "rician"])
@pytest.mark.parametrize("shape", [(1, 1), (8, 8), (9, 70), (33, 47)])
def test_any_kind_on_small_and_flat_images(noise, shape, rng):
    assert abs(denoise_lpgpca(rng.normal(100, 5, shape), noise=noise) - 100).max() < 25
    np.testing.assert_array_equal(denoise_lpgpca(np.full(shape, 7), noise=noise), 7)


@pytest.mark.parametrize("strength", [0, 0.3])
def test_strength_is_the_share_of_the_change(strength, rng):
    noisy = magnitude(np.pad(np.full((30, 30), 100.0), 17), 10, rng)
    change = denoise_lpgpca(noisy, noise="rician") - noisy
    partly = apply(LPGPCADenoiser(noise="rician", strength=strength), noisy).pixels
    np.testing.assert_allclose(partly, noisy + strength * change)


def test_bad_settings_are_named(rng):
    pixels = rng.normal(size=(20, 20))
    for strength in (-0.1, 1.5, np.nan, "1"):
        with pytest.raises(ValueError, match="strength must be"):
            denoise_lpgpca(pixels, strength=strength)
    for function in (denoise_lpgpca, estimate_noise):
        with pytest.raises(ValueError, match="noise must be one of"):
            function(pixels, noise="pink")
        with pytest.raises(ImageError, match="negative values"):
            function(pixels, noise="rician")


def test_noise_is_averaged_by_its_power():
    mean = mean_noise([white_noise(1.0), white_noise(3.5).scaled(2)])
    assert mean.sigma == mean.filter_sigmas.item() == 5


def test_the_plot_shows_the_estimate(rng):
    image = Image(np.linspace(15, 30, SIDE) * ct_noise(rng), modality="CT")
    found, axes = estimate_noise(image), skt.plot_noise(image).ax_
    np.testing.assert_array_equal(axes[1].images[0].get_array(), found.filter_sigma)
    np.testing.assert_array_equal(axes[2].lines[0].get_ydata(), found.spectrum)
