"""Draw the manual's pictures: all, or those that are named. features_picture.py draws one more.

The bars are read from the tables of measurements.md.
"""

import re
import sys
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import PIL.Image
from scipy import ndimage
from skimage.data import immunohistochemistry

import sktexture as skt

HERE = Path(__file__).parent


def panels(count, width=3.0, height=2.9):
    return plt.subplots(1, count, figsize=(count * width, height), layout="constrained")[1]


def show(ax, title, pixels):
    ax.imshow(pixels, cmap="gray")
    ax.set(title=title, xticks=[], yticks=[])


def table_with(heading):
    """Return the table of measurements.md that has this first heading."""
    text = (HERE / "measurements.md").read_text("utf-8")
    lines = re.search(rf"^\| {re.escape(heading)} \|.*?\n\n", text, re.DOTALL | re.MULTILINE)[0]
    header, _, *rows = (line.strip("| ").split(" | ") for line in lines.strip().splitlines())
    return (
        pd.DataFrame(rows, columns=header).set_index(heading).apply(pd.to_numeric, errors="coerce")
    )


def bars(table, label, height=2.4, **limits):
    ax = table.plot.barh(ax=panels(1, 7.5, height), width=0.8)
    ax.set(xlabel=label, ylabel="", **limits)
    ax.invert_yaxis()
    ax.figure.legend(loc="outside upper center", ncols=3, frameon=False)
    ax.get_legend().remove()


def checking():
    images = skt.simulate_study(4, images_per_patient=1).images
    masks = [images[0].mask, np.roll(images[1].mask, 20, 1), ~images[2].mask]
    for ax, image, mask, title in zip(
        panels(3), images, masks, ["Good", "Moved", "Inverted"], strict=False
    ):
        show(ax, title, image.pixels)
        ax.contour(mask, [0.5], colors="#ffb000")
        ax.imshow(np.ma.masked_equal(mask, 0), cmap="autumn_r", alpha=0.2)


def explaining():
    study = skt.simulate_study(30, size=48, effect=0.7)
    result = skt.evaluate(skt.make_texture_pipeline(), study)
    left, right = panels(2, 4.8, 3.4)
    skt.plot_importance(result, n_bars=8, ax=left)
    skt.plot_evidence(result.estimator, study.images[2].replace(name=None), ax=right)


def pitfalls():
    rng, y = np.random.default_rng(0), np.arange(80) % 2
    distances = np.hypot(*(np.indices((64, 64)) - 31.5))
    images = [
        skt.Image(ndimage.gaussian_filter(rng.normal(size=(64, 64)), 1), distances < radius, 1)
        for radius in rng.normal(13 + 5 * y, 3).clip(5)
    ]
    result = skt.evaluate(skt.make_texture_pipeline(), images, y, np.arange(80))
    skt.plot_roc(result, ax=panels(1, 4.8, 4))


def outcomes():
    study, rng = (
        skt.simulate_study(80, images_per_patient=1, size=48, effect=3),
        np.random.default_rng(0),
    )
    is_grainy, (left, right) = study.target == "grainy", panels(2, 4.6, 3.8)
    value = rng.normal(20 + 20 * is_grainy, 8)
    times = np.zeros(80, [("event", bool), ("time", float)])
    times["event"], times["time"] = rng.random(80) < 0.8, rng.exponential(40 - 28 * is_grainy)
    for kind, y, plot, ax in [
        ("value", value, skt.plot_predicted, left),
        ("survival", times, skt.plot_kaplan_meier, right),
    ]:
        plot(skt.evaluate(skt.make_texture_pipeline(outcome=kind), study.X, y, study.groups), ax=ax)


def sites():
    rng, site = np.random.default_rng(0), np.repeat([0, 1, 2], 60)
    values = (
        rng.normal(size=(180, 9)) * (1 + site[:, None] / 2) + np.array([0, 3, -1.5])[site, None]
    )
    table = pd.DataFrame(values).add_prefix("feature ").assign(site=site)
    after = np.asarray(skt.ComBat().fit_transform(table))
    for ax, title, one in zip(panels(2, 3.6), ["Before", "After"], [values, after], strict=True):
        ax.boxplot(one[:, 0].reshape(3, 60).T)
        ax.set(title=title, xlabel="Site", ylim=(-7, 7))


def nomogram():
    study, rng = skt.simulate_study(60, size=32, effect=0.4), np.random.default_rng(0)
    is_grainy = study.target == "grainy"
    X = study.X.assign(
        age=rng.normal(58 + 8 * is_grainy, 10).round(),
        smoker=np.where(rng.random(len(study)) < 0.3 + 0.3 * is_grainy, "yes", "no"),
    )
    skt.plot_nomogram(skt.evaluate(skt.make_signature_pipeline(4), X, study.target, study.groups))


