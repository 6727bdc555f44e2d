"""What scikit-learn's estimators keep of single training cases."""

import zipfile

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import KernelPCA
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.impute import KNNImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.manifold import LocallyLinearEmbedding
from sklearn.neighbors import KernelDensity, KNeighborsClassifier
from sklearn.preprocessing import QuantileTransformer
from sklearn.semi_supervised import LabelSpreading
from sklearn.svm import SVC

import sktexture as skt
from sktexture.exceptions import ModelFileError

Y = np.arange(40) % 2
X = np.random.default_rng(0).normal(size=(40, 3)) + Y[:, None]


@pytest.mark.parametrize(
    "model",
    [
        SVC(),
        GaussianProcessRegressor(),
        KernelRidge(),
        KernelPCA(2),
        LabelSpreading(),
        KNeighborsClassifier(algorithm="brute"),
        LocallyLinearEmbedding(),
        Nystroem(n_components=5),
        KernelDensity(),
        QuantileTransformer(n_quantiles=9),
        KNNImputer(),
        CalibratedClassifierCV(LogisticRegression(), method="isotonic"),
    ],
    ids=lambda model: type(model).__name__,
)
def test_each_way_of_keeping_cases_is_named(model, tmp_path):
    model.fit(X, Y)
    name = type(model).__name__.replace("CalibratedClassifierCV", "IsotonicRegression")
    with pytest.raises(ModelFileError, match=f"training cases, from which .*{name}"):
        skt.save_model(model, tmp_path / "model.skops")


@pytest.mark.parametrize(
    ("model", "attribute"),
    [
        (RidgeCV(store_cv_results=True), "cv_results_"),
        (KMeans(2), "labels_"),
        (RandomForestClassifier(30, oob_score=True, random_state=0), "oob_decision_function_"),
        (RandomForestRegressor(30, oob_score=True, random_state=0), "oob_prediction_"),
        (PLSRegression(1), "x_scores_"),
        (PLSRegression(1), "y_scores_"),
    ],
)
def test_no_result_for_each_training_case_is_stored(model, attribute, tmp_path):
    path = skt.save_model(model.fit(X, Y), tmp_path / "model.skops")
    assert len(getattr(model, attribute)) == len(X)
    with zipfile.ZipFile(path) as file:
        assert f'\\"{attribute}\\"'.encode() not in file.read("schema.json")
    assert attribute not in vars(skt.load_model(path))
