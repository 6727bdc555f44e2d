"""The fit and transform template. A subclass checks its parameters and handles one image."""

import copy
from collections.abc import Callable
from typing import Any, Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sktexture.core.cache import cached, check_memory
from sktexture.core.inputs import Batch, as_column, read_batch
from sktexture.core.parallel import map_images
from sktexture.image import Array, Image

Result = TypeVar("Result")
# How attributes start that say how a step runs, or that scikit-learn keeps for itself.
_NO_EFFECT_ON_RESULTS = ("n_jobs", "memory", "verbose", "_skl", "_metadata", "_parent")


class PerImageTransformer(TransformerMixin, BaseEstimator):
    """A transformer whose result for one image does not depend on the rest of the batch."""

    n_jobs: int | None
    memory: Any
    verbose: bool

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
        self.learn(batch.images)
        self._table_width = batch.table_width
        return self

    def check_params(self) -> None:
        """Raise ValueError for a parameter that cannot be used."""

    def learn(self, images: list[Image]) -> None:
        """Set the fitted attributes. The images may still be on disk."""

    def _read_fitted(self, X: Any) -> Batch:
        check_is_fitted(self)
        return read_batch(self, X, reset=False)

    def map(self, function: Callable[[Image], Result], images: list[Image]) -> list[Result]:
        """Apply a plain function, or a method of this step, to each loaded image."""
        identity: tuple[Any, ...] = (function.__module__, function.__qualname__)
        if getattr(function, "__self__", None) is self:
            # A lazy result may be made again later, so it needs the step as it is now.
            function = getattr(copy.copy(self), function.__name__)
            state = {k: v for k, v in vars(self).items() if not k.startswith(_NO_EFFECT_ON_RESULTS)}
            identity += (type(self).__module__, type(self).__qualname__, state)
        progress = type(self).__name__ if self.verbose else None
        return map_images(
            cached(function, identity, self.memory), images, n_jobs=self.n_jobs, progress=progress
        )

    def _checked_input_names(self, input_features: Any) -> Array:
        check_is_fitted(self)
        if input_features is None and self._table_width is None:
            input_features = ["image"]
        return OneToOneFeatureMixin.get_feature_names_out(self, input_features)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_table_width")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = True  # in a table, NaN marks a pixel outside the ROI
        return tags


class ImageStep(PerImageTransformer):
    """A step that turns images into images."""

    def transform(self, X: Any) -> Array:
        """Apply the step to each image.

        Parameters
        ----------
        X : sequence of Image, array or path
            The images. They are not changed.

        Returns
        -------
        object array of Image, of shape (n_images, 1)
        """
        batch = self._read_fitted(X)
        images = self.map(self.apply, batch.images)
        if batch.table_width is None:
            return as_column(images)
        table = np.full((len(images), batch.table_width), np.nan)
        for row, image in zip(table, images, strict=True):
            image = image.load()
            row[: image.pixels.size] = np.where(image.roi, image.pixels, np.nan)
        return table

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the name of the image column: the input's, or "image"."""
        return self._checked_input_names(input_features)

    def apply(self, image: Image) -> Image:
        raise NotImplementedError


class Extractor(PerImageTransformer):
    """A step that turns each image into a row of features, from the ROI's pixels alone."""

    def transform(self, X: Any) -> Array:
        """Compute the features of each image.

        Parameters
        ----------
        X : sequence of Image, array or path
            The images.

        Returns
        -------
        float64 array of shape (n_images, n_features)
        """
        images = self._read_fitted(X).images
        return np.array(self.map(self.extract, images), dtype=np.float64)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the column names, which depend on the parameters alone."""
        self._checked_input_names(input_features)
        return np.array(self.feature_names(), dtype=object)

    def extract(self, image: Image) -> Array:
        raise NotImplementedError

    def feature_names(self) -> list[str]:
        raise NotImplementedError
