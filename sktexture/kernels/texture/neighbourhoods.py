"""Each pixel against its neighbours: grey-tone differences (NGTDM) and dependence (NGLDM)."""

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import inline_kernel, kernel
from sktexture.kernels.texture.grid import LANES, measure_spans, stretch_end
from sktexture.kernels.texture.level_matrices import N_FEATURES, matrix_features
from sktexture.kernels.vectors import lesser, load, matches, splat_like, store

_FLAT_COARSENESS = 1e6  # IBSI's value where the formula would divide by zero
# The neighbours' levels are summed in two halves, since the whole may not fit 16 bits.
AHEAD, BEHIND, PRESENT, ALIKE = range(4)


@kernel
def neighbourhood_features(
    levels: Array, spans: Array, parts: Array, offsets: Array, n_levels: int, as_pyradiomics: bool
) -> tuple[Array, Array]:
    """Return the NGTDM and the NGLDM features of each part. Each offset is taken both ways.

    PyRadiomics also counts the pixels that have no neighbour, with a difference of 0.
    """
    tones = np.full((parts.size - 1, 5), np.nan)
    dependences = np.empty((parts.size - 1, N_FEATURES))
    sizes = np.arange(1, 2 * offsets.size + 2)
    for part in range(parts.size - 1):
        # Whole numbers by neighbour count and level, so that the sums are exact.
        differences = np.zeros((sizes.size, n_levels + 1), np.int64)
        dependence = np.zeros((sizes.size, n_levels + 1), np.uint32)
        part_spans = spans[parts[part] : parts[part + 1]]
        n_pixels = _tally(levels, part_spans, offsets, differences, dependence)
        matrix_features(dependence, sizes, n_pixels, dependences[part])
        _tone_features(differences, dependence, as_pyradiomics, tones[part])
    return tones, dependences


@kernel
def _tally(
    levels: Array, spans: Array, offsets: Array, differences: Array, dependence: Array
) -> int:
    """Fill both matrices. Row 0 of `differences` counts the pixels that have no neighbour."""
    n_pixels, room = measure_spans(spans)
    around, first = np.empty((4, room), np.uint16), 0
    while first < len(spans):
        stop, base = stretch_end(spans, first), spans[first, 0]
        look_around(levels, base, spans[stop - 1, 1], offsets, around)
        for span in range(first, stop):
            for index in range(spans[span, 0], spans[span, 1]):
                level, k = levels[np.uint64(index)], np.uint64(index - base)
                present = around[PRESENT, k]
                summed = around[AHEAD, k] + np.int64(around[BEHIND, k])
                dependence[around[ALIKE, k], level] += 1
                differences[present, level] += abs(np.int64(level) * present - summed) + (
                    present == 0
                )
        first = stop
    return n_pixels


@kernel
def look_around(levels: Array, start: int, stop: int, offsets: Array, around: Array) -> None:
    """Write, per pixel, its ROI neighbours' sums and number, and how many share its level."""
    zero, one, room = splat_like(levels, 0), splat_like(levels, 1), around.shape[1]
    for at in range(start, stop, LANES):
        centre = load(levels, at)
        all_ahead = all_behind = present = alike = zero
        for offset in offsets:
            ahead, behind = load(levels, at + offset), load(levels, at - offset)
            all_ahead, all_behind = all_ahead + ahead, all_behind + behind
            present = present + lesser(ahead, one) + lesser(behind, one)
            alike = alike + matches(ahead, centre) + matches(behind, centre)
        store(around, AHEAD * room + at - start, all_ahead)
        store(around, BEHIND * room + at - start, all_behind)
        store(around, PRESENT * room + at - start, present)
        store(around, ALIKE * room + at - start, alike)


@kernel
def _tone_features(differences: Array, dependence: Array, as_pyradiomics: bool, out: Array) -> None:
    lonely = differences[0]
    table = np.zeros((3, lonely.size))
    n_present, n_valid = 0, 0
    for level in range(1, lonely.size):
        count = 0 if as_pyradiomics else -lonely[level]
        for row in range(len(dependence)):
            count += dependence[row, level]
        if count:
            table[0, n_present], table[1, n_present] = level, count
            for neighbours in range(1, len(differences)):
                table[2, n_present] += differences[neighbours, level] / neighbours
            n_present, n_valid = n_present + 1, n_valid + count
    if n_valid:
        tone_features(table[0], table[1], table[2], n_present, n_valid, as_pyradiomics, out)


@inline_kernel
def tone_features(
    level_of: Array,
    p: Array,
    s: Array,
    n_present: int,
    n_valid: int,
    as_pyradiomics: bool,
    out: Array,
) -> None:
    """Write the NGTDM features, from each level's count `p` and summed differences `s`."""
    weighted, all_differences = 0.0, 0.0
    for i in range(n_present):
        p[i] /= n_valid
        weighted += p[i] * s[i]
        all_differences += s[i]
    contrast, busyness, complexity, strength = 0.0, 0.0, 0.0, 0.0
    for i in range(n_present):
        for j in range(i):
            gap = abs(level_of[i] - level_of[j])
            contrast += 2 * p[i] * p[j] * gap**2
            busyness += 2 * abs(level_of[i] * p[i] - level_of[j] * p[j])
            complexity += 2 * gap * (p[i] * s[i] + p[j] * s[j]) / (p[i] + p[j])
            strength += 2 * (p[i] + p[j]) * gap**2
    out[0] = 1 / weighted if weighted else _FLAT_COARSENESS
    out[1] = contrast / max(n_present * (n_present - 1), 1) * all_differences / n_valid
    # PyRadiomics divides even by a rounding error.
    out[2] = weighted / busyness if busyness > (0 if as_pyradiomics else 1e-12) else 0.0
    out[3] = complexity / n_valid
    out[4] = strength / all_differences if all_differences else 0.0
