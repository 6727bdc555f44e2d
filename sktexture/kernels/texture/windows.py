"""The features of a window around each of an ROI's pixels, or of one patch that holds them all."""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import inline_kernel, kernel
from sktexture.kernels.texture import level_matrices, pair_formulas
from sktexture.kernels.texture.grid import LANES, VOLUME_STEPS
from sktexture.kernels.texture.intensity import (
    OF_HISTOGRAM,
    STATISTICS,
    write_histogram_statistics,
    write_statistics,
)
from sktexture.kernels.texture.pair_formulas import difference_weights, new_marginals
from sktexture.kernels.texture.patches import (
    Patch,
    Tally,
    patch_cooccurrence,
    patch_dependence,
    patch_maximal_correlation,
    patch_runs,
    patch_tones,
    patch_zones,
)

_N_STATISTICS, _N_OF_HISTOGRAM = len(STATISTICS), len(OF_HISTOGRAM)
_N_OF_PAIRS, _N_OF_MATRIX = pair_formulas.N_FEATURES, level_matrices.N_FEATURES


class Rules(NamedTuple):
    """Which pixels are neighbours, and how they are counted. The defaults are IBSI's."""

    linked: tuple[bool, ...] = (True, True, True)  # the axes along which there are neighbours
    distances: tuple[int, ...] = (1,)
    is_symmetric: bool = True
    tolerance: int = 0
    pair_weights: Callable[[Array], Array] | None = None  # of an array of steps
    run_weights: Callable[[Array], Array] | None = None
    as_pyradiomics: bool = False


@cache
def steps_within(reach: tuple[int, ...], distances: tuple[int, ...]) -> Array:
    """Return one of each pair of opposed steps whose longest part is one of the distances."""
    farthest = [min(side, max(distances)) for side in reach]
    steps = itertools.product(*(range(side, -side - 1, -1) for side in farthest))
    kept = [step for step in steps if step > (0, 0, 0) and max(map(abs, step)) in distances]
    return np.array(kept, np.int64).reshape(-1, 3)


class _Frame(NamedTuple):
    """The levels of the whole, a window's offsets in it, and their places in the patch."""

    levels: Array
    window: Array
    places: Array
    rank_of: Array  # by level, and zero between windows


