"""Microseconds per voxel of feature maps, against PyRadiomics and flash-radiomics.

The peers are named as for pyradiomics_files.py. The ROI is the middle of the CT phantom's tumour.
"""

from common import data_folder, seconds, show

# isort: split
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
from pyradiomics_files import CACHE, of_peer

import sktexture as skt
from sktexture.features.pyradiomics.names import FAMILIES, chosen_features


def phantom(n_voxels):
    """Return it as if its voxels were cubes, so that all three link the slices."""
    image = skt.read_image(*sorted((data_folder() / "ibsi/ct_phantom/nifti").rglob("*.nii*")))
    places = np.argwhere(image.mask)
    nearest = places[np.argsort(np.linalg.norm(places - places.mean(axis=0), axis=1))[:n_voxels]]
    mask = np.zeros_like(image.mask)
    mask[tuple(nearest.T)] = True
    return skt.Image(image.pixels, mask, 1.0)


def contest(image, files, kind, radius):
    names = [name for name in chosen_features(kind, None) if name != "MCC"]
    params = {
        "featureClass": {kind: names},
        "voxelSetting": {"kernelRadius": radius},
        "setting": {"additionalInfo": False},
    }
    families = [FAMILIES[kind], "ih"] if kind == "firstorder" else FAMILIES[kind]
    times = {"ours": seconds(lambda: skt.feature_maps(image, families, radius, bin_width=25))}
    for peer, options in {
        "radiomics": {"voxelBased": True},
        "flash_radiomics": {"spatialMode": True},
    }.items():
        ((times[peer], _),) = of_peer(peer, [(params, *files, options)])
    return {
        "class": kind,
        **{key: 1e6 * (time or np.nan) / image.mask.sum() for key, time in times.items()},
    }


if __name__ == "__main__":
    image = phantom(13_366)
    image = image.crop(tuple(slice(side.start - 3, side.stop + 3) for side in image.roi_box))
    files = [f"{CACHE.location}/maps_{part}.nrrd" for part in ("image", "mask")]
    skt.write_image(image, files[0], overwrite=True)
    skt.write_mask(image, files[1], overwrite=True)
    for radius in (1, 2):
        table = pd.DataFrame([contest(image, files, kind, radius) for kind in FAMILIES]).set_index(
            "class"
        )
        table["faster"] = table[["radiomics", "flash_radiomics"]].min(axis=1)
        table.loc["all"] = table.sum()
        print(f"Radius {radius}")
        show(table.assign(times=table["faster"] / table["ours"]), 1)
    rows = []
    for n_voxels, levels in [(12_000, 32), (120_000, 32), (12_000, 1024)]:
        large = phantom(n_voxels)
        one, two = (
            seconds(partial(skt.feature_maps, large, levels=levels, n_jobs=n), 2) for n in (1, 2)
        )
        tracemalloc.start()
        maps = skt.feature_maps(large, levels=levels)
        extra = tracemalloc.get_traced_memory()[1] - 8 * n_voxels * len(maps)
        tracemalloc.stop()
        rows.append(
            {
                "voxels": n_voxels,
                "levels": levels,
                "us per voxel": 1e6 * one / n_voxels,
                "gain of two threads": one / two,
                "MB beyond the maps": extra / 1e6,
            }
        )
    show(rows)
