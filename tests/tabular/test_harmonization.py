import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import sktexture as skt
from sktexture.exceptions import StudyError, StudyWarning


def simulated(rng, sizes=(30, 12, 4), n_features=15):
    codes = rng.permutation(np.repeat(range(len(sizes)), sizes))
    shifts, scales = rng.normal(size=(2, len(sizes), n_features))
    values = rng.normal(size=(len(codes), n_features)) * np.exp(scales / 2)[codes] + shifts[codes]
    return pd.DataFrame(values + 5).add_prefix("f").assign(site=np.array(list("ABC"))[codes])


@pytest.mark.parametrize("seed", range(4))
def test_it_equals_neurocombat(seed):
    peer = pytest.importorskip("neuroCombat")
    X = simulated(np.random.default_rng(seed))
    expected = peer.neuroCombat(X.drop(columns="site").T, X[["site"]], "site")["data"].T
    np.testing.assert_allclose(skt.ComBat().fit_transform(X), expected, atol=1e-3)


def test_a_row_does_not_depend_on_its_batch(rng):
    X = simulated(rng)
    combat = skt.ComBat().fit(X)
    pd.testing.assert_frame_equal(combat.transform(X[7:8]), combat.transform(X)[7:8])
    assert list(combat.get_feature_names_out()) == list(combat.transform(X)) == list(X)[:-1]
    with pytest.raises(StudyError, match="needs the column 'site'"):
        combat.transform(X.drop(columns="site"))


def test_small_unseen_and_unstated_sites_are_left_alone(rng):
    X = simulated(rng)
    odd = X[:4].assign(site=["D", "D", None, "E"], f0=1000.0)
    combat = skt.ComBat().fit(pd.concat([X, odd[:3]]))
    pd.testing.assert_frame_equal(combat.transform(X), skt.ComBat().fit_transform(X))
    with pytest.warns(StudyWarning, match=r"\['D', 'E', 'not stated'\]"):
        pd.testing.assert_frame_equal(combat.transform(odd), odd.drop(columns="site"))


def test_gaps_constants_and_clinical_columns_survive(rng):
    X = simulated(rng)
    plain = skt.ComBat().fit_transform(X)
    kept = {"flat": 0.1, "empty": np.nan, "clinical__age": X.f0, "one": X.f0.where(X.site == "A")}
    found = skt.ComBat().fit_transform(X.assign(**kept, scanner=1.0 * (X.site == "A")))
    pd.testing.assert_frame_equal(found.iloc[:, :-1], plain.assign(**kept))
    assert np.ptp(found.scanner) < 1e-12
    X.loc[:2, "f1"] = np.nan
    found = skt.ComBat().fit_transform(X)
    assert found.isna().equals(X.drop(columns="site").isna())
    np.testing.assert_allclose(found.f0, plain.f0, atol=0.2)


def test_a_site_is_the_same_as_text_or_number(rng):
    X = simulated(rng)
    codes = X.site.map({"A": 1, "B": 2, "C": 3})
    combat = skt.ComBat().fit(X.assign(site=codes.astype(str)))
    found = combat.transform(X.assign(site=codes * 1.0))
    pd.testing.assert_frame_equal(found, skt.ComBat().fit_transform(X))


def test_a_frame_without_sites_is_unchanged_and_says_so(rng):
    X = simulated(rng).drop(columns="site")
    with pytest.warns(StudyWarning, match="no column 'site'"):
        pd.testing.assert_frame_equal(skt.ComBat().fit_transform(X), X)


def site_auc(X):
    """Return how well trees tell the sites apart, after the ranks that the default model takes."""
    trees = ExtraTreesClassifier(20, random_state=0)
    combat = skt.make_texture_pipeline(harmonize=True)["harmonize"]
    model = make_pipeline(combat, skt.NormalScores(), trees)
    return cross_val_score(model, X, X.site, scoring="roc_auc").mean()


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, size: rng.poisson(1, size),
        lambda rng, size: rng.normal(size=size).clip(0),
        lambda rng, size: rng.lognormal(0, 5, size),
    ],
    ids=["few values", "a floor", "a long tail"],
)
def test_the_recipes_write_no_site_into_features_that_had_none(draw, rng):
    X = pd.DataFrame(draw(rng, (200, 6))).add_prefix("f").assign(site=["A", "B"] * 100)
    assert site_auc(X) < 0.62


def test_a_robust_fit_erases_a_tied_feature_only_if_it_tells_the_site(rng):
    X = simulated(rng, (40, 40))
    X = X.assign(count=rng.poisson(1, 80), scanner=rng.poisson(1 + 3 * (X.site == "A")))
    found = skt.ComBat(robust=True).fit_transform(X)
    assert found["count"].rank().equals(X["count"].rank())
    assert not found.scanner.any()


def test_a_robust_fit_removes_all_of_a_shift_that_one_feature_alone_has(rng):
    X = pd.DataFrame(rng.normal(size=(40, 200))).add_prefix("f").assign(site=["A", "B"] * 20)
    X["f0"] += 5 * (X.site == "A")
    X.loc[3, "f1"] = np.nan
    plain, robust = (skt.ComBat(robust=own).fit_transform(X) for own in (False, True))
    assert np.ptp(robust.f0.groupby(X.site).mean()) < 1e-9
    assert np.ptp(plain.f0.groupby(X.site).mean()) > 0.5
    assert robust.isna().equals(plain.isna())
    pd.testing.assert_frame_equal(*(own.groupby(X.site).rank() for own in (robust, plain)))


def test_a_robust_fit_works_where_every_step_returns_frames(rng):
    X = simulated(rng)
    with sklearn.config_context(transform_output="pandas"):
        found = skt.ComBat(robust=True).fit_transform(X)
    pd.testing.assert_frame_equal(found, skt.ComBat(robust=True).fit_transform(X))
