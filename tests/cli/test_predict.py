import numpy as np
import pandas as pd
import pytest

import sktexture as skt
from sktexture.cli import main
from sktexture.report.files import FILES, REPORT_FILES


def run(*words):
    return main([*map(str, words), "-q"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, study = tmp_path_factory.mktemp("cases"), skt.simulate_study(26, size=24)
    rng, n = np.random.default_rng(0), len(study.ids)
    for k, image in enumerate(study.images):
        np.save(folder / f"{k}.npy", image.pixels)
        np.save(folder / f"{k}_roi.npy", image.roi)
    table = pd.DataFrame(
        {
            "scan": [f"{k}.npy" for k in range(n)],
            "mask": [f"{k}_roi.npy" for k in range(n)],
            "label": study.target,
            "patient": study.groups,
            "site": np.array(["A", "B"])[np.arange(n) // 4 % 2],
            "mm": rng.uniform(0.45, 0.55, n).round(2),
            "age": rng.integers(40, 80, n),
            "months": rng.uniform(1, 60, n),
            "died": 1,
        }
    )
    table[:40].to_csv(folder / "train.csv", index=False)
    table[40:].to_csv(folder / "test.csv", index=False)
    table[40:][["scan", "mask", "site", "mm", "age"]].to_csv(folder / "new.csv", index=False)
    return folder


def study(folder, output, *options):
    reading = ["--image", "scan", "--spacing", "mm", "--test", folder / "test.csv"]
    return run("study", folder / "train.csv", "-o", output, *reading, *options)


@pytest.fixture(scope="module")
def model(folder):
    assert study(folder, folder / "out", "--clinical", "age", "--harmonize") == 0
    return folder / "out/model.skops"


def test_predict_gives_the_external_scores(folder, model, tmp_path):
    assert run("predict", model, folder / "new.csv", "-o", tmp_path / "new.csv") == 0
    external = pd.read_csv(folder / "out/predictions.csv").query("set == 'external'")
    for column in ("id", "score", "predicted"):
        assert pd.read_csv(tmp_path / "new.csv")[column].tolist() == external[column].tolist()


@pytest.mark.parametrize(
    ("outcome", "column"),
    [(["--value", "months"], "predicted"), (["--time", "months", "--event", "died"], "risk_group")],
)
def test_predict_gives_the_value_or_the_risk(outcome, column, folder, tmp_path, monkeypatch):
    monkeypatch.setattr("sktexture.report.page.render_page", lambda *_: "")  # to save time
    assert study(folder, tmp_path, *outcome) == 0
    assert {path.name for path in tmp_path.iterdir()} == set(FILES)
    assert (
        run("predict", tmp_path / "model.skops", folder / "new.csv", "-o", tmp_path / "n.csv") == 0
    )
    external = pd.read_csv(tmp_path / "predictions.csv").query("set == 'external'")
    for name in ("score", column):
        assert pd.read_csv(tmp_path / "n.csv")[name].tolist() == external[name].tolist()


def test_misfits_are_refused_by_name_and_the_others_scored(folder, model, tmp_path, capsys):
    table, output = pd.read_csv(folder / "new.csv")[:4].assign(age=np.nan), tmp_path / "new.csv"
    np.save(folder / "cube.npy", np.random.default_rng(0).normal(size=(8, 9, 10)))
    table.loc[0, "mask"] = None
    table.loc[1, ["scan", "mask"]] = "cube.npy", None
    table.loc[2, "scan"] = "lost.npy"
    table.to_csv(folder / "odd.csv", index=False)
    assert run("predict", model, folder / "odd.csv", "-o", output) == 1
    found = pd.read_csv(output)
    assert found["score"].notna().tolist() == [False, False, False, True]
    assert "No mask" in found["error"][0]
    assert "3-D" in found["error"][1]
    assert "2-D images: cube.npy." in found["error"][1]
    assert not found["error"][:3].str.contains("image 0").any()
    assert "Failed: lost.npy" in capsys.readouterr().err


@pytest.mark.parametrize("column", ["age", "site", "mask", "mm", "scan"])
def test_a_missing_column_is_named(column, folder, model, tmp_path, capsys):
    pd.read_csv(folder / "new.csv").drop(columns=column).to_csv(folder / "less.csv", index=False)
    assert run("predict", model, folder / "less.csv", "-o", tmp_path / "new.csv") == 2
    assert {"mask": "No mask"}.get(column, repr(column)) in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_predict_replaces_no_input(folder, model):
    before = (folder / "new.csv").read_bytes()
    assert run("predict", model, folder / "new.csv", "-o", folder / "new.csv", "--overwrite") == 2
    assert (folder / "new.csv").read_bytes() == before


def test_a_study_writes_features_and_coefficients(folder, model):
    assert {path.name for path in model.parent.iterdir()} == set(FILES)
    features, table = (
        pd.read_csv(folder / "out/features.csv"),
        pd.read_csv(folder / "out/coefficients.csv"),
    )
    assert features["id"].tolist() == pd.read_csv(folder / "train.csv")["scan"].tolist()
    assert set(table["feature"]) == set(features) - {"id", "patient", "site", "label"}
    # "grainy" sorts first, so the model's own sign is for the other class.
    strongest = features.groupby(features["label"] == "grainy")[table["feature"][0]].median()
    assert (strongest[True] > strongest[False]) == (table["coefficient"][0] > 0)


def test_no_file_of_an_earlier_run_stays(folder, tmp_path, capsys, monkeypatch):
    for name in FILES:
        (tmp_path / name).write_text("earlier")
    monkeypatch.setattr("sktexture.model_file.sizes.MOST_BYTES", 10)
    assert study(folder, tmp_path, "--recipe", "lung", "--overwrite") == 0
    assert {path.name for path in tmp_path.iterdir()} == {*REPORT_FILES, "features.csv"}
    said = capsys.readouterr().out
    assert "No model.skops. The model cannot be saved" in said
    assert "No coefficients.csv" in said


def test_a_parameter_file_names_the_result(folder, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("sktexture.report.page.render_page", lambda *_: "")  # to save time
    (tmp_path / "p.yaml").write_text("featureClass:\n  firstorder: [Mean, Variance]\n")
    assert study(folder, tmp_path / "out", "--params", tmp_path / "p.yaml", "--folds", 2) == 0
    assert "\nparameters: AUC" in capsys.readouterr().out
