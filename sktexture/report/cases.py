"""The cases that the page shows: the worst, and typical ones."""

from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from sktexture.base.extractor import Extractor
from sktexture.base.image_step import ImageStep
from sktexture.base.inputs import as_column
from sktexture.base.wrappers import stages, walk
from sktexture.evaluation.results import Evaluation
from sktexture.inspection.tracing import measured_image
from sktexture.models.case_features import CaseFeatures
from sktexture.plots.explaining import draw_evidence, evidence_and_image
from sktexture.plots.images import plot_roi
from sktexture.plots.obscuring import obscured
from sktexture.preprocessing.settler import ImageSettler
from sktexture.report.extras import Extras
from sktexture.report.figures import picture

_N_WORST, _N_WORST_MAPPED = 6, 2
_FOLLOWED = (ImageStep, ImageSettler, Extractor, CaseFeatures)


class Example(NamedTuple):
    """A case on the page. `id` is its place in the table; `remark` says why it has no picture."""

    id: str
    words: str
    is_worst: bool
    picture: str | None = None
    evidence: str | None = None
    remark: str | None = None


def example_cases(result: Evaluation, pictures: bool, extras: Extras) -> list[Example]:
    """Return typical cases, then the worst of the worst patients, with what pictures may show."""
    cases = result.predictions.assign(
        row=result.rows,
        person=result.people[result.rows],
        mistake=result.outcome.mistakes(result.tested),
    )
    wrong = cases[cases["mistake"] > 0].sort_values("mistake", ascending=False, kind="stable")
    worst = wrong.drop_duplicates("person")[:_N_WORST]
    sides = result.outcome.typical(cases[~cases["person"].isin(worst["person"])])
    middles = [side.sort_values("score").iloc[len(side) // 2] for side in sides if len(side)]
    chosen = [(case.to_dict(), False, True) for case in middles]
    chosen += [(case, True, k < _N_WORST_MAPPED) for k, case in enumerate(worst.to_dict("records"))]
    examples: list[Example] = []
    drawings = {}
    for case, is_worst, mapped in chosen:
        name = result.cohort.place(case["row"]).capitalize()
        example = Example(name, result.outcome.case_in_words(case), is_worst)
        if pictures and result.images and result.images[case["row"]]:
            drawings[len(examples)] = partial(
                _illustrated, example, result, case["row"], mapped, extras
            )
        examples.append(example)
    illustrated = extras.attempt_all("Pictures of cases", drawings)
    return [illustrated.get(k, example) for k, example in enumerate(examples)]


def _illustrated(
    example: Example, result: Evaluation, row: int, mapped: bool, extras: Extras
) -> Example:
    cohort, model = result.cohort, result.estimator
    images = {name: x.load() for name, column in cohort.images.items() if (x := column[row])}
    if any(image.burned_in_text for image in images.values()):
        return example._replace(remark="Not shown: its header declares burned-in text.")
    column, case = next(iter(images.items()))
    if isinstance(cohort.X, pd.DataFrame):
        case = cohort.X.iloc[[row]].assign(
            **{k: as_column([x])[:, 0] for k, x in images.items() if isinstance(k, str)}
        )
    if example.is_worst:
        plot = partial(plot_roi, obscured(measured_image(model, case, column=column)))
        example = example._replace(picture=picture(plot, (2.2, 2.2)))
    if mapped:
        arguments = (model, case, result.positive_class, column)
        example = example._replace(evidence=extras.attempt("Evidence maps", _evidence, *arguments))
    return example


def _evidence(model: Any, case: Any, pos_label: Any, column: Any) -> str:
    evidence, image, label = evidence_and_image(model, case, pos_label, column)
    return picture(
        partial(draw_evidence, obscured(evidence, is_map=True), obscured(image), label), (3.4, 2.8)
    )


def shows_measured_roi(model: Any) -> bool:
    """Whether every image step is one that the pictures follow, and none hides in a branch."""
    inside = (
        part for stage in stages(model) if not isinstance(stage, _FOLLOWED) for part in walk(stage)
    )
    return not any(isinstance(part, ImageStep) for part, _ in inside)
