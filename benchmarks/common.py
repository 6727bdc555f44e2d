"""What the benchmarks share. Import it first: it limits every library to one thread."""

import os
import time
import warnings
from pathlib import Path

for _library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[f"{_library}_NUM_THREADS"] = "1"
warnings.simplefilter("ignore")


def data_folder():
    if "SKTEXTURE_DATA" not in os.environ:
        raise SystemExit("Set SKTEXTURE_DATA to the folder of public data (docs/development.md).")
    return Path(os.environ["SKTEXTURE_DATA"])


def seconds(function, repeats=5):
    """Return the shortest time of `repeats` calls, after one that warms up."""
    function()
    return min(timed(function)[0] for _ in range(repeats))


def in_turn(calls, repeats=9):
    """Return each call's least CPU time. They take turns, so that a busy machine slows all."""
    times = [[cpu_seconds(call) for call in calls] for _ in range(repeats + 1)]
    return [min(own) for own in zip(*times, strict=True)]


def cpu_seconds(function):
    start = time.process_time()
    function()
    return time.process_time() - start


def timed(function):
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def show(rows, digits=2):
    """Print a list of dicts, or a frame, as a table."""
    import pandas as pd

    print(pd.DataFrame(rows).round(digits).to_string(index=not isinstance(rows, list)), end="\n\n")


def textured_ball(side, ndim=2, seed=0):
    """Return simulated 8-bit texture and a round mask."""
    import numpy as np
    from scipy import ndimage

    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(side,) * ndim), 1.0)
    pixels = ((field - field.min()) / np.ptp(field) * 255).astype(np.uint8)
    offsets = np.indices(pixels.shape) - (side - 1) / 2
    return pixels, (offsets**2).sum(axis=0) <= (side / 2) ** 2
