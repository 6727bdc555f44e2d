"""The paper's denoiser beside the authors' program, and its blind stop beside the paper's rule."""

from common import data_folder, show

# isort: split
import numpy as np
from joblib import Parallel, delayed
from skimage.metrics import peak_signal_noise_ratio

import sktexture as skt

SIGMAS = (10, 20, 30, 50)
# Two stages of the authors' second program, as run by github.com/ECFDPB/SURE-SVD-Denoising.
PUBLISHED = {
    "cameraman": (33.66, 29.97, 27.94, 25.47),
    "house": (36.28, 33.10, 31.17, 28.27),
    "monarch": (33.99, 29.98, 27.76, 24.96),
}


def case(name, sigma, published):
    clean = skt.read_image(data_folder() / f"classic_images/set12/{name}.png").pixels.astype(float)
    noisy = clean + np.random.default_rng(0).normal(0, sigma, clean.shape)

    def psnr(**params):
        denoised = skt.denoise_lpgpca(noisy, sigma, method="paper", **params)
        return peak_signal_noise_ratio(clean, denoised, data_range=255)

    two_stages = psnr(n_stages=2)
    return {
        "image": name,
        "sigma": sigma,
        "two stages": two_stages,
        "less the authors'": two_stages - published,
        "blind stop less the paper's": psnr() - psnr(reference=clean),
    }


if __name__ == "__main__":
    cases = [(n, s, p) for n, row in PUBLISHED.items() for s, p in zip(SIGMAS, row, strict=True)]
    show(Parallel(-1)(delayed(case)(*each) for each in cases), 3)
