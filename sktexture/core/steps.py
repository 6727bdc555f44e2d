"""The fit and transform template. A subclass handles one image."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sktexture.core.cache import per_image
from sktexture.core.content import loaded_key
from sktexture.core.fingerprint import fingerprint
from sktexture.core.inputs import Batch, as_column, read_batch
from sktexture.core.made_images import PartlyMadeImage
from sktexture.core.parallel import (
    map_images,
    outcomes_of,
    results_of,
    threads_per_image,
    usable_threads,
)
from sktexture.core.rows import RowCache
from sktexture.core.store import check_memory, open_store
from sktexture.exceptions import StepError
from sktexture.image import Array, Box, Image, LazyImage
from sktexture.kernels.region import Region

# The fields of an image whose pixels are no longer what the scanner measured.
NO_UNIT: dict[str, Any] = {"hounsfield": False, "source": None, "modality": None, "unit": None}

Result = TypeVar("Result")
Step = TypeVar("Step", bound="PerImageTransformer")
# These say how a step runs, and change no result.
RUNNING_PARAMETERS = ("n_jobs", "memory", "verbose")
_ABOUT_X = ("n_features_in_", "feature_names_in_")


class PerImageTransformer(TransformerMixin, BaseEstimator):
    """A transformer whose result for one image does not depend on the rest of the batch."""

    n_jobs: int | None = None
    memory: Any = None
    verbose: bool = False
    _thread_share: int | None = None

    def __init__(
        self, *, n_jobs: int | None = None, memory: Any = None, verbose: bool = False
    ) -> None:
        self.n_jobs = n_jobs
        self.memory = memory
        self.verbose = verbose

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
        """Raise ValueError for a parameter that cannot be used. `fit` calls it first."""

    def learn(self, images: list[Image]) -> None:
        """Set the fitted attributes from the training images, which may still be on disk."""

    def derive(self) -> None:
        """Set the private attributes that follow from the parameters and the fitted attributes."""

    def restore(self, table_width: int | None) -> None:
        """Finish a step whose public attributes, and no others, came from a model file."""
        self.check_params()
        self.derive()
        self._table_width = table_width

    def map(self, function: Callable[[Image], Result], images: list[Image]) -> list[Result]:
        """Apply a function to each loaded image, with this step's workers, cache and progress bar.

        Parameters
        ----------
        function : callable
            A function of one `Image`, or a method of this step.
        images : list of Image

        Returns
        -------
        list
        """
        call = per_image(self._as_it_is_now(function, len(images)), self.memory)
        return map_images(call, images, n_jobs=self.n_jobs, progress=self._progress)

    def _as_it_is_now(
        self, function: Callable[[Image], Result], n_images: int
    ) -> Callable[[Image], Result]:
        """Bind a method to a copy of this step, since a lazy result may be made again later."""
        if getattr(function, "__self__", None) is not self:
            return function
        snapshot = object.__new__(type(self))
        vars(snapshot).update(vars(self), _thread_share=threads_per_image(self.n_jobs, n_images))
        return getattr(snapshot, function.__name__)

    @property
    def _progress(self) -> str | None:
        return type(self).__name__ if self.verbose else None

    def _fit_part(self, part: Step, images: list[Image]) -> Step:
        """Fit a copy of an inner step, with this one's workers and cache unless it has its own."""
        copy = clone(part)
        unset = {name: own for name in RUNNING_PARAMETERS if not (own := getattr(copy, name))}
        vars(copy).update({name: getattr(self, name) for name in unset})
        vars(copy.fit(images)).update(unset)
        return copy

    def cache_key(self) -> dict[str, Any]:
        """Return the settings that a result depends on: the public attributes, fitted or given."""
        return {
            name: value
            for name, value in sorted(vars(self).items())
            if not (name.startswith("_") or name in RUNNING_PARAMETERS or name in _ABOUT_X)
        }

    @property
    def is_costly(self) -> bool:
        """Whether one image takes longer than a look-up, so that `evaluate` should cache it."""
        return False

    @property
    def threads(self) -> int:
        """The number of threads that the work on one image may use."""
        return self._thread_share or usable_threads(self.n_jobs)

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


