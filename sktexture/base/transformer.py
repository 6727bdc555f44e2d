"""The fit and transform template. A subclass handles one image."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import KW_ONLY
from typing import Any, Self, TypedDict, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sktexture.base.declaring import declare, is_of_the_library
from sktexture.base.inputs import Batch, read_batch
from sktexture.execution.cache import PerImage, per_image
from sktexture.execution.config import configured, current_config
from sktexture.execution.parallel import map_images, threads_per_image, usable_threads
from sktexture.execution.store import check_memory
from sktexture.image import Array, Image
from sktexture.image.lazy import Reach

Result = TypeVar("Result")
Step = TypeVar("Step", bound="PerImageTransformer")
# These say how a step runs, and change no result.
RUNNING_PARAMETERS = ("n_jobs", "memory", "verbose")
_OF_NO_CONSEQUENCE = (*RUNNING_PARAMETERS, "n_features_in_", "feature_names_in_", "_thread_share")


class ExampleImage(TypedDict, total=False):
    """What an image must be like for a fitted step to take it."""

    ndim: int
    masks: bool
    spacing: float | tuple[float, ...] | None
    range: tuple[float, float]
    eight_bit: bool | None
    hounsfield: bool | None
    colour: bool


@declare()
class PerImageTransformer(TransformerMixin, BaseEstimator):
    """A transformer whose result for one image does not depend on the rest of the batch."""

    _: KW_ONLY
    n_jobs: int | None = None
    memory: Any = None
    verbose: bool = False

    _thread_share = 0
    #: Whether it may refuse an image for having a mask, or take one as a reason to do nothing.
    minds_masks = False
    #: Whether its results can differ between processors by more than double-precision rounding.
    is_approximate = False

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters, and learn from the training images what the step needs.

        Parameters
        ----------
        X : sequence of Image, array or path
            The training images.
        y : ignored

        Returns
        -------
        self
        """
        check_memory(self.memory)
        self.check_params()
        batch = read_batch(self, X, reset=True)
        self._learn_kind(batch.images)
        self.learn(batch.images)
        self._table_width = batch.table_width
        return self

    def _learn_kind(self, images: list[Image]) -> None:
        """Settle what every step of a kind learns, whatever its own `learn` does."""

    def check_params(self) -> None:
        """Raise ValueError for a parameter that cannot be used. `fit` calls it first."""

    def check_ready(self) -> None:
        """Fetch what the step needs from elsewhere, or raise. A study calls it before any work."""

    def learn(self, images: list[Image]) -> None:
        """Set the fitted attributes from the training images, which may still be on disk."""

    def derive(self) -> None:
        """Set the private attributes that follow from the parameters and the fitted attributes."""

    def example(self) -> ExampleImage:
        """Describe an image that the fitted step takes, with which a model file can check it."""
        return ExampleImage()

    def restore(self, table_width: int | None) -> None:
        """Finish a step whose public attributes, and no others, came from a model file."""
        self.check_params()
        self.derive()
        self._table_width = table_width

    def map(
        self, function: Callable[[Image], Result], images: list[Image], reach: Reach | None = None
    ) -> list[Result]:
        """Apply a function to each loaded image, with this step's workers, cache and progress bar.

        Parameters
        ----------
        function : callable
            A function of one `Image`, or a method of this step.
        images : list of Image
        reach : callable, optional
            Gives, for an image, how many pixels beyond its ROI the function draws on. The rest of
            a file then need not be read.

        Returns
        -------
        list
        """
        return self._map(self._per_image(function, len(images), reach), images)

    def _map(self, call: PerImage, images: list[Image]) -> list[Any]:
        return map_images(call, images, n_jobs=self._setting("n_jobs"), progress=self._progress)

    def _setting(self, name: str) -> Any:
        """Return one of the running parameters: this step's, or else that of the work in hand."""
        return getattr(self, name) or getattr(current_config(), name)

    def _per_image(
        self, function: Callable[[Image], Any], n_images: int, reach: Reach | None = None
    ) -> PerImage:
        if getattr(function, "__self__", None) is self:
            # A copy of this step as it is now, since a lazy result may be made again later.
            snapshot = object.__new__(type(self))
            share = threads_per_image(self._setting("n_jobs"), n_images)
            vars(snapshot).update(vars(self), _thread_share=share)
            function = getattr(snapshot, function.__name__)
        return per_image(function, self._setting("memory"), self, reach)

    @property
    def _progress(self) -> str | None:
        return type(self).__name__ if self._setting("verbose") else None

    def _lending_settings(self) -> AbstractContextManager[Any]:
        """Give this step's workers and cache to the inner steps that have none."""
        return configured(**{name: self._setting(name) for name in RUNNING_PARAMETERS})

    def _fit_part(self, part: Step, images: Any) -> Step:
        """Fit a copy of an inner step, with this one's workers and cache unless it has its own."""
        with self._lending_settings():
            return clone(part).fit(images)

    def cache_key(self) -> dict[str, Any]:
        """Return the attributes that a result depends on, fitted or given."""
        derives_private = is_of_the_library(type(self))
        # From scikit-learn 1.9 on, a pipeline lends a step one of these while it fits it.
        context = getattr(sys.modules.get("sklearn.callback"), "CallbackContext", ())
        return {
            name: value
            for name, value in sorted(vars(self).items())
            if not (name in _OF_NO_CONSEQUENCE or (derives_private and name.startswith("_")))
            and not isinstance(value, context)
        }

    @property
    def code_version(self) -> object:
        """The `cache_version` of this very step or its class. A base's does not cover its code."""
        return vars(self).get("cache_version", vars(type(self)).get("cache_version"))

    @property
    def is_costly(self) -> bool:
        """Whether one image takes longer than a look-up, so that `evaluate` should cache it."""
        return False

    @property
    def threads(self) -> int:
        """The number of threads that the work on one image may use."""
        return self._thread_share or usable_threads(self._setting("n_jobs"))

    def _read_fitted(self, X: Any) -> Batch:
        if not self.__sklearn_is_fitted__():  # the full check costs as much as a small image
            check_is_fitted(self)
        return read_batch(self, X, reset=False)

    def _checked_input_names(self, input_features: Any) -> Array:
        check_is_fitted(self)
        if self._table_width is not None:
            return OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        known = getattr(self, "feature_names_in_", ["image"])
        return np.array(known if input_features is None else input_features, dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_table_width")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = True  # in a table, NaN marks a pixel outside the ROI
        return tags
