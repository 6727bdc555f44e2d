"""Speed of the IBSI features beside pictologics, how it grows, and the cost of compiling."""

from common import seconds, show, textured_ball, timed

# isort: split
import os
import subprocess
import sys
import tempfile

import numpy as np
import pictologics
from pictologics.features import intensity, morphology, texture

import sktexture as skt


def ours(families, image, repeats=5):
    extractor = skt.IBSIExtractor(families).fit([image])
    return seconds(lambda: extractor.transform([image]), repeats)


def against_pictologics():
    """The peer gets binned input, and merges the directions' matrices, which is less work."""
    pixels, ball = textured_ball(64, 3)
    for shape, inside in [("ball", ball), ("cube", np.ones_like(ball))]:
        real, mask = np.pad(pixels, 8).astype(float), np.pad(inside, 8).astype(np.uint8)
        binned = (real // 8 + 1).astype(np.int32)
        image, roi = (pictologics.Image(a, (1.0,) * 3, (0.0,) * 3) for a in (real, mask))

        def textures(binned=binned, mask=mask):
            texture.calculate_all_texture_features(binned, mask, 32)

        def everything(binned=binned, mask=mask, image=image, roi=roi, textures=textures):
            values = image.array[mask > 0]
            textures()
            intensity.calculate_intensity_features(values)
            intensity.calculate_intensity_histogram_features(binned[mask > 0], 32)
            intensity.calculate_ivh_features(values)
            intensity.calculate_spatial_intensity_features(image, roi)
            intensity.calculate_local_intensity_features(image, roi)
            morphology.calculate_morphology_features(roi, image)

        for families, peer in [("texture", textures), (None, everything)]:
            own, other = ours(families, skt.Image(real, mask, 1.0)), seconds(peer)
            yield {
                "ROI": f"64^3 {shape}",
                "families": families or "all",
                "ours ms": own * 1e3,
                "pictologics ms": other * 1e3,
                "peer / ours": other / own,
            }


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
    show(list(against_pictologics()))
    show(list(growth()))
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-W", "ignore", "-c", COMPILE_ALL]
        elapsed, _ = timed(
            lambda: subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True)
        )
    print(f"Compiling all kernels: {elapsed:.0f} s")
