import pickle
import tempfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from dicom_files import series
from hypothesis import given
from hypothesis import strategies as st

from sktexture import Image, load_study, write_image
from sktexture.exceptions import ReadError, ReadWarning, StudyError

CLEAN = "id,path,label,patient,size\n007,img/a.png,None,NA,1.5\n1.10,img/b.png,bénin,1.1,1200\n"


@pytest.fixture
def load(tmp_path):
    for value, name in enumerate("ab"):
        write_image(np.full((2, 2), value), tmp_path / f"img/{name}.png")
    write_image([[1, 2], [2, 0]], tmp_path / "labels.png")

    def load(text, encoding="utf-8", **options):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return load_study(tmp_path / "table.csv", **options)

    return load


def assert_clean(study):
    assert study.ids.tolist() == ["007", "1.10"]
    assert study.target.tolist() == ["None", "bénin"]
    assert study.groups.tolist() == ["NA", "1.1"]
    assert study.frame["size"].tolist() == [1.5, 1200]
    assert [image.pixels[0, 0] for image in study.images] == [0, 1]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", "\t").replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace("1.5", "1,5").replace("1200", "1.200"),
        CLEAN.replace("1200", '"1,200"'),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "My study, version 2\n\n" + CLEAN + ",,,,\n\n",
        CLEAN.replace("5\n", "5,\n,,\n"),
        CLEAN.replace(",", " , ").replace("/", "\\").replace("\n", "\r"),
        CLEAN.replace("id,path,label,patient", "ID,Image Path,LABEL,Patient_ID"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_table_as_people_save_it(text, encoding, load):
    assert_clean(load(text, encoding))


def test_a_workbook_and_a_frame(load, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet("cases")
    for row in [["Title"], [], CLEAN.split()[0].split(","), [7, "img/a.png", "None", "NA", 1.5]]:
        sheet.append(row)
    sheet.append(["1.10", "img/b.png", "bénin", 1.1, 1200.0])
    sheet["A4"].number_format = sheet["XFD1048576"].number_format = "000"
    workbook.save(tmp_path / "table.xlsx")
    assert_clean(load_study(tmp_path / "table.xlsx"))
    assert_clean(load_study(load(CLEAN).frame.set_index(pd.Index([5, 5])), root=tmp_path))
    workbook.copy_worksheet(sheet)
    workbook.save(tmp_path / "table.xlsx")
    with pytest.raises(StudyError, match="sheet="):
        load_study(tmp_path / "table.xlsx")
    assert_clean(load_study(tmp_path / "table.xlsx", sheet="cases"))


def test_columns_that_have_no_role_may_be_odd(load, tmp_path):
    study = load("path,date,date,date\nimg/a.png,1,2,3\n")
    assert study.frame[study.unused].to_numpy().tolist() == [[1, 2, 3]]
    table = pd.DataFrame({"path": "img/a.png", "label": "x", "box": [[1, 2]]})
    assert load_study(table, root=tmp_path).unused == ["box"]


def test_a_file_may_start_with_a_tilde(load, tmp_path):
    (tmp_path / "img/b.png").rename(tmp_path / "~b.png")
    assert load("path\n~b.png\n").images[0].pixels[0, 0] == 1


def test_a_mask_label_of_zero_is_not_passed_over(load):
    with pytest.raises(ReadError, match="no label '0'"):
        load("path,mask\nimg/a.png,img/b.png\n", mask_label=0).images[0].load()


def test_one_column_is_enough(load):
    study = load("path\nimg/a.png\n")
    assert (study.target, study.groups, list(study.ids)) == (None, None, ["img/a.png"])


def test_an_ambiguous_number_stays_text(load):
    with pytest.warns(ReadWarning, match="decimals or for thousands"):
        assert load("path;size\nimg/a.png;1.234\n").frame["size"][0] == "1.234"


def test_all_problems_come_at_once(load):
    rows = ["id,path,label,mask", "1,img/A.png,x,", "2,img/b.png,X,gone.png", "2,img/a.png,,,9"]
    with pytest.raises(StudyError) as caught:
        load("\n".join(rows))
    for part in [
        "Is it 'a.png'",
        "row 3: ",
        "gone.png",
        "only in case",
        "rows 3 and 4",
        "is empty",
        "more cells",
    ]:
        assert part in str(caught.value)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("img/a.png,benign\n", {}, "first row is .*benign"),
        ("path,label,label\nimg/a.png,x,y\n", {}, "more than one column"),
        ("path,n,n\nimg/a.png,1,2\n", {"clinical": "n"}, "more than one column"),
        ("path\n" + "x" * 300, {}, "does not exist"),
        ("path,label,Label\nimg/a.png,x,y\n", {}, "could each be"),
        (CLEAN, {"group": "person"}, "no column 'person'"),
        ("path\nimg/a.png\nimg/a.png\n", {}, "rows 2 and 3 repeat"),
        ("path,label\n", {}, "no cases"),
    ],
)
def test_refusals(text, options, message, load):
    with pytest.raises(StudyError, match=message):
        load(text, **options)


def test_one_image_with_two_rois_gives_two_traceable_cases(load):
    study = load(
        "path,mask,roi\nimg/a.png,labels.png,1\nimg/a.png,labels.png,2\n", mask_label="roi"
    )
    assert [image.mask.sum() for image in study.images] == [1, 2]
    assert study.ids[1] == "img/a.png | labels.png | 2"


def test_images_stay_on_disk(load, tmp_path):
    image = pickle.loads(pickle.dumps(load(CLEAN).images[0]))
    write_image(np.full((2, 2), 9), tmp_path / "img/a.png", overwrite=True)
    assert isinstance(image, Image)
    assert (image.pixels[0, 0], image.load().name) == (9, "007")


def test_class_folders(tmp_path):
    for name in ["sick/a.png", "sick/a_mask.png", "well/b.png", "well/b_mask.png"]:
        write_image(np.eye(3), tmp_path / "flat" / name)
    (tmp_path / "flat/sick/Thumbs.db").write_text("junk")
    study = load_study(tmp_path / "flat")
    assert (study.target.tolist(), study.groups, study.images[1].mask.sum()) == (
        ["sick", "well"],
        None,
        3,
    )

    write_image(np.eye(3), tmp_path / "deep/sick/p1/view.png")
    series(tmp_path / "deep/well/p2", np.zeros((3, 4, 4), np.uint16), range(3))
    study = load_study(tmp_path / "deep")
    assert (study.groups.tolist(), study.images[1].pixels.shape) == (["p1", "p2"], (3, 4, 4))
    with pytest.raises(StudyError, match="one folder of images per class"):
        load_study(tmp_path / "flat/sick")


@given(st.lists(st.text("abé ßøñ\u2013\u2019µ", min_size=1), min_size=1, max_size=3), st.data())
def test_short_tables_in_unicode(labels, data):
    encoding = data.draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
    rows = "".join(f"{k}.png,x{label}x\n" for k, label in enumerate(labels))
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "t.csv").write_bytes(f"path,label\n{rows}".encode(encoding))
        study = load_study(Path(folder) / "t.csv", check_files=False)
    assert study.target.tolist() == [f"x{label}x" for label in labels]
