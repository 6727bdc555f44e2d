"""From closed contours in the patient to the pixels inside them."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from skimage.measure import points_in_poly

from sktexture.exceptions import ReadError, SizeLimitError
from sktexture.image import Array, Image, as_volume
from sktexture.io.geometry import describe, to_indices, volume_steps
from sktexture.io.outlines.polygons import INSIDE, pixels_in

MAX_CONTOURS_IN_A_SLICE = 10_000
# In pixels:
_OFF_SLICE = 0.25
_OVERHANG = 2
_ON_CENTRE = 1e-6  # arithmetic moves a point by less than this
_TRACED = 0.03  # and two decimals in a file by less than this


class Contour(NamedTuple):
    """A closed contour's LPS points, and whether the file says to combine it by exclusive or."""

    points: Array
    is_xor: bool


def filled(contours: list[Contour], image: Image, resample: bool) -> tuple[Array, int]:
    """Return the pixels whose centre is in or on the contours, and the axis across them."""
    roi = np.zeros(image.pixels.shape, bool)
    outlines = [to_indices(image, contour.points) for contour in contours]
    extents = np.max([np.ptp(outline, axis=0) for outline in outlines], axis=0)
    axis = int((extents * np.linalg.norm(volume_steps(image), axis=1)).argmin())
    planes: Array = np.moveaxis(as_volume(roi), axis, 0)
    by_height = defaultdict(list)
    for contour, outline in zip(contours, outlines, strict=True):
        height, flat = outline[:, axis].mean(), np.delete(outline, axis, axis=1)
        index = round(height)
        on_a_slice = np.abs(outline[:, axis] - index).max() <= _OFF_SLICE
        fits = on_a_slice and 0 <= index < len(planes)
        if not fits and roi.ndim == 2 and not resample:
            continue  # it marks another slice of the series
        fits &= max(-flat.min(), (flat - planes.shape[1:]).max()) <= _OVERHANG
        if np.ptp(outline[:, axis]) > 2 * _OFF_SLICE:
            raise _misfit("is not parallel to the image's slices.", contour, image)
        if not fits and not resample:
            problem = "lies between the image's slices, or outside it (see resample_mask=True)."
            raise _misfit(problem, contour, image)
        by_height[round(height, 1) if resample else index].append(_snapped(flat))
    is_xor = any(contour.is_xor for contour in contours)
    for height, slices in _slices_of(sorted(by_height), len(planes), resample).items():
        if slices.size:
            planes[slices] = filled_plane(by_height[height], planes.shape[1:], is_xor)
    return roi, axis


def _misfit(problem: str, contour: Contour, image: Image) -> ReadError:
    return ReadError(
        f"a contour {problem} Pass the whole series it was drawn on.\n  image: {describe(image)}"
        f"\n  mask:  a contour through {contour.points[0].round(3).tolist()} (LPS)"
    )


def _slices_of(heights: list[float], n_slices: int, resample: bool) -> dict[float, Array]:
    """Give each slice to the nearest plane of contours, if it lies within that one's thickness."""
    if not resample:
        return {height: np.array([height]) for height in heights}
    gaps = np.sort(np.diff(heights))
    thickness = gaps[(len(gaps) - 1) // 2] if gaps.size else 1.0
    slices = np.arange(n_slices)
    nearest = np.searchsorted(np.add(heights[1:], heights[:-1]) / 2, slices, side="right")
    offsets = slices - np.take(heights, nearest)
    rounding = 0.1 * ((nearest > 0) & (nearest < len(heights) - 1))  # of the heights
    within = (offsets >= -thickness / 2 - rounding) & (offsets < thickness / 2 + rounding)
    return {height: slices[within & (nearest == k)] for k, height in enumerate(heights)}


def _snapped(outline: Array) -> Array:
    """Put a contour that was traced through pixel centres back on them, after rounding."""
    errors = np.abs(outline - outline.round())
    return np.where((errors < _ON_CENTRE) | (errors.max() < _TRACED), outline.round(), outline)


def filled_plane(outlines: list[Array], shape: tuple[int, ...], is_xor: bool) -> Array:
    """Fill outlines given as (row, column), in which each pixel's centre is a whole number."""
    if len(outlines) > MAX_CONTOURS_IN_A_SLICE:
        raise SizeLimitError(
            f"a slice has over {MAX_CONTOURS_IN_A_SLICE:,} contours, which is the limit. "
            "Export the structure as a SEG or NIfTI."
        )
    plane = np.zeros(shape, bool)
    depths = np.zeros(len(outlines), int) if is_xor else _depths(outlines)
    for k in np.argsort(depths):
        low = np.floor(outlines[k].min(axis=0)).clip(0, shape).astype(int)
        high = (np.ceil(outlines[k].max(axis=0)) + 1).clip(0, shape).astype(int)
        part = plane[low[0] : high[0], low[1] : high[1]]
        where = pixels_in(part.shape, outlines[k] - low)
        if is_xor:
            part ^= where == INSIDE
            part |= where > INSIDE
        elif depths[k] % 2:
            part &= where != INSIDE  # the edge of a hole belongs to the structure
        else:
            part |= where > 0
    return plane


def _depths(outlines: list[Array]) -> Array:
    """Count the levels of contours around each. Those that overlap or repeat are on one level."""
    lows = np.array([outline.min(axis=0) for outline in outlines])
    highs = np.array([outline.max(axis=0) for outline in outlines])
    areas = np.array([_area(outline) for outline in outlines])
    depths = np.zeros(len(outlines), int)
    for k in np.argsort(-areas):
        may_hold = (lows <= lows[k]).all(axis=1) & (highs >= highs[k]).all(axis=1)
        around = np.flatnonzero(may_hold & (areas > areas[k] * (1 + 1e-6)))
        for outer in around[np.argsort(-depths[around])]:
            if points_in_poly(outlines[k], outlines[outer]).all():
                depths[k] = depths[outer] + 1
                break
    return depths


def _area(outline: Array) -> float:
    rows, columns = outline.T
    return abs(rows @ np.roll(columns, 1) - columns @ np.roll(rows, 1)) / 2
