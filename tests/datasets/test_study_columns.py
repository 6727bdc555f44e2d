import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sktexture import Study, load_study, simulate_study, write_image
from sktexture.datasets.patients import plain_word
from sktexture.exceptions import ReadWarning, StudyError
from sktexture.execution.content import content_key

N = 12
PATHS = [f"img/case{k:02}.png" for k in range(N)]
MASKS = [f"drawn/{k}.png" for k in range(N)]
LABELS = ["a"] * 6 + ["b"] * 6
PATIENTS = [f"P{k // 2}" for k in range(N)]


def cycled(*values):
    return [values[k % len(values)] for k in range(N)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    for k in range(N):
        write_image(np.full((3, 3), k), folder / PATHS[k])
        write_image(np.eye(3), folder / MASKS[k])
        write_image(np.full((3, 3), 100 + k), folder / f"t2/{k}.png")
    return folder


@pytest.fixture(params=["file", "frame"])
def load(folder, request):
    def load(columns, **options):
        table = pd.DataFrame({"path": PATHS, "label": LABELS} | columns)
        if request.param == "frame":
            return load_study(table, root=folder, **options)
        table.to_csv(folder / "t.csv", index=False)
        return load_study(folder / "t.csv", **options)

    return load


def test_a_study_pickles_and_lists_what_it_did_not_use(load):
    study = load({"Centre": cycled(1, 2), "age": range(N), "remark": "x"}, clinical="age")
    study = pickle.loads(pickle.dumps(study))
    assert repr(study) == "Study(12 cases, 2 classes, 2 sites, X=['image', 'age'])"
    assert (study.unused, study.notes, list(study["sites"])) == (["remark"], [], cycled("1", "2"))
    assert isinstance(simulate_study(2), Study)


def test_several_images_share_a_mask_and_may_be_missing(load):
    t2 = [f"t2/{k}.png" for k in range(N)]
    columns = {"path": ["", *PATHS[1:]], "T2": [*t2[:-1], "NA"], "mask": MASKS}
    study = load(columns, image=["path", "t2"])
    assert list(study.X) == ["path", "t2"]
    assert (study.images[0], study.X["t2"][N - 1], study.ids[0]) == (None, None, "t2/0.png")
    assert [(image.pixels[0, 0], image.mask.sum()) for image in study.X.iloc[3]] == [
        (3, 3),
        (103, 3),
    ]
    with pytest.raises(StudyError, match="'path' and 't2' are empty"):
        load(columns | {"T2": ["", *t2[1:]]}, image=["path", "t2"])
    with pytest.raises(StudyError, match=r"gone\.png does not exist"):
        load(columns | {"T2": ["gone.png", *t2[1:]]}, image=["path", "t2"])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["57", "not available", "61.5", "", "[Unknown]"], [57, None, 61.5, None, None]),
        ([2, 3, "4a", "NA", "4A", "4a"], ["2", "3", "4a", None, "4a", "4a"]),
        (["\uff15\uff17", "61"], [57, 61]),
        ([1, 2, "X", 3], ["1", "2", "X", "3"]),
        (["+", "-", "?"], ["+", "-", None]),
        (["none", "mild", "-"], ["none", "mild", None]),
        (["01", "02", "03"], ["01", "02", "03"]),
    ],
)
def test_clinical_numbers_categories_and_gaps(load, cells, expected):
    column = load({"x": cycled(*cells)}, clinical=["x"]).X["x"]
    assert [None if pd.isna(value) else value for value in column] == cycled(*expected)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([57, 61, ">89", 40], r"also '>89' \(row"),
        ([1, 2, 3, "pending"], "also 'pending'"),
        ([0] * 6 + [1] * 5 + [""], "copy of the label"),
        (["NA"], "no values"),
        (["1,5", "2.5"], "two ways"),
    ],
)
def test_unfit_clinical_columns_are_named(load, cells, message):
    with pytest.raises(StudyError, match=message):
        load({"x": cycled(*cells)}, clinical="x")


