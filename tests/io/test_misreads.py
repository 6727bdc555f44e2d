"""Files that are easily read wrongly."""

import shutil

import nibabel
import nrrd
import numpy as np
import PIL.Image
import pydicom
import pytest
import SimpleITK as sitk
import tifffile
from dicom_files import dicom, item, save, series, structure_set
from scipy.io import savemat

import sktexture as skt
from sktexture.exceptions import ReadError, ReadWarning, SmallROIWarning

GREY = np.random.default_rng(0).integers(20, 235, (12, 10), np.uint8)


def flat(value, n_slices=2):
    return np.full((n_slices, 8, 8), value, np.uint16)


def outlined(path, drawn):
    """Write ROIs given as {name: [(slice's file, width in pixels), ...]}."""
    headers = {
        name: [(pydicom.dcmread(file), n) for file, n in parts] for name, parts in drawn.items()
    }

    def square(header, width):
        z, right = float(header.ImagePositionPatient[2]), 1.5 + 3 * width
        return [(1.5, 1, z), (right, 1, z), (right, 3, z), (1.5, 3, z)]

    dataset = pydicom.dcmread(
        structure_set(path, {k: [square(*p) for p in v] for k, v in headers.items()})
    )
    for roi, about, parts in zip(
        dataset.ROIContourSequence, dataset.StructureSetROISequence, headers.values(), strict=True
    ):
        about.ReferencedFrameOfReferenceUID = parts[0][0].get("FrameOfReferenceUID", "")
        for contour, (header, _) in zip(roi.ContourSequence, parts, strict=True):
            contour.ContourImageSequence = [item(ReferencedSOPInstanceUID=header.SOPInstanceUID)]
    uids = {parts[0][0].SeriesInstanceUID for parts in headers.values()}
    study = item(RTReferencedSeriesSequence=[item(SeriesInstanceUID=uid) for uid in uids])
    dataset.ReferencedFrameOfReferenceSequence = [item(RTReferencedStudySequence=[study])]
    return save(dataset, path)


def test_each_phase_gets_its_own_outline_and_a_single_one_serves_for_all(tmp_path):
    for t in range(3):
        series(tmp_path / "mr", flat(t), range(2), prefix=f"{t}-", TemporalPositionIdentifier=t)
    first, second = tmp_path / "mr/0-0", tmp_path / "mr/1-0"
    both = outlined(tmp_path / "both", {"GTV": [(first, 2), (second, 5)]})
    assert [skt.read_image(tmp_path / "mr", both, volume=t).mask.sum() for t in (0, 1)] == [2, 5]
    with pytest.raises(ReadError, match="not this one"):
        skt.read_image(tmp_path / "mr", both, volume=2)
    one = outlined(tmp_path / "one", {"GTV": [(first, 2)]})
    assert skt.read_image(tmp_path / "mr", one, volume=2).mask.sum() == 2


def test_each_roi_of_a_shared_file_goes_with_its_own_scan(tmp_path):
    for k in (1, 2):
        uids = {"SeriesInstanceUID": f"1.{k}", "FrameOfReferenceUID": f"2.{k}"}
        series(tmp_path / str(k), flat(k), range(2), SeriesNumber=k, **uids)
    file = outlined(
        tmp_path / "rs", {"pre": [(tmp_path / "1/0", 2)], "post": [(tmp_path / "2/0", 5)]}
    )
    with pytest.raises(ReadError, match="another scan"):
        skt.read_image(tmp_path / "1", file, "post")
    images = skt.load_study(skt.index_dicom(tmp_path)).images
    assert sorted((image.pixels.mean(), image.mask.sum()) for image in images) == [(1, 2), (2, 5)]


@pytest.mark.parametrize("tag", ["FlipAngle", "InversionTime", "KVP"])
def test_volumes_are_told_apart_whatever_their_numbers(tag, tmp_path):
    for k, z, number in [(0, 0, 2), (1, 0, 1), (0, 1, 3), (1, 1, 4)]:
        series(tmp_path, flat(k, 1), [z], prefix=f"{k}{z}", **{tag: 10 + k})
        header = pydicom.dcmread(file := tmp_path / f"{k}{z}0")
        header.InstanceNumber = number
        header.save_as(file)
    volumes = [skt.read_image(tmp_path, volume=v).pixels[:, 0, 0].tolist() for v in (0, 1)]
    assert sorted(volumes) == [[0, 0], [1, 1]]


def test_a_copy_that_is_packed_otherwise_counts_once(tmp_path):
    series(tmp_path, flat(7), range(2))
    for name in "01":
        copy = pydicom.dcmread(tmp_path / name)
        copy.compress(pydicom.uid.RLELossless, generate_instance_uid=False)
        copy.save_as(tmp_path / f"again{name}")
    assert skt.read_image(tmp_path).pixels.shape == (2, 8, 8)


