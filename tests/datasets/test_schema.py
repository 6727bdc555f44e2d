"""A table's meaning is read once. What is ambiguous is refused, with the choices."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import sktexture as skt
from sktexture.exceptions import ArgumentError, ReadWarning, StudyError

N = 24
K = np.arange(N)
MONTHS = np.random.default_rng(0).permutation(N) * 2.5 + 1
SURVIVAL = {"time": "months", "event": "status"}


def cycled(*values):
    return [values[k % len(values)] for k in K]


@pytest.fixture
def load(tmp_path):
    def load(columns, sep=",", rows=slice(None), **options):
        cases = {"path": [f"{k}.png" for k in K], "patient": [f"P{k}" for k in K]}
        cases |= {"label": cycled("a", "b"), "months": MONTHS, "status": cycled(1, 1, 0)}
        frame = pd.DataFrame(cases | columns).dropna(axis=1, how="all")
        frame[rows].to_csv(tmp_path / "t.csv", sep=sep, index=False)
        return skt.load_study(tmp_path / "t.csv", check_files=False, **options)

    return load


def test_a_schema_says_what_was_understood(load):
    columns = {
        "PSA": cycled("1,5", "n/a", "12", "3"),
        "Sex": cycled("Male", "male ", "Male", "Female"),
    }
    schema = load(
        columns | {"status": cycled("Dead", "Alive", "Alive"), "months": K * 7 % N},
        ";",
        clinical=["psa", "sex"],
        **SURVIVAL,
    ).schema
    assert repr(schema).splitlines() == [
        "Image: 'path'",
        "Patient: 'patient'",
        "Time: 'months' (numbers)",
        "Event: 'status' (happened: 'Dead'; censored: 'Alive')",
        "Clinical: 'PSA' (numbers; decimal comma; missing: 'n/a'), 'Sex' ('Female', 'Male')",
    ]
    assert (schema["psa"].kind, schema["PSA"].decimal, schema["sex"].role) == (
        "number",
        ",",
        "clinical",
    )
    assert skt.Schema.from_dict(schema.to_dict()) == schema == pickle.loads(pickle.dumps(schema))


@pytest.mark.parametrize(
    ("trained", "sep", "cell", "new_sep", "expected"),
    [
        ("1,5", ",", "1,630", ",", 1.63),
        ("1,5", "\t", "1,630", "\t", 1.63),
        ("1,5", ";", "1.630", ",", 1.63),
        ("1,5", ";", "2.5", ";", 2.5),
        ("1.5", ",", "1,630", ";", 1.63),
        ("1.5", ",", "1.630", ",", 1.63),
        ("1,234.5", ",", "1,630", ",", 1630),
        ("1.234,5", ";", "1.630", ";", 1630),
        ("7", ",", "07", ",", 7),
        ("1.5", ",", "1,630", ",", None),
        ("1,5", ";", "1.630", ";", None),
        ("1,5", ",", "1.630", ",", None),
        ("1,234.5", ",", "1,630", ";", None),
        ("7", ",", "1,630", "\t", None),
        ("7", ",", "1.630", ",", None),
        ("7", ";", "1,630", ";", None),
    ],
)
def test_a_number_is_read_by_the_schema_and_the_files_form(
    load, trained, sep, cell, new_sep, expected
):
    plain = {"months": None}
    schema = load(plain | {"x": cycled(trained, "3", "4")}, sep, clinical="x").schema
    if expected is None:
        with pytest.raises(StudyError, match="two ways.*--decimal"):
            load(plain | {"x": cell}, new_sep, schema=schema)
        assert load(plain | {"x": cell}, new_sep, schema=schema, decimal=",").X["x"][0] in (
            1.63,
            1630,
        )
    else:
        assert load(plain | {"x": cell}, new_sep, schema=schema).X["x"][0] == expected


@pytest.mark.parametrize(("decimal", "expected"), [(".", 1630), (",", 1.63)])
@pytest.mark.parametrize("role", ["clinical", "value"])
def test_the_decimal_mark_can_be_given(load, role, decimal, expected):
    columns = {"x": cycled("850", "1,630", "7"), "months": None}
    with pytest.raises(StudyError, match="'1,630'.*decimal="):
        load(columns, "\t", **{role: "x"})
    study = load(columns, "\t", decimal=decimal, **{role: "x"})
    assert (study.target if role == "value" else study.X["x"])[1] == expected


def test_new_cases_keep_the_spelling_and_need_no_outcome(load):
    columns = {"x": cycled("+", "-", "+"), "site": cycled("North", "South"), "MRN": K}
    schema = load(columns, clinical="x", group="MRN").schema
    new = load({"x": "-", "site": " north", "label": "B"}, schema=schema, group=None)
    assert (new.X["x"][0], new.sites[0], new.target[0]) == ("-", "North", "b")
    bare = load({"x": "+", "label": None, "patient": None}, schema=schema)
    assert (bare.target, bare.groups, bare.sites) == (None, None, None)
    with pytest.raises(
        StudyError, match=r"row 2: 'x' is 'pos'. The known categories are \['\+', '-'"
    ):
        load({"x": "pos"}, schema=schema)


def test_events_are_coded_as_in_training(load):
    schema = load({"status": cycled(1, 2, 2)}, time="months", event="status=2").schema
    assert not load({"status": 1}, schema=schema).target["event"].any()
    with pytest.raises(StudyError, match="'status' is '0'"):
        load({"status": cycled(0, 1)}, schema=schema)
    assert load({"status": None, "months": None}, schema=schema).target is None
    schema = load({"status": cycled("Dead", "Alive")}, **SURVIVAL).schema
    assert load({"status": cycled("deceased", "ALIVE")}, schema=schema).target[
        "event"
    ].tolist() == cycled(True, False)
    with pytest.raises(StudyError, match="'status' is 'Relapse'"):
        load({"status": "Relapse"}, schema=schema)


@pytest.mark.parametrize(
    "name",
    [
        "Survival",
        "5y_survival",
        "Disease free (Y/N)",
        "No recurrence",
        "EventFree",
        "In remission",
        "Local control",
        "Überleben",
        "Status (0=dead)",
        "status (0=dead, 1=alive)",
        "Status (1=tot)",
        "nonrecurrence",
        "lost_to_followup",
        "zensiert",
    ],
)
def test_a_yes_may_mean_no_event(load, name):
    with pytest.raises(StudyError, match="not clear"):
        load({name: cycled("yes", "no")}, time="months", event=name)
    assert not load({name: cycled("yes", "no")}, time="months", event=f"{name}=no").target["event"][
        0
    ]


@pytest.mark.parametrize(
    "name",
    [
        "Recurrence (yes/no)",
        "survival_event",
        "Death (1=yes, 0=no)",
        "Nodal relapse",
        "status (1=dead, 0=alive)",
    ],
)
def test_a_yes_that_means_the_event(load, name):
    assert load({name: cycled("yes", "no")}, time="months", event=name).target["event"][0]


@pytest.mark.parametrize("other", ["Deceased", "died", "DOD", "Dead of disease", "verstorben"])
def test_a_word_that_the_declared_event_does_not_cover(load, other):
    cells = {"status": cycled("Dead", "Alive", other, "Alive")}
    with pytest.raises(StudyError, match=f"also holds \\['{other}'\\].*--censored"):
        load(cells, time="months", event="status=Dead")
    assert load(cells, time="months", event=f"status=Dead,{other}").target["event"].sum() == 12
    assert (
        load(cells, time="months", event="status=Dead", censored=other).target["event"].sum() == 6
    )


@pytest.mark.parametrize(
    "cells", [["tot", "lebt"], ["tot", "Alive with disease", "Lost to follow-up"]]
)
def test_plain_words_for_no_event_need_no_declaring(load, cells):
    events = load({"status": cycled(*cells)}, time="months", event="status=tot").target["event"]
    assert events.tolist() == [cell == "tot" for cell in cycled(*cells)]


@pytest.mark.parametrize("dates", [20190301 + K, 43500 + 9 * K, 2001 + K, 1_600_000_000 + K])
def test_dates_are_no_times(load, dates):
    with pytest.raises(StudyError, match="length of follow-up"):
        load({"months": dates}, **SURVIVAL)


@pytest.mark.parametrize("column", ["label", "patient", "site", "id"])
@pytest.mark.parametrize("error", ["#N/A", "#REF!", "#NAME?", "#NV", "#¡VALOR!", "Err:502"])
def test_a_spreadsheets_error_is_no_name(load, column, error):
    cells = [f"c{k}" if column == "id" else "xy"[k % 2] for k in K]
    with pytest.raises(StudyError, match="row 2: .* a spreadsheet's error"):
        load({column: [error, *cells[1:]]})


def test_an_id_that_a_spreadsheet_rounded(load):
    with pytest.raises(StudyError, match="has rounded"):
        load({"patient": cycled("1.23457E+11", "1.23458E+11")})


@pytest.mark.parametrize(
    ("copy", "role"),
    [
        (MONTHS, "time"),
        ((MONTHS * 30.4).round(), "time"),
        (np.floor(MONTHS / 12), "time"),
        (100 - MONTHS, "time"),
        (np.array(["short", "middle", "long"])[(MONTHS // 20).astype(int)], "time"),
        (cycled("D", "D", "A"), "event"),
        (np.where(cycled(1, 1, 0), K % 5, np.nan), "event"),
    ],
)
def test_a_copy_of_the_outcome_is_no_clinical_column(load, copy, role):
    with pytest.raises(StudyError, match=f"'x' is a copy of the {role}"):
        load({"x": copy}, clinical="x", **SURVIVAL)


def test_a_strong_predictor_is_no_copy(load, rng):
    assert len(load({"x": MONTHS + rng.normal(0, 3, N)}, clinical="x", **SURVIVAL)) == N


def test_a_join_that_fits_two_ways_is_asked_about_once(load):
    first = {"id": K, "patient": K[::-1]}
    second = pd.DataFrame({"ID": K, "age": 40 + K * 5 % N})
    with pytest.raises(StudyError, match="--join-on: 'id=ID' or 'patient=ID'"):
        load(first, join=second, clinical="age")
    study = load(first, join=second, join_on="patient=ID", clinical="age")
    assert study.X["age"].tolist() == second["age"][::-1].tolist()
    assert load(first, join=second, schema=study.schema).X["age"].equals(study.X["age"])
    assert (
        load(first, join=second, join_on="id", clinical="age").X["age"].tolist()
        == second["age"].tolist()
    )


def test_a_join_by_any_columns_with_identical_rows_and_other_decimals(load, tmp_path):
    second = pd.DataFrame({"Nr": [*K, 3], "size": [*(K % 7 + 0.5), 3.5]})
    second.to_csv(tmp_path / "b.csv", sep=";", decimal=",", index=False)
    first = {"code": K, "size": K % 7 + 0.5}
    study = load(first, join=tmp_path / "b.csv", join_on="code=Nr", clinical="size")
    assert study.X["size"].tolist() == list(K % 7 + 0.5)


@pytest.mark.parametrize("rows", [slice(2, 9, 3), [8, 2, -1], K % 5 == 0, pd.Series(K > 20), []])
def test_a_study_is_sliced_in_every_part(load, rows):
    study = load({"age": K * 5 % N, "site": cycled("X", "Y")}, clinical="age")
    part, kept = study[rows], K[rows if isinstance(rows, slice) else list(rows)]
    assert (type(part), len(part), len(study)) == (skt.Study, len(kept), N)
    assert part.X["age"].to_dict() == part.frame["age"].to_dict() == dict(enumerate(kept * 5 % N))
    assert part.rows.tolist() == list(kept + 2)
    for name in ("images", "target", "groups", "sites", "ids"):
        assert list(part[name]) == list(study[name][kept])


def test_a_wrong_choice_of_cases_is_explained(load):
    with pytest.raises(IndexError, match="24 cases"):
        load({})[[True, False]]
    with pytest.raises(ArgumentError, match="isin"):
        load({})[["0.png"]]


def test_a_polars_frame_gives_the_study_of_a_pandas_one():
    cells = {"path": ["a.png", "b.png", "c.png"], "patient": [7, 8, 9], "label": [1, 0, 1]}
    extra = {"patient": [9, 8, 7], "age": [50, None, 61.5], "sex": ["F", None, "M"]}
    options = {"clinical": ["age", "sex"], "check_files": False}
    one, two = (
        skt.load_study(make(cells), join=make(extra), **options)
        for make in (pd.DataFrame, lambda data: pl.DataFrame(data, strict=False))
    )
    pd.testing.assert_frame_equal(one.X[["age", "sex"]], two.X[["age", "sex"]])
    assert (list(two.groups), list(two.target), two.X["age"][0]) == (
        ["7", "8", "9"],
        ["1", "0", "1"],
        61.5,
    )


def test_many_notes_are_one_warning(load):
    with pytest.warns(ReadWarning, match="as do 39 more") as caught:
        load(
            {f"x{k}": "1.234" for k in range(40)} | {"months": None, "mask": cycled("m.png", "")},
            ";",
        )
    assert len(caught) == 1


@pytest.mark.parametrize(
    "call",
    [
        lambda: skt.load_study(None),
        lambda: skt.load_study(["a.png"]),
        lambda: skt.load_study("t.csv", label=["a", "b"]),
        lambda: skt.load_study("t.csv", clinical=[1]),
        lambda: skt.load_study("t.csv", join={"id": [1]}),
        lambda: skt.load_study("t.csv", schema={}),
        lambda: skt.evaluate(skt.simulate_study(2), skt.make_texture_pipeline()),
        lambda: skt.evaluate(skt.make_texture_pipeline, skt.simulate_study(2)),
        lambda: skt.evaluate(skt.make_texture_pipeline(), "t.csv"),
        lambda: skt.compare([skt.make_texture_pipeline()], skt.simulate_study(2)),
        lambda: skt.write_report(skt.simulate_study(2), "out"),
        lambda: skt.plot_roc(skt.simulate_study(2)),
        lambda: skt.describe_cases(skt.simulate_study(2)),
        lambda: skt.make_texture_pipeline().fit(skt.simulate_study(2)),
        lambda: skt.load_model(None),
        lambda: skt.index_dicom(["a"]),
    ],
)
def test_a_wrong_type_gets_our_message(call):
    with pytest.raises(ArgumentError, match="must be"):
        call()


WORDS = {
    "cp932": ["良性,悪性", "男,女", "あり,なし", "腺癌,扁平上皮癌", "陽性,陰性"],
    "gbk": ["良性,恶性", "男,女", "是,否", "腺癌,鳞癌", "阳性,阴性"],
    "cp950": ["良性,惡性", "男,女", "是,否", "腺癌,鱗癌", "陽性,陰性"],
    "cp949": ["양성,악성", "남,여", "예,아니오", "선암,편평상피암", "생존,사망"],
}


@pytest.mark.parametrize("encoding", WORDS)
def test_far_eastern_tables_are_read_rightly_or_refused(encoding, tmp_path):
    def labels(pair, **options):
        rows = "".join(f"images/case_{k:03}.png,{pair.split(',')[k % 2]},P{k}\r\n" for k in K)
        (tmp_path / "t.csv").write_bytes(f"path,label,patient\r\n{rows}".encode(encoding))
        try:
            study = skt.load_study(tmp_path / "t.csv", check_files=False, **options)
        except StudyError as error:
            return "refused" if "--encoding" in str(error) else error
        return ",".join(study.target[:2])

    for pair in WORDS[encoding]:
        assert labels(pair) in (pair, "refused")
        assert labels(pair, encoding=encoding) == pair


@pytest.mark.parametrize(("sep", "mark"), [(";", ","), (",", ".")])
def test_a_mark_beside_far_larger_whole_numbers_may_be_for_thousands(load, sep, mark):
    with pytest.raises(StudyError, match="decimal="):
        load({"x": cycled(f"1{mark}630", "950", "87"), "months": None}, sep, value="x")
    assert load({"x": cycled(f"1{mark}630", "2"), "months": None}, sep, value="x").target[0] == 1.63


def test_a_hospital_number_is_a_rival_of_a_row_counter(load):
    second = pd.DataFrame({"id": K, "MRN": K[::-1], "age": 40 + K * 5 % N})
    with pytest.raises(StudyError, match="'patient=MRN' or 'patient=id'"):
        load({"patient": K}, join=second, clinical="age")


def test_a_join_that_fits_no_case_once_says_so(load):
    visits = pd.DataFrame({"patient": [*K, *K], "visit": range(2 * N), "age": 50})
    with pytest.raises(StudyError, match="rows 0 and 24 repeat"):
        load({"patient": K}, join=visits, clinical="age")


def test_naming_the_censored_word_of_two_settles_the_event(load):
    study = load({"alive": cycled(1, 0)}, time="months", event="alive", censored="1")
    assert study.target["event"].tolist() == cycled(False, True)


def test_a_spare_column_of_images_is_passed_over_as_the_schema_has_no_masks(load):
    schema = load({}).schema
    assert "roi" in load({"roi": "a.png"}, schema=schema).unused
