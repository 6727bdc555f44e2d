"""PyRadiomics' parameter files: whether we give its numbers, and how fast, from the files on.

PYRADIOMICS_PYTHON and FLASH_PYTHON name the peers' Pythons (docs/development.md). Their results
are kept in the folder PYRADIOMICS_CACHE: empty it to time them in the same run. Arguments choose
among the cases.
"""

from common import data_folder, show

# isort: split
import os
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

import sktexture as skt

CACHE = joblib.Memory(os.environ.get("PYRADIOMICS_CACHE", "build/pyradiomics"), verbose=0)
PEERS = {"radiomics": "PYRADIOMICS_PYTHON", "flash_radiomics": "FLASH_PYTHON"}


@CACHE.cache
def of_peer(name, jobs):
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder, "jobs"), Path(folder, "results")
        given.write_bytes(pickle.dumps(jobs))
        script = Path(__file__).with_name("pyradiomics_peer.py")
        subprocess.run([os.environ[PEERS[name]], script, name, given, found], check=True)
        return pickle.loads(found.read_bytes())


def ours(params, image, mask, options):
    try:
        extractor, times = skt.PyRadiomicsExtractor(params), []
        extractor.enabledFeatures  # noqa: B018 (reads the file now, as the peers do)
        for _ in range(4):
            start = time.process_time()
            found = extractor.execute(image, mask, **options)
            times.append(time.process_time() - start)
    except skt.exceptions.SktextureError as error:
        return None, repr(error)
    return min(times), found


def cases():
    data = data_folder()
    nodules = pd.read_csv(data / "lidc_nodules/labels.csv")[::42]
    phantom = sorted((data / "ibsi/ct_phantom/nifti").rglob("*.nii*"))
    of_its_own = [
        [data / f"pyradiomics_cases/{name}_{part}.nrrd" for part in ("image", "label")]
        for name in ("brain1", "breast1")
    ]
    return {
        "its cases": (of_its_own, 1),
        "phantom": ([phantom], 1),
        "nodules": (
            [
                [data / "lidc_nodules" / name for name in row]
                for row in nodules[["volume", "volume_mask"]].to_numpy()
            ],
            1,
        ),
        "picture": (
            [[data / "breast_usg" / part / "case001.png" for part in ("images", "masks")]],
            255,
        ),
    }


def errors(found, expected):
    """Return each feature's error, relative to its size."""
    names = [name for name in expected if not name.startswith("diagnostics")]
    a, b = (np.array([one[name] for name in names], float) for one in (found, expected))
    gaps = np.abs(a - b) / np.maximum(np.abs(b), 1e-6)
    return pd.Series(np.where(np.isnan(a) & np.isnan(b), 0, np.nan_to_num(gaps, nan=1)), names)


def contest(file, pairs, label):
    jobs = [(str(file), str(image), str(mask), {"label": label}) for image, mask in pairs]
    mine, theirs, flash = [ours(*job) for job in jobs], *(of_peer(name, jobs) for name in PEERS)
    row = {"file": file.stem[-34:], "refused": sum(seconds is None for seconds, _ in theirs)}
    row["same keys"] = all(
        a[0] is None if b[0] is None else a[0] is not None and list(a[1]) == list(b[1])
        for a, b in zip(mine, theirs, strict=True)
    )
    if row["same keys"] and row["refused"] < len(jobs):
        both = [(a, b, c) for a, b, c in zip(mine, theirs, flash, strict=True) if b[0]]
        gaps = pd.concat([errors(a[1], b[1]) for a, b, _ in both])
        times = np.array([[one[0] or np.nan for one in runs] for runs in both]).sum(axis=0)
        row |= {"values": len(gaps), "over 1e-6": sum(gaps > 1e-6), "over 1e-3": sum(gaps > 1e-3)}
        row |= {
            "ms": 1000 * times[0] / len(both),
            "x PyRadiomics": times[1] / times[0],
            "x flash": times[2] / times[0],
        }
    return row


if __name__ == "__main__":
    files = sorted((data_folder() / "pyradiomics_params").glob("*.yaml"))
    for name, (pairs, label) in cases().items():
        if name in (sys.argv[1:] or [name]):
            table = pd.DataFrame([contest(file, pairs, label) for file in files])
            print(
                f"{name}: geometric means",
                np.exp(np.log(table.filter(like="x ")).mean()).round(1).to_dict(),
            )
            show(table, 1)
