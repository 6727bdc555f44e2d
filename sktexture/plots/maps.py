"""A map of values, or of habitats, over its image."""

from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap

from sktexture.base.inputs import as_image
from sktexture.exceptions import ImageError
from sktexture.plots.display import Display, literal, make_axes
from sktexture.plots.images import plot_roi, roi_view

# Okabe and Ito's, which the colour-blind can tell apart.
HABITAT_COLOURS = ("#0072b2", "#f0e442", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00")


def plot_map(
    values: Any,
    image: Any,
    *,
    window: tuple[float, float] | None = None,
    n_labels: int | None = None,
    ax: Any = None,
) -> Display:
    """Draw a map over its image. Of a volume, the slice with the most ROI is shown.

    Parameters
    ----------
    values : Image
        Of `feature_maps`, or of `HabitatExtractor.habitats`, or any other on the image's grid. Its
        colours run from its 1st to its 99th percentile.
    image : Image, array or path
    window : (low, high), optional
        The image's values that are black and white.
    n_labels : int, optional
        Give each number from 1 to this a colour. By default that is done for a map of 8-bit labels.
    ax : matplotlib axes, optional

    Returns
    -------
    Display

    See Also
    --------
    feature_maps, HabitatExtractor

    Examples
    --------
    >>> import sktexture as skt
    >>> image = skt.simulate_study(2).images[0]
    >>> plot_map(skt.feature_maps(image, "cm_contrast")["cm_contrast"], image).ax_.get_title()
    'cm_contrast'
    """
    values, image = as_image(values).load(), as_image(image).load()
    if values.pixels.shape != image.pixels.shape:
        raise ImageError(
            f"The map has the shape {values.pixels.shape}, and the image {image.pixels.shape}. "
            "Give the image from which it was made."
        )
    if values.mask is None and (is_known := np.isfinite(values.pixels)).any():
        values = values.replace(mask=is_known)
    (ax,), display = make_axes(ax, 1, (4.8, 4))
    under = image.in_grey().replace(mask=values.mask, padding=None, name=None)
    plot_roi(under, window=window, ax=ax)
    # Through the image, whose gaps may not be NaN and whose slices are the ones shown.
    plane = roi_view(under.replace(pixels=np.nan_to_num(values.pixels))).pixels
    known = roi_view(under.replace(pixels=values.roi & np.isfinite(values.pixels))).pixels != 0
    if n_labels is None and values.pixels.dtype == np.uint8:
        n_labels = max(int(values.pixels.max()), 1)
    style: dict[str, Any] = {"cmap": "viridis", "alpha": 0.85}
    if n_labels:
        colours = ListedColormap(np.resize(HABITAT_COLOURS, n_labels).tolist())
        style = {"cmap": colours, "alpha": 0.6, "clim": (0.5, n_labels + 0.5)}
    elif known.any():
        style["clim"] = np.percentile(plane[known], [1, 99])
    shown = ax.imshow(
        np.ma.masked_array(plane, ~known), aspect=ax.get_aspect(), interpolation="nearest", **style
    )
    display.figure_.colorbar(shown, ax=ax, shrink=0.8, ticks=n_labels and range(1, n_labels + 1))
    ax.set_title(literal(values.name or ""), fontsize="medium")
    return display
