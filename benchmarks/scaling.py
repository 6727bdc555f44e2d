"""Time and memory from 1,000 to 10,000 simulated images, and the cost of one simulated CT volume.

It needs about 10 GB of temporary disk space.
"""

from common import seconds, show, textured_ball, timed

# isort: split
import multiprocessing
import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import PIL.Image
from sklearn.pipeline import make_pipeline

import sktexture as skt


def run(paths, n_jobs):
    """Return the seconds, and the process's peak memory in MB, of masking and extracting."""
    with tempfile.TemporaryDirectory() as cache:
        options = {"n_jobs": n_jobs, "memory": cache}
        pipeline = make_pipeline(skt.OtsuROIMasker(**options), skt.GLCMExtractor(**options))
        pipeline.fit_transform([np.eye(9)])
        elapsed, _ = timed(lambda: pipeline.fit_transform(paths))
    return elapsed, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def many_images(folder):
    pixels, _ = textured_ball(512)
    paths = [folder / f"{k}.png" for k in range(10_000)]
    for k, path in enumerate(paths):
        PIL.Image.fromarray(np.roll(pixels, k)).save(path, compress_level=1)
    first = None
    for count, n_jobs in [(1000, 1), (1000, 2), (10_000, 1)]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            runs = [
                fresh.submit(run, paths[:count], n_jobs) for _ in range(3 if count < 5000 else 1)
            ]
            elapsed, memory = np.median([each.result() for each in runs], axis=0)
        first = first or (elapsed, memory)
        yield {
            "images": count,
            "jobs": n_jobs,
            "s": elapsed,
            "MB": memory,
            "time / first": elapsed / first[0],
            "memory / first": memory / first[1],
        }


def one_volume(folder):
    """Stack one real slice, with simulated noise, to 300 slices with a lesion 30 mm wide."""
    noise = np.random.default_rng(0).normal(0, 10, (300, 512, 512))
    pixels = (skt.load_head_ct().pixels.clip(-1024) + noise).astype(np.int16)
    volume = skt.Image(
        pixels, np.pad(textured_ball(40, 3)[1], [(130, 130)] + [(236, 236)] * 2), 0.75
    )
    paths = folder / "ct.nii.gz", folder / "mask.nii.gz"
    skt.write_image(volume, paths[0])
    skt.write_mask(volume, paths[1])
    resampler = skt.Resampler(1, margin=7).fit([volume])
    small = resampler.transform([volume])
    extractor = skt.IBSIExtractor().fit(small)
    return {
        "read s": seconds(lambda: skt.read_image(*paths), 2),
        "resample s": seconds(lambda: resampler.transform([volume])),
        "IBSI s": seconds(lambda: extractor.transform(small)),
        "denoise s": seconds(lambda: skt.denoise_lpgpca(pixels[:10], across_slices=False), 1) * 30,
        "resampled MB": small[0, 0].pixels.size * 9 / 1e6,
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        show(list(many_images(Path(name))))
        show([one_volume(Path(name))], 3)
