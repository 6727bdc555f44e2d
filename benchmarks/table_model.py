"""`make_table_pipeline` on the 23 tables of radMLBench, beside the collection's own results.

As there, the AUC is that of the pooled predictions of 10 folds.
"""

from common import data_folder

# isort: split
import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import sktexture as skt


def pooled_auc(table, seed):
    X, y = table.drop(columns=["ID", "Target"]).to_numpy(), table["Target"]
    folds = StratifiedKFold(10, shuffle=True, random_state=seed)
    scores = cross_val_predict(skt.make_table_pipeline(), X, y, cv=folds, method="predict_proba")
    return roc_auc_score(y, scores[:, 1])


folder = data_folder() / "radmlbench"
results = pd.read_csv(folder / "published.csv", index_col="table")
tables = (pd.read_csv(folder / f"{name}.csv.gz") for name in results.index)
results["ours"] = [np.mean([pooled_auc(table, seed) for seed in range(3)]) for table in tables]
print(results.round(3), results.drop(columns="cases").mean().round(3), sep="\n\nMean\n")