class Windows:
    """A volume of grey levels, 0 outside the ROI. A family has a row of features per centre.

    Without `radii` there is one window, the whole volume, and so one centre, which is 0.
    """

    def __init__(
        self, levels: Array, n_levels: int, rules: Rules, radii: Sequence[int] | None = None
    ) -> None:
        self._n_levels, self._rules = n_levels, rules
        self._radii = (
            [0, 0, 0] if radii is None else list(map(min, radii, np.subtract(levels.shape, 1)))
        )
        sides = levels.shape if radii is None else [2 * radius + 1 for radius in self._radii]
        self._reach = tuple(
            int(side - 1) * on for side, on in zip(sides, rules.linked, strict=True)
        )
        border = [min(reach, max(rules.distances)) for reach in self._reach]
        self._shape: Any = tuple(
            int(side + 2 * width) for side, width in zip(sides, border, strict=True)
        )
        self._levels = self._padded(levels)
        members = np.array(np.nonzero(levels if radii is None else np.ones(sides))).T
        self._window = (members - self._radii) @ _strides(self._levels.shape)
        self._places = (members + border) @ _strides(self._shape)
        self._most_ranks = min(len(members), n_levels)

    def centres(self, marked: Array) -> Array:
        """Return the centres of the windows around the marked pixels, in their order."""
        return np.flatnonzero(self._padded(marked))

    def statistics(self, centres: Array, values: Array) -> Array:
        """Return the `STATISTICS` of the values, which `lay_out` has placed."""
        return _statistics(self._levels.ravel(), values, self._window, centres)

    def lay_out(self, values: Array) -> Array:
        """Place a volume of values as the levels are."""
        return self._padded(values.astype(np.float64, copy=False)).ravel()

    def sizes(self, centres: Array) -> Array:
        """Count each window's pixels."""
        return np.count_nonzero(self._levels.ravel()[centres[:, None] + self._window], axis=1)

    def histogram(self, centres: Array) -> Array:
        """Return `OF_HISTOGRAM`."""
        return _histogram(self._levels.ravel(), self._n_levels, self._window, centres)

    def cooccurrence(self, centres: Array) -> Array:
        """Return the co-occurrence features, and last the number of matrices."""
        (_, offsets, weights), n = self._directions(self._rules.pair_weights), self._n_levels
        rules = offsets, weights, self._rules.is_symmetric
        return _cooccurrence(
            *self._room(self._most_ranks + 1),
            centres,
            *rules,
            new_marginals(n),
            difference_weights(n),
        )

    def maximal_correlation(self, centres: Array) -> Array:
        """Return the maximal correlation coefficient."""
        _, offsets, weights = self._directions(self._rules.pair_weights)
        rules = offsets, weights, self._rules.is_symmetric
        return _maximal_correlation(*self._room(self._most_ranks + 1), centres, *rules)

    def runs(self, centres: Array) -> Array:
        """Return the run length features."""
        rules = *self._directions(self._rules.run_weights, (1,)), self._rules.as_pyradiomics
        return _runs(*self._room(max(self._shape)), centres, *rules)

    def zones(self, centres: Array) -> Array:
        """Return the size zone features."""
        return _zones(*self._room(len(self._window)), centres, self._directions(None, (1,))[1])

    def dependence(self, centres: Array) -> Array:
        """Return the dependence features."""
        offsets = self._directions(None)[1]
        return _dependence(
            *self._room(2 * offsets.size + 1), centres, offsets, self._rules.tolerance
        )

    def tones(self, centres: Array) -> Array:
        """Return the tone difference features."""
        frame, patch, _ = self._room(1)
        return _tones(frame, patch, centres, self._directions(None)[1], self._rules.as_pyradiomics)

    def _padded(self, volume: Array) -> Array:
        if not any(self._radii):
            return np.ascontiguousarray(volume)
        return np.ascontiguousarray(np.pad(volume, np.c_[self._radii, self._radii]))

    def _directions(
        self, weigh: Callable[[Array], Array] | None, distances: tuple[int, ...] = ()
    ) -> tuple[Array, Array, Array]:
        steps = steps_within(self._reach, distances or self._rules.distances)
        return steps, steps @ _strides(self._shape), np.zeros(0) if weigh is None else weigh(steps)

    def _room(self, n_rows: int) -> tuple[_Frame, Patch, Tally]:
        """Return what one thread works in. The table takes memory only where it is touched."""
        side, count = self._most_ranks + 1, len(self._window)
        rank_of = np.zeros(self._n_levels + 1, np.uint16)
        ranks = np.zeros(math.prod(self._shape) + LANES, np.uint16)
        patch = Patch(
            ranks,
            np.empty(count + 1, np.int64),
            np.zeros(side + 1, np.int64),
            self._shape,
            np.zeros_like(ranks),
            np.zeros(ranks.size, np.int32),
        )
        n_directions = max(len(steps_within(self._reach, self._rules.distances)), len(VOLUME_STEPS))
        tally = Tally(
            np.zeros((n_rows, side), np.int64),
            np.empty(min(n_rows * side, count * n_directions) + 1, np.int64),
            np.zeros(side, np.int64),
            np.zeros(n_rows, np.int64),
            np.arange(1, n_rows + 1),
            np.empty(_N_OF_PAIRS),
        )
        return _Frame(self._levels.ravel(), self._window, self._places, rank_of), patch, tally


def _strides(shape: Sequence[int]) -> Array:
    return np.array([shape[1] * shape[2], shape[2], 1])


@kernel
def _gather(frame: _Frame, patch: Patch, centre: int) -> tuple[int, int]:
    """Copy a window to the patch. Return its numbers of pixels and of different levels."""
    levels, window, places, rank_of = frame
    ranks, inside, level_of = patch.ranks, patch.places, patch.level_of
    n_pixels = n_ranks = 0
    for k in range(window.size):
        level = levels[np.uint64(centre + window[k])]
        if level and not rank_of[level]:
            n_ranks += 1
            rank_of[level], level_of[np.uint64(n_ranks)] = n_ranks, level
        ranks[np.uint64(places[k])], inside[np.uint64(n_pixels)] = (
            rank_of[level],
            places[k],
        )
        patch.levels[np.uint64(places[k])] = level
        n_pixels += level != 0
    for rank in range(1, n_ranks + 1):
        rank_of[np.uint64(level_of[rank])] = 0
    return n_pixels, n_ranks


@inline_kernel
def _sort_few(values: Array, count: int, ordered: Array) -> None:
    """Sort by counting the smaller values, which has no branch to mispredict."""
    for k in range(count):
        value, place = values[k], 0
        for other in range(k):
            place += values[other] <= value
        for other in range(k + 1, count):
            place += values[np.uint64(other)] < value
        ordered[np.uint64(place)] = value


