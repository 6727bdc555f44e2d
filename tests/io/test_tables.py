import csv
import os
import tempfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.worksheet.cell_range import CellRange

from sktexture import load_study
from sktexture.exceptions import ReadWarning, SizeLimitError, StudyError
from sktexture.io.tables import rows as table_rows
from sktexture.io.tables.writing import write_csv


@pytest.fixture
def load(tmp_path):
    def load(content, encoding="utf-8"):
        path = tmp_path / "table"
        if isinstance(content, str):
            path.write_bytes(content.encode(encoding))
        else:
            content.save(path)
        return load_study(path, check_files=False).frame

    return load


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize(
    ("labels", "encoding"),
    [
        (["≤2 cm", ">2 cm"], "utf-8"),
        (["киста", "опухоль"], "cp1251"),
        (["bösartig", "gutartig"], "cp1252"),
        (["bénin", "malin"], "cp1252"),
        (["malignità", "benignità"], "cp1252"),
        (["良性", "悪性の腫瘍"], "cp932"),
    ],
)
def test_the_encoding_is_detected(labels, encoding, load):
    rows = "".join(f"{k}.png,{labels[k % 2]}\n" for k in range(30))
    assert load(f"path,label\n{rows}", encoding).label.tolist() == labels * 15


def test_a_named_encoding_is_obeyed(tmp_path):
    (tmp_path / "t.csv").write_bytes(b"path\n\xe9\n")
    for encoding, text in [("cp1252", "é"), ("cp1251", "й")]:
        assert load_study(tmp_path / "t.csv", encoding=encoding, check_files=False).ids == [text]
    for encoding in ("utf-8", "no such"):
        with pytest.raises(StudyError, match="--encoding"):
            load_study(tmp_path / "t.csv", encoding=encoding)


@pytest.mark.parametrize(
    "notes",
    [('"wide', "", ""), ('"wide', "", '"thin'), ('"', '"', ""), ('"' + "x" * 200_000, "", "")],
    ids=["once", "twice", "ditto", "long"],
)
def test_a_stray_quote_is_refused_with_its_row(notes, load):
    rows = "".join(f"{k}.png,{note}\n" for k, note in enumerate(notes))
    with pytest.raises(StudyError, match="row 3 opens a quote"):
        load(f"path,note\nfirst.png,\n{rows}")


def test_a_quote_in_the_last_row_swallows_no_cells(load):
    with pytest.raises(StudyError, match="row 2 opens a quote"):
        load('path,label,patient\na.png,"x,P1')


def test_ordinary_quotes_are_read(load):
    frame = load('path,note\na.png,"one\ntwo, ""three""" \nb.png,5" wide\n"c.png" ,\n')
    assert frame.note.tolist() == ['one\ntwo, "three"', '5" wide', ""]


def test_a_list_in_one_column_makes_no_thousands_in_another(load):
    assert load('path,adc,lobes\na.png,1.125,"1,2"\n').adc[0] == 1.125
    assert load(workbook(["path", "adc", "lobes"], ["a.png", 1.125, "1,2"])).adc[0] == 1.125
    with pytest.warns(ReadWarning, match="'adc' stays text"):
        assert load("path\tadc\tlobes\na.png\t1.125\t1,2\n").adc[0] == "1.125"


def test_full_width_numbers(load):
    frame = load("path,size\na.png,\uff11\uff0e\uff15\nb.png,\u22122\n")
    assert frame["size"].tolist() == [1.5, -2]


def test_far_cells_and_huge_merged_ranges_add_no_rows(load):
    book = workbook(["path", "patient"], ["a.png", "P1"], ["b.png"])
    book.active.merged_cells.ranges |= {
        CellRange("B2:B3"),
        CellRange("A5:A1048576"),
        CellRange("E5:XFD1048000"),
    }
    book.active["D4000"] = "checked"
    assert load(book).to_numpy().tolist() == [["a.png", "P1"], ["b.png", "P1"]]


def test_the_limit_on_cells(load, monkeypatch):
    monkeypatch.setattr(table_rows, "MAX_TABLE_CELLS", 100)
    header = ["path", *(f"c{k}" for k in range(20))]
    short_rows = [[f"{k}.png"] for k in range(10)]
    wide_rows = [[f"{k}.png", *[None] * 30, 1] for k in range(10)]
    text = "\n".join(map(",".join, [header, *short_rows]))
    for content in (text, workbook(header, *short_rows), workbook(["path"], *wide_rows)):
        with pytest.raises(SizeLimitError, match="100 cells"):
            load(content)


@given(st.lists(st.text('a=+@\r\n\t ;,"', min_size=1), min_size=2, max_size=4))
def test_written_text_stays_one_cell_and_no_formula(texts):
    with tempfile.TemporaryDirectory() as folder:
        write_csv(pd.DataFrame({texts[0]: texts[1:], "n": -1.5}), Path(folder, "t.csv"))
        with open(Path(folder, "t.csv"), newline="", encoding="utf-8") as file:
            written, numbers = zip(*csv.reader(file), strict=True)
    assert [cell.removeprefix("'") for cell in written] == texts
    assert not any(cell.lstrip().startswith(("=", "+", "@")) for cell in written)
    assert set(numbers[1:]) == {"-1.5"}


def test_a_name_that_is_not_utf8_is_spelt_out(tmp_path):
    name = b"J\xf6rg".decode(errors="surrogateescape")
    write_csv(
        pd.DataFrame({name: pd.Series([Path(name)], dtype=object)}, dtype=object),
        tmp_path / "t.csv",
    )
    assert (tmp_path / "t.csv").read_bytes().decode() == f"J\\xf6rg{os.linesep}" * 2
