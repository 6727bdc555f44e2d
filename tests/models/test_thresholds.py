import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import VotingClassifier
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.pipeline import make_pipeline

import sktexture as skt
from sktexture.report.settings import threshold_in_words

X = np.random.default_rng(0).normal(size=(200, 2))
Y = np.where(X[:, 0] + np.random.default_rng(1).normal(size=200) > 1, "ill", "well")
EVEN = skt.EvenLogisticRegression()
MODELS = {
    "plain": LogisticRegression(),
    "margin": RidgeClassifier(),
    "prevalence": skt.make_table_pipeline(),
    "searched": GridSearchCV(skt.make_table_pipeline(), {"logistic__C": [1]}, cv=2),
    "eliminating": RFE(EVEN),
    "calibrated": CalibratedClassifierCV(EVEN, cv=2),
    "fixed": make_pipeline(FixedThresholdClassifier(EVEN, threshold=0.8, pos_label="ill")),
    "fixed at a whole number": FixedThresholdClassifier(RidgeClassifier(), threshold=-1),
    "fixed at the usual": FixedThresholdClassifier(EVEN),
    "tuned": TunedThresholdClassifierCV(EVEN, cv=2, thresholds=9),
    "tuned to 0": TunedThresholdClassifierCV(RidgeClassifier(), cv=2, thresholds=[0.0, 9.0]),
    "tuned for the first class": TunedThresholdClassifierCV(
        EVEN, scoring=make_scorer(f1_score, pos_label="ill"), cv=2, thresholds=9
    ),
    "outvoted": VotingClassifier(
        [("a", FixedThresholdClassifier(EVEN, threshold=0.1)), ("b", EVEN)], voting="soft"
    ),
}


@pytest.mark.parametrize("positive", ["ill", "well"])
@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_the_file_and_the_report_give_the_threshold_that_decides(model, positive, tmp_path):
    result = skt.evaluate(model, X, Y, cv=2, pos_label=positive, test=(2 * X, Y))
    loaded = skt.load_model(skt.save_model(result, tmp_path / "model.skops"))
    threshold, cases = loaded.saved_["threshold"], result.external.predictions
    np.testing.assert_array_equal(cases.score > threshold, cases.predicted == positive)
    np.testing.assert_array_equal(loaded.predict(2 * X), cases.predicted)
    assert f"is {threshold:z.3g}: a higher" in threshold_in_words(result)


def test_a_threshold_on_another_scale_is_not_given_as_the_scores(tmp_path):
    model = FixedThresholdClassifier(EVEN, threshold=0.3, response_method="decision_function")
    result = skt.evaluate(model, X, Y, cv=2)
    assert skt.load_model(skt.save_model(result, tmp_path / "m")).saved_["threshold"] is None
    assert "is -0.3: a higher decision function is called ill" in threshold_in_words(result)


def test_a_patients_vote_is_not_taken_for_a_rule_of_the_model():
    patients = np.empty(200, int)
    patients[np.argsort(Y)] = np.arange(200) // 4 + 50 * (np.sort(Y) == "well")
    model = LogisticRegression(class_weight="balanced")
    words = threshold_in_words(skt.evaluate(model, X, Y, patients, per_patient=True))
    assert words.startswith("The threshold is 0.5")
    assert words.endswith("A patient's cases then vote.")
