import pickle

import numpy as np
import pytest
import sklearn
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer, recall_score
from sklearn.model_selection import (
    GridSearchCV,
    LeaveOneOut,
    TunedThresholdClassifierCV,
    cross_validate,
)
from sklearn.svm import SVC

import sktexture as skt


@pytest.fixture
def table(rng):
    y = np.array(["cancer", "normal", "normal"] * 16)
    return rng.normal((y == "cancer")[:, None], 1, (48, 2)), y


def test_classification_scorers_equal_recall(rng):
    X, y = rng.normal(size=(60, 2)), rng.choice(["benign", "malignant"], 60)
    model = SVC().fit(X, y)
    benign, malignant = recall_score(y, model.predict(X), average=None)
    assert benign != malignant
    assert skt.sensitivity_scorer(model, X, y) == malignant
    assert skt.specificity_scorer()(model, X, y) == benign
    assert skt.sensitivity_scorer(pos_label="benign")(model, X, y) == benign
    with pytest.raises(ValueError, match="'malign' is not one of"):
        skt.sensitivity_scorer(model, X, y, pos_label="malign")


def test_quality_scorers_use_the_images_range_not_the_dtypes(head_ct, rng):
    clean = head_ct.pixels[200:260, 200:260].astype(np.int16)
    noisy = (clean + rng.normal(0, 5, clean.shape)).astype(np.int16)
    unchanged = skt.Resampler().fit([noisy])
    for scorer, peer in [
        (skt.psnr_scorer, peak_signal_noise_ratio),
        (skt.ssim_scorer, structural_similarity),
    ]:
        expected = peer(clean * 1.0, noisy * 1.0, data_range=np.ptp(clean))
        assert scorer(unchanged, [noisy], [clean]) == pytest.approx(expected, rel=1e-9)
    assert "data_range=400" in repr(skt.ssim_scorer(data_range=400))


def test_a_fold_of_one_case_knows_the_positive_class(table):
    X, y = table
    scoring = {"sensitivity": skt.sensitivity_scorer, "specificity": skt.specificity_scorer}
    folds = cross_validate(
        SVC(), X + 9 * (y == "cancer")[:, None], y, cv=LeaveOneOut(), scoring=scoring
    )
    np.testing.assert_array_equal(folds["test_sensitivity"], np.where(y == "cancer", 1, np.nan))
    np.testing.assert_array_equal(folds["test_specificity"], np.where(y == "cancer", np.nan, 1))


@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_the_scorer_as_they_reach_recall(routing, table, rng):
    X, y = table[0], 1 * (table[1] == "cancer")
    with sklearn.config_context(enable_metadata_routing=routing):
        model, scoring = LogisticRegression(), {"ours": skt.sensitivity_scorer}
        scoring["theirs"] = get_scorer("recall")
        if routing:
            model.set_fit_request(sample_weight=True)
            scoring = {k: v.set_score_request(sample_weight=True) for k, v in scoring.items()}
        search = GridSearchCV(model, {"C": [1]}, scoring=scoring, refit=False)
        found = search.fit(X, y, sample_weight=rng.uniform(0.2, 3, 48)).cv_results_
    assert found["mean_test_ours"] == pytest.approx(found["mean_test_theirs"])


def test_a_threshold_is_tuned_by_a_pickled_scorer(table):
    scorer = pickle.loads(pickle.dumps(skt.specificity_scorer(pos_label="normal")))
    tuned = TunedThresholdClassifierCV(LogisticRegression(), scoring=scorer).fit(*table)
    assert tuned.best_score_ == 1 > scorer(LogisticRegression().fit(*table), *table)
