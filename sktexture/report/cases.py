"""The cases that the page shows: the worst, and typical ones."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from sktexture.base.extractor import Extractor
from sktexture.base.image_step import ImageStep
from sktexture.base.wrappers import stages, walk
from sktexture.evaluation.results import Evaluation
from sktexture.image import Array
from sktexture.inspection.tracing import measured_image
from sktexture.models.case_features import CaseFeatures
from sktexture.plots.explaining import plot_evidence
from sktexture.plots.images import plot_roi
from sktexture.preprocessing.settler import ImageSettler
from sktexture.report.extras import Extras
from sktexture.report.figures import Plot, picture

_N_WORST, _N_WORST_MAPPED = 6, 2
_UID = re.compile(r"\d+(\.\d+){5}")  # an index names its cases by the UIDs in their headers
_FOLLOWED = (ImageStep, ImageSettler, Extractor, CaseFeatures)


class Example(NamedTuple):
    """A case on the page. `remark` says why it has no picture."""

    id: Any
    words: str
    is_worst: bool
    picture: str | None = None
    evidence: str | None = None
    remark: str | None = None


def example_cases(result: Evaluation, pictures: bool, extras: Extras) -> list[Example]:
    """Return typical cases, then the worst of the worst patients, with what pictures may show."""
    cases = result.predictions.assign(
        row=result.rows, person=result.people[result.rows], error=_errors(result)
    )
    wrong = cases[cases["error"] > 0].sort_values("error", ascending=False, kind="stable")
    worst = wrong.drop_duplicates("person")[:_N_WORST]
    chosen = [
        (case, False, True)
        for case in _typical(result, cases[~cases["person"].isin(worst["person"])])
    ]
    chosen += [(case, True, k < _N_WORST_MAPPED) for k, case in enumerate(worst.to_dict("records"))]
    examples = []
    for case, is_worst, mapped in chosen:
        name = (
            f"Case {case['row'] + 1} of the table" if _UID.search(str(case["id"])) else case["id"]
        )
        example = Example(name, _in_words(case, len(result.classes) == 2), is_worst)
        if pictures and result.images and result.images[case["row"]]:
            arguments = (example, result, case["row"], mapped, extras)
            example = extras.attempt("Pictures of cases", _illustrated, *arguments) or example
        examples.append(example)
    return examples


def _errors(result: Evaluation) -> Array:
    """Return how wrong each prediction is. It is above 0 only for a mistake."""
    cases, tested = result.predictions, result.tested
    if result.outcome.kind == "value":
        return np.abs(tested.y - tested.predicted)
    if result.outcome.kind == "survival":
        return _survival_errors(cases, tested.fit)
    own = tested.scores[np.arange(len(cases)), np.searchsorted(result.classes, tested.y.tolist())]
    return np.where(tested.y != tested.predicted, 1 + tested.scores.max(axis=1) - own, 0)


def _survival_errors(cases: pd.DataFrame, fit: Array) -> Array:
    """Count as a mistake a high risk that lasted long, or a low risk with an early event."""
    time, event = cases["time"].to_numpy(), cases["event"].to_numpy()
    # Times are placed on the Kaplan-Meier curve, since censoring makes their own ranks too late.
    gone = stats.ecdf(stats.CensoredData.right_censored(time, ~event)).cdf.evaluate(time)
    place = np.where(event, gone, (1 + gone) / 2)
    lasted = (place > 0.5) & (gone > gone.max() / 2)
    is_wrong = np.where(cases["risk_group"] == "high", lasted, event & (place <= 0.5))
    risk = cases["score"].groupby(fit).rank(pct=True)
    return np.where(is_wrong, 1 + np.abs(risk + place - 1), 0)


def _typical(result: Evaluation, cases: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the case with the median score, of the well-predicted ones on either side."""
    good = cases[cases["error"] <= (cases["error"].median() if "value" in cases else 0)]
    if result.outcome.kind == "value":
        is_high = good["value"] > cases["value"].median()
    elif result.outcome.kind == "survival":
        good = good[good["event"] | (good["risk_group"] == "low")]  # early censoring shows nothing
        is_high = good["risk_group"] == "high"
    else:
        is_high = good["label"] == result.positive_class
    sides = [good[is_high], good[~is_high]]
    return [own.sort_values("score").iloc[len(own) // 2].to_dict() for own in sides if len(own)]


def _in_words(case: dict[str, Any], with_score: bool) -> str:
    if "risk_group" in case:
        ending = "event" if case["event"] else "censored"
        return f"{ending} at {case['time']:.4g}, predicted {case['risk_group']} risk"
    if "value" in case:
        return f"is {case['value']:.4g}, predicted {case['predicted']:.4g}"
    score = f" (score {case['score']:.2f})" * with_score
    return f"is {case['label']}, predicted {case['predicted']}{score}"


def _illustrated(
    example: Example, result: Evaluation, row: int, mapped: bool, extras: Extras
) -> Example:
    cohort, model = result.cohort, result.estimator
    images = {name: own.load() for name, column in cohort.images.items() if (own := column[row])}
    if any(image.burned_in_text for image in images.values()):
        return example._replace(remark="Not shown: its header declares burned-in text.")
    column, case = next(iter(images.items()))
    if isinstance(cohort.X, pd.DataFrame):
        case = cohort.X.iloc[[row]]
    if example.is_worst:
        plot = _untitled(plot_roi, measured_image(model, case, column=column))
        example = example._replace(picture=picture(plot, (2.2, 2.2)))
    if mapped:
        plot = _untitled(plot_evidence, model, case, pos_label=result.positive_class, column=column)
        evidence = extras.attempt("Evidence maps", picture, plot, (3.4, 2.8))
        example = example._replace(evidence=evidence)
    return example


def _untitled(plot: Plot, *arguments: Any, **options: Any) -> Plot:
    """Leave out the image's name, which may be a path. The caption gives the case's id."""
    return lambda ax: plot(*arguments, ax=ax, **options).ax_.set_title("")


def shows_measured_roi(model: Any) -> bool:
    """Whether every image step is one that the pictures follow, and none hides in a branch."""
    inside = (
        own for stage in stages(model) if not isinstance(stage, _FOLLOWED) for own in walk(stage)
    )
    return not any(isinstance(part, ImageStep) for part, _ in inside)
