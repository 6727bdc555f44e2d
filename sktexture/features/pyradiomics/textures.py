"""PyRadiomics' classes of one image's features, for the whole ROI or for each of its pixels."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from sktexture.exceptions import ImageError
from sktexture.features.columns import column_of
from sktexture.features.pyradiomics.binning import binned
from sktexture.features.pyradiomics.names import ibsi_tags
from sktexture.features.pyradiomics.settings import Settings
from sktexture.image import Array, as_volume
from sktexture.kernels.spans import placed_inside
from sktexture.kernels.texture.cooccurrence import cooccurrence_features
from sktexture.kernels.texture.grid import Grid, lay_out
from sktexture.kernels.texture.intensity import (
    STATISTICS,
    level_counts,
    level_spread,
    write_statistics,
)
from sktexture.kernels.texture.levels import MAX_TEXTURE_LEVELS
from sktexture.kernels.texture.matrices import mean_of_defined
from sktexture.kernels.texture.neighbourhoods import neighbourhood_features
from sktexture.kernels.texture.runs import run_features
from sktexture.kernels.texture.windows import Rules, Windows, steps_within
from sktexture.kernels.texture.zones import zone_features

_NORMS = {"manhattan": 1, "euclidean": 2, "infinity": np.inf}
_THE_WHOLE = np.zeros(1, np.int64)
_CELLS_PER_PIXEL = 100  # of a matrix, beyond which plain loops are quicker than clearing it


def rules_of(settings: Settings, spacing: Array) -> Rules:
    """Translate the settings. A 2-D image counts as a volume of one slice."""
    forced = settings["force2Ddimension"] + 3 - len(spacing) if settings["force2D"] else None
    rules = Rules(
        tuple(axis != forced for axis in range(3)),
        tuple(settings["distances"]),
        settings["symmetricalGLCM"],
        settings["gldm_a"],
        as_pyradiomics=True,
    )
    if (norm := settings["weightingNorm"]) is None:
        return rules

    def lengths(steps: Array) -> Array:
        in_mm = steps * np.r_[1, spacing][-3:]
        return (
            np.linalg.norm(in_mm, _NORMS[norm], axis=1) if norm in _NORMS else np.ones(len(steps))
        )

    return rules._replace(
        pair_weights=lambda steps: np.exp(-(lengths(steps) ** 2)), run_weights=lengths
    )


class Measured:
    """One image within a box. `features` gives a class's values for each of the `centres`."""

    radii: list[int] | None = None

    def __init__(
        self, values: Array, inside: Array, spacing: Array, settings: Settings, has_texture: bool
    ) -> None:
        self.inside, self.settings, self.rules = inside, settings, rules_of(settings, spacing)
        self.voxel, self.values = spacing.prod(), values[inside].astype(np.float64, copy=False)
        self.levels = binned(self.values, values.dtype, settings, has_texture)
        sides = as_volume(inside).shape
        self.reach = tuple(
            (side - 1) * on for side, on in zip(sides, self.rules.linked, strict=True)
        )
        if has_texture and not len(steps_within(self.reach, self.rules.distances)):
            raise ImageError(
                "no pixel of the ROI has a neighbour at these distances. Check them, and force2D."
            )

    @cached_property
    def is_flat(self) -> bool:
        """Whether the ROI fills one grey level."""
        return bool(self.levels.of_pixels.min() == self.levels.n_levels)

    @cached_property
    def windows(self) -> Windows:
        """The plain kernels, which follow any rules."""
        return Windows(
            self.placed(self.levels.of_pixels), self.levels.n_levels, self.rules, self.radii
        )

    def placed(self, of_pixels: Array) -> Array:
        """Return a volume of one value per ROI pixel, with 0 elsewhere."""
        return as_volume(placed_inside(of_pixels, self.inside))

    def features(self, kind: str, names: list[str], centres: Array = _THE_WHOLE) -> list[Any]:
        """Return the named features of a class."""
        if kind == "firstorder":
            found = self._first_order(centres, not {"Entropy", "Uniformity"}.isdisjoint(names))
            return [found[name] for name in names]
        tags, columns = ibsi_tags(kind), self.texture(kind, centres) if names != ["MCC"] else []
        return [
            self._maximal_correlation(centres) if name == "MCC" else columns[column_of(tags[name])]
            for name in names
        ]

    def texture(self, kind: str, centres: Array) -> Any:
        """Return a class's kernel's columns."""
        windows = self.windows
        measures: dict[str, Callable[[Array], Array]] = {
            "glcm": windows.cooccurrence,
            "glrlm": windows.runs,
            "glszm": windows.zones,
            "gldm": windows.dependence,
            "ngtdm": windows.tones,
        }
        return measures[kind](centres).T

    def statistics(self, centres: Array, with_levels: bool) -> tuple[Any, Any, Any]:
        """Return the columns of `STATISTICS`, the pixels' number, and uniformity and entropy."""
        raise NotImplementedError

    def _maximal_correlation(self, centres: Array) -> Array:
        return np.ones(len(centres)) if self.is_flat else self.windows.maximal_correlation(centres)

    def _first_order(self, centres: Array, with_levels: bool) -> dict[str, Any]:
        columns, count, spread = self.statistics(centres, with_levels)
        of = dict(zip(STATISTICS, columns, strict=True))
        square = of["var"] + (of["mean"] + self.settings["voxelArrayShift"]) ** 2
        shared = {
            name: of.get(tag.removeprefix("stat_")) for name, tag in ibsi_tags("firstorder").items()
        }
        return (
            shared
            | dict(zip(("Uniformity", "Entropy"), spread, strict=False))
            | {
                "Energy": count * square,
                "TotalEnergy": count * square * self.voxel,
                "RootMeanSquared": np.sqrt(square),
                "StandardDeviation": np.sqrt(of["var"]),
                "Kurtosis": (of["kurt"] + 3) * (of["var"] > 0),
            }
        )


