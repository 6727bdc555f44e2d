"""The quick reading of headers agrees with pydicom, and survives any damage."""

from pathlib import Path

import pydicom
import pytest
from pydicom.data import get_testdata_file

from sktexture.io.dicom import headers

BUNDLED = Path(get_testdata_file("CT_small.dcm")).parent
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pydicom")


def test_skimming_finds_what_pydicom_finds():
    compared = 0
    for path in sorted(BUNDLED.glob("*.dcm")):
        found = headers.read_header(path)
        if found.has_pixels and not found.fault:
            dataset = pydicom.dcmread(path, force=True)
            keywords = ["SeriesInstanceUID", "SOPInstanceUID", "PatientID", "Modality"]
            expected = [dataset.get(keyword) or "" for keyword in keywords]
            assert [
                found.series_uid,
                found.instance_uid,
                found.patient_id,
                found.modality,
            ] == expected
            compared += 1
    assert compared > 40


def test_damaged_headers_raise_nothing(tmp_path, rng):
    whole, path = (BUNDLED / "CT_small.dcm").read_bytes(), tmp_path / "a.dcm"
    for _ in range(40):
        damaged = bytearray(whole)
        for place in rng.integers(132, 2000, 3):
            damaged[place] = rng.integers(256)
        path.write_bytes(damaged)
        assert headers.read_header(path).path == path
    for length in rng.integers(0, 30_000, 40):
        path.write_bytes(whole[:length])
        assert headers.read_header(path).fault
