"""A value, or a time and an event, as people write them in a table."""

import numpy as np
import pandas as pd
import pytest

from sktexture import load_study
from sktexture.exceptions import StudyError

SURVIVAL = {"time": "days", "event": "status"}


@pytest.fixture
def load(tmp_path):
    def load(options=SURVIVAL, separator=",", **columns):
        table = {"path": list("abc"), "patient": list("pqr"), "days": [30, 0, 7]}
        frame = pd.DataFrame(table | {"status": [1, 0, 1]} | columns)
        frame.to_csv(tmp_path / "cases.csv", sep=separator, index=False)
        return load_study(tmp_path / "cases.csv", check_files=False, **options)

    return load


@pytest.mark.parametrize(
    "cells",
    [
        [1, 0, 1],
        [1.0, 0.0, 1.0],
        [True, False, True],
        ["Yes", "no", "Y"],
        ["Dead", "Alive", "deceased"],
        ["1:DECEASED", "0:LIVING", "1:DECEASED"],
        ["event", "Censored", "event"],
        ["died", "Lost to follow-up", "dead"],
        ["1:Recurred/Progressed", "0:DiseaseFree", "Relapse"],
    ],
)
def test_events_as_people_write_them(load, cells):
    study = load(status=cells)
    assert study.target.dtype == [("event", bool), ("time", float)]
    assert study.target.tolist() == [(True, 30), (False, 0), (True, 7)]
    assert study.unused == []
    assert repr(study) == "Study(3 cases, 3 patients, 2 events, X=['image'])"


@pytest.mark.parametrize(
    ("name", "cells", "meant"),
    [
        ("status", [2, 1, 2], "2"),
        ("status", [2, 0, 1], "1, 2"),
        ("status", ["recurred", "alive", "dead"], "Dead,recurred"),
        ("censored", [0, 1, 0], "0"),
        ("Alive", ["no", "yes", "no"], "no"),
    ],
)
def test_an_unclear_coding_must_be_declared(load, name, cells, meant):
    with pytest.raises(StudyError, match=f"not clear.*{name}=VALUE"):
        load({"time": "days", "event": name}, **{name: cells})
    study = load({"time": "days", "event": f"{name}={meant}"}, **{name: cells})
    assert study.target["event"].tolist() == [True, False, True]


def test_a_value_with_decimal_commas_takes_the_place_of_the_label(load):
    study = load({"value": "ki67"}, ";", ki67=["1,5", "-2", "30,25"], label=["a", "", "b"])
    np.testing.assert_array_equal(study.target, [1.5, -2, 30.25])
    assert study.unused == ["days", "status", "label"]


def test_the_outcome_may_come_from_a_joined_table(load):
    join = pd.DataFrame({"patient": list("rqp"), "os": [1, 2, 3], "dead": [True, True, False]})
    study = load({"time": "os", "event": "dead", "join": join})
    assert study.target.tolist() == [(False, 3), (True, 2), (True, 1)]


@pytest.mark.parametrize(
    ("options", "columns", "message"),
    [
        (SURVIVAL, {"days": [3, "NA", -2]}, r"(?s)row 3: 'days' is missing.*row 4: .* negative"),
        (SURVIVAL, {"days": [3, ">60", 2]}, "row 3: 'days' is '>60'"),
        (SURVIVAL, {"days": ["2020-01-03"] * 3}, "length of follow-up as a number"),
        (SURVIVAL, {"status": [1, "", 0]}, "row 3: 'status' is missing"),
        ({"value": "days"}, {"days": [1, 2, ""]}, "row 4: 'days' is missing"),
        ({"time": "days"}, {}, "both time= and event="),
        ({"time": "days", "event": "days"}, {}, "a column each"),
        ({"time": "days", "event": "status=1,3"}, {}, "holds '3'"),
        ({"value": "days", "label": "status"}, {}, "one outcome"),
        ({"value": "size"}, {}, "no column 'size'"),
        (SURVIVAL | {"clinical": "days"}, {}, "the study's time"),
        (SURVIVAL | {"clinical": "status"}, {}, "the study's event"),
    ],
)
def test_bad_outcomes_are_named(load, options, columns, message):
    with pytest.raises(StudyError, match=message):
        load(options, **columns)
