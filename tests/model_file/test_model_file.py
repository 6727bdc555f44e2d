import pickle
import warnings
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
import skops.io
from helpers import rewritten
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as with_sampler
from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.feature_selection import RFECV, SelectKBest
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, QuantileTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import sktexture as skt
from sktexture.base.transformer import PerImageTransformer
from sktexture.cli import main
from sktexture.exceptions import ModelFileError, ModelFileWarning
from sktexture.model_file import sizes
from sktexture.model_file.packing import Packer
from sktexture.model_file.unpacking import Unpacker
from sktexture.workflows.recipes import make_recipe

FROZEN = Path(__file__).parent / "format_1"
X = np.random.default_rng(0).normal(size=(40, 3)) + np.arange(40)[:, None] % 2
Y = np.arange(40) % 2
STEPS = [getattr(skt, name) for name in skt.__all__ if name[0].isupper()]
STEPS = [kind for kind in STEPS if issubclass(kind, BaseEstimator)]
STEPS.remove(skt.NetworkExtractor)  # which needs torch, and is saved in its own tests


def brightest(image):
    return {"brightest": image.pixels.max()}


class Centred(BaseEstimator):
    def fit(self, X, y=None):
        self.mean_ = X.mean(axis=0)
        return self


class Unreadable(Centred):
    def __setstate__(self, state):
        raise KeyError("mean_")


@pytest.fixture(scope="module")
def study():
    return skt.simulate_study(12, size=32)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.skops"


def contents(path):
    with zipfile.ZipFile(path) as file:
        return b"".join(map(file.read, file.namelist()))


def test_the_first_format_still_gives_its_scores(tmp_path):
    """Every release must pass this. Never make these files again."""
    model = skt.load_model(FROZEN / "model.skops")
    assert model.saved_["settings"]["Spacing"] == "0.5 x 0.5 mm"
    assert (model.saved_["positive_class"], model.saved_["threshold"]) == ("grainy", 0.5)
    files = [FROZEN / "model.skops", FROZEN / "cases.csv", "-o", tmp_path / "new.csv"]
    assert main(["predict", *map(str, files)]) == 0
    found, expected = pd.read_csv(tmp_path / "new.csv"), pd.read_csv(FROZEN / "cases.csv")
    np.testing.assert_allclose(found["score"], expected["expected_score"], rtol=1e-9)


@pytest.mark.parametrize("name", ["auto", "ibsi", "radiomics", "lung", "sym4", "db4", "glcm"])
def test_each_recipe_comes_back_whole_and_without_its_cache(name, study, path):
    model = make_recipe(name)
    model[0].set_params(memory=str(path.parent / "my_cache"))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        skt.save_model(
            model.fit(study.X, study.target), path, with_cases="svm" in model.named_steps
        )
        loaded, method = skt.load_model(path), "predict_proba" * (name == "lung")
        scores = [getattr(own, method or "decision_function")(study.X) for own in (model, loaded)]
    np.testing.assert_array_equal(*scores)
    assert not any(own.category is ModelFileWarning for own in caught)
    assert ("svm" in model.named_steps) == bool(loaded.saved_["holds_cases"])
    assert b"my_cache" not in contents(path)
    assert model[0].memory


@pytest.mark.parametrize("kind", STEPS, ids=lambda kind: kind.__name__)
@pytest.mark.filterwarnings("ignore::sktexture.exceptions.SktextureWarning")
def test_no_step_stores_or_loses_a_private_attribute(kind, study):
    step, takes_images = kind(), issubclass(kind, PerImageTransformer)
    step.fit(study.images[:2]) if takes_images else step.fit(X, Y + 1)
    packed = Packer().pack(step)
    assert packed["name"] == f"sktexture.{kind.__name__}"
    assert not [key for key in packed["state"] if key.startswith("_")]
    assert vars(Unpacker({}).model(packed)).keys() >= vars(step).keys()


