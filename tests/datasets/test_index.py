"""From an unsorted DICOM export to a study."""

import os
import shutil
import time

import numpy as np
import pandas as pd
import pydicom
import pytest
from dicom_files import dicom, item, save, series, structure_set
from numpy.testing import assert_array_equal

from sktexture import index_dicom, load_study, read_image, write_image
from sktexture.cli import main
from sktexture.exceptions import ReadError, ReadWarning, SizeLimitError, StudyError
from sktexture.execution.content import content_key
from sktexture.io.dicom import sorting

SQUARE = [(1.5, 1, 1), (10.5, 1, 1), (10.5, 7, 1), (1.5, 7, 1)]  # 3 x 3 pixels


def flat(value):
    return np.full((3, 8, 8), value, np.uint16)


def contours(path, drawn_on, names=("GTV",)):
    dataset = pydicom.dcmread(structure_set(path, dict.fromkeys(names, (SQUARE,))))
    study = item(RTReferencedSeriesSequence=[item(SeriesInstanceUID=drawn_on)])
    dataset.ReferencedFrameOfReferenceSequence = [item(RTReferencedStudySequence=[study])]
    save(dataset, path)


@pytest.fixture
def export(tmp_path):
    folder = tmp_path / "export"
    for k, who in enumerate(["0070", "AB-12"], 1):
        header = {"PatientID": who, "SeriesInstanceUID": f"1.2.{k}", "SeriesNumber": k}
        header |= {"ConvolutionKernel": "B30f", "SeriesDescription": "chest of Secret"}
        series(folder, flat(k), range(3), prefix=f"{k}-", **header)
        contours(folder / f"rs{k}", f"1.2.{k}")
    return folder


def test_series_get_their_outlines_and_the_rest_is_named(export):
    save(dicom([[1]], SeriesInstanceUID="1.7", ImageType=["", "", "LOCALIZER"]), export / "scout")
    shutil.copy(export / "1-0", export / "copy")
    contours(export / "orphan", "1.2.9")
    (export / "cut.dcm").write_bytes((export / "1-0").read_bytes()[:150])
    (export / "notes.txt").write_text("hello")
    (export / "up").symlink_to(export.parent)
    with pytest.warns(ReadWarning, match="cut.dcm.*orphan"):
        index = index_dicom(export).sort_values("series_number")
    aside = {os.path.basename(path) for path in index.attrs["set_aside"]}
    assert aside == {"scout", "copy", "orphan", "cut.dcm", "notes.txt", "up"}
    assert [os.path.basename(path) for path in index["mask"]] == ["rs1", "rs2"]
    described = index[["kernel", "spacing", "slice_spacing", "slices", "mask_label"]]
    assert described.to_numpy().tolist() == [["B30f", "2 x 3", 1, 3, "GTV"]] * 2
    with pytest.warns(ReadWarning, match="too damaged"):
        images = [image.load() for image in load_study(index).images]
    assert [(own.pixels.mean(), own.mask.sum()) for own in images] == [(1, 9), (2, 9)]


@pytest.mark.parametrize("key", ["PatientID", "id", "MRN"])
def test_hospital_ids_join_to_pseudonyms(export, tmp_path, key):
    assert main(["index", str(export), "-o", str(tmp_path / "i.csv"), "-q"]) == 0
    text = (tmp_path / "i.csv").read_text().replace(str(tmp_path), "").lower()
    assert not any(word in text for word in ("secret", "0070", "ab-12", "1.2.1"))
    labels = pd.DataFrame({key: ["ab-12", 70, "9"], "label": ["two", "one", "spare"]})
    study = load_study(tmp_path / "i.csv", join=labels)
    found = {y: image.pixels.mean() for y, image in zip(study.target, study.images, strict=True)}
    assert found == {"one": 1, "two": 2}
    assert "ab-12" not in study.frame.to_csv().lower()


def test_one_id_from_two_issuers_is_two_patients(tmp_path):
    for k in "12":
        series(tmp_path / k, flat(0), range(3), SeriesInstanceUID=f"1.{k}", IssuerOfPatientID=k)
    assert index_dicom(tmp_path)["patient"].nunique() == 2


def test_the_index_never_replaces_an_image(export):
    before = (export / "1-0").read_bytes()
    assert main(["index", str(export), "-o", str(export / "1-0"), "--overwrite"]) == 2
    assert (export / "1-0").read_bytes() == before
    assert main(["index", str(export), "-o", str(export / "index.xlsx")]) == 2


