"""The steps on tables, each with a peer's call for the same job. overview.py times them."""

import contextlib
import io
from functools import partial

import numpy as np
import pandas as pd
from harmonization import load
from neuroCombat import neuroCombat
from scipy import stats
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import QuantileTransformer, StandardScaler
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv

import sktexture as skt


def tests(X, y):
    a, b = X[y], X[~y]
    stats.shapiro(a, axis=0), stats.shapiro(b, axis=0), stats.levene(a, b, center="mean")
    return stats.f_oneway(a, b), stats.mannwhitneyu(a, b)


def combat(frame):
    with contextlib.redirect_stdout(io.StringIO()):
        return neuroCombat(frame.drop(columns="site").T, frame[["site"]], "site")


def jobs(n_cases):
    """Yield a step's name, its call, and a peer's name and call, on 300 real CT features.

    The value and the survival times are simulated.
    """
    table, cases = load()
    rows = np.linspace(0, len(table) - 1, n_cases).astype(int)
    table = table.iloc[rows].dropna(axis=1)
    site, table = table.site.to_numpy(), table.drop(columns="site")
    X = StandardScaler().fit_transform(table.loc[:, table.nunique() > 9].iloc[:, :300])
    rng, y = np.random.default_rng(0), (cases.label.iloc[rows] == 1).to_numpy()
    value = X[:, 0] + rng.normal(size=n_cases)
    survival = Surv.from_arrays(y, rng.exponential(np.exp(value.clip(-3, 3))))
    frame = pd.DataFrame(X).add_prefix("f").assign(site=site == site[0])
    ridge = GridSearchCV(Ridge(), {"alpha": np.logspace(0, 5, 11)})
    for step, data, peer_name, peer in [
        (skt.StatTestSelector(), (X, y), "SciPy", tests),
        (skt.CorrelationFilter(), (X,), "SciPy", stats.spearmanr),
        (
            skt.NormalScores(),
            (X,),
            "scikit-learn",
            QuantileTransformer(n_quantiles=32, output_distribution="normal").fit_transform,
        ),
        (
            skt.EvidenceWeighter(),
            (X, y),
            "scikit-learn",
            lambda X, y: StandardScaler().fit_transform(X) * f_classif(X, y)[0],
        ),
        (skt.ComBat(), (frame,), "neuroCombat", combat),
        (skt.EvenLogisticRegression(), (X, y), "scikit-learn", LogisticRegression().fit),
        (skt.TunedRidge(), (X, value), "scikit-learn", ridge.fit),
        (skt.RidgeCox(), (X, survival), "scikit-survival", CoxPHSurvivalAnalysis(alpha=1).fit),
    ]:
        own = getattr(step, "fit_transform", step.fit)
        yield type(step).__name__, partial(own, *data), peer_name, partial(peer, *data)
