"""The six texture families of one binned ROI, under IBSI's ways of aggregating."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import kernel
from sktexture.kernels.region import Region
from sktexture.kernels.texture.cooccurrence import cooccurrence_features
from sktexture.kernels.texture.depths import edge_distances
from sktexture.kernels.texture.grid import PLANE_STEPS, VOLUME_STEPS, lay_out
from sktexture.kernels.texture.levels import Levels
from sktexture.kernels.texture.neighbourhoods import neighbourhood_features
from sktexture.kernels.texture.runs import run_features
from sktexture.kernels.texture.zones import zone_features


class Aggregation(NamedTuple):
    """Which pixels are neighbours, and which matrices are added up before features are averaged."""

    across_slices: bool
    per_slice: bool
    merge_directions: bool


AGGREGATIONS = {
    f"{scope}_{directions}": Aggregation(scope == "3D", scope == "2D", directions == "comb")
    for scope in ("2D", "2_5D", "3D")
    for directions in ("avg", "comb")
}


class Texture:
    """A binned ROI, laid out once. Each family has one row of features per matrix."""

    def __init__(
        self, region: Region, levels: Levels, aggregation: Aggregation, reach: int = 1
    ) -> None:
        self._across = aggregation.across_slices and region.inside.ndim == 3
        if not self._across:
            levels = levels._replace(of_pixels=region.in_slice_order(levels.of_pixels))
            region = region.slices_first()
        self._region, self._merge = region, aggregation.merge_directions
        self._steps = VOLUME_STEPS if self._across else PLANE_STEPS
        self._grid = lay_out(region.inside, levels, reach)
        self._parts = self._grid.parts(aggregation.per_slice)
        self._offsets = self._grid.offsets(self._steps)

    def cooccurrence(self, distance: int = 1) -> Array:
        """Return the GLCM features; NaN for a matrix without pairs."""
        found = cooccurrence_features(*self._matrices(distance))
        return found.reshape(-1, found.shape[2])

    def runs(self) -> Array:
        """Return the GLRLM features."""
        found = run_features(*self._matrices(1), max(self._region.inside.shape))
        return found.reshape(-1, found.shape[2])

    @cached_property
    def neighbourhoods(self) -> tuple[Array, Array]:
        """The NGTDM features, NaN where no pixel has a neighbour, and the NGLDM features."""
        grid = self._grid
        return neighbourhood_features(
            grid.levels, grid.spans, self._parts, self._offsets, grid.n_levels, False
        )

    @cached_property
    def zones(self) -> tuple[Array, Array]:
        """The GLSZM and the GLDZM features. Distances are to the edge before re-segmentation."""
        return zone_features(self._grid, self._parts, self._steps, self._depths())

    def _depths(self) -> Array:
        grid, region = self._grid, self._region
        if region.image.outline is None:
            return edge_distances(grid, self._across)
        outline, corner = region.outline()
        wider = lay_out(outline, Levels(np.ones(np.count_nonzero(outline), np.uint16), 1, 0))
        distances = wider.in_box(edge_distances(wider, self._across))
        own_box = tuple(map(slice, corner, corner + region.inside.shape))
        depths = np.zeros(grid.levels.size, np.uint16)
        grid.in_box(depths)[:] = distances.reshape(outline.shape)[own_box]
        return depths

    def _matrices(self, distance: int) -> tuple[Array, Array, Array, Array, int]:
        grid = self._grid
        offsets = self._offsets if distance == 1 else grid.offsets(self._steps, distance)
        by_matrix = offsets[None] if self._merge else offsets[:, None]
        return grid.levels, grid.spans, self._parts, by_matrix, grid.n_levels


def mean_of_defined(rows: Array) -> Array:
    """Average the matrices that have features; NaN if none has."""
    return rows[0] if len(rows) == 1 else _mean_of_defined(rows)


@kernel
def _mean_of_defined(rows: Array) -> Array:
    mean, count = np.zeros(rows.shape[1]), 0
    for row in rows:
        if not np.isnan(row[0]):
            count += 1
            for k in range(mean.size):
                mean[k] += row[k]
    for k in range(mean.size):
        mean[k] /= count
    return mean
