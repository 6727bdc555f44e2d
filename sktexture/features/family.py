"""What a family of features declares, and the prepared ROI that it is computed from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from typing import NamedTuple

import numpy as np

from sktexture.base.extractor import ORIGINAL, Feature
from sktexture.features.catalogue import prefixes
from sktexture.image import Array
from sktexture.kernels.region import Region
from sktexture.kernels.texture.levels import Levels
from sktexture.kernels.texture.matrices import AGGREGATIONS, Texture

# A family's features in the catalogue's order, or by tag without the prefix.
Values = Array | Sequence[float] | dict[str, float]
MATRIX_SYMBOLS = (
    "$p_{{ij}}$ is the share of the $M$ {things} that have level $i$ and {size} $j$, with "
    r"marginals $p_i$ and $p_j$ and means $\mu_i$ and $\mu_j$. $N$ counts the pixels, once per "
    "merged direction."
)


class VolumeBins(NamedTuple):
    """The bins of the intensity-volume histogram: their number, or else their width and range."""

    levels: int | None
    width: float | None
    bounds: tuple[float, float] | None


@dataclass
class PreparedROI:
    """One ROI with an extractor's settings. What families share is computed once, if needed."""

    region: Region
    quantise: Callable[[Region], Levels]
    aggregation: str
    volume_bins: VolumeBins

    @cached_property
    def ordered(self) -> Array:
        """The intensities, sorted."""
        return np.sort(self.region.values)

    @cached_property
    def levels(self) -> Levels:
        """The grey levels."""
        return self.quantise(self.region)

    @cached_property
    def texture(self) -> Texture:
        """The grey levels, laid out for the texture kernels."""
        return Texture(self.region, self.levels, AGGREGATIONS[self.aggregation])


class Family(NamedTuple):
    """A family of features. The catalogue lists the features themselves."""

    name: str  # `families` takes this as well as the prefix
    title: str
    symbols: str  # what the catalogue's formulas mean, for the manual
    compute: Callable[[PreparedROI], Values]
    is_texture: bool = False  # its columns end in the aggregation's scope, such as "_3D"
    has_directions: bool = False  # and then in "_avg" or "_comb"
    in_millimetres: bool = False  # it needs a volume with a spacing
    why_undefined: str = "the ROI is too small or flat"
    is_of_outline: Callable[[str], bool] = lambda tag: False

    def feature(self, tag: str) -> Feature:
        """Describe one of the family's features."""
        return Feature(self.title, ORIGINAL, self.is_of_outline(tag))


@cache
def all_families() -> dict[str, Family]:
    """Return each family of the catalogue by its prefix, from the module of that name."""
    return {p: import_module(f"sktexture.features.families.{p}").FAMILY for p in prefixes()}
