import os
import shutil
import subprocess
import sys
import tempfile

import pandas as pd
import pytest
from dicom_files import series
from helpers import write_study
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline

import sktexture as skt
from sktexture.cli import main
from sktexture.io import ImageSource
from sktexture.io.disk.scratch import remove_leftovers, scratch_folder

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals, links or names")


@pytest.fixture
def table(tmp_path, monkeypatch):
    path = write_study(tmp_path / "study")
    monkeypatch.chdir(path.parent)
    return path


@pytest.fixture
def refusal(table, capsys, monkeypatch):
    """Run a command that must stop before its work, with every file as it was."""

    def refusal(command):
        for work in ("study.run_study", "extract.extract_table", "denoise.denoise_files"):
            monkeypatch.setattr(
                f"sktexture.cli.commands.{work}", lambda *_, **__: pytest.fail("The work began.")
            )
        before = {path: path.is_file() and path.read_bytes() for path in table.parent.rglob("*")}
        assert main([*command.replace("TABLE", table.name).split(), "--overwrite"]) == 2
        assert before == {p: p.is_file() and p.read_bytes() for p in table.parent.rglob("*")}
        return capsys.readouterr().err

    return refusal


@posix
@pytest.mark.parametrize(
    "command",
    [
        "study metrics.csv -o .",
        "study TABLE --test metrics.csv -o here",
        "study TABLE --join link.csv -o .",
        "study TABLE -o linked",
        "extract TABLE --join metrics.csv -o new/../metrics.csv",
        "extract TABLE --no-mask -o 0m.png",
        "denoise 0.png here",
        "denoise ct here/ct/slice.dcm",
    ],
)
def test_no_input_is_replaced(command, table, refusal, rng):
    (table.parent / "metrics.csv").write_bytes(table.read_bytes())
    os.symlink(".", "here")
    os.symlink("metrics.csv", "link.csv")
    os.mkdir("linked")
    os.link("0m.png", "linked/report.html")
    folder = series(table.parent / "ct", rng.integers(0, 9, (2, 8, 8), "u2"), [0, 1])
    next(folder.iterdir()).rename("ct/slice.dcm")
    assert "never replace" in refusal(command)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("study TABLE -o 0.png", "0.png is a file"),
        ("study TABLE -o 0.png/deep/er", "0.png is a file"),
        ("extract TABLE -o .", "is a folder"),
        ("extract TABLE -o f.xlsx", "'.xlsx' is not written"),
        ("denoise 0.png new.jpg", "'.jpg' is not written"),
        ("denoise 0.png 1.png/new.png", "1.png is a file"),
    ],
)
def test_an_unusable_output_is_refused_first(command, message, refusal):
    assert message in refusal(command)


def test_a_read_only_folder_is_refused_first(refusal, monkeypatch):
    def denied(*_):  # permissions would not stop an administrator
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(os, "mkdir", denied)
    assert "Nothing can be written" in refusal("extract TABLE -o new/f.csv")


HANG_UP = """
import os, signal, sys
from sktexture.cli import cases, main

def write_csv(table, draft):
    draft.touch()
    terminal, line = os.openpty()
    os.dup2(line, 2), os.close(terminal)
    try:
        signal.raise_signal(signal.SIGHUP)
    finally:
        signal.raise_signal(signal.SIGHUP)
        os.mkdir(f"cleaned {len(statuses)}")

cases.write_csv, statuses = write_csv, []
for name, handler in [("closed.csv", signal.SIG_DFL), ("nohup.csv", signal.SIG_IGN)]:
    signal.signal(signal.SIGHUP, handler)
    statuses.append(main(["extract", sys.argv[1], "-o", f"out/{name}", "--recipe", "sym4"]))
print(statuses)
"""


@posix
def test_a_closed_terminal_cleans_up_unless_it_is_ignored(table):
    done = subprocess.run([sys.executable, "-c", HANG_UP, table], capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "[130, 0]")
    assert (os.listdir("out"), os.path.isdir("cleaned 0")) == (["nohup.csv"], True)


KILLED = """
import os, pathlib, sys
from sktexture.io.disk.scratch import scratch_folder
with scratch_folder(pathlib.Path(sys.argv[1])) as a, scratch_folder(pathlib.Path(sys.argv[2])) as b:
    (a / "pixels").touch(), (b / "pixels").touch()
    os._exit(0)
"""


def test_the_next_run_removes_leftovers_and_nothing_else(tmp_path, monkeypatch):
    out, temporary = tmp_path / "out", tmp_path / "temporary"
    (out / ".sktexture-notes/work").mkdir(parents=True)
    temporary.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    with scratch_folder(out) as alive:
        subprocess.run([sys.executable, "-c", KILLED, out, temporary], check=True)
        assert len(list(tmp_path.rglob("pixels"))) == 2
        main(["extract", str(tmp_path / "none.csv"), "-o", str(out / "f.csv")])
        remove_leftovers(out)
        assert (alive.is_dir(), list(tmp_path.rglob("pixels"))) == (True, [])
    assert (os.listdir(out), os.listdir(temporary)) == ([".sktexture-notes"], [])


