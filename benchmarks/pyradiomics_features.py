"""PyRadiomics' side of default_model.py. It runs in PyRadiomics' environment, without sktexture.

Standard input is JSON: "cases", a list of [image, mask or null], and "folder", where each case's
features are kept between runs (null computes them afresh). Standard output is JSON too: a dict of
"features" per case, and the CPU "seconds" that it took to read and measure them all.
"""

import hashlib
import json
import logging
import sys
import time
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from radiomics import featureextractor, setVerbosity

IMAGES = {"Original": {}, "Wavelet": {}, "LoG": {"sigma": [1.0, 2.0, 4.0]}}
FAMILIES = ("firstorder", "glcm", "glrlm", "glszm", "gldm", "ngtdm")
SETTINGS = {
    2: {"binCount": 32, "minimumROIDimensions": 1},
    3: {"binCount": 32, "minimumROIDimensions": 1, "resampledPixelSpacing": [1.0, 1.0, 1.0]},
}


def make_extractor(ndim):
    extractor = featureextractor.RadiomicsFeatureExtractor(additionalInfo=False, **SETTINGS[ndim])
    extractor.enableImageTypes(**IMAGES)
    extractor.disableAllFeatures()
    for family in (*FAMILIES, "shape" if ndim == 3 else "shape2D"):
        extractor.enableFeatureClassByName(family)
    return extractor


def measure(extractors, path, mask_path):
    image = sitk.ReadImage(path, sitk.sitkFloat32)
    if mask_path is None:
        inside = np.ones(image.GetSize()[::-1], np.uint8)
    else:
        inside = (sitk.GetArrayFromImage(sitk.ReadImage(mask_path)) != 0).astype(np.uint8)
    if inside.all():
        inside.flat[0] = 0  # PyRadiomics refuses a mask without background
    mask = sitk.GetImageFromArray(inside)
    mask.CopyInformation(image)
    extractor = extractors[image.GetDimension()]
    # On a volume of two slices, SimpleITK's B-spline gives other values in each run, or NaN.
    extractor.settings["interpolator"] = "sitkBSpline" if min(image.GetSize()) > 2 else "sitkLinear"
    features = extractor.execute(image, mask)
    return {name: float(np.real(value)) for name, value in features.items()}


def kept_or_measured(extractors, case, folder):
    if folder is None:
        return measure(extractors, *case)
    key = hashlib.sha256(repr((IMAGES, FAMILIES, SETTINGS)).encode())
    for path in filter(None, case):
        key.update(Path(path).read_bytes())
    kept = Path(folder) / f"{key.hexdigest()[:32]}.json"
    if not kept.exists():
        unfinished = kept.with_suffix(".part")
        unfinished.write_text(json.dumps(measure(extractors, *case)))
        unfinished.replace(kept)
    return json.loads(kept.read_text())


if __name__ == "__main__":
    setVerbosity(logging.ERROR)
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    job = json.load(sys.stdin)
    extractors = {ndim: make_extractor(ndim) for ndim in SETTINGS}
    start = time.process_time()
    features = [kept_or_measured(extractors, case, job["folder"]) for case in job["cases"]]
    json.dump({"features": features, "seconds": time.process_time() - start}, sys.stdout)
