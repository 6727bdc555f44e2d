"""A mask lands on the pixels that were drawn, or is refused with the cause."""

import nibabel
import nrrd
import numpy as np
import PIL.Image
import pydicom
import pytest
import tifffile
from dicom_files import dicom, save, series, structure_set
from numpy.testing import assert_array_equal

from sktexture import read_image, write_mask
from sktexture.exceptions import ReadError, ReadWarning

BLANK = np.zeros((9, 24, 24), np.uint16)
BOX = np.pad(np.ones((9, 9), bool), (3, 12))


def square(low, high, z=1):
    return np.array([(low, low, z), (low, high, z), (high, high, z), (high, low, z)], float)


@pytest.fixture
def drawn(tmp_path):
    ct = series(tmp_path / "ct", BLANK, range(9), spacing=(1, 1), FrameOfReferenceUID="1.5")

    def drawn(*contours, frame="1.5", **options):
        dataset = pydicom.dcmread(structure_set(tmp_path / "rt.dcm", {"a": contours}))
        dataset.StructureSetROISequence[0].ReferencedFrameOfReferenceUID = frame
        return read_image(ct, save(dataset, tmp_path / "rt.dcm"), **options).mask

    return drawn


def test_edges_unions_holes_and_islands(drawn):
    assert_array_equal(drawn(square(3.004, 10.996))[1], BOX)
    assert_array_equal(drawn(square(3, 11), square(3, 11))[1], BOX)
    assert drawn(square(0.5, 4.5), square(2.5, 6.5)).sum() == 16 + 16 - 4
    assert drawn(square(4.5, 5.5), square(0.5, 9.5), square(2.5, 7.5)).sum() == 81 - 25 + 1


def test_contours_of_a_thicker_series_or_another_scan(drawn):
    thick = [square(3, 11, z) for z in (2, 5)]
    with pytest.raises(ReadError, match="thicker slices"):
        drawn(*thick)
    assert drawn(*thick, resample_mask=True).sum(axis=(1, 2)).tolist() == [0, *[81] * 6, 0, 0]
    with pytest.raises(ReadError, match="another scan"):
        drawn(square(3, 11), frame="1.6")
    assert drawn(square(3, 11), frame="1.6", resample_mask=True).sum() == 81


def test_a_contour_stored_as_plain_bytes(tmp_path):
    ct = series(tmp_path / "ct", BLANK, range(9), spacing=(1, 1))
    dataset = pydicom.dcmread(structure_set(tmp_path / "rt.dcm", {"a": [square(3, 11)]}))
    text = "\\".join(map(str, np.repeat(square(3, 11), 2000, axis=0).ravel()))
    dataset.ROIContourSequence[0].ContourSequence[0].add_new(
        "ContourData", "UN", f"{text} ".encode()
    )
    dataset.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRLittleEndian
    assert_array_equal(read_image(ct, save(dataset, tmp_path / "rt.dcm")).mask[1], BOX)


def test_a_resampled_seg_gives_its_mask(data):
    root = data / "dicom_samples/ct_with_seg"
    paths = root / "ct", root / "liver_seg.dcm"
    assert_array_equal(read_image(*paths, resample_mask=True).mask, read_image(*paths).mask)


def test_masks_whose_order_is_in_doubt(tmp_path):
    np.save(tmp_path / "m.npy", BLANK + BOX)
    assert read_image(series(tmp_path / "up", BLANK, range(9)), tmp_path / "m.npy").mask.any()
    with pytest.raises(ReadError, match="order"):
        read_image(series(tmp_path / "down", BLANK, range(9, 0, -1)), tmp_path / "m.npy")
    radiograph = save(dicom(BLANK[0]), tmp_path / "x.dcm")
    nibabel.save(nibabel.Nifti1Image(BOX[::-1].T.astype("u1"), None), tmp_path / "m.nii")
    with pytest.raises(ReadError, match="dcm2niix"):
        read_image(radiograph, tmp_path / "m.nii")
    write_mask(read_image(radiograph).replace(mask=BOX), tmp_path / "own.nii")
    assert_array_equal(read_image(radiograph, tmp_path / "own.nii").mask, BOX)


def test_a_finer_flipped_mask_in_scanner_space(tmp_path):
    fine = (BLANK + BOX).repeat(3, axis=2)[..., ::-1]
    paths = tmp_path / "a.nrrd", tmp_path / "m.nrrd"
    for path, array, step, x in zip(paths, [BLANK, fine], [3, -1], [0, 70], strict=True):
        header = {"space directions": np.diag([step, 1, 1]), "space origin": [x, 0, 0]}
        nrrd.write(str(path), array.T, header | {"space": "scanner-xyz"})
    with pytest.raises(ReadError, match="resample_mask"):
        read_image(*paths)
    assert_array_equal(read_image(*paths, resample_mask=True).mask, BLANK + BOX)


def test_picture_masks_are_not_inverted(tmp_path):
    np.save(image := tmp_path / "a.npy", BLANK[0])
    tifffile.imwrite(tmp_path / "ones.tif", BOX, photometric="miniswhite")
    tifffile.imwrite(tmp_path / "shown.tif", ~BOX, photometric="miniswhite")
    palette = PIL.Image.fromarray((~BOX).astype(np.uint8))
    palette.putpalette([255, 255, 255, 0, 0, 0])
    for name in ("palette.png", "palette.tif"):
        palette.save(tmp_path / name)
    for name in ("ones.tif", "shown.tif", "palette.png", "palette.tif"):
        assert_array_equal(read_image(image, tmp_path / name).mask, BOX)
    PIL.Image.fromarray(BOX[..., None] * np.uint8([255, 0, 0])).save(tmp_path / "m.jpg", quality=95)
    with pytest.warns(ReadWarning, match="JPEG"):
        assert_array_equal(read_image(image, tmp_path / "m.jpg").mask, BOX)