@pytest.mark.parametrize("error", [MemoryError, ImportError, ZeroDivisionError])
def test_any_error_costs_one_row(error, table, monkeypatch):
    def read(source, reach=None, read=ImageSource.read):
        if os.path.basename(source.path) == "3.png":
            raise error
        return read(source, reach)

    monkeypatch.setattr(ImageSource, "read", read)
    assert main(["extract", str(table), "-o", "f.csv", "--recipe", "sym4"]) == 1
    assert pd.read_csv("f.csv").error.dropna().index.tolist() == [3]


@pytest.mark.filterwarnings("ignore::sktexture.exceptions.SktextureWarning")
@pytest.mark.parametrize(("text", "pictures", "shown"), [(0, 1, 6), (1, 1, 0), (0, 0, 0)])
def test_which_pictures_reach_the_report(text, pictures, shown, tmp_path, rng):
    images = [skt.Image(rng.random((8, 8)), burned_in_text=bool(text)) for _ in range(20)]
    model = make_pipeline(skt.HistogramStats(), DummyClassifier())
    result = skt.evaluate(model, images, ["a", "b"] * 10, range(20))
    page = skt.write_report(result, tmp_path, pictures=pictures).read_text(encoding="utf-8")
    assert (page.count('alt="The ROI'), "burned-in" in page) == (shown, text)


@pytest.mark.skipif(sys.platform != "linux", reason="needs names that are not UTF-8")
def test_a_study_of_oddly_named_files_without_pictures(tmp_path, rng):
    for k in range(20):
        name = [b"b\xe9nin/%d\xff.png", b"$^$/%d\xff.png"][k % 2] % k
        skt.write_image(rng.integers(0, 99, (24, 24)), tmp_path / "in" / os.fsdecode(name))
    options = ["-o", str(tmp_path / "out"), "--no-patients", "--no-pictures", "--recipe", "glcm"]
    assert main(["study", str(tmp_path / "in"), *options]) == 0
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert ("b\\xe9nin" in page, "\\xff.png" in page, 'alt="The ROI' in page) == (
        True,
        False,
        False,
    )
    assert "\\xff.png" in (tmp_path / "out/predictions.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("header", "text"),
    [
        ("a.nhdr", "NRRD0004\ntype: uchar\nsizes: 8 8\nencoding: raw\ndata file: a.001\n"),
        ("a.mhd", "NDims = 2\nDimSize = 8 8\nElementType = MET_UCHAR\nElementDataFile = a.001\n"),
        ("a.mha", "NDims = 3\nDimSize = 8 8 1\nElementDataFile = a.%03d 1 1 1\n"),
    ],
    ids=["nhdr", "mhd", "numbered"],
)
@pytest.mark.parametrize("command", ["extract t.csv -o a.001", "denoise HEADER a.001"])
def test_the_pixels_behind_a_header_are_an_input(command, header, text, table, refusal):
    table.with_name(header).write_text(text)
    table.with_name("a.001").write_bytes(bytes(range(64)))
    table.with_name("t.csv").write_text(f"path\n{header}\n")
    assert "never replace" in refusal(command.replace("HEADER", header))


@posix
def test_a_slice_behind_a_link_is_an_input(table, refusal, rng):
    folder = series(table.parent / "ct", rng.integers(0, 9, (2, 8, 8), "u2"), [0, 1])
    (folder / "0").rename(folder / "0.dcm")
    os.mkdir("export")
    os.symlink(folder, "export/ct")
    assert "never replace" in refusal("denoise export ct/0.dcm --series 1.2.3")


HELD_KEY = """
import os, signal, sys
from sktexture.cli import cases, main

def write_csv(table, draft):
    try:
        signal.raise_signal(signal.SIGINT)
    finally:
        signal.raise_signal(signal.SIGINT)
        os.mkdir("cleaned")

cases.write_csv = write_csv
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.exit(main(["extract", sys.argv[1], "-o", "f.csv", "--recipe", "sym4"]))
"""


def test_a_second_ctrl_c_does_not_stop_the_cleaning(table):
    done = subprocess.run([sys.executable, "-c", HELD_KEY, table], capture_output=True)
    assert (done.returncode, os.path.isdir("cleaned")) == (130, True)


def test_a_folder_whose_cleaning_was_interrupted_is_removed_later(tmp_path, monkeypatch):
    def interrupted(folder, **options):
        if folder.name == "work":
            raise KeyboardInterrupt
        (folder / "owner").unlink()  # and then the next interruption

    (parent := tmp_path / "parent").mkdir()
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "rmtree", interrupted)
        with pytest.raises(KeyboardInterrupt), scratch_folder(parent) as work:
            (work / "pixels").touch()
    remove_leftovers(parent)
    assert os.listdir(parent) == []
