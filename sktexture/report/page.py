"""The report's self-contained HTML page, put together from its parts."""

from collections.abc import Callable
from functools import partial
from typing import Any

from sktexture.evaluation.characteristics import describe_cases
from sktexture.evaluation.cohort import findings_of
from sktexture.evaluation.results import Comparison, Performance
from sktexture.exceptions import without_names
from sktexture.model_selection.fitting import INNER_FOLDS
from sktexture.report import figures, settings
from sktexture.report.cases import example_cases, shows_measured_roi
from sktexture.report.checklist import fill_checklist
from sktexture.report.extras import Extras
from sktexture.report.flow import flow_of
from sktexture.report.habitats import habitats_part
from sktexture.report.methods import model_in_words, outcome_in_words
from sktexture.report.references import REFERENCES
from sktexture.report.signature import first_signature, signature_part
from sktexture.report.tables import Tables
from sktexture.report.templating import template
from sktexture.report.wording import WORDING


def render_page(
    comparison: Comparison,
    tables: Tables,
    title: str,
    pictures: bool,
    left_out: Callable[[], list[str]],
) -> str:
    """Return the page, in which the first model leads."""
    results, extras = comparison.results, Extras()
    main = next(iter(results.values()))
    sets = {"Cross-validation": main} | (
        {"External test set": main.external} if main.external else {}
    )
    further = extras.of_each(sets, "Further figures", tables.further)
    with_sites = {name: scored for name, scored in sets.items() if scored.cohort.sites is not None}
    has_importance = extras.attempt("Importance", lambda: main.importance) is not None
    of_results, of_features = (
        figures.of_results(comparison),
        figures.of_features(main, has_importance),
    )
    drawn = extras.attempt_all(None, of_features | of_results)
    plots = {caption: drawn[caption] for caption in of_results if caption in drawn}
    shows_calibration = not plots.keys().isdisjoint(figures.CALIBRATING)
    signed = first_signature(comparison)
    surveys = main.cohort.all_surveys
    return template("page.html.jinja").render(
        title=title,
        main=main,
        words=WORDING[main.outcome.kind],
        metric=main.outcome.main.title,
        comparison=comparison,
        external_results={name: r.external for name, r in results.items()},
        flow=flow_of(main),
        external_flow=main.external and flow_of(main.external),
        notes=_notes(comparison),
        characteristics=extras.of_each(sets, "The table of cases", describe_cases),
        further=further,
        subgroups=extras.of_each(sets, "Subgroups", partial(figures.of_groups, tables.by_group)),
        signature=signed and extras.attempt("The signature", signature_part, signed),
        threshold=extras.attempt("The threshold", settings.threshold_in_words, main),
        sites=extras.of_each(with_sites, "Results by site", tables.by_site),
        plots=plots,
        feature_plots={caption: drawn[caption] for caption in of_features if caption in drawn},
        coefficients=extras.attempt("The coefficients", tables.coefficients, main),
        examples=extras.attempt("The worst cases", example_cases, main, pictures, extras),
        pictures=pictures,
        habitats=extras.attempt("The habitats", habitats_part, main, pictures),
        shows_measured_roi=shows_measured_roi(main.estimator),
        has_importance=has_importance,
        settled=extras.of_each(
            results, "What was settled", lambda r: settings.settled(r.estimator)
        ),
        parameters={name: settings.parameters(r.estimator) for name, r in results.items()},
        checklist=extras.attempt("The checklist", fill_checklist, main, shows_calibration),
        model_in_words=extras.attempt("The description of the model", model_in_words, main),
        outcome_name=outcome_in_words(main),
        lacks_masks=any(not survey.summary.has_mask for survey in surveys),
        fitting=settings.fitting_in_words(main.estimator),
        versions=settings.versions(),
        missing=extras.missing,
        left_out=left_out(),
        checks=extras.of_each(sets, "The check of the cases", _checks),
        references=REFERENCES,
        inner_folds=INNER_FOLDS,
    )


def _checks(result: Performance) -> dict[str, Any] | None:
    if not result.cohort.images:
        return None
    problems, remarks = findings_of(result.cohort)
    listed = [(result.cohort.place(k).capitalize(), text) for k, text in problems.items()]
    return {"problems": listed, "remarks": remarks}


def _notes(comparison: Comparison) -> dict[str, list[str]]:
    """Return each note with the models that it bears on."""
    notes: dict[str, list[str]] = {}
    for name, result in comparison.results.items():
        for note in result.notes:
            notes.setdefault(without_names(note), []).append(name)
    return notes
