"""The quick reading of headers agrees with pydicom, and survives any damage."""

from pathlib import Path

import pydicom
import pytest
from pydicom.data import get_testdata_file

from sktexture.io.dicom import headers

BUNDLED = Path(get_testdata_file("CT_small.dcm")).parent
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pydicom")


def test_skimming_finds_what_pydicom_finds(monkeypatch):
    paths = sorted(BUNDLED.glob("*.dcm"))
    skimmed = list(map(headers.read_header, paths))
    monkeypatch.setattr(headers, "_skim", lambda *_: None)
    sound = [one for one in skimmed if not one.fault]
    assert sound == [headers.read_header(one.path) for one in sound]
    assert len(sound) > 40
    dataset = pydicom.dcmread(BUNDLED / "CT_small.dcm")
    ct = skimmed[paths.index(BUNDLED / "CT_small.dcm")]
    assert (ct.series_uid, ct.patient_id) == (dataset.SeriesInstanceUID, dataset.PatientID)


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
