"""Compiled code on disk, as new processes find it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sktexture as skt

PAIRS = """
import numpy as np
from sktexture.kernels.statistics.concordance import concordance_within
time = np.arange(4.0)
print(concordance_within(time < 9, time, np.array([3.0, 1, 2, 0]), time * 0, np.ones((1, 4)))[0])
"""


@pytest.fixture
def run(tmp_path):
    """Run code on a copy of the package. Return its last line, and whether it compiled."""
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(skt.__file__).parent, tmp_path / "sktexture", ignore=ignored)
    settings = {"NUMBA_CACHE_DIR": str(tmp_path / "compiled"), "NUMBA_DEBUG_CACHE": "1"}

    def run(code):
        command = [sys.executable, "-c", code]
        said = subprocess.check_output(command, cwd=tmp_path, env=os.environ | settings, text=True)
        return said.splitlines()[-1], "data saved" in said

    return run


def test_code_is_compiled_again_only_if_a_kernels_source_changed_or_it_is_damaged(run, tmp_path):
    right = str(5 / 6)
    assert [run(PAIRS), run(PAIRS)] == [(right, True), (right, False)]
    with (tmp_path / "sktexture/kernels/spans.py").open("a") as file:
        file.write("CHANGED = True")
    assert run(PAIRS) == (right, True)
    (index,), (code,) = (list(tmp_path.rglob(pattern)) for pattern in ("*.nbi", "*.nbc"))
    content = bytearray(code.read_bytes())
    content[len(content) // 4] ^= 1
    code.write_bytes(content)
    assert run(PAIRS) == (right, True)
    index.write_bytes(b"")
    assert [run(PAIRS), run(PAIRS)] == [(right, True), (right, False)]


IMPORT = """
import importlib, os, pkgutil, signal, sys, threading, tracemalloc, warnings
import matplotlib.figure, nibabel, nrrd, numba, numpy, pandas, PIL.Image, pydicom, pywt, skops.io
import scipy.ndimage, scipy.signal, scipy.stats, skimage.measure, sklearn, tifffile, tqdm.auto

def state():
    return [
        list(warnings.filters), warnings.showwarning, dict(os.environ), numpy.geterr(),
        sklearn.get_config(), repr(matplotlib.rcParams),
        PIL.Image.MAX_IMAGE_PIXELS, signal.getsignal(signal.SIGINT), sys.getrecursionlimit(),
        threading.active_count(), os.path.exists(os.environ["NUMBA_CACHE_DIR"]),
    ]

import sktexture
before = state()
tracemalloc.start()
import sktexture.kernels.compiling
peak = tracemalloc.get_traced_memory()[1]
tracemalloc.stop()
for module in pkgutil.walk_packages(sktexture.__path__, "sktexture."):
    importlib.import_module(module.name)
print([old for old, new in zip(before, state()) if old != new], peak < 10**7)
"""


def test_importing_changes_nothing_in_the_process(run):
    assert run(IMPORT) == ("[] True", False)
