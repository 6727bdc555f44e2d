"""Run PyRadiomics, or flash-radiomics, in its own environment. Jobs and results are pickled lists.

python benchmarks/pyradiomics_peer.py radiomics|flash_radiomics JOBS RESULTS
"""

import importlib
import logging
import os
import pickle
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import SimpleITK


def plain(value):
    if isinstance(value, SimpleITK.Image):
        return SimpleITK.GetArrayFromImage(value)
    return float(value) if isinstance(value, np.ndarray | np.generic) else value


def run(library, params, image, mask, options):
    """Return the seconds and the features, or the error."""
    try:
        extractor = library.RadiomicsFeatureExtractor(params, **own)
        times = []
        while len(times) < 3 and sum(times) < 0.5:
            start = time.process_time()
            found = extractor.execute(image, mask, **options)
            times.append(time.process_time() - start)
    except Exception as error:
        return None, repr(error)
    return min(times), {key: plain(value) for key, value in found.items()}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable()
    SimpleITK.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    name, jobs, results = sys.argv[1], *(Path(path).resolve() for path in sys.argv[2:])
    library = importlib.import_module(f"{name}.featureextractor")
    own = {"backend": "cpu", "num_threads": 1} if name == "flash_radiomics" else {}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)  # flash-radiomics writes a file for each case
        found = []
        for job in pickle.loads(jobs.read_bytes()):
            SimpleITK.ProcessObject.SetGlobalDefaultCoordinateTolerance(1e-6)
            SimpleITK.ProcessObject.SetGlobalDefaultDirectionTolerance(1e-6)
            found.append(run(library, *job))
    results.write_bytes(pickle.dumps(found))
