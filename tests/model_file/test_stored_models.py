"""Files of each format, made from simulated cases. Never make them again."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sktexture as skt
from sktexture.cli import main

FROZEN = Path(__file__).parent / "format_1"  # it also holds the new cases for all formats
FOLDERS = {number: FROZEN.with_name(f"format_{number}") for number in (1, 2)}
RECIPES = {
    number: pd.read_csv(folder / "recipes/scores.csv", dtype={"predicted": str})
    for number, folder in FOLDERS.items()
}
BY_HAND = {n: pd.read_csv(folder / "by_hand/scores.csv") for n, folder in FOLDERS.items()}
# The names that a user of the release had to trust.
TRUSTED = {
    "control": ["sktexture.evaluation.controls.ControlMeasures"],
    "scorer": [
        "sklearn.metrics._scorer._Scorer",
        "sktexture.core.inputs.as_images",
        "sktexture.scoring._Sensitivity",
        "sktexture.scoring._sensitivity",
    ],
}

pytestmark = [
    pytest.mark.filterwarnings("ignore:4 levels of"),  # the images are small
    pytest.mark.filterwarnings("ignore:.*of scikit-learn 1.9"),
]


@pytest.mark.parametrize(
    ("number", "name"), [(n, name) for n in FOLDERS for name in RECIPES[n]["model"].unique()]
)
def test_each_recipe_and_outcome_keeps_its_scores(number, name, tmp_path):
    files = [
        FOLDERS[number] / f"recipes/{name}.skops",
        FROZEN / "new_cases.csv",
        "-o",
        tmp_path / "new.csv",
    ]
    assert main(["predict", *map(str, files)]) == 0
    found = pd.read_csv(tmp_path / "new.csv").drop(columns=["error", "unusual", "unusual_features"])
    expected = RECIPES[number].query("model == @name").drop(columns="model").dropna(axis=1)
    assert sorted(found) == sorted(expected)
    for column, values in found.items():
        if values.dtype == float:
            np.testing.assert_allclose(values, expected[column].astype(float), rtol=1e-9)
        else:
            assert values.tolist() == expected[column].tolist()


@pytest.mark.parametrize(("number", "name"), [(n, name) for n in FOLDERS for name in BY_HAND[n]])
def test_a_model_composed_by_hand_keeps_its_scores(number, name):
    model = skt.load_model(FOLDERS[number] / f"by_hand/{name}.skops", trusted=TRUSTED.get(name, ()))
    assert model.saved_["format"] == number
    images = [
        skt.Image(np.load(FROZEN / f"{k}.npy"), np.load(FROZEN / f"{k}_mask.npy"), 0.5)
        for k in range(4)
    ]
    # Processors round the single precision of the denoiser and of two filters differently.
    tolerance = {"image_steps": 1e-2, "filters": 1e-7}.get(name, 1e-9)
    np.testing.assert_allclose(
        model.predict_proba(images)[:, 1], BY_HAND[number][name], rtol=tolerance
    )


def test_in_format_1_steps_give_the_form_that_they_gave_and_get_a_schema():
    model = skt.load_model(FROZEN / "recipes/clinical_value.skops")
    schema = model.saved_["schema"]
    assert (schema["age"].kind, schema["stage"].categories) == ("number", ("I", "II"))
    scores = next(step for _, step in model.steps if isinstance(step, skt.NormalScores))
    table = pd.DataFrame(0.0, [0], scores.feature_names_in_)
    assert isinstance(scores.set_output(transform="default").transform(table), np.ndarray)
