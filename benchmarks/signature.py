"""Ten features against the default model and against LASSO, and how often a case is unusual."""

from common import data_folder, seconds, show

# isort: split
import numpy as np
import pandas as pd
from default_model import TASKS
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.svm import l1_min_c

import sktexture as skt
from sktexture.tabular.unusual import mark_unusual, usual_ranges

MORE_TASKS = {
    "thyroid": ("thyroid_usg/labels.csv", "path", "mask"),
    "glioma grade": ("tcga_lgg/labels.csv", "path", "mask"),
}
SEEDS, N_FEATURES = (0, 1, 2), 10


def lasso_scores(X, y, X_test):
    """Take the weakest penalty that leaves ten features, on z-scores clipped at 3."""
    mean, spread = X.mean(), X.std().replace(0, 1)
    X, X_test = (((one - mean) / spread).fillna(0).clip(-3, 3).to_numpy() for one in (X, X_test))
    kept = None
    for C in l1_min_c(X, y, loss="log") * np.geomspace(1.05, 100, 60):
        model = LogisticRegression(C=C, l1_ratio=1, solver="liblinear", random_state=0).fit(X, y)
        if np.count_nonzero(model.coef_) > N_FEATURES and kept:
            break
        kept = model
    return kept.decision_function(X_test)


def contest(task, table, image, mask):
    study = skt.load_study(data_folder() / table, image=image, **({"mask": mask} if mask else {}))
    X, y = skt.make_texture_pipeline()[:2].fit_transform(study.X), study.target == study.target[0]
    patients, rows = np.arange(len(y)) if study.groups is None else study.groups, []
    for seed in SEEDS:
        for a, b in StratifiedGroupKFold(shuffle=True, random_state=seed).split(X, y, patients):
            train, test = X.iloc[a], X.iloc[b]
            scores = {
                "default": skt.make_table_pipeline().fit(train, y[a]).decision_function(test),
                "signature": skt.SignatureClassifier().fit(train, y[a]).decision_function(test),
                "LASSO": lasso_scores(train, y[a], test),
            }
            unusual = mark_unusual(test, usual_ranges(train))["unusual"].mean()
            aucs = {name: roc_auc_score(y[b], own) for name, own in scores.items()}
            rows.append(aucs | {"unusual": unusual})
    fit = seconds(lambda: skt.SignatureClassifier().fit(X[:300], y[:300]))
    return {"task": task, **pd.DataFrame(rows).mean(), "cases": len(X[:300]), "seconds": fit}


if __name__ == "__main__":
    results = pd.DataFrame([contest(task, *how) for task, how in (TASKS | MORE_TASKS).items()])
    show(results, 3)
    show(results[["default", "signature", "LASSO", "unusual"]].mean().to_frame("mean"), 3)
