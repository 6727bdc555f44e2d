"""How often the AUC's interval covers 0.5 on simulated labels that mean nothing.

Each of 40 patients has four near-copies of one image.
"""

from common import show

# isort: split
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.svm import SVC
from sktexture.evaluation.metrics import interval

import sktexture as skt

CLASSIFIERS = {"logistic": None, "SVM": SVC(), "forest": RandomForestClassifier(30, random_state=0)}


def simulation(seed):
    study = skt.simulate_study(40, images_per_patient=4, size=24, effect=0, random_state=seed)
    for name, classifier in CLASSIFIERS.items():
        model = skt.make_texture_pipeline()
        if classifier is not None:
            model.set_params(logistic=classifier)
        result = skt.evaluate(model, study.images, study.target, study.groups, random_state=seed)
        auc, plain = result.metrics.loc["auc"], interval(result.resampled_auc, 1.0)
        folds = StratifiedKFold(shuffle=True, random_state=seed)
        leaked = cross_val_score(model, study.images, study.target, cv=folds, scoring="roc_auc")
        yield {
            "classifier": name,
            "AUC": auc.estimate,
            "covers 0.5": auc.low <= 0.5 <= auc.high,
            "if not widened": plain.low <= 0.5 <= plain.high,
            "beats the baseline": result.beats_baseline,
            "AUC if not grouped": np.mean(leaked),
        }


if __name__ == "__main__":
    runs = Parallel(-1)(delayed(lambda s: list(simulation(s)))(seed) for seed in range(100))
    show(pd.concat(map(pd.DataFrame, runs)).groupby("classifier").mean())
