"""Reading a 300-slice DICOM series, beside a bare pydicom loop that sorts and rescales it."""

from common import seconds, show

# isort: split
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pydicom

import sktexture as skt


def write_series(folder):
    dataset = pydicom.dcmread(skt.load_head_ct().source)
    stored = dataset.pixel_array
    dataset.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRLittleEndian
    del dataset.PixelData
    dataset.set_pixel_data(stored, "MONOCHROME2", 16)
    for index in range(300):
        dataset.ImagePositionPatient[2] = index
        dataset.save_as(folder / f"{index * 7 % 300}.dcm")


def bare_loop(folder):
    datasets = sorted(
        map(pydicom.dcmread, folder.iterdir()), key=lambda d: d.ImagePositionPatient[2]
    )
    return np.stack(
        [
            d.pixel_array * np.float32(d.RescaleSlope) + np.float32(d.RescaleIntercept)
            for d in datasets
        ]
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_series(folder)
        ours, bare = (seconds(lambda f=f: f(folder)) for f in (skt.read_image, bare_loop))
        tracemalloc.start()
        size = skt.read_image(folder).pixels.nbytes
        peak = tracemalloc.get_traced_memory()[1]
    show([{"seconds": ours, "ours / bare loop": ours / bare, "peak / final array": peak / size}])