class ImageStep(PerImageTransformer):
    """Base class of the steps that turn images into images.

    A subclass writes `apply`, and gets every form of X, workers, the cache, and errors that name
    the case. As it stands, the step changes nothing.

    Parameters
    ----------
    n_jobs : int, optional
        Number of images worked on at once. -1 uses all cores.
    memory : path or joblib.Memory, optional
        Cache the result for each image there.
    verbose : bool, default=False
        Show a progress bar.

    See Also
    --------
    FunctionStep : The same from a plain function.

    Examples
    --------
    >>> class Negative(ImageStep):
    ...     def apply(self, image):
    ...         return image.replace(pixels=-image.pixels)
    >>> Negative().fit_transform([[[1, 2]]])[0, 0].pixels
    array([[-1, -2]])
    """

    #: Whether new pixels are still in the input's unit. If not, the result no longer claims to be
    #: in Hounsfield units or of its modality, and is not written under its source's DICOM header.
    keeps_unit: bool = False

    def apply(self, image: Image) -> Image:
        """Return the result for one loaded image."""
        return image

    def reach(self, image: Image) -> ArrayLike:
        """Return how many pixels away, in all or per axis, a pixel's result can draw on others."""
        return np.inf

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
        images = self._transform_images(batch.images)
        if batch.table_width is None:
            return as_column(images)
        table = np.full((len(images), batch.table_width), np.nan)
        for row, image in zip(table, images, strict=True):
            image = image.load()
            row[: image.pixels.size] = np.where(image.roi, image.pixels, np.nan)
        return table

    def _transform_images(self, images: list[Image]) -> list[Image]:
        return self.map(self.transform_one, images)

    def transform_one(self, image: Image) -> Image:
        """Return `apply` of one loaded image, checked, and with its name and unit put right."""
        result = self.apply(image)
        if not isinstance(result, Image):
            raise StepError(
                f"{type(self).__name__} gave {type(result).__name__}, not an Image. Return "
                "image.replace(pixels=...) or image.replace(mask=...)."
            )
        inherited = ("name", "patient_keys", "burned_in_text")
        changes = {
            f: getattr(image, f) for f in inherited if getattr(image, f) and not getattr(result, f)
        }
        if not (self.keeps_unit or np.may_share_memory(result.pixels, image.pixels)):
            changes |= NO_UNIT
        return result.replace(**changes) if changes else result

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the name of the image column: the input's, or "image"."""
        return self._checked_input_names(input_features)


class Extractor(PerImageTransformer):
    r"""Base class of the steps that turn each image into a row of features.

    A subclass writes `feature_names` and `extract`, and gets every form of X, workers, the cache,
    and errors that name the case. As it stands, the step gives the ROI's mean,
    :math:`\sum x / N`.

    Parameters
    ----------
    n_jobs : int, optional
        Number of images worked on at once. -1 uses all cores.
    memory : path or joblib.Memory, optional
        Cache the result for each image there.
    verbose : bool, default=False
        Show a progress bar.

    See Also
    --------
    FunctionExtractor : The same from a plain function.

    Examples
    --------
    >>> class Brightest(Extractor):
    ...     def feature_names(self):
    ...         return ["brightest"]
    ...
    ...     def extract(self, image):
    ...         return [image.pixels[image.roi].max()]
    >>> Brightest().fit_transform([[[1, 7], [3, 2]]])
    array([[7.]])
    """

    def feature_names(self) -> Sequence[str]:
        """Return the names of the columns. They may depend on what `fit` has learned."""
        return ["mean"]

    def extract(self, image: Image) -> ArrayLike | Mapping[str, float]:
        """Return the features of one loaded image, in the order of their names or by name."""
        return [Region(image).values.mean()]

    def reach(self, image: Image) -> ArrayLike:
        """Return how many pixels beyond the ROI, in all or per axis, the features draw on."""
        return 0

    def map(self, function: Callable[[Image], Result], images: list[Image]) -> list[Result]:
        if self._is_built_in:  # a user's code may read more than its `reach` says
            images = [
                image.near_roi(self.reach) if isinstance(image, PartlyMadeImage) else image
                for image in images
            ]
        return super().map(function, images)

    @property
    def _is_built_in(self) -> bool:
        return type(self).extract.__module__.startswith("sktexture.features")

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
        store = open_store(self.memory)
        if store is None or any(isinstance(image, LazyImage) for image in images):
            return np.array(self.map(self.transform_one, images))
        function = self._as_it_is_now(self.transform_one, len(images))
        if not (identity := fingerprint(function)):
            return np.array(self.map(self.transform_one, images))
        keys = [loaded_key(image, self._box_read(image)) for image in images]
        compute = partial(outcomes_of, function, n_jobs=self.n_jobs, progress=self._progress)
        return np.array(
            results_of(RowCache(store, identity).outcomes(images, keys, compute), images)
        )

    def _box_read(self, image: Image) -> Box | None:
        """Return a box outside which nothing can change a feature, if one is known for sure."""
        return None

    def transform_one(self, image: Image) -> Array:
        """Return `extract` of one loaded image, as a checked row of float64."""
        if self._is_built_in:
            return np.asarray(self.extract(image), np.float64)  # these check the ROI as they go
        Region(image)
        return as_row(self.extract(image), list(self.feature_names()), type(self).__name__)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the column names."""
        self._checked_input_names(input_features)
        return np.array(self.feature_names(), dtype=object)


def as_row(values: ArrayLike | Mapping[str, float], names: list[str], step: str) -> Array:
    """Return a user's features in the order of `names`, or say why they do not fit."""
    if isinstance(values, Mapping):
        if set(values) != set(names):
            raise StepError(
                f"{step} gave the features {list(values)}, but its columns are {names}. Give every "
                "image the same features, with NaN for one that is undefined."
            )
        values = [values[name] for name in names]
    try:
        row = np.atleast_1d(np.asarray(values, np.float64))
    except (TypeError, ValueError):
        row = np.empty((0, 0))
    if values is None or row.shape != (len(names),):
        raise StepError(f"{step} must give one number for each of {names}, not {values!r:.200}.")
    return row
