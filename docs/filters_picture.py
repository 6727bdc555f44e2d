"""Show each filter's response to a head CT. Give a file name to save the picture."""

import sys

import matplotlib.pyplot as plt
import numpy as np

import sktexture as skt

ct = skt.load_head_ct()
soft_tissue = ct.replace(pixels=ct.pixels.clip(-20, 100))
filters = {
    "Mean, 9 pixels": skt.MeanFilter(9),
    "LoG, 2 mm": skt.LoGFilter(2),
    "Gradient, 1 mm": skt.GradientFilter(1),
    "Laws L5E5, energy": skt.LawsFilter("L5E5", pooling="max", energy=7),
    "Gabor, horizontal stripes": skt.GaborFilter(3, 6, angle=90),
    "Wavelet HL, level 3": skt.WaveletFilter("db2", "HL", level=3),
    "Simoncelli, level 3": skt.SimoncelliFilter(3),
}
pictures = {"Head CT": soft_tissue} | {
    title: step.fit_transform([soft_tissue])[0, 0] for title, step in filters.items()
}
figure, axes = plt.subplots(2, 4, figsize=(10, 5.6), layout="constrained")
for panel, (title, image) in zip(axes.flat, pictures.items(), strict=True):
    low, high = np.percentile(image.pixels[image.roi], [1, 99])
    panel.imshow(np.where(image.roi, image.pixels, low), cmap="gray", vmin=low, vmax=high)
    panel.set_title(title)
    panel.set_axis_off()
if sys.argv[1:] and sys.argv[1].endswith(".png"):
    figure.savefig(sys.argv[1], dpi=90)
else:
    plt.show()
