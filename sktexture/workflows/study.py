"""From a label table to a report."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from sktexture.datasets.study import Study
from sktexture.evaluation.cohort import findings_of
from sktexture.evaluation.evaluate import compare
from sktexture.metrics.intervals import format_interval
from sktexture.report.files import MODEL, PAGE
from sktexture.report.methods import outcome_in_words
from sktexture.report.writing import write_study


def run_study(
    models: Mapping[str, Any],
    study: Study,
    folder: Path,
    overwrite: bool,
    subgroups: Sequence[str],
    pictures: bool,
    with_cases: bool,
    **design: Any,
) -> Iterator[str]:
    """Evaluate the models, write the report, and yield the lines to print."""
    comparison = compare(models, study, check=True, **design)
    first = next(iter(comparison.results.values()))
    outcome = " or ".join(map(str, first.classes)) or outcome_in_words(first)
    title = f"Texture study: {outcome or first.outcome.kind}"
    left_out = write_study(comparison, folder, title, subgroups, pictures, with_cases, overwrite)
    if first.classes:
        yield f"Positive class: {first.positive_class}"
    for name, result in comparison.results.items():
        for where, scored in [("", result), (", external test set", result.external)]:
            if scored is not None:
                yield f"{name}{where}: {scored.outcome.main.title} {format_interval(scored.main)}"
                yield f"  {scored.verdict}"
        if result.full_model is not None:
            loss = format_interval(result.full_model.less(result), "+.3f")
            yield f"  Against all features, the signature loses {loss}. Below 0 it gains."
    yield from comparison.findings
    problems, remarks = findings_of(first.cohort)
    yield from remarks
    if problems:
        places = ", ".join(map(first.cohort.place, list(problems)[:10]))
        more = ", ..." * (len(problems) > 10)
        yield f"Doubtful images or masks: {places}{more}. To see them, run: sktexture check"
    yield from left_out
    yield f"Saved {folder / PAGE}"
    if (folder / MODEL).exists():
        yield f"For new cases: sktexture predict {folder / MODEL} TABLE -o scores.csv"
