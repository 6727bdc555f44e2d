"""The first step of a study: it settles what kind of image the model is for, and enforces that."""

from collections import defaultdict
from dataclasses import KW_ONLY
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from sktexture.base.case_transformer import CaseTransformer
from sktexture.base.declaring import declare, learned
from sktexture.base.inputs import CaseFrame, as_column
from sktexture.base.parameters import check_option, check_positive
from sktexture.base.survey import summarise
from sktexture.base.transformer import ExampleImage
from sktexture.exceptions import ImageError, UnitError
from sktexture.image import Array, Image, LazyImage
from sktexture.image.colour import white_among
from sktexture.image.lazy import MadeImage, with_usual_white
from sktexture.image.summary import Summary
from sktexture.kernels.filters.resampling import resampling_reach
from sktexture.preprocessing import settling
from sktexture.preprocessing.resampler import Resampler

_CASES_NAMED = 20
_Summaries = dict[Any, dict[int, Summary]]


@declare(tracks_geometry=True, keeps_roi=True)
class ImageSettler(CaseTransformer):
    """Settle the dimensions, spacing, unit, bit depth, modality, colour and masks.

    Each is taken from the majority of the training images, for each column of images by itself.
    Cases that do not fit are refused by name, in `fit` and in `transform`. The others are brought
    to the settled spacing by linear interpolation. Other columns of a frame pass through.

    A picture that is grey but for a tint or a few marks follows the others. Among grey images its
    marks are padding. Among colour pictures it is a pale one, and all its pixels count.

    Parameters
    ----------
    spacing : "auto", "median", float, sequence of float or None, default="auto"
        "auto" gives square pixels or cubic voxels: of the size that most images have, to within
        1%, or else of the round size (0.5, 0.7, 1, 1.5, 2, 3, 5 mm and so on) nearest to the
        median. Slices more than 4.5 pixels thick stay where they are, and are resampled within
        their plane. If most images have no spacing, lengths are in pixels. "median" and sizes in
        mm are those of `Resampler`. None resamples nothing, and allows unknown spacings.
    margin : float, optional
        Of an image that is resampled, keep only the ROI and this many mm around it. It must cover
        the reach of all later steps. By default everything is kept.
    margin_pixels : float, default=0
        Widens `margin` to at least this many new pixels, for steps whose reach is in pixels.
    %(running)s

    Attributes
    ----------
    settled_ : dict of dict
        For each column of images ("image" if X has no names): ``ndim``, ``masks``, ``spacing``,
        ``hounsfield``, ``eight_bit``, ``modality``, ``unit``, ``colour`` and ``white``; and the
        rounded ``typical_spacing`` and ``brightest_mean`` that odd cases are told by. None means
        that the images do not tell. A volume's learned sizes start across its slices.
    layout_ : dict of list
        The names of all ``columns``, of those with ``images``, and of the ``empty`` ones.

    See Also
    --------
    Resampler : Resampling alone, with a choice of interpolation.

    Examples
    --------
    >>> from sktexture import Image
    >>> scans = [Image(np.ones((20, 20)), spacing=size) for size in (0.45, 0.55, 0.6)]
    >>> settler = ImageSettler().fit(scans)
    >>> settler.settings()["Spacing"]
    '0.5 x 0.5 mm'
    >>> settler.transform([Image(np.ones((20, 20)), spacing=1)])[0, 0]
    Image(40 x 40, spacing 0.5 x 0.5 mm)
    """

    spacing: Any = "auto"
    _: KW_ONLY
    margin: float | None = None
    margin_pixels: float = 0
    settled_: dict[Any, settling.Settled] = learned()

    minds_masks = True

    @property
    def is_costly(self) -> bool:
        return self.spacing is not None

    def check_params(self) -> None:
        is_named = self.spacing is None or isinstance(self.spacing, str)
        if is_named:
            check_option(self.spacing, "spacing, unless it is in mm,", ["auto", "median", None])
        Resampler(1 if is_named else self.spacing, margin=self.margin).check_params()
        check_positive(self.margin_pixels, "margin_pixels", or_zero=True)

    def learn_cases(self, cases: CaseFrame) -> None:
        self._settle(cases)

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit and transform, from one look at each image."""
        cases = self._read_training(X)
        summaries = self._settle(cases)
        self._table_width = cases.table_width
        return self._conform(X, cases, summaries)

    def transform(self, X: Any) -> Any:
        """Bring the cases to the settled spacing, or refuse those that do not fit.

        Parameters
        ----------
        X : sequence of Image, array or path, or DataFrame
            The images, or a frame such as `Study.X`. They are not changed.

        Returns
        -------
        object array of Image, of shape (n_images, 1), or DataFrame
            A frame gives a frame, with the training columns.
        """
        cases = self._read_new(X)
        summaries = self._summarise(cases)
        self._refuse_misfits(cases, summaries)
        return self._conform(X, cases, summaries)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose the output's container. polars cannot take over images, so pandas stands in."""
        super().set_output(transform="pandas" if transform == "polars" else transform)
        return self

    def settings(self) -> dict[str, str]:
        """Return what was settled, in words. With several columns, each key names its column."""
        check_is_fitted(self)
        return {
            topic + f" ({name})" * (len(self.settled_) > 1): words
            for name, settled in self.settled_.items()
            for topic, words in settling.in_words(settled).items()
        }

    def examples(self) -> dict[Any, ExampleImage]:
        """Describe an image that fits each column, and that has to be resampled."""
        return {name: settling.example(settled) for name, settled in self.settled_.items()}

    def example(self) -> ExampleImage:
        return next(iter(self.examples().values()))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the names of the training columns."""
        names = self._checked_input_names(input_features)
        return names if self._table_width else np.array(self.layout_["columns"], dtype=object)

    def reach_alone(self, image: Image) -> ArrayLike:
        """Return how far beyond its ROI an image is resampled from, if it settles its own grid."""
        if self.spacing is None or image.spacing is None:
            return 0
        if isinstance(self.spacing, str):
            return np.inf
        sizes = tuple(np.ravel(self.spacing).tolist())
        return _Grid(sizes, False, self.margin, self.margin_pixels).reach(image)

    def _summarise(self, cases: CaseFrame) -> _Summaries:
        return {
            name: self.map_column(summarise, name, images) for name, images in cases.images.items()
        }

    def _settle(self, cases: CaseFrame) -> _Summaries:
        summaries = self._summarise(cases)
        self.settled_ = {
            name: settling.settle(list(column.values()), self.spacing)
            for name, column in summaries.items()
        }
        self._refuse_misfits(cases, summaries)
        return summaries

    def _refuse_misfits(self, cases: CaseFrame, summaries: _Summaries) -> None:
        if cases.table_width:  # rows of numbers have no spacing or unit, and NaN is their mask
            return
        found: dict[settling.Misfit, list[str]] = defaultdict(list)
        for name, column in summaries.items():
            for row, summary in column.items():
                for misfit in settling.misfits(summary, self.settled_[name], self.spacing):
                    found[misfit].append(self.case_name(name, row, cases.images[name][row]))
        if not found:
            return
        lines = ["Some images do not fit the model, which follows most of its training images."]
        for misfit, names in found.items():
            more = f" and {len(names) - _CASES_NAMED} more" * (len(names) > _CASES_NAMED)
            lines.append(f"- {misfit.what}: {', '.join(names[:_CASES_NAMED])}{more}. {misfit.fix}")
        raise (UnitError if all(misfit.is_of_unit for misfit in found) else ImageError)(
            "\n".join(lines)
        )

    def _conform(self, X: Any, cases: CaseFrame, summaries: _Summaries) -> Any:
        if cases.table_width:
            return np.array(X, np.float64)
        frame = cases.frame.copy()
        for name, images in cases.images.items():
            settled, known = self.settled_[name], summaries[name]
            if settled.get("colour"):
                given = known
                known = {
                    row: one._replace(
                        is_colour=True, white=white_among(one.white, settled.get("white"))
                    )
                    for row, one in given.items()
                }
                images = {
                    row: image if known[row] == given[row] else _in_colour(image, known[row].white)
                    for row, image in images.items()
                }
            to_resample = {
                row: image
                for row, image in images.items()
                if settling.needs_resampling(known[row], settled, self.spacing)
            }
            # No method of this step, so that folds that agree on the spacing share the cache.
            spacing, is_learned = settled["spacing"] or (), isinstance(self.spacing, str)
            grid = _Grid(spacing, is_learned, self.margin, self.margin_pixels)
            done = {
                row: x.with_summary(known[row]) if isinstance(x, LazyImage) else x
                for row, x in images.items()
            }
            done |= self.map_column(partial(_resampled, grid), name, to_resample, grid.reach)
            frame[name] = as_column([done.get(row) for row in range(len(frame))])[:, 0]
        is_frame = isinstance(X, pd.DataFrame) or frame.shape[1] > 1
        return frame if is_frame else frame.to_numpy(copy=True)


class _Grid(NamedTuple):
    """The spacing that a column's images get, and how much around their ROIs."""

    spacing: settling.Sizes
    is_learned: bool
    margin: float | None
    margin_pixels: float

    def of(self, image: Image) -> tuple[settling.Sizes, float | None]:
        """Return an image's new spacing, and the margin in mm."""
        old = image.spacing or ()
        sizes = settling.target_spacing(old, image.slice_axis, self.spacing, self.is_learned)
        if self.margin is None:
            return sizes, None
        return sizes, max(self.margin, self.margin_pixels * max(self.spacing))

    def reach(self, image: Image) -> ArrayLike:
        """Return how many of an image's pixels beyond its ROI the new ones draw on."""
        sizes, margin = self.of(image)
        is_known = margin is not None and len(sizes) == len(image.spacing or ())
        return resampling_reach(image, sizes, margin or 0) if is_known else np.inf


def _resampled(grid: _Grid, image: Image) -> Image:
    sizes, margin = grid.of(image)
    image = image if image.is_colour else image.in_grey()  # faint colours have had their turn
    return Resampler(sizes, margin=margin).fit([image]).transform_one(image)


def _in_colour(image: Image, white: float | None) -> Image:
    make = partial(with_usual_white, image, white)
    return MadeImage(make, image.name) if isinstance(image, LazyImage) else make()
