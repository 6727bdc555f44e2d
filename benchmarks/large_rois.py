"""Time and memory of all IBSI features, for large ROIs in a simulated 300 x 512 x 512 scan."""

from common import show

# isort: split
import itertools
import time
import tracemalloc

import numpy as np

import sktexture as skt

SHAPE, SPACING = (300, 512, 512), (1.0, 0.7, 0.7)
# Ellipsoids, as a centre and semi-axes in voxels.
ROIS = {
    "both lungs": [((150, 256, x), (130, 130, 85)) for x in (150, 362)],
    "two distant lesions": [(centre, (15, 21, 21)) for centre in [(40, 130, 90), (260, 380, 420)]],
}


def mask_of(ellipsoids):
    mask, (y, x) = np.zeros(SHAPE, bool), np.ogrid[: SHAPE[1], : SHAPE[2]]
    for centre, (a, b, c) in ellipsoids:
        in_plane = ((y - centre[1]) / b) ** 2 + ((x - centre[2]) / c) ** 2
        for z, plane in enumerate(mask):
            plane |= in_plane <= 1 - ((z - centre[0]) / a) ** 2
    return mask


def costs():
    pixels = np.random.default_rng(0).integers(-900, -600, SHAPE, np.int16)
    for (name, ellipsoids), tilt in itertools.product(ROIS.items(), (0, 15)):
        rows = (0, np.cos(np.radians(tilt)), np.sin(np.radians(tilt)))
        geometry = skt.Geometry((0, 0, 0), ((0, 0, 1), rows, (1, 0, 0)))
        image = skt.Image(pixels, mask_of(ellipsoids), SPACING, geometry=geometry)
        extractor = skt.IBSIExtractor()
        extractor.fit_transform([skt.Image(pixels[:20, :20, :20], spacing=SPACING)])  # compiles
        tracemalloc.start()  # it sees the arrays of NumPy and of numba
        start = time.process_time()
        extractor.transform([image])
        elapsed, (_, peak) = time.process_time() - start, tracemalloc.get_traced_memory()
        tracemalloc.stop()
        yield {
            "ROI": name,
            "gantry tilt": tilt,
            "voxels": image.mask.sum(),
            "seconds": elapsed,
            "GB": peak / 1e9,
        }


if __name__ == "__main__":
    show(list(costs()))
