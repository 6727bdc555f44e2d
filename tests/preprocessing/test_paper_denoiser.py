import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from skimage.metrics import peak_signal_noise_ratio

from sktexture import denoise_lpgpca, read_image
from sktexture.kernels.denoise.shrinkage import fill_covariance, shrink


def psnr(clean, image):
    return peak_signal_noise_ratio(clean, image, data_range=255)


def test_one_stage_equals_a_plain_statement_of_the_method(rng):
    """In an image this small every block is in every group."""
    noisy = rng.normal(np.indices((13, 14))[1] * 9, 10)
    blocks = sliding_window_view(noisy, (4, 4)).reshape(-1, 16)
    mean = blocks.mean(axis=0)
    eigenvalues, components = np.linalg.eigh(np.cov(blocks.T, bias=True))
    gains = np.maximum(eigenvalues - 100, 0) / eigenvalues
    estimates = (blocks - mean) @ components * gains @ components.T + mean
    total, count = np.zeros((2, 13, 14))
    for (row, column), estimate in zip(np.ndindex(10, 11), estimates, strict=True):
        total[row : row + 4, column : column + 4] += estimate.reshape(4, 4)
        count[row : row + 4, column : column + 4] += 1
    found = denoise_lpgpca(
        noisy, 10, method="paper", grouping="threshold", block_size=4, n_stages=1
    )
    np.testing.assert_allclose(found, total / count, atol=1e-4)


def test_two_stages_reach_the_authors_figure(data, rng):
    clean = read_image(data / "classic_images/set12/house.png").pixels.astype(float)
    denoised = denoise_lpgpca(rng.normal(clean, 20), 20, method="paper", n_stages=2)
    assert psnr(clean, denoised) > 33.10 - 0.2


@pytest.mark.parametrize("grouping", ["nearest", "threshold"])
def test_cleanup_helps_and_both_rules_stop_alike(grouping, head_ct, rng):
    clean = head_ct.pixels[220:268, 90:138].clip(-60, 195) + 60.0
    noisy = rng.normal(clean, 30)

    def quality(**params):
        return psnr(clean, denoise_lpgpca(noisy, 30, method="paper", grouping=grouping, **params))

    blind = quality()
    assert psnr(clean, noisy) + 5 < quality(n_stages=1) < blind - 0.5
    assert blind == pytest.approx(quality(reference=clean), abs=0.1)


@pytest.mark.parametrize("rank", [1, 5, 52])
@pytest.mark.parametrize("contrast", [0.3, 3, 1e4])
def test_shrinkage_equals_that_by_eigenvectors(rank, contrast, rng):
    group = rng.normal(size=(52, rank)) * np.geomspace(contrast, 0.1, rank)
    group = group @ rng.normal(size=(rank, 80))
    covariance = np.empty((52, 52))
    fill_covariance(group, 80, 1 / 80, covariance)
    eigenvalues, components = np.linalg.eigh(group @ group.T / 80)
    block = group[:, 0].copy()
    expected = block @ components * (1 - 1 / eigenvalues.clip(min=1)) @ components.T
    shrink(covariance, block, np.empty((52, 52)))
    np.testing.assert_allclose(block, expected, atol=1e-6 * np.abs(group).max())
