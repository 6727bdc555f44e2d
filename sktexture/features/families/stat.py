"""IBSI's statistics features."""

from sktexture.features.family import Family
from sktexture.features.titles import FIRST_ORDER
from sktexture.kernels.texture.intensity import WHY_UNDEFINED, order_statistics

FAMILY = Family(
    name="statistics",
    title=FIRST_ORDER,
    symbols="Of the $N$ intensities $x$, with linearly interpolated percentiles $P$.",
    compute=lambda roi: order_statistics(roi.ordered),
    why_undefined=WHY_UNDEFINED,
)
