"""Keeping the features that do not hang on where exactly the outline was drawn."""

from dataclasses import KW_ONLY
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from sktexture.base.declaring import declare, learned
from sktexture.base.extractor import Extractor
from sktexture.base.parameters import check_count, check_positive
from sktexture.exceptions import SelectionWarning, SktextureError, hold_notes
from sktexture.execution.recording import warn
from sktexture.features.agreement import icc
from sktexture.features.ibsi import IBSIExtractor
from sktexture.image import Array, Image
from sktexture.preprocessing.outlines import redrawn

_FEWEST_CASES = 5
_ODD_SHARE = 0.02


@declare(keeps_to_reach=True)
class StableFeatures(Extractor):
    r"""Keep those of an extractor's features that survive perturbations of the mask.

    `fit` redraws each training outline several times, as other readers might, and keeps the
    features whose `icc` over the given and the redrawn masks reaches `min_icc`. It uses no labels.
    New cases are measured in their own masks only.

    A redrawn outline is moved out or in by a smooth random distance, with the standard deviation
    :math:`\max(s r, p / 2)`. Here :math:`s` is `shift`, :math:`r` the radius of the largest ball in
    the ROI, and :math:`p` the smallest side of a pixel. The draws depend on the seed and on the
    ROI's content, not on the case's place in the batch. So that a few extreme cases cannot make a
    feature look stable, the outer 2% of its readings on each side are clipped.

    Constant features are dropped. Cases without a mask take no part, and with fewer than five
    others all features are kept. If none is stable, the most stable one is kept. Both give a
    `SelectionWarning`.

    Parameters
    ----------
    extractor : Extractor, optional
        By default `IBSIExtractor`.
    min_icc : float, default=0.75
        0.75 is commonly called good agreement, and 0.9 excellent.
    n_perturbations : int, default=4
        The number of redrawn outlines per case. Each costs one more extraction in `fit`.
    shift : float, default=0.15
        How far outlines move, as a share of the ROI's radius.
    random_state : int, default=0
    %(running)s

    Attributes
    ----------
    extractor_ : Extractor
        The fitted extractor.
    icc_ : array of shape (n_features,)
        For each of its features; NaN for one that could not be judged.
    support_ : boolean array of shape (n_features,)
        Which of them are kept.

    See Also
    --------
    icc : The same figure for the masks of real readers.

    References
    ----------
    Zwanenburg et al., Assessing robustness of radiomic features by image perturbation, Scientific
    Reports 9 (2019) 614.

    Examples
    --------
    >>> from sktexture import HistogramStats
    >>> rng, mask = np.random.default_rng(0), np.pad(np.ones((8, 8), bool), 4)
    >>> scans = [Image(rng.normal(10 * k, 1, mask.shape), mask) for k in range(20)]
    >>> stable = StableFeatures(HistogramStats(["mean", "skewness"]), min_icc=0.9).fit(scans)
    >>> stable.get_feature_names_out().tolist()
    ['hist_mean']
    """

    extractor: Extractor | None = None
    min_icc: float = 0.75
    _: KW_ONLY
    n_perturbations: int = 4
    shift: float = 0.15
    random_state: int = 0
    extractor_: Extractor = learned()
    icc_: Array = learned()
    support_: Array = learned()

    is_costly = True

    def check_params(self) -> None:
        if not isinstance(self._given(), Extractor):
            raise ValueError(
                f"extractor must be an Extractor, not {self.extractor!r}. "
                "Wrap a function in FunctionExtractor."
            )
        if not (isinstance(self.min_icc, Real) and -1 <= float(self.min_icc) <= 1):
            raise ValueError(f"min_icc must be a number from -1 to 1, not {self.min_icc!r}.")
        check_count(self.n_perturbations, "n_perturbations")
        check_positive(self.shift, "shift")
        if self.random_state is not None:
            check_count(self.random_state, "random_state", 0)

    def _given(self) -> Extractor:
        return IBSIExtractor() if self.extractor is None else self.extractor

    def _learn_kind(self, images: list[Image]) -> None:
        """Leave that to the extractor within."""

    def learn(self, images: list[Image]) -> None:
        self.extractor_ = extractor = self._fit_part(self._given(), images)
        self.colour_ = extractor.colour_
        # No method of this step, so that every fold and every min_icc shares the cache.
        settings = (self.n_perturbations, self.shift, self.random_state or 0)
        found = self.map(partial(_readings, extractor, *settings), images)
        outlined = [rows for rows in found if len(rows)]
        self.icc_ = np.full(len(extractor.feature_names()), np.nan)
        if len(outlined) >= _FEWEST_CASES:
            self.icc_ = icc(_clipped(np.array(outlined)))
        self.support_ = self._choose(len(outlined))

    def _choose(self, n_outlined: int) -> Array:
        if (stable := self.icc_ >= self.min_icc).any():
            return stable
        if np.isnan(self.icc_).all():
            stable[:] = True
            topic = (
                f"Stability cannot be judged, so all features are kept. It takes {_FEWEST_CASES} "
                "cases with a mask, and features that vary."
            )
            detail = f"Cases with a mask: {n_outlined}."
        else:
            stable[np.nanargmax(self.icc_)] = True
            topic = f"No feature reaches an ICC of {self.min_icc:g}, so only the best is kept."
            detail = f"Its ICC is {np.nanmax(self.icc_):.2f}."
        warn(SelectionWarning.of(topic, detail), stacklevel=4)
        return stable

    def cache_key(self) -> dict[str, Any]:
        if not hasattr(self, "support_"):
            return super().cache_key()
        return {"extractor_": self.extractor_, "support_": self.support_.tolist()}

    def feature_names(self) -> list[str]:
        names = self.extractor_.feature_names()
        return [name for name, is_kept in zip(names, self.support_, strict=True) if is_kept]

    def feature_info(self) -> pd.DataFrame:
        check_is_fitted(self)
        return self.extractor_.feature_info()[self.support_]

    def reach(self, image: Image) -> ArrayLike:
        return np.inf  # how far a redrawn outline goes depends on the size of each ROI

    def extract(self, image: Image) -> Array:
        return self.extractor_.transform_one(image)[self.support_]

    def transform(self, X: Any) -> Array:
        """Compute the stable features of each image.

        Parameters
        ----------
        X : sequence of Image, array or path
            The images.

        Returns
        -------
        float64 array of shape (n_images, n_stable_features)
        """
        images = self._read_fitted(X).images
        # Whole rows are cached, since folds keep different features.
        return np.array(self.map(self.extractor_.transform_one, images))[:, self.support_]


def _readings(extractor: Extractor, count: int, shift: float, seed: int, image: Image) -> Array:
    """Return a row for the given mask and for each redrawn one, or no row without an outline."""
    rows: list[Array] = []
    with hold_notes():  # transform tells of the given mask, and the others are not the user's
        for other in redrawn(image, count, shift, seed):
            rows = rows or [extractor.transform_one(image)]
            try:
                rows.append(extractor.transform_one(other))
            except SktextureError:  # such as an ROI that has become too small
                rows.append(np.full_like(rows[0], np.nan))
    return np.array(rows)


def _clipped(readings: Array) -> Array:
    """Clip each feature to the central range of its readings."""
    for feature in np.moveaxis(readings, 2, 0):
        if (finite := np.isfinite(feature)).any():
            ends = np.quantile(feature[finite], [_ODD_SHARE, 1 - _ODD_SHARE])
            np.clip(feature, *ends, out=feature, where=finite)
    return readings
