"""The denoiser's speed beside BM3D, its use of the core, and its cost on a large image."""

from common import seconds, show, timed
from slices import bm3d_on_one_thread, windowed, with_noise

# isort: split
import os
import platform
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path

import numba
import numpy as np

from sktexture import denoise_lpgpca
from sktexture.kernels.denoise import collaborative
from sktexture.kernels.denoise.tiles import Slice
from sktexture.kernels.vectors import LANES, lane_sum, load, splat


@numba.njit
def multiply_adds(start, rounds):
    """Keep twelve independent multiply-adds in flight: the most that a core can do."""
    x = load(start, 0)
    a, b, c, d, e, f = splat(0), splat(1), splat(2), splat(3), splat(4), splat(5)
    g, h, i, j, k, m = splat(6), splat(7), splat(8), splat(9), splat(10), splat(11)
    for _ in range(rounds):
        a, b, c, d, e, f = a * x + x, b * x + x, c * x + x, d * x + x, e * x + x, f * x + x
        g, h, i, j, k, m = g * x + x, h * x + x, i * x + x, j * x + x, k * x + x, m * x + x
    return lane_sum(a + b + c + d + e + f + g + h + i + j + k + m)


def against_bm3d(peak):
    for name, sigma in [("ct_chest_1.dcm", 10), ("ct_liver.dcm", 25), ("mr_pelvis.dcm", 60)]:
        noisy = with_noise(windowed(name), sigma)
        peer, _ = timed(lambda y=noisy, s=sigma: bm3d_on_one_thread(y, s))

        def ours(y=noisy, s=sigma, **params):
            return seconds(lambda: denoise_lpgpca(y, **{"sigma": s} | params))

        operations = []
        unit = (noisy / sigma).astype(np.float32)
        job = Slice(unit, np.ones(unit.shape, bool), np.ones((1, 1)), tally=operations.append)
        collaborative.find_noise(job, collaborative.DEFAULT)
        default = ours()
        yield {
            "slice": name,
            "sigma": sigma,
            "ms": default * 1e3,
            "x BM3D": peer / default,
            "blind x BM3D": peer / ours(sigma=None),
            "fast x BM3D": peer / ours(fast=True),
            "two threads": default / ours(n_jobs=2),
            "share of peak": sum(operations) / default / peak,
        }


def large_image():
    tile = windowed("ct_chest_1.dcm")[100:400, 100:400]
    for repeats in (3, 10):
        noisy = with_noise(np.tile(tile, (repeats, repeats)), 10).astype(np.float32)
        noisy[:200, :200] = noisy[-200:, -200:] = -2000  # padding costs the most memory
        one, two = (timed(lambda n=n, y=noisy: denoise_lpgpca(y, n_jobs=n))[0] for n in (1, 2))
        tracemalloc.start()
        denoise_lpgpca(noisy, n_jobs=2)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield {
            "side": len(noisy),
            "s per megapixel": one / noisy.size * 1e6,
            "two threads": one / two,
            "memory / float32 size": peak / noisy.nbytes,
        }


def first_calls():
    code = "import numpy as n, sktexture as s; s.denoise_lpgpca(n.random.normal(size=(512, 512)))"
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        for process in ("first", "later"):
            command = [sys.executable, "-c", code]
            elapsed, _ = timed(lambda c=command: subprocess.run(c, env=environment, check=True))
            yield {"process": process, "seconds, with the import": elapsed}


def without_avx_512():
    """Time a slice in a process of its own, compiled for this processor and for AVX2 alone."""
    code = (
        "import common, slices, sktexture as s\n"
        "noisy = slices.with_noise(slices.windowed('ct_liver.dcm'), 25)\n"
        "print(common.seconds(lambda: s.denoise_lpgpca(noisy, 25), 10))"
    )
    avx2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma,+bmi,+bmi2,+popcnt"}
    command, here = [sys.executable, "-c", code], Path(__file__).parent
    own, narrow = (
        float(subprocess.check_output(command, env=os.environ | target, cwd=here))
        for target in ({}, avx2)
    )
    yield {"ms": own * 1e3, "AVX2 alone / this processor": narrow / own}


if __name__ == "__main__":
    rounds = 10**7
    peak = 24 * LANES * rounds / seconds(lambda: multiply_adds(np.full(LANES, 0.5, "f4"), rounds))
    print(f"Peak of one core: {peak / 1e9:.0f} GFLOP/s\n")
    show(list(against_bm3d(peak)))
    show(list(large_image()))
    show(list(first_calls()))
    if platform.machine() in ("x86_64", "AMD64"):
        show(list(without_avx_512()))
