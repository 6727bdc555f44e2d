"""From the files of a 300 x 512 x 512 CT to one lesion's features, beside PyRadiomics.

The volume is a real slice with simulated noise, and the lesion a ball of 20 mm. We give all IBSI
features, and PyRadiomics, if PYRADIOMICS_PYTHON names its Python, its 107 of the original image.
"""

from common import in_turn, show

# isort: split
import os
import subprocess
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pydicom

import sktexture as skt

PYRADIOMICS = """
import os, sys, time, SimpleITK as sitk
from radiomics import featureextractor
sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
(path, mask), times = sys.argv[1:], []
for _ in range(3):
    start, image = time.process_time(), path
    if os.path.isdir(path):
        image = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(path))
    featureextractor.RadiomicsFeatureExtractor(geometryTolerance=1e-3).execute(image, mask)
    times.append(time.process_time() - start)
print(min(times))
"""


def write_files(folder):
    dataset, rng = pydicom.dcmread(skt.load_head_ct().source), np.random.default_rng(0)
    stored = dataset.pixel_array
    dataset.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRLittleEndian
    dataset.ImageOrientationPatient = [1, 0, 0, 0, 1, 0]
    del dataset.PixelData
    (folder / "ct").mkdir()
    for index in range(300):
        noise = rng.integers(-8, 9, stored.shape, np.int16) * (stored > stored.min())
        dataset.set_pixel_data(stored + noise, "MONOCHROME2", 16)
        dataset.ImagePositionPatient[2] = index
        dataset.save_as(folder / "ct" / f"{index * 7 % 300}.dcm")
    image = skt.read_image(folder / "ct")
    z, y, x = np.ogrid[-150:150, -250:262, -260:252]
    ball = z**2 + (y**2 + x**2) * image.spacing[1] ** 2 < 100
    image = image.replace(pixels=image.pixels.astype(np.int16), mask=ball, padding=None)
    skt.write_image(image, folder / "ct.nii.gz")
    skt.write_mask(image, folder / "mask.nii.gz")


def features(image, mask):
    study = skt.load_study(pd.DataFrame({"path": [str(image)], "mask": [str(mask)]}))
    return skt.IBSIExtractor().fit_transform(study.X)


def pyradiomics_seconds(image, mask):
    if python := os.environ.get("PYRADIOMICS_PYTHON"):
        return float(subprocess.check_output([python, "-c", PYRADIOMICS, image, mask]))
    return np.nan


def bare_loop(folder):
    datasets = sorted(
        map(pydicom.dcmread, folder.iterdir()), key=lambda d: d.ImagePositionPatient[2]
    )
    return np.stack(
        [
            d.pixel_array * np.float32(d.RescaleSlope) + np.float32(d.RescaleIntercept)
            for d in datasets
        ]
    )


def costs(image, mask):
    (ours,) = in_turn([partial(features, image, mask)], 4)
    tracemalloc.start()
    features(image, mask)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    theirs = pyradiomics_seconds(image, mask)
    times = {"seconds": ours, "PyRadiomics": theirs, "times faster": theirs / ours}
    return {"from": image.name, **times, "peak MB": peak / 1e6}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        write_files(folder := Path(name))
        show([costs(folder / scan, folder / "mask.nii.gz") for scan in ("ct.nii.gz", "ct")])
        ours, bare = in_turn([partial(f, folder / "ct") for f in (skt.read_image, bare_loop)], 3)
    show([{"the whole series, seconds": ours, "times faster than a bare loop": bare / ours}])
