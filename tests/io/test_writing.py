import warnings

import numpy as np
import pydicom
import pytest
import SimpleITK
from dicom_files import dicom, save, series
from numpy.testing import assert_allclose, assert_array_equal

from sktexture import Image, read_image, write_image, write_mask
from sktexture.exceptions import ImageError

STORED = np.random.default_rng(0).integers(0, 4000, (4, 5, 6)).astype(np.uint16)


def read_independently(path):
    if path.is_dir():
        return SimpleITK.ReadImage(SimpleITK.ImageSeriesReader.GetGDCMSeriesFileNames(str(path)))
    return SimpleITK.ReadImage(path)


@pytest.fixture
def sagittal(tmp_path):
    positions = [(7 - 2 * k, 1, 9) for k in range(4)]
    folder = series(
        tmp_path / "source", STORED, positions, [0, 1, 0, 0, 0, -1], RescaleIntercept=-1024
    )
    image = read_image(folder)
    return image.replace(mask=image.pixels > 900)


@pytest.mark.parametrize("name", ["out.nii.gz", "out.nrrd", "out.dcm", "out"])
def test_a_volume_and_its_mask_read_back(name, sagittal, tmp_path):
    write_image(sagittal, tmp_path / name)
    write_mask(sagittal, tmp_path / f"mask-{name}")
    back = read_image(tmp_path / name, tmp_path / f"mask-{name}")
    assert_array_equal(back.pixels, sagittal.pixels)
    assert_array_equal(back.mask, sagittal.mask)
    assert (back.spacing, back.geometry) == (sagittal.spacing, sagittal.geometry)
    other = SimpleITK.DICOMOrient(read_independently(tmp_path / name), "LPS")
    assert_array_equal(SimpleITK.GetArrayFromImage(other), sagittal.pixels)
    assert_allclose(other.GetOrigin(), sagittal.geometry.origin)


def test_a_derived_series_has_new_uids_and_the_sources_slices(sagittal, tmp_path):
    write_image(sagittal.replace(pixels=sagittal.pixels + 0.3), tmp_path / "out")
    old, new = (
        [pydicom.dcmread(p) for p in sorted((tmp_path / n).iterdir())] for n in ("source", "out")
    )
    for before, after in zip(old, new, strict=True):
        for same in (
            "ImagePositionPatient",
            "ImageOrientationPatient",
            "PatientID",
            "StudyInstanceUID",
        ):
            assert after.get(same) == before.get(same)
        assert after.ImageType[0] == "DERIVED"
        assert after.SourceImageSequence[0].ReferencedSOPInstanceUID == before.SOPInstanceUID
    assert len({d.SOPInstanceUID for d in old + new}) == 8
    assert len({d.SeriesInstanceUID for d in old + new}) == 2
    assert_allclose(read_image(tmp_path / "out").pixels, sagittal.pixels + 0.3, atol=4000 / 65535)


def test_an_inverted_radiograph_is_not_inverted_again(tmp_path):
    source = dicom(STORED[0], 12, "MONOCHROME1", Modality="CR", ImagerPixelSpacing=[1, 2])
    image = read_image(save(source, tmp_path / "in.dcm"))
    write_image(image, tmp_path / "out.dcm")
    back = read_image(tmp_path / "out.dcm")
    assert_array_equal(back.pixels, 4095 - STORED[0])
    assert (back.spacing, back.spacing_source) == ((1, 2), "ImagerPixelSpacing")


def test_real_ct_keeps_its_padding(head_ct, tmp_path):
    write_image(head_ct, tmp_path / "out.dcm")
    back = read_image(tmp_path / "out.dcm")
    assert_array_equal(back.pixels, head_ct.pixels)
    assert_array_equal(back.padding, head_ct.padding)
    assert back.hounsfield


@pytest.mark.parametrize(
    ("name", "scale"),
    [("a.png", 16), ("a.dcm", 16), ("a.tif", -0.25), ("a.nii", -0.1), ("a.tif", 1)],
)
def test_a_bare_picture_reads_back_without_a_spacing(name, scale, tmp_path):
    pixels = STORED[0] * scale
    write_image(Image(pixels), tmp_path / name)
    back = read_image(tmp_path / name)
    assert_array_equal(back.pixels, pixels)
    assert back.spacing is None
    assert_array_equal(
        SimpleITK.GetArrayFromImage(read_independently(tmp_path / name)).squeeze(), pixels
    )


@pytest.mark.parametrize("name", ["a.dcm", "a"])
def test_a_volume_of_one_slice_as_dicom(name, tmp_path):
    write_image(Image(STORED[:1], spacing=(3, 1, 2)), tmp_path / name)
    back = read_image(tmp_path / name)
    assert (back.pixels.tolist(), back.spacing) == (STORED[0].tolist(), (1, 2))


def test_nothing_is_lost_or_left_half_written(sagittal, tmp_path):
    write_image(STORED[0], tmp_path / "a.png")
    with pytest.raises(FileExistsError):
        write_image(STORED[1], tmp_path / "a.png")
    with pytest.raises(ImageError, match="whole numbers"):
        write_image(STORED[1] / 7, tmp_path / "a.png", overwrite=True)
    with pytest.raises(FileExistsError):
        write_image(sagittal, tmp_path / "source", overwrite=True)
    assert_array_equal(read_image(tmp_path / "a.png").pixels, STORED[0])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.png", "source"]


def test_a_malformed_header_is_not_quoted_in_a_warning(tmp_path, caplog):
    with pydicom.config.disable_value_validation():
        secrets = {
            "SeriesInstanceUID": "secret",
            "PatientID": "secret" * 20,
            "PatientBirthDate": "secret",
        }
        folder = series(tmp_path / "in", STORED, range(4), **secrets)
    with warnings.catch_warnings(action="error"):
        write_image(read_image(folder), tmp_path / "out")
    assert "secret" not in caplog.text
