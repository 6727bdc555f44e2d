"""What a fitted model settled and learned, and its parameters, as the page states them."""

import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from sktexture.base.transformer import RUNNING_PARAMETERS
from sktexture.base.wrappers import is_frozen, listed_parts, walk
from sktexture.evaluation.results import Evaluation
from sktexture.features.grey_levels import GreyLevelExtractor
from sktexture.features.multiscale import MultiscaleExtractor
from sktexture.features.network.extractor import NetworkExtractor
from sktexture.outcomes.thresholds import divides_by_prevalence, threshold_of
from sktexture.preprocessing.resampler import Resampler
from sktexture.preprocessing.settler import ImageSettler

_LIBRARIES = ("sktexture", "scikit-learn", "numpy", "scipy", "scikit-image", "PyWavelets", "numba")
_SCOPES = {"2D": "in 2-D", "2_5D": "within the slices, pooled over them", "3D": "in 3-D"}
_ORIGINS = {
    "tuned": " It was tuned on all cases, and each fold tuned its own.",
    "prevalence": " That is the prevalence, and each fold used its own.",
}


def versions() -> dict[str, str]:
    """Return the versions of the software."""
    return {"Python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


def settled(model: Any) -> list[tuple[str, str]]:
    """List the spacing, binning and so on that a fitted model applies to every case."""
    rows: list[tuple[str, str]] = []
    for part, owners in walk(model):
        if isinstance(part, ImageSettler) and hasattr(part, "settled_"):
            rows += part.settings().items()
        elif isinstance(part, Resampler) and getattr(part, "spacing_", None):
            rows.append(
                ("Resampled to", " x ".join(f"{s:.3g}" for s in part.spacing_ or ()) + " mm")
            )
        elif isinstance(part, NetworkExtractor) and hasattr(part, "sha256_"):
            rows.append(("Network", f"{Path(part.model).name}, SHA-256 {part.sha256_[:16]}"))
            if part.window_:
                rows.append(("Shown to the network", "from {:g} to {:g}".format(*part.window_)))
        elif _bins(part) and not any(map(_bins, owners)):
            rows.append((f"Binning in {type(part).__name__}", _binning(part)))
            if isinstance(part, MultiscaleExtractor):
                colours = ", in brightness and in CIELAB's a and b" * part.colour_
                rows.append(("Texture measured", _SCOPES[part.scope_] + colours))
    return list(dict.fromkeys(rows))


def _bins(part: Any) -> bool:
    return isinstance(part, GreyLevelExtractor) and hasattr(part, "intensity_range_")


def _binning(part: GreyLevelExtractor) -> str:
    bins = f"{part.levels} levels" if part.bin_width is None else f"bins {part.bin_width:g} wide"
    ends = part.intensity_range_
    words = f"{bins} " + (
        f"from {ends[0]:g} to {ends[1]:g}" if ends else "over each ROI's own range"
    )
    if isinstance(part, MultiscaleExtractor):
        words += "; for filtered images, from the 1st to the 99th percentile"
    return words


def fitting_in_words(model: Any) -> str:
    """Say on which cases the steps were fitted."""
    if any(is_frozen(part) for part, _ in walk(model)):
        return "A frozen step was fitted beforehand, and the others on the training folds alone."
    return "Every step of the model was fitted on the training folds alone."


def threshold_in_words(result: Evaluation) -> str | None:
    """Say how the model turns scores into classes."""
    if not result.classes:
        return None
    return _rule(result) + " A patient's cases then vote." * result.settings["per_patient"]


def _rule(result: Evaluation) -> str:
    model, positive, tested = result.estimator, result.positive_class, result.tested
    are_two = len(result.classes) == 2
    found = threshold_of(model, positive)
    if not are_two and divides_by_prevalence(model):
        return "A case gets the class whose probability is highest relative to its prevalence."
    # Claim no rule that the predictions break. A vote can break any.
    is_assumed = not result.settings["per_patient"] and (found is None or found.origin == "usual")
    highest = np.array(result.classes)[tested.scores.argmax(axis=1)]
    if is_assumed and (highest != tested.predicted).any():
        return "The model decides by a rule of its own, which is not the highest score."
    if not are_two:
        return "A case gets the class with the highest score."
    if found is None:
        return "The model gives classes and no scores, so it has no threshold."
    score = "decision function" if hasattr(model, "predict_proba") else "score"
    return (
        f"The threshold is {found.value:z.3g}: a higher "
        f"{'probability' if found.of_probability else score} is called {positive}."
        + _ORIGINS.get(found.origin, "")
    )


def parameters(model: Any) -> list[tuple[str, str, str]]:
    """List each step's name, class and parameters."""
    return [
        (name, type(step).__name__ if hasattr(step, "get_params") else repr(step), _given(values))
        for name, step, values in listed_parts(model)
    ]


def _given(values: dict[str, Any]) -> str:
    return ", ".join(
        f"{key}={value!r}"
        for key, value in values.items()
        if key not in RUNNING_PARAMETERS and not (isinstance(value, str) and value == "deprecated")
    )
