"""Exact p-values of rank tests, by counting every way to deal the cases to the classes.

A feature is a row of ranks. Ranks are doubled, so that the mean rank of a tie is a whole number.
"""

import math
from collections import defaultdict

import numpy as np
from scipy import stats

from sktexture.image import Array

_SMALL_CLASS = 8  # as in SciPy, which is exact only without ties
_SMALL_TIED_SAMPLE = 40
_MOST_ADDITIONS = 20_000_000
# With more than three classes, few deals have the same rank sums, so each costs more.
_MOST_DEALS_OF_THREE, _MOST_DEALS = 20_000_000, 1_000_000


def exact_rank_sum(ranks: Array, members: list[Array]) -> Array:
    """Return twice the smaller tail of the rank sum; NaN where the sample is not small."""
    smaller = min(members, key=np.count_nonzero)
    n, size = smaller.size, int(smaller.sum())
    pvalues = np.full(len(ranks), np.nan)
    if size > _SMALL_CLASS and n > _SMALL_TIED_SAMPLE:
        return pvalues
    for pattern, rows in _by_ties(ranks).items():
        n_distinct, of_smaller = len(set(pattern)), ranks[rows][:, smaller]
        if n_distinct == n:
            if size <= _SMALL_CLASS:
                others = ranks[rows][:, ~smaller]
                pvalues[rows] = stats.mannwhitneyu(
                    of_smaller, others, method="exact", axis=1
                ).pvalue
        elif n_distinct * n * size**2 <= _MOST_ADDITIONS:
            ways, sums = _ways_by_sum(pattern, size), (2 * of_smaller.sum(axis=1)).astype(int)
            tails = np.minimum(ways.cumsum(), ways[::-1].cumsum()[::-1])
            pvalues[rows] = np.minimum(2 * tails[sums] / ways.sum(), 1)
    return pvalues


def exact_kruskal(ranks: Array, members: list[Array]) -> Array:
    """Return the share of deals with as large a statistic; NaN where they are too many."""
    sizes = np.array([member.sum() for member in members])
    pvalues = np.full(len(ranks), np.nan)
    log_deals = math.lgamma(sizes.sum() + 1) - sum(math.lgamma(size + 1) for size in sizes)
    if log_deals > math.log(_MOST_DEALS_OF_THREE if len(sizes) == 3 else _MOST_DEALS):
        return pvalues
    if sizes.sum() > _SMALL_TIED_SAMPLE:
        return pvalues
    weights = np.lcm.reduce(sizes) // sizes  # the statistic rises with this sum of whole numbers
    observed = (2 * ranks @ np.transpose(members)).astype(np.int64) ** 2 @ weights
    for pattern, rows in _by_ties(ranks).items():
        sums, ways = _ways_by_sums(pattern, sizes)
        statistics = sums**2 @ weights
        pvalues[rows] = [
            ways[statistics >= statistic].sum() / ways.sum() for statistic in observed[rows]
        ]
    return pvalues


def _by_ties(ranks: Array) -> dict[tuple[int, ...], list[int]]:
    """Group the rows by their sorted, doubled ranks, which decide the null distribution."""
    groups = defaultdict(list)
    for row, pattern in enumerate(np.sort(2 * ranks, axis=1).astype(int).tolist()):
        groups[tuple(pattern)].append(row)
    return groups


def _ways_by_sum(ranks: tuple[int, ...], size: int) -> Array:
    """Count the ways to choose `size` of the sorted ranks, by their sum."""
    ways = np.zeros((size + 1, sum(ranks[-size:]) + 1))
    ways[0, 0] = 1
    for rank, copies in zip(*np.unique(ranks, return_counts=True), strict=True):
        before = ways[:, : size * rank + 1].copy()
        for taken in range(1, min(copies, size) + 1):
            source = before[:-taken, : ways.shape[1] - taken * rank]
            ways[taken:, taken * rank :][:, : source.shape[1]] += (
                float(math.comb(copies, taken)) * source
            )
    return ways[size]


def _ways_by_sums(ranks: tuple[int, ...], sizes: Array) -> tuple[Array, Array]:
    """Return each possible row of the classes' rank sums, and the number of deals that give it."""
    # A state is one number, with a digit per class: its count of cases, and their rank sum.
    one_case = sizes * max(ranks) + 1
    bases = one_case * (sizes + 1)
    places = np.cumprod([1, *bases[:-1]])
    states: Array = np.zeros(1, np.int64)
    ways: Array = np.ones(1)
    for rank in ranks:
        state, to = np.nonzero(states[:, None] // places % bases // one_case < sizes)
        states, merged = np.unique(
            states[state] + (one_case[to] + rank) * places[to], return_inverse=True
        )
        ways = np.bincount(merged, ways[state])
    return states[:, None] // places % bases % one_case, ways
