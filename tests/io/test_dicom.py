import subprocess
import sys
import tracemalloc
from importlib.resources import files

import highdicom
import numpy as np
import pydicom
import pytest
import SimpleITK
from dicom_files import AXIAL, dicom, item, save, series, structure_set
from numpy.testing import assert_array_equal

from sktexture import HistogramStats, read_image
from sktexture.exceptions import ReadError, SizeLimitError

BUNDLED = files("pydicom") / "data/test_files"
FLAT = np.full((4, 4), 1000, np.uint16)
VOLUME = np.arange(4 * 5 * 6, dtype=np.uint16).reshape(4, 5, 6)


@pytest.fixture
def read(tmp_path):
    return lambda dataset: read_image(save(dataset, tmp_path / "image.dcm"))


def lut(descriptor, entries):
    table = item()
    table.add_new("LUTDescriptor", "US", descriptor)
    table.add_new("LUTData", "OW", np.array(entries, "<u2").tobytes())
    return {"ModalityLUTSequence": [table]}


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({"RescaleSlope": 1, "RescaleIntercept": -1024}, [-1024, -974]),
        ({"RescaleIntercept": -1024}, [-1024, -974]),
        ({"RescaleSlope": None, "RescaleIntercept": None}, [0, 50]),
        ({"RescaleSlope": 0.1, "RescaleIntercept": 0}, [0, 5]),
        ({"photometric": "MONOCHROME1"}, [4095, 4045]),
        ({"PresentationLUTShape": "INVERSE"}, [4095, 4045]),
        ({"photometric": "MONOCHROME1", "PresentationLUTShape": "INVERSE"}, [4095, 4045]),
        ({"photometric": "MONOCHROME1", "RescaleSlope": 2, "RescaleIntercept": -100}, [8090, 7990]),
        ({"WindowCenter": 10, "WindowWidth": 4}, [0, 50]),
        (lut([3, 49, 12], [7, 4000, 9]), [7, 4000]),
    ],
)
def test_real_values(attributes, expected, read):
    assert read(dicom([[0, 50]], 12, **attributes)).pixels.tolist() == [expected]


def test_slope_zero_is_refused(read):
    with pytest.raises(ReadError, match="RescaleSlope"):
        read(dicom([[0, 50]], RescaleSlope=0))


@pytest.mark.parametrize("declared", [None, ("SS", -2000), ("US", 63536), ("SS", -32768)])
def test_padding_with_or_without_its_tag(declared, read):
    stored = np.array([[-2000, 24, -2000], [1064, 1064, 1064], [-2000, 24, -2000]], np.int16)
    dataset = dicom(stored, RescaleIntercept=-1024)
    if declared:
        dataset.add_new("PixelPaddingValue", *declared)
    image = read(dataset)
    assert_array_equal(image.padding, stored == -2000)
    assert image.mask is None
    assert HistogramStats("mean").fit_transform([image]) == (3 * 40 - 2000) / 5


def test_padding_range_and_unused_padding(read):
    dataset = dicom([[0, 3, 4]])
    dataset.add_new("PixelPaddingValue", "US", 0)
    dataset.add_new("PixelPaddingRangeLimit", "US", 3)
    assert read(dataset).padding.tolist() == [[True, True, False]]
    assert read_image(BUNDLED / "CT_small.dcm").padding is None


@pytest.mark.parametrize(
    ("attributes", "spacing", "source"),
    [
        ({"PixelSpacing": [1, 2], "ImagerPixelSpacing": [3, 4]}, (1, 2), "PixelSpacing"),
        ({"PixelSpacing": [0, 0], "ImagerPixelSpacing": [3, 4]}, (3, 4), "ImagerPixelSpacing"),
        ({"PixelSpacing": None}, None, None),
    ],
)
def test_spacing_is_never_invented(attributes, spacing, source, read):
    image = read(dicom([[0, 1]], Modality="CR", **attributes))
    assert (image.spacing, image.spacing_source, image.hounsfield) == (spacing, source, False)


def region(size, kind=1):
    units = {"PhysicalUnitsXDirection": 3, "PhysicalUnitsYDirection": 3}
    return item(RegionSpatialFormat=kind, PhysicalDeltaX=size, PhysicalDeltaY=2 * size, **units)


