"""ITK's resampling: its grid, its interpolators, and its cast back to the stored type."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import ndimage, special

from sktexture.exceptions import ImageError
from sktexture.features.pyradiomics.volumes import Volume
from sktexture.image import Array, Box, check_size
from sktexture.kernels.compiling import kernel
from sktexture.kernels.filters.interpolation import SPLINE_REACH, interpolate

NEAREST, LINEAR, SPLINE = "sitkNearestNeighbor", "sitkLinear", "sitkBSpline"
_ORDERS = {NEAREST: 0, LINEAR: 1, SPLINE: 3}
# SimpleITK's: the first two in pixels, and the cut in sigmas.
_SINC_RADIUS, _GAUSSIAN_SIGMA, _GAUSSIAN_CUT = 5, 0.8, 4
_WINDOWS: dict[str, Callable[[Array], Array]] = {  # of the distance over the radius
    "sitkHammingWindowedSinc": lambda x: 0.54 + 0.46 * np.cos(np.pi * x),
    "sitkCosineWindowedSinc": lambda x: np.cos(np.pi * x / 2),
    "sitkWelchWindowedSinc": lambda x: 1 - x**2,
    "sitkLanczosWindowedSinc": np.sinc,
    "sitkBlackmanWindowedSinc": lambda x: (
        0.42 + 0.5 * np.cos(np.pi * x) + 0.08 * np.cos(2 * np.pi * x)
    ),
}
_PARALLEL = 1e-6  # pixels by which two grids may turn apart, and still be taken axis by axis
_WHOLE = 1e-9  # a spline's value this near a whole number is that number


def corner_aligned_grid(mask: Volume, box: Box, spacing: Array, margin: int) -> Volume:
    """Return the new grid around the ROI. It shares the outer corner of the mask's first pixel."""
    ratio = mask.spacing / spacing
    starts, stops = np.array([[side.start, side.stop] for side in box]).T
    first = np.maximum(np.floor((starts - 0.5) * ratio - margin), 0)
    last = np.minimum(
        np.ceil((stops - 0.5) * ratio + margin), np.ceil(mask.pixels.shape * ratio) - 1
    )
    shape = [int(side) for side in last - first + 1]
    check_size(shape)
    origin = mask.point(0.5 * (spacing - mask.spacing) / mask.spacing + first / ratio)
    return Volume(np.broadcast_to(False, shape), spacing, origin, mask.directions)


def resampled(source: Volume, grid: Volume, interpolator: str = NEAREST) -> Volume:
    """Return a volume on another grid, in its own type. What lies outside it is 0."""
    shape, ndim = grid.pixels.shape, grid.pixels.ndim
    start = source.index(grid.origin)
    turn = source.index(grid.point(np.eye(ndim))) - start
    axes = np.abs(turn).argmax(axis=1)
    is_across = np.arange(ndim) != axes[:, None]
    if len(set(axes)) < ndim or np.abs(turn * is_across).max() * max(shape) > _PARALLEL:
        found = _turned(source, turn, start, shape, interpolator)
    else:
        positions = [_positions(source, grid, axis)[:, own] for axis, own in enumerate(axes)]
        found = _axis_by_axis(
            replace(source, pixels=source.pixels.transpose(axes)), positions, interpolator
        )
    return replace(grid, pixels=found, convert=np.asarray)


def _positions(source: Volume, grid: Volume, axis: int) -> Array:
    """Return the source's indices along a grid's axis, rounded as in ITK, which settles ties."""
    count, step = grid.pixels.shape[axis], np.eye(grid.pixels.ndim)[axis]
    if axis < grid.pixels.ndim - 1:
        return source.index(grid.point(np.arange(count)[:, None] * step))
    first, last = source.index(grid.point(np.outer([0, count], step)))
    return first + np.arange(count)[:, None] / count * (last - first)