def test_a_shuffled_tree_gives_the_images_of_the_sorted_ones(data, tmp_path, rng):
    phantom, liver = data / "ibsi/ct_phantom/dicom", data / "dicom_samples/ct_with_seg"
    files = [*phantom.rglob("*.dcm"), *liver.rglob("*.dcm")]
    for k, file in zip(rng.permutation(len(files)), files, strict=True):
        (tmp_path / str(k % 3)).mkdir(exist_ok=True)
        shutil.copy(file, tmp_path / str(k % 3) / f"IM{k}")
    index = index_dicom(tmp_path)
    assert len(index) == 7
    images = dict(zip(index["mask_label"], load_study(index).images, strict=True))
    for label, folder, mask in [
        ("GTV-1", phantom / "image", phantom / "mask"),
        ("Liver", liver / "ct", liver / "liver_seg.dcm"),
        ("PURPLE", liver / "ct", liver / "overlapping_segments_seg.dcm"),
    ]:
        expected, found = read_image(folder, mask, label), images[label].load()
        assert_array_equal(found.pixels, expected.pixels)
        assert_array_equal(found.mask, expected.mask)


def test_a_series_by_number_or_uid(export):
    assert [read_image(export, series=s).pixels.mean() for s in (2, "01", "1.2.2")] == [2, 1, 2]
    with pytest.raises(ReadError, match="no series '5'"):
        read_image(export, series=5)
    with pytest.raises(ReadError, match="not of the series"):
        read_image(export / "1-0", series=2)


def test_an_export_is_sorted_once_and_again_when_it_changes(export, monkeypatch):
    parsed, read_header = [], sorting.read_header
    monkeypatch.setattr(sorting, "read_header", lambda p: parsed.append(p) or read_header(p))
    images = load_study(index_dicom(export).sort_values("series_number")).images
    time.sleep(0.05)
    keys = [content_key(image) for image in images]
    assert [image.pixels.shape for image in images] == [(3, 8, 8)] * 2
    assert len(parsed) == 8
    series(export, flat(2)[:1], [3], prefix="new", SeriesInstanceUID="1.2.2", PatientID="AB-12")
    assert [len(image.load().pixels) for image in images] == [3, 4]
    assert [content_key(image) == key for image, key in zip(images, keys, strict=True)] == [1, 0]


@pytest.mark.parametrize("tag", ["AcquisitionNumber", "EchoTime", "TemporalPositionIdentifier"])
def test_volumes_follow_the_header_and_not_the_names(tag, tmp_path):
    for prefix, order in {"a": 10, "b": 9}.items():
        series(tmp_path, flat(order), range(3), prefix=prefix, **{tag: order})
    assert [read_image(tmp_path, volume=k).pixels.mean() for k in (0, 1)] == [9, 10]
    assert index_dicom(tmp_path).loc[0, ["slices", "volumes"]].tolist() == [3, 2]
    table = pd.DataFrame({"path": [tmp_path] * 2, "volume": [1, 0]})
    assert [image.pixels.mean() for image in load_study(table).images] == [10, 9]
    for volume, message in [(None, "volume="), (2, "from 0 to 1")]:
        with pytest.raises(ReadError, match=message):
            read_image(tmp_path, volume=volume)
    (tmp_path / "b1").unlink()
    with pytest.raises(ReadError, match="missing files"):
        read_image(tmp_path, volume=0)


def test_volumes_of_an_enhanced_file(tmp_path):
    order = [(1, 2), (0, 1), (0, 2), (1, 1)]
    dataset = dicom(np.array([np.full((4, 4), 10 * t + z) for z, t in order], np.uint16))
    dataset.update({"PixelSpacing": [1, 1], "ImageOrientationPatient": [1, 0, 0, 0, 1, 0]})
    dataset.PerFrameFunctionalGroupsSequence = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=[0, 0, z])],
            FrameContentSequence=[item(TemporalPositionIndex=t)],
        )
        for z, t in order
    ]
    assert read_image(save(dataset, tmp_path / "a"), volume=1).pixels[:, 0, 0].tolist() == [20, 21]


def test_a_mosaic_is_refused(tmp_path):
    with pytest.raises(ReadError, match="mosaic"):
        read_image(save(dicom([[1]], ImageType=["ORIGINAL", "M", "MOSAIC"]), tmp_path / "a"))


@pytest.mark.parametrize("cells", [[1, 2], [1.5, 20.25], ["a.nii", "b.nii"]])
def test_columns_that_only_share_the_name_choose_nothing(cells, tmp_path):
    paths = [series(tmp_path / k, flat(0), range(3)) for k in "ab"]
    study = load_study(pd.DataFrame({"path": paths, "volume": cells, "series": cells}))
    assert study.unused == ["volume", "series"]


