"""PyRadiomics' image types. Each names its images, and makes them within one box."""

import itertools
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pywt

from sktexture.exceptions import ImageError, ParameterWarning, note
from sktexture.features.pyradiomics.preparing import Case
from sktexture.features.pyradiomics.settings import Settings
from sktexture.features.pyradiomics.spheres import sphere_patterns
from sktexture.features.pyradiomics.volumes import Volume
from sktexture.image import Array, Box, as_volume
from sktexture.image.arrays import widened, within
from sktexture.kernels.filters import recursive
from sktexture.kernels.filters.separable import ROOT_OF_SQUARES, convolve, make_bank

_SHORTEST_SIDE = 4  # that ITK's recursive filter takes
_ONE = np.ones(1)


class ImageType(NamedTuple):
    """The images' names for a number of axes, and the images, or None for one that is skipped."""

    names: Callable[[Settings, int], list[str]]
    images: Callable[[Case, Box, Settings], Iterator[Array | None]]


def _mapped(name: str, function: Callable[[Array, float], Array]) -> ImageType:
    """Make a type of a function of the values, and of the largest size among the image's."""

    def images(case: Case, box: Box, settings: Settings) -> Iterator[Array]:
        pixels = case.image.pixels
        largest = np.abs(
            case.image.convert(np.array([pixels.min(), pixels.max()])).astype(float)
        ).max()
        with np.errstate(all="ignore"):  # a black image, which is then refused for its NaN
            found = function(case.image.values(box).astype(np.float64), largest)
        yield found

    return ImageType(lambda *_: [name], images)


def _logarithm(values: Array, largest: float) -> Array:
    return np.sign(values) * np.log(np.abs(values) + 1) * (largest / np.log(largest + 1))


def _laplacians(case: Case, box: Box, settings: Settings) -> Iterator[Array | None]:
    image = case.image
    for sigma in settings["sigma"]:
        needed = np.maximum(np.ceil(sigma / image.spacing) + 1, _SHORTEST_SIDE)
        if (image.pixels.shape < needed).any():
            topic = "The image is too small for a LoG filter, which is skipped. If it was cropped, "
            note(ParameterWarning, topic + "raise padDistance.", f"sigma {sigma}")
            yield None
            continue
        near = widened(
            box, np.ceil(recursive.REACH * sigma / image.spacing).astype(int), image.pixels.shape
        )
        values = image.values(near)
        values = np.array(values, np.float32 if values.itemsize < 4 else np.float64, order="C")
        yield recursive.laplacian(values, image.spacing, sigma, within(box, near))


def _wavelet_axes(settings: Settings, ndim: int) -> list[int]:
    forced = settings["force2Ddimension"] if settings["force2D"] else None
    if forced is not None and forced >= ndim:
        raise ImageError(f"it is 2-D, so it has no force2Ddimension {forced}. Leave out force2D.")
    return [axis for axis in reversed(range(ndim)) if axis != forced]


def _wavelet_names(settings: Settings, ndim: int) -> list[str]:
    smooth, *details = map(
        "".join, itertools.product("LH", repeat=len(_wavelet_axes(settings, ndim)))
    )
    levels = ["wavelet", *(f"wavelet{level}" for level in range(2, settings["level"] + 1))]
    return [*(f"{level}-{band}" for level in levels for band in details), f"{levels[-1]}-{smooth}"]


