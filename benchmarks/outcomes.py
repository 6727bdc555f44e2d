"""Values and survival: whether the intervals hold on meaningless outcomes, and a real cohort.

Each simulated patient has three near-copies of one row of features, which a leak would recognise.
"""

import sys

from common import data_folder, show

# isort: split
import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline

import sktexture as skt
from sktexture.outcomes.survival import survival_target

RUNS = 200
PATIENTS, COPIES, FEATURES = 60, 3, 40


def meaningless(outcome, seed):
    rng = np.random.default_rng(seed)
    patient = np.arange(PATIENTS).repeat(COPIES)
    shared = rng.normal(size=(PATIENTS, 5)) @ rng.normal(size=(5, FEATURES))
    X = (shared + rng.normal(size=shared.shape))[patient]
    X += 0.05 * rng.normal(size=X.shape)
    time, last_contact = rng.exponential(size=PATIENTS), rng.exponential(2, PATIENTS)
    y = survival_target(time <= last_contact, np.minimum(time, last_contact))
    y = rng.normal(size=PATIENTS) if outcome == "value" else y
    return skt.evaluate(skt.make_table_pipeline(outcome), X, y[patient], patient, random_state=seed)


def coverage(outcome):
    results = [meaningless(outcome, seed) for seed in range(RUNS)]
    main, chance = pd.DataFrame([own.main for own in results]), results[0].outcome.chance
    return {
        "outcome": outcome,
        "mean": main["estimate"].mean(),
        "covers chance": ((main["low"] <= chance) & (chance <= main["high"])).mean(),
        "above chance": (main["low"] > chance).mean(),
    }


def maastro():
    folder = data_folder() / "nsclc_features"
    cases = pd.read_csv(folder / "labels.csv").query("site == 'Maastro' and has_features")
    cases = cases.dropna(subset="time_days")
    table = pd.read_csv(folder / "features/Maastro.csv.gz").iloc[cases["row"]]
    X = table.loc[:, ~table.columns.str.match("id$|surv2yr|logit_|general_info_|Unnamed")]
    y = survival_target(cases["event"], cases["time_days"])
    print(f"Maastro: {len(y)} patients, {y['event'].sum()} deaths, {X.shape[1]} features")
    volume = ColumnTransformer([("volume", "passthrough", ["original_shape_Volume"])])
    models = {
        "all features": skt.make_table_pipeline("survival"),
        "volume alone": make_pipeline(volume, skt.make_table_pipeline("survival")),
    }
    comparison = skt.compare(models, X, y, cases["patient"], n_repeats=5)
    show(comparison.metrics, 3)
    show(comparison.differences, 3)


if "maastro" not in sys.argv:
    show([coverage("value"), coverage("survival")], 3)
maastro()