@pytest.mark.parametrize(
    ("regions", "spacing"),
    [([region(0.5, 3), region(0.01)], (0.2, 0.1)), ([region(0.01), region(0.02)], None)],
)
def test_ultrasound_has_the_spacing_that_its_tissue_regions_share(regions, spacing, read):
    scan = dicom(FLAT, Modality="US", SequenceOfUltrasoundRegions=regions)
    assert read(scan).spacing == spacing


@pytest.mark.parametrize(("slope", "expected"), [(None, 503), (1, 503), (2, 2000)])
def test_a_value_mapping_counts_where_it_is_the_only_scale(slope, expected, read):
    mapping = item(RealWorldValueSlope=0.5, RealWorldValueIntercept=3.0)
    scan = dicom(FLAT, Modality="MR", RescaleSlope=slope, RealWorldValueMappingSequence=[mapping])
    assert read(scan).pixels.mean() == expected


def test_too_many_frames_are_refused(read):
    with pytest.raises(SizeLimitError, match="frames"):
        read(dicom(FLAT, NumberOfFrames=10**7))


@pytest.mark.parametrize("stated", ["YES", "NO", None])
def test_burned_in_text_is_recorded(stated, read):
    image = read(dicom(FLAT, BurnedInAnnotation=stated))
    assert image.crop((slice(2), slice(2))).burned_in_text == (stated == "YES")


def test_a_grey_palette_is_applied(read):
    dataset = dicom(np.array([[0, 1]], np.uint8), 8, "PALETTE COLOR")
    for colour in ("Red", "Green", "Blue"):
        dataset.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [2, 0, 16])
        dataset.add_new(
            f"{colour}PaletteColorLookupTableData", "OW", np.array([900, 5], "<u2").tobytes()
        )
    assert read(dataset).pixels.tolist() == [[900, 5]]


def test_no_preamble_and_no_extension(tmp_path):
    dataset = dicom(VOLUME[0])
    del dataset.file_meta
    dataset.save_as(tmp_path / "IM1", implicit_vr=True)
    assert_array_equal(read_image(tmp_path / "IM1").pixels, VOLUME[0])


def test_enhanced_frames_are_rescaled_and_sorted(read):
    frames = [
        item(
            PixelValueTransformationSequence=[item(RescaleSlope=slope, RescaleIntercept=-1024)],
            PlanePositionSequence=[item(ImagePositionPatient=[0, 0, 5 * slope])],
        )
        for slope in (2, 3, 1)
    ]
    shared = item(
        PixelMeasuresSequence=[item(PixelSpacing=[1, 2])],
        PlaneOrientationSequence=[item(ImageOrientationPatient=AXIAL)],
    )
    groups = {
        "PerFrameFunctionalGroupsSequence": frames,
        "SharedFunctionalGroupsSequence": [shared],
    }
    image = read(dicom(np.full((3, 4, 5), 100, np.uint16), **groups))
    assert (image.pixels[:, 0, 0].tolist(), image.spacing) == ([-924, -824, -724], (5, 1, 2))


def test_plain_multi_frame_is_a_volume(read):
    assert_array_equal(read(dicom(VOLUME[:, :4, :5])).pixels, VOLUME[:, :4, :5])


def test_a_series_is_ordered_by_position_and_rescaled_by_slice(tmp_path):
    series(tmp_path, VOLUME[:2], [4, 0])
    series(tmp_path, VOLUME[2:3], [2], prefix="other", RescaleSlope=1000)
    (tmp_path / "notes.txt").write_text("not an image")
    (tmp_path / "._0").write_bytes(bytes(9))
    structure_set(tmp_path / "RS.dcm", {})
    assert read_image(tmp_path).pixels[:, 0, 0].tolist() == [30, 60000, 0]


def test_gantry_tilt_is_kept_as_a_shear(tmp_path):
    image = read_image(series(tmp_path, VOLUME, range(4), [1, 0, 0, 0, 0.96, -0.28]))
    np.testing.assert_allclose(image.geometry.directions[:2], [(0, 0, 1), (0, 0.96, -0.28)])


