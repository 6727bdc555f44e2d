"""The signature's formula and nomogram, used as a reader of the paper would use them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import sktexture as skt
from sktexture.cli import main
from sktexture.models.signature import forward_selection
from sktexture.outcomes.survival import survival_target
from sktexture.tabular.limits import usual_limits
from sktexture.tabular.unusual import mark_unusual, usual_ranges

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(RNG.lognormal(size=(90, 12)) + 1000 * (np.arange(12) == 1)).add_prefix("f")
DRIVER = np.log(TABLE.f0 / (TABLE.f1 - 1000)).to_numpy() + RNG.normal(0, 0.5, 90)


def by_the_formula(signature, features):
    terms = signature.set_index("feature")
    weights, rows = terms.filter(like="coefficient"), terms.drop(index="intercept")
    values = features[rows.index].fillna(rows.get("if_empty", 0)).clip(rows.low, rows.high, axis=1)
    return (values @ weights[:-1] + weights.loc["intercept"]).to_numpy()


def read_off(ax, case):
    """Use only the marks and labels that are drawn."""
    titles = [label.get_text() for label in ax.get_yticklabels()]
    scales = {title: {} for title in titles}
    for tick, text in zip(ax.lines, ax.texts, strict=True):
        place, row = tick.get_xydata()[0]
        scales[titles[int(row)]][text.get_text()] = place

    def place_of(title, value):
        if isinstance(value, str):
            return scales[title][value]
        return np.interp(
            value, *np.transpose(sorted((float(k), x) for k, x in scales[title].items()))
        )

    total = sum(place_of(title, case[title]) for title in titles[1:-2])
    marks = sorted((x, float(label)) for label, x in scales[titles[-1]].items())
    return np.interp(place_of("Total points", total), *np.transpose(marks), np.nan, np.nan)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, study = tmp_path_factory.mktemp("signed"), skt.simulate_study(24, size=20, effect=0.5)
    rng, is_grainy = np.random.default_rng(1), study.target == "grainy"
    for k, image in enumerate(study.images):
        np.save(folder / f"{k}.npy", image.pixels)
    np.save(folder / "odd.npy", rng.choice([image.pixels.min(), image.pixels.max()], (20, 20)))
    table = pd.DataFrame({"path": [f"{k}.npy" for k in range(48)], "label": study.target}).assign(
        patient=study.groups,
        age=rng.normal(55 + 10 * is_grainy, 8).round(),
        stage=np.where(rng.random(48) < 0.3 + 0.4 * is_grainy, "late", "early"),
        sex=["f", "F ", "m", "m"] * 12,
        site=["north"] * 24 + ["south"] * 24,
        months=rng.exponential(np.where(is_grainy, 6, 30)),
        died=1,
    )
    table.to_csv(folder / "cases.csv", index=False)
    table[:3].assign(path=["0.npy", "odd.npy", "2.npy"], age=[60, 60, 780]).to_csv(
        folder / "new.csv"
    )
    return folder


def run(*words):
    assert main([*map(str, words), "-q"]) == 0


def test_the_command_gives_a_formula_for_its_own_scores(folder, tmp_path, capsys):
    options = [
        "--clinical",
        "age",
        "--clinical",
        "stage",
        "--subgroup",
        "Sex",
        "--positive",
        "fine",
    ]
    run(
        "study",
        folder / "cases.csv",
        "-o",
        tmp_path,
        "--recipe",
        "signature",
        "--folds",
        2,
        *options,
    )
    said = capsys.readouterr()
    assert "the signature loses" in said.out
    assert "'sex'" not in said.err
    signature, features = (pd.read_csv(tmp_path / f"{n}.csv") for n in ("signature", "features"))
    assert list(signature) == ["feature", "low", "high", "coefficient"]
    assert len(signature) == 10 + 3 + 1
    run("predict", tmp_path / "model.skops", folder / "cases.csv", "-o", tmp_path / "all.csv")
    scores = pd.read_csv(tmp_path / "all.csv").score
    assert_allclose(special.expit(by_the_formula(signature, features))[:, 0], scores)
    page, metrics = (tmp_path / "report.html").read_text(), pd.read_csv(tmp_path / "metrics.csv")
    for words in ['alt="Nomogram"', "AUC by subgroup", "Nadeau and Bengio, Machine", "it loses"]:
        assert words in page
    assert "could not be made" not in page
    assert "Johnson" not in page
    assert {"Sex=m_auc", "full_model_auc"} < set(metrics.metric)
    assert metrics.pvalue.notna().tolist() == metrics.metric.str.contains("_less_").tolist()

    run("predict", tmp_path / "model.skops", folder / "new.csv", "-o", tmp_path / "new.csv")
    new = pd.read_csv(tmp_path / "new.csv")
    assert new.unusual.tolist() == [False, True, True]
    assert new.unusual_features[2] == "clinical__age high"


def test_a_harmonized_survival_signature(folder, tmp_path):
    options = ["--time", "months", "--event", "died", "--horizon", 9, "--harmonize", "--folds", 2]
    run("study", folder / "cases.csv", "-o", tmp_path, "--recipe", "signature", *options)
    run("predict", tmp_path / "model.skops", folder / "cases.csv", "-o", tmp_path / "all.csv")
    signature, features, new = (
        pd.read_csv(tmp_path / f"{name}.csv") for name in ("signature", "features", "all")
    )
    assert_allclose(by_the_formula(signature, features)[:, 0], new.score)
    model, page = skt.load_model(tmp_path / "model.skops"), (tmp_path / "report.html").read_text()
    assert_allclose(np.exp(-np.exp(new.score + model[-1].log_baseline_)), new.event_free)
    assert "could not be made" not in page
    assert "is not the published method" in page


@pytest.mark.parametrize(
    ("model", "y", "options", "predict"),
    [
        (skt.SignatureClassifier(3), DRIVER > 0.5, {}, lambda m: m.predict_proba(TABLE)[:, 1]),
        (skt.SignatureRegressor(3), DRIVER / 4, {}, lambda m: m.predict(TABLE)),
        (
            skt.SignatureCox(3),
            survival_target(np.arange(90) % 4 > 0, np.exp(-DRIVER)),
            {"horizon": 1},
            lambda m: m.predict_event_free(TABLE),
        ),
    ],
)
def test_predictions_can_be_read_off_the_nomogram(model, y, options, predict):
    result = skt.evaluate(model, TABLE, y, range(90), cv=3, **options)
    assert result.selection_frequency[["f0", "f1"]].tolist() == [1, 1]
    assert result.selection_frequency.sum() == pytest.approx(3)
    full = skt.evaluate(model.full_model(), TABLE, y, range(90), cv=3, **options)
    assert result.full_model.main.tolist() == full.main.tolist()
    ax = skt.plot_nomogram(result).ax_
    read = np.array([read_off(ax, case) for _, case in TABLE.iterrows()])
    assert np.isfinite(read).mean() > 0.6  # the rest lie beyond the last marks
    assert np.nanmax(abs(read - predict(result.estimator))) < 0.02


def test_the_nomogram_has_clinical_columns_in_their_own_units(folder):
    study = skt.load_study(folder / "cases.csv", clinical=["age", "stage"])
    result = skt.evaluate(skt.make_signature_pipeline(2), study, cv=2, baseline=False)
    ax, cases = skt.plot_nomogram(result).ax_, result.features.join(study.frame[["age", "stage"]])
    read = np.array([read_off(ax, case) for _, case in cases.iterrows()])
    assert np.nanmax(abs(read - result.estimator.predict_proba(study.X)[:, 1])) < 0.02


def test_several_classes_and_gaps():
    table, y = TABLE.mask(RNG.random(TABLE.shape) < 0.1), np.digitize(DRIVER, [-0.7, 0.7])
    result = skt.evaluate(skt.SignatureClassifier(3), table, y, range(90), cv=2)
    scores = by_the_formula(skt.signature_table(result), table)
    assert_allclose(special.softmax(scores, axis=1), result.estimator.predict_proba(table))
    with pytest.raises(ValueError, match="two classes"):
        skt.plot_nomogram(result)
    with pytest.raises(ValueError, match="needs a signature"):
        skt.signature_table(result.full_model)


def test_selection_sees_no_held_out_label(rng):
    X, y = rng.normal(size=(60, 400)), np.arange(60) % 2
    assert skt.SignatureClassifier().fit(X, y).score(X, y) > 0.9
    assert not skt.evaluate(skt.SignatureClassifier(), X, y).beats_chance


def test_forward_selection_equals_scikit_learns(rng):
    X = rng.normal(size=(50, 3)) @ rng.normal(size=(3, 9)) + rng.normal(size=(50, 9))
    X, everything = (X - X.mean(axis=0)) / X.std(axis=0), [(np.arange(50), np.arange(50))]
    y, ridge = X @ rng.normal(size=9), Ridge(0.01 * 50)
    chosen, weights = forward_selection(X, y[:, None], [], 4)
    theirs = SequentialFeatureSelector(ridge, n_features_to_select=4, cv=everything).fit(X, y)
    assert sorted(chosen) == theirs.get_support(indices=True).tolist()
    assert_allclose(weights[:, 0], ridge.fit(X[:, chosen], y).coef_)


@given(st.integers(0, 999), st.integers(6, 80), st.integers(1, 4))
def test_no_limit_is_one_patients_value(seed, n_patients, n_images):
    values = np.random.default_rng(seed).lognormal(size=n_patients).repeat(n_images)
    low, high = usual_limits(values[:, None])[:, 0]
    assert values.min() < low < high < values.max()
    assert not np.isin([low, high], values).any()


def test_a_case_is_unusual_if_far_out_in_many_features_or_very_far_in_one(rng):
    ranges = usual_ranges(pd.DataFrame(rng.normal(size=(200, 100))))
    new = np.zeros((5, 100))
    new[1, :5], new[2, :7], new[3, 9], new[4] = 10, -10, 99, np.nan
    marked = mark_unusual(pd.DataFrame(new), ranges)
    assert marked.unusual.tolist() == [False, False, True, True, False]
    assert marked.unusual_features[2].endswith(" low; and 2 more")
    assert marked.unusual_features[3] == "9 high"


def test_two_models_keep_their_own_features_of_one_name(tmp_path):
    study = skt.simulate_study(10, size=16)
    models = {
        "coarse": make_pipeline(skt.GLCMExtractor(levels=4), skt.make_table_pipeline()),
        "fine": make_pipeline(skt.GLCMExtractor(levels=16), skt.SignatureClassifier(2)),
    }
    models["fine"].set_output(transform="pandas")
    skt.write_report(skt.compare(models, study, cv=2, baseline=False), tmp_path, pictures=False)
    features, chosen = (pd.read_csv(tmp_path / f"{n}.csv") for n in ("features", "signature"))
    name = chosen.feature[0]
    for model, pipeline in models.items():
        own = pipeline[0].set_output(transform="pandas").fit_transform(study.images)
        assert_allclose(features[f"{model}: {name}"], own[name])
