"""Feed damaged files to the readers. Each must be read, or refused with our own error, cheaply.

A damaged DICOM slice must also leave the rest of the index, and be written again if it is read.

Run: python benchmarks/fuzzing.py [--seconds 600] [--seed 0] [--only TEXT] [--keep FOLDER]
It needs Linux. TEXT chooses samples by their path. A file that fails is copied to FOLDER, and
the exit status is 1.
"""

import argparse
import logging
import random
import re
import resource
import shutil
import signal
import sys
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path
from unittest import mock

import highdicom
import nibabel
import nrrd
import numpy as np
import openpyxl
import pydicom
import SimpleITK
import tifffile
from pydicom.data import get_testdata_file
from pydicom.sr.codedict import codes

import sktexture as skt
from sktexture.exceptions import SktextureError
from sktexture.io.dicom.headers import read_header

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from dicom_files import save, series, structure_set

MEMORY_BYTES = 2 * 10**9
CPU_SECONDS = 5
NUMBERS = b"0 -1 1 2 4 7 999 9999 65536 500000000 99999999999999999999 1e308 1e-300 nan inf".split()
WORDS = [b"", b"\n", b'"', b",", b"none", b"LIST", b"%d 1 999999999", b"True", b"\xff\xfe", b"\0"]


class TooSlow(BaseException):
    """Not an Exception, or the readers would report it as a damaged file."""


def write_samples(folder):
    """Write one small valid file of each kind, and return how each is read."""
    volume = np.random.default_rng(0).integers(0, 99, (4, 12, 12)).astype(np.uint16)
    mask = np.pad(np.ones((2, 6, 6), np.uint8), ((1, 1), (3, 3), (3, 3)))
    for name in ("plain.mha", "packed.mha", "apart.mhd", "plain.nrrd", "packed.nrrd", "apart.nhdr"):
        SimpleITK.WriteImage(SimpleITK.GetImageFromArray(volume), folder / name, "packed" in name)
    header = {"space": "LPS", "space directions": np.eye(3), "space units": ["mm"] * 3}
    header |= {"Segment0_Name": "a", "Segment0_LabelValue": 1, "Segment0_Layer": 0}
    nrrd.write(str(folder / "seg.nrrd"), mask.T, header | {"encoding": "ascii"})
    nibabel.save(nibabel.Nifti1Image(volume, np.eye(4)), folder / "a.nii")
    calibration = {"axes": "ZYX", "unit": "mm", "spacing": 2.5, "cf": 0, "c0": -5.0, "c1": 2.0}
    tifffile.imwrite(folder / "imagej.tif", volume, imagej=True, metadata=calibration)
    skt.write_image(skt.Image(volume, spacing=(2, 1, 1)), folder / "ome.tif")
    blank = ["PatientBirthDate", "PatientSex", "AccessionNumber"]
    blank += ["StudyID", "StudyDate", "StudyTime"]
    tags = dict.fromkeys(blank, "") | {"FrameOfReferenceUID": "1.5", "SliceThickness": 1}
    scan = series(folder / "ct", volume, range(4), spacing=(1, 1), **tags)
    outlines = [
        [(low, low, z), (low, high, z), (high, high, z), (high, low, z)]
        for z in (1, 2)
        for low, high in [(1.25, 9.25), (4.25, 6.25)]
    ]
    structure_set(folder / "rt.dcm", {"a": outlines})
    slices = [pydicom.dcmread(path) for path in sorted(scan.iterdir())]
    segment = highdicom.seg.SegmentDescription(1, "a", codes.SCT.Tissue, codes.SCT.Tissue, "MANUAL")
    for kind in ("BINARY", "LABELMAP"):
        highdicom.seg.Segmentation(
            slices, mask, kind, [segment], "1.6", 1, "1.7", 1, "m", "m", "1", "1"
        ).save_as(folder / f"{kind}.dcm")
    rows = [("path", "label", "age"), *((f"{k}.png", "ab"[k % 2], f"{k},5") for k in range(6))]
    (folder / "t.csv").write_text("".join(";".join(row) + "\n" for row in rows))
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(folder / "t.xlsx")
    headers = write_export(folder / "export", volume)

    def read(path, rng):
        if path in headers:
            return index_and_rewrite(path)
        if path.stem == "t":
            return skt.load_study(path, check_files=False)
        if path.suffix == ".dcm" or path.stem == "seg":
            return skt.read_image(scan, path, resample_mask=rng.random() < 0.5)
        return skt.read_image(path, volume=rng.choice([None, 0]))

    files = sorted(path for path in folder.glob("*.*") if "raw" not in path.suffix)
    return {path: path.read_bytes() for path in files + headers}, read


