"""The base class of the steps from images to features."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from sktexture.base.declaring import declare, learned, tags_of
from sktexture.base.transformer import PerImageTransformer, Result
from sktexture.exceptions import StepError
from sktexture.execution.cache import Cached
from sktexture.execution.content import loaded_key
from sktexture.execution.parallel import noted_results, results_of, within_images
from sktexture.execution.rows import RowCache
from sktexture.execution.runs import reading_once
from sktexture.image import Array, Box, Image, LazyImage
from sktexture.image.colour import is_colour_study
from sktexture.image.lazy import PartlyMadeImage, Reach, colour_vote, pale_in_colour
from sktexture.io import FileImage
from sktexture.kernels.region import Region

_FIRST_VOTERS = 3
ORIGINAL = "original"


class Feature(NamedTuple):
    """What a column measures, in which version of the image, and whether in the outline alone."""

    family: str = "Other"
    filter: str | None = None
    outline: bool = False


def feature_table(features: Mapping[Any, Feature]) -> pd.DataFrame:
    """Tabulate features by their names."""
    table = pd.DataFrame(features.values(), pd.Index(features, name="feature"), Feature._fields)
    return table.astype({"outline": bool})


@declare()
class Extractor(PerImageTransformer):
    r"""Base class of the steps that turn each image into a row of features.

    A subclass writes `feature_names` and `extract`, and gets every form of X, workers, the cache,
    and errors that name the case. As it stands, the step gives the ROI's mean,
    :math:`\sum x / N`.

    Parameters
    ----------
    %(running)s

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

    #: What `feature_info` calls the features.
    family = "Other"
    colour_: bool = learned(default=False)

    def _learn_kind(self, images: list[Image]) -> None:
        """Settle whether a few coloured pixels are a pale picture's stain, or mere marks."""
        few = sorted(images, key=lambda image: image.name or "")[:_FIRST_VOTERS]
        is_unread = any(isinstance(image, LazyImage) and not image.summary for image in few)
        is_grey = is_unread and set(self._votes(few)) == {False}  # which spares reading the rest
        self.colour_ = not is_grey and is_colour_study(self._votes(images))

    def _votes(self, images: list[Image]) -> list[bool | None]:
        unread = [image for image in images if isinstance(image, LazyImage) and not image.summary]
        known = [x.summary if isinstance(x, LazyImage) else x for x in images]
        pictures: list[Image] = [
            x for x in unread if not isinstance(x, FileImage) or x.may_have_marks
        ]
        read = self.map(colour_vote, pictures) if pictures else []
        return [*(x.is_colour for x in known if x), *read, *[False] * (len(unread) - len(read))]

    def feature_names(self) -> Sequence[str]:
        """Return the names of the columns. They may depend on what `fit` has learned."""
        return ["mean"]

    def feature_info(self) -> pd.DataFrame:
        """Say what each column of a fitted extractor measures.

        Returns
        -------
        DataFrame
            Indexed by the feature names: the ``family`` in words, the ``filter`` whose response is
            measured ("original" for none), and ``outline``, whether the mask alone decides it.

        Examples
        --------
        >>> from sktexture import ShapeExtractor
        >>> ShapeExtractor("extent").fit([[[1, 2]]]).feature_info().loc["shape_extent"].to_dict()
        {'family': 'Shape', 'filter': 'original', 'outline': True}
        """
        check_is_fitted(self)
        declared = {name: feature for feature, names in self._groups() for name in names}
        return feature_table({name: declared.get(name, Feature()) for name in self.feature_names()})

    def _groups(self) -> Iterator[tuple[Feature, Sequence[str]]]:
        """Yield each kind of feature with its columns."""
        yield Feature(self.family, ORIGINAL), self.feature_names()

    def extract(self, image: Image) -> ArrayLike | Mapping[str, float]:
        """Return the features of one loaded image, in the order of their names or by name."""
        return [Region(image).values.mean()]

    def reach(self, image: Image) -> ArrayLike:
        """Return how many pixels beyond the ROI, in all or per axis, the features draw on."""
        return 0

    def map(
        self, function: Callable[[Image], Result], images: list[Image], reach: Reach | None = None
    ) -> list[Result]:
        if tags_of(self).keeps_to_reach:  # a user's code may read more than its `reach` says
            reach = reach or self.reach
            images = [
                image.near_roi(self.reach) if isinstance(image, PartlyMadeImage) else image
                for image in images
            ]
        return super().map(function, images, reach)

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Array:
        """Fit to the images, and compute their features.

        Parameters
        ----------
        X : sequence of Image, array or path
            The images.
        y : ignored
        **fit_params
            Passed to `fit`.

        Returns
        -------
        float64 array of shape (n_images, n_features)
        """
        with reading_once():
            return self.fit(X, y, **fit_params).transform(X)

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
        if any(isinstance(image, LazyImage) for image in images):
            return np.array(self.map(self.transform_one, images))
        call = self._per_image(self.transform_one, len(images))
        if not isinstance(call, Cached):
            return np.array(self._map(call, images))
        keys = [loaded_key(image, self._box_read(image)) for image in images]
        n_jobs = self._setting("n_jobs")
        compute = partial(noted_results, call.function, n_jobs=n_jobs, progress=self._progress)
        with within_images():
            noted = RowCache(call.store, call.identity).results(images, keys, compute)
        return np.array(results_of(noted, images))

    def _box_read(self, image: Image) -> Box | None:
        """Return a box outside which nothing can change a feature, if one is known for sure."""
        return None

    def transform_one(self, image: Image) -> Array:
        """Return `extract` of one loaded image, as a checked row of float64."""
        image = pale_in_colour(image, self.colour_)
        if tags_of(self).keeps_to_reach:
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
