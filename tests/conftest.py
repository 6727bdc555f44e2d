import gc
import os
from pathlib import Path

# pytest-xdist gives each core a process, for which threads would only compete.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
import pytest
from hypothesis import settings

import sktexture as skt

gc.set_threshold(50_000, 20, 20)  # the libraries hold a million objects, which each pass visits
settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    if "SKTEXTURE_DATA" not in os.environ:
        pytest.skip("SKTEXTURE_DATA does not name the folder of public data")
    return Path(os.environ["SKTEXTURE_DATA"]).resolve()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def head_ct():
    return skt.load_head_ct()


@pytest.fixture(scope="session")
def cohort():
    return skt.simulate_study(20, size=32, effect=2)
