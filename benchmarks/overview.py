"""Every public step and command on a small and a large real input, worst ratio to a peer first.

A step without a peer is set against one Gaussian blur of the same pixels, which is a yardstick and
no rival. features.py, filters.py and ibsi_speed.py time the peers that need another environment.
"""

from common import data_folder, in_turn, show, timed

# isort: split
import inspect
import subprocess
import sys
import tempfile
from functools import partial

import numpy as np
import pandas as pd
import pywt
import table_steps
from scipy import ndimage, stats
from skimage import feature, filters, measure, restoration

import sktexture as skt


def glcm(x, mask):
    levels = ((x - x.min()) * (31.99 / np.ptp(x))).astype(np.uint8)
    matrix = feature.graycomatrix(levels, [1], np.arange(4) * np.pi / 4, 32, True, True)
    names = ("ASM", "contrast", "correlation", "homogeneity", "entropy")
    return [feature.graycoprops(matrix, name) for name in names]


def histogram(x, mask):
    return x[mask].std(), stats.skew(x[mask]), stats.entropy(np.histogram(x[mask], 256)[0])


def shape(x, mask):
    region = measure.regionprops(mask.astype(np.uint8))[0]
    return region.solidity, region.perimeter_crofton, region.eccentricity, region.extent


def patterns(x, mask):
    codes = feature.local_binary_pattern(x.astype(int), 8, 1, "uniform")
    return np.bincount(codes[mask].astype(int))


def ring(x, mask):
    return (ndimage.distance_transform_edt(~mask) <= 5) & ~mask


# A peer's name, its call on the pixels and the mask, and our settings for the same job.
PEERS = {
    "GLCMExtractor": ("scikit-image", glcm, {}),
    "HistogramStats": ("SciPy", histogram, {}),
    "ShapeExtractor": ("scikit-image", shape, {}),
    "LBPExtractor": ("scikit-image", patterns, {"radii": (1,)}),
    "RingMasker": ("SciPy", ring, {"width": 5}),
    "WaveletEnergyExtractor": (
        "PyWavelets, no mask",
        lambda x, _: [np.mean(np.square(b)) for b in pywt.wavedec2(x, "db4", level=4)[1:]],
        {},
    ),
    "OtsuROIMasker": ("scikit-image", lambda x, m: m & (x > filters.threshold_otsu(x[m])), {}),
    "Resampler": (
        "SciPy",
        lambda x, m: [ndimage.zoom(a, 1.25, float, order=1) for a in (x, m)],
        {"spacing": 0.8},
    ),
    "IntensityWindower": ("NumPy", lambda x, _: x.clip(-100, 200), {"low": -100, "high": 200}),
    "MeanFilter": ("SciPy", lambda x, _: ndimage.uniform_filter(x, 5), {"size": 5}),
    "LoGFilter": ("SciPy", lambda x, _: ndimage.gaussian_laplace(x, 2), {"sigma": 2}),
    "GradientFilter": (
        "SciPy",
        lambda x, _: ndimage.gaussian_gradient_magnitude(x, 2),
        {"sigma": 2},
    ),
    "LPGPCADenoiser": (
        "non-local means",
        lambda x, _: restoration.denoise_nl_means(x, h=8, sigma=10),
        {"sigma": 10},
    ),
}
YARDSTICK = ("one blur", lambda x, _: ndimage.gaussian_filter(x, 2), {})
FUNCTIONS = {"denoise_lpgpca": (10,), "estimate_noise": (), "glcm_maps": ()}
NEED_VOLUMES = ("MorphologyExtractor", "LocalIntensityExtractor")


