"""Tasks in copies of the process. Each test has a process of its own, which has no threads."""

import os
import subprocess
import sys
from argparse import Namespace

import pytest
from helpers import write_study

from sktexture.cli import machine

linux = pytest.mark.skipif(sys.platform != "linux", reason="commands fork only there")

TASKS = """
import os, signal, threading, time, warnings
from functools import partial
from sktexture.exceptions import ImageError
from sktexture.execution.config import configured
from sktexture.execution.forks import side_by_side, usable_forks
from sktexture.execution.recording import recorded_warnings

def outcome(tasks):
    try:
        with side_by_side(tasks) as results:
            return list(results)
    except Exception as error:
        return error

def slowly(k):
    time.sleep(0.05 * (k % 3 == 0))
    return k, os.getpid(), usable_forks()

def fail(error, seconds=0):
    time.sleep(seconds)
    raise error

with configured(forks=2):
    numbers, pids, nested = zip(*outcome([partial(slowly, k) for k in range(9)]))
    assert numbers == tuple(range(9)) and set(nested) == {0}
    assert len(set(pids) - {os.getpid()}) == 2
    first = outcome([partial(fail, ImageError("first").about("a"), 0.1), partial(fail, KeyError())])
    assert (type(first), str(first), first.case) == (ImageError, "a: first", "a")
    assert "unpicklable" in str(outcome([partial(fail, ValueError("unpicklable", lambda: 0))]))
    with recorded_warnings() as arisen:
        said = ["here", "a", type("Local", (UserWarning,), {})("b"), "c"]
        warnings.warn(said[0])
        assert outcome([partial(warnings.warn, one) for one in said[1:]]) == [None] * 3
    assert [str(one.warning) for one in arisen] == ["here", "a", "b", "c"]
    start = time.monotonic()
    killed = outcome([lambda: os.kill(os.getpid(), signal.SIGKILL), partial(time.sleep, 600)])
    assert "--jobs 1" in str(killed) and time.monotonic() - start < 300
    try:
        os.wait()
    except ChildProcessError:
        print("none left")
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # as some launchers leave it
    assert outcome([int, str]) == [0, ""]
    threading.Thread(target=time.sleep, args=[9], daemon=True).start()
    assert outcome([os.getpid]) == [os.getpid()]
"""


@linux
def test_order_errors_warnings_and_deaths():
    assert subprocess.check_output([sys.executable, "-c", TASKS], text=True) == "none left\n"


COMMAND = """
import os, sys
from sktexture.cli import main
fork, forks = os.fork, []
os.fork = lambda: forks.append(1) or fork()
if sys.argv[-1] == "2":
    from sktexture.cli import machine
    def eager(options, files, using=machine.using_cores):
        from sktexture.execution import parallel
        parallel._WORTH_FORKS = 0
        return using(options, files)
    machine.using_cores = eager
print(main(), len(forks))
"""


@linux
def test_a_study_in_forks_writes_the_files_of_one_core(tmp_path):
    table, runs = write_study(tmp_path), {}
    for jobs in "12":
        words = ["study", table, "-q", "-o", tmp_path / jobs, "--folds", "3", "-j", jobs]
        runs[jobs] = subprocess.Popen(
            [sys.executable, "-c", COMMAND, *words], stdout=subprocess.PIPE
        )
    one, two = (run.communicate()[0].split()[-2:] for run in runs.values())
    assert one == [b"0", b"0"]
    assert (two[0], int(two[1]) >= 9) == (b"0", True)
    assert sorted(os.listdir(tmp_path / "1")) == sorted(os.listdir(tmp_path / "2"))
    for name in ("predictions.csv", "features.csv", "metrics.csv", "report.html"):
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "2" / name).read_bytes(), name


@pytest.mark.parametrize(
    ("asked", "free", "size", "expected"),
    [
        (None, 2**40, 0, 8),
        (None, 2**30, 0, 4),
        (None, 2**30, 2**23, 2),
        (None, 0, 0, 1),
        (5, 0, 0, 5),
    ],
)
def test_all_cores_within_the_memory(asked, free, size, expected, tmp_path, monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    monkeypatch.setattr(machine, "free_memory", lambda: free)
    (tmp_path / "slice").write_bytes(bytes(size))
    with machine.using_cores(options := Namespace(jobs=asked, owns_process=False), [tmp_path]):
        assert options.jobs == expected


@linux
def test_a_containers_limit_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    (tmp_path / "memory").mkdir()
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        (tmp_path / name).write_text("max\n")
    assert machine.free_memory() > 0
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        (tmp_path / name).write_text("1000\n")
    assert machine.free_memory() < 1000
