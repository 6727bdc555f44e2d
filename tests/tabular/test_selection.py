import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sktexture import CorrelationFilter, StatTestSelector
from sktexture.exceptions import SelectionWarning

NORMAL = stats.norm.ppf(np.linspace(0.02, 0.98, 30))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_test_follows_the_assumptions(n_classes):
    normal = [NORMAL + 0.4 * k for k in range(n_classes)]
    skewed = [np.exp(2 * group) for group in normal]
    unequal = [group * (1 + 5 * k) for k, group in enumerate(normal)]
    X = np.column_stack([np.concatenate(groups) for groups in (normal, skewed, unequal)])
    selector = StatTestSelector().fit(X, np.repeat(range(n_classes), 30))
    rank_test = stats.mannwhitneyu if n_classes == 2 else stats.kruskal
    assert selector.tests_.tolist() == ["anova"] + 2 * [rank_test.__name__.removesuffix("u")]
    expected = [stats.f_oneway(*normal)[1], rank_test(*skewed)[1], rank_test(*unequal)[1]]
    np.testing.assert_allclose(selector.pvalues_, expected, rtol=1e-9)


def test_effect_sizes_and_names():
    X = pd.DataFrame({"shifted": np.r_[NORMAL, NORMAL + 1], "apart": np.repeat([5.0, 1.0], 30)})
    table = StatTestSelector().fit(X, np.repeat(["a", "b"], 30)).summary()
    assert table.effect_size.to_dict() == pytest.approx(
        {"shifted": 1 / NORMAL.std(ddof=1), "apart": -1}
    )
    assert table.selected.all()


@pytest.mark.parametrize(("scale", "offset"), [(1e-22, 0), (1, 1e8)])
def test_scale_and_offset_do_not_matter(scale, offset):
    column, y = np.r_[NORMAL, NORMAL + 0.5], np.repeat([0, 1], 30)
    pvalues = StatTestSelector(1).fit(np.c_[column, column * scale + offset], y).pvalues_
    assert pvalues[1] == pytest.approx(pvalues[0], rel=1e-5)


def test_a_constant_neighbour_changes_nothing_and_is_never_kept():
    column = np.array([1, 2, 3, 5, 9, 4, 6, 7, 8, 10, 11, 900.0])
    with pytest.warns(SelectionWarning):
        selector = StatTestSelector(min_features=2).fit(np.c_[column, [1] * 12], [0] * 5 + [1] * 7)
    exact = stats.mannwhitneyu(column[:5], column[5:], method="exact").pvalue
    assert selector.pvalues_.tolist() == [pytest.approx(exact), 1]
    assert selector.get_support().tolist() == [True, False]


def test_corrections(rng):
    X, y = rng.normal(size=(40, 3)) + np.outer(np.arange(40) % 2, [1, 2, 0]), np.arange(40) % 2
    holm, fdr = (StatTestSelector(correction=name).fit(X, y) for name in ("holm", "fdr"))
    assert np.argsort(holm.pvalues_).tolist() == [1, 0, 2]
    np.testing.assert_allclose(holm.adjusted_pvalues_, holm.pvalues_ * [2, 3, 1])
    np.testing.assert_allclose(fdr.adjusted_pvalues_, fdr.pvalues_ * [3 / 2, 3, 1])


def test_the_best_is_kept_when_nothing_is_significant(rng):
    with pytest.warns(SelectionWarning, match="0 of 5"):
        selector = StatTestSelector(1e-9).fit(rng.normal(size=(20, 5)), np.arange(20) % 2)
    assert selector.get_support(indices=True).tolist() == [selector.pvalues_.argmin()]


@pytest.mark.parametrize(
    ("y", "message"), [(["a"] * 4, "one class"), ([0.1, 1, 2, 3], "continuous")]
)
def test_bad_targets(y, message):
    with pytest.raises(ValueError, match=message):
        StatTestSelector().fit(np.eye(4), y)


