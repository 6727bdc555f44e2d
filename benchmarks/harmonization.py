"""ComBat on the CT features of six lung cancer cohorts: what it removes, and what that costs."""

import contextlib
import io

from common import data_folder, in_turn, show  # isort: skip

import numpy as np
import pandas as pd
from neuroCombat import neuroCombat
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sktexture as skt


def load():
    folder = data_folder() / "nsclc_features"
    cases = pd.read_csv(folder / "labels.csv").query("has_features and not duplicate_image")
    tables = [
        pd.read_csv(folder / name).iloc[own.row].set_axis(own.index)
        for name, own in cases.groupby("table")
    ]
    X = pd.concat(tables).loc[cases.index].filter(regex="^(?!id$|surv2yr|logit_|general_info_)")
    return X.replace([np.inf, -np.inf], np.nan).copy().assign(site=cases.site), cases


FIRST_STEPS = {
    "none": make_column_transformer(("drop", ["site"]), remainder="passthrough"),
    "plain": skt.ComBat(),
    "robust": skt.ComBat(robust=True),
}


def model(first, classifier):
    return make_pipeline(first, SimpleImputer(strategy="median"), StandardScaler(), classifier)


def against_neurocombat(X):
    features = X.drop(columns="site").dropna(axis=1)
    features = features.loc[:, features.std() > 1e-9 * features.abs().max()]
    combat, table = skt.ComBat(), features.assign(site=X.site)
    calls = [
        lambda: combat.fit_transform(table),
        lambda: neuroCombat(features.T, X[["site"]], "site")["data"].T,
    ]
    with contextlib.redirect_stdout(io.StringIO()):
        (ours, theirs), (our_time, time) = (call() for call in calls), in_turn(calls, 3)
    worst = ((ours - theirs).abs() / features.std()).max(axis=None)
    print(f"neuroCombat, {features.shape[1]} features: {worst:.1e} standard deviations apart,")
    print(f"and it takes {time / our_time:.1f} times as long.\n")


def main():
    X, cases = load()
    print(f"{len(X)} patients, {X.shape[1] - 1} features")
    against_neurocombat(X)
    logistic = LogisticRegression(C=0.01, class_weight="balanced", max_iter=2000)
    trees = ExtraTreesClassifier(50, class_weight="balanced", random_state=0)
    folds = StratifiedGroupKFold(5, shuffle=True, random_state=0)
    rows = []
    for kind, first in FIRST_STEPS.items():
        row = {"ComBat": kind}
        for name, classifier in [("site, logistic", logistic), ("site, trees", trees)]:
            row[name] = cross_val_score(
                model(first, classifier),
                X,
                cases.site,
                groups=cases.patient,
                cv=folds,
                scoring="balanced_accuracy",
            ).mean()
        for name, cv in [("survival, 5 folds", 5), ("survival, by site", "site")]:
            result = skt.evaluate(
                model(first, logistic), X, cases.label, cases.patient, sites=cases.site, cv=cv
            )
            row[name] = "{:.3f} ({:.3f} to {:.3f})".format(*result.metrics.loc["auc"].iloc[:3])
        rows.append(row)
    show(rows, 3)


if __name__ == "__main__":
    main()
