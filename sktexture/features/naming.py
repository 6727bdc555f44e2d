"""Telling from a column's name which family of features it is of, and of which filtered image."""

from functools import cache

from sktexture.base.inputs import CLINICAL_PREFIX
from sktexture.features.family import all_families

_FAMILIES = {
    "size": "Size",
    "shape": "Shape",
    "hist": "Statistics",
    "glcm": "Co-occurrence",
    "lbp": "Local binary patterns",
    "direction": "Direction",
    "edge": "Edge",
}


@cache
def _titles() -> dict[str, str]:
    return _FAMILIES | {prefix: family.title for prefix, family in all_families().items()}


def _split(name: str) -> tuple[str | None, str]:
    if name.startswith(CLINICAL_PREFIX) or f"__{CLINICAL_PREFIX}" in name:
        return None, "Clinical"
    words = name.rpartition("__")[2].split("_")
    for place, word in enumerate(words[:-1]):
        if word in _titles():
            return "_".join(words[:place]) or "original", _titles()[word]
    return None, "Wavelet energy" if words[0] == "wavelet" else "Other"


def feature_family(name: str) -> str:
    """Return the family of a feature, in words, from the name of its column.

    Parameters
    ----------
    name : str
        As an extractor or `CaseFeatures` gives it. One that is not known is of the family "Other".

    Returns
    -------
    str

    See Also
    --------
    feature_filter : The image that it was computed on.

    Examples
    --------
    >>> [feature_family(name) for name in ("t1__log_2_glcm_asm_d1_a0", "clinical__age")]
    ['Co-occurrence', 'Clinical']
    """
    return _split(name)[1]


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
    return _split(name)[0]
