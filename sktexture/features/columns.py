"""Which column of a kernel's result holds which IBSI feature."""

from functools import cache

from sktexture.features.catalogue import own_names, tags
from sktexture.kernels.texture.intensity import OF_HISTOGRAM
from sktexture.kernels.texture.pair_formulas import FEATURES


@cache
def column_of(tag: str) -> int:
    """Return a tag's column among the features of its family."""
    family, _, name = tag.partition("_")
    if family in ("stat", "ih"):
        return OF_HISTOGRAM.index(name)
    place = tags(family).index(tag)
    return FEATURES.index(own_names(family)[place]) if family == "cm" else place
