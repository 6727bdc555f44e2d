import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from sktexture import make_table_pipeline
from sktexture.inspection.coefficients import coefficients


def table(n_classes):
    rng, y = np.random.default_rng(0), np.arange(90) % n_classes
    columns = {"hist_mean": rng.normal(size=90), "glcm_asm": 50 * (y + rng.normal(size=90))}
    return pd.DataFrame(columns), y


def test_a_coefficient_is_the_change_in_log_odds_per_standard_deviation():
    X, y = table(2)
    model = make_table_pipeline().fit(X, y)
    found, scores = coefficients(model), model[0].transform(X)
    assert found.iloc[0, :2].tolist() == ["glcm_asm", "Co-occurrence"]
    for name, value in zip(found["feature"], found["coefficient"], strict=True):
        moved = scores.assign(**{name: scores[name] + scores[name].std(ddof=0)})
        change = model[1:].decision_function(moved) - model[1:].decision_function(scores)
        assert change == pytest.approx(value)


def test_a_value_changes_by_the_coefficient_per_standard_deviation():
    X, _ = table(2)
    model = make_table_pipeline("value").fit(X, X["glcm_asm"])
    scores = model[0].transform(X)
    change = model[1].predict(scores + np.array([0, scores["glcm_asm"].std(ddof=0)]))
    assert change - model.predict(X) == pytest.approx(coefficients(model)["coefficient"][0])


def test_three_classes_have_a_column_each():
    found = coefficients(make_table_pipeline().fit(*table(3)))
    assert list(found)[2:] == ["coefficient_0", "coefficient_1", "coefficient_2"]


@pytest.mark.parametrize(
    "steps",
    [[StandardScaler(), SVC()], [StandardScaler(), SVC(kernel="linear")], [LogisticRegression()]],
)
def test_other_models_have_none(steps):
    X, y = table(3)
    assert coefficients(make_pipeline(*steps).fit(X / 50, y)) is None


def test_they_speak_for_the_positive_class():
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(*table(2))
    assert coefficients(model, 1).coefficient[0] == -coefficients(model, 0).coefficient[0] > 0


def test_one_of_a_calibrations_fits_does_not_stand_for_the_model():
    several, one = (
        CalibratedClassifierCV(make_table_pipeline(), cv=2, ensemble=own).fit(*table(2))
        for own in (True, False)
    )
    assert coefficients(several) is None
    assert coefficients(one).equals(coefficients(make_table_pipeline().fit(*table(2))))
