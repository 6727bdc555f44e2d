"""Plots of images and of what the steps do to them."""

from typing import Any

import numpy as np
import pywt

from sktexture.base.inputs import as_image
from sktexture.exceptions import ImageError
from sktexture.features.glcm import glcm_maps
from sktexture.image import Array, Image
from sktexture.kernels.filters.filling import mirror_outside
from sktexture.kernels.region import Region
from sktexture.plots.display import Display, literal, make_axes
from sktexture.preprocessing.denoiser import LPGPCADenoiser
from sktexture.preprocessing.largest_slice import LargestSliceSelector
from sktexture.preprocessing.noise import estimate_noise


def plot_denoising(
    image: Any, denoised: Any = None, *, window: tuple[float, float] | None = None, ax: Any = None
) -> Display:
    """Show an image, its denoised version and the noise removed, which should show no anatomy.

    Parameters
    ----------
    image : Image, array or path
        Of a volume, the middle acquired slice is shown.
    denoised : Image or array, optional
        By default the image is denoised with the default settings.
    window : (low, high), optional
        The intensities shown as black and white.
    ax : matplotlib axes, or three, optional

    Returns
    -------
    Display
        With `figure_` and `ax_`.

    See Also
    --------
    denoise_lpgpca : The denoiser.
    plot_noise : The noise before denoising.

    Examples
    --------
    >>> from sktexture import load_head_ct
    >>> plot_denoising(load_head_ct(), window=(-20, 100)).ax_[0].get_title()
    'Input'
    """
    image = as_image(image).load()
    plane = _middle_slice(image).replace(mask=None)
    if denoised is None:
        output = LPGPCADenoiser().fit_transform([plane])[0, 0]
    elif (
        output := as_image(denoised, -1 if image.is_colour else None).load()
    ).pixels.shape == image.pixels.shape:
        output = _middle_slice(
            image.replace(pixels=output.pixels, rgb=output.rgb, white=image.white)
        )
    else:
        raise ImageError(f"denoised must have the image's shape, {image.pixels.shape}.")
    removed = plane.pixels.astype(np.float64) - output.pixels
    spread = removed[plane.roi].std()
    window = window or _window(plane.pixels[plane.roi])
    axes, display = make_axes(ax, 3, (3.6, 3.8))
    _show(axes[0], plane, plane.shown(), "Input", window)
    _show(axes[1], plane, output.shown(), "Denoised", window)
    limit = 3 * spread or 1.0
    _show(axes[2], plane, removed, f"Removed (SD {spread:.3g})", (-limit, limit))
    return display


def plot_noise(
    image: Any,
    *,
    noise: str | None = None,
    window: tuple[float, float] | None = None,
    ax: Any = None,
) -> Display:
    """Show an image, the level of its noise from place to place, and the noise's spectrum.

    Parameters
    ----------
    image : Image, array or path
        Of a volume, the middle acquired slice is shown.
    noise : "white", "correlated" or "rician", optional
        The kind of noise, as in `estimate_noise`.
    window : (low, high), optional
        The intensities shown as black and white.
    ax : matplotlib axes, or three, optional

    Returns
    -------
    Display

    See Also
    --------
    estimate_noise : The same as numbers.

    Examples
    --------
    >>> from sktexture import load_head_ct
    >>> plot_noise(load_head_ct()).ax_[2].get_title()
    'Spectrum (correlated)'
    """
    plane = _middle_slice(as_image(image).load()).replace(mask=None)
    found = estimate_noise(plane, noise=noise)
    levels = np.ma.masked_array(found.filter_sigma, ~plane.roi)
    axes, display = make_axes(ax, 3, (3.9, 3.6))
    _show(axes[0], plane, plane.pixels, "Image", window or _window(plane.pixels[plane.roi]))
    title, limits = f"Noise SD (typically {found.sigma:.3g})", (0, found.filter_sigma.max() or 1.0)
    shown = _show(axes[1], plane, levels, title, limits, "viridis")
    display.figure_.colorbar(shown, ax=axes[1], shrink=0.8)
    axes[2].plot(found.frequencies, found.spectrum)
    axes[2].set(
        title=f"Spectrum ({found.kind})",
        xlabel="Cycles per pixel",
        ylabel="Power, relative to white noise",
        ylim=(0, 1.15 * found.spectrum.max()),
    )
    return display


