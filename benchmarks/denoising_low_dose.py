"""The blind denoiser on real CT noise: its error, and how much of a lesion's contrast it keeps.

`--bm3d` adds that peer on the centre of every third slice. `--simulated` adds simulated low-dose
scans, whose reference holds no noise at all.
"""

from common import data_folder, show
from slices import SOFT_TISSUE, WINDOWS, bm3d_on_one_thread, centre, raw

# isort: split
import sys

import numpy as np
import pandas as pd
from scipy import fft, ndimage
from skimage.transform import iradon, radon, rescale

import sktexture as skt

ANGLES = np.arange(400) * 180 / 400
WATER_PER_MM, PIXEL_MM = 0.02, 0.7
# The sigmas to try by hand, in units of the two doses' difference. The best lies among them.
HAND_SET = {"sharp": (0.9, 1.1, 1.35), "soft": (1.5, 1.85, 2.2)}
CROP = 320


def psnr(image, reference):
    error = np.clip(image, *SOFT_TISSUE) - np.clip(reference, *SOFT_TISSUE)
    return 10 * np.log10(np.ptp(SOFT_TISSUE) ** 2 / np.mean(error**2))


def discs(allowed, radius):
    """Number discs on a lattice 32 pixels wide, wherever their centres are allowed."""
    centres = np.zeros(allowed.shape, bool)
    centres[16::32, 16::32] = allowed[16::32, 16::32]
    return ndimage.label(ndimage.distance_transform_edt(~centres) <= radius)[0]


def kept(image, denoised, labels, contrast):
    """Return the share of each added disc's contrast that survives."""
    with_discs = skt.denoise_lpgpca(image.replace(pixels=image.pixels + contrast * (labels > 0)))
    return ndimage.mean(with_discs - denoised, labels, np.arange(labels.max()) + 1) / contrast


def radial_power(noise):
    axis = fft.fftfreq(len(noise))
    rings = np.rint(np.hypot(axis[:, None], axis) * 80).astype(int)
    return ndimage.mean(np.abs(fft.fft2(noise)) ** 2, rings, np.arange(rings.max() + 1))[rings]


def real_pair(path, with_bm3d):
    patient, kernel = path.name.split("_")[:2]
    low = skt.read_image(path)
    full = skt.read_image(path.with_name(path.name.replace("quarter", "full"))).pixels * 1.0
    difference, denoised = low.pixels - full, skt.denoise_lpgpca(low)
    sigmas = np.multiply(HAND_SET[kernel], centre(difference, CROP).std())
    best = max(psnr(skt.denoise_lpgpca(low, sigma), full) for sigma in sigmas)
    is_soft = ndimage.binary_erosion(abs(ndimage.gaussian_filter(full, 2) - 50) < 60, iterations=5)
    row = {
        "kernel": kernel,
        "patient": patient,
        "input": psnr(low.pixels, full),
        "blind": psnr(denoised, full),
        "less best": psnr(denoised, full) - best,
        "less bm3d": np.nan,
        "kept": kept(low, denoised, discs(is_soft, 2.2), 6 * difference[is_soft].std()),
    }
    if with_bm3d:
        noisy, ours, clean = (centre(p * 1.0, CROP) for p in (low.pixels, denoised, full))
        peer = bm3d_on_one_thread(noisy, radial_power(noisy - clean))
        row["less bm3d"] = psnr(ours, clean) - psnr(peer, clean)
    return row


def summary(rows):
    median, tenth = np.percentile(np.concatenate(rows["kept"].tolist()), [50, 10])
    means = dict(rows[["input", "blind", "less best", "less bm3d"]].mean())
    return pd.Series(means | {"worst": rows["less best"].min(), "kept": median, "tenth": tenth})


def lesion_table():
    """Return the median share kept in a uniform phantom, by radius and contrast."""
    image = (
        skt.read_image(data_folder() / "denoise_volumes/ct_phantom").slices_first().take_slice(4)
    )
    denoised = skt.denoise_lpgpca(image)
    inside = np.hypot(*np.indices(denoised.shape) - len(denoised) / 2) < 100
    print(
        f"Phantom: pixels of {image.spacing[0]:.2f} mm, noise {image.pixels[inside].std():.1f} HU"
    )
    return [
        {"radius": radius}
        | {
            f"{contrast} HU": np.median(kept(image, denoised, discs(inside, radius), contrast))
            for contrast in (10, 30, 60, 100, 200)
        }
        for radius in (1.5, 2.2, 3, 5, 8)
    ]


def simulated(name, scale):
    """Project a real slice, give it Poisson counts, and reconstruct it with and without them."""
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
                + [skt.denoise_lpgpca(noisy, f * sigma) for f in np.geomspace(1, 3, 6)]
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
    np.trapz = np.trapezoid  # noqa: NPY201 (bm3d still calls the old name)
    paths = sorted((data_folder() / "low_dose_ct").glob("*_quarter.dcm"))
    pairs = [real_pair(path, "--bm3d" in sys.argv and k % 3 == 0) for k, path in enumerate(paths)]
    show(pd.DataFrame(pairs).groupby(["kernel", "patient"]).apply(summary))
    show(lesion_table())
    if "--simulated" in sys.argv:
        results = pd.concat(simulated(name, 0.5) for name in WINDOWS if name[:2] == "ct")
        show(results.groupby("kernel")[["gain", "less best"]].agg(["mean", "min"]))
