"""Show what each family of features tells apart. Give a file name to save the picture."""

import sys

import matplotlib.pyplot as plt
import numpy as np
from scipy import ndimage

import sktexture as skt

SIDE = 64
rng = np.random.default_rng(0)
rows, columns = np.indices((SIDE, SIDE)) - SIDE / 2 + 0.5
radius, angle = np.hypot(rows, columns), np.arctan2(rows, columns)
disc = radius < 28


def grain(size):
    texture = ndimage.gaussian_filter(rng.normal(size=disc.shape), size)
    return 100 + 20 * texture / texture.std()


def lesion(pixels, mask=disc):
    return skt.Image(pixels, mask, spacing=1)


def volume(pixels):
    return skt.Image(np.stack([pixels] * 5), np.stack([disc] * 5), spacing=1)


def spots(where):
    """Bright dots on an even ground."""
    return np.where(where & (rows % 4 < 2) & (columns % 4 < 2), 160.0, 80.0)


def ibsi(family):
    return skt.IBSIExtractor(families=[family], levels=8)


fine, coarse, tissue = lesion(grain(0.6)), lesion(grain(3)), grain(1)
lobes = radius < 21 + 8 * np.cos(5 * angle)
families = {
    "Shape: solidity": (
        skt.ShapeExtractor(),
        "shape_solidity",
        [lesion(tissue, lobes), lesion(tissue)],
    ),
    "Statistics: mean": (
        ibsi("statistics"),
        "stat_mean",
        [lesion(tissue - 30), lesion(tissue + 30)],
    ),
    "Histogram: entropy": (ibsi("histogram"), "ih_entropy", [lesion(spots(disc)), lesion(tissue)]),
    "Intensity-volume: bright share": (
        ibsi("ivh"),
        "ivh_v90",
        [lesion(np.where(radius < size, 160.0, 80.0)) for size in (8, 22)],
    ),
    "Local intensity: peak": (
        ibsi("local_intensity"),
        "loc_peak_glob",
        [volume(spots(disc)), volume(np.where(radius < 14, 160.0, 80.0))],
    ),
    "Co-occurrence: contrast": (ibsi("glcm"), "cm_contrast", [coarse, fine]),
    "Run length: long runs": (ibsi("glrlm"), "rlm_lre", [fine, lesion(grain((0.6, 12)))]),
    "Size zone: large zones": (ibsi("glszm"), "szm_lze", [fine, coarse]),
    "Distance zone: large distances": (
        ibsi("gldzm"),
        "dzm_lde",
        [lesion(spots(radius > 22)), lesion(spots(radius < 14))],
    ),
    "Grey tone difference: coarseness": (ibsi("ngtdm"), "ngt_coarseness", [fine, coarse]),
    "Dependence: high dependence": (ibsi("ngldm"), "ngl_hde", [fine, coarse]),
    "Local patterns: bright spots": (skt.LBPExtractor(), "lbp_", [coarse, fine]),
    "Wavelet: finest detail": (skt.WaveletEnergyExtractor(n_levels=1), "", [coarse, fine]),
}
figure = plt.figure(figsize=(10, 7), layout="constrained")
for place, (title, (extractor, tag, pair)) in enumerate(families.items(), 1):
    table = extractor.set_output(transform="pandas").fit_transform(pair)
    values = table.filter(regex=f"^{tag}").iloc[:, 0]
    shown = [np.where(image.roi, image.pixels, 0).reshape(-1, SIDE, SIDE)[0] for image in pair]
    panel = figure.add_subplot(4, 4, place)
    panel.imshow(np.hstack(shown), cmap="gray", vmin=0, vmax=180)
    panel.set_title(title, fontsize=10)
    labels = [np.format_float_positional(v, 3, fractional=False, trim="-") for v in values]
    panel.set_xticks([SIDE / 2, 1.5 * SIDE], labels)
    panel.set_yticks([])
if sys.argv[1:] and sys.argv[1].endswith(".png"):
    figure.savefig(sys.argv[1], dpi=90)
else:
    plt.show()
