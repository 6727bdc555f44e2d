"""Steps made from a plain function of one image."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sktexture._version import __version__
from sktexture.base.declaring import declare, is_of_the_library, learned
from sktexture.base.extractor import Extractor
from sktexture.base.image_step import ImageStep
from sktexture.exceptions import StepError
from sktexture.image import Image
from sktexture.kernels.region import Region


class _OfAFunction:
    """What the steps that run a user's function share."""

    function: Callable[..., Any] | None
    cache_version: Any

    def check_params(self) -> None:
        if not (self.function is None or callable(self.function)):
            raise ValueError(f"function must be a function of one Image, not {self.function!r}.")

    @property
    def code_version(self) -> object:
        runs_only_our_code = self.function is None and is_of_the_library(type(self))
        return __version__ if runs_only_our_code else self.cache_version


@declare()
class FunctionExtractor(_OfAFunction, Extractor):
    r"""Compute features with a function of your own.

    Parameters
    ----------
    function : callable, optional
        Takes one `Image`, and returns a dict of numbers with the same keys for every image, or a
        vector of one length. A vector's columns are named after the function, as in
        ``histogram_0``. The default gives the ROI's mean, :math:`\sum x / N`.
    kw_args : dict, optional
        Further arguments of `function`. A grid can search them, as in ``[{"q": 10}, {"q": 90}]``.
    %(cache_version)s
    %(running)s

    Attributes
    ----------
    feature_names_ : list of str
        The columns, from what `function` gave for the first training image.

    See Also
    --------
    Extractor : The base class, for a step with parameters or one that learns.

    Examples
    --------
    >>> import numpy as np
    >>> median = FunctionExtractor(lambda image: {"median": np.median(image.pixels[image.roi])})
    >>> median.set_output(transform="pandas").fit_transform([[[1, 2, 9]]])
       median
    0     2.0
    """

    function: Callable[..., Mapping[str, float] | ArrayLike] | None = None
    _: KW_ONLY
    kw_args: dict[str, Any] | None = None
    cache_version: str | int | None = None
    feature_names_: list[str] = learned()

    def learn(self, images: list[Image]) -> None:
        self.feature_names_ = []  # or an earlier fit would enter the cache's key
        self.feature_names_ = self.map(self._names_for, images[:1])[0]

    def _names_for(self, image: Image) -> list[str]:
        Region(image)
        return list(self.extract(image))

    def feature_names(self) -> list[str]:
        return self.feature_names_

    def extract(self, image: Image) -> Mapping[str, float]:
        if self.function is None:
            return {"mean": Region(image).values.mean()}
        found: Any = self.function(image, **(self.kw_args or {}))
        if hasattr(found, "keys") and len(found):
            return {str(name): value for name, value in found.items()}
        if isinstance(found, Sequence | np.ndarray) and np.ndim(found) == 1 and len(found):
            stem = getattr(self.function, "__name__", "")
            return {f"{stem if stem.isidentifier() else 'x'}_{k}": v for k, v in enumerate(found)}
        raise StepError(
            f"the function gave {found!r:.80}. Return a dict of named numbers, such as "
            '{"median": value}, or a vector.'
        )


@declare()
class FunctionStep(_OfAFunction, ImageStep):
    """Change each image with a function of your own.

    Parameters
    ----------
    function : callable, optional
        Takes one `Image`, and returns an `Image`. The default changes nothing.
    kw_args : dict, optional
        Further arguments of `function`.
    keeps_unit : bool, default=False
        Whether new pixels are still in the input's unit, as after smoothing. If not, the result no
        longer claims to be in Hounsfield units, and is not written under its source's DICOM header.
    %(cache_version)s
    %(running)s

    See Also
    --------
    ImageStep : The base class, for a step with parameters or one that learns.

    Examples
    --------
    >>> bright = FunctionStep(lambda image: image.replace(mask=image.pixels > 5))
    >>> bright.fit_transform([[[1, 7, 9]]])[0, 0].mask
    array([[False,  True,  True]])
    """

    function: Callable[..., Image] | None = None
    _: KW_ONLY
    kw_args: dict[str, Any] | None = None
    keeps_unit: bool = False
    cache_version: str | int | None = None

    def apply(self, image: Image) -> Image:
        return image if self.function is None else self.function(image, **(self.kw_args or {}))
