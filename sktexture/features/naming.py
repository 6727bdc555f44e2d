"""What a column measures: as its extractor says or, in a bare table, by its exact name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import pandas as pd

from sktexture.base.columns import is_named_clinical
from sktexture.base.extractor import ORIGINAL, Feature, feature_table
from sktexture.base.parameters import check_kind
from sktexture.base.wrappers import outermost
from sktexture.features.catalogue import own_names, tags
from sktexture.features.family import all_families
from sktexture.features.histogram import PAPER_FEATURES
from sktexture.features.titles import (
    CLINICAL,
    COOCCURRENCE,
    DIRECTION,
    EDGE,
    FIRST_ORDER,
    PATTERNS,
    SHAPE,
    SIZE,
    WAVELET_ENERGY,
)
from sktexture.kernels.shape import outline
from sktexture.kernels.texture import pair_formulas
from sktexture.kernels.texture.responses import STATISTICS


def describe_columns(model: Any, names: Iterable[Any]) -> pd.DataFrame:
    """Return `feature_info` for the columns of a table that a fitted model has made."""

    def is_fitted_extractor(part: Any) -> bool:
        return hasattr(type(part), "feature_info") and part.__sklearn_is_fitted__()

    declared = {
        name: Feature(*row)
        for part in outermost(model, is_fitted_extractor)
        for name, *row in part.feature_info()[list(Feature._fields)].itertuples()
    }

    def describe(name: str) -> Feature:
        found = (declared[tail] for _, tail in _tails(name, "__") if tail in declared)
        return next(found, None) or _looked_up(name)

    return feature_table({name: describe(str(name)) for name in names})


def _tails(name: str, mark: str) -> Iterator[tuple[str, str]]:
    """Yield each way to part a name into a head and a tail, the longest tail first."""
    words = name.split(mark)
    return ((mark.join(words[:k]), mark.join(words[k:])) for k in range(len(words)))


@cache
def _plain_names() -> dict[Feature, re.Pattern[str]]:
    """Return the names that the library's extractors give, with any of their settings."""
    names = defaultdict(list)
    for prefix, family in all_families().items():
        for tag in tags(prefix):
            names[family.feature(tag)].append(tag + "(_2D|_2_5D|_3D)?(_avg|_comb)?")
    statistics = (*PAPER_FEATURES, *STATISTICS, *own_names("stat"), *own_names("ih"))
    for title, pattern in {
        SIZE: "size_log",
        SHAPE: f"shape_({'|'.join(outline.FEATURES)})",
        FIRST_ORDER: f"hist_({'|'.join(statistics)})",
        COOCCURRENCE: rf"glcm_({'|'.join(pair_formulas.FEATURES)})(_d\d+(_a\d+)?|_[xyz])?",
        PATTERNS: r"lbp_(\d|mixed)_r[\d.]+",
        WAVELET_ENERGY: r"wavelet_(energy|mean|variance)_([HVDA]|[LH]{3})\d+",
        DIRECTION: "direction_(ratio|coherence)",
        EDGE: "edge_strength",
    }.items():
        names[Feature(title, ORIGINAL, title in (SIZE, SHAPE))].append(pattern)
    return {feature: re.compile("|".join(patterns)) for feature, patterns in names.items()}


def _looked_up(name: str) -> Feature:
    check_kind(name, "name", str, "a feature's name")
    if is_named_clinical(name):
        return Feature(CLINICAL)
    for head, tail in _tails(name.rpartition("__")[2], "_"):
        for feature, pattern in _plain_names().items():
            if pattern.fullmatch(tail):
                return feature._replace(filter=head or ORIGINAL)
    return Feature()


def feature_family(name: str) -> str:
    """Return the family of a feature, in words, from the name of its column.

    Parameters
    ----------
    name : str
        As an extractor or `CaseFeatures` gives it. Unless it ends in the very name of one of
        the library's features, it is of the family "Other".

    Returns
    -------
    str

    See Also
    --------
    feature_filter : The image that it was computed on.
    Extractor.feature_info : The same from a fitted extractor, your own included.

    Examples
    --------
    >>> [feature_family(name) for name in ("t1__log_2_glcm_asm_d1_a0", "clinical__age")]
    ['Co-occurrence', 'Clinical']
    """
    return _looked_up(name).family


def feature_filter(name: str) -> str | None:
    """Return the filtered image that a feature was computed on, from the name of its column.

    Parameters
    ----------
    name : str
        As an extractor or `CaseFeatures` gives it.

    Returns
    -------
    str or None
        "original" if there was no filter; None if the name does not tell.

    See Also
    --------
    feature_family : What was computed.

    Examples
    --------
    >>> [feature_filter(name) for name in ("log_2_hist_mean", "stat_mean", "clinical__age")]
    ['log_2', 'original', None]
    """
    return _looked_up(name).filter