def test_the_index_names_what_it_cannot_put_together(tmp_path):
    series(tmp_path / "x/a", flat(1, 3), [0, 1, 1], PatientID="A1")
    for z in range(3):
        series(tmp_path / f"x/b{z}", flat(1, 1), [z], PatientID="B1", SeriesInstanceUID=f"1.{z}")
    shutil.make_archive(tmp_path / "x/more", "zip", tmp_path / "x/a")
    with pytest.warns(ReadWarning, match="an archive"):
        problems = skt.index_dicom(tmp_path / "x")["problem"]
    assert sorted(text[:10] for text in problems) == ["Each slice"] * 3 + ["Some posit"]


def test_a_palette_of_sixteen_bits_and_mislabelled_ybr_give_the_grey_picture(tmp_path):
    table = {}
    for colour in ("Red", "Green", "Blue"):
        table[f"{colour}PaletteColorLookupTableDescriptor"] = [256, 0, 16]
        table[f"{colour}PaletteColorLookupTableData"] = (np.arange(256, dtype="<u2") << 8).tobytes()
    ybr = np.dstack([GREY, *np.full((2, *GREY.shape), 128, np.uint8)])
    for file in (dicom(GREY, 8, "PALETTE COLOR", **table), dicom(ybr, 8, "RGB")):
        np.testing.assert_array_equal(skt.read_image(save(file, tmp_path / "a.dcm")).pixels, GREY)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "L", "P"])
def test_what_is_transparent_is_padding(mode, tmp_path):
    shown = GREY > 100
    picture, options = PIL.Image.fromarray(GREY * shown), {"transparency": 0}
    picture = picture.convert(mode)
    if "A" in mode:
        picture.putalpha(PIL.Image.fromarray(shown))
    picture.save(tmp_path / "a.png", **({} if "A" in mode else options))
    np.testing.assert_array_equal(skt.read_image(tmp_path / "a.png").roi, shown)


def test_pixels_that_are_not_square_are_pointed_out(tmp_path):
    PIL.Image.fromarray(GREY).save(tmp_path / "a.png", dpi=(100, 200))
    for file in (
        tmp_path / "a.png",
        save(dicom(GREY, 8, PixelAspectRatio=[2, 1]), tmp_path / "a.dcm"),
    ):
        with pytest.warns(ReadWarning, match="aspect ratio"):
            skt.read_image(file)


@pytest.mark.parametrize("step", [skt.GaborFilter(), skt.LoGFilter(1)])
def test_a_filter_finer_than_the_pixels_is_pointed_out(step):
    step.fit_transform([skt.Image(GREY, spacing=2)])
    with pytest.warns(SmallROIWarning, match="finer than the pixels"):
        step.fit_transform([skt.Image(GREY, spacing=4)])


@pytest.mark.parametrize("wavelet", ["coif1", "db2", "sym4"])
def test_a_band_of_rounding_error_is_flat(wavelet, rng):
    repeated = np.repeat(rng.normal(100, 30, (1, 12, 12)), 6, axis=0)
    bands = skt.FilteredFeatures(
        skt.WaveletFilter(wavelet, "all"),
        skt.GLCMExtractor(features="contrast", intensity_range="roi"),
        original=False,
    )
    assert np.sum(bands.fit_transform([skt.Image(repeated, spacing=1)]) == 0) == 4


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_flat_mask_that_itk_turned_is_aligned(order, tmp_path):
    sitk.WriteImage(sitk.GetImageFromArray(GREY), tmp_path / "a.nrrd")
    mask = sitk.GetImageFromArray((GREY > 100).astype(np.uint8))
    sitk.WriteImage(sitk.PermuteAxes(sitk.Flip(mask, [False, True]), order), tmp_path / "m.nrrd")
    np.testing.assert_array_equal(
        skt.read_image(tmp_path / "a.nrrd", tmp_path / "m.nrrd").mask, GREY > 100
    )


@pytest.mark.parametrize("form", [0, 1])
def test_a_mask_by_either_of_two_forms_that_mirror_each_other(form, tmp_path, rng):
    pixels, forms = rng.random((6, 5, 4)), [np.eye(4), np.diag([-1.0, 1, 1, 1])]
    forms[1][0, 3] = 5
    image = nibabel.Nifti1Image(pixels, forms[0])
    image.set_qform(forms[1], 1, update_affine=False)
    nibabel.save(image, tmp_path / "a.nii")
    nibabel.save(
        nibabel.Nifti1Image((pixels > 0.5).astype(np.uint8), forms[form]), tmp_path / "m.nii"
    )
    found = skt.read_image(tmp_path / "a.nii", tmp_path / "m.nii")
    np.testing.assert_array_equal(found.mask, found.pixels > 0.5)