def saving():
    old, new = skt.simulate_study(30), skt.simulate_study(4, images_per_patient=1, random_state=1)
    model = skt.make_texture_pipeline().fit(old.X, old.target)
    scores = model.predict_proba(new.X)[:, list(model.classes_).index("grainy")]
    for ax, image, score in zip(panels(4, 2.3, 2.5), new.images, scores, strict=True):
        skt.plot_roi(image.replace(name=f"Grainy: {score:.2f}"), ax=ax)


def colour():
    slide = skt.Image(immunohistochemistry()[:200, :200], channel_axis=-1)
    first, *others = panels(4, 2.3, 2.5)
    show(first, "Picture", slide.rgb)
    for ax, channel in zip(others, ["brightness", "b", "hematoxylin"], strict=True):
        show(ax, channel, skt.ChannelSelector(channel).fit_transform([slide])[0, 0].pixels)


def steps():
    image, axes = skt.simulate_study(2).images[0], panels(4, 2.5, 2.6)
    skt.plot_roi(image.replace(name="Image and ROI"), ax=axes[0])
    for ax, step in zip(axes[1:], [skt.LPGPCADenoiser(), skt.RingMasker(5)], strict=False):
        image = step.fit_transform([image])[0, 0]
        skt.plot_roi(image.replace(name=type(step).__name__), ax=ax)
    row = skt.GLCMExtractor().set_output(transform="pandas").fit_transform([image]).iloc[0]
    axes[3].text(0, 0.5, row.round(2).to_string(), family="monospace", va="center", size=9)
    axes[3].set_title("GLCMExtractor")
    axes[3].set_axis_off()


def filters():
    ct = skt.load_head_ct()
    soft_tissue = ct.replace(pixels=ct.pixels.clip(-20, 100))
    steps = {
        "Mean, 9 pixels": skt.MeanFilter(9),
        "LoG, 2 mm": skt.LoGFilter(2),
        "Gradient, 1 mm": skt.GradientFilter(1),
        "Laws L5E5, energy": skt.LawsFilter("L5E5", pooling="max", energy=7),
        "Gabor, horizontal stripes": skt.GaborFilter(3, 6, angle=90),
        "Wavelet HL, level 3": skt.WaveletFilter("db2", "HL", level=3),
        "Simoncelli, level 3": skt.SimoncelliFilter(3),
    }
    images = {title: step.fit_transform([soft_tissue])[0, 0] for title, step in steps.items()}
    axes = plt.subplots(2, 4, figsize=(10, 5.6), layout="constrained")[1]
    for ax, (title, image) in zip(
        axes.flat, ({"Head CT": soft_tissue} | images).items(), strict=True
    ):
        low, high = np.percentile(image.pixels[image.roi], [1, 99])
        show(ax, title, np.where(image.roi, image.pixels, low).clip(low, high))


def maps():
    rng, distances = np.random.default_rng(0), np.hypot(*(np.indices((96, 96)) - 47.5))
    fine, coarse = (ndimage.gaussian_filter(rng.normal(size=(96, 96)), size) for size in (0.5, 2))
    pixels = np.where(distances < 22, coarse / coarse.std(), fine / fine.std())
    image, axes = skt.Image(pixels, distances < 40, 1), panels(3, 3.3)
    skt.plot_roi(image.replace(name="Lesion"), ax=axes[0])
    skt.plot_map(skt.feature_maps(image, "cm_contrast", radius=3)["cm_contrast"], image, ax=axes[1])
    skt.plot_map(skt.HabitatExtractor(2).fit([image]).habitats(image), image, ax=axes[2])


def denoising():
    head = skt.load_head_ct().crop(np.s_[150:330, 160:340])
    skt.plot_denoising(head, skt.denoise_lpgpca(head), window=(-10, 70), ax=panels(3, 3.2, 3.3))


def network():
    bars(table_with("Task")[["PyRadiomics", "Default", "Deep"]], "AUC", 5, xlim=(0.5, 1))


def pyradiomics():
    bars(table_with("Parameter files on"), "Times as fast as")


def scaling():
    bars(table_with("One lesion from")[["sktexture", "PyRadiomics"]], "Seconds")


PICTURES = [checking, explaining, pitfalls, outcomes, sites, nomogram, saving, colour, steps]
PICTURES += [filters, maps, denoising, network, pyradiomics, scaling]

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for draw in PICTURES:
        if draw.__name__ in sys.argv[1:] or not sys.argv[1:]:
            draw()
            plt.savefig(path := HERE / f"{draw.__name__}.png", dpi=90)
            plt.close()
            palette = (
                PIL.Image.open(path).convert("RGB").quantize(method=PIL.Image.Quantize.MAXCOVERAGE)
            )
            palette.save(path, optimize=True)
