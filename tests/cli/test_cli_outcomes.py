"""A value and survival, from a table to the files that the commands write."""

import numpy as np
import pandas as pd
import pytest

import sktexture as skt
from sktexture.cli import main

SURVIVAL = ["--time", "months", "--event", "status"]


@pytest.fixture
def table(tmp_path, rng):
    study = skt.simulate_study(12, size=16, effect=3)
    for image in study.images:
        skt.write_image(image, tmp_path / f"{image.name}.png")
    frame = pd.DataFrame({"path": study.ids + ".png", "patient": study.groups})
    frame["months"] = np.where(study.target == "grainy", 5, 40) + rng.integers(9, size=24)
    frame["status"] = np.where(np.arange(24) % 5, "Dead", "Alive")
    frame.to_csv(tmp_path / "cases.csv", index=False)
    return tmp_path / "cases.csv"


@pytest.mark.parametrize(
    ("options", "columns"), [(["--value", "months"], ["value"]), (SURVIVAL, ["time", "event"])]
)
def test_extract_keeps_the_outcome(options, columns, table):
    out = table.with_name("f.csv")
    assert main(["extract", str(table), "-o", str(out), *options]) == 0
    given, written = pd.read_csv(table), pd.read_csv(out)
    expected = np.c_[given["months"], given["status"] == "Dead"][:, : len(columns)]
    np.testing.assert_array_equal(written[columns], expected)


@pytest.mark.parametrize(
    ("options", "metric"), [(["--value", "months"], "r2"), (SURVIVAL, "c_index")]
)
def test_study_gives_the_librarys_numbers(options, metric, table, capsys):
    out = table.with_name("out")
    assert main(["study", str(table), "-o", str(out), *options]) == 0
    assert "class" not in capsys.readouterr().out.replace(str(out), "")
    roles = {name[2:]: column for name, column in zip(options[::2], options[1::2], strict=True)}
    model = skt.make_texture_pipeline(outcome="value" if metric == "r2" else "survival")
    expected = skt.evaluate(model, skt.load_study(table, **roles)).metrics.loc[metric, "estimate"]
    written = pd.read_csv(out / "metrics.csv").set_index("metric")
    assert written.loc[metric, "estimate"] == pytest.approx(expected, abs=1e-3)


def test_a_papers_recipe_predicts_only_classes(table, capsys):
    out = str(table.with_name("out"))
    assert main(["study", str(table), "-o", out, "--recipe", "lung", *SURVIVAL]) == 2
    assert "predicts classes" in capsys.readouterr().err
