"""No patient's details reach a report, a model file or a log."""

import base64
import hashlib
import hmac
import io
import shutil
import stat
import sys
import zipfile

import numpy as np
import pandas as pd
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont
import pydicom
import pytest
from dicom_files import item, save, series, structure_set
from pydicom.datadict import DicomDictionary

import sktexture as skt
from sktexture.cli import main
from sktexture.exceptions import StudyError
from sktexture.io import pseudonyms
from sktexture.plots.obscuring import obscured
from sktexture.report import cases as page_cases
from sktexture.report.files import FILES
from sktexture.tabular.columns import ColumnEncoder

NAME, NUMBER = "Zebedee", "7319046"
PLANTED = f"{NAME} {NUMBER}"
# Each field of free text. Those left out decide how the pixels are read, and are refused if odd.
FIELDS = [
    keyword
    for tag, (vr, _, _, _, keyword) in DicomDictionary.items()
    if vr in ("LO", "SH", "PN", "ST", "LT", "UT") and keyword and 0x0008 <= tag >> 16 <= 0x0054
]
ODD = [(7.5, 7.5), (40.5, 7.5), (40.5, 30.5), (7.5, 30.5)]


def run(*words):
    return main([*map(str, words), "-q"])


def written(shape, size, stroke=0):
    picture = PIL.Image.new("L", shape[::-1])
    font = PIL.ImageFont.load_default(size)
    PIL.ImageDraw.Draw(picture).text((1, 1), PLANTED, 255, font, stroke_width=stroke)
    return np.asarray(picture)


def unpacked(path):
    with zipfile.ZipFile(path) as file:
        return b"".join(map(file.read, file.namelist()))


@pytest.mark.filterwarnings("default::sktexture.exceptions.SktextureWarning")
def test_a_name_and_a_number_planted_everywhere_get_nowhere(tmp_path, rng, capsys, monkeypatch):
    export, ids = tmp_path / f"export {PLANTED}", [f"{NAME}{NUMBER}{k:02}" for k in range(14)]
    text = written((20, 90), 9) * 4.0
    for k, who in enumerate(ids):
        volume = rng.normal(100, 5 + 9 * (k % 2), (3, 20, 90)).clip(0) + text
        volume = 7 + text * np.ones_like(volume) if k < 2 else volume  # identical, for a warning
        header = dict.fromkeys(FIELDS, PLANTED) | {"PatientID": who, "BurnedInAnnotation": "NO"}
        header |= dict.fromkeys(("Modality", "BodyPartExamined", "PatientSex"), PLANTED.upper())
        header |= {
            "SeriesInstanceUID": f"1.2.{NUMBER}.{k}",
            "StudyInstanceUID": f"1.3.{NUMBER}.{k}",
        }
        series(export / who, volume.astype(np.uint16), range(3), prefix=who, **header)
        contours = {f"GTV{PLANTED}": [[(x, y, z) for x, y in ODD] for z in range(3)]}
        outline = pydicom.dcmread(structure_set(export / who / f"rs {who}", contours))
        study = item(
            RTReferencedSeriesSequence=[item(SeriesInstanceUID=header["SeriesInstanceUID"])]
        )
        outline.ReferencedFrameOfReferenceSequence = [item(RTReferencedStudySequence=[study])]
        outline.PatientName, outline.PatientID = PLANTED, who
        save(outline, export / who / f"rs {who}")
    (export / f"{PLANTED}.txt").write_text("not DICOM")
    first = export / ids[0] / f"{ids[0]}0"
    (export / f"{PLANTED}.dcm").write_bytes(first.read_bytes()[:150])
    index, labels, out = tmp_path / "index.csv", tmp_path / "labels.csv", tmp_path / "out"
    pd.DataFrame({"mrn": ids, "label": ["a", "b"] * 7}).to_csv(labels, index=False)
    drawn, plot = [], page_cases.plot_roi
    monkeypatch.setattr(
        page_cases, "plot_roi", lambda image, ax: drawn.append(image) or plot(image, ax=ax)
    )

    assert run("index", export, "-o", index) == 0
    table = pd.read_csv(index)
    assert NUMBER not in table.drop(columns=["path", "mask"]).to_csv()
    table.assign(id=[f"{PLANTED}-{k}" for k in table.index]).to_csv(index, index=False)
    assert run("study", index, "--join", labels, "-o", out, "--folds", "2") == 0
    assert run("predict", out / "model.skops", index, "-o", tmp_path / "scores.csv") == 0

    log, page = "".join(capsys.readouterr()), (out / "report.html").read_text(encoding="utf-8")
    for text in (log, page):
        assert "Identical images" in text
        assert "See row " in text
    for text in (
        log,
        page,
        unpacked(out / "model.skops").decode("latin1"),
        (out / "metrics.csv").read_text(),
    ):
        assert NAME.lower() not in text.lower()
        assert NUMBER not in text
    assert drawn
    for image in drawn:  # the letters were 1,020 above their surroundings, and a pixel wide
        assert np.abs(np.diff(image.pixels)).max() < 200


