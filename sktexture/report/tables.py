"""The tables that both the page and the CSV files show, each worked out once."""

from collections.abc import Sequence
from functools import cache

import pandas as pd

from sktexture.base.categories import FEWEST_PATIENTS
from sktexture.evaluation.further_metrics import further_measures
from sktexture.evaluation.groups import column_of, metrics_by_group, metrics_by_site
from sktexture.evaluation.results import Evaluation, Performance
from sktexture.exceptions import StudyError
from sktexture.inspection.coefficients import coefficients

SPECIFICITY = 0.9


class Tables:
    """Functions of a result, which remember their answers for as long as one report takes."""

    def __init__(self, subgroups: Sequence[str] = ()) -> None:
        self._subgroups = subgroups
        self.further = cache(_further)
        self.by_site = cache(lambda result: _larger(metrics_by_site(result)))
        self.by_group = cache(self._by_group)
        self.coefficients = cache(_coefficients)

    def _by_group(self, result: Performance) -> dict[str, pd.DataFrame]:
        names = [
            name for name in self._subgroups if result.is_cross_validated or _has(result, name)
        ]
        return {name: _larger(metrics_by_group(result, name)) for name in names}


def _has(result: Performance, name: str) -> bool:
    try:
        column_of(result.cohort.frame, result.cohort.sites, name)
    except StudyError:
        return False
    return True


def _further(result: Performance) -> pd.DataFrame:
    measures = further_measures(result, SPECIFICITY)
    return result.sample.table(measures).assign(title=[metric.title for metric in measures])


def _larger(groups: pd.DataFrame) -> pd.DataFrame:
    return groups[groups["patients"] >= FEWEST_PATIENTS]


def _coefficients(result: Evaluation) -> pd.DataFrame | None:
    return coefficients(result.estimator, result.positive_class)
