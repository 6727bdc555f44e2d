"""Each pixel against its neighbours: grey-tone differences (NGTDM) and dependence (NGLDM)."""

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import kernel
from sktexture.kernels.texture.level_matrices import N_FEATURES, dense_features

_FLAT_COARSENESS = 1e6  # IBSI's value where the formula would divide by zero
_STRETCH = 2048  # pixels handled at once: long enough for vectors, short enough for the cache


@kernel
def neighbourhood_features(
    levels: Array, spans: Array, parts: Array, offsets: Array, n_levels: int
) -> tuple[Array, Array]:
    """Return the NGTDM and the NGLDM features of each part. Each offset is taken both ways."""
    tones, dependences = (
        np.full((parts.size - 1, 5), np.nan),
        np.empty((parts.size - 1, N_FEATURES)),
    )
    most, side = 2 * offsets.size, n_levels + 1
    for part in range(parts.size - 1):
        # Whole numbers by neighbour count and level, so that the sums are exact.
        differences = np.zeros((most + 1, side), np.int64)
        lonely = np.zeros(side, np.int64)
        dependence = np.zeros((most + 2, side), np.uint32)
        first, n_pixels = parts[part], 0
        while first < parts[part + 1]:
            stop = _stretch_end(spans, first, parts[part + 1])
            base = spans[first, 0]
            sums, present, alike = _look_around(levels, base, spans[stop - 1, 1], offsets)
            for span in range(first, stop):
                for index in range(spans[span, 0], spans[span, 1]):
                    level, k = levels[np.uint64(index)], np.uint64(index - base)
                    differences[present[k], level] += abs(np.int64(level) * present[k] - sums[k])
                    dependence[np.uint64(alike[k] + 1), level] += 1
                    if present[k] == 0:
                        lonely[level] += 1
                n_pixels += spans[span, 1] - spans[span, 0]
            first = stop
        dense_features(dependence, n_pixels, dependences[part])
        _tone_features(differences, dependence, lonely, tones[part])
    return tones, dependences


@kernel
def _stretch_end(spans: Array, first: int, limit: int) -> int:
    """Return where the spans stop that are handled together with span `first`."""
    stop = first + 1
    while stop < limit and spans[stop, 1] - spans[first, 0] <= _STRETCH:
        stop += 1
    return stop


@kernel
def _look_around(
    levels: Array, start: int, stop: int, offsets: Array
) -> tuple[Array, Array, Array]:
    """Return, per pixel, its ROI neighbours' sum and number, and how many share its level."""
    own = levels[start:stop]
    sums = np.zeros(own.size, np.int32)
    present, alike = np.zeros(own.size, np.uint16), np.zeros(own.size, np.uint16)
    for offset in offsets:
        ahead, behind = levels[start + offset :], levels[start - offset :]
        for k in range(own.size):
            sums[k] += ahead[k] + behind[k]
        for k in range(own.size):
            present[k] += np.uint16(ahead[k] != 0) + np.uint16(behind[k] != 0)
            alike[k] += np.uint16(ahead[k] == own[k]) + np.uint16(behind[k] == own[k])
    return sums, present, alike


@kernel
def _tone_features(differences: Array, dependence: Array, lonely: Array, out: Array) -> None:
    table = np.zeros((3, lonely.size))
    n_present, n_valid = 0, 0
    for level in range(1, lonely.size):
        count = -lonely[level]
        for row in range(len(dependence)):
            count += dependence[row, level]
        if count:
            table[0, n_present], table[1, n_present] = level, count
            for neighbours in range(1, len(differences)):
                table[2, n_present] += differences[neighbours, level] / neighbours
            n_present, n_valid = n_present + 1, n_valid + count
    if not n_valid:
        return
    level_of, p, s = table[0], table[1], table[2]
    weighted, all_differences = 0.0, 0.0
    for i in range(n_present):
        p[i] /= n_valid
        weighted += p[i] * s[i]
        all_differences += s[i]
    contrast, busyness, complexity, strength = 0.0, 0.0, 0.0, 0.0
    for i in range(n_present):
        for j in range(i):
            gap = level_of[i] - level_of[j]
            contrast += 2 * p[i] * p[j] * gap**2
            busyness += 2 * abs(level_of[i] * p[i] - level_of[j] * p[j])
            complexity += 2 * gap * (p[i] * s[i] + p[j] * s[j]) / (p[i] + p[j])
            strength += 2 * (p[i] + p[j]) * gap**2
    out[0] = 1 / weighted if weighted else _FLAT_COARSENESS
    out[1] = contrast / max(n_present * (n_present - 1), 1) * all_differences / n_valid
    out[2] = weighted / busyness if busyness > 1e-12 else 0.0
    out[3] = complexity / n_valid
    out[4] = strength / all_differences if all_differences else 0.0
