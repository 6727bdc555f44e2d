"""What all filters share: the unit of lengths, the window that is read, and its gaps."""

import copy
import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sktexture.base.image_step import NO_UNIT, ImageStep
from sktexture.base.parameters import check_option
from sktexture.exceptions import ImageError, SizeLimitError, SmallROIWarning, note
from sktexture.image import SAME_SIZE, Array, Box, Image, LazyImage, as_volume
from sktexture.image.arrays import widened, within
from sktexture.image.lazy import MadeImage, PartlyMadeImage, Reach
from sktexture.image.parts import GAP_REACH, box_near_roi
from sktexture.kernels.filters.gaps import fill_gaps
from sktexture.kernels.filters.separable import BORDERS, Bank, convolve
from sktexture.kernels.region import Region

MAX_RADIUS = 1000
EVERYWHERE = 2**40  # a radius that covers any image
VOTERS = 7  # images that `fit` looks at. Any that differs is refused by `transform`.

_ROUNDING = 1e-10  # of the largest intensity; the wavelets' own coefficients are no more exact


class Grid(NamedTuple):
    """The pixel sizes along slices, rows and columns. The first is None in a 2-D image."""

    slices: float | None
    rows: float
    columns: float


class ImageFilter(ImageStep):
    """A step whose response at a pixel depends on the pixels within its radii.

    A subclass sees volumes with the acquired slices first. It writes `label`, and either `bank`
    or `radii` and `respond`.
    """

    border: str
    length_unit_: str
    #: Whether a parameter is a length, and so in mm or in pixels.
    has_lengths = False

    def label(self) -> str:
        """Return a short name for the columns of features."""
        raise NotImplementedError

    def bank(self, grid: Grid) -> Bank:
        """Return the separable kernels."""
        raise NotImplementedError

    def radii(self, grid: Grid) -> Sequence[int]:
        """Return how far the filter draws along slices, rows and columns."""
        return self.bank(grid).radii

    def respond(self, volume: Array, box: Box, grid: Grid) -> Array:
        """Return the response inside `box`. The volume ends at the radii or at the border."""
        return convolve(volume, self.bank(grid), box, self.border)

    def check_params(self) -> None:
        check_option(self.border, "border", BORDERS)

    def learn(self, images: list[Image]) -> None:
        self.length_unit_ = "pixels"
        if self.has_lengths:
            votes = self.map(_has_spacing, [_as_it_stands(image) for image in images[:VOTERS]])
            self.length_unit_ = "mm" if 2 * sum(votes) >= len(votes) else "pixels"

    def reach(self, image: Image) -> Array:
        radii = np.array(self._radii_by_axis(image, self._grid(image)), float)
        return np.where(radii < EVERYWHERE, radii, np.inf)

    def apply(self, image: Image) -> Image:
        whole = tuple(slice(0, side) for side in image.pixels.shape)
        return image.replace(pixels=self.response(image, whole))

    def _transform_images(self, images: list[Image]) -> list[Image]:
        if self._setting("memory") is not None:  # whole maps, which stay in the cache
            return super()._transform_images(images)
        are_partial = [isinstance(image, PartlyMadeImage) for image in images]
        made = self.map(self._roi_or_whole, [_near_roi(image, self.reach) for image in images])
        step = copy.copy(self)
        return [
            part if is_whole and not is_partial else Response(step, image, part)
            for image, is_partial, (is_whole, part) in zip(images, are_partial, made, strict=True)
        ]

    def _roi_or_whole(self, image: Image) -> tuple[bool, Image]:
        """Filter the ROI's box, or everything if that costs about the same."""
        if image.roi_box is not None:
            read = box_near_roi(image, self.reach(image))
            if 2 * math.prod(side.stop - side.start for side in read) < image.pixels.size:
                return False, self.around_roi(image, 0)
        return True, self.transform_one(image)

    def around_roi(self, image: Image, reach: ArrayLike) -> Image:
        """Return the response of a loaded image, cropped to `reach` pixels around its ROI."""
        box = box_near_roi(image, reach)
        return without_unit(image, box).replace(pixels=self.response(image, box))

    def response(self, image: Image, box: Box) -> Array:
        """Return the response of a loaded image inside `box`, at the cost of that part alone."""
        grid, shape = self._grid(image), image.pixels.shape
        radii = self._radii_by_axis(image, grid)
        window = widened(box, radii, shape)
        missing = _missing(image, window)
        if missing is not None:
            window = widened(box, [GAP_REACH * radius for radius in radii], shape)
            missing = _missing(image, window)
        volume, inner = image.pixels[window], within(box, window)
        if volume.dtype != np.float32:
            volume = volume.astype(np.float64, order="C", copy=False)
        volume, turned_box = _slices_first(image, volume, inner)
        if missing is not None:
            volume = fill_gaps(volume, as_volume(image.to_slices_first(missing)), self.radii(grid))
        response = self.respond(volume, turned_box, grid)
        response = response[0] if len(shape) == 2 else image.from_slices_first(response)
        _drop_rounding(response, None if image.mask is None else image.mask[box], volume)
        if max(size or 0 for size in tuple(grid)[1:]) > self.coarsest_pixel() * (1 + SAME_SIZE):
            note(
                SmallROIWarning,
                f"The filter {self.label()} is finer than the pixels, so it does not measure what "
                "it is named for. Use a larger scale.",
            )
        if missing is not None:
            response[missing[inner]] = 0
            response[~np.isfinite(image.pixels[box])] = np.nan
        return response

    def coarsest_pixel(self) -> float:
        """Return the largest pixel within a slice that can show the filter's scale."""
        return np.inf

    def _grid(self, image: Image) -> Grid:
        spacing, ndim = image.spacing, image.pixels.ndim
        unit = "mm" if spacing and self.has_lengths else "pixels"
        if unit != getattr(self, "length_unit_", unit):
            raise ImageError(
                f"it has {'a' if spacing else 'no'} pixel spacing, unlike most training images, so "
                f"the lengths of {type(self).__name__} are in {self.length_unit_}. Give every "
                "image a spacing, or none."
            )
        sizes = list(spacing) if spacing and self.has_lengths else [1.0] * ndim
        across = sizes.pop(image.slice_axis) if ndim == 3 else None
        return Grid(across, *sizes)

    def _radii_by_axis(self, image: Image, grid: Grid) -> list[int]:
        across, *radii = self.radii(grid)
        if grid.slices is not None:
            radii.insert(image.slice_axis, across)
        return [radius and EVERYWHERE for radius in radii] if self.border == "periodic" else radii