def write_export(folder, volume):
    """Write a sound series, and return slices of others with real headers, in three encodings."""
    series(folder, volume, range(4), SeriesInstanceUID="1.8", PatientID="sound")
    paths = []
    for name in ("CT_small.dcm", "MR_small_implicit.dcm", "JPEG2000.dcm"):
        dataset = pydicom.dcmread(get_testdata_file(name))
        if not dataset.file_meta.TransferSyntaxUID.is_compressed:
            dataset.set_pixel_data(volume[0], "MONOCHROME2", 16)
        paths.append(save(dataset, folder / name))
    return paths


def index_and_rewrite(path):
    try:
        index = skt.index_dicom(path.parent)
    except SktextureError as error:
        raise AssertionError("One file cost the whole index.") from error
    assert 4 in index["slices"].tolist()
    quick = read_header(path)
    with mock.patch("sktexture.io.dicom.headers._skim", return_value=None):
        thorough = read_header(path)
    assert quick == thorough or quick.fault or not thorough.has_pixels, "pydicom disagrees."
    skt.write_image(skt.read_image(path), path.parents[1] / "rewritten.dcm", overwrite=True)


def mutated(data, rng):
    """Change a few numbers, lines or bytes. Binary files mostly keep their length."""
    data, is_text = bytearray(data), b"\0" not in data[:150]
    for _ in range(rng.choice([1, 1, 2, 4])):
        kind, at = rng.random(), rng.randrange(len(data) + 1)
        numbers = list(re.finditer(rb"-?\d[\d.]*", bytes(data)))
        if kind < 0.5 and numbers:
            start, end = rng.choice(numbers).span()
            number = rng.choice(NUMBERS)
            data[start:end] = number if is_text else number[: end - start].ljust(end - start)
        elif kind < 0.65 and is_text:
            lines = data.split(b"\n")
            lines.insert(rng.randrange(len(lines)), rng.choice(lines))
            del lines[rng.randrange(len(lines))]
            data = bytearray(b"\n").join(lines)
        elif kind < 0.75:
            word = rng.choice(WORDS)
            data[at : at + (0 if is_text else len(word))] = word
        elif kind < 0.97:
            data[at : at + 1] = bytes([rng.choice([0, 1, 127, 255, rng.randrange(256)])])
        else:
            del data[at:]
    return data


def stop(*_):
    raise TooSlow


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="")
    parser.add_argument("--keep", type=Path, default=Path("fuzzing-failures"))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable()
    signal.signal(signal.SIGPROF, stop)
    rng, outcomes = random.Random(options.seed), Counter()
    with tempfile.TemporaryDirectory() as folder:
        samples, read = write_samples(Path(folder))
        for path in samples:
            read(path, rng)
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        end = time.monotonic() + options.seconds
        while time.monotonic() < end:
            path = rng.choice([path for path in samples if options.only in str(path)])
            path.write_bytes(mutated(samples[path], rng))
            signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
            try:
                read(path, rng)
                outcomes["read"] += 1
            except SktextureError:
                outcomes["refused"] += 1
            except (Exception, TooSlow) as error:
                outcomes["failed"] += 1
                options.keep.mkdir(exist_ok=True)
                kept = shutil.copy(path, options.keep / f"{outcomes.total()}-{path.name}")
                print(kept, repr(error)[:200], flush=True)
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
                path.write_bytes(samples[path])
    print(f"{outcomes.total()} inputs: {dict(outcomes)}")
    return int(outcomes["failed"] > 0)


if __name__ == "__main__":
    sys.exit(main())
