"""PSNR and SSIM against sigma and per stage, beside other denoisers, with simulated white noise.

Each slice is cut to its central 256 x 256 pixels, since empty background raises PSNR.
Pass --whole for whole slices. The plot goes to denoising_quality.png.
"""

from common import show
from slices import WINDOWS, bm3d_on_one_thread, centre, windowed, with_noise

# isort: split
import sys
from functools import partial

import matplotlib.pyplot as plt
import pandas as pd
from joblib import Parallel, delayed
from skimage import metrics, restoration

from sktexture import denoise_lpgpca

SIGMAS = (10, 25, 36, 60)


def wavelet(method):
    return lambda y, s: restoration.denoise_wavelet(y, s, "sym4", method=method)


METHODS = {
    "default": denoise_lpgpca,
    "default, no sigma": lambda y, _: denoise_lpgpca(y),
    "fast": partial(denoise_lpgpca, fast=True),
    "BM3D": bm3d_on_one_thread,
    "paper": partial(denoise_lpgpca, method="paper", n_stages=2),
    "non-local means": lambda y, s: restoration.denoise_nl_means(y, 7, 10, 0.5 * s, sigma=s),
    "BayesShrink": wavelet("BayesShrink"),
    "VisuShrink": wavelet("VisuShrink"),
    **{f"default, stage {n}": partial(denoise_lpgpca, n_stages=n) for n in (1, 2)},
}


def case(name, sigma, whole):
    clean = windowed(name) if whole else centre(windowed(name))
    noisy, rows = with_noise(clean, sigma), []
    for method, denoise in METHODS.items():
        if whole and method == "paper":  # a minute per slice
            continue
        output = denoise(noisy, sigma)
        psnr = metrics.peak_signal_noise_ratio(clean, output, data_range=255)
        ssim = metrics.structural_similarity(clean, output, data_range=255)
        rows.append({"slice": name, "sigma": sigma, "method": method, "PSNR": psnr, "SSIM": ssim})
    return pd.DataFrame(rows)


if __name__ == "__main__":
    cases = (delayed(case)(name, s, "--whole" in sys.argv) for name in WINDOWS for s in SIGMAS)
    results = pd.concat(Parallel(-1)(cases))
    figure, axes = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
    for ax, metric in zip(axes, ("PSNR", "SSIM"), strict=True):
        means = results.pivot_table(metric, "method", "sigma", sort=False)
        show(means.rename_axis(metric), 3)
        means.T.plot(ax=ax, marker="o", ylabel=metric, legend=False)
        wide = results.pivot_table(metric, ["slice", "sigma"], "method")
        pairs = [("default", "BM3D"), ("fast", "BM3D"), ("default, no sigma", "default")]
        gaps = pd.DataFrame({f"{a} less {b}": wide[a] - wide[b] for a, b in pairs})
        show(gaps.agg(["mean", "min", "idxmin"]).T)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right upper")
    figure.savefig("denoising_quality.png", dpi=90)
