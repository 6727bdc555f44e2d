"""Whether evidence maps and importance find what was planted in simulated data, and how quickly.

A map's time is also given in predictions of the same case. It needs 25, of the ROI's surroundings.
"""

from common import seconds, show, timed

# isort: split
import numpy as np
import pandas as pd
from scipy import ndimage
from sklearn.metrics import roc_auc_score

import sktexture as skt

# Each design's side, dimensions, whether it has masks, pixel sizes, and the scan's added border.
DESIGNS = {
    "64 x 64": (64, 2, True, [1], 0),
    "64 x 64, resampled": (64, 2, True, [0.8, 1, 1.2], 0),
    "256 x 256, no mask": (256, 2, False, [1], 0),
    "128 x 128 in 3000 x 3000": (128, 2, True, [1], 1436),
    "32 x 32 x 32": (32, 3, True, [1], 0),
}


def lesion(rng, side, ndim, masked, spacing, is_positive):
    """Return a lesion, and the quadrant that is coarser if it is positive."""
    offsets = np.indices((side,) * ndim) - (side - 1) / 2
    signs = rng.choice([-1, 1], 2)
    quadrant = (offsets[-1] * signs[0] > 0) & (offsets[-2] * signs[1] > 0)
    fine, coarse = (
        ndimage.gaussian_filter(rng.normal(size=quadrant.shape), grain / spacing)
        for grain in np.array([0.8, 1.6]) * rng.uniform(0.95, 1.05)
    )
    texture = np.where(quadrant & is_positive, coarse / coarse.std(), fine / fine.std())
    mask = np.linalg.norm(offsets, axis=0) < side * rng.uniform(0.38, 0.46)
    return skt.Image(100 + 15 * texture, mask if masked else None, spacing), quadrant


def maps():
    for name, (side, ndim, masked, spacings, border) in DESIGNS.items():
        rng, y = np.random.default_rng(0), np.arange(100) % 2 == 1
        cases = [lesion(rng, side, ndim, masked, rng.choice(spacings), own) for own in y]
        model = skt.make_texture_pipeline().fit([image for image, _ in cases[:60]], y[:60])
        aucs = []
        for small, quadrant in cases[61::2]:
            image = small.map_arrays(lambda array, border=border: np.pad(array, border))
            evidence = skt.evidence_map(model, image).pixels[image.roi]
            aucs.append(roc_auc_score(quadrant[small.roi], evidence))
        took = seconds(lambda m=model, i=image: skt.evidence_map(m, i), 2)
        yield {
            "lesions": name,
            "mean pixel-wise AUC": np.mean(aucs),
            "lowest": min(aucs),
            "seconds": took,
            "predictions": took / seconds(lambda m=model, i=image: m.predict([i])),
        }


def importance():
    for n_cases in (100, 400):
        runs = []
        for rng in np.random.default_rng(0).spawn(5):
            X, y = pd.DataFrame(rng.normal(size=(n_cases, 350))), np.arange(n_cases) % 2
            X[0] += 1.5 * y
            result = skt.evaluate(skt.make_table_pipeline(), X, y, baseline=False)
            took, table = timed(lambda result=result: result.importance)
            noise = table.drop(0)
            runs.append(
                {
                    "planted": table.importance[0],
                    "highest of the noise": noise.importance.max(),
                    "noise with an interval above 0": (noise.low > 0).mean(),
                    "seconds": took,
                }
            )
        yield {"cases": n_cases, **pd.DataFrame(runs).mean()}


if __name__ == "__main__":
    show(list(maps()))
    show(list(importance()), 3)
