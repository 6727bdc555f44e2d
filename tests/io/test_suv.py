import zipfile

import numpy as np
import pydicom
import pytest
from dicom_files import dicom, item, save, series
from numpy.testing import assert_allclose

from sktexture import load_study, read_image
from sktexture.cli import main
from sktexture.exceptions import SizeLimitError, SUVError, UnitError
from sktexture.preprocessing.settler import ImageSettler

STORED = np.full((4, 4), 1000, np.uint16)
DRUG = {
    "RadionuclideTotalDose": 3.2e8,
    "RadionuclideHalfLife": 3600,
    "RadiopharmaceuticalStartTime": "090000",
}


def header(drug=None, **changes):
    """80 kg and 320 MBq make 4000 Bq/ml an SUV of 1, and an hour later 2000 Bq/ml."""
    return {
        "SOPClassUID": pydicom.uid.PositronEmissionTomographyImageStorage,
        "Modality": "PT",
        "Units": "BQML",
        "DecayCorrection": "START",
        "CorrectedImage": ["DECY", "ATTN"],
        "SeriesDate": "20200302",
        "SeriesTime": "100000",
        "AcquisitionTime": "100500",
        "PatientWeight": 80,
        "PatientSize": 2,
        "RadiopharmaceuticalInformationSequence": [item(**DRUG | (drug or {}))],
    } | changes


def frame_group(**sequences):
    return {"PerFrameFunctionalGroupsSequence": [item(**sequences)]}


def pet(path, **changes):
    return save(dicom(STORED, **header(**changes)), path)


VOXEL = {"PixelSpacing": [10, 10], "SliceThickness": 5}
LONG_LIVED = {"RadionuclideHalfLife": 49 * 3600}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, 0.5),
        ({"DecayCorrection": "ADMIN"}, 0.25),
        ({"PatientWeight": 80000, "drug": {"RadionuclideTotalDose": 320}}, 0.5),
        ({"SeriesTime": "003000", "drug": {"RadiopharmaceuticalStartTime": "233000"}}, 0.5),
        ({"drug": {"RadiopharmaceuticalStartDateTime": "19990101080000+0100"}}, 1),
        ({"drug": LONG_LIVED | {"RadiopharmaceuticalStartDateTime": "20200229090000"}}, 0.5),
        # A frame of one half-life holds 1 / (2 ln 2) of the activity at its start.
        (
            {"DecayCorrection": "NONE", "AcquisitionTime": "1000", "ActualFrameDuration": 3600000},
            np.log(2),
        ),
        # These are milliseconds, and not a time of day.
        (
            {"DecayCorrection": "NONE", "AcquisitionTime": "1000", "ActualFrameDuration": 3600000}
            | {"FrameReferenceTime": "120000"},
            np.log(2),
        ),
        (
            {"DecayCorrection": "NONE"}
            | frame_group(FrameContentSequence=[item(FrameReferenceDateTime="20200302110000")]),
            1,
        ),
        ({"SeriesTime": "1800", "FrameReferenceTime": 3e5, "Manufacturer": "GE MEDICAL"}, 0.5),
        ({"Units": "CPS", "CorrectedImage": ["ATTN", "DCAL"]} | VOXEL, 1),
        ({"Units": "CNTS", "DoseCalibrationFactor": 6, "ActualFrameDuration": 2000} | VOXEL, 3),
        ({"Units": "GML", "PatientWeight": None}, 1000),
        ({"Units": "GML", "SUVType": "LBM", "PatientSex": "M"}, 80000 / 68.8),
        ({"Units": "GML", "SUVType": "LBMJAMES128", "PatientSex": "F"}, 80000 / 61.92),
        ({"Units": "GML", "SUVType": "LBMJANMA", "PatientSex": "M"}, 11e6 / 9270),
        ({"Units": "GML", "SUVType": "IBW", "PatientSex": "O"}, 80000 / 94.03),
    ],
)
def test_values_worked_by_hand(changes, expected, tmp_path):
    image = read_image(pet(tmp_path / "a.dcm", **changes))
    assert image.unit == "SUV"
    assert_allclose(image.pixels, expected)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"PatientWeight": 0}, "PatientWeight"),
        ({"Units": "PROPCPS"}, "Units"),
        ({"Units": "CNTS"}, "DoseCalibrationFactor"),
        ({"CorrectedImage": ["DECY"]}, "attenuation"),
        ({"DecayCorrection": None}, "DecayCorrection"),
        ({"SeriesTime": "180000"}, "FrameReferenceTime"),
        ({"drug": {"RadionuclideTotalDose": 320000}}, "implausible"),
        ({"drug": {"RadiopharmaceuticalStartTime": "110000"}}, "after the scan"),
        ({"drug": LONG_LIVED}, "date"),
    ],
)
def test_a_header_that_gives_no_suv_is_refused_or_kept(changes, cause, tmp_path):
    path = pet(tmp_path / "a.dcm", **changes)
    with pytest.raises(SUVError, match=f"{cause}.*suv=False") as caught:
        read_image(path)
    assert not any(word in caught.value.reason for word in ("2020", "0000", "SECRET"))
    kept = read_image(path, suv=False)
    assert (kept.pixels.mean(), kept.unit) == (1000, changes.get("Units", "BQML"))


