"""IBSI's co-occurrence features."""

import numpy as np

from sktexture.features.catalogue import tags
from sktexture.features.columns import column_of
from sktexture.features.family import Family
from sktexture.features.titles import COOCCURRENCE
from sktexture.kernels.texture.matrices import mean_of_defined

_COLUMNS = np.array([column_of(tag) for tag in tags("cm")])
FAMILY = Family(
    name="glcm",
    title=COOCCURRENCE,
    symbols=(
        "$p_{ij}$ is the share of neighbour pairs with levels $i$ and $j$, of $N_g$. $d_k$ and"
        " $s_k$ sum it where $|i - j| = k$ and where $i + j = k$. $H_X$ is its marginal's "
        "entropy."
    ),
    compute=lambda roi: mean_of_defined(roi.texture.cooccurrence())[_COLUMNS],
    is_texture=True,
    has_directions=True,
    why_undefined="no two ROI pixels are neighbours",
)
