"""The filters beside pictologics', and the usual 3-D job beside PyRadiomics, on one thread.

The filters need pictologics in this environment. For the job, give the Python of an environment
with PyRadiomics: python benchmarks/filters.py --pyradiomics PYTHON
"""

import argparse
import json
import os
import subprocess
from functools import partial
from pathlib import Path

import common
import numpy as np

import sktexture as skt
from sktexture.workflows.recipes import feature_steps

POOLED = {"rotation_invariant": True}
# Our step, and pictologics' function with its arguments.
JOBS = {
    "mean": (skt.MeanFilter(5), "mean_filter", {"support": 5}),
    "LoG": (skt.LoGFilter(1.5), "laplacian_of_gaussian", {"sigma_mm": 1.5}),
    "Laws, pooled energy": (
        skt.LawsFilter("L5E5E5", pooling="max", energy=7),
        "laws_filter",
        {"kernels": "L5E5E5", "pooling": "max", "compute_energy": True, "energy_distance": 7}
        | POOLED,
    ),
    "db3": (
        skt.WaveletFilter("db3", "LLH"),
        "wavelet_transform",
        {"wavelet": "db3", "decomposition": "LLH"},
    ),
    "db3, pooled": (
        skt.WaveletFilter("db3", "LLH", pooling="mean"),
        "wavelet_transform",
        {"wavelet": "db3", "decomposition": "LLH"} | POOLED,
    ),
    "Gabor, pooled": (
        skt.GaborFilter(5, 2, gamma=1.5, pooling="mean", three_planes=True),
        "gabor_filter",
        {"sigma_mm": 5, "lambda_mm": 2, "gamma": 1.5, "delta_theta": np.pi / 8}
        | {"average_over_planes": True}
        | POOLED,
    ),
    "Simoncelli": (skt.SimoncelliFilter(), "simoncelli_wavelet", {}),
    "Simoncelli, periodic": (skt.SimoncelliFilter(border="periodic"), "simoncelli_wavelet", {}),
}


def compare_filters(side):
    os.environ["PICTOLOGICS_DISABLE_WARMUP"] = "1"  # compile only what is used
    from pictologics import filters

    pixels = common.textured_ball(side, 3)[0].astype(np.float32)
    X, rows = [skt.Image(pixels, spacing=1)], []
    for name, (step, function, arguments) in JOBS.items():
        peer = partial(getattr(filters, function), pixels, boundary=step.border, **arguments)
        ours, theirs = common.in_turn([partial(step.fit(X).transform, X), peer], 3)
        rows.append(
            {"filter": name, "ms": ours * 1e3, "pictologics": theirs * 1e3, "ratio": theirs / ours}
        )
    common.show(rows)
    print(f"Geometric mean: {np.exp(np.mean([np.log(row['ratio']) for row in rows])):.2f}")


def usual_job(image, mask):
    """Read the CT, and run the recipe at 1 mm, with PyRadiomics' 32 levels."""
    return feature_steps("radiomics", 1.0).fit_transform([skt.read_image(image, mask)])


def compare_job(python):
    folder = common.data_folder() / "ibsi/ct_phantom/nifti"
    case = [str(folder / "image/phantom.nii.gz"), str(folder / "mask/mask.nii.gz")]
    (ours,) = common.in_turn([partial(usual_job, *case)], 2)
    answer = subprocess.run(
        [python, Path(__file__).with_name("pyradiomics_features.py")],
        input=json.dumps({"cases": [case], "folder": None}),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    theirs = json.loads(answer.stdout)["seconds"]
    common.show([{"seconds": ours, "PyRadiomics": theirs, "ratio": theirs / ours}])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pyradiomics", metavar="PYTHON")
    parser.add_argument("--side", type=int, default=96)
    options = parser.parse_args()
    compare_job(options.pyradiomics) if options.pyradiomics else compare_filters(options.side)
