import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline as ImbalancedPipeline
from skimage.feature import graycomatrix, graycoprops
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import sktexture as skt
from sktexture.exceptions import UnitError

RECIPES = {"lung": skt.make_lung_density_pipeline} | {
    name: lambda name=name: skt.make_osteosarcoma_pipeline(name) for name in ("sym4", "db4", "glcm")
}


def grouped_auc(pipeline, study):
    folds = StratifiedGroupKFold(5)
    return cross_val_score(
        pipeline, study.images, study.target, groups=study.groups, cv=folds, scoring="roc_auc"
    ).mean()


@pytest.mark.parametrize(
    ("recipe", "table", "least"),
    [
        ("lung", "lidc_nodules/labels_density.csv", 0.93),
        ("sym4", "btxrd_bone/labels.csv", 0.69),
        ("db4", "btxrd_bone/labels.csv", 0.69),
    ],
)
def test_recipes_on_public_data(recipe, table, least, data):
    assert grouped_auc(RECIPES[recipe](), skt.load_study(data / table)) >= least


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.filterwarnings("ignore::sktexture.exceptions.SmallROIWarning")
def test_recipes_learn_pickle_and_guard_their_unit(recipe, cohort):
    assert grouped_auc(RECIPES[recipe](), cohort) > 0.8
    fitted = RECIPES[recipe]().set_output(transform="pandas").fit(cohort.images, cohort.target)
    restored = pickle.loads(pickle.dumps(fitted))
    np.testing.assert_array_equal(restored.predict(cohort.images), fitted.predict(cohort.images))
    assert list(fitted[:-1].get_feature_names_out()) == list(fitted[-1].feature_names_in_)
    first = cohort.images[0]
    with pytest.raises(UnitError):
        fitted.predict([first.replace(pixels=first.pixels * 5.5 - 1000, hounsfield=True)])


def test_the_lung_recipe_has_26_features(cohort):
    assert skt.make_lung_density_pipeline()[:2].fit_transform(cohort.images).shape == (40, 26)


def test_images_beside_clinical_columns(cohort):
    frame = pd.DataFrame({"scan": cohort.images, "age": np.arange(40.0)})
    texture = make_pipeline(skt.OtsuROIMasker(), skt.GLCMExtractor())
    for column in ("scan", ["scan"]):
        both = ColumnTransformer([("texture", texture, column)], remainder="passthrough")
        table = both.set_output(transform="pandas").fit_transform(frame)
        assert list(table)[-2:] == ["texture__glcm_entropy_d1", "remainder__age"]
        np.testing.assert_array_equal(table.iloc[:, :5], texture.fit_transform(cohort.images))


@pytest.mark.filterwarnings("ignore::sktexture.exceptions.SmallROIWarning")
def test_parallel_grouped_search_with_smote(cohort):
    steps = skt.make_osteosarcoma_pipeline("db4").steps
    pipeline = ImbalancedPipeline([*steps[:-1], ("smote", SMOTE(random_state=0)), steps[-1]])
    scoring = {"sensitivity": skt.sensitivity_scorer, "specificity": skt.specificity_scorer()}

    def search(n_jobs):
        grid = {"features__n_levels": [1, 2]}
        searcher = GridSearchCV(
            pipeline, grid, scoring=scoring, refit=False, cv=StratifiedGroupKFold(3), n_jobs=n_jobs
        )
        results = searcher.fit(cohort.images, cohort.target, groups=cohort.groups).cv_results_
        return np.r_[results["mean_test_sensitivity"], results["mean_test_specificity"]].tolist()

    assert search(2) == search(1)
    assert min(search(1)) > 0.6


@pytest.mark.filterwarnings("ignore::sktexture.exceptions.SelectionWarning")
def test_selection_inside_the_fold_finds_nothing_in_noise(rng):
    pipeline = make_pipeline(skt.StatTestSelector(0, min_features=10), SVC())
    X, y = rng.normal(size=(40, 300)), np.arange(40) % 2
    leaked = cross_val_score(SVC(), pipeline[0].fit_transform(X, y), y, cv=4, scoring="roc_auc")
    honest = cross_val_score(pipeline, X, y, cv=4, scoring="roc_auc")
    assert honest.mean() < 0.7 < 0.8 < leaked.mean()


def test_the_lung_recipe_counts_8_bit_values_as_they_are(rng):
    pictures = rng.integers(100, 130, (3, 12, 12), dtype="u1")
    matrix = graycomatrix(pictures[0], [1], [0], 256, symmetric=True, normed=True)
    union = skt.make_lung_density_pipeline()["features"].set_output(transform="pandas")
    found = union.fit_transform(pictures).iloc[0]
    for name in ("contrast", "homogeneity"):
        assert found[f"glcm_{name}_d1_a0"] == pytest.approx(graycoprops(matrix, name).item())
    assert found["hist_smoothness"] == pytest.approx(1 - 1 / (1 + pictures[0].var() / 255**2))


def test_polars_output_gives_the_same_model(cohort, rng):
    X = cohort.X.assign(age=rng.normal(60, 9, len(cohort)))
    plain, in_polars = (
        skt.make_texture_pipeline().set_output(transform=kind).fit(X, cohort.target)
        for kind in ("default", "polars")
    )
    assert type(in_polars[:2].transform(X)).__module__.startswith("polars")
    np.testing.assert_allclose(in_polars.predict_proba(X), plain.predict_proba(X))


@pytest.mark.parametrize(
    ("model", "others"),
    [
        (skt.make_table_pipeline(), ["stage"]),
        (make_pipeline(skt.EvidenceWeighter(), skt.EvenLogisticRegression()), []),
        (make_pipeline(skt.ComBat(), skt.EvenLogisticRegression()), ["site"]),
        (skt.SignatureClassifier(2), []),
        (skt.make_table_pipeline("value")[-1], []),
        (skt.make_texture_pipeline(harmonize=True), ["image", "stage", "site"]),
    ],
)
def test_a_polars_frame_gives_the_model_of_a_pandas_one(model, others, rng, tmp_path):
    y = np.arange(40) % 2
    X = pd.DataFrame(rng.normal(y[:, None], size=(40, 3)), columns=["a", "b", "clinical__age"])
    paths = [str(tmp_path / f"{k}.npy") for k in range(40)]
    for path in paths:
        np.save(path, rng.normal(size=(24, 24)))
    known = {"image": paths, "stage": list("aabb") * 10, "site": [1] * 20 + [2] * 20}
    X = X.assign(**{name: known[name] for name in others})

    def scores(frame):
        fitted = clone(model).fit(frame, y)
        return getattr(fitted, "predict_proba", fitted.predict)(frame)

    np.testing.assert_allclose(scores(pl.DataFrame(X.to_dict("list"))), scores(X))


def test_a_polars_frame_is_evaluated_as_a_pandas_one(rng):
    y = np.arange(40) % 2
    columns = {"a": rng.normal(y), "stage": list("aabb") * 10}
    found, expected = (
        skt.evaluate(skt.make_table_pipeline(), frame(columns), y, np.arange(40)).predictions
        for frame in (pl.DataFrame, pd.DataFrame)
    )
    pd.testing.assert_frame_equal(found, expected)
