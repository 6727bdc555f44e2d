"""From an image and a mask to the case that is measured, by PyRadiomics' steps and checks."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from sktexture.exceptions import ImageError, ReadWarning, note
from sktexture.features.pyradiomics.diagnostics import Diagnostics
from sktexture.features.pyradiomics.resampling import corner_aligned_grid, resampled
from sktexture.features.pyradiomics.settings import INTERPOLATORS, Settings
from sktexture.features.pyradiomics.volumes import Volume
from sktexture.image import Array, Box, as_volume, bounding_box
from sktexture.image.arrays import widened
from sktexture.io.geometry import ROUNDING
from sktexture.kernels.compiling import read_only, vector_kernel

_BEYOND = 1e-3  # pixels by which an ROI may reach past the image
_LISTED = 10


class Case(NamedTuple):
    """An image, the box of its ROI, and within that the ROI for intensities and that for shape."""

    image: Volume
    box: Box
    inside: Array
    outline: Array


def roi_of(labels: Volume, label: int) -> Volume:
    """Mark a label."""
    values = labels.pixels if labels.pixels.dtype.kind != "f" else np.trunc(labels.pixels)
    roi = values == label
    if not roi.any():
        present = [f"{value:g}" for value in np.unique(values) if value][:_LISTED]
        found = f"It holds: {', '.join(present)}. Give one as label." if present else "It is empty."
        raise ImageError(f"the mask has no label {label}. {found}")
    return checked_roi(replace(labels, pixels=roi))


def checked_roi(roi: Volume) -> Volume:
    """Refuse a mask that has nothing outside it, as PyRadiomics does."""
    if roi.pixels.all():
        raise ImageError("the mask covers the whole image, which PyRadiomics refuses. Mark an ROI.")
    return roi


def prepare(
    image: Volume, mask: Volume, settings: Settings, diagnostics: Diagnostics | None
) -> Case:
    """Normalise, resample or crop, check, and resegment."""
    if image.pixels.ndim != mask.pixels.ndim:
        raise ImageError(
            "one of the image and the mask is 2-D, and the other a volume. Save both alike."
        )
    if settings["normalize"]:
        image = _normalised(image, settings["normalizeScale"], settings["removeOutliers"])
    if settings["interpolator"] and settings["resampledPixelSpacing"]:
        image, mask = _on_new_grid(image, mask, settings)
        if diagnostics:
            diagnostics.of_image("interpolated", image)
            diagnostics.of_mask("interpolated", mask, box_of(mask), image)
    elif settings["preCrop"]:
        image, mask = _cropped(image, _fitted(image, mask, settings), settings["padDistance"])
    else:
        given, mask = mask, _fitted(image, mask, settings)
        if diagnostics and mask is not given:
            diagnostics.of_mask("corrected", mask, box_of(mask), image)
    box = box_of(mask)
    inside = outline = _checked(mask.pixels[box], settings)
    if settings["resegmentRange"]:
        kept = np.zeros(mask.pixels.shape, bool)
        kept[box] = _resegmented(image.values(box), inside, settings)
        box = box_of(replace(mask, pixels=kept))
        inside = _checked(kept[box], settings)
        # PyRadiomics cuts the outline to the new box too.
        outline = inside if settings["resegmentShape"] else np.ascontiguousarray(mask.pixels[box])
        if diagnostics:
            diagnostics.of_mask("resegmented", replace(mask, pixels=kept), box, image)
    return Case(image, box, read_only(inside), read_only(outline))


def box_of(mask: Volume) -> Box:
    """Return the ROI's box, or refuse an ROI that is gone."""
    if (box := bounding_box(mask.pixels)) is None:
        raise ImageError(
            "the ROI is empty. If resampling lost it, use a finer resampledPixelSpacing."
        )
    return box


def _normalised(image: Volume, scale: float, limit: float | None) -> Volume:
    """Standardise by the whole image, but only where it is later read."""
    total, squares = np.sum(
        [_sums(read_only(page.ravel())) for page in as_volume(image.pixels)], axis=0
    )
    count = image.pixels.size
    if not (variance := (squares - total * total / count) / max(count - 1, 1)) > 0:
        raise ImageError("it is flat or holds NaN, so it cannot be normalised. Check the image.")
    return replace(
        image, convert=partial(_standard, total / count, 1 / np.sqrt(variance), limit, scale)
    )


def _standard(
    mean: float, per_unit: float, limit: float | None, scale: float, pixels: Array
) -> Array:
    values = np.subtract(pixels, mean, dtype=np.float64)
    values *= per_unit
    if limit:
        values.clip(-limit, limit, out=values)
    values *= scale
    return values


