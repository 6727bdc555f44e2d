"""Every IBSI feature: its tag, identifier, name and formula, and its name in PyRadiomics."""

import csv
from functools import cache
from importlib.resources import files

import pandas as pd


@cache
def _rows() -> list[dict[str, str]]:
    text = (files("sktexture.features") / "catalogue.tsv").read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines(), delimiter="\t", restval=""))


@cache
def prefixes() -> tuple[str, ...]:
    """Return the families' prefixes, in the order of their columns."""
    return tuple(dict.fromkeys(row["tag"].partition("_")[0] for row in _rows()))


@cache
def tags(family: str) -> tuple[str, ...]:
    """Return a family's tags, in the order in which they are computed."""
    return tuple(row["tag"] for row in _rows() if row["tag"].startswith(f"{family}_"))


@cache
def own_names(family: str) -> tuple[str, ...]:
    """Return what `GLCMExtractor` or `HistogramStats` calls each of a family's features."""
    return tuple(row["sktexture"] for row in _rows() if row["tag"] in tags(family))


def ibsi_features() -> pd.DataFrame:
    """List the features of the Image Biomarker Standardisation Initiative (IBSI).

    Returns
    -------
    DataFrame
        By tag: the IBSI ``identifier``, the ``name``, the ``formula`` in LaTeX, the name in
        ``pyradiomics`` where it has the same definition, and, under ``sktexture``, the name in
        `GLCMExtractor` or `HistogramStats`.

    See Also
    --------
    IBSIExtractor : Computes them.

    References
    ----------
    Zwanenburg et al., The Image Biomarker Standardization Initiative, Radiology 295 (2020) 328.

    Examples
    --------
    >>> ibsi_features().loc["cm_contrast", ["identifier", "pyradiomics"]].tolist()
    ['ACUI', 'glcm_Contrast']
    """
    return pd.DataFrame(_rows()).set_index("tag")