class Response(PartlyMadeImage):
    """A filter's whole response, of which only the ROI's part is computed until more is used."""

    step: ImageFilter
    parent: Image
    part: Image

    def __init__(self, step: ImageFilter, parent: Image, part: Image) -> None:
        super().__init__(parent.name)
        vars(self).update(step=step, parent=parent, part=part)

    def load(self) -> Image:
        """Filter the whole image. That of an image on disk is not kept."""
        whole = vars(self).get("whole") or self.step.transform_one(self.parent.load())
        if not isinstance(self.parent, LazyImage) or "whole" in vars(self.parent):
            vars(self)["whole"] = whole
        return whole

    def near_roi(self, reach: Reach) -> Image:
        pixels = GAP_REACH * np.asarray(reach(self.part))
        return (
            MadeImage(partial(self._around_roi, pixels), self.name) if pixels.any() else self.part
        )

    def _around_roi(self, pixels: Array) -> Image:
        parent = _near_roi(self.parent, lambda image: pixels / GAP_REACH + self.step.reach(image))
        return self.step.around_roi(parent.load(), pixels)

    def __repr__(self) -> str:
        return f"Image({self.step.label()} of {self.parent!r})"


def _near_roi(image: Image, reach: Reach) -> Image:
    return image.near_roi(reach) if isinstance(image, PartlyMadeImage) else image


def _as_it_stands(image: Image) -> Image:
    return _near_roi(image, lambda _: 0)


def check_is_volume(grid: Grid, setting: str) -> None:
    """Refuse a 2-D image for a setting with three axes."""
    if grid.slices is None:
        raise ImageError(f"it is 2-D, but {setting} is for volumes. Leave out the third axis.")


def checked_radius(pixels: float) -> int:
    """Round a kernel's radius, or refuse one that is past the limit."""
    if pixels > MAX_RADIUS:
        raise SizeLimitError(
            f"the filter's radius of {pixels:.0f} pixels is over the limit of {MAX_RADIUS}. "
            "Check the image's spacing, or use a smaller filter."
        )
    return int(pixels + 0.5)


def without_unit(image: Image, box: Box) -> Image:
    """Return a part of an image, ready to take the pixels of a response."""
    return image.crop(box).replace(**NO_UNIT)


def _has_spacing(image: Image) -> bool:
    return image.spacing is not None


def _missing(image: Image, window: Box) -> Array | None:
    """Mark the padding, NaN and infinity in a window, if it has any. The ROI must have none."""
    missing = None if image.padding is None else image.padding[window]
    if image.pixels.dtype.kind == "f" and not (finite := np.isfinite(image.pixels[window])).all():
        Region(image)
        return ~finite if missing is None else missing | ~finite
    return missing if missing is not None and missing.any() else None


def _slices_first(image: Image, pixels: Array, box: Box) -> tuple[Array, Box]:
    if pixels.ndim == 2:
        return pixels[None], (slice(0, 1), *box)
    if image.slice_axis == 0:
        return pixels, box
    sides = [
        box[axis] if sign > 0 else slice(size - box[axis].stop, size - box[axis].start)
        for axis, sign in zip(*image.turn_to_slices(), strict=True)
        for size in [pixels.shape[axis]]
    ]
    return image.to_slices_first(pixels), tuple(sides)


def _drop_rounding(response: Array, roi: Array | None, volume: Array) -> None:
    """Zero a response that is only rounding in all the ROI, which binning would make texture."""
    where = np.ones(response.shape, bool) if roi is None else roi
    # One pixel rules out nearly every case at no cost.
    first = abs(response[np.unravel_index(where.argmax(), where.shape)])
    if not first <= 1e-3 * (np.abs(volume.flat[:: volume.size // 16 + 1]).max() + 1):
        return
    limit = _ROUNDING * np.abs(volume).max()
    if np.abs(response).max(where=where, initial=0) <= limit:
        response[np.abs(response) <= limit] = 0