def test_enhanced_pet_takes_its_unit_from_the_mapping(tmp_path):
    unit = [item(CodeValue="Bq/ml")]
    mapping = item(RealWorldValueSlope=4.0, MeasurementUnitsCodeSequence=unit)
    path = pet(
        tmp_path / "a.dcm",
        Units=None,
        DecayCorrection=None,
        DecayCorrected="YES",
        DecayCorrectionDateTime="20200302110000",
        SharedFunctionalGroupsSequence=[item(RealWorldValueMappingSequence=[mapping])],
    )
    assert_allclose(read_image(path).pixels, 4)


def test_ibsi_reference_objects(data, tmp_path):
    archives = sorted((data / "ibsi_suv").glob("*.zip"))
    assert archives
    for archive in archives:
        with zipfile.ZipFile(archive) as file:
            file.extractall(tmp_path)
        folder = tmp_path / archive.stem
        image = read_image(folder / "PT", folder / "mask/DRO_mask.nii.gz")
        # The object in SUV by body surface is stored in steps of 0.038 SUV.
        tolerance = 0.038 if archive.stem == "DRO_2_3" else 0.005
        found = np.quantile(image.pixels[image.roi], [0, 0.5, 1])
        assert_allclose(found, [0.2, 1, 4], atol=tolerance, err_msg=archive.stem)


def test_a_cohort_does_not_mix_units(tmp_path):
    folder = series(tmp_path, np.stack([STORED] * 2), [0, 1], **header(RescaleSlope=9))
    images = [read_image(folder)] * 5 + [read_image(folder, suv=False)]
    with pytest.raises(UnitError, match="BQML"):
        ImageSettler().fit_transform(images)


def test_a_study_keeps_the_stored_unit_on_request(tmp_path):
    pet(tmp_path / "a.dcm")
    (tmp_path / "cases.csv").write_text("path\na.dcm\n")
    units = [load_study(tmp_path / "cases.csv", suv=suv).images[0].unit for suv in (True, False)]
    assert units == ["SUV", "BQML"]


def test_a_table_of_features_names_mixed_units(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 900, (24, 24), np.uint16)
    for unit in ("BQML", "GML"):
        save(dicom(pixels, **header(Units=unit)), tmp_path / f"{unit}.dcm")
    (tmp_path / "cases.csv").write_text("path\nBQML.dcm\nGML.dcm\n")
    for name, options in [("suv.csv", []), ("stored.csv", ["--stored-unit"])]:
        words = ["extract", tmp_path / "cases.csv", "-o", tmp_path / name, "--recipe", "db4"]
        main([*map(str, words), *options])
        assert ("In BQML" in (tmp_path / name).read_text()) == bool(options)


def region(size, kind=1):
    units = {"PhysicalUnitsXDirection": 3, "PhysicalUnitsYDirection": 3}
    return item(RegionSpatialFormat=kind, PhysicalDeltaX=size, PhysicalDeltaY=2 * size, **units)


@pytest.mark.parametrize(
    ("regions", "spacing"),
    [([region(0.5, 3), region(0.01)], (0.2, 0.1)), ([region(0.01), region(0.02)], None)],
)
def test_ultrasound_has_the_spacing_that_its_tissue_regions_share(regions, spacing, tmp_path):
    scan = dicom(STORED, Modality="US", SequenceOfUltrasoundRegions=regions)
    assert read_image(save(scan, tmp_path / "a.dcm")).spacing == spacing


@pytest.mark.parametrize(("slope", "expected"), [(None, 503), (1, 503), (2, 2000)])
def test_a_value_mapping_counts_where_it_is_the_only_scale(slope, expected, tmp_path):
    mapping = item(RealWorldValueSlope=0.5, RealWorldValueIntercept=3.0)
    scan = dicom(STORED, Modality="MR", RescaleSlope=slope, RealWorldValueMappingSequence=[mapping])
    assert read_image(save(scan, tmp_path / "a.dcm")).pixels.mean() == expected


def test_too_many_frames_are_refused(tmp_path):
    with pytest.raises(SizeLimitError, match="frames"):
        read_image(save(dicom(STORED, NumberOfFrames=10**7), tmp_path / "a.dcm"))


@pytest.mark.parametrize("stated", ["YES", "NO", None])
def test_burned_in_text_is_recorded(stated, tmp_path):
    image = read_image(save(dicom(STORED, BurnedInAnnotation=stated), tmp_path / "a.dcm"))
    assert image.crop((slice(2), slice(2))).burned_in_text == (stated == "YES")