@pytest.mark.parametrize(
    ("shape", "size", "stroke"),
    [
        ((64, 96), 10, 0),
        ((128, 160), 14, 0),
        ((128, 128), 24, 1),
        ((512, 512), 24, 1),
        ((600, 800), 40, 1),
    ],
)
@pytest.mark.parametrize("is_map", [False, True])
def test_letters_cannot_be_told_apart_in_an_obscured_picture(shape, size, stroke, is_map):
    """Within the line of text, little of the letters' pattern is left, in pixels or in a mask."""
    text = written(shape, size, stroke).astype(float)
    rows, columns = np.nonzero(text)
    line = np.s_[rows.min() : rows.max() + 1, : columns.max()]

    def explained(shown):
        pattern, seen = text[line].ravel(), shown[line].ravel().astype(float)
        return np.corrcoef(pattern, seen)[0, 1] ** 2 if np.ptp(seen) else 0

    assert explained(obscured(skt.Image(text), is_map).pixels) < 0.2
    traced = (text > 127) | (np.indices(shape)[0] > 0.9 * shape[0])
    assert explained(obscured(skt.Image(text, traced)).mask) < 0.2


@pytest.fixture
def export(tmp_path, monkeypatch):
    monkeypatch.delenv(pseudonyms.VARIABLE)
    monkeypatch.setattr(pseudonyms, "user_config_path", lambda *_, **__: tmp_path / "config")
    series(tmp_path / "export", np.zeros((2, 4, 4), np.uint16), range(2), PatientID="0041")
    return tmp_path / "export"


LABELS = pd.DataFrame({"patient": [41], "label": ["found"]})


def test_a_key_is_made_once_and_can_be_shared(export, tmp_path, monkeypatch):
    index, own = skt.index_dicom(export), tmp_path / "config/pseudonym.key"
    assert skt.index_dicom(export).equals(index)
    assert sys.platform == "win32" or stat.S_IMODE(own.stat().st_mode) == 0o600
    digest = hmac.digest(own.read_bytes().strip(), b"p\n0041", "sha256")
    assert index["patient"][0].endswith(base64.b32encode(digest)[:12].decode())
    assert skt.load_study(index, join=LABELS).target == ["found"]

    shared = shutil.move(own, tmp_path / "team.key")
    assert skt.index_dicom(export)["patient"][0] != index["patient"][0]
    with pytest.raises(StudyError, match="another key.*SKTEXTURE_KEY"):
        skt.load_study(index, join=LABELS)
    assert skt.load_study(index, join=LABELS.assign(patient=index["patient"])).target == ["found"]
    assert skt.load_study(index, join=LABELS, key_file=shared).target == ["found"]
    assert run("index", export, "-o", tmp_path / "i.csv", "--key-file", shared) == 0
    assert pd.read_csv(tmp_path / "i.csv")["patient"][0] == index["patient"][0]
    monkeypatch.setenv(pseudonyms.VARIABLE, shared.read_text())
    assert skt.index_dicom(export).equals(index)
    monkeypatch.setenv(pseudonyms.VARIABLE, "secret")
    with pytest.raises(StudyError, match="could be guessed"):
        skt.index_dicom(export)


def test_an_index_of_format_1_still_joins(export):
    unkeyed = "P-" + base64.b32encode(hashlib.sha256(b"p\n0041").digest())[:12].decode()
    index = skt.index_dicom(export).assign(patient=unkeyed)
    assert skt.load_study(index, join=LABELS).target == ["found"]