@pytest.mark.parametrize("method", ["spearman", "pearson"])
def test_the_correlation_filter_agrees_with_pandas(method, rng):
    X = pd.DataFrame(rng.normal(size=(50, 4)) @ rng.normal(size=(4, 30)))
    X[3] = 1.0
    selector = CorrelationFilter(0.8, method=method).fit(X)
    kept, correlations = selector.get_support(indices=True), X.corr(method).abs().to_numpy()
    assert np.triu(correlations[np.ix_(kept, kept)], 1).max() <= 0.8
    for column, stand_in in enumerate(selector.represented_by_):
        assert stand_in == -1 if column == 3 else correlations[column, stand_in] > 0.8


def by_ranks(X, y):
    return StatTestSelector(assumption_alpha=1, min_features=0).fit(X, y).pvalues_


@pytest.mark.parametrize("sizes", [(3, 3), (2, 9), (6, 4), (3, 3, 3), (2, 2, 4), (2, 2, 2, 2)])
def test_small_samples_equal_a_count_of_all_permutations(sizes, rng):
    y = np.repeat(range(len(sizes)), sizes)
    X = np.column_stack(
        [rng.integers(0, top, y.size) + y for top in (1, 2, 4)] + [rng.random(y.size)]
    )

    def statistic(*groups, axis):
        if len(groups) == 2:
            return groups[0].sum(axis)
        return sum(group.sum(axis) ** 2 / group.shape[axis] for group in groups)

    tail = "two-sided" if len(sizes) == 2 else "greater"
    expected = [
        stats.permutation_test(
            np.split(ranks, np.cumsum(sizes)[:-1]), statistic, n_resamples=np.inf, alternative=tail
        ).pvalue
        for ranks in stats.rankdata(X.T, axis=1)
    ]
    np.testing.assert_allclose(by_ranks(X, y), expected, rtol=1e-9)


@pytest.mark.parametrize("sizes", [(4, 500), (15, 15)])
def test_a_binary_feature_follows_the_hypergeometric_law(sizes):
    y = np.repeat([0, 1], sizes)
    column = np.isin(np.arange(y.size), [0, 1, 2, 20])
    expected = 2 * stats.hypergeom.sf(2, y.size, 4, sizes[0])
    assert by_ranks(column[:, None], y)[0] == pytest.approx(expected)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_large_samples_equal_scipy_and_no_column_changes_another(n_classes, rng):
    y = np.arange(90) % n_classes
    X = np.hstack([rng.normal(size=(90, 20)), rng.poisson(1, (90, 5)), rng.lognormal(size=(90, 5))])
    selector = StatTestSelector(min_features=0).fit(X, y)
    for column, pvalue in zip(X.T, selector.pvalues_, strict=True):
        groups = [column[y == label] for label in range(n_classes)]
        checks = [stats.levene(*groups, center="mean"), *map(stats.shapiro, groups)]
        rank_test = stats.mannwhitneyu if n_classes == 2 else stats.kruskal
        test = stats.f_oneway if min(check.pvalue for check in checks) > 0.1 else rank_test
        assert pvalue == pytest.approx(test(*groups).pvalue, rel=1e-9)
        assert pvalue == StatTestSelector(min_features=0).fit(column[:, None], y).pvalues_[0]


@pytest.mark.parametrize("n_classes", [2, 3, 4])
def test_equal_means_give_p_of_one(n_classes, rng):
    X = np.vstack(
        [rng.permuted(np.tile(NORMAL * 7.1 + 50, (40, 1)), axis=1).T for _ in range(n_classes)]
    )
    y = np.repeat(range(n_classes), 30)
    selector = StatTestSelector(correction="fdr", min_features=0).fit(X, y)
    assert set(selector.tests_) == {"anova"}
    np.testing.assert_allclose(selector.adjusted_pvalues_, 1)
