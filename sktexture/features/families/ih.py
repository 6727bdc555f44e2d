"""IBSI's intensity histogram features."""

from sktexture.features.family import Family
from sktexture.kernels.texture.intensity import WHY_UNDEFINED, histogram_statistics, level_counts

FAMILY = Family(
    name="histogram",
    title="Intensity histogram",
    symbols=(
        "Here $x$ is the grey level. Level $i$ has count $n_i$, share $p_i$ and gradient $g_i "
        "= (n_{i+1} - n_{i-1}) / 2$, one-sided at the ends."
    ),
    compute=lambda roi: histogram_statistics(level_counts(*roi.levels[:2])),
    why_undefined=WHY_UNDEFINED,
)