@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(3),
        GradientBoostingClassifier(n_estimators=3),
        make_pipeline(FunctionTransformer(np.tanh), SelectKBest(k=2), LogisticRegression()),
        make_pipeline(make_column_transformer((StandardScaler(), slice(2))), LogisticRegression()),
        GridSearchCV(skt.make_table_pipeline(), {"logistic__C": [1, 2]}),
        CalibratedClassifierCV(skt.make_table_pipeline()),
        TunedThresholdClassifierCV(LogisticRegression()),
        RFECV(LogisticRegression(), scoring=skt.sensitivity_scorer),
        make_pipeline(
            FunctionTransformer(partial(np.clip, a_min=0, a_max=1)), LogisticRegression()
        ),
        with_sampler(SMOTE(), LogisticRegression()),
    ],
)
def test_users_models_come_back(model, path):
    loaded = skt.load_model(skt.save_model(model.fit(X[:-3], Y[:-3]), path))
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    by_threshold = model.predict_proba(X)[:, 1] > loaded.saved_["threshold"]
    np.testing.assert_array_equal(loaded.predict(X), by_threshold)
    assert X[5, 0].tobytes() not in contents(path)


def test_the_default_model_holds_no_case(study, path):
    result = skt.evaluate(skt.make_texture_pipeline(), study, baseline=False)
    stored = contents(skt.save_model(result, path))
    assert not [name for name in {*study.ids, *study.groups} if f'"{name}'.encode() in stored]
    # Counts repeat, so a mean of several can equal one of them.
    own = result.features.loc[:, result.features.nunique() == len(study.ids)]
    values = own.to_numpy()[own.to_numpy() != own.round(4).to_numpy()]
    assert len(values) > 3000
    assert np.mean([value.tobytes() in stored for value in values]) < 0.002


def test_a_result_for_each_training_case_is_not_stored(path):
    model = RandomForestClassifier(30, oob_score=True, random_state=0).fit(X, Y)
    assert model.oob_decision_function_.tobytes() not in contents(skt.save_model(model, path))


@pytest.mark.parametrize(
    "model",
    [
        SVC(),
        KNeighborsClassifier(),
        GaussianProcessClassifier(),
        QuantileTransformer(n_quantiles=9),
    ],
)
def test_a_model_that_is_its_cases_says_so(model, path):
    with pytest.raises(ModelFileError, match=f"{type(model).__name__}.*with_cases=True"):
        skt.save_model(model.fit(X, Y), path)
    assert not path.exists()
    assert skt.save_model(model, path, with_cases=True).exists()


def test_own_code_needs_trust(study, path):
    model = make_pipeline(skt.FunctionExtractor(brightest), LogisticRegression())
    skt.save_model(model.fit(study.images, study.target), path)
    with pytest.raises(ModelFileError, match=f"not trusted: {__name__}.brightest"):
        skt.load_model(path)
    for trusted in (brightest, f"{__name__}.brightest"):
        scores = skt.load_model(path, trusted=[trusted]).predict_proba(study.images)
        np.testing.assert_array_equal(scores, model.predict_proba(study.images))


def test_an_own_step_needs_trust_wherever_it_lies_and_keeps_its_state(path):
    model = FunctionTransformer(kw_args={"steps": np.array([Centred().fit(X)])}).fit(X)
    with pytest.warns(ModelFileWarning, match="No made-up case"):  # it takes no such argument
        skt.save_model(model, path)
    with pytest.raises(ModelFileError, match=f"not trusted: {__name__}.Centred"):
        skt.load_model(path)
    (step,) = skt.load_model(path, trusted=Centred).kw_args["steps"]
    np.testing.assert_array_equal(step.mean_, X.mean(axis=0))


def test_compiled_parts_need_trust(path):
    skt.save_model(HistGradientBoostingClassifier(max_iter=2).fit(X, Y), path)
    with pytest.raises(ModelFileError, match="not trusted: .*TreePredictor"):
        skt.load_model(path)