class WholeROI(Measured):
    """One value per feature, from the vectorised kernels wherever the rules are theirs."""

    def statistics(self, centres: Array, with_levels: bool) -> tuple[Any, Any, Any]:
        write_statistics(np.sort(self.values), found := np.empty(len(STATISTICS)))
        return (
            found,
            self.values.size,
            level_spread(level_counts(*self.levels[:2]), self.values.size),
        )

    def texture(self, kind: str, centres: Array) -> Any:
        rules, n_levels = self.rules, self.levels.n_levels
        is_vectorised = {
            "glcm": rules.is_symmetric
            and not rules.pair_weights
            and n_levels**2 < _CELLS_PER_PIXEL * self.values.size,
            "glrlm": not rules.run_weights and self._has_pairs_each_way,
            "gldm": rules.distances == (1,) and not rules.tolerance,
            "ngtdm": rules.distances == (1,),
        }
        if not is_vectorised.get(kind, True) or (
            n_levels > MAX_TEXTURE_LEVELS and kind in ("glcm", "ngtdm")
        ):
            return super().texture(kind, centres)[:, 0]
        grid = self._grid
        walk = grid.levels, grid.spans, grid.parts(False)
        if kind == "glcm":
            offsets = self._offsets(rules.distances)[:, None]
            return mean_of_defined(cooccurrence_features(*walk, offsets, n_levels)[0])
        if kind == "glrlm":
            offsets = self._offsets((1,))[:, None]
            return mean_of_defined(
                run_features(*walk, offsets, n_levels, max(self.inside.shape))[0]
            )
        if kind == "glszm":
            steps: Any = tuple(map(tuple, steps_within(self.reach, (1,)).tolist()))
            return zone_features(grid, walk[2], steps, np.zeros_like(grid.levels))[0][0]
        return self._neighbourhoods[kind == "gldm"][0]

    def _maximal_correlation(self, centres: Array) -> Any:
        return super()._maximal_correlation(centres)[0]

    @cached_property
    def _grid(self) -> Grid:
        return lay_out(self.inside, self.levels, max(self.rules.distances))

    def _offsets(self, distances: tuple[int, ...]) -> Array:
        _, height, width = self._grid.shape
        return steps_within(self.reach, distances) @ [height * width, width, 1]

    @cached_property
    def _has_pairs_each_way(self) -> bool:
        """Whether PyRadiomics surely skips no direction. The middle of the ROI mostly shows it."""
        grid = self._grid
        some = grid.spans[:: len(grid.spans) // 32 + 1].sum(axis=1) // 2
        return bool(grid.levels[some[:, None] + self._offsets((1,))].any(axis=0).all())

    @cached_property
    def _neighbourhoods(self) -> tuple[Array, Array]:
        grid = self._grid
        return neighbourhood_features(
            grid.levels, grid.spans, grid.parts(False), self._offsets((1,)), grid.n_levels, True
        )


class EachPixel(Measured):
    """A value per feature for each window."""

    def __init__(
        self, values: Array, inside: Array, spacing: Array, settings: Settings, has_texture: bool
    ) -> None:
        counted = inside if settings["maskedKernel"] else np.ones_like(inside)
        super().__init__(values, counted, spacing, settings, has_texture)
        self.radii = [settings["kernelRadius"] * on for on in self.rules.linked]
        self._laid_out = self.windows.lay_out(self.placed(self.values))

    def statistics(self, centres: Array, with_levels: bool) -> tuple[Any, Any, Any]:
        windows, spread = self.windows, np.empty(0)
        if with_levels:
            spread = windows.histogram(centres).T[
                [column_of("ih_uniformity"), column_of("ih_entropy")]
            ]
        return windows.statistics(centres, self._laid_out).T, windows.sizes(centres), spread

    def texture(self, kind: str, centres: Array) -> Any:
        columns = super().texture(kind, centres)
        if kind == "glcm":  # PyRadiomics' joint average alone is NaN where a direction has no pair
            columns[column_of("cm_joint_avg"), columns[-1] < self._n_matrices] = np.nan
        return columns

    @cached_property
    def _n_matrices(self) -> int:
        fitting = tuple(d for d in self.rules.distances if d <= 2 * self.settings["kernelRadius"])
        rules = self.rules._replace(distances=fitting or self.rules.distances)
        whole = Windows(as_volume(self.inside).astype(np.uint16), 1, rules)
        return int(whole.cooccurrence(_THE_WHOLE)[0, -1])
