"""What a model and each of its steps give for made-up cases, which loading computes again.

Each step gets cases of its own, so a difference is laid to the step at fault, and is not hidden by
a later one, as a rank hides a feature that lies past its training range.
"""

import copy
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypedDict

import numpy as np
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from sktexture.base.transformer import ExampleImage, PerImageTransformer
from sktexture.base.wrappers import is_sampler, stages, walk, winner_of
from sktexture.exceptions import ModelFileError
from sktexture.execution.recording import silenced
from sktexture.image import Array, Image
from sktexture.model_file.made_up import Description, made_up_cases
from sktexture.preprocessing.settler import ImageSettler

_METHODS = ("transform", "decision_function", "predict_proba", "predict")
_PIXELS_KEPT = 200
# Other processors and versions of NumPy round otherwise.
_RELATIVE, _ABSOLUTE = 1e-6, 1e-8
_APPROXIMATE = 1e-2  # of the usual difference between two of its results


class Probe(TypedDict):
    """Made-up cases, and what each method gave for them."""

    cases: Description
    results: dict[str, Array]


def make_probes(model: Any) -> tuple[dict[int, Probe], list[str]]:
    """Return the probes of a model's parts by their ids, and name the steps that have none."""
    probes, unchecked, example = {}, [], _example_for(model)

    def visit(part: Any, is_covered: bool) -> None:
        if (winner := winner_of(part)) is not None:
            part = winner
        if found := _first_probe(part, example | _example_for(part)):
            probes[id(part)] = found
        inner = [step for step in stages(part) if step is not part]
        if not (inner or found):
            inner = [step for step, owners in walk(part) if len(owners) == 1 and _is_fitted(step)]
        if not (inner or found or is_covered) and _methods_of(part):
            unchecked.append(type(part).__name__)
        for step in inner:
            visit(step, is_covered or bool(found))

    visit(model, False)
    return probes, sorted(set(unchecked))


def has_changed(part: Any, probe: Probe) -> bool:
    """Whether a part no longer gives what it gave."""
    if _holds_approximate_step(part):  # a file may date from before the step declared it
        return False
    try:
        return not _are_alike(part, _results(part, probe["cases"]), probe["results"])
    except ModelFileError:
        raise
    except Exception:  # it took these cases before
        return True


def _holds_approximate_step(part: Any) -> bool:
    """After such a step, a pixel may fall into another bin on another processor."""
    return any(owners and getattr(step, "is_approximate", False) for step, owners in walk(part))


def _first_probe(part: Any, example: ExampleImage) -> Probe | None:
    if _holds_approximate_step(part):
        return None
    for cases in _descriptions(part, example):
        with suppress(Exception):  # any step may refuse a case, and the caller lists who took none
            if (results := _results(part, cases)) and _are_alike(
                part, _results(part, cases), results
            ):
                return Probe(cases=cases, results=results)
    return None


def _descriptions(part: Any, example: ExampleImage) -> Iterator[Description]:
    """Yield the cases to try, the likeliest first."""
    cells: dict[Any, Any] = {}
    for step, _ in walk(part):
        if hasattr(step, "example_cells") and _is_fitted(step):
            cells |= step.example_cells()
        elif isinstance(known := vars(step).get("categories_"), list):  # scikit-learn's encoders
            names = getattr(step, "feature_names_in_", range(len(known)))
            cells |= {name: found[0] for name, found in zip(names, known, strict=True)}
    if not _per_image_steps(part):
        yield Description(images={}, cells=cells)
    first = _first_step(part)
    columns = first.examples() if isinstance(first, ImageSettler) else {None: ExampleImage()}
    changes = [
        ExampleImage(),
        ExampleImage(spacing=None),
        ExampleImage(masks=False),
        ExampleImage(ndim=3, spacing=1.0),
    ]
    for change in changes:
        images = {name: example | settled | change for name, settled in columns.items()}
        yield Description(images=images, cells=cells)


def _per_image_steps(model: Any) -> list[PerImageTransformer]:
    steps = (step for step, _ in walk(model) if isinstance(step, PerImageTransformer))
    return list(filter(_is_fitted, steps))


def _example_for(model: Any) -> ExampleImage:
    """Gather what the steps say of their images. The earliest step has the last word."""
    example = ExampleImage()
    for step in reversed(_per_image_steps(model)):
        example |= step.example()
    return example


def _is_fitted(step: Any) -> bool:
    with suppress(NotFittedError, TypeError):  # a splitter is no estimator
        check_is_fitted(step)
        return True
    return False


def _first_step(model: Any) -> Any:
    return next((step for step in stages(model) if not is_sampler(step)), model)


def _methods_of(part: Any) -> list[str]:
    return [name for name in _METHODS if hasattr(part, name)]


def _results(part: Any, cases: Description) -> dict[str, Array]:
    X = made_up_cases(_first_step(part), cases)
    with silenced(), np.errstate(all="ignore"):
        return {name: _as_numbers(getattr(part, name)(copy.copy(X))) for name in _methods_of(part)}


def _as_numbers(result: Any) -> Array:
    if isinstance(result, Image):
        image = result.load()
        some = image.pixels.ravel()[:: image.pixels.size // _PIXELS_KEPT + 1]
        return np.r_[image.pixels.shape, image.roi.sum(), some].astype(np.float64)
    cells = result.toarray() if sparse.issparse(result) else np.asarray(result)
    if cells.dtype.kind in "biuf":
        return cells.astype(np.float64).ravel()
    if not cells.ndim:  # a class, or a site that is passed on
        return np.array([zlib.crc32(str(result).encode())], np.float64)
    return np.concatenate([_as_numbers(cell) for cell in cells.flat])


def _are_alike(part: Any, found: dict[str, Array], stored: dict[str, Array]) -> bool:
    def is_close(now: Array, then: Array) -> bool:
        if now.shape != then.shape:
            return False
        if getattr(part, "is_approximate", False):
            return bool(np.median(abs(now - then)) <= _APPROXIMATE * np.median(abs(np.diff(then))))
        return np.allclose(now, then, rtol=_RELATIVE, atol=_ABSOLUTE, equal_nan=True)

    return all(name in found and is_close(found[name], then) for name, then in stored.items())
