"""Tests of whether classes differ, for all features at once. Here a feature is a row."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from sktexture.image import Array
from sktexture.kernels.statistics.exact import exact_kruskal, exact_rank_sum


class Findings(NamedTuple):
    """Each feature's test, p-value, effect size, and the name of that size."""

    tests: Array
    pvalues: Array
    effects: Array
    measures: Array


def compare_classes(X: Array, members: list[Array], assumption_alpha: float) -> Findings:
    """Test each column of `X` by ANOVA where its assumptions hold, and else by ranks."""
    features = np.ascontiguousarray(X.T)
    n_features, two_classes = len(features), len(members) == 2
    found = Findings(
        np.full(n_features, "constant", object),
        np.ones(n_features),
        np.zeros(n_features),
        np.full(n_features, "none", object),
    )
    varying = np.flatnonzero(np.ptp(features, axis=1))
    features = features[varying]
    # Sums of squares lose precision on values that are tiny or far from zero.
    scaled = _centred(features) / np.ptp(features, axis=1, keepdims=True)
    groups = [scaled.compress(member, axis=1) for member in members]
    parametric = _suits_anova(groups, assumption_alpha)
    if (rows := varying[parametric]).size:
        found.tests[rows] = "anova"
        found.measures[rows] = "cohen_d" if two_classes else "eta_squared"
        found.pvalues[rows], found.effects[rows] = anova([group[parametric] for group in groups])
    if (rows := varying[~parametric]).size:
        found.tests[rows] = "mannwhitney" if two_classes else "kruskal"
        found.measures[rows] = "rank_biserial" if two_classes else "epsilon_squared"
        ranks = stats.rankdata(features[~parametric], axis=1)
        rank_test = _mann_whitney if two_classes else _kruskal
        found.pvalues[rows], found.effects[rows] = rank_test(ranks, members)
    return found


def _centred(rows: Array) -> Array:
    return rows - rows.mean(axis=1, keepdims=True)


def _suits_anova(groups: list[Array], alpha: float) -> Array:
    suits = np.all([(np.ptp(group, axis=1) > 0) & (group.shape[1] >= 3) for group in groups], 0)
    if suits.any():
        levene, _ = anova([np.abs(_centred(group[suits])) for group in groups])
        suits[suits] = levene > alpha
    for group in groups:
        if suits.any():
            rescaled = group[suits] / np.ptp(group[suits], axis=1, keepdims=True)
            suits[suits] = stats.shapiro(rescaled, axis=1).pvalue > alpha
    return suits


def anova(groups: list[Array]) -> tuple[Array, Array]:
    """Return the p-values of one-way ANOVA, and Cohen's d or eta squared."""
    sizes = np.array([group.shape[1] for group in groups])
    means = np.column_stack([group.mean(axis=1) for group in groups])
    grand_mean = (sizes * means).sum(axis=1, keepdims=True) / sizes.sum()
    between = (sizes * (means - grand_mean) ** 2).sum(axis=1)
    within = np.sum([(_centred(group) ** 2).sum(axis=1) for group in groups], axis=0)
    between_df, within_df = len(groups) - 1, sizes.sum() - len(groups)
    with np.errstate(divide="ignore", invalid="ignore"):
        pvalues = stats.f.sf(between / between_df / (within / within_df), between_df, within_df)
        if len(groups) > 2:
            return pvalues, between / (between + within)
        return pvalues, (means[:, 1] - means[:, 0]) / np.sqrt(within / within_df)


def _mann_whitney(ranks: Array, members: list[Array]) -> tuple[Array, Array]:
    """Return two-sided p-values, and the rank-biserial correlation."""
    n, n_pairs = ranks.shape[1], members[0].sum() * members[1].sum()
    centred = _centred(ranks)
    excess = centred[:, members[1]].sum(axis=1)
    # The ranks' own variance is the correction for ties.
    deviation = np.sqrt(n_pairs / (n * (n - 1)) * (centred**2).sum(axis=1))
    approximate = np.minimum(2 * stats.norm.sf((np.abs(excess) - 0.5) / deviation), 1)
    exact = exact_rank_sum(ranks, members)
    return np.where(np.isnan(exact), approximate, exact), 2 * excess / n_pairs


def _kruskal(ranks: Array, members: list[Array]) -> tuple[Array, Array]:
    """Return p-values, and epsilon squared."""
    centred = _centred(ranks)
    between = np.sum([centred[:, m].sum(axis=1) ** 2 / m.sum() for m in members], axis=0)
    share = between / (centred**2).sum(axis=1)
    approximate = stats.chi2.sf((ranks.shape[1] - 1) * share, len(members) - 1)
    exact = exact_kruskal(ranks, members)
    return np.where(np.isnan(exact), approximate, exact), share
