"""PyRadiomics' grey levels, whose first bin starts at a multiple of the width."""

import numpy as np

from sktexture.exceptions import ImageError, SizeLimitError
from sktexture.features.pyradiomics.settings import Settings
from sktexture.image import Array
from sktexture.kernels.compiling import kernel
from sktexture.kernels.texture.levels import MAX_HISTOGRAM_LEVELS, Levels

_MOST_LEVELS = 16384  # for texture. Past MAX_TEXTURE_LEVELS, some classes take the plain kernels.


def binned(values: Array, dtype: np.dtype, settings: Settings, for_texture: bool) -> Levels:
    """Bin values, which are float64 and were of `dtype`."""
    low, high, width, count = values.min(), values.max(), settings["binWidth"], settings["binCount"]
    if not np.isfinite(high - low):
        raise ImageError(
            "the ROI holds NaN or infinity. Fill them in, or leave them out of the mask."
        )
    most = _MOST_LEVELS if for_texture else MAX_HISTOGRAM_LEVELS - 2
    if (needed := count or (high - low) // width + 1) > most:
        raise SizeLimitError(
            f"its values from {low:.4g} to {high:.4g} fill {needed:.0f} bins, over the limit of "
            f"{most}. Use a larger binWidth, or fewer in binCount."
        )
    if count:
        edges = np.linspace(*((low, high) if high > low else (low - 0.5, high + 0.5)), count + 1)
        edges = edges.astype(dtype if dtype == np.float32 else np.float64).astype(np.float64)[:-1]
        width = (high - low or 1) / count
    else:
        edges = np.arange(low - low % width, high + 2 * width, width)
    levels = _digitised(values, np.append(edges, np.inf), 1 / width)
    return Levels(levels, int(levels.max()), high - low)


@kernel
def _digitised(values: Array, edges: Array, per_unit: float) -> Array:
    """Count the edges up to each value: guess, and then ask the edges themselves."""
    levels = np.empty(values.size, np.uint16)
    for k in range(values.size):
        guess = np.uint64(min(max((values[k] - edges[0]) * per_unit, 0.0), edges.size - 2.0))
        level = (
            np.int64(guess)
            + 1
            + (values[k] >= edges[guess + np.uint64(1)])
            - (values[k] < edges[guess])
        )
        levels[k] = max(level, 1)
    return levels