@pytest.mark.filterwarnings("ignore::sktexture.exceptions.StudyWarning")
def test_what_one_patient_has_is_not_stored_or_shown_however_many_images_they_have(tmp_path, rng):
    simulated = skt.simulate_study(15, images_per_patient=3, size=16)
    person = np.arange(45) // 3
    for k, image in enumerate(simulated.images):
        skt.write_image(image, tmp_path / f"{k}.png")
    psa = rng.uniform(100, 900, 15)
    table = pd.DataFrame(
        {
            "path": [tmp_path / f"{k}.png" for k in range(45)],
            "patient": person,
            "psa": psa[person],
            "marker": np.select([person == 0, person == 1], [817.375, 4711.25], np.nan),
            "job": np.where(person == 2, "astronaut", np.where(person % 2, "baker", "nurse")),
            "site": np.where(person == 3, "Tinytown", np.where(person % 3, "North", "South")),
            "months": rng.permutation(15)[person] + 600.25,
            "status": np.where(person == 4, "Drowned", np.where(person % 4, "Dead", "Alive")),
        }
    )
    study = skt.load_study(
        table, clinical=["psa", "marker", "job"], time="months", event="status=Dead,Drowned"
    )
    model = skt.make_texture_pipeline(outcome="survival", harmonize=True)
    result = skt.evaluate(model, study, cv=2, baseline=False)
    page = skt.write_report(result, tmp_path / "out", pictures=False)
    assert {path.name for path in page.parent.iterdir()} == set(FILES)
    stored = unpacked(page.parent / "model.skops")
    text = page.read_text(encoding="utf-8")
    assert b"baker" in stored
    assert "baker" in text
    for word in ("astronaut", "Tinytown", "Drowned", "817.", "4711.", ">817", "600.2"):
        assert word.encode() not in stored
        assert word not in text
    loaded = skt.load_model(page.parent / "model.skops")
    middle, mean, spread = loaded["features"].encoder_.numbers_["psa"]
    scores = next(step for _, step in loaded.steps[::-1] if isinstance(step, skt.NormalScores))
    knots = scores.knots_[list(scores.feature_names_in_).index("clinical__psa")] * spread + mean
    assert np.abs(np.subtract.outer([middle, *knots], psa)).min() > 1e-6


@pytest.mark.parametrize("n_known", range(1, 14))
def test_no_step_learns_a_single_value(n_known, rng):
    values = np.r_[rng.normal(size=n_known), np.full(20 - n_known, np.nan)][:, None]
    learned = [
        *skt.NormalScores().fit(values).knots_[0],
        *ColumnEncoder().fit(values).numbers_.get("0", ()),
    ]
    assert np.abs(np.subtract.outer(learned, values[:n_known, 0])).min() > 1e-9
    assert any(learned) == (n_known >= 3)


def test_a_category_of_two_cases_gets_no_column():
    encoder = ColumnEncoder().fit(pd.DataFrame({"x": ["a", "A ", "a", "b", "b"]}))
    assert encoder.get_feature_names_out().tolist() == ["x=a"]


def test_a_model_that_is_its_cases_is_left_out_unless_asked_for(cohort, tmp_path):
    result = skt.evaluate(skt.make_osteosarcoma_pipeline("glcm"), cohort, cv=2, baseline=False)
    page = skt.write_report(result, tmp_path, pictures=False)
    assert "with_cases=True" in page.read_text(encoding="utf-8")
    assert not (tmp_path / "model.skops").exists()
    skt.write_report(result, tmp_path, pictures=False, with_cases=True, overwrite=True)
    assert skt.load_model(tmp_path / "model.skops").saved_["holds_cases"] == ["SVC"]


def test_notebooks_show_text_as_text(cohort):
    study = cohort[:]
    study.frame["label"], study.target = "<b>", np.where(cohort.target == "fine", "<i>", "<b>")
    result = skt.compare({"<u>": skt.make_texture_pipeline()}, study, cv=2, baseline=False)
    for html in (study._repr_html_(), result._repr_html_()):
        assert "<table" in html
        assert "&lt;" in html
        assert not any(tag in html for tag in ("<b>", "<i>", "<u>"))


def test_a_notebook_shows_the_slice_with_the_roi_in_its_true_shape():
    pixels, mask = np.zeros((5, 10, 10)), np.zeros((5, 10, 10), bool)
    pixels[3, 2:8, 2:8] = mask[3, 2:8, 2:8] = 1
    png = skt.Image(pixels, mask, (3, 1, 0.5))._repr_png_()
    shown = np.asarray(PIL.Image.open(io.BytesIO(png)))
    assert (shown.shape, shown[128, 64].tolist(), shown[0, 0].tolist()) == (
        (256, 128, 3),
        [255] * 3,
        [0] * 3,
    )
    assert (shown == (255, 176, 0)).all(axis=2).any()


def test_only_a_standard_unit_is_stored(cohort):
    for unit, stored in [("GML LBM", "GML LBM"), (NAME.upper(), "non-standard")]:
        images = [image.replace(unit=unit) for image in cohort.images]
        settler = skt.ImageSettler().fit(images)
        assert (settler.settings()["Unit"], len(settler.transform(images))) == (stored, 40)


def test_a_recipe_fills_gaps_with_the_middle_values_and_can_be_saved(tmp_path):
    X = np.array(
        [
            [1, 1, 5],
            [2, 2, 6],
            [4, 4, np.nan],
            [9, 8, np.nan],
            [99, 16, np.nan],
            [np.nan, 99, np.nan],
        ]
    )
    imputer = skt.make_ibsi_pipeline()["impute"].fit(X)
    loaded = skt.load_model(skt.save_model(imputer, tmp_path / "m.skops"))
    assert loaded.transform([[np.nan] * 3]).tolist() == [[5, 7.5, 0]]
