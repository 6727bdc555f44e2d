"""Where an image lies in the patient."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sktexture.image.arrays import Array


@dataclass(frozen=True)
class Geometry:
    """Where an image lies in the patient, in DICOM's LPS coordinates.

    The centre of a pixel is at ``origin + sum(index[a] * spacing[a] * directions[a])``.

    Parameters
    ----------
    origin : tuple of 3 float
        Centre of the first pixel, in mm.
    directions : tuple of tuple of 3 float
        One unit vector per array axis. In a sheared volume they are not at right angles.

    See Also
    --------
    Image : Holds one, with the spacing.

    Examples
    --------
    >>> axial = Geometry((0, 0, 10), ((0, 1, 0), (1, 0, 0)))
    >>> axial.moved([2.0, 0.0]).origin
    (0.0, 2.0, 10.0)
    """

    origin: tuple[float, ...]
    directions: tuple[tuple[float, ...], ...]

    def moved(self, millimetres: ArrayLike) -> "Geometry":
        """Return the geometry with its origin moved by a distance along each array axis."""
        origin = self.origin + np.asarray(millimetres) @ np.array(self.directions)
        return Geometry(tuple(origin.tolist()), self.directions)


def turned_geometry(
    geometry: Geometry, extents: Array, order: list[int], signs: Sequence[int]
) -> Geometry:
    """Return the geometry after `Image.turned`. `extents` holds each axis' length in mm."""
    to_far_end = np.zeros(len(order))
    to_far_end[order] = np.less(signs, 0) * extents[order]
    directions = np.array(geometry.directions)[order] * np.array(signs)[:, None] + 0.0
    return Geometry(geometry.moved(to_far_end).origin, tuple(map(tuple, directions.tolist())))


class DrawnMask(NamedTuple):
    """An ROI on the grid of its own file, in that file's order: its box, and where that lies."""

    inside: Array
    corner: tuple[int, ...]
    shape: tuple[int, ...]
    steps: tuple[tuple[float, ...], ...]
    origin: tuple[float, ...]


def with_axis_moved(sizes: tuple[float, ...], source: int, target: int) -> tuple[float, ...]:
    """Move one axis's size to another place, and keep the order of the rest."""
    rest = sizes[:source] + sizes[source + 1 :]
    return (*rest[:target], sizes[source], *rest[target:])
