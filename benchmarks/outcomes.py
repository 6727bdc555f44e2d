"""The survival of a real cohort, from a thousand features and from the volume alone."""

from common import data_folder, show

# isort: split
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline

import sktexture as skt
from sktexture.outcomes.survival import survival_target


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


maastro()