def _axis_by_axis(source: Volume, positions: list[Array], interpolator: str) -> Array:
    shape, reach = (
        source.pixels.shape,
        SPLINE_REACH + 4 if interpolator == SPLINE else _SINC_RADIUS + 1,
    )
    inside = [
        (along >= -0.5) & (along < side - 0.5) for along, side in zip(positions, shape, strict=True)
    ]
    positions = [along.clip(-0.5, side - 0.5) for along, side in zip(positions, shape, strict=True)]
    box = tuple(
        slice(max(int(along.min()) - reach, 0), min(int(along.max()) + reach + 1, side))
        for along, side in zip(positions, shape, strict=True)
    )
    found = source.values(box)
    dtype = found.dtype
    for axis in reversed(range(len(box))):  # the order decides how a linear tie is rounded
        along = positions[axis] - box[axis].start
        if interpolator == NEAREST:
            found = found.take(np.floor(along + 0.5).astype(np.intp), axis, mode="clip")
        elif interpolator == LINEAR:
            as_they_are = [np.arange(float(side)) for side in found.shape]
            found = interpolate(found, [*as_they_are[:axis], along, *as_they_are[axis + 1 :]], 1)
        else:
            weights = _weights(along, found.shape[axis], interpolator)
            found = found.astype(np.float64, copy=False)
            found = found @ weights.T if axis == found.ndim - 1 else _mixed(weights, found, axis)
    found = _cast(found, dtype, 0 if interpolator == LINEAR else _WHOLE)
    for axis, is_inside in enumerate(inside):
        found[(slice(None),) * axis + (~is_inside,)] = 0
    return found


def _mixed(weights: Array, array: Array, axis: int) -> Array:
    lines = array.reshape(*array.shape[: axis + 1], -1)
    return (weights @ lines).reshape(*array.shape[:axis], -1, *array.shape[axis + 1 :])


def _weights(positions: Array, length: int, interpolator: str) -> Array:
    """Return, for each position, the share of each of a line's pixels."""
    if interpolator == SPLINE:  # whose border is a mirror at the last pixel
        mirrored = np.pad(np.eye(length), ((2 * SPLINE_REACH,) * 2, (0, 0)), "reflect")
        return interpolate(mirrored, [positions + 2 * SPLINE_REACH, np.arange(float(length))], 3)
    if interpolator in _WINDOWS:
        near = np.floor(positions)[:, None] + np.arange(1 - _SINC_RADIUS, _SINC_RADIUS + 1)
        gaps = positions[:, None] - near
        shares = np.sinc(gaps) * _WINDOWS[interpolator](gaps / _SINC_RADIUS)
        weights = np.zeros((len(positions), length))
        np.add.at(
            weights,
            (np.arange(len(near))[:, None], near.astype(np.intp).clip(0, length - 1)),
            shares,
        )
        return weights
    edges, cut = np.arange(length + 1) - 0.5 - positions[:, None], _GAUSSIAN_SIGMA * _GAUSSIAN_CUT
    weights = (
        np.diff(special.ndtr(edges / _GAUSSIAN_SIGMA))
        * (edges[:, 1:] > -cut)
        * (edges[:, :-1] < cut)
    )
    return weights / weights.sum(axis=1, keepdims=True)


def _turned(
    source: Volume, turn: Array, start: Array, shape: tuple[int, ...], interpolator: str
) -> Array:
    """Resample to a grid whose axes are not the source's."""
    if interpolator not in _ORDERS:
        raise ImageError(
            f"the mask's axes are turned against the image's, which {interpolator} cannot follow. "
            f"Use one of {', '.join(_ORDERS)}."
        )
    values, order = source.values(), _ORDERS[interpolator]
    sample = partial(ndimage.affine_transform, matrix=turn.T, offset=start, output_shape=shape)
    found = sample(
        values, output=np.float64, order=order, mode="mirror" if order == 3 else "nearest"
    )
    found *= sample(np.ones(values.shape, np.uint8), order=0, mode="grid-constant")
    return _cast(found, values.dtype, _WHOLE)


def _cast(values: Array, dtype: np.dtype, slack: float) -> Array:
    """Cast as C++ does, toward 0, within the type's range."""
    if values.dtype == dtype or dtype.kind not in "iu":
        return values.astype(
            dtype, order="C", copy=not values.flags.writeable or not values.flags.c_contiguous
        )
    out, limits = np.empty(values.shape, dtype), np.iinfo(dtype)
    _truncate(
        np.ascontiguousarray(values).ravel(),
        float(limits.min),
        float(limits.max),
        slack,
        out.ravel(),
    )
    return out


@kernel
def _truncate(values: Array, lowest: float, highest: float, slack: float, out: Array) -> None:
    for k in range(values.size):
        out[k] = min(max(values[k] + (slack if values[k] > 0 else -slack), lowest), highest)
