"""What the readers of drawn outlines share."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sktexture.exceptions import ReadError
from sktexture.image import Array
from sktexture.io.outlines.contours import filled_plane

Size = tuple[int, ...]
_FARTHEST = 1e7  # pixels
_OVERHANG = 0.1  # of the picture's side
# ImageJ gives a centre on the outline to the pixel on its left or above it.
_TIE_BREAK = np.array([1e-11, 1e-7])


class Shape(NamedTuple):
    """One drawn area: its name, how it is filled, its (x, y), and its slice and time from 0."""

    name: str
    fill: Callable[[Size], Array]
    points: Array
    page: int | None = None
    time: int | None = None

    def lies_on(self, size: Size) -> bool:
        """Whether it is on a picture of this size, give or take a slip of the hand."""
        shares = self.points / size[::-1]
        return bool(shares.min() >= -_OVERHANG and shares.max() <= 1 + _OVERHANG)


def as_points(numbers: Any, fewest: int = 3) -> Array:
    """Check an outline's (x, y), and drop any third coordinate."""
    points = np.array(numbers, np.float64)
    if points.ndim != 2 or len(points) < fewest or not (np.abs(points) < _FARTHEST).all():
        raise ReadError("an outline's points are too few, or damaged. Export it again.")
    return points[:, [0, 1]]


def polygons(name: str, rings: list[Any]) -> Shape:
    """Make a shape by the even-odd rule, where (0, 0) is the first pixel's top left corner."""
    points = [as_points(ring) for ring in rings]
    outlines = [ring[:, ::-1] - 0.5 + _TIE_BREAK for ring in points]
    return Shape(name, lambda size: filled_plane(outlines, size, True), np.vstack(points))
