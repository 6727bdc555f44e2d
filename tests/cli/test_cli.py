import re
import runpy
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from dicom_files import series
from helpers import HOSTILE, write_study

import sktexture as skt
from sktexture.cli import main
from sktexture.workflows.recipes import feature_steps


@pytest.fixture
def table(tmp_path):
    return write_study(tmp_path / "study")


@pytest.fixture
def run(capsys):
    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, "".join(capsys.readouterr())

    return run


def test_study_writes_a_self_contained_report(table, tmp_path, run):
    out, external = tmp_path / "out", write_study(tmp_path / "other", 1, 6)
    options = [
        "--recipe",
        "sym4",
        "auto",
        "--test",
        external,
        "--positive",
        HOSTILE,
        "--permutations",
        2,
    ]
    assert run("study", table, "-o", out, *options)[0] == 0
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "<b>x" not in page
    assert "Positive class: &lt;b&gt;x&lt;/b&gt;" in page
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}
    for part in [
        "wavelet=&#39;sym4&#39;",
        "scikit-learn ",
        "seed 0",
        "external test set",
        "of&nbsp;folds",
    ]:
        assert part in page
    assert "=1+" not in page  # with which the ids start
    predictions, metrics = (pd.read_csv(out / f"{name}.csv") for name in ("predictions", "metrics"))
    assert len(predictions) == 2 * (24 + 12)
    assert predictions.id[0] == "'=1+0"
    own = predictions.query("model == 'sym4' and set == 'cross-validation'")
    assert metrics.set_index("metric").estimate["accuracy"].iloc[0] == pytest.approx(
        np.mean(own.label == own.predicted)
    )
    assert f"AUC {metrics.estimate[0]:.2f} (95%" in page


def test_results_are_not_overwritten_unasked_or_half_written(table, tmp_path, run, monkeypatch):
    out = tmp_path / "out"
    out.mkdir()
    (out / "metrics.csv").write_text("mine")
    status, text = run("study", table, "-o", out)
    assert (status, "--overwrite" in text) == (2, True)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_text", lambda *_, **__: signal.raise_signal(signal.SIGTERM))
        assert run("study", table, "-o", out, "--overwrite")[0] == 130
    assert {path.name: path.read_text() for path in out.iterdir()} == {"metrics.csv": "mine"}
    assert run("study", table, "-o", out, "--overwrite")[0] == 0


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.drop(columns="patient"), [], "--no-patients"),
        (lambda t: t.drop(columns="label"), [], "--label"),
        (lambda t: t, ["--patient", "person"], "no column 'person'"),
        (lambda t: t, ["--positive", "graney"], "'graney' is not one of"),
        (lambda t: t[:12], [], "3 patients, too few for 5 folds"),
        (lambda t: t.assign(label=["graney", *t.label[1:]]), [], "'graney' has 1 patient"),
    ],
)
def test_study_errors_are_messages(change, options, message, table, tmp_path, run):
    change(pd.read_csv(table)).to_csv(table, index=False)
    status, text = run("study", table, "-o", tmp_path / "out", *options)
    assert (status, message in text, (tmp_path / "out").exists()) == (2, True, False)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_an_interrupt_leaves_no_traceback_and_no_files(table, tmp_path):
    command = [
        sys.executable,
        "-m",
        "sktexture",
        "study",
        table,
        "-o",
        "out",
        "--permutations",
        "9999",
    ]
    process = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    next(line for line in process.stderr if "Permutations" in line)
    process.terminate()
    rest = process.communicate()[1]
    assert (process.returncode, "Interrupted" in rest, "Traceback" in rest) == (130, True, False)
    assert [path.name for path in tmp_path.iterdir()] == ["study"]


def test_extract_keeps_the_good_cases(table, tmp_path, run):
    study = skt.load_study(table)
    (table.parent / "3.png").write_bytes(b"spoilt")
    (table.parent / "5m.png").unlink()
    status, text = run("extract", table, "-o", tmp_path / "features.csv", "--jobs", 2)
    assert (status, "=1+3: " in text, "5m.png: it does not exist" in text) == (1, True, True)
    rows = pd.read_csv(tmp_path / "features.csv")
    assert rows.error.dropna().index.tolist() == [3, 5]
    assert rows["mask"][0] == str(table.parent / "0m.png")
    good = [image for k, image in enumerate(study.images) if k not in (3, 5)]
    alone = [feature_steps("auto").fit_transform([image])[0] for image in good]
    np.testing.assert_allclose(rows.loc[rows.error.isna()].iloc[:, -len(alone[0]) :], alone)
    assert run("extract", table, "-o", table, "--overwrite")[0] == 2


def test_extract_marks_the_cases_that_are_too_small_for_a_level(tmp_path, run, rng):
    for side in (20, 120):
        skt.write_image(rng.integers(0, 256, (side, side)), tmp_path / f"{side}.png")
    (tmp_path / "t.csv").write_text("path\n20.png\n120.png\n")
    assert run("extract", tmp_path / "t.csv", "--recipe", "db4", "-o", tmp_path / "f.csv")[0] == 0
    rows = pd.read_csv(tmp_path / "f.csv")
    assert "n_levels" in rows.warning[0]
    assert rows.warning.isna()[1]
    assert np.isfinite(rows.filter(like="wavelet_")).all(axis=None)


