"""The blind denoiser against the best hand-set sigma, on simulated low-dose CT.

Real slices are projected in 400 views, given Poisson counts, and reconstructed. The clean image is
the same reconstruction without the counts.
"""

from common import show
from slices import WINDOWS, raw

# isort: split
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from skimage.transform import iradon, radon, rescale

import sktexture as skt

ANGLES = np.arange(400) * 180 / 400
WATER_PER_MM, PIXEL_MM = 0.02, 0.7


def cases(name, scale):
    water = WATER_PER_MM * PIXEL_MM / scale
    attenuation = rescale(raw(name).clip(-1000) / 1000 + 1, scale) * water
    radius = len(attenuation) // 2
    attenuation[np.hypot(*np.indices(attenuation.shape) - radius) >= radius] = 0
    sinogram, rows = radon(attenuation, ANGLES), []
    for kernel in ("ramp", "hann"):

        def reconstruct(views, kernel=kernel):
            return (iradon(views, ANGLES, filter_name=kernel) / water - 1) * 1000

        clean = reconstruct(sinogram)
        for photons in (20_000, 100_000):
            counts = np.random.default_rng(0).poisson(photons * np.exp(-sinogram))
            noisy = reconstruct(-np.log(counts.clip(1) / photons))
            sigma = (noisy - clean)[clean > -900].std()
            errors = [
                np.mean((image - clean) ** 2)
                for image in [noisy, skt.denoise_lpgpca(noisy)]
                + [skt.denoise_lpgpca(noisy, f * sigma) for f in np.geomspace(1, 3, 8)]
            ]
            row = {"slice": name, "side": len(clean), "kernel": kernel, "photons": photons}
            rows.append(
                row
                | {
                    "sigma": sigma,
                    "estimate": skt.estimate_noise(noisy).sigma,
                    "gain": 10 * np.log10(errors[0] / errors[1]),
                    "less best": 10 * np.log10(min(errors[2:]) / errors[1]),
                }
            )
    return pd.DataFrame(rows)


if __name__ == "__main__":
    jobs = (delayed(cases)(n, scale) for n in WINDOWS if n[:2] == "ct" for scale in (0.5, 1))
    results = pd.concat(Parallel(-1)(jobs))
    show(results.to_dict("records"))
    show(results.groupby("kernel")[["gain", "less best"]].agg(["mean", "min"]))
