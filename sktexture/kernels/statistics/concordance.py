"""Harrell's C-index, from comparisons between cases that one model scored."""

import numpy as np

from sktexture.image import Array
from sktexture.kernels.compiling import kernel

_TIED = 1e-8  # risks this close count as equal, as in scikit-survival


def concordance_within(event: Array, time: Array, risk: Array, fit: Array, weights: Array) -> Array:
    """Return the share of rightly ordered pairs within each `fit`, per row of case `weights`.

    A pair counts if one case had the event while the other was still known to be free of it.
    """
    totals = np.zeros((2, len(weights)))
    for number in np.unique(fit):
        rows = np.flatnonzero(fit == number)
        rows = rows[np.lexsort((event[rows], -time[rows]))]
        # Latest first, so an event is compared with all cases before the events of its time.
        is_new = np.r_[True, (np.diff(time[rows]) != 0) | np.diff(event[rows])]
        outlasting = np.maximum.accumulate(np.arange(len(rows)) * is_new) * event[rows]
        ordered = np.sort(risk[rows])
        totals += _count_pairs(
            outlasting,
            np.searchsorted(ordered, risk[rows]),
            np.searchsorted(ordered, risk[rows] - _TIED, "left"),
            np.searchsorted(ordered, risk[rows] + _TIED, "right"),
            np.ascontiguousarray(weights[:, rows], np.float64),
        )
    with np.errstate(invalid="ignore"):  # a resample may have no pair
        return totals[0] / totals[1]


@kernel
def _count_pairs(
    outlasting: Array, rank: Array, below: Array, not_above: Array, weights: Array
) -> Array:
    """Weigh the right pairs, and all pairs. A Fenwick tree holds the weight at each risk's rank."""
    n_draws, n_cases = weights.shape
    totals = np.zeros((2, n_draws))
    for draw in range(n_draws):
        tree, entered, entered_weight = np.zeros(n_cases + 1), 0, 0.0
        for case in range(n_cases):
            if outlasting[case] == 0:
                continue
            while entered < outlasting[case]:
                node = rank[entered] + 1
                while node <= n_cases:
                    tree[node] += weights[draw, entered]
                    node += node & -node
                entered_weight += weights[draw, entered]
                entered += 1
            for node in (below[case], not_above[case]):  # their mean gives ties a half
                while node > 0:
                    totals[0, draw] += weights[draw, case] * tree[node] / 2
                    node -= node & -node
            totals[1, draw] += weights[draw, case] * entered_weight
    return totals