def plot_roi(image: Any, *, window: tuple[float, float] | None = None, ax: Any = None) -> Display:
    """Show the ROI's outline on its surroundings.

    Parameters
    ----------
    image : Image, array or path
        Of a volume, the slice with the most ROI is shown.
    window : (low, high), optional
        The intensities shown as black and white.
    ax : matplotlib axes, optional

    Returns
    -------
    Display

    See Also
    --------
    plot_evidence : The same, with what speaks for a prediction.

    Examples
    --------
    >>> from sktexture import simulate_study
    >>> plot_roi(simulate_study(2).images[0]).ax_.get_title()
    'simulated-000-0'
    """
    plane = roi_view(image)
    (ax,), display = make_axes(ax, 1, (4, 4))
    window = window or _window(plane.pixels[plane.replace(mask=None).roi])
    _show(ax, plane, plane.shown(), plane.name or "", window)
    if plane.mask is not None:
        rows, columns = (np.arange(-1, side + 1) for side in plane.mask.shape)
        limits = {"xlim": ax.get_xlim(), "ylim": ax.get_ylim()}
        ax.contour(columns, rows, np.pad(plane.mask, 1), [0.5], colors="#ffb000", linewidths=1.3)
        ax.set(**limits)
    return display


def plot_glcm_maps(image: Any, window: int = 5, *, ax: Any = None, **params: Any) -> Display:
    """Show an image beside its GLCM features in the window around each pixel.

    Parameters
    ----------
    image : Image, array or path
        Of a volume, the slice with the most ROI is shown.
    window : odd int, default=5
    ax : matplotlib axes, or one per panel, optional
    **params
        Further parameters of `GLCMExtractor`.

    Returns
    -------
    Display

    See Also
    --------
    glcm_maps : The same as arrays.

    Examples
    --------
    >>> from sktexture import simulate_study
    >>> plot_glcm_maps(simulate_study(2).images[0], features=["contrast"]).ax_[1].get_title()
    'contrast d1'
    """
    plane = best_plane(image)
    plane = plane.crop(Region(plane).box)
    maps = glcm_maps(plane, window, **params)
    axes, display = make_axes(ax, 1 + len(maps), (3.4, 2.9), n_columns=3)
    _show(axes[0], plane, plane.pixels, "Image", _window(plane.pixels[plane.roi]))
    for panel, (name, values) in zip(axes[1:], maps.items(), strict=True):
        title = name.removeprefix("glcm_").replace("_", " ")
        display.figure_.colorbar(
            _show(panel, plane, values, title, _window(values), "viridis"), ax=panel
        )
    return display


def plot_wavelet_bands(
    image: Any, wavelet: str = "db4", n_levels: int = 4, *, ax: Any = None
) -> Display:
    """Show the detail bands that `WaveletEnergyExtractor` measures, one row per level.

    Parameters
    ----------
    image : Image, array or path
        Of a volume, the slice with the most ROI is shown.
    wavelet : str, default="db4"
    n_levels : int, default=4
    ax : matplotlib axes, or one per band, optional

    Returns
    -------
    Display

    See Also
    --------
    WaveletEnergyExtractor : The energy of each band.

    Examples
    --------
    >>> from sktexture import simulate_study
    >>> [ax.get_title() for ax in plot_wavelet_bands(simulate_study(2).images[0], n_levels=1).ax_]
    ['H1', 'V1', 'D1']
    """
    region = Region(best_plane(image))
    approximation = mirror_outside(region.pixels.astype(np.float64), region.inside)
    axes, display = make_axes(ax, 3 * n_levels, (2.4, 2.4), n_columns=3)
    for level in range(n_levels):
        approximation, bands = pywt.dwt2(approximation, wavelet)
        limit = 3 * float(np.std(bands)) or 1.0
        for panel, name, band in zip(axes[3 * level :], "HVD", bands, strict=False):
            _show(panel, region.image, band, f"{name}{level + 1}", (-limit, limit), "RdBu_r")
    return display


def roi_view(image: Any) -> Image:
    """Return the part of an image that `plot_roi` shows."""
    plane = best_plane(image)
    box = Region(plane).box
    margin = max(8, *((side.stop - side.start) // 2 for side in box))
    return plane.crop(tuple(slice(max(s.start - margin, 0), s.stop + margin) for s in box))


def _middle_slice(image: Image) -> Image:
    stack = image.slices_first()
    return stack if stack.pixels.ndim == 2 else stack.take_slice(len(stack.pixels) // 2)


def best_plane(item: Any) -> Image:
    """Return the slice with the most ROI, or without a mask the middle one."""
    image = as_image(item).load()
    if image.mask is None:
        return _middle_slice(image)
    return LargestSliceSelector().fit_transform([image])[0, 0]


def _window(values: Array) -> tuple[float, float]:
    finite = values[np.isfinite(values)].astype(np.float64)
    low, high = np.percentile(finite, [0.5, 99.5]) if finite.size else (0.0, 1.0)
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
