"""Regions of like intensity and texture within a lesion, and how they are arranged."""

import itertools
from collections.abc import Iterator
from dataclasses import KW_ONLY
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import ndimage, special
from sklearn.cluster import KMeans
from sklearn.utils.validation import check_is_fitted

from sktexture.base.case_transformer import CaseTransformer
from sktexture.base.declaring import declare, learned
from sktexture.base.extractor import ORIGINAL, Feature, feature_table
from sktexture.base.inputs import CaseFrame, as_image, is_missing
from sktexture.base.parameters import check_count, check_option, check_positive
from sktexture.exceptions import ImageError, StudyError, StudyWarning
from sktexture.execution.recording import silenced, warn
from sktexture.features.titles import HABITATS
from sktexture.image import Array, Image
from sktexture.kernels.region import Region
from sktexture.kernels.texture.surroundings import Surroundings, surroundings_of

MEASURES = ("intensity", "variation", "roughness")
_MOST_CASES, _MOST_PIXELS, _CASES_AT_ONCE = 200, 20_000, 16
_FLOOR = 0.05  # of the scale, so that a flat place has a logarithm
_OF_TEXTURE = 2.0  # what a factor of e in texture counts, against an SD in intensity

_Case = dict[Any, Surroundings]


@declare()
class HabitatExtractor(CaseTransformer):
    r"""Divide each ROI into habitats, and measure their shares and arrangement.

    Around each pixel, in a Gaussian window within the ROI, the mean :math:`m`, the standard
    deviation :math:`v` and the root mean square step to a neighbour :math:`r` give the point
    :math:`(m / s, 2 \ln(v / s + 0.05), 2 \ln(r / s + 0.05))`. `fit` clusters at most 20,000 such
    points of at most 200 training cases by k-means. A pixel then belongs to the nearest centre.
    Habitats are numbered from 1, along the measure in which their centres differ most.

    For each habitat, a case gets its ``share`` of the ROI, its mean ``intensity``, its number of
    ``pieces``, the share of it in the ``largest`` piece, and its share of the ROI's ``margin``. For
    each two it gets their ``border``, as a share of all neighbour pairs. ``diversity`` is the
    entropy of the shares. An absent habitat has the ROI's mean intensity, and 0 for the rest.

    In a frame of several images per case, those that lie on the first one's grid define the
    habitats together, within the first one's ROI.

    Parameters
    ----------
    n_habitats : int, default=3
    sigma : float, default=2.0
        The window's width in pixels. It stays within the slice if those are 1.5 pixels thick.
    scale : "auto", "roi" or "cohort", default="auto"
        With "roi", :math:`s` is each ROI's own standard deviation, and :math:`m` is counted from
        its mean. With "cohort", :math:`s` is the training ROIs' mean one, so that a habitat is of
        one intensity in all cases. "auto" takes that for Hounsfield units and PET.
    random_state : int, default=0
    %(running)s

    Attributes
    ----------
    centres_ : array of shape (n_habitats, 3 * n_images)
    scales_ : dict
        For each image in use, :math:`s`, or None if it is each ROI's own.

    See Also
    --------
    feature_maps, plot_map
    CaseFeatures : Takes it among its extractors.

    References
    ----------
    Wu et al., Intratumoral spatial heterogeneity at perfusion MR imaging predicts recurrence-free
    survival in locally advanced breast cancer, Radiology 288 (2018) 26.

    Examples
    --------
    >>> image = Image(np.repeat([[0] * 30 + [9] * 10], 8, axis=0))
    >>> extractor = HabitatExtractor(2, sigma=0.3).fit([image])
    >>> np.unique(extractor.habitats(image).pixels).tolist()
    [1, 2]
    """

    n_habitats: int = 3
    _: KW_ONLY
    sigma: float = 2.0
    scale: str = "auto"
    random_state: int | None = 0
    centres_: Array = learned()
    scales_: dict[Any, float | None] = learned()

    def check_params(self) -> None:
        check_count(self.n_habitats, "n_habitats", 2, 20)
        check_positive(self.sigma, "sigma")
        check_option(self.scale, "scale", ("auto", "roi", "cohort"))

    def learn_cases(self, cases: CaseFrame) -> None:
        rng = np.random.default_rng(self.random_state)
        rows = np.sort(rng.permutation(len(cases.frame))[:_MOST_CASES])
        samples: dict[Any, list[Array]] = {name: [] for name in cases.images}
        calibrated: dict[Any, list[bool]] = {name: [] for name in cases.images}
        # All cases share these, so that their order changes nothing.
        places = rng.random(_MOST_PIXELS // len(rows))
        for case in filter(None, self._each_case(cases, list(cases.images), rows)):
            lead = next(iter(case.values()))
            drawn = (places * lead.values.size).astype(int)
            for name, of_image in samples.items():
                of_image.append(_on_lead(case.get(name), lead)[:, drawn])
                calibrated[name] += [case[name].is_calibrated] if name in case else []
        pooled = {name: np.hstack(of_image) for name, of_image in samples.items()}
        used = [name for name, found in pooled.items() if np.isfinite(found[0]).mean() > 0.5]
        used = used or list(pooled)[:1]
        if left_out := [name for name in pooled if name not in used]:
            warn(
                StudyWarning.of(
                    f"The habitats leave out {left_out}, mostly missing or on another grid."
                )
            )
        self.scales_ = {name: self._scale(pooled[name], calibrated[name]) for name in used}
        points = np.vstack([self._points(name, pooled[name]) for name in used]).T
        points = points[np.isfinite(points).all(axis=1)]
        points = points[np.lexsort(points.T)]
        if len(points) < self.n_habitats:
            raise StudyError("Too few cases have all their images on one grid to learn habitats.")
        with silenced():  # of equal points, which leave a habitat empty
            centres = (
                KMeans(self.n_habitats, n_init=4, random_state=self.random_state)
                .fit(points)
                .cluster_centers_
            )
        self.centres_ = centres[np.argsort(centres[:, centres.var(axis=0).argmax()], kind="stable")]

    def transform(self, X: Any) -> Array:
        """Compute the features of each case. One without any of the images gets NaN."""
        cases, width = self._read_new(X), len(self.feature_names())
        found = self._each_case(cases, list(self.scales_), np.arange(len(cases.frame)))
        return np.array([self._row(case) if case else np.full(width, np.nan) for case in found])

    def habitats(self, image: Any) -> Image:
        """Return one case's habitats, numbered from 1, with 0 outside the ROI.

        Parameters
        ----------
        image : Image, array or path, or a row of a frame of several

        Returns
        -------
        Image
        """
        check_is_fitted(self)
        if isinstance(image, pd.DataFrame):
            ((_, image),) = image.iterrows()
        given = image if isinstance(image, pd.Series | dict) else {next(iter(self.scales_)): image}
        images = {
            name: as_image(given[name]).load()
            for name in self.scales_
            if not is_missing(given.get(name))
        }
        if not images:
            raise ImageError(f"The case has none of the images {list(self.scales_)}. Give one.")
        case = {name: _surroundings(self.sigma, one) for name, one in images.items()}
        first = next(iter(images.values()))
        pixels = np.zeros(first.pixels.shape, np.uint8)
        pixels[first.roi_box] = self._labels(case)
        return first.blank().replace(pixels=pixels, mask=pixels > 0)

    def describe(self) -> pd.DataFrame:
        """Return each habitat's centre: its local mean, standard deviation and step, per image.

        They are in the image's unit, or else in each ROI's standard deviations from its mean.
        """
        check_is_fitted(self)
        columns: dict[str, Array] = {}
        for (name, scale), centres in zip(
            self.scales_.items(), np.hsplit(self.centres_, len(self.scales_)), strict=True
        ):
            found = np.c_[centres[:, 0], np.exp(centres[:, 1:] / _OF_TEXTURE) - _FLOOR] * (
                scale or 1
            )
            columns |= {self._of(name, measure): found[:, k] for k, measure in enumerate(MEASURES)}
        return pd.DataFrame(columns, pd.RangeIndex(1, self.n_habitats + 1, name="habitat"))

    def feature_names(self) -> list[str]:
        """Return the names of the columns."""
        numbers = range(1, len(self.centres_) + 1)
        own = [
            "share",
            *(self._of(name, "intensity") for name in self.scales_),
            "pieces",
            "largest",
            "margin",
        ]
        return [
            *(f"habitat_{k}_{what}" for what in own for k in numbers),
            *(f"habitat_{a}_{b}_border" for a, b in itertools.combinations(numbers, 2)),
            "habitat_diversity",
        ]

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the names of the columns."""
        self._checked_input_names(input_features)
        return np.array(self.feature_names(), dtype=object)

    def feature_info(self) -> pd.DataFrame:
        """Say what each column measures, as `Extractor.feature_info` does."""
        check_is_fitted(self)
        return feature_table(dict.fromkeys(self.feature_names(), Feature(HABITATS, ORIGINAL)))

    def reach(self, image: Image) -> int:
        """Return how many pixels beyond the ROI it reads, which is none."""
        return 0

    def _of(self, name: Any, what: str) -> str:
        return what if len(self.scales_) == 1 else f"{what}_{name}"

    def _each_case(self, cases: CaseFrame, names: list[Any], rows: Array) -> Iterator[_Case]:
        """Yield the cases a few at a time. What is measured here is the same in every fold."""
        measure = partial(_surroundings, self.sigma)
        for start in range(0, len(rows), _CASES_AT_ONCE):
            some = rows[start : start + _CASES_AT_ONCE].tolist()
            images = {
                name: {k: cases.images[name][k] for k in some if k in cases.images[name]}
                for name in names
            }
            found = {name: self.map_column(measure, name, images[name]) for name in names}
            yield from ({name: found[name][k] for name in names if k in found[name]} for k in some)

    def _scale(self, sample: Array, calibrated: list[bool]) -> float | None:
        if self.scale == "roi" or (self.scale == "auto" and np.mean(calibrated) <= 0.5):
            return None
        return float(np.nanmean(np.sort(sample[4]))) or 1.0

    def _points(self, name: Any, rows: Array) -> Array:
        """Turn the rows of `_on_lead` into the three that are clustered."""
        shared = self.scales_[name]
        middle, scale = (0, shared) if shared else (rows[3], np.where(rows[4] == 0, 1, rows[4]))
        return np.vstack(
            [(rows[0] - middle) / scale, _OF_TEXTURE * np.log(rows[1:3] / scale + _FLOOR)]
        )

    def _labels(self, case: _Case) -> Array:
        lead = next(iter(case.values()))
        points = np.vstack(
            [self._points(name, _on_lead(case.get(name), lead)) for name in self.scales_]
        )
        is_known = np.isfinite(points)
        distances = self.centres_**2 @ is_known - 2 * self.centres_ @ np.where(is_known, points, 0)
        labels = np.zeros(lead.inside.shape, np.uint8)
        labels[lead.inside] = distances.argmin(axis=0) + 1
        return labels

    def _row(self, case: _Case) -> Array:
        labels, lead, side = self._labels(case), next(iter(case.values())), len(self.centres_) + 1
        of_pixels, intensities = labels[lead.inside], []
        counts = np.bincount(of_pixels, minlength=side)[1:]
        for name in self.scales_:
            values = _on_lead(case.get(name), lead)[5]
            known = np.isfinite(values)
            sums, sizes = (
                np.bincount(of_pixels[known], w, side)[1:] for w in (values[known], None)
            )
            whole = sums.sum() / known.sum() if known.any() else np.nan
            intensities.append(np.where(sizes, sums / sizes.clip(1), whole))
        pieces = [
            np.bincount(ndimage.label(labels == k, np.ones((3,) * labels.ndim))[0].ravel())[1:]
            for k in range(1, side)
        ]
        touching = _touching(labels, lead.linked, side)
        shares, inner = counts / counts.sum(), touching[1:, 1:]
        return np.r_[
            shares,
            *intensities,
            [len(sizes) for sizes in pieces],
            np.array([sizes.max(initial=0) for sizes in pieces]) / counts.clip(1),
            touching[0, 1:] / touching[0, 1:].sum(),
            inner[np.triu_indices(side - 1, 1)] / max(inner.sum() / 2, 1),
            special.entr(shares).sum() / np.log(2),
        ]


def _surroundings(sigma: float, image: Image) -> Surroundings:
    return surroundings_of(Region(image), sigma)


def _on_lead(found: Surroundings | None, lead: Surroundings) -> Array:
    """Return at the lead's pixels the three measures, the ROI's mean and SD, and the values."""
    if found is None or found.grid != lead.grid:
        return np.full((6, lead.values.size), np.nan)
    rows = np.empty((6, found.values.size))
    rows[:3], rows[5] = found.measures, found.values
    rows[3], rows[4] = rows[5].mean(), rows[5].std()
    if found.corner == lead.corner and np.array_equal(found.inside, lead.inside):
        return rows
    own, wanted = (
        np.ravel_multi_index((np.argwhere(one.inside) + one.corner).T, lead.grid[0])
        for one in (found, lead)
    )
    places = np.searchsorted(own, wanted).clip(max=len(own) - 1)
    return np.where(own[places] == wanted, rows[:, places], np.nan)


def _touching(labels: Array, axes: tuple[int, ...], side: int) -> Array:
    """Count the neighbours by their two labels, in both orders. Outside the ROI is 0."""
    padded, counts = np.pad(labels, 1).astype(np.int16), np.zeros(side * side, np.int64)
    for axis in axes:
        lines = padded.swapaxes(0, axis)
        counts += np.bincount((lines[:-1] * side + lines[1:]).ravel(), minlength=side * side)
    return counts.reshape(side, side) + counts.reshape(side, side).T
