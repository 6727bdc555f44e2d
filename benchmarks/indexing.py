"""Indexing simulated DICOM exports, against a bare pydicom loop over their headers."""

import tempfile
from pathlib import Path

import common
import numpy as np
import pydicom
from pydicom.data import get_testdata_file

from sktexture import index_dicom, load_study

SLICES = 100


def write_export(folder, n_files):
    """Give a real CT header small pixels, and vary its series and position."""
    dataset = pydicom.dcmread(get_testdata_file("CT_small.dcm"))
    dataset.set_pixel_data(np.zeros((8, 8), np.int16), "MONOCHROME2", 16)
    dataset.SeriesInstanceUID, dataset.ImagePositionPatient = "1.2.77777777", [0, 0, "88888"]
    dataset.save_as(folder / "0")
    template = (folder / "0").read_bytes()
    for k, name in enumerate(np.random.default_rng(0).permutation(n_files)):
        own = template.replace(b"77777777", b"1%07d" % (k // SLICES))
        (folder / str(name)).write_bytes(own.replace(b"88888", b"%05d" % (k % SLICES)))


def measure(n_files):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_export(folder, n_files)

        def bare_loop():
            for path in folder.iterdir():
                pydicom.dcmread(path, stop_before_pixels=True)

        bare, ours = common.cpu_seconds(bare_loop), common.cpu_seconds(lambda: index_dicom(folder))
        images = load_study(index_dicom(folder)).images
        first, later = (common.cpu_seconds(image.load) for image in images[:2])
    return {
        "files": n_files,
        "pydicom (s)": bare,
        "index (s)": ours,
        "times faster": bare / ours,
        "first case (s)": first,
        "next case (s)": later,
    }


if __name__ == "__main__":
    measure(2 * SLICES)
    common.show([measure(1_000), measure(10_000)])
