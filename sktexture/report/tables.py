"""The tables that both the page and the CSV files show, each worked out once."""

from functools import cache, partial

import pandas as pd

from sktexture.base.categories import FEWEST_PATIENTS
from sktexture.evaluation.further_metrics import further_metrics, metrics_by_site
from sktexture.evaluation.results import Evaluation, Performance
from sktexture.inspection.coefficients import coefficients

SPECIFICITY = 0.9


class Tables:
    """Functions of a result, which remember their answers for as long as one report takes."""

    def __init__(self) -> None:
        self.further = cache(partial(further_metrics, specificity=SPECIFICITY))
        self.by_site = cache(_of_larger_sites)
        self.coefficients = cache(_coefficients)


def _of_larger_sites(result: Performance) -> pd.DataFrame:
    table = metrics_by_site(result)
    return table[table["patients"] >= FEWEST_PATIENTS]


def _coefficients(result: Evaluation) -> pd.DataFrame | None:
    return coefficients(result.estimator, result.positive_class)
