"""Speed of the IBSI features beside the peers, how it grows, and the cost of compiling."""

from common import data_folder, in_turn, show, textured_ball, timed

# isort: split
import argparse
import os
import subprocess
import sys
import tempfile
from functools import partial

import numpy as np
import pictologics
from pictologics.features import intensity, morphology, texture

import sktexture as skt


def ours(families, image, repeats=5):
    extractor = skt.IBSIExtractor(families).fit([image])
    return in_turn([lambda: extractor.transform([image])], repeats)[0]


def pictologics_jobs(own):
    """The peer gets binned input, and merges the directions' matrices, which is less work."""
    real, mask = (np.ascontiguousarray(a) for a in (own.pixels, own.mask))
    real, mask = real.astype(float), mask.astype(np.uint8)
    shares = (real - real[own.mask].min()) / np.ptp(real[own.mask])
    binned = np.clip(32 * shares + 1, 1, 32).astype(np.int32)
    image, roi = (pictologics.Image(a, own.spacing, (0.0,) * 3) for a in (real, mask))

    def textures():
        texture.calculate_all_texture_features(binned, mask, 32)

    def everything():
        values = image.array[mask > 0]
        textures()
        intensity.calculate_intensity_features(values)
        intensity.calculate_intensity_histogram_features(binned[mask > 0], 32)
        intensity.calculate_ivh_features(values)
        intensity.calculate_spatial_intensity_features(image, roi)
        intensity.calculate_local_intensity_features(image, roi)
        morphology.calculate_morphology_features(roi, image)

    return {"texture": textures, None: everything}


def against_pictologics():
    pixels, ball = textured_ball(64, 3)
    real, nodules = np.pad(pixels, 8).astype(float), data_folder() / "lidc_nodules"
    for name, images in {
        "64^3 ball": [skt.Image(real, np.pad(ball, 8), 1.0)],
        "64^3 cube": [skt.Image(real, np.pad(np.ones_like(ball), 8), 1.0)],
        "30 nodules": [
            skt.read_image(path, nodules / "volume_masks" / path.name).load()
            for path in sorted((nodules / "volumes").iterdir())[-30:]
        ],
    }.items():
        jobs = [pictologics_jobs(image) for image in images]
        for families, aggregation in [("texture", None), ("texture", "3D_comb"), (None, None)]:
            extractor = skt.IBSIExtractor(families, aggregation=aggregation).fit(images)
            own, other = in_turn(
                [
                    partial(extractor.transform, images),
                    lambda jobs=jobs, families=families: [job[families]() for job in jobs],
                ]
            )
            yield {
                "ROI": name,
                "families": (families or "all") + ", merged" * bool(aggregation),
                "ours ms": own / len(images) * 1e3,
                "pictologics ms": other / len(images) * 1e3,
                "peer / ours": other / own,
            }


PYRADIOMICS = """
import sys, time, SimpleITK as sitk
from radiomics import featureextractor
sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
extractor = featureextractor.RadiomicsFeatureExtractor(binWidth=25, additionalInfo=False)
extractor.enableFeatureClassByName("shape", False)
image, mask = map(sitk.ReadImage, sys.argv[1:])
for _ in sys.stdin:
    start = time.process_time()
    extractor.execute(image, mask)
    print(time.process_time() - start, flush=True)
"""


def against_pyradiomics(python):
    """Statistics and five texture families of IBSI's CT phantom as stored, already in memory."""
    folder = data_folder() / "ibsi" / "ct_phantom" / "nifti"
    paths = folder / "image" / "phantom.nii.gz", folder / "mask" / "mask.nii.gz"
    images = [skt.read_image(*paths).load()]
    families = ["stat", "cm", "rlm", "szm", "ngt", "ngl"]
    job = partial(skt.IBSIExtractor(families, bin_width=25).fit(images).transform, images)
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    times = []
    with subprocess.Popen([python, "-c", PYRADIOMICS, *paths], text=True, **pipes) as peer:
        for _ in range(5):
            print(file=peer.stdin, flush=True)
            times.append((float(peer.stdout.readline()), *in_turn([job], 4)))
    other, own = np.min(times, axis=0)
    return [{"ours ms": own * 1e3, "PyRadiomics ms": other * 1e3, "peer / ours": other / own}]


def growth():
    small, large = (skt.Image(*textured_ball(side, 3), 1.0) for side in (48, 104))
    lost = small.map_arrays(lambda array: np.pad(array, 176))
    for family in ("morph", "loc", "stat", "ih", "ivh", "cm", "rlm", "szm", "dzm", "ngt", "ngl"):
        base = ours(family, small)
        yield {
            "family": family,
            "ms": base * 1e3,
            "at 10 x voxels": ours(family, large, 2) / base,
            "in a 400^3 volume": ours(family, lost) / base,
        }


COMPILE_ALL = """
import numpy as n, sktexture as s
volume = [s.Image(n.random.random((20, 20, 20)), n.random.random((20, 20, 20)) > 0.1, 1)]
plane = [volume[0].take_slice(0)]
s.IBSIExtractor().fit_transform([*volume, volume[0].crop(n.s_[:3, :3, :3])])
for step in [s.LPGPCADenoiser(), s.LPGPCADenoiser(method="paper"), s.HistogramStats(),
             s.GLCMExtractor(window=3), s.WaveletEnergyExtractor(), s.InscribedRectangleCropper()]:
    step.fit_transform(plane)
"""

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pyradiomics", metavar="PYTHON", help="of an environment that has it")
    if python := parser.parse_args().pyradiomics:
        show(against_pyradiomics(python))
    show(list(against_pictologics()))
    show(list(growth()))
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-W", "ignore", "-c", COMPILE_ALL]
        elapsed, _ = timed(
            lambda: subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True)
        )
    print(f"Compiling all kernels: {elapsed:.0f} s")