@pytest.mark.parametrize(
    ("positions", "message"),
    [([0, 1, 3, 4], "gap between 1 and 2 is 2 mm"), ([0, 1, 1, 2], "1 and 2 repeat one position")],
)
def test_bad_positions_are_named(positions, message, tmp_path):
    with pytest.raises(ReadError, match=message):
        read_image(series(tmp_path, VOLUME, positions))


def test_two_series_are_named_without_the_patient(tmp_path):
    series(tmp_path, VOLUME, range(4), SeriesNumber=2)
    series(tmp_path, VOLUME[:2], range(2), prefix="b", SeriesNumber=7, SeriesInstanceUID="1.5")
    with pytest.raises(ReadError, match="series 2 with 4 slices.*series 7 with 2") as caught:
        read_image(tmp_path)
    assert "secret" not in str(caught.value).lower()


@pytest.mark.parametrize("keep", [0, 100, 140, 200, 400, -70, -1])
def test_a_truncated_last_slice_is_named(keep, tmp_path):
    last = series(tmp_path, VOLUME, range(4)) / "3"
    last.write_bytes(last.read_bytes()[:keep])
    with pytest.raises(ReadError, match="3: .*truncated"):
        read_image(tmp_path)


def test_a_cut_jpeg_frame_is_refused(tmp_path):
    dataset = pydicom.dcmread(BUNDLED / "MR_small_jpeg_ls_lossless.dcm")
    (frame,) = pydicom.encaps.generate_frames(dataset.PixelData, number_of_frames=1)
    dataset.PixelData = pydicom.encaps.encapsulate([frame[:2000]])
    with pytest.raises(ReadError, match="cut.dcm: .*truncated"):
        read_image(save(dataset, tmp_path / "cut.dcm"))


def test_an_absurd_header_is_refused_without_allocating(read):
    read(dicom([[0]]))
    tracemalloc.start()
    with pytest.raises(SizeLimitError, match="limit of 600,000,000"):
        read(dicom([[0]], Rows=60000, Columns=60000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6


def test_a_missing_decoder_gives_the_install_command():
    code = (
        "import sys; sys.modules.update(gdcm=None, jpeg_ls=None, pylibjpeg=None)\n"
        f"import sktexture as s; s.read_image({str(BUNDLED / 'MR_small_jpeg_ls_lossless.dcm')!r})"
    )
    error = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "jpeg_ls_lossless.dcm: JPEG-LS" in error
    assert "pip install python-gdcm" in error


def test_a_folder_named_dl_is_explained(tmp_path):
    (tmp_path / "dl").mkdir()
    code = "import sktexture; sktexture.load_head_ct()"
    result = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0 or "named 'dl'" in result.stderr


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_each_bundled_file_is_read_or_refused():
    read, refused = {}, {}
    for path in BUNDLED.glob("*.dcm"):
        try:
            read[path.name] = read_image(path).pixels
        except ReadError as error:
            refused[path.name] = str(error)
    assert all(name in message for name, message in refused.items())
    colours = BUNDLED / "examples_rgb_color.dcm"
    assert_array_equal(read_image(colours).rgb, pydicom.dcmread(colours).pixel_array)
    assert read["examples_palette.dcm"].ndim == 2  # grey, under a blue banner
    encodings = [pixels for name, pixels in read.items() if name.startswith("MR_small")]
    assert len(encodings) >= 7
    for pixels in encodings:
        assert_array_equal(pixels, pydicom.dcmread(BUNDLED / "MR_small.dcm").pixel_array)


def test_public_samples_equal_highdicom(data):
    paths = [*data.glob("dicom_samples/[cd]*.dcm"), *data.glob("dicom_samples/ct_same_slice/*")]
    assert len(paths) == 8
    for path in paths:
        twin = path.with_name("uncompressed.dcm") if "same_slice" in str(path) else path
        expected = highdicom.imread(twin).get_frame(1)
        np.testing.assert_allclose(read_image(path).pixels, expected, rtol=1e-12)
    enhanced = data / "dicom_samples/enhanced_ct_2frames.dcm"
    stored = pydicom.dcmread(enhanced).pixel_array
    assert_array_equal(read_image(enhanced).pixels, stored[:, :, ::-1] - 1024.0)


def test_public_series_equals_simpleitk(data):
    folder = data / "dicom_samples/ct_series"
    expected = SimpleITK.ReadImage(SimpleITK.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder)))
    image = read_image(folder)
    assert_array_equal(image.pixels, SimpleITK.GetArrayFromImage(expected))
    assert image.geometry.origin == pytest.approx(expected.GetOrigin())


