"""How often each 95% interval holds the truth, and how often noise gets p < 0.05.

python benchmarks/intervals.py [runs] [first seed] [part of a design's name ...]

All is simulated. The truth is the metric, on 20,000 new patients, of the model fitted on the whole
study. Each run also has an external set of the same design, and a second model of other columns.
"""

from common import show

# isort: split
import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import sktexture as skt
from sktexture.outcomes.base import Measure, Tested

HORIZON, NEW_PATIENTS = 0.7, 20_000


class Design(NamedTuple):
    outcome: str
    patients: int
    signal: float
    positives: float = 0.5
    images: int = 1
    features: int = 5
    sites: int = 0


DESIGNS = {
    "10 of 60, noise": Design("classes", 60, 0, 1 / 6),
    "10 of 60, AUC 0.8": Design("classes", 60, 1.4, 1 / 6),
    "40 x 3 images, noise": Design("classes", 40, 0, images=3, features=20),
    "40 x 3 images, AUC 0.8": Design("classes", 40, 1.8, images=3, features=20),
    "100, AUC 0.95": Design("classes", 100, 2.55),
    "3 sites of 50, noise": Design("classes", 150, 0, features=10, sites=3),
    "3 sites of 50, AUC 0.8": Design("classes", 150, 1.4, features=10, sites=3),
    "value of 60, noise": Design("value", 60, 0),
    "value of 60, R² 0.45": Design("value", 60, 1),
    "survival of 80, noise": Design("survival", 80, 0),
    "survival of 80, C 0.7": Design("survival", 80, 1),
}


def simulate(design, n_patients, n_images, rng):
    """Return X, y and the patients. Three columns hold the signal, and the second half none."""
    X = rng.normal(size=(n_patients, 2 * design.features))
    driver = design.signal * X[:, :3].sum(axis=1) / 3**0.5
    if design.outcome == "classes":
        y = np.arange(n_patients) < round(design.positives * n_patients)
        X[:, :3] += y[:, None] * design.signal / 3**0.5
    elif design.outcome == "value":
        y = driver + rng.normal(size=n_patients)
    else:
        time, last = rng.exponential(np.exp(-driver)), rng.exponential(2, n_patients)
        y = np.rec.fromarrays([time <= last, np.minimum(time, last)], names="event,time")
    patients = np.arange(n_patients).repeat(n_images)
    return X[patients] + rng.normal(0, 0.3, (len(patients), X.shape[1])), y[patients], patients


def true_metrics(result, X, y):
    outcome = result.outcome
    tested = Tested(y, *outcome.apply(result.estimator, X), np.zeros(len(y), int))
    units, ones = np.arange(len(y)), np.ones((1, len(y)))
    measures = outcome.measures(tested, units) | outcome.further(tested, units, True, 0.9)
    return pd.Series(
        {
            metric.key: one.of_weights(ones)[0]
            if isinstance(one, Measure)
            else np.mean([share.estimate for share in one])
            for metric, one in measures.items()
        }
    )


def run(design, seed):
    rng = np.random.default_rng(seed)
    (X, y, patients), (*test, others) = (simulate(design, *design[1:5:3], rng) for _ in range(2))
    last = {
        "classes": skt.EvenLogisticRegression(),
        "value": Ridge(10),
        "survival": skt.RidgeCox(5),
    }
    halves = {"model": slice(design.features), "noise": slice(design.features, None)}
    models = {
        name: make_pipeline(FunctionTransformer(lambda X, k=k: X[:, k]), last[design.outcome])
        for name, k in halves.items()
        if name == "model" or not design.signal
    }
    options = {"horizon": HORIZON} if design.outcome == "survival" else {}
    new = simulate(design, NEW_PATIENTS, 1, rng)[:2]
    if design.sites:
        options, shifts = (
            {"cv": "site", "sites": patients % design.sites},
            rng.normal(0, 0.2, X.shape),
        )
        X = X + shifts[options["sites"]]
        new = new[0] + rng.normal(0, 0.2, new[0].shape), new[1]
        test[0] = test[0] + rng.normal(0, 0.2, test[0].shape)
    test = (*test, others + len(X))
    found = skt.compare(models, X, y, patients, test=test, random_state=seed, **options)
    result = found["model"]
    truth = true_metrics(result, *new)
    sets = {
        "cv": (result, found.differences),
        "external": (result.external, found.external_differences),
    }
    for where, (scored, differences) in sets.items():
        table = pd.concat([scored.metrics, skt.further_metrics(scored)]).dropna()
        for key, (_, low, high) in table.iterrows():
            yield where, key, low <= truth[key] <= high, low > truth[key]
        if not design.signal:
            # On new cases, two models of noise do differ in R²: each has its own overfit.
            if where == "cv" or design.outcome != "value":
                yield where, "p of a difference", differences["pvalue"].iloc[0] < 0.05, np.nan
            yield where, "p against chance", scored.beats_chance, np.nan
            if design.outcome == "survival":
                ratio = skt.hazard_ratio(scored)
                yield where, "p of the hazard ratio", ratio["pvalue"] < 0.05, np.nan
                yield where, "p of the plain log-rank", ratio["logrank_pvalue"] < 0.05, np.nan


if __name__ == "__main__":
    n_runs, first = map(int, [*sys.argv[1:3], *["1000", "2000000"][len(sys.argv[1:3]) :]])
    for name, design in DESIGNS.items():
        if any(part in name for part in sys.argv[3:] or [""]):
            rows = [row for seed in range(first, first + n_runs) for row in run(design, seed)]
            table = pd.DataFrame(rows, columns=["set", "metric", "covered", "too high"])
            shares = table.groupby(["metric", "set"], sort=False).mean().astype(float).unstack()
            print(f"{name}, in % of runs. A p-value's row is how often it was under 0.05.")
            show(100 * shares, 1)
            sys.stdout.flush()
