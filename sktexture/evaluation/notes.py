"""What ComBat left unadjusted, over all the folds."""

from sktexture.evaluation.results import Evaluation
from sktexture.exceptions import StudyWarning
from sktexture.execution.recording import Recorded
from sktexture.tabular.harmonization import unadjusted_warning

NONE_ADJUSTED = (
    "ComBat adjusted no held-out case: each site was left out in turn, and so was new to it. It "
    "acted on the training sites alone."
)


def with_unadjusted_sites(result: Evaluation, recorded: list[Recorded]) -> list[Recorded]:
    """Put one warning for all folds in place of those that each name their own sites."""
    of_combat = [own for own in recorded if hasattr(own.warning, "unadjusted_sites")]
    if not of_combat:
        return recorded
    sites = {site for own in of_combat for site in vars(own.warning)["unadjusted_sites"]}
    merged = []
    if isinstance(result.settings["cv"], str) and result.cohort.sites is not None:
        left_out = set(map(str, result.cohort.sites))
        if left_out <= sites:  # unless ComBat goes by another column
            merged.append(Recorded(StudyWarning(NONE_ADJUSTED), (NONE_ADJUSTED,)))
            sites -= left_out
    if sites:
        merged.append(Recorded(unadjusted_warning(sites), of_combat[0].kind))
    return merged + [own for own in recorded if own.kind != of_combat[0].kind]
