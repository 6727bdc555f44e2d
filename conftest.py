"""Settings for the tests and the docstring examples."""

import os
import sys
from importlib.util import find_spec

import pytest

os.environ["SCIPY_ARRAY_API"] = "1"  # before SciPy is imported, or check_estimator skips a check
os.environ["MPLBACKEND"] = "agg"
os.environ["SKTEXTURE_KEY"] = "a key for the tests alone"  # so that none is made for the user


def pytest_runtest_setup(item):
    """Skip the examples that need the extra [deep], if it is not installed."""
    if item.path.parent.name == "network" and not find_spec("timm"):
        pytest.skip("needs the extra [deep]")


def pytest_runtest_teardown():
    """Close the figures that a test or an example opened."""
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")