def test_the_ibsi_phantom_is_the_same_from_dicom_and_nifti(data):
    root = data / "ibsi/ct_phantom"
    images, masks = (
        ("dicom/image", "nifti/image/phantom.nii.gz"),
        ("dicom/mask", "nifti/mask/mask.nii.gz"),
    )
    first, *others = (read_image(root / image, root / mask) for image in images for mask in masks)
    for other in others:
        assert_array_equal(other.pixels, first.pixels)
        assert_array_equal(other.mask, first.mask)


def test_segmentations_equal_their_nrrd_and_highdicom(data):
    root = data / "dicom_samples/ct_with_seg"
    liver = read_image(root / "ct", root / "liver_seg.dcm").mask
    assert_array_equal(liver, read_image(root / "ct", root / "liver_seg.nrrd").mask)
    for mask in ("liver_seg.dcm", "liver_seg.nrrd"):
        assert_array_equal(read_image(root / "ct/02.dcm", root / mask).mask, liver[1])
    several = root / "overlapping_segments_seg.dcm"
    with pytest.raises(ReadError, match=r"5 labels: 1 \('GREEN'\)"):
        read_image(root / "ct", several)
    uids = [pydicom.dcmread(root / f"ct/0{k}.dcm").SOPInstanceUID for k in (3, 2, 1)]
    expected = highdicom.seg.segread(several).get_pixels_by_source_instance(
        uids, assert_missing_frames_are_empty=True, ignore_spatial_locations=True
    )
    for index, label in [(0, 1), (1, "orange"), (4, "DARK_BLUE")]:
        assert_array_equal(read_image(root / "ct", several, label).mask, expected[..., index])


def test_a_segmentation_may_leave_out_empty_slices(tmp_path):
    seg = pydicom.dcmread(BUNDLED / "liver_1frame.dcm")
    x, y, z = seg.PerFrameFunctionalGroupsSequence[0].PlanePositionSequence[0].ImagePositionPatient
    spacing = seg.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[0].PixelSpacing
    positions = [(x, y, round(z + step, 4)) for step in (-1, 0, 1)]
    series(tmp_path, np.zeros((3, 512, 512), np.uint16), positions, spacing=spacing)
    with pytest.raises(ReadError, match="another scan"):
        read_image(tmp_path, BUNDLED / "liver_1frame.dcm")
    same_frame = {"spacing": spacing, "FrameOfReferenceUID": seg.FrameOfReferenceUID}
    series(tmp_path, np.zeros((3, 512, 512), np.uint16), positions, **same_frame)
    mask = read_image(tmp_path, BUNDLED / "liver_1frame.dcm").mask
    assert_array_equal(mask, np.pad(seg.pixel_array[None], ((1, 1), (0, 0), (0, 0))))


def square(low, high, z):
    return [(low, low, z), (low, high, z), (high, high, z), (high, low, z)]


def test_structures_with_holes_by_name_or_number(tmp_path):
    folder = series(tmp_path / "ct", np.zeros((3, 9, 9), np.uint16), [0, 2, 4], spacing=(1, 1))
    structures = {
        "Ring": [square(0.5, 5.5, 2), square(2.5, 3.5, 2)],
        "Dot": [square(6.5, 7.5, 4)],
        "Between": [square(0.5, 5.5, 1)],
    }
    path = structure_set(tmp_path / "rs.dcm", structures)
    expected = np.zeros((3, 9, 9), bool)
    expected[1, 1:6, 1:6], expected[1, 3, 3] = True, False
    assert_array_equal(read_image(folder, path, "ring").mask, expected)
    assert_array_equal(read_image(folder / "1", path, 1).mask, expected[1])
    assert read_image(folder, path, [1, "Dot"]).mask.sum() == 25
    with pytest.raises(ReadError, match="between the image's slices"):
        read_image(folder, path, 3)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(ReadError, match="truncated"):
        read_image(folder, path, 1)
