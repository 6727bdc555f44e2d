"""What a reader of a result should know: each kind of warning once, over all the folds."""

import warnings

import pandas as pd

from sktexture.base.categories import as_texts
from sktexture.base.inputs import places_by_name
from sktexture.evaluation.results import Comparison, Evaluation
from sktexture.exceptions import (
    Remark,
    SktextureWarning,
    StudyWarning,
    UnadjustedSitesWarning,
    without_names,
)
from sktexture.execution.recording import Recorded, one_of_each_kind
from sktexture.tabular.harmonization import unadjusted_warning

_SHORTEST_NAME = 4  # a shorter id may be in any text by chance
NONE_ADJUSTED = (
    "ComBat adjusted no held-out case: each site was left out in turn, and so was new to it. It "
    "acted on the training sites alone."
)


NO_PATIENTS = (
    "No patients were given, so cases were taken to be of different patients. If a patient has "
    "several images, these figures are too good."
)


def tell(
    comparison: Comparison, shared: list[Recorded], by_model: dict[str, list[Recorded]]
) -> None:
    """Raise each kind of warning once, and keep it with the results that it bears on."""
    everything = list(shared)
    for name, result in comparison.results.items():
        everything += (recorded := _with_sites_merged(result, by_model[name]))
        cohort = result.cohort
        places = places_by_name(cohort.ids, cohort.images, cohort.rows)
        private = {*places, *map(str, () if cohort.patients is None else cohort.patients)}
        result.notes = [NO_PATIENTS] * (not result.patients_known) + [
            _as_remark(warning, places, private)
            for warning in one_of_each_kind([*shared, *recorded])
            if not isinstance(warning, DeprecationWarning | FutureWarning | ResourceWarning)
        ]
    for warning in one_of_each_kind(everything):
        warnings.warn(warning, stacklevel=3)


def _with_sites_merged(result: Evaluation, recorded: list[Recorded]) -> list[Recorded]:
    """Put one warning for all folds in place of those that each name their unadjusted sites."""
    others = [one for one in recorded if not isinstance(one.warning, UnadjustedSitesWarning)]
    sites = {s for w, _ in recorded if isinstance(w, UnadjustedSitesWarning) for s in w.sites}
    merged: list[Warning] = []
    if isinstance(result.settings["cv"], str) and result.cohort.sites is not None:
        left_out = set(as_texts(pd.Series(result.cohort.sites)))  # as the model got them
        if left_out <= sites:  # unless the model goes by another column
            merged.append(StudyWarning.of(NONE_ADJUSTED))
            sites -= left_out
    if sites:
        merged.append(unadjusted_warning(sites))
    return [Recorded(warning, (type(warning), NONE_ADJUSTED)) for warning in merged] + others


def _as_remark(warning: Warning, places: dict[str, str], private: set[str]) -> str:
    """Keep a warning's text, and how a report may word it."""
    text = str(warning)
    if isinstance(warning, SktextureWarning):
        warning.locate(places)
    elif any(len(name) >= _SHORTEST_NAME and name in text for name in private):
        return Remark.of(text, f"A step raised a {type(warning).__name__} that names a case.")
    return Remark.of(text, without_names(warning))