def test_denoise_takes_a_file_a_series_or_a_folder(tmp_path, run, rng):
    noisy = rng.normal(100, 10, (2, 40, 40)).round().astype(np.uint8)
    folder = series(tmp_path / "in/ct", noisy.astype(np.uint16), [0, 1]).parent
    skt.write_image(noisy[0], folder / "a.png")
    (folder / "bad.png").write_text("spoilt")
    expected = skt.denoise_lpgpca(noisy, 10)
    for source, target in [("in/a.png", "a.tif"), ("in/ct", "ct"), ("in/ct", "ct.nii.gz")]:
        assert run("denoise", tmp_path / source, tmp_path / target, "--sigma", 10)[0] == 0
        output = skt.read_image(tmp_path / target).pixels
        np.testing.assert_allclose(output, expected if output.ndim == 3 else expected[0], atol=1e-3)
    status, text = run("denoise", folder, tmp_path / "out", "--sigma", 10)
    assert (status, "bad.png" in text) == (1, True)
    np.testing.assert_array_equal(
        skt.read_image(tmp_path / "out/a.png").pixels, expected[0].round()
    )
    assert skt.read_image(tmp_path / "out/ct").pixels.shape == noisy.shape
    assert run("denoise", folder / "a.png", folder, "--overwrite")[0] == 2


def test_the_demo_says_what_is_simulated_and_keeps_earlier_runs(tmp_path, run, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sktexture-demo").mkdir()
    status, text = run("demo")
    assert (status, "simulated" in text, "Warning" in text) == (0, True, False)
    assert {"report.html", "denoising.png"} < {
        p.name for p in (tmp_path / "sktexture-demo-2").iterdir()
    }


def test_texture_does_not_beat_size_on_bone_tumours(data, tmp_path, run):
    status, text = run("study", data / "btxrd_bone/labels_tumour_type.csv", "-o", tmp_path)
    assert (status, "is not shown to beat" in text) == (0, True)


@pytest.mark.parametrize(
    "script", sorted(Path(__file__).parents[2].glob("examples/*.py")), ids=lambda p: p.stem
)
@pytest.mark.filterwarnings("ignore:.*features are significant", "ignore:4 levels of")
def test_examples_run_on_a_table(script, tmp_path, monkeypatch, capsys):
    if script.stem == "network":
        pytest.importorskip("timm")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [script.name, str(write_study(tmp_path, n_patients=16))])
    runpy.run_path(str(script), run_name="__main__")
    assert re.search(r"(?i)(auc|ssim) +[01]\.\d", capsys.readouterr().out)


def test_a_skipped_step_is_named(table, tmp_path, run):
    for patient in "ab":
        series(tmp_path / "export" / patient, np.ones((3, 8, 8), np.uint16), range(3))
    pd.read_csv(table).drop(columns="label").to_csv(table, index=False)
    for words, hint in [
        (("study", tmp_path / "export"), "sktexture index"),
        (("study", table), "--join"),
        (("predict", tmp_path / "export", table), "model.skops"),
    ]:
        status, text = run(*words, "-o", tmp_path / "out")
        assert (status, hint in text) == (2, True)


def test_the_command_and_the_readme_give_the_same_numbers(table, tmp_path, run, rng):
    rows = pd.read_csv(table)
    rows.assign(mm=rng.choice([0.6, 0.7, 0.9], len(rows))).to_csv(table, index=False)
    assert run("study", table, "--spacing", "mm", "-o", tmp_path / "out")[0] == 0
    result = skt.evaluate(skt.make_texture_pipeline(), skt.load_study(table, spacing="mm"))
    written = pd.read_csv(tmp_path / "out/predictions.csv")
    np.testing.assert_allclose(written.score, result.predictions.score, rtol=1e-9)
    (size,) = set(result.estimator["settle"].settled_["image"]["spacing"])
    assert f"{size:g} x {size:g} mm" in (tmp_path / "out/report.html").read_text()


def test_sites_clinical_columns_and_patients_on_the_command_line(table, tmp_path, run):
    rows = pd.read_csv(table)
    rows.assign(centre=np.repeat(list("ABC"), 8), age=[None, *range(50, 73)], px_mm=1).to_csv(
        table, index=False
    )
    options = ["--clinical", "age", "--by-site", "--harmonize", "--per-patient"]
    status, text = run("study", table, "-o", tmp_path / "out", *options)
    assert (status, "Columns not used: 'px_mm'" in text) == (0, True)
    assert text.count("--spacing px_mm") == 1
    assert "--spacing px_mm" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    written = pd.read_csv(tmp_path / "out/predictions.csv")
    assert (
        list(zip(written.site, written.fold, strict=True))
        == [("A", 1)] * 4 + [("B", 2)] * 4 + [("C", 3)] * 4
    )
    assert "control_clinical_auc" in set(pd.read_csv(tmp_path / "out/metrics.csv").metric)
    status, text = run("study", table, "-o", tmp_path / "other", "--harmonize", "--no-site")
    assert (status, "no sites" in text) == (2, True)


def test_an_extracted_row_depends_on_its_own_case_alone(tmp_path, run, rng):
    skt.write_image(skt.Image(rng.normal(0, 9, (6, 12, 12)), spacing=(2, 1, 1)), tmp_path / "a.nii")
    skt.write_image(skt.Image(rng.normal(-800, 99, (12, 12)), spacing=0.3), tmp_path / "b.nii")
    tables = []
    for k, names in enumerate([["a.nii"], ["b.nii", "a.nii"]]):
        pd.DataFrame({"path": names}).to_csv(tmp_path / "t.csv", index=False)
        options = ["--recipe", "ibsi", "--resample", 1.5, "-o", tmp_path / f"{k}.csv"]
        assert run("extract", tmp_path / "t.csv", *options)[0] == 0
        tables.append(pd.read_csv(tmp_path / f"{k}.csv", index_col="id").loc["a.nii"].dropna())
    assert tables[0].to_dict() == tables[1].to_dict()
    assert tables[0]["morph_vol_approx"] == pytest.approx(8**3 * 1.5**3)
