import os

import numpy as np
import PIL.Image
import pydicom
import pytest
from dicom_files import dicom, save, series, structure_set
from numpy.testing import assert_array_equal
from pydicom import uid

from sktexture import read_image
from sktexture.cli import main
from sktexture.exceptions import ReadWarning

NOISY = np.random.default_rng(0).integers(0, 900, (3, 24, 24)).astype(np.uint16)


def denoise(*words):
    return main(["denoise", *map(str, words), "--fast", "--no-across-slices", "-q"])


def test_the_kind_of_noise_is_passed_on_and_recorded(tmp_path):
    source = save(dicom(NOISY[0], Modality="MR"), tmp_path / "in.dcm")
    for kind in ("white", "rician"):
        assert denoise(source, tmp_path / f"{kind}.dcm", "--sigma", 200, "--noise", kind) == 0
    white, rician = (read_image(tmp_path / f"{kind}.dcm").pixels for kind in ("white", "rician"))
    assert rician.mean() < white.mean() - 10
    assert "noise=rician" in pydicom.dcmread(tmp_path / "rician.dcm").DerivationDescription


def test_a_mammogram_stays_one(tmp_path):
    kind = uid.DigitalMammographyXRayImageStorageForPresentation
    source = save(dicom(NOISY[0], Modality="MG", SOPClassUID=kind), tmp_path / "in.dcm")
    assert denoise(source, tmp_path / "out.dcm") == 0
    assert pydicom.dcmread(tmp_path / "out.dcm").SOPClassUID == kind


def test_pet_without_suv_is_written_only_where_its_unit_is_known(tmp_path, capsys):
    source = save(dicom(NOISY[0], Modality="PT", Units="PROPCPS"), tmp_path / "in.dcm")
    assert denoise(source, tmp_path / "out.dcm") == 0
    assert pydicom.dcmread(tmp_path / "out.dcm").Units == "PROPCPS"
    assert denoise(source, tmp_path / "out.nii") != 0
    assert "--stored-unit" in capsys.readouterr().err
    assert denoise(source, tmp_path / "out.nii", "--stored-unit") == 0


@pytest.mark.skipif(os.name == "nt", reason="needs links")
@pytest.mark.parametrize("source", ["../in", "../in/ct"])
@pytest.mark.parametrize("target", [".", "../link"])
def test_an_empty_folder_is_filled_where_it_is(source, target, tmp_path, monkeypatch):
    series(tmp_path / "in/ct", NOISY, range(3))
    (tmp_path / "out").mkdir()
    (tmp_path / "link").symlink_to("out")
    monkeypatch.chdir(tmp_path / "out")
    assert denoise(source, target) == 0
    assert read_image(".").pixels.shape == NOISY.shape


def test_one_truncated_file_costs_one_case(tmp_path, capsys):
    os.truncate(save(dicom(NOISY[0]), tmp_path / "in/inner/cut.dcm"), 900)
    PIL.Image.fromarray(NOISY[1]).save(tmp_path / "in/whole.png")
    assert denoise(tmp_path / "in", tmp_path / "out") == 1
    assert "cut.dcm" in capsys.readouterr().err
    assert (tmp_path / "out/whole.png").exists()


def test_a_series_beside_a_stray_image_and_contours(tmp_path, capsys):
    source = series(tmp_path / "in", NOISY, range(3))
    save(dicom(NOISY[0], SeriesInstanceUID="1.8"), source / "stray.dcm")
    square = [(4, 5, 1), (40, 5, 1), (40, 31, 1), (4, 31, 1)]
    structure_set(source / "rt.dcm", {"GTV": [square]})
    assert denoise(source, tmp_path / "out") == 0
    assert "stray.dcm" not in capsys.readouterr().err  # it is written, so not left out
    with pytest.warns(ReadWarning, match="stray.dcm"):
        before, after = (read_image(tmp_path / n, tmp_path / n / "rt.dcm") for n in ("in", "out"))
    assert_array_equal(after.mask, before.mask)
    assert after.pixels.std() < before.pixels.std()
    assert read_image(tmp_path / "out/stray.dcm").pixels.shape == (24, 24)


def test_a_header_that_cannot_be_copied_costs_one_case(tmp_path, capsys):
    odd = dicom(NOISY[0], SeriesNumber=77)
    odd.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    path = save(odd, tmp_path / "in/odd.dcm")
    path.write_bytes(path.read_bytes().replace(b"IS\2\x0077", b"IS\2\x00NA"))
    PIL.Image.fromarray(NOISY[1]).save(tmp_path / "in/whole.png")
    assert denoise(tmp_path / "in", tmp_path / "out") == 1
    assert "odd.dcm" in capsys.readouterr().err
    assert os.listdir(tmp_path / "out") == ["whole.png"]
