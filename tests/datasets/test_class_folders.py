"""In class folders, every file is used for what it is, or is named."""

import numpy as np
import pandas as pd
import pydicom
import pytest
from dicom_files import dicom, save, series, structure_set

from sktexture import load_study, write_image
from sktexture.datasets.folders import list_images
from sktexture.exceptions import ReadWarning, StudyError

PICTURE, MASK = np.arange(16, dtype=np.uint8).reshape(4, 4), np.eye(4, dtype=np.uint8)
VOLUME = np.zeros((3, 8, 8), np.uint16)


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        *(("t1", name) for name in ["t1_mask_1", "mask_t1", "t1Mask", "t1-label", "seg", "t1_gtv"]),
        ("p_t1", "p_seg_t1"),
        ("image_7", "mask_7"),
        ("7_image", "7_gt"),
    ],
)
def test_masks_find_their_images(image, mask, tmp_path):
    write_image(PICTURE, tmp_path / f"sick/p/{image}.png")
    write_image(MASK, tmp_path / f"sick/p/{mask}.png")
    assert [own.mask.sum() for own in load_study(tmp_path).images] == [4]


def test_images_with_like_names_stay_cases(tmp_path):
    for name in ["a", "a_2", "segment_3", "roi_b"]:
        write_image(PICTURE, tmp_path / f"sick/{name}.png")
    assert len(load_study(tmp_path).ids) == 4
    write_image(MASK, tmp_path / "sick/z_mask.png")
    with pytest.raises(StudyError, match="z_mask.png looks like a mask"):
        load_study(tmp_path)


def test_a_series_with_its_scout_and_contours(tmp_path):
    folder = series(tmp_path / "sick/p", VOLUME, range(3), FrameOfReferenceUID="1.4")
    save(dicom([[1]], SeriesInstanceUID="1.7", ImageType=["", "", "LOCALIZER"]), folder / "scout")
    square = [(1.5, 1, 1), (10.5, 1, 1), (10.5, 7, 1), (1.5, 7, 1)]
    outline = pydicom.dcmread(structure_set(folder / "rs", {"GTV": [square]}))
    outline.FrameOfReferenceUID = "1.4"
    save(outline, folder / "rs")
    with pytest.warns(ReadWarning, match="a scout: sick/p/scout"):
        (image,) = load_study(tmp_path).images
    assert (image.pixels.shape, image.mask.sum()) == (VOLUME.shape, 9)
    assert list_images(folder) == [folder, folder / "scout"]


def test_two_series_of_a_patient_are_two_cases(tmp_path):
    for k in (1, 2):
        series(tmp_path / "sick/p", VOLUME + k, range(3), prefix=k, SeriesInstanceUID=f"1.{k}")
    assert sorted(image.pixels.mean() for image in load_study(tmp_path).images) == [1, 2]


def test_links_and_damaged_files_are_named(tmp_path):
    write_image(PICTURE, tmp_path / "sick/p/a.png")
    (tmp_path / "sick/p/up").symlink_to("..")
    (tmp_path / "sick/p/cut.dcm").write_bytes(b"\1" * 20)
    with pytest.warns(ReadWarning, match="link"):
        assert load_study(tmp_path).ids.tolist() == ["sick/p/a.png", "sick/p/cut.dcm"]
    (tmp_path / "sick/p/gone").symlink_to("nowhere")
    with pytest.raises(StudyError, match="gone does not exist"):
        load_study(tmp_path)


def test_a_label_column_that_numbers_the_rois():
    table = pd.DataFrame({"Image": "a.nii", "Mask": "m.nii", "Label": [1, 2]})
    with pytest.raises(StudyError, match="--mask-label"):
        load_study(table, check_files=False)
    study = load_study(table, mask_label="Label", check_files=False)
    assert (study.target, [image.files.label for image in study.images]) == (None, ["1", "2"])
