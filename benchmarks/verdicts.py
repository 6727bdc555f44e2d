"""How often a confound, or a leak, passes for texture.

python benchmarks/verdicts.py [confounds | leak] [number of simulations]
"""

import sys
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import ndimage
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

import sktexture as skt


def table(rng, n_patients, n_images, n_features, distance):
    """Simulate features of which three carry the signal. A patient's images are near-copies."""
    patients = np.arange(n_patients).repeat(n_images)
    X = rng.normal(size=(n_patients, n_features))[patients]
    X[:, :3] += (patients % 2)[:, None] * distance / min(n_features, 3) ** 0.5
    return X + rng.normal(0, 0.1, X.shape), patients % 2, patients


def confounded_study(confound, rng, n_cases=60):
    """Simulate one kind of tissue, and a label that follows one other thing."""
    y = np.arange(n_cases) % 2
    drivers = {
        name: rng.normal(size=n_cases) + 2 * y * (name == confound)
        for name in ("size", "outline", "spacing", "site", "age")
    }
    sites, images = np.where(drivers["site"] > 1, "north", "south"), []
    for size, outline, spacing, site in zip(*list(drivers.values())[:3], sites, strict=True):
        pixel = 0.7 * 1.1**spacing
        rows, columns = (np.indices((40, 40)) - 19.5) * pixel
        lobes = 1 + 0.05 * max(outline + 2, 0) * np.cos(5 * np.arctan2(rows, columns))
        grain = (1.0 if site == "north" else 0.7) / pixel  # the sites' kernels differ
        tissue = ndimage.gaussian_filter(rng.normal(size=(40, 40)), grain)
        mask = np.hypot(rows, columns) < 6 * 1.12**size * lobes
        images.append(skt.Image(100 + 15 * tissue / tissue.std(), mask, pixel))
    return pd.DataFrame({"image": images, "age": 60 + 8 * drivers["age"]}), y, sites


def verdict(confound, seed):
    X, y, sites = confounded_study(confound, np.random.default_rng(seed))
    with warnings.catch_warnings(action="ignore", category=skt.exceptions.SktextureWarning):
        result = skt.evaluate(skt.make_texture_pipeline(), X, y, sites=sites, random_state=seed)
    return result.main["estimate"], result.beats_chance, result.beats_baseline


def confounds(n_runs):
    print("the label follows | mean AUC | beats chance | beats the controls")
    for confound in ("size", "outline", "spacing", "site", "age"):
        runs = Parallel(-1)(delayed(verdict)(confound, seed) for seed in range(n_runs))
        print(
            "{:17} | {:8.2f} | {:12.1%} | {:.1%}".format(confound, *np.mean(runs, axis=0)),
            flush=True,
        )


def leak(n_runs):
    """Labels that mean nothing, with four near-copies per patient."""
    model, aucs = RandomForestClassifier(30, random_state=0), []
    for seed in range(n_runs):
        X, y, patients = table(np.random.default_rng(seed), 40, 4, 20, 0)
        folds = (
            StratifiedKFold(shuffle=True, random_state=seed),
            StratifiedGroupKFold().split(X, y, patients),
        )
        aucs.append([skt.evaluate(model, X, y, cv=own).main["estimate"] for own in folds])
    print("AUC with patients split {:.2f}, and whole {:.2f}".format(*np.mean(aucs, axis=0)))


if __name__ == "__main__":
    parts = {"confounds": confounds, "leak": leak}
    for name in sys.argv[1:2] or parts:
        parts[name](int(sys.argv[2]) if len(sys.argv) > 2 else 200)