def test_saving_again_keeps_what_the_evaluation_knew(path):
    result = skt.evaluate(LogisticRegression(), X, Y, pos_label=0)
    result.reading = {"image": ["scan"]}
    first = skt.load_model(skt.save_model(result, path))
    again = skt.load_model(skt.save_model(first, path, overwrite=True)).saved_
    assert (again["positive_class"], again["reading"]) == (0, {"image": ["scan"]})


def test_a_risk_model_is_known_without_its_evaluation(path):
    model = skt.RidgeCox().fit(X, np.arange(40.0))
    about = skt.load_model(skt.save_model(model, path)).saved_
    assert (about["outcome"], about["threshold"]) == ("survival", np.median(model.predict(X)))


def test_a_newer_parameter_gets_its_default_and_no_file_names_a_cache(path):
    def change(packed):
        del packed["state"]["verbose"]
        packed["state"]["memory"] = "cache"

    loaded = skt.load_model(rewritten(make_pipeline(LogisticRegression()).fit(X, Y), path, change))
    assert (loaded.verbose, loaded.memory) == (False, None)


def test_a_step_of_a_later_release_asks_for_an_upgrade(path):
    rewritten(skt.NormalScores().fit(X), path, lambda own: own.update(name="sktexture.Later"))
    with pytest.raises(ModelFileError, match="sktexture.Later, of a newer version"):
        skt.load_model(path)


def test_a_damaged_tree_is_refused(path):
    def change(packed):
        packed["state"]["tree_"].children_left[0] = 0

    with pytest.raises(ModelFileError, match="trees is damaged"):
        skt.load_model(rewritten(DecisionTreeClassifier().fit(X, Y), path, change))


def test_only_scikit_learns_own_steps_warn_in_another_version(path, monkeypatch):
    skt.save_model(LogisticRegression().fit(X, Y), path)
    monkeypatch.setattr(sklearn, "__version__", "1.0.0")
    skt.load_model(FROZEN / "model.skops")
    with pytest.warns(ModelFileWarning, match="sklearn.LogisticRegression of scikit-learn"):
        skt.load_model(path)


def test_a_failed_save_keeps_the_earlier_file(path):
    path.write_text("earlier")
    for model, message in [
        (FunctionTransformer(lambda x: x).fit(X), "top level"),
        (FunctionTransformer(kw_args={"atlas": path}).fit(X), "image or a path"),
        (LogisticRegression(), "not fitted"),
        (Unreadable().fit(X), "cannot be saved: KeyError"),
    ]:
        with pytest.raises(ModelFileError, match=message):
            skt.save_model(model, path, overwrite=True)
    with pytest.raises(FileExistsError):
        skt.save_model(LogisticRegression().fit(X, Y), path)
    assert [own.read_text() for own in path.parent.iterdir()] == ["earlier"]


def test_other_files_are_named_for_what_they_are(path):
    whole = (FROZEN / "model.skops").read_bytes()
    for data, message in [
        (pickle.dumps(SVC()), "pickle"),
        (whole[: len(whole) // 2], "truncated"),
        (whole[:-3], "truncated"),
        (b"", "truncated"),
        (whole[:2000] + bytes(50) + whole[2050:], "damaged"),
        (b"path,mask", "not a model file"),
        (skops.io.dumps(SVC()), "not written by sktexture"),
        (whole.replace(b"model, format 1", b"model, format 9"), "newer format 9.*Upgrade"),
    ]:
        path.write_bytes(data)
        with pytest.raises(ValueError, match=f"model.skops: .*{message}"):
            skt.load_model(path)


@pytest.mark.parametrize("limit", ["MOST_BYTES", "_MOST_SCHEMA_BYTES"])
def test_a_file_that_unpacks_to_too_much_is_refused(limit, monkeypatch):
    monkeypatch.setattr(sizes, limit, (FROZEN / "model.skops").stat().st_size + 1)
    with pytest.raises(ModelFileError, match="too large"):
        skt.load_model(FROZEN / "model.skops")