@pytest.mark.parametrize("more", [{}, {"PhysicalSizeZUnit": "mm"}])
def test_an_ome_stack_without_a_slice_distance_has_no_spacing(more, tmp_path):
    sizes = {"axes": "ZYX", "PhysicalSizeX": 500, "PhysicalSizeY": 500} | more
    tifffile.imwrite(tmp_path / "a.ome.tif", flat(1, 5), metadata=sizes)
    assert skt.read_image(tmp_path / "a.ome.tif").spacing is None


def test_a_matlab_file_is_named(tmp_path):
    savemat(tmp_path / "a.mat", {"scan": GREY})
    with pytest.raises(ReadError, match="MATLAB"):
        skt.read_image(tmp_path / "a.mat")


@pytest.mark.parametrize(
    "header",
    [
        "NRRD0004\ntype: uchar\nsizes: 10 12\nencoding: raw\ndata file: ../a.raw\n",
        "NDims = 2\nDimSize = 10 12\nElementType = MET_UCHAR\nElementDataFile = ../a.raw\n",
    ],
)
def test_a_header_reads_outside_its_folder_only_if_allowed(header, tmp_path, monkeypatch):
    GREY.tofile(tmp_path / "a.raw")
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a").write_text(header)
    with pytest.raises(ReadError, match="outside its folder"):
        skt.read_image(tmp_path / "in/a")
    monkeypatch.setenv("SKTEXTURE_DATA_FILES_ANYWHERE", "1")
    np.testing.assert_array_equal(skt.read_image(tmp_path / "in/a").pixels, GREY)


@pytest.mark.parametrize("around", ["zeros", "air with specks"])
def test_zscores_are_of_the_body(around, rng):
    body = np.hypot(*(np.indices((80, 80)) - 39.5)) < 25
    if around == "zeros":
        pixels = rng.normal(size=body.shape) * body
    else:
        air = np.where(rng.random(body.shape) < 0.04, -3000, rng.rayleigh(8, body.shape))
        pixels = np.where(body, rng.normal(400, 40, body.shape), air)
    scores = skt.IntensityNormalizer().fit_transform([pixels])[0, 0].pixels
    assert scores[body].std() == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("by", ["code", "padding"])
def test_the_lesion_of_a_label_map_may_be_segment_0(by, tmp_path):
    labels = (GREY > 100).astype(np.uint8)
    segments = [item(SegmentNumber=n, SegmentLabel=name) for n, name in enumerate(["node", "rest"])]
    seg = dicom(labels, 8, Modality="SEG", SegmentationType="LABELMAP", SegmentSequence=segments)
    if by == "code":
        segments[1].SegmentedPropertyTypeCodeSequence = [item(CodeValue="125040")]
    else:
        seg.add_new("PixelPaddingValue", "US", 1)
    found = skt.read_image(save(dicom(GREY, 8), tmp_path / "a"), save(seg, tmp_path / "seg"))
    np.testing.assert_array_equal(found.mask, labels == 0)


def test_a_number_that_means_two_segments_is_refused(tmp_path):
    header = {"kinds": ["list", "domain", "domain"]}
    for k, (layer, value) in enumerate([(0, 1), (1, 1), (0, 2)]):
        header |= {
            f"Segment{k}_Name": f"s{k}",
            f"Segment{k}_Layer": layer,
            f"Segment{k}_LabelValue": value,
        }
    nrrd.write(str(tmp_path / "m.nrrd"), np.stack([GREY.T // 80, GREY.T // 128]), header)
    skt.write_image(GREY, tmp_path / "a.png")
    with pytest.raises(ReadError, match="Give the name"):
        skt.read_image(tmp_path / "a.png", tmp_path / "m.nrrd", 2)
    assert (
        skt.read_image(tmp_path / "a.png", tmp_path / "m.nrrd", "s2").mask == (GREY >= 160)
    ).all()


def test_one_id_in_two_character_sets_is_one_patient(tmp_path):
    for k, name in enumerate(["ISO_IR 100", "ISO_IR 192"]):
        header = {
            "SpecificCharacterSet": name,
            "PatientID": "SØREN7",
            "SeriesInstanceUID": f"1.{k}",
        }
        series(tmp_path / str(k), flat(k), range(2), **header)
    assert skt.index_dicom(tmp_path)["patient"].nunique() == 1
    assert (
        skt.read_image(tmp_path / "0").patient_keys == skt.read_image(tmp_path / "1").patient_keys
    )


def test_a_transparent_value_of_sixteen_bits_is_padding(tmp_path):
    PIL.Image.fromarray(GREY * np.uint16(9) * (GREY > 100)).save(tmp_path / "a.png", transparency=0)
    np.testing.assert_array_equal(skt.read_image(tmp_path / "a.png").roi, GREY > 100)