def test_a_key_is_not_clinical_but_a_site_may_be(load):
    with pytest.raises(StudyError, match="the study's label"):
        load({}, clinical="Label")
    assert load({"site": cycled(1, 2)}, clinical="site").X["site"].tolist() == cycled("1", "2")


@pytest.mark.parametrize(
    "key",
    [
        {"Patient ID": [f"p-{k:03}" for k in range(N)]},
        {"CaseID": [f"P{k}" for k in range(N)]},
        {"CaseID": range(1, N + 1), "Image_filename": [path[4:] for path in PATHS]},
    ],
)
def test_a_join_goes_by_key_and_not_by_order(load, key, tmp_path):
    second = pd.DataFrame(key | {"size": np.arange(N) + 0.5, "hospital": cycled("X", "Y")})
    second[::-1].to_csv(tmp_path / "c.csv", sep=";", decimal=",", index=False)
    study = load({"patient": [f"P{k}" for k in range(N)]}, join=tmp_path / "c.csv", clinical="size")
    assert study.X["size"].tolist() == [k + 0.5 for k in range(N)]
    assert (list(study.sites), list(study.ids)) == (cycled("X", "Y"), PATHS)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (
            {"patient": ["P0", "P1", "P1", "P3", "P4"], "age": range(5)},
            "(?s)repeat the 'patient' 'P1'.*no row.*'P2'",
        ),
        ({"age": range(N)}, "No id, patient or file"),
        ({"patient": PATIENTS[::2], "class": "a"}, "its 'class' is 'a', but 'b'"),
        ({"path": PATHS, "patient": PATIENTS[::-1]}, "its 'patient' is 'P5', but 'P0'"),
    ],
)
def test_a_join_that_does_not_fit_is_named(load, second, message):
    with pytest.raises(StudyError, match=message):
        load({"patient": PATIENTS}, join=pd.DataFrame(second))


def test_class_folders_get_their_patients_from_a_join(tmp_path):
    for name in ["sick/x1.png", "well/x2.png"]:
        write_image(np.eye(3), tmp_path / name)
    second = pd.DataFrame({"id": ["x2", "x1"], "patient": ["B", "A"], "age": [70, 40]})
    study = load_study(tmp_path, join=second, clinical="age")
    assert (list(study.groups), list(study.X["age"])) == (["A", "B"], [40, 70])


def test_the_breast_workbook_joins_as_it_is(data):
    (workbook,) = (data / "breast_usg").glob("*.xlsx")
    study = load_study(
        data / "breast_usg/labels.csv", join=workbook, clinical="Pixel_size", spacing="pixel_mm"
    )
    assert np.allclose(study.X["Pixel_size"] * 10, study.frame["pixel_mm"], rtol=1e-3)


def test_sites(load):
    assert load({"site": cycled("X", "Y")}, site=None).sites is None
    assert load({"site": cycled("X", "Y")}, group="site").sites is None
    assert load({"site": ""}).sites is None
    with pytest.raises(StudyError, match="'site' is empty"):
        load({"site": cycled("X", "")})


@pytest.mark.parametrize(
    ("column", "one", "other"),
    [("patient", "P-007", "p7"), ("site", "St. Mary", "st mary."), ("label", "grade_1", "Grade 1")],
)
def test_two_spellings_are_caught(load, column, one, other):
    with pytest.raises(StudyError, match=f"'{one}'.* and '{other}'"):
        load({column: cycled(one, other)})


def test_signs_and_decimals_tell_classes_apart():
    words = ["ER+", "ER-", "ER", "<5", "≥5", "5", "-5", "0.5", "0.05", "15", "1.5", "+ve", "-ve"]
    assert len(set(map(plain_word, words))) == len(words)


@given(st.integers(0, 999), st.integers(0, 999), st.sampled_from(["", " ", "_", "-"]))
def test_numbered_words_are_alike_only_with_one_number(first, second, gap):
    assert plain_word(f"Site{gap}{first:03}") == plain_word(f"site {first}")
    assert (plain_word(f"s{gap}{first}") == plain_word(f"s{second}")) == (first == second)


