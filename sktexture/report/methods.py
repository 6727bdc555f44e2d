"""The sentences of the methods paragraph that say what the model is."""

from collections.abc import Iterator
from typing import Any

from sktexture.base.extractor import Extractor
from sktexture.base.image_step import ImageStep
from sktexture.base.wrappers import outermost, site_columns, stages, walk
from sktexture.evaluation.notes import NONE_ADJUSTED
from sktexture.evaluation.results import Evaluation
from sktexture.features.multiscale import MultiscaleExtractor
from sktexture.features.naming import describe_columns
from sktexture.features.titles import CLINICAL
from sktexture.models.case_features import CaseFeatures, is_extractor
from sktexture.preprocessing.settler import ImageSettler
from sktexture.report.settings import settled

_SIGNATURE = (
    "a linear formula of clipped features, chosen by forward selection to imitate the scores of a "
    "model of all features, after Paul et al. 2008"
)
_HARMONIZING = {
    False: "The model evens out the sites by ComBat (Johnson et al. 2007), with parametric "
    "empirical Bayes and no covariates.",
    True: "The model evens out the sites by a variant of ComBat (Johnson et al. 2007) that is "
    "not the published method: it acts on the normal scores of each feature's ranks, and removes "
    "each site's whole shift, so that only the scales are shrunk.",
}
# Any other step goes by the name of its class alone.
_IN_WORDS = {
    "MultiscaleExtractor": "shape, intensity and multiscale texture",
    "NetworkExtractor": "the middle layers of a pretrained network, pooled over the ROI",
    "HabitatExtractor": "those of habitats, found by k-means in each training set",
    "PyRadiomicsExtractor": "those of a parameter file, as PyRadiomics 3.0.1 defines them",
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
    "SignatureClassifier": _SIGNATURE,
    "SignatureRegressor": _SIGNATURE,
    "SignatureCox": _SIGNATURE,
    "SVC": "a support vector machine",
    "MLPClassifier": "a multilayer perceptron",
}


def outermost_extractors(model: Any) -> list[Any]:
    """List the extractors that are not part of another."""
    return outermost(model, is_extractor)


def outcome_in_words(result: Evaluation) -> str:
    """Name a value or a survival outcome by its columns, if they are known."""
    if len(result.target_columns) == 2:
        return "survival (time: {}, event: {})".format(*result.target_columns)
    return "".join(result.target_columns)


def harmonizing_in_words(result: Evaluation) -> str:
    """Say what ComBat did, if the model has it."""
    used = [part for part, _ in walk(result.estimator) if getattr(part, "has_sites_", False)]
    sentences = [_HARMONIZING[part.robust] for part in used]
    if erased := [name for part in used for name in part.erased_features()]:
        sentences.append(
            "Features in which many cases share one value cannot be shifted, and were erased if "
            f"the sites differed in them. In the model of all cases these were {_listed(erased)}."
        )
    return " ".join(dict.fromkeys([*sentences, *[NONE_ADJUSTED] * (NONE_ADJUSTED in result.notes)]))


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
    if any(isinstance(part, MultiscaleExtractor) and part.colour_ for part in extractors):
        yield "Colour was measured in CIELAB's a and b, beside the brightness."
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