def real_image(side, is_volume):
    """Return the middle of a real CT slice or volume, with a round ROI."""
    path = "ibsi/ct_phantom/dicom/image" if is_volume else "denoise_slices/ct_chest_1.dcm"
    pixels = skt.read_image(data_folder() / path).pixels.astype(np.float64)
    side = round(side ** (2 / 3)) if is_volume else side
    pixels = pixels[tuple(slice((n - side) // 2, (n + side) // 2) for n in pixels.shape)].copy()
    offsets = np.indices(pixels.shape) - (side - 1) / 2
    return skt.Image(pixels, (offsets**2).sum(axis=0) < (0.45 * side) ** 2, 1.0)


def through(step, image):
    result = step.fit_transform([image])
    return result[0, 0].pixels if isinstance(step, skt.ImageStep) else result  # a filter is lazy


def image_jobs(side):
    """Yield a step's or a function's name and call, and a peer's name and call."""
    bases = (skt.ImageStep, skt.Extractor, skt.NetworkExtractor)  # deep.py times the last
    for name in skt.__all__:
        public = getattr(skt, name)
        is_step = inspect.isclass(public) and issubclass(public, bases) and public not in bases
        if is_step or name in FUNCTIONS:
            as_step = name.replace("denoise_lpgpca", "LPGPCADenoiser")
            peer_name, peer, settings = PEERS.get(as_step, YARDSTICK)
            image = real_image(side, name in NEED_VOLUMES)
            ours = (
                partial(through, public(**settings), image)
                if is_step
                else partial(public, image, *FUNCTIONS[name])
            )
            yield name, ours, peer_name, partial(peer, image.pixels, image.mask)


def timed_rows(small_jobs, large_jobs):
    for both in zip(small_jobs, large_jobs, strict=True):
        row = {"what": both[0][0], "against": both[0][2]}
        for size, (_, ours, _, peer) in zip(("small", "large"), both, strict=True):
            # Each is called twice in a row, so that the second call finds its memory warm.
            _, own, _, other = in_turn([ours, ours, peer, peer], 5)
            row[f"{size} ms"], row[f"{size}: times faster"] = own * 1e3, other / own
        yield row | {"growth": row["large ms"] / row["small ms"]}


def process_seconds(*words):
    """Return the wall time, with all cores, of the second of two runs."""
    run = partial(subprocess.run, [sys.executable, *map(str, words)], capture_output=True)
    seconds, done = [timed(run) for _ in range(2)][1]
    assert done.returncode < 2, done.stderr
    return seconds


def commands():
    data, table = data_folder(), data_folder() / "breast_usg/labels.csv"
    bare = process_seconds("-c", "import numba, pandas, sklearn.linear_model")
    with tempfile.TemporaryDirectory() as out:
        one = pd.read_csv(table, nrows=1)[["path", "mask"]].map(lambda path: table.parent / path)
        one.to_csv(f"{out}/one.csv", index=False)
        for words in [
            ("study", table, "-o", f"{out}/study"),
            ("predict", f"{out}/study/model.skops", f"{out}/one.csv", "-o", f"{out}/score.csv"),
            ("predict", f"{out}/study/model.skops", table, "-o", f"{out}/scores.csv"),
            ("check", table, "-o", f"{out}/check"),
            ("extract", table, "-o", f"{out}/features.csv"),
            ("denoise", data / "denoise_slices/ct_chest_1.dcm", f"{out}/denoised.dcm"),
            ("index", data / "ibsi/ct_phantom/dicom", "-o", f"{out}/index.csv"),
        ]:
            seconds = process_seconds("-m", "sktexture", *words, "--overwrite")
            yield {
                "command": words[0],
                "seconds": seconds,
                "times the bare imports": seconds / bare,
            }


if __name__ == "__main__":
    rows = sorted(
        [  # ten times the pixels, or the cases
            *timed_rows(image_jobs(128), image_jobs(405)),
            *timed_rows(table_steps.jobs(95), table_steps.jobs(950)),
        ],
        key=lambda row: min(row["small: times faster"], row["large: times faster"]),
    )
    show([row for row in rows if row["against"] != YARDSTICK[0]])
    show([row for row in rows if row["against"] == YARDSTICK[0]])
    show(list(commands()))