def test_choices_as_options_and_columns(export):
    table = pd.DataFrame({"path": [export] * 2, "series": [2, 1], "resample_mask": ["yes", ""]})
    images = load_study(table).images
    assert [(own.pixels.mean(), own.files.resample_mask) for own in images] == [(2, 1), (1, 0)]
    assert load_study(table[:1], series=1).images[0].pixels.mean() == 1
    with pytest.raises(StudyError, match="not a column"):
        load_study(table, volume="phase")


def test_a_tree_has_a_greatest_depth(tmp_path):
    tmp_path.joinpath(*"d" * 40).mkdir(parents=True)
    with pytest.raises(SizeLimitError, match="32 folders"):
        index_dicom(tmp_path)


def test_a_chosen_series_is_written_from_its_own_files(export, tmp_path):
    write_image(read_image(export, series=2), tmp_path / "out")
    written = [pydicom.dcmread(path) for path in (tmp_path / "out").iterdir()]
    assert [dataset.PatientID for dataset in written] == ["AB-12"] * 3
    assert len({own.SourceImageSequence[0].ReferencedSOPInstanceUID for own in written}) == 3


def denoise(*words):
    return main(["denoise", *map(str, words), "--sigma", "9", "--fast", "--no-across-slices", "-q"])


def test_a_denoised_series_has_its_own_outlines_and_no_others(export, tmp_path):
    assert denoise(export, tmp_path / "once", "--series", 2) == 0
    assert sorted(path.name for path in (tmp_path / "once").glob("rs*")) == ["rs2"]
    assert denoise(tmp_path / "once", tmp_path / "twice", "--series", 1002) == 0
    for folder in ("once", "twice"):
        (image,) = load_study(index_dicom(tmp_path / folder)).images
        assert image.mask.sum() == 9
    index = index_dicom(tmp_path)
    assert index["mask_label"].tolist() == ["GTV"] * 4
    assert index["mask"].nunique() == 2


def test_a_denoised_view_has_only_its_own_segmentation(tmp_path, rng):
    for k in "12":
        view = dicom(rng.integers(0, 99, (24, 24), "u2"), Modality="CR", SOPInstanceUID=f"1.{k}")
        save(view, tmp_path / f"in/{k}.dcm")
    drawn = {
        "SeriesInstanceUID": "1.9",
        "SegmentSequence": [item(SegmentNumber=1, SegmentLabel="bone")],
        "ReferencedSegmentNumber": 1,
        "ReferencedSeriesSequence": [item(SeriesInstanceUID="1.2.3")],
        "SourceImageSequence": [item(ReferencedSOPInstanceUID="1.2")],
    }
    save(dicom(np.eye(24, dtype="u2"), Modality="SEG", **drawn), tmp_path / "in/drawn.dcm")
    assert denoise(tmp_path / "in", tmp_path / "out") == 0
    (row,) = index_dicom(tmp_path / "out").query("mask != ''").itertuples()
    assert (os.path.basename(row.path), read_image(row.path, row.mask).mask.sum()) == ("2.dcm", 24)


@pytest.mark.parametrize("table", ["index.csv", "tables/index.csv", "-export/index.csv"])
def test_an_index_moves_with_its_export(table, export, tmp_path, monkeypatch):
    (tmp_path / "old").mkdir()
    export.rename(tmp_path / "old/-export")  # a spreadsheet would take this name for a formula
    monkeypatch.chdir(tmp_path / "old")
    assert main(["index", "./-export", "-o", f"./{table}", "-q"]) == 0
    monkeypatch.chdir(tmp_path)
    study = load_study((tmp_path / "old").rename("new") / table)
    assert [image.mask.sum() for image in study.images] == [9, 9]


def test_only_added_columns_of_an_index_count_as_unused(export):
    assert load_study(index_dicom(export).assign(shoe=41)).unused == ["shoe"]


@pytest.mark.parametrize("header", [{"NumberOfFrames": 10**6}, {"Rows": 60000, "Columns": 60000}])
def test_a_file_past_a_limit_costs_only_its_series(header, export):
    save(dicom([[1]], SeriesInstanceUID="1.7", **header), export / "huge")
    with pytest.warns(ReadWarning, match="limit.*huge"):
        assert len(index_dicom(export)) == 2


def test_a_name_with_spaces_around_it_finds_its_roi(export):
    contours(export / "rs1", "1.2.1", [" GTV"])
    assert [image.mask.sum() for image in load_study(index_dicom(export)).images] == [9, 9]
