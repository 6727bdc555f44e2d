"""The slices that the denoising benchmarks use. None of them was used for tuning."""

from common import data_folder

# isort: split
import numpy as np

import sktexture as skt

LUNG, SOFT_TISSUE, BRAIN = (-1000, 400), (-160, 240), (-100, 200)
# CT windows in Hounsfield units. MR is windowed from its 0.5th to its 99.5th percentile.
WINDOWS = {
    "ct_chest_1.dcm": LUNG,
    "ct_chest_2.dcm": SOFT_TISSUE,
    "ct_liver.dcm": SOFT_TISSUE,
    "ct_abdomen_1.dcm": SOFT_TISSUE,
    "ct_abdomen_2.dcm": LUNG,
    "ct_brain.dcm": BRAIN,
    "mr_brain.dcm": None,
    "mr_liver.dcm": None,
    "mr_pelvis.dcm": None,
    "mr_spine.png": None,
}


def raw(name):
    return skt.read_image(data_folder() / "denoise_slices" / name).pixels.astype(float)


def windowed(name):
    """Return the slice on a scale from 0 to 255."""
    pixels = raw(name)
    low, high = WINDOWS[name] or np.percentile(pixels, [0.5, 99.5])
    return (pixels.clip(low, high) - low) / (high - low) * 255


def centre(pixels, side=256):
    top, left = ((n - side) // 2 for n in pixels.shape)
    return pixels[top : top + side, left : left + side]


def with_noise(clean, sigma):
    return np.random.default_rng(sigma).normal(clean, sigma)


def bm3d_on_one_thread(noisy, sigma):
    import bm3d

    profile = bm3d.BM3DProfile()
    profile.num_threads = 1
    return bm3d.bm3d(noisy, sigma, profile)
