"""Our values beside IBSI's, for the digital phantom and CT configurations A to E.

It prints a summary and every miss. With --all it prints every value.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline

import sktexture as skt
from sktexture.image import bounding_box

IN_SLICES, IN_3D = ["2D_avg", "2D_comb", "2_5D_avg", "2_5D_comb"], ["3D_avg", "3D_comb"]


def resample(spacing, interpolation="linear"):
    return skt.Resampler(spacing, interpolation=interpolation, round_intensities=True)


def resegment(low=None, high=None, n_sigmas=None):
    return skt.IntensityWindower(low, high, n_sigmas=n_sigmas, outside="exclude")


CONFIGURATIONS = {
    "digital_phantom": (IN_SLICES + IN_3D, make_pipeline(skt.IBSIExtractor(bin_width=1))),
    "config_A": (
        IN_SLICES,
        make_pipeline(
            resegment(-500, 400), skt.IBSIExtractor(bin_width=25, intensity_range=(-500, 400))
        ),
    ),
    "config_B": (
        IN_SLICES,
        make_pipeline(
            resample((2, 2)), resegment(-500, 400), skt.IBSIExtractor(ivh_range=(-500, 400))
        ),
    ),
    "config_C": (
        IN_3D,
        make_pipeline(
            resample(2),
            resegment(-1000, 400),
            skt.IBSIExtractor(bin_width=25, intensity_range=(-1000, 400), ivh_bin_width=2.5),
        ),
    ),
    "config_D": (IN_3D, make_pipeline(resample(2), resegment(n_sigmas=3), skt.IBSIExtractor())),
    "config_E": (
        IN_3D,
        make_pipeline(
            resample(2, "cubic"), resegment(-1000, 400, 3), skt.IBSIExtractor(ivh_levels=1000)
        ),
    ),
}


def diagnostics(image, stage):
    """Return IBSI's descriptions of the image and its masks at one stage of processing."""
    outline = image.mask if image.outline is None else image.outline
    of_image, of_roi = {}, {}
    for axis, letter in enumerate("zyx"):
        of_image[f"img_dim_{letter}"] = of_roi[f"int_mask_dim_{letter}"] = image.pixels.shape[axis]
        of_image[f"vox_dim_{letter}"] = image.spacing[axis]
        for name, mask in [("int", image.mask), ("morph", outline)]:
            side = bounding_box(mask)[axis]
            of_roi[f"{name}_mask_bb_dim_{letter}"] = side.stop - side.start
            of_roi[f"{name}_mask_vox_count"] = mask.sum()
    for name, function in [("mean", np.mean), ("min", np.min), ("max", np.max)]:
        of_image[f"{name}_int"] = function(image.pixels.astype(float))
        of_roi[f"int_mask_{name}_int"] = function(image.pixels[image.mask].astype(float))
    return {f"{tag}_{stage}_img": v for tag, v in of_image.items()} | {
        f"{tag}_{stage}_roi": v for tag, v in of_roi.items()
    }


def check(root, name):
    """Return the reference values with ours, and whether each matches."""
    folder = root / ("digital_phantom" if name == "digital_phantom" else "ct_phantom") / "nifti"
    image = skt.read_image(folder / "image/phantom.nii.gz", folder / "mask/mask.nii.gz")
    aggregations, pipeline = CONFIGURATIONS[name]
    ours = {}
    for aggregation in aggregations:
        families = "texture" if ours else None
        pipeline.set_params(
            ibsiextractor__aggregation=aggregation, ibsiextractor__families=families
        )
        ours |= zip(
            *[pipeline.fit_transform([image])[0], pipeline.get_feature_names_out()][::-1],
            strict=True,
        )
    stages = [image] + [
        pipeline[: k + 1].transform([image])[0, 0] for k in range(len(pipeline) - 1)
    ]
    if len(stages) > 1:
        for stage, own in [("init", stages[0]), ("interp", stages[-2]), ("reseg", stages[-1])]:
            ours |= diagnostics(own, stage)
    table = pd.read_csv(
        root / f"reference_values/ibsi_1_reference_values_{name}.csv", encoding="utf-8-sig"
    )
    table = table.dropna(subset="reference value")[["tag", "reference value", "tolerance"]]
    table["ours"] = table["tag"].map(ours).astype(float)
    rounded = table["ours"].map(lambda value: float(f"{value:.3g}"))
    rounded = rounded.mask(
        table["tag"].str.contains("_(?:img|roi)$") & (table["ours"] > 999), table["ours"]
    )
    compared = rounded.where(table["tolerance"] == 0, table["ours"])
    table["match"] = (compared - table["reference value"]).abs() <= table["tolerance"] * (1 + 1e-9)
    return table


if __name__ == "__main__":
    for name in CONFIGURATIONS:
        table = check(Path(os.environ["SKTEXTURE_DATA"]) / "ibsi", name)
        print(f"{name}: {table['match'].sum()} of {len(table)} match")
        shown = table if "--all" in sys.argv else table[~table["match"]]
        if len(shown):
            print(shown.to_string(index=False))
