"""How the library's estimators declare their parameters, what they learn, and what they promise."""

import inspect
from collections.abc import Callable
from dataclasses import MISSING, dataclass, field
from typing import Any, Literal, TypeVar, dataclass_transform

from sktexture._version import __version__
from sktexture.base.docstrings import documented

Estimator = TypeVar("Estimator", bound=type)


@dataclass(frozen=True)
class StepTags:
    """What a class promises of its own code. A subclass may change that code, so it inherits none.

    What holds for subclasses too is a plain attribute: `keeps_unit`, `is_costly`, `minds_masks`,
    `is_approximate`, `predicts_risk` and `site_column`.
    """

    #: An extractor checks the ROI itself, gives a whole row, and reads nothing beyond its `reach`.
    keeps_to_reach: bool = False
    #: An extractor's `fit` looks at all pixels, whatever its reach.
    learns_from_whole: bool = False
    #: An image step moves no pixel without updating the spacing and geometry.
    tracks_geometry: bool = False
    #: An image step at most resamples the ROI.
    keeps_roi: bool = False
    #: Each output column of a table step depends on one input column alone.
    column_by_column: bool = False


_NO_PROMISES = StepTags()


def tags_of(step: object) -> StepTags:
    """Return what a step's own class has declared."""
    return vars(type(step)).get("step_tags", _NO_PROMISES)


def is_of_the_library(kind: type) -> bool:
    """Whether this very class, and not just a base, was made by `declare`."""
    return "step_tags" in vars(kind)


def learned(*, init: Literal[False] = False, default: Any = MISSING) -> Any:
    """Declare an attribute that `fit` sets. A model file that lacks it gets the `default`."""
    return field(init=init, default=default)


@dataclass_transform(eq_default=False, field_specifiers=(learned,))
def declare(**tags: bool) -> Callable[[Estimator], Estimator]:
    """Make an estimator of the library, whose annotated attributes are its parameters."""

    def declared(kind: Any) -> Any:
        kind.step_tags = StepTags(**tags)
        if "cache_version" not in vars(kind):
            kind.cache_version = __version__  # and the cache's key holds a hash of our source
        return dataclass(eq=False, repr=False)(documented(kind))

    return declared


def fitted_attributes(kind: type) -> set[str]:
    """Return what a class of the library, with its bases, says that `fit` sets."""
    annotated = {name for base in kind.__mro__ for name in inspect.get_annotations(base)}
    return {name for name in annotated if name.endswith("_") and not name.startswith("_")}
