"""Plots of images and of what the steps do to them."""

from typing import Any

import numpy as np

from sktexture._validation import as_image
from sktexture.exceptions import ImageError
from sktexture.image import Array, Image
from sktexture.preprocessing.denoiser import denoise_lpgpca
from sktexture.study.display import Display, literal, make_axes


def plot_denoising(
    image: Any, denoised: Any = None, *, window: tuple[float, float] | None = None, ax: Any = None
) -> Display:
    """Show an image, its denoised version and the noise removed, which should show no anatomy.

    Parameters
    ----------
    image : Image, array or path
        Of a volume, the middle slice is shown.
    denoised : Image or array, optional
        By default the image is denoised with the default settings.
    window : (low, high), optional
        The intensities shown as black and white.
    ax : matplotlib axes, or three, optional

    Returns
    -------
    Display
        With `figure_` and `ax_`.

    Examples
    --------
    >>> from sktexture import load_head_ct
    >>> plot_denoising(load_head_ct(), window=(-20, 100)).ax_[0].get_title()
    'Input'
    """
    image = as_image(image).load()
    index = len(image.pixels) // 2 if image.pixels.ndim == 3 else ...
    plane = (image if index is ... else image.take_slice(index)).replace(mask=None)
    if denoised is None:
        output = denoise_lpgpca(plane)
    elif (output := as_image(denoised).pixels).shape == image.pixels.shape:
        output = output[index]
    else:
        raise ImageError(f"denoised must have the image's shape, {image.pixels.shape}.")
    removed = plane.pixels.astype(np.float64) - output
    spread = removed[plane.roi].std()
    window = window or _window(plane.pixels[plane.roi])
    axes, display = make_axes(ax, 3, (3.6, 3.8))
    _show(axes[0], plane, plane.pixels, "Input", window)
    _show(axes[1], plane, output, "Denoised", window)
    limit = 3 * spread or 1.0
    _show(axes[2], plane, removed, f"Removed (SD {spread:.3g})", (-limit, limit))
    return display


def _window(values: Array) -> tuple[float, float]:
    low, high = np.nanpercentile(values.astype(np.float64), [0.5, 99.5])
    return low, high


def _show(
    ax: Any,
    plane: Image,
    pixels: Array,
    title: str,
    window: tuple[float, float],
    cmap: str = "gray",
) -> Any:
    aspect = plane.spacing[0] / plane.spacing[1] if plane.spacing else 1
    ax.set(title=literal(title), xticks=[], yticks=[])
    return ax.imshow(pixels, cmap=cmap, vmin=window[0], vmax=window[1], aspect=aspect)
