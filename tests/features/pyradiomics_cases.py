"""Simulated cases and settings, whose values by PyRadiomics 3.0.1 are in pyradiomics_values.json.

To make that file, run this one with PyRadiomics' Python (docs/development.md).
"""

import json
import zlib
from pathlib import Path

import numpy as np
import SimpleITK

VALUES = Path(__file__).with_name("pyradiomics_values.json")
FEW = {"firstorder": ["Mean", "Energy", "Kurtosis"], "glcm": ["Contrast"], "glrlm": ["RunEntropy"]}
TEXTURE = {kind: [] for kind in ("glcm", "glrlm", "gldm", "ngtdm")}
FILTERS = ("Square", "SquareRoot", "Logarithm", "Exponential", "Gradient", "Wavelet")
NEW_GRID = {"resampledPixelSpacing": [2, 0, 1.5]}


def case(ndim=3, setting=None, classes=FEW, types=None, mask="whole", maps=None):
    params = {"setting": setting or {}, "imageType": types or {}}
    params |= {"featureClass": classes} if classes else {}
    return ndim, mask, params | ({"voxelSetting": maps} if maps else {})


CASES = {
    "default": case(classes=None),
    "flat": case(2, classes=None),
    "filters": case(types={"LoG": {"sigma": [1, 2.5]}} | {name: {} for name in FILTERS}),
    "patterns": case(setting={"binWidth": 1}, types={"LBP2D": {}, "LBP3D": {}}),
    "levels": case(2, types={"Wavelet": {"wavelet": "db2", "level": 2, "start_level": 1}}),
    "normalised": case(
        setting={"normalize": True, "removeOutliers": 2, "binCount": 9, "voxelArrayShift": 3}
    ),
    "in slices": case(setting={"force2D": True, "force2Ddimension": 1}, types={"Wavelet": {}}),
    "one slice": case(setting={"force2D": True}, classes={"shape2D": []}, mask="slice"),
    "resegmented": case(
        setting={"resegmentRange": [-1, 1], "resegmentMode": "sigma"}, classes=FEW | {"shape": []}
    ),
    "far": case(
        setting={"distances": [1, 2], "gldm_a": 1, "symmetricalGLCM": False}, classes=TEXTURE
    ),
    "weighted": case(setting={"weightingNorm": "infinity"}, classes=TEXTURE),
    "scattered": case(classes=TEXTURE, mask="scattered"),
    "spline": case(setting=NEW_GRID, classes=FEW | {"shape": ["MeshVolume"]}),
    "cropped mask": case(setting=NEW_GRID | {"interpolator": "sitkLinear"}, mask="cropped"),
    "corrected": case(setting={"correctMask": True}, mask="cropped"),
    "gaussian": case(setting=NEW_GRID | {"interpolator": "sitkGaussian"}),
    "sinc": case(
        setting={"resampledPixelSpacing": [1.3] * 3, "interpolator": "sitkWelchWindowedSinc"}
    ),
    "maps": case(
        classes=FEW | {"glszm": ["ZoneEntropy"], "ngtdm": [], "gldm": ["DependenceEntropy"]},
        maps={"kernelRadius": 1},
    ),
    "open maps": case(
        2,
        classes={"glcm": ["Idn", "MCC"]},
        maps={"kernelRadius": 2, "maskedKernel": False, "initValue": -1},
    ),
}


def simulate(ndim, kind="whole"):
    rng, shape = np.random.RandomState(ndim), (9, 14, 13)[-ndim:]
    pixels = rng.normal(40, 60, shape).cumsum(axis=-1).astype(np.int16) // 2
    inside = (
        np.linalg.norm((np.indices(shape).T - np.subtract(shape, 1) / 2) / shape, axis=-1).T < 0.37
    )
    inside &= rng.random_sample(shape) < (0.1 if kind == "scattered" else 0.9)
    if kind == "slice":
        inside[np.arange(9) != 4] = False
    image, mask = (SimpleITK.GetImageFromArray(one) for one in (pixels, inside.astype(np.uint8)))
    image.SetSpacing((0.75, 0.9, 2.5)[:ndim])
    image.SetOrigin((-31.3, 7.7, 100.1)[:ndim])
    image.SetDirection(np.diag([1.0, -1, 1][:ndim]).ravel())
    mask.CopyInformation(image)
    return image, mask[1:, 1:-1, 1:] if kind == "cropped" else mask


def condensed(found):
    """Make a number of each entry. A map becomes a sum in which each pixel has its own weight."""
    values = {}
    for key, value in found.items():
        if isinstance(value, SimpleITK.Image):
            pixels = SimpleITK.GetArrayFromImage(value).ravel()
            value = np.nansum(pixels * np.linspace(1, 2, pixels.size)) + sum(value.GetOrigin())
        if "Versions" in key or "Configuration" in key:
            value = 0
        number = zlib.crc32(value.encode()) % 9973 if isinstance(value, str) else np.sum(value)
        values[key] = float(f"{number:.9g}")
    return values


if __name__ == "__main__":
    from radiomics.featureextractor import RadiomicsFeatureExtractor

    lines = []
    for name, (ndim, kind, params) in CASES.items():
        found = RadiomicsFeatureExtractor(params).execute(
            *simulate(ndim, kind), voxelBased="voxelSetting" in params
        )
        lines.append(f"{json.dumps(name)}: {json.dumps(condensed(found))}")
    VALUES.write_text("{\n" + ",\n".join(lines) + "\n}\n")
