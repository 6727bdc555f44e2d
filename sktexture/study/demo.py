"""A tour of the library that needs no download."""

import warnings
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.model_selection import StratifiedGroupKFold, cross_val_score

from sktexture.datasets.samples import load_head_ct, simulate_study
from sktexture.exceptions import SmallROIWarning
from sktexture.pipelines import make_lung_density_pipeline, make_osteosarcoma_pipeline
from sktexture.preprocessing.denoiser import denoise_lpgpca


def run_demo(folder: Path) -> None:
    """Denoise part of a real head CT, and classify a simulated cohort."""
    clean = load_head_ct().pixels[200:328, 100:228].clip(-60, 195)
    noisy = clean + np.random.default_rng(0).normal(0, 20, clean.shape)
    panels = {
        "real head CT": clean,
        "simulated noise": noisy,
        "denoised": denoise_lpgpca(noisy, 20),
    }
    figure = Figure(figsize=(9, 3.3), layout="constrained")
    for ax, (title, pixels) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        ax.imshow(pixels, cmap="gray", vmin=-60, vmax=195)
        ax.set(title=title, xticks=[], yticks=[])
    folder.mkdir(parents=True, exist_ok=True)
    figure.savefig(folder / "denoising.png")
    study = simulate_study()
    print("AUC on a simulated cohort, in folds grouped by patient")
    warnings.simplefilter("ignore", SmallROIWarning)
    recipes = {"lung": make_lung_density_pipeline(), "sym4": make_osteosarcoma_pipeline()}
    for name, pipeline in recipes.items():
        scores = cross_val_score(
            pipeline,
            study.images,
            study.target,
            groups=study.groups,
            cv=StratifiedGroupKFold(),
            scoring="roc_auc",
        )
        print(f"  {name}  {scores.mean():.2f}")
    print(f"Saved {folder / 'denoising.png'}")
