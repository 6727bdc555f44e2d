import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sktexture.outcomes.classes import positive_class
from sktexture.outcomes.ranking import auc_within, roc_within


def scored_cases(seed):
    rng = np.random.default_rng(seed)
    positive, fit = rng.random(24) < 0.4, rng.integers(0, 4, 24)
    positive[:2], fit[:2] = (True, False), 0
    return positive, rng.integers(0, 4, 24) + 10.0 * rng.normal(size=4)[fit], fit


@given(st.integers(0, 2**32))
def test_the_auc_counts_weighted_pairs_within_each_fit(seed):
    positive, score, fit = scored_cases(seed)
    weights = np.random.default_rng(seed).integers(1, 4, 24)
    pairs = [
        (np.sign(score[a] - score[b]) / 2 + 0.5, weights[a] * weights[b])
        for a, b in itertools.product(np.flatnonzero(positive), np.flatnonzero(~positive))
        if fit[a] == fit[b]
    ]
    wins, counts = np.transpose(pairs)
    assert auc_within(positive, score, fit, weights[None])[0] == pytest.approx(
        np.average(wins, weights=counts)
    )


@given(st.integers(0, 2**32))
def test_the_area_under_the_roc_curve_is_the_auc(seed):
    cases = scored_cases(seed)
    false, true = roc_within(*cases).to_numpy().T
    assert np.trapezoid(true, false) == pytest.approx(
        auc_within(*cases, np.ones((1, 24)))[0], abs=1e-8
    )
    assert (np.diff(true) > -1e-9).all()


@pytest.mark.parametrize(
    "classes",
    [
        ("malignant", "benign"),
        ("cancer", "normal"),
        ("Disease", "Healthy"),
        ("+ve", "-ve"),
        ("ER+", "ER-"),
        ("case", "control"),
        ("recurrence", "no_recurrence"),
        ("metastatic", "non-metastatic"),
        ("mutant", "wildtype"),
        ("high grade", "low grade"),
        ("nodule", "cyst"),
        (1, 0),
        (1, -1),
        (True, False),
    ],
)
def test_the_default_positive_class(classes):
    assert positive_class(classes) == classes[0]
    assert positive_class(classes, classes[1]) == classes[1]