@kernel
def _statistics(levels: Array, values: Array, window: Array, centres: Array) -> Array:
    out, found, ordered = (
        np.empty((centres.size, _N_STATISTICS)),
        np.empty(window.size + 1),
        np.empty(window.size),
    )
    for row, centre in enumerate(centres):
        count = 0
        for offset in window:
            found[np.uint64(count)] = values[np.uint64(centre + offset)]
            count += levels[np.uint64(centre + offset)] != 0
        _sort_few(found, count, ordered)
        write_statistics(ordered[:count], out[row])
    return out


@kernel
def _histogram(levels: Array, n_levels: int, window: Array, centres: Array) -> Array:
    out, counts = np.empty((centres.size, _N_OF_HISTOGRAM)), np.zeros(n_levels + 1, np.int64)
    ordered = np.empty(window.size)
    for row, centre in enumerate(centres):
        lowest, highest, count = n_levels, 0, 0
        for offset in window:
            level = int(levels[np.uint64(centre + offset)])
            if level:
                counts[level] += 1
                lowest, highest = min(lowest, level), max(highest, level)
        for level in range(lowest, highest + 1):
            for _ in range(counts[level]):
                ordered[np.uint64(count)], count = level, count + 1
        write_histogram_statistics(counts[1:], ordered[:count], out[row])
        counts[lowest : highest + 1] = 0
    return out


@kernel
def _cooccurrence(
    frame: _Frame,
    patch: Patch,
    tally: Tally,
    centres: Array,
    offsets: Array,
    weights: Array,
    is_symmetric: bool,
    marginals: Array,
    by_difference: Array,
) -> Array:
    out = np.empty((centres.size, _N_OF_PAIRS + 1))
    for row, centre in enumerate(centres):
        n_pixels, n_ranks = _gather(frame, patch, centre)
        out[row, _N_OF_PAIRS] = patch_cooccurrence(
            patch,
            n_pixels,
            n_ranks,
            offsets,
            weights,
            is_symmetric,
            tally,
            marginals,
            by_difference,
            out[row],
        )
    return out


@kernel
def _maximal_correlation(
    frame: _Frame,
    patch: Patch,
    tally: Tally,
    centres: Array,
    offsets: Array,
    weights: Array,
    is_symmetric: bool,
) -> Array:
    out = np.empty(centres.size)
    for row, centre in enumerate(centres):
        n_pixels, n_ranks = _gather(frame, patch, centre)
        out[row] = patch_maximal_correlation(
            patch, n_pixels, n_ranks, offsets, weights, is_symmetric, tally
        )
    return out


@kernel
def _runs(
    frame: _Frame,
    patch: Patch,
    tally: Tally,
    centres: Array,
    steps: Array,
    offsets: Array,
    weights: Array,
    as_pyradiomics: bool,
) -> Array:
    out = np.empty((centres.size, _N_OF_MATRIX))
    for row, centre in enumerate(centres):
        n_pixels, n_ranks = _gather(frame, patch, centre)
        patch_runs(
            patch, n_pixels, n_ranks, steps, offsets, weights, as_pyradiomics, tally, out[row]
        )
    return out


@kernel
def _zones(frame: _Frame, patch: Patch, tally: Tally, centres: Array, offsets: Array) -> Array:
    out, found = np.empty((centres.size, _N_OF_MATRIX)), np.empty(frame.window.size + 1, np.int64)
    for row, centre in enumerate(centres):
        n_pixels, n_ranks = _gather(frame, patch, centre)
        patch_zones(patch, n_pixels, n_ranks, offsets, tally, found, out[row])
    return out


@kernel
def _dependence(
    frame: _Frame, patch: Patch, tally: Tally, centres: Array, offsets: Array, tolerance: int
) -> Array:
    around = np.empty((4, patch.levels.size), np.uint16)
    out = np.empty((centres.size, _N_OF_MATRIX))
    for row, centre in enumerate(centres):
        n_pixels, n_ranks = _gather(frame, patch, centre)
        patch_dependence(patch, n_pixels, n_ranks, offsets, tolerance, tally, around, out[row])
    return out


@kernel
def _tones(
    frame: _Frame, patch: Patch, centres: Array, offsets: Array, as_pyradiomics: bool
) -> Array:
    out, sums = np.empty((centres.size, 5)), np.empty((3, patch.level_of.size))
    around = np.empty((4, patch.levels.size), np.uint16)
    for row, centre in enumerate(centres):
        n_pixels, n_ranks = _gather(frame, patch, centre)
        patch_tones(patch, n_pixels, n_ranks, offsets, as_pyradiomics, around, sums, out[row])
    return out