@vector_kernel
def _sums(values: Array) -> tuple[float, float]:
    total = squares = 0.0
    for k in range(values.size):
        total += np.float64(values[k])
        squares += np.float64(values[k]) ** 2
    return total, squares


def _on_new_grid(image: Volume, mask: Volume, settings: Settings) -> tuple[Volume, Volume]:
    wanted, box = np.array(settings["resampledPixelSpacing"][::-1], float), _box_on(image, mask)
    if len(wanted) != mask.pixels.ndim:
        raise ImageError(
            f"it has {mask.pixels.ndim} axes, but resampledPixelSpacing has {len(wanted)} sizes. "
            "Give one for each axis."
        )
    is_kept = (wanted == 0) | [side.stop - side.start == 1 for side in box]
    spacing = np.where(is_kept, mask.spacing, wanted)
    if np.allclose(image.spacing, spacing):
        return _cropped(image, resampled(mask, image), settings["padDistance"])
    grid = corner_aligned_grid(mask, box, spacing, settings["padDistance"])
    interpolator = str(INTERPOLATORS.get(settings["interpolator"], settings["interpolator"]))
    return resampled(image, grid, interpolator), resampled(mask, grid)


def _cropped(image: Volume, mask: Volume, margin: int) -> tuple[Volume, Volume]:
    box = widened(box_of(mask), margin, mask.pixels.shape)
    return image.crop(box), mask.crop(box)


def _box_on(image: Volume, mask: Volume) -> Box:
    """Return the ROI's box in the mask, if it lies within the image."""
    box = box_of(mask)
    corners = image.index(mask.point(np.array([[s.start, s.stop] for s in box]).T - 0.5)) + 0.5
    if (corners < -_BEYOND).any() or (corners > np.add(image.pixels.shape, _BEYOND)).any():
        raise ImageError("the ROI reaches outside the image. Check that it is this image's mask.")
    return box


def _fitted(image: Volume, mask: Volume, settings: Settings) -> Volume:
    """Return the mask on the image's grid, as ITK's tolerance and `correctMask` allow."""
    tolerance, is_sized_alike = (
        settings["geometryTolerance"],
        image.pixels.shape == mask.pixels.shape,
    )
    apart = np.abs(np.r_[image.origin - mask.origin, image.spacing - mask.spacing]).max()
    turned = np.abs(image.directions - mask.directions).max()
    if is_sized_alike and apart <= tolerance * image.spacing[-1] and turned <= tolerance:
        corners = (
            np.array([[side.start, side.stop] for side in box_of(mask)]).T
            if apart or turned
            else None
        )
        if (
            corners is not None
            and (off := np.abs(image.index(mask.point(corners)) - corners).max()) > ROUNDING
        ):
            note(
                ReadWarning,
                "geometryTolerance lets a misplaced mask through, and it is used where it does not "
                "lie. Leave that out, and set correctMask.",
                f"by {off:.2g} pixels",
            )
        return mask
    if not settings["correctMask"]:
        raise ImageError(
            f"the mask and the image differ in {'their geometry' if is_sized_alike else 'size'}. "
            "If it is this image's mask, set correctMask: true."
        )
    _box_on(image, mask)
    return resampled(mask, image)


def _checked(inside: Array, settings: Settings) -> Array:
    ndim, least = sum(side > 1 for side in inside.shape), settings["minimumROIDimensions"]
    if ndim < least:
        what = (
            f"extends along {ndim} axes, and minimumROIDimensions is {least}"
            if ndim
            else "is one pixel"
        )
        raise ImageError(f"the ROI {what}. Leave the case out{', or lower that' * bool(ndim)}.")
    if (count := np.count_nonzero(inside)) <= (settings["minimumROISize"] or 0):
        raise ImageError(f"the ROI has {count} pixels, and must have more than minimumROISize.")
    return np.ascontiguousarray(inside)


def _resegmented(values: Array, inside: Array, settings: Settings) -> Array:
    limits, mode = np.array(sorted(settings["resegmentRange"]), float), settings["resegmentMode"]
    if mode == "relative":
        limits *= values[inside].max()
    elif mode == "sigma":
        limits = values[inside].mean() + values[inside].std() * limits
    kept = inside & (values >= limits[0]) & (values <= (*limits, np.inf)[1])
    if (count := np.count_nonzero(kept)) < 2:
        raise ImageError(
            f"resegmentRange leaves {count} pixels of the ROI. Check the range and the unit."
        )
    return kept
