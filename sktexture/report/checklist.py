"""The METRICS checklist (Kocak et al. 2024), answered as far as a study can tell."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.feature_selection import SelectorMixin

from sktexture._version import __version__
from sktexture.base.extractor import Extractor
from sktexture.base.image_step import ImageStep
from sktexture.base.wrappers import stages, walk
from sktexture.evaluation.results import Evaluation
from sktexture.features.catalogue_extractor import CatalogueExtractor
from sktexture.features.stable import StableFeatures
from sktexture.metrics.intervals import format_interval
from sktexture.models.signature import Signature
from sktexture.preprocessing.otsu import OtsuROIMasker
from sktexture.report.flow import flow_of
from sktexture.report.methods import harmonizing_in_words, outermost_extractors
from sktexture.report.settings import fitting_in_words, settled

_Entry = tuple[str, str, str]  # an item's question, what the study shows, what the author must add


class Item(NamedTuple):
    """One item: what the study shows of it, and what is left to the author."""

    topic: str
    question: str
    found: str
    to_do: str


def fill_checklist(result: Evaluation, shows_calibration: bool) -> list[Item]:
    """Return the 30 items, in their published order."""
    topics = {
        "Design": _design(),
        "Images": _images(result),
        "Segmentation": _segmentation(result),
        "Image processing and features": _extraction(result),
        "Processing of the features": _processing(result),
        "Before modelling": _preparation(result),
        "Metrics and comparisons": _metrics(result, shows_calibration),
        "Testing": _testing(result),
        "Open science": _sharing(),
    }
    return [Item(topic, *entry) for topic, entries in topics.items() for entry in entries]


def _parts(result: Evaluation, kind: Any) -> list[Any]:
    return [part for part, _ in walk(result.estimator) if isinstance(part, kind)]


def _names(parts: list[Any]) -> str:
    return ", ".join(dict.fromkeys(type(part).__name__ for part in parts))


def _design() -> Iterator[_Entry]:
    yield "Was a reporting guideline followed?", "", "name it, and attach it filled in."
    yield "Who was eligible, and are they typical?", "", "state who was included and excluded."
    yield (
        "Is the outcome defined, and reliably established?",
        "",
        "say how and by whom. A reading of the same images does not count.",
    )


def _images(result: Evaluation) -> Iterator[_Entry]:
    cohorts = [scored.cohort for scored in (result, result.external) if scored]
    sites = {
        site for cohort in cohorts if cohort.sites is not None for site in cohort.sites.tolist()
    }
    yield (
        "Do the images come from several institutions?",
        f"Sites named: {len(sites)}." if sites else "No sites were given.",
        "say whether they are separate institutions." if len(sites) > 1 else "name the sources.",
    )
    yield "Is the imaging of a kind used in routine care?", "", "name the standard that it follows."
    yield "Is the acquisition described?", "", "give the scanners and their settings."
    yield "How long lay between the images and the outcome?", "", "give the interval."


def _segmentation(result: Evaluation) -> Iterator[_Entry]:
    surveys = result.cohort.all_surveys
    masked, otsu = sum(survey.summary.has_mask for survey in surveys), _parts(result, OtsuROIMasker)
    found = f"{masked} of {len(surveys)} images came with a mask." if surveys else ""
    is_automatic = any(part.existing != "keep" or masked < len(surveys) for part in otsu)
    found += " The model makes ROIs by Otsu's threshold." * is_automatic
    yield "Is it clear how the ROIs were made?", found, "say who drew or cropped them, and how."
    yield (
        "Was any automatic segmentation checked?",
        "Otsu's ROIs were not compared with an expert's." * is_automatic,
        "if it was automatic, show examples, and give its agreement with an expert.",
    )
    yield "Were the test ROIs made by one reader or one tool?", "", "say so, or how many."


def _extraction(result: Evaluation) -> Iterator[_Entry]:
    extractors = outermost_extractors(result.estimator)
    steps = _names([part for part in stages(result.estimator) if isinstance(part, ImageStep)])
    values = [f"{topic}: {value}." for topic, value in settled(result.estimator)]
    yield (
        "Is the preprocessing suitable, and described?",
        " ".join([f"Steps: {steps}."] * bool(steps) + values),
        "add what was done beforehand, and why this suits the modality.",
    )
    standard, complete = "Is the feature software standardised?", "Are all its settings reported?"
    if not extractors:
        yield standard, "No extractor of sktexture was found.", "name the software and version."
        yield complete, "", "give the settings."
        return
    are_ibsi = all(isinstance(part, CatalogueExtractor) for part in extractors)
    yield (
        standard,
        f"sktexture {__version__}: {_names(extractors)}. "
        + ("The features follow IBSI." if are_ibsi else "IBSI may not define all their features."),
        "" if are_ibsi else "say which features follow IBSI, and define the others.",
    )
    yield complete, "Every step's parameters are under Methods.", "include them with the paper."


def _processing(result: Evaluation) -> Iterator[_Entry]:
    stable, selectors = _parts(result, StableFeatures), _parts(result, SelectorMixin | Signature)
    yield (
        "Were unstable features removed?",
        "StableFeatures tested them on perturbed masks, in each training set."
        if stable
        else "Not met: the model has no StableFeatures step.",
        "" if stable else "describe any test of stability made otherwise.",
    )
    yield (
        "Were redundant features removed?",
        f"Features were selected in each training set by {_names(selectors)}."
        if selectors
        else "Not met: the model has no step that selects features.",
        "" if selectors else "say how it copes with features that repeat each other.",
    )
    flow, width = flow_of(result), getattr(stages(result.estimator)[-1], "n_features_in_", None)
    if result.signature_inputs is not None:
        width = result.signature_inputs.shape[1]
    yield (
        "Are there enough cases for the number of features?",
        f"{flow.cases} cases ({flow.outcomes})."
        + f" The last step uses {width} features." * bool(width),
        "justify the size of the sample.",
    )
    is_crafted = bool(_parts(result, Extractor))
    yield (
        "Is an end-to-end deep network robust?",
        "Does not apply: features are extracted first." * is_crafted,
        "" if is_crafted else "answer this if the model is one.",
    )


def _preparation(result: Evaluation) -> Iterator[_Entry]:
    known = result.patients_known
    yield (
        "Were the data divided without leaks?",
        f"{fitting_in_words(result.estimator)} "
        + ("No patient is in two folds." if known else "No patients were given.")
        + " The item also asks for a test set apart from the folds." * (result.external is None),
        "confirm that nothing was chosen on all cases beforehand"
        + ("." if known else ", and that each case is another patient."),
    )
    found = (
        f"Controls: {', '.join(result.controls)}." if result.controls else "No controls were run."
    )
    found = f"{found} {harmonizing_in_words(result)}".strip()
    yield "Were confounders dealt with?", found, "discuss those that were not measured."


def _metrics(result: Evaluation, shows_calibration: bool) -> Iterator[_Entry]:
    titles = ", ".join(metric.title for metric in result.outcome.metrics)
    matrix = ", and the confusion matrix" * bool(result.classes)
    yield "Do the metrics suit the task?", f"Reported: {titles}{matrix}.", ""
    yield "Is their uncertainty given?", "With 95% intervals, whose method is under Methods.", ""
    yield (
        "Was calibration assessed?",
        "On held-out cases, under Results."
        if shows_calibration
        else "Not met: it was not assessed.",
        "" if shows_calibration else "use a model with probabilities or, for survival, a horizon.",
    )
    n_images = len(result.cohort.images)
    yield (
        "Was one image per case used, or shown not to be enough?",
        {0: "", 1: "One image per case."}.get(n_images, f"{n_images} images per case."),
        "" if n_images == 1 else "if there are several, test the model against one of each alone.",
    )
    yield (
        "Was the model compared with an approach without radiomics?",
        result.findings[0],
        "say whether a control stands for current practice, or add one that does. Consider "
        "correcting the p-values for the number of comparisons.",
    )
    simple = " The controls are plain linear models, with a p-value each." * bool(result.controls)
    above = "above" if result.beats_chance else "not shown to be above"
    yield (
        "Was it compared with a simple model?",
        f"It is {above} chance." + simple,
        "",
    )


def _testing(result: Evaluation) -> Iterator[_Entry]:
    internal = "Was it tested on separate cases from the same source?"
    external = "Was it tested on cases from another institution?"
    left_out = "Each site was left out of training in turn. " * _leaves_sites_out(result)
    if result.external is None:
        found = "Not met: cross-validation alone does not count, and no test set was given."
        yield internal, found, "set cases of the same source aside, and give them with --test."
        if left_out:
            found = f"{left_out}No model was tested on an external set after it was fixed."
            yield external, found, "say whether the sites are separate institutions."
        else:
            yield external, "Not met: no external test set was given.", "give one with --test."
        return
    tested = result.external
    found = (
        f"A separate set of {len(tested.people)} cases gave "
        f"{result.outcome.main.title} {format_interval(tested.main)}."
    )
    yield (
        internal,
        found,
        "say if that set is from the same source. It meets this item or the next.",
    )
    if result.cohort.sites is not None and tested.cohort.sites is not None:
        shared = np.intersect1d(result.cohort.sites.astype(str), tested.cohort.sites.astype(str))
        found += f" Sites that it shares with the training set: {shared.size}."
    yield external, left_out + found, "say if that set is from another institution."


def _leaves_sites_out(result: Evaluation) -> bool:
    return isinstance(result.settings["cv"], str)


def _sharing() -> Iterator[_Entry]:
    yield "Are the data shared?", "", "say where."
    yield "Is the code shared?", "", "say where your script or command can be found."
    yield "Is the model shared?", "", "say where, with how to apply it."