def test_spacing_is_given_to_files_that_state_none(load):
    study = load({"px": cycled(0.5, "0.2mm x 0.4 mm", "")}, spacing="px")
    assert [image.spacing for image in study.images[:3]] == [(0.5, 0.5), (0.2, 0.4), None]
    coarse = load({}, spacing="0.7").images[0]
    assert coarse.spacing == (0.7, 0.7)
    assert content_key(coarse) != content_key(study.images[0])
    with pytest.raises(StudyError, match="'px' is '0'"):
        load({"px": cycled(0.5, 0)}, spacing="px")
    with pytest.raises(StudyError, match="not a column"):
        load({}, spacing="px")


@pytest.mark.parametrize("name", ["pixel_mm", "Pixel Size (mm)", "PixelSpacing", "mm per px"])
def test_an_unused_pixel_size_is_pointed_out(load, name):
    with pytest.warns(ReadWarning, match="state no pixel size") as caught:
        study = load({name: cycled(0.07, 0.09, "")})
    assert study.notes == [str(caught[0].message)]
    assert f"spacing={name!r}" in study.notes[0]
    assert load({name: 0.07}, spacing=name).notes == load({name: 0.07}, spacing=1).notes == []


def test_what_is_no_missing_pixel_size_is_left_alone(load, folder):
    assert load({"size_mm": 0.5, "slice_spacing": 3, "resolution": "512 x 512"}).notes == []
    write_image(simulate_study(2).images[0], folder / "sized.nrrd", overwrite=True)
    assert load({"path": ["sized.nrrd", *PATHS[1:]], "pixel_mm": 0.7}).notes == []


def test_a_file_keeps_its_own_spacing(tmp_path):
    write_image(simulate_study(2).images[0], tmp_path / "a.nrrd")
    table = pd.DataFrame({"path": [tmp_path / "a.nrrd"]})
    assert load_study(table, spacing=0.701).images[0].spacing == pytest.approx((0.7, 0.7))
    with pytest.warns(ReadWarning, match="keeps its own"):
        assert load_study(table, spacing=2).images[0].spacing == pytest.approx((0.7, 0.7))


@pytest.mark.parametrize("name", ["ROI path", "outline", "Dr Lee"])
def test_a_column_of_image_files_is_asked_about(load, name):
    with pytest.raises(StudyError, match=f"mask='{name}'"):
        load({name: MASKS, "mask": ""})
    assert load({name: MASKS}, mask=None).unused == [name]
    assert load({name: MASKS}, mask=name).images[0].mask.sum() == 3


def test_ordinary_columns_raise_no_question(load):
    columns = {
        "outline": cycled("smooth", "img", "x" * 5000),
        "original": PATHS,
        "patient_age": [k // 2 + 40 for k in range(N)],
        "outpatient": cycled("yes", "no"),
        "stage": cycled("T1a", "T1b", "T2a", "T2b", "T3", "T4"),
    }
    assert load(columns).unused == list(columns)


def test_masks_for_some_cases_are_refused_by_name(load):
    columns = {"masks": ["", *MASKS[1:]]}
    with pytest.raises(StudyError, match=r"no mask: 'img/case00\.png'"):
        load(columns)
    with pytest.warns(ReadWarning, match="1 of 12 cases have no mask") as caught:
        assert load(columns, check_files=False).notes == [str(caught[0].message)]


@pytest.mark.parametrize(
    ("name", "cells"),
    [("pid", range(N)), ("MRN", range(N)), ("PatientName", "Doe^J"), ("Kennung", PATIENTS)],
)
def test_a_likely_patient_column_is_asked_about(load, name, cells):
    with pytest.raises(StudyError, match=f"group='{name}'"):
        load({name: cells})
    assert load({name: cells}, group=None).groups is None
    assert len(load({name: cells}, group=name).groups) == N
