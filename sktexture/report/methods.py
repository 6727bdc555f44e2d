"""The sentences of the methods paragraph that say what the model is."""

from collections.abc import Iterator
from typing import Any

from sktexture.base.extractor import Extractor
from sktexture.base.image_step import ImageStep
from sktexture.base.wrappers import outermost, site_columns, stages, walk
from sktexture.evaluation.notes import NONE_ADJUSTED
from sktexture.evaluation.results import Evaluation
from sktexture.features.naming import describe_columns
from sktexture.features.titles import CLINICAL
from sktexture.models.case_features import CaseFeatures
from sktexture.preprocessing.settler import ImageSettler
from sktexture.report.settings import settled

# Any other step goes by the name of its class alone.
_IN_WORDS = {
    "MultiscaleExtractor": "shape, intensity and multiscale texture",
    "IBSIExtractor": "the IBSI set",
    "FilteredFeatures": "those of filtered images",
    "HistogramStats": "the histogram",
    "GLCMExtractor": "grey-level co-occurrence",
    "NormalScores": "conversion of their ranks to normal scores",
    "EvidenceWeighter": "weighting by the evidence for each",
    "SimpleImputer": "filling of gaps",
    "MiddleImputer": "filling of gaps with the median",
    "CorrelationFilter": "removal of correlated features",
    "StatTestSelector": "selection by a statistical test",
    "StandardScaler": "standardisation",
    "EvenLogisticRegression": "a ridge logistic regression",
    "LogisticRegression": "a logistic regression",
    "TunedRidge": "a ridge regression",
    "RidgeCox": "a ridge Cox regression",
    "SVC": "a support vector machine",
    "MLPClassifier": "a multilayer perceptron",
}


def outermost_extractors(model: Any) -> list[Extractor]:
    """List the extractors that are not part of another."""
    return outermost(model, lambda part: isinstance(part, Extractor))


def outcome_in_words(result: Evaluation) -> str:
    """Name a value or a survival outcome by its columns, if they are known."""
    if len(result.target_columns) == 2:
        return "survival (time: {}, event: {})".format(*result.target_columns)
    return "".join(result.target_columns)


def harmonizing_in_words(result: Evaluation) -> str:
    """Say what ComBat did, if the model has it."""
    if NONE_ADJUSTED in result.notes:
        return NONE_ADJUSTED
    is_used = any(getattr(part, "has_sites_", False) for part, _ in walk(result.estimator))
    return "Sites were harmonized by ComBat." * is_used


def model_in_words(result: Evaluation) -> str:
    """Follow a case from its images to its prediction."""
    return " ".join(filter(None, _sentences(result)))


def _sentences(result: Evaluation) -> Iterator[str]:
    model, cohort = result.estimator, result.cohort
    *steps, last = stages(model)
    if len(cohort.images) > 1:
        yield f"Each case has up to {len(cohort.images)} images: {_listed(cohort.images)}."
    if preparing := [step for step in steps if isinstance(step, ImageStep)]:
        yield f"The images went through {_named(preparing)}."
    for topic, size in settled(model):
        if topic.startswith(("Spacing", "Resampled to")):
            column = topic.removeprefix("Spacing").removeprefix("Resampled to")
            if size[0].isdigit():
                yield f"The images{column} were resampled to {size}."
            else:
                yield f"The pixel size{column} was {size}."
    if extractors := outermost_extractors(model):
        names = [] if result.features is None else list(result.features)
        count = (describe_columns(model, names)["family"] != CLINICAL).sum()
        yield f"Each case gave {count or 'these'} features: {_named(extractors)}."
    if cohort.clinical:
        yield f"The clinical columns were {_listed(cohort.clinical)}."
    yield harmonizing_in_words(result)
    told = ImageStep | ImageSettler | Extractor | CaseFeatures
    if later := [
        s for s in steps if not (isinstance(s, told) or site_columns(s) or outermost_extractors(s))
    ]:
        yield f"The features went through {_named(later)}."
    yield f"The predictions come from {_named([last])}."


def _named(steps: list[Any]) -> str:
    names = dict.fromkeys(type(step).__name__ for step in steps)
    return _listed([f"{_IN_WORDS[name]} ({name})" if name in _IN_WORDS else name for name in names])


def _listed(names: Any) -> str:
    *others, last = map(str, names)
    return f"{', '.join(others)} and {last}" if others else last
