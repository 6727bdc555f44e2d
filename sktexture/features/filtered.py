"""One extractor on several filtered images."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY
from functools import partial, reduce
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from sktexture.base.declaring import declare, learned
from sktexture.base.extractor import ORIGINAL, Extractor
from sktexture.base.image_step import ImageStep
from sktexture.base.wrappers import stages
from sktexture.execution.parallel import map_images
from sktexture.features.catalogue_extractor import CatalogueExtractor
from sktexture.features.histogram import HistogramStats
from sktexture.filters.base import VOTERS, ImageFilter, without_unit
from sktexture.filters.gaussian import LoGFilter
from sktexture.filters.wavelets import WaveletFilter
from sktexture.image import Array, Box, Image, LazyImage
from sktexture.image.lazy import MadeImage
from sktexture.image.parts import GAP_REACH, box_near_roi

_DEFAULT_SIGMAS = (1, 2, 4)
_KEPT_BYTES = 2**29  # of crops, while fitting. Cases beyond that are read again if needed.
Chain = list[ImageStep]


@declare(keeps_to_reach=True)
class FilteredFeatures(Extractor):
    """Compute one extractor's features on an image and on several filtered versions of it.

    Each case is read once, and only the ROI and what the filters reach is filtered. The filters
    do read pixels outside the ROI. Each version gets its own fitted copy of the extractor, and its
    name starts those of its columns, as in ``log_2_hist_mean``.

    Parameters
    ----------
    filters : list of filters or of (name, filter), optional
        By default `LoGFilter` at sigma 1, 2 and 4. A filter is any `ImageStep`, or a `Pipeline` of
        them. `set_params` reaches it by its name, as in ``fine__sigma``, or else by its place, as
        in ``filter0__sigma``.
    extractor : Extractor or list of Extractor, optional
        By default `HistogramStats`. Responses have no unit, so prefer `levels` to `bin_width`.
    original : bool, default=True
        Include the unfiltered image, under the name "original".
    %(running)s

    Attributes
    ----------
    filters_ : dict of list of ImageStep
        The fitted steps that make each version, by its name.
    extractors_ : dict of list of Extractor
        The fitted extractors of each version.

    See Also
    --------
    LoGFilter, GradientFilter, WaveletFilter, SimoncelliFilter, GaborFilter, LawsFilter, MeanFilter

    Examples
    --------
    >>> step = FilteredFeatures([LoGFilter(2)], HistogramStats("std")).fit([np.eye(20)])
    >>> step.get_feature_names_out().tolist()
    ['original_hist_std', 'log_2_hist_std']
    """

    filters: Any = None
    extractor: Any = None
    _: KW_ONLY
    original: bool = True
    filters_: dict[str, Chain] = learned()
    extractors_: dict[str, list[Extractor]] = learned()

    is_costly = True

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters, with those of each filter if `deep`."""
        params = super().get_params(deep)
        for place, (name, step) in enumerate(self._items() if deep else ()):
            if hasattr(step, "get_params"):
                params[key := name or f"filter{place}"] = step
                params |= {f"{key}__{inner}": value for inner, value in step.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters. The name of a filter replaces it."""
        self.filters = params.pop("filters", self.filters)
        self.extractor = params.pop("extractor", self.extractor)
        items = {name or f"filter{k}": (name, step) for k, (name, step) in enumerate(self._items())}
        if any(key.partition("__")[0] in items for key in params):
            chosen = [(name, params.pop(key, step)) for key, (name, step) in items.items()]
            self.filters = [(name, step) if name else step for name, step in chosen]
        if self.extractor is None and any(key.startswith("extractor__") for key in params):
            self.extractor = self._parts()[0]
        return super().set_params(**params)

    def check_params(self) -> None:
        steps = [step for _, item in self._items() for step in stages(item)]
        if not all(isinstance(step, ImageStep) for step in steps) or not (steps or self.original):
            raise ValueError(
                f"filters must be a list of image steps such as LoGFilter, not {self.filters!r}."
            )
        if not self._parts() or not all(isinstance(part, Extractor) for part in self._parts()):
            raise ValueError(
                f"extractor must be an Extractor or a list of them, not {self.extractor!r}. "
                "Wrap a function in FunctionExtractor."
            )
        for part in (*steps, *self._parts()):
            clone(part).check_params()

    def reach(self, image: Image) -> Array:
        chains = [stages(item) for _, item in self._items()]
        of_chains = [sum(np.asarray(step.reach(image)) for step in chain) for chain in chains]
        return _farthest(of_chains) + _farthest([part.reach(image) for part in self._parts()])

    def _learn_kind(self, images: list[Image]) -> None:
        """Leave that to `learn`, which reads each image once."""

    def learn(self, images: list[Image]) -> None:
        crops = _Crops(self)
        cases: list[Image] = [
            MadeImage(partial(crops.of, image), image.name)
            if isinstance(image, LazyImage)
            else image
            for image in images
        ]
        super()._learn_kind(cases)
        self.filters_ = {}
        self.extractors_ = {}
        shared = [_fitted_for_all(part, cases) for part in self._parts()]
        for name, chain in self._chains(cases).items():
            fitted: Chain = []
            for step in chain:
                fitted = [*fitted, clone(step).fit(_versions(cases, fitted, None))]
            versions = _versions(cases, fitted, self._parts())
            self.filters_[name] = fitted
            only_filters = all(isinstance(step, ImageFilter) for step in fitted)
            self.extractors_[name] = [
                common if common is not None and only_filters else clone(part).fit(versions)
                for part, common in zip(self._parts(), shared, strict=True)
            ]

    def feature_names(self) -> list[str]:
        return [
            f"{version}_{name}"
            for version, parts in self.extractors_.items()
            for part in parts
            for name in part.feature_names()
        ]

    def feature_info(self) -> pd.DataFrame:
        check_is_fitted(self)
        tables = []
        for version, parts in self.extractors_.items():
            table = pd.concat([part.feature_info() for part in parts])
            if self.filters_[version]:
                inner = ("_" + table["filter"].astype(str)).mask(table["filter"] == ORIGINAL, "")
                table = table.assign(filter=version + inner.fillna(""))
            tables.append(table.add_prefix(f"{version}_", axis=0))
        return pd.concat(tables)

    def extract(self, image: Image) -> Array:
        parts = list(self.extractors_.values())
        versions = _filtered(image, list(self.filters_.values()), parts[0])
        return np.concatenate(
            [
                part.transform_one(version)
                for version, extractors in zip(versions, parts, strict=True)
                for part in extractors
            ]
        )

    def _items(self) -> list[tuple[str | None, Any]]:
        if self.filters is None:
            return [(None, LoGFilter(sigma)) for sigma in _DEFAULT_SIGMAS]
        listed = self.filters if isinstance(self.filters, list | tuple) else [self.filters]
        return [
            item if isinstance(item, tuple) and len(item) == 2 else (None, item) for item in listed
        ]

    def _parts(self) -> list[Any]:
        if self.extractor is None:
            return [HistogramStats()]
        return self.extractor if isinstance(self.extractor, list) else [self.extractor]

    def _chains(self, cases: list[Image]) -> dict[str, Chain]:
        chains: dict[str, Chain] = {ORIGINAL: []} if self.original else {}
        for place, (name, item) in enumerate(self._items()):
            chain = stages(item)
            found = {name or _label(chain): chain}
            if chain and isinstance(last := chain[-1], WaveletFilter) and last.band == "all":
                ndim = int(np.median(map_images(_ndim, cases[:VOTERS])))
                bands = {band.band: [*chain[:-1], band] for band in last.each_band(ndim)}
                found = {
                    f"{name}_{b}" if name else _label(steps): steps for b, steps in bands.items()
                }
            for label, steps in found.items():
                chains[f"{label}_filter{place}" if label in chains else label] = steps
        return chains


class _Crops:
    """Keeps what the filters need of each case on disk, so that `fit` reads it once."""

    def __init__(self, step: FilteredFeatures) -> None:
        self.step, self.room = clone(step), _KEPT_BYTES
        self.kept: dict[int, Image] = {}

    def of(self, case: Image) -> Image:
        if id(case) in self.kept:
            return self.kept[id(case)]
        image = case.load()
        crop = image.crop(box_near_roi(image, GAP_REACH * self.step.reach(image)))
        if crop.pixels.nbytes <= self.room:
            self.kept[id(case)] = crop
            self.room -= crop.pixels.nbytes
        return crop

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"kept": {}, "room": 0}  # an id means nothing in another process


def _fitted_for_all(part: Extractor, cases: list[Image]) -> Extractor | None:
    """Fit an extractor once, if it learns only what no filter changes, such as the dimensions."""
    if not isinstance(part, CatalogueExtractor) or not np.array_equal(part.intensity_range, "roi"):
        return None
    fitted = clone(part).fit(cases)
    return None if "ivh" in fitted.families_ else fitted


def _label(chain: Chain) -> str:
    return "_".join(
        step.label() if isinstance(step, ImageFilter) else type(step).__name__.lower()
        for step in chain
    )


def _ndim(image: Image) -> int:
    return image.load().pixels.ndim


def _farthest(reaches: Sequence[Any]) -> Array:
    return reduce(np.maximum, reaches, np.zeros(()))


def _versions(cases: list[Image], chain: Chain, parts: list[Extractor] | None) -> list[Image]:
    """Return the cases after a chain: for the extractors `parts`, or else for another step."""
    if not chain:
        return cases
    return [MadeImage(partial(_version, case, chain, parts), case.name) for case in cases]


def _version(case: Image, chain: Chain, parts: list[Extractor] | None) -> Image:
    if parts is None:
        return reduce(lambda image, step: step.transform_one(image), chain, case.load())
    return next(_filtered(case.load(), [chain], parts))


def _filtered(image: Image, chains: list[Chain], parts: list[Extractor]) -> Iterator[Image]:
    """Yield each chain's result, as far around the ROI as the extractors draw."""
    reach = _farthest([part.reach(image) for part in parts])
    box: Box = box_near_roi(image, reach)
    blank = without_unit(image, box)
    for chain in chains:
        if not chain:
            yield image
        elif len(chain) == 1 and isinstance(chain[0], ImageFilter):
            yield blank.replace(pixels=chain[0].response(image, box))
        else:
            needed = reach + GAP_REACH * sum(np.asarray(step.reach(image)) for step in chain)
            part = image.crop(box_near_roi(image, needed))
            yield reduce(lambda version, step: step.transform_one(version), chain, part)