def _wavelets(case: Case, box: Box, settings: Settings) -> Iterator[Array]:
    """Yield the undecimated bands. PyRadiomics does not widen the filters from level to level.

    They come from PyWavelets itself, whose rounding decides the bin of a band that is 0.
    """
    wavelet, axes = pywt.Wavelet(settings["wavelet"]), _wavelet_axes(settings, len(box))
    n_levels = settings["start_level"] + settings["level"]
    margins = [n_levels * wavelet.dec_len // 2 * (axis in axes) for axis in range(len(box))]
    smooth = _periodic(case.image, box, margins)
    own = tuple(slice(m, m + side.stop - side.start) for m, side in zip(margins, box, strict=True))
    for level in range(n_levels):
        smooth, *details = pywt.swtn(smooth, wavelet, 1, axes=axes)[0].values()
        if level >= settings["start_level"]:
            yield from (band[own] for band in details)
    yield smooth[own]


def _periodic(image: Volume, box: Box, margins: list[int]) -> Array:
    """Return a box with its margins, in an image that repeats. An odd side first gains a pixel."""
    pixels = image.pixels
    for axis, (side, margin, size) in enumerate(zip(box, margins, pixels.shape, strict=True)):
        start, stop = side.start - margin, side.stop + margin
        stop += (stop - start) % 2  # as PyWavelets needs
        wanted = (
            slice(start, stop)
            if start >= 0 and stop <= size
            else np.arange(start, stop) % (size + size % 2) % size
        )
        pixels = pixels[(slice(None),) * axis + (wanted,)]
    return image.convert(pixels)


def _gradient(case: Case, box: Box, settings: Settings) -> Iterator[Array]:
    image, ndim = case.image, len(box)
    near = widened(box, 1, image.pixels.shape)
    sizes = image.spacing if settings["gradientUseSpacing"] else np.ones(ndim)
    slopes = [
        [np.array([0.5, 0, -0.5]) / size if k == axis else _ONE for k in range(3)]
        for axis, size in enumerate(sizes, 3 - ndim)
    ]
    values, own = as_volume(image.values(near).astype(np.float64)), within(box, near)
    found = convolve(
        values, make_bank(slopes, ROOT_OF_SQUARES), (slice(0, 1), *own)[-3:], "nearest"
    )
    yield found.reshape(found.shape[-ndim:]).astype(np.float32)


def _flat_patterns(case: Case, box: Box, settings: Settings) -> Iterator[Array]:
    from skimage.feature import local_binary_pattern  # slow to import

    radius, axis = settings["lbp2DRadius"], settings["force2Ddimension"]
    patterns = partial(
        local_binary_pattern, P=settings["lbp2DSamples"], R=radius, method=settings["lbp2DMethod"]
    )
    # From the first pixel on, since the rounding of a sample's place decides its ties.
    near = [slice(0, side.stop + int(radius) + 2) for side in box]
    if len(box) == 3:
        near[axis] = box[axis]
    values = np.array(case.image.values(tuple(near)))  # scikit-image takes nothing read-only
    with (
        warnings.catch_warnings(action="ignore", category=UserWarning),
        np.errstate(invalid="ignore"),
    ):
        if len(box) == 2:
            found = patterns(values)
        else:  # PyRadiomics writes the patterns into the image's own type
            pages = [patterns(page) for page in values.swapaxes(0, axis)]
            found = np.array(pages).astype(values.dtype).swapaxes(0, axis)
    yield found[within(box, tuple(near))]


def _sphere_names(settings: Settings, ndim: int) -> list[str]:
    names = [*(f"lbp-3D-m{level + 1}" for level in range(settings["lbp3DLevels"])), "lbp-3D-k"]
    return names if ndim == 3 else []


def _sphere_patterns(case: Case, box: Box, settings: Settings) -> Iterator[Array]:
    if len(box) == 2:
        note(ParameterWarning, "LBP3D needs a volume, so it is skipped for 2-D images.")
        return
    sphere = settings["lbp3DIcosphereRadius"], settings["lbp3DIcosphereSubdivision"]
    for values in sphere_patterns(
        case.image, case.box, case.inside, settings["lbp3DLevels"], *sphere
    ).T:
        found = np.zeros([side.stop - side.start for side in box])
        found[within(case.box, box)][case.inside] = values
        yield found


IMAGE_TYPES = {
    "Exponential": _mapped("exponential", lambda x, most: np.exp(np.log(most) / most * x)),
    "Gradient": ImageType(lambda *_: ["gradient"], _gradient),
    "LBP2D": ImageType(lambda *_: ["lbp-2D"], _flat_patterns),
    "LBP3D": ImageType(_sphere_names, _sphere_patterns),
    "LoG": ImageType(
        lambda own, _: [f"log-sigma-{s}-mm-3D".replace(".", "-") for s in own["sigma"]], _laplacians
    ),
    "Logarithm": _mapped("logarithm", _logarithm),
    "Original": ImageType(
        lambda *_: ["original"], lambda case, box, _: iter([case.image.values(box)])
    ),
    "Square": _mapped("square", lambda x, most: (1 / np.sqrt(most) * x) ** 2),
    "SquareRoot": _mapped("squareroot", lambda x, most: np.sign(x) * np.sqrt(np.abs(x) * most)),
    "Wavelet": ImageType(_wavelet_names, _wavelets),
}
