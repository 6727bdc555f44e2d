"""The deep recipe against the default on every public task with images, and against PyRadiomics.

It needs the extra [deep]. PyRadiomics is run as for default_model.py, on the brightness.
Arguments choose among the tasks. Thyroid and density were set aside while the recipe was designed.
"""

from common import show

# isort: split
import sys
import time

import default_model
import numpy as np
import pandas as pd
from signature import MORE_TASKS

import sktexture as skt

TASKS = (
    default_model.TASKS
    | MORE_TASKS
    | {
        "oral histology": ("oral_histology/labels.csv", "path", None),
        "white cells": ("white_cells/labels.csv", "path", "mask"),
        "materials": ("kth_tips/labels.csv", "path", None),
    }
)


def measured(task):
    """Return the study, its files, its features, and the CPU seconds per case."""
    options = {"mask_label": [128, 255]} if task == "white cells" else {}
    study, files = default_model.load(*TASKS[task], **options)
    steps = skt.make_deep_pipeline()[:2].fit(study.X)  # which see no outcome
    start = time.process_time()
    return study, files, steps.transform(study.X), (time.process_time() - start) / len(study)


def contest(task, study, files, features, seconds):
    own = features.filter(regex="^(?!network_)")
    models = {
        "default": (skt.make_texture_pipeline()[2:], own),
        "deep": (skt.make_deep_pipeline()[2:], features),
    }
    theirs, runs = default_model.pyradiomics_table(files), []
    for seed in default_model.SEEDS:
        settings = {"groups": study.groups, "baseline": False, "random_state": seed}
        found = {
            name: skt.evaluate(*pair, study.target, **settings) for name, pair in models.items()
        }
        aucs = {name: result.metrics.loc["auc", "estimate"] for name, result in found.items()}
        runs.append(aucs | default_model.rival_aucs(theirs, found["deep"], seed))
    aucs = pd.DataFrame(runs).mean()
    return {
        "task": task,
        "default": aucs["default"],
        "deep": aucs["deep"],
        "PyRadiomics": (rival := aucs[["LASSO", "forest"]].max()),
        "error ratio": (1 - aucs["deep"]) / (1 - aucs["default"]),
        "lead over PyRadiomics": aucs["deep"] - rival,
        "seconds": seconds,
    }


if __name__ == "__main__":
    rows = pd.DataFrame([contest(task, *measured(task)) for task in sys.argv[1:] or TASKS])
    show(rows, 3)
    print(f"Error ratio, geometric mean: {np.exp(np.log(rows['error ratio']).mean()):.2f}")
    print(f"Lead over PyRadiomics, mean: {rows['lead over PyRadiomics'].mean():.3f}")
