"""Resampling onto a grid that shares its centre with the original, as IBSI aligns it."""

import math
from typing import Any, NamedTuple

import numpy as np

from sktexture.image import SAME_SIZE, Array, Box, Image, bounding_box, check_size
from sktexture.kernels.filters.interpolation import SPLINE_REACH, interpolate

_FLOAT32_ERROR = 2.5e-7  # of a size that is worked out from a header's float32 numbers
_WHOLE_PIXELS = 0.01  # an extent this near to a whole number of new pixels is that number
_PARTS = 2.0**36  # of an old pixel, to which a position is rounded
_SMALL = 64 * 64  # pixels, below which looking for a mask's box costs more than it saves
_HALF = 0.5 - 1e-6  # a pixel that is exactly half covered is covered


class _Axis(NamedTuple):
    """The new pixels `kept` of an axis, whose pixel k lies at ``start + k * step`` old pixels."""

    start: float
    step: float
    kept: range

    def positions(self) -> Array:
        """Return the centres, rounded so that one on or between two old pixels is exactly there."""
        indices = np.arange(self.kept.start, self.kept.stop, dtype=np.float64)
        return np.rint((self.start + indices * self.step) * _PARTS) / _PARTS

    def around(self, side: slice, margin: float) -> "_Axis":
        """Keep the pixels that draw on the old ones in `side`, and `margin` old pixels more."""
        first = math.floor(round((side.start - 1 - margin - self.start) / self.step, 6))
        last = math.ceil(round((side.stop + margin - self.start) / self.step, 6))
        return self._replace(kept=self.kept[min(max(first, 0), len(self.kept) - 1) : last + 1])


def as_meant(size: float) -> float:
    """Undo a header's rounding to float32, which turns 0.8 into 0.80000001."""
    decimal = float(f"{size:.6g}")
    return decimal if math.isclose(size, decimal, rel_tol=_FLOAT32_ERROR) else size


def resample(image: Image, spacing: tuple[float, ...], order: int, margin: float | None) -> Image:
    """Return an image of known spacing at another: all of it, or `margin` mm around its ROI."""
    if image.slice_axis != 0:  # so that ties fall the same way in a slice of any plane
        axes, signs = image.turn_to_slices()
        turned = resample(image.slices_first(), tuple(spacing[a] for a in axes), order, margin)
        back = np.argsort(axes).tolist()
        return turned.turned(back, [signs[axis] for axis in back])
    assert image.spacing is not None
    old = [as_meant(size) for size in image.spacing]
    before, after = np.transpose(image.cut_away or [(0, 0)] * len(old)).tolist()
    whole = map(sum, zip(before, image.pixels.shape, after, strict=True))
    grid = list(map(_centred_axis, whole, old, map(as_meant, spacing)))
    if margin is not None:
        box = image.roi_box if image.outline is None else bounding_box(image.outline)
        box = box or tuple(slice(0, side) for side in image.pixels.shape)
        box = tuple(slice(a.start + n, a.stop + n) for a, n in zip(box, before, strict=True))
        grid = [a.around(side, margin / size) for a, side, size in zip(grid, box, old, strict=True)]
    check_size([len(axis.kept) for axis in grid])
    positions = [axis.positions() - n for axis, n in zip(grid, before, strict=True)]
    pixels, padding = _resample_pixels(image, positions, order)
    corner = [along[0] * size for along, size in zip(positions, image.spacing, strict=True)]
    return image.replace(
        pixels=pixels,
        **_resample_colours(image, positions, order, padding),
        mask=_resample_mask(image.mask, positions, order),
        outline=_resample_mask(image.outline, positions, order),
        padding=padding,
        spacing=spacing,
        geometry=image.geometry and image.geometry.moved(corner),
        slice_axis=0,
        cut_away=None,
    )


def resampling_reach(image: Image, spacing: tuple[float, ...], margin: float) -> Array:
    """Return how many pixels around its ROI the linear `resample` of an image draws on."""
    return (margin + np.array(spacing)) / image.spacing + 3


def _centred_axis(n_old: int, old_size: float, new_size: float) -> _Axis:
    step, extent = new_size / old_size, min(n_old * old_size / new_size, 2.0**62)
    n_new = max(round(extent), 1)
    if abs(extent - n_new) <= max(_WHOLE_PIXELS, SAME_SIZE * extent):
        step = n_old / n_new
    else:
        n_new = math.ceil(extent)
    return _Axis((n_old - 1 - step * (n_new - 1)) / 2, step, range(n_new))


def _needed(positions: list[Array], reach: int) -> tuple[Box, list[Array]]:
    """Return the box of old pixels that is drawn on, and the positions within it."""
    box = tuple(
        slice(max(math.floor(along[0]) - reach, 0), max(math.ceil(along[-1]), 0) + reach + 1)
        for along in positions
    )
    return box, [
        along - s.start if s.start else along for along, s in zip(positions, box, strict=True)
    ]


def _resample_pixels(
    image: Image, positions: list[Array], order: int
) -> tuple[Array, Array | None]:
    """Return the pixels, drawn from measured ones alone, and where most of one is not measured."""
    box, positions = _needed(positions, SPLINE_REACH if order > 1 else 0)
    pixels = image.pixels[box]
    measured = np.isfinite(pixels)
    if image.padding is not None:
        measured &= ~image.padding[box]
    if measured.all():
        return interpolate(pixels, positions, order), None
    with_gaps = pixels.astype(np.float64, order="C")
    with_gaps[~measured] = np.nan
    lowest = np.fmin.reduce(with_gaps, axis=None)
    found = interpolate(with_gaps, positions, order)
    padding = interpolate(measured, positions, min(order, 1)) < _HALF
    found[padding] = lowest
    return found, padding


def _resample_colours(
    image: Image, positions: list[Array], order: int, padding: Array | None
) -> dict[str, Any]:
    """Return the fields of the colours. `padding` is the new one, with any marks."""
    if image.is_colour is False:
        return {}
    coloured = image.in_colour()
    channels = np.moveaxis(np.asarray(coloured.rgb), -1, 0)
    found = [_resample_pixels(coloured.replace(pixels=one), positions, order) for one in channels]
    rgb, hidden = np.stack([pixels for pixels, _ in found], axis=-1), found[0][1]
    if image.is_colour:
        return {"rgb": rgb, "white": image.white}
    marks = padding if padding is None or hidden is None else padding & ~hidden
    return {"faint_rgb": rgb, "white": image.white, "marks": marks}


def _resample_mask(mask: Array | None, positions: list[Array], order: int) -> Array | None:
    """Mark the new pixels that are at least half covered. Only those near the mask are computed."""
    if mask is None:
        return None
    if mask.size <= _SMALL:
        return interpolate(mask, positions, min(order, 1)) >= _HALF
    found = np.zeros([len(along) for along in positions], bool)
    if (marked := bounding_box(mask)) is not None:
        near = tuple(
            slice(along.searchsorted(side.start - 1), along.searchsorted(side.stop))
            for along, side in zip(positions, marked, strict=True)
        )
        if found[near].size:
            box, within = _needed(
                [along[side] for along, side in zip(positions, near, strict=True)], 0
            )
            found[near] = interpolate(mask[box], within, min(order, 1)) >= _HALF
    found.flags.writeable = False  # spares a copy
    return found
