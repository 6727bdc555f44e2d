"""The default model against PyRadiomics with LASSO and with a forest, on the same folds.

PYRADIOMICS_PYTHON names the Python of PyRadiomics' own environment (docs/development.md). Its
features, and the rivals' AUCs, are kept between runs in the folder PYRADIOMICS_CACHE. Arguments
choose among the tasks.
"""

from common import data_folder, show

# isort: split
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import sklearn
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sktexture as skt

# The table, and its columns of images and of masks.
TASKS = {
    "bone": ("btxrd_bone/labels.csv", "path", None),
    "breast": ("breast_usg/labels.csv", "path", "mask"),
    "tumour type": ("btxrd_bone/labels_tumour_type.csv", "path", "mask"),
    "nodules 2-D": ("lidc_nodules/labels.csv", "path", "mask"),
    "density": ("lidc_nodules/labels_density.csv", "path", "mask"),
    "nodules 3-D": ("lidc_nodules/labels.csv", "volume", "volume_mask"),
}
SEEDS = (0, 1, 2)
TIMED_CASES = 20
CACHE = Path(os.environ.get("PYRADIOMICS_CACHE", "build/pyradiomics"))


def load(table, image, mask, **options):
    """Return the study, and each case's image and mask files."""
    table = data_folder() / table
    study = skt.load_study(table, image=image, **({"mask": mask} if mask else {}), **options)
    rows = pd.read_csv(table).to_dict("records")
    return study, [[c and str(table.parent / row[c]) for c in (image, mask)] for row in rows]


def pyradiomics(files, folder=None):
    if "PYRADIOMICS_PYTHON" not in os.environ:
        raise SystemExit("Set PYRADIOMICS_PYTHON (docs/development.md).")
    script = Path(__file__).with_name("pyradiomics_features.py")
    job = json.dumps({"cases": files, "folder": folder and str(folder)})
    command = [os.environ["PYRADIOMICS_PYTHON"], script]
    return json.loads(subprocess.check_output(command, input=job, text=True))


def pyradiomics_table(files):
    CACHE.mkdir(parents=True, exist_ok=True)
    table = pd.DataFrame(pyradiomics(files, CACHE)["features"]).to_numpy()
    return np.where(np.isfinite(table), table, np.nan)


def lasso(X, y, patients, seed):
    is_old = tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 8)
    penalty = {"penalty": "l1"} if is_old else {"l1_ratio": 1}
    search = GridSearchCV(
        OneVsRestClassifier(LogisticRegression(solver="liblinear", random_state=seed, **penalty)),
        {"estimator__C": np.logspace(-2, 0, 5)},
        scoring="roc_auc_ovr",
        cv=list(StratifiedGroupKFold(3).split(X, y, patients)),
    )
    return make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), search).fit(X, y)


def forest(X, y, patients, seed):
    trees = RandomForestClassifier(200, random_state=seed)
    return make_pipeline(SimpleImputer(strategy="median"), trees).fit(X, y)


def within_fold_auc(y, scores, folds):
    """Return the share of rightly ordered pairs of cases that share a fold, as `evaluate` does."""
    tests = [folds == fold for fold in np.unique(folds)]
    aucs = [roc_auc_score(y[test], scores[test]) for test in tests]
    return np.average(aucs, weights=[y[test].sum() * (~y[test]).sum() for test in tests])


@joblib.Memory(CACHE, verbose=0).cache
def held_out_scores(X, y, patients, folds, seed):
    scores = {rival: np.empty((len(y), len(set(y)))) for rival in ("LASSO", "forest")}
    for test in (folds == fold for fold in np.unique(folds)):
        for rival, fit in zip(scores, (lasso, forest), strict=True):
            model = fit(X[~test], y[~test], patients[~test], seed)
            scores[rival][test] = model.predict_proba(X[test])
    return scores


def rival_aucs(X, result, seed):
    """Score both rivals on the folds of one of our results. Each class counts against the rest."""
    cases = result.predictions
    y, folds = np.unique(cases.label, return_inverse=True)[1], cases.fold.to_numpy(int)
    if y.max() == 1:
        ours = within_fold_auc(
            (cases.label == result.positive_class).to_numpy(bool), cases.score, folds
        )
        np.testing.assert_allclose(ours, result.main["estimate"])
    scores = held_out_scores(X, y, np.asarray(result.people), folds, seed)
    return {
        rival: np.mean([within_fold_auc(y == k, own[:, k], folds) for k in set(y)])
        for rival, own in scores.items()
    }


def milliseconds(model, study, files):
    """Return each side's CPU time per case, from the files to the features, without a cache."""
    sample = np.linspace(0, len(files) - 1, TIMED_CASES).astype(int)
    extraction = model[: list(model.named_steps).index("features") + 1]
    start = time.process_time()
    extraction.transform(study.X.iloc[sample])
    ours = time.process_time() - start
    theirs = pyradiomics([files[row] for row in sample])["seconds"]
    return 1000 * ours / TIMED_CASES, 1000 * theirs / TIMED_CASES


def contest(task):
    study, files = load(*TASKS[task])
    X, runs = pyradiomics_table(files), []
    for seed in SEEDS:
        result = skt.evaluate(skt.make_texture_pipeline(), study, baseline=False, random_state=seed)
        runs.append({"default": result.main["estimate"], **rival_aucs(X, result, seed)})
    aucs = pd.DataFrame(runs).mean()
    ours, theirs = milliseconds(result.estimator, study, files)
    gap = aucs["default"] - max(aucs["LASSO"], aucs["forest"])
    times = {"our ms": ours, "their ms": theirs, "times faster": theirs / ours}
    return {"task": task, **aucs, "gap": gap, **{key: round(t, 1) for key, t in times.items()}}


if __name__ == "__main__":
    rows = [contest(task) for task in sys.argv[1:] or TASKS]
    show(rows, 3)
    gaps = [row["gap"] for row in rows]
    print(f"Gap to the better rival: mean {np.mean(gaps):+.3f}, worst {min(gaps):+.3f}")
