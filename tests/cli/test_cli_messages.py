"""What the commands tell a user whose table or command line is not as expected."""

import numpy as np
import pandas as pd
import pytest
from dicom_files import series
from helpers import write_study

import sktexture as skt
from sktexture.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: (main([*line.split(), "-q"]), "".join(capsys.readouterr()))


@pytest.fixture
def rows(tmp_path):
    return pd.read_csv(write_study(tmp_path))


def test_extract_marks_other_columns_and_pixel_sizes(run, rng):
    for name, thickness in zip("abc", (1, 5, 5), strict=True):
        volume = skt.Image(rng.normal(size=(6, 12, 12)), spacing=(thickness, 1, 1))
        skt.write_image(volume, f"{name}.nii")
    pd.DataFrame({"path": ["a.nii", "b.nii", "c.nii"]}).to_csv("t.csv", index=False)
    said = run("extract t.csv -o f.csv")[1]
    assert "The columns of 1 of 3 cases differ" in said
    assert "The pixel size of 1 of 3 cases differs" in said
    notes = pd.read_csv("f.csv").warning.fillna("")
    for words in ("--resample MM gives one set", "(1 x 1 x 1 mm) differs"):
        assert [words in note for note in notes] == [True, False, False]
    assert "differ" not in run("extract t.csv -o same.csv --resample 1")[1]
    assert not pd.read_csv("same.csv").filter(like="3D").isna().all(axis=1).any()


def test_extract_says_what_it_lacks_and_leaves_out(run, rows):
    rows.loc[1, "mask"] = None
    rows[["path", "mask"]][:3].assign(pixel_size=0.5).to_csv("t.csv", index=False)
    said = run("extract t.csv -o f.csv")[1]
    assert "Columns not used: 'pixel_size'" in said
    assert "--spacing pixel_size" in said
    notes = pd.read_csv("f.csv").warning.fillna("")
    assert ["no mask" in note for note in notes] == [False, True, False]
    said = run("extract t.csv -o g.csv --resample 1")[1]
    assert ("cannot be resampled" in said, "training" in said) == (True, False)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda t: t.assign(path="./" + t["mask"]), "are the same file"),
        (lambda t: t.assign(path=t["mask"], mask=t["path"]), "swapped"),
        (lambda t: t.rename(columns={"label": "Diagnosis"}), "'Diagnosis'"),
    ],
)
def test_a_mistaken_column_is_pointed_out(change, words, run, rows):
    change(rows).to_csv("t.csv", index=False)
    status, said = run("study t.csv -o out")
    assert (status, words in said) == (2, True)


def test_predict_needs_a_table_and_passes_on_its_patients(run, rows):
    assert run("study labels.csv -o out")[0] == 0
    assert "a table of cases is needed" in run("predict out/model.skops 0.png -o s.csv")[1]
    rows[:3].assign(patient=["007", "", "1.10"]).to_csv("new.csv", index=False)
    assert run("predict out/model.skops new.csv -o s.csv")[0] == 0
    assert pd.read_csv("s.csv", dtype=str).patient.fillna("").tolist() == ["007", "", "1.10"]


def test_denoise_takes_its_output_either_way(run, rows, tmp_path):
    for words in ("-o a.png --sigma 9", "--sigma 9 b.png"):
        assert run(f"denoise 0.png --fast {words}")[0] == 0
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()
    for words in ("", "c.png -o d.png"):
        with pytest.raises(SystemExit, match="2"):
            run(f"denoise 0.png {words}")


def test_index_counts_one_in_the_singular(run, tmp_path):
    series(tmp_path / "export", np.ones((2, 8, 8), "i2"), [0, 1])
    (tmp_path / "export/broken.dcm").write_text("no image")
    said = run("index export -o index.csv")[1]
    assert "It is listed" in said
    assert "of 1 patient to" in said
