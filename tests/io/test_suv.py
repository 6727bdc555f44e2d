import zipfile

import numpy as np
import pydicom
import pytest
from dicom_files import dicom, item, save, series
from numpy.testing import assert_allclose

from sktexture import load_study, read_image
from sktexture.cli import main
from sktexture.exceptions import SUVError, UnitError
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
        "AcquisitionTime": "100000",
        "PatientWeight": 80,
        "PatientSize": 2,
        "RadiopharmaceuticalInformationSequence": [item(**DRUG | (drug or {}))],
    } | changes


def frame_group(**sequences):
    return {"PerFrameFunctionalGroupsSequence": [item(**sequences)]}


def pet(path, **changes):
    return save(dicom(STORED, **header(**changes)), path)


VOXEL = {"PixelSpacing": [10, 10], "SliceThickness": 5}
FLUORINE = {"RadionuclideHalfLife": None, "RadionuclideCodeSequence": [item(CodeValue="C-111A1")]}
ONE_HOUR = {"AcquisitionTime": "1000", "ActualFrameDuration": 3600000}
IN_UTC = {"RadiopharmaceuticalStartDateTime": "20200302130000+0000"}
LONG_LIVED = {"RadionuclideHalfLife": 49 * 3600}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, 0.5),
        ({"DecayCorrection": "ADMIN"}, 0.25),
        ({"PatientWeight": 80000, "drug": {"RadionuclideTotalDose": 320}}, 0.5),
        (
            {
                "SeriesTime": "003000",
                "AcquisitionTime": "003000",
                "drug": {"RadiopharmaceuticalStartTime": "233000"},
            },
            0.5,
        ),
        ({"drug": {"RadiopharmaceuticalStartDateTime": "19990101080000+0100"}}, 1),
        ({"drug": LONG_LIVED | {"RadiopharmaceuticalStartDateTime": "20200229090000"}}, 0.5),
        ({"drug": FLUORINE | {"RadiopharmaceuticalStartTime": "081014"}}, 0.5),  # 109.77 minutes
        (
            {"SeriesType": "DYNAMIC", "drug": {"RadiopharmaceuticalStartTime": "100500"}},
            0.25 / 2 ** (5 / 60),
        ),
        (
            {
                "SeriesTime": "2359",
                "AcquisitionTime": "0004",
                "FrameReferenceTime": 3e5,
                "Manufacturer": "GE",
            }
            | {"drug": {"RadiopharmaceuticalStartTime": "2259"}},
            0.5,
        ),
        # A frame of one half-life holds 1 / (2 ln 2) of the activity at its start.
        (ONE_HOUR | {"DecayCorrection": "NONE"}, np.log(2)),
        (ONE_HOUR | {"DecayCorrection": "NONE", "FrameReferenceTime": "120000"}, np.log(2)),
        (ONE_HOUR | {"SeriesTime": "1800", "FrameReferenceTime": 3600000}, np.log(2) / 2),
        (
            {"DecayCorrection": None, "DecayCorrected": "NO"}
            | frame_group(FrameContentSequence=[item(FrameReferenceDateTime="20200302110000")]),
            1,
        ),
        (
            {
                "SeriesTime": "1800",
                "AcquisitionTime": "1005",
                "FrameReferenceTime": 3e5,
                "Manufacturer": "GE MEDICAL",
            },
            0.5,
        ),
        ({"SeriesTime": "0930", "FrameReferenceTime": 0, "Manufacturer": "GE"}, 0.5),
        ({"TimezoneOffsetFromUTC": "-0500", "drug": IN_UTC}, 1),
        ({"drug": IN_UTC}, 0.5),
        (
            {
                "TimezoneOffsetFromUTC": "+0900",
                "drug": {"RadiopharmaceuticalStartDateTime": "20200302000000+0000"},
            },
            0.5,
        ),
        ({"Units": "CPS", "CorrectedImage": ["ATTN", "DCAL"]} | VOXEL, 1),
        ({"Units": "CNTS", "DoseCalibrationFactor": 6, "ActualFrameDuration": 2000} | VOXEL, 3),
        ({"Units": "GML", "PatientWeight": None}, 1000),
        ({"Units": "GML", "SUVType": "LBM", "PatientSex": "M"}, 80000 / 68.8),
        ({"Units": "GML", "SUVType": "LBM", "PatientSex": "F"}, 80000 / 61.92),
        ({"Units": "GML", "SUVType": "LBMJAMES128", "PatientSex": "M"}, 80000 / 67.52),
        ({"Units": "GML", "SUVType": "LBMJAMES128", "PatientSex": "F"}, 80000 / 61.92),
        ({"Units": "GML", "SUVType": "LBMJANMA", "PatientSex": "F"}, 13.66e6 / 9270),
        ({"Units": "CM2ML", "PatientSize": 180}, 80000 / 19.964),  # of 1.9964 square metres
        ({"Units": "GML", "SUVType": "LBMJANMA", "PatientSex": "M"}, 11e6 / 9270),
        ({"Units": "GML", "SUVType": "IBW", "PatientSex": "O"}, 80000 / 94.03),
    ],
)
def test_values_worked_by_hand(changes, expected, tmp_path):
    image = read_image(pet(tmp_path / "a.dcm", **changes))
    assert image.unit == "SUV"
    assert_allclose(image.pixels, expected, rtol=1e-4)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"PatientWeight": 0}, "PatientWeight"),
        ({"Units": "PROPCPS"}, "Units"),
        ({"Units": "CNTS"}, "DoseCalibrationFactor"),
        ({"CorrectedImage": ["DECY"]}, "attenuation"),
        ({"CorrectedImage": None, "AttenuationCorrected": "NO"}, "attenuation"),
        ({"DecayCorrection": None}, "DecayCorrection"),
        ({"SeriesTime": "180000"}, "FrameReferenceTime"),
        ({"drug": {"RadionuclideTotalDose": 320000}}, "implausible"),
        ({"drug": {"RadiopharmaceuticalStartTime": "110000"}}, "after the scan"),
        ({"drug": LONG_LIVED}, "date"),
        ({"drug": {"RadiopharmaceuticalStartTime": "100500"}}, "after the scan"),
        ({"drug": FLUORINE | {"RadiopharmaceuticalStartTime": "180000"}}, "after the scan"),
        ({"drug": {"RadiopharmaceuticalStartTime": "000000"}}, "blanked"),
        ({"SeriesTime": "093000"}, "first acquisition"),
        ({"Units": "CM2ML", "SUVType": "", "CorrectedImage": ["DECY"]}, "attenuation"),
    ],
)
def test_a_header_that_gives_no_suv_is_refused_or_kept(changes, cause, tmp_path):
    path = pet(tmp_path / "a.dcm", **changes)
    with pytest.raises(SUVError, match=f"{cause}.*suv=False") as caught:
        read_image(path)
    assert not any(word in caught.value.reason for word in ("2020", "0000", "SECRET"))
    kept = read_image(path, suv=False)
    assert (kept.pixels.mean(), kept.unit) == (
        1000,
        changes.get("Units", "BQML").replace("CM2ML", "CM2ML BSA"),
    )


@pytest.mark.parametrize(
    ("units", "creator", "tag", "value", "expected"),
    [
        ("CNTS", "Philips PET Private Group", 0x70531000, "0.002", 2),
        ("CNTS", "Philips PET Private Group", 0x70531009, "3", 1.5),
        ("BQML", "GEMS_PETD_01", 0x0009100D, "20200302110000", 1),
        ("BQML", "SIEMENS MED PT", 0x00711022, "20200302110000", 1),
        ("BQML", "ANOTHER MAKER", 0x0009100D, "20200302110000", 0.5),
    ],
)
def test_makers_private_tags(units, creator, tag, value, expected, tmp_path):
    dataset = dicom(STORED, **header(Units=units))
    dataset.private_block(tag >> 16, creator, create=True).add_new(tag % 256, "LO", value)
    assert_allclose(read_image(save(dataset, tmp_path / "a.dcm")).pixels, expected)


def two_slices(folder, first, second):
    for z, changes in enumerate([first, second]):
        series(folder, STORED[None], [z], prefix=z, **header(**changes))
    return folder


def test_each_slice_is_converted_from_its_own_unit(tmp_path):
    folder = two_slices(tmp_path, {}, {"Units": "GML"})
    assert_allclose(read_image(folder).pixels[:, 0, 0], [0.5, 1000])
    with pytest.raises(SUVError, match="different units"):
        read_image(folder, suv=False)


def test_a_series_time_after_the_first_bed_position_is_not_the_start(tmp_path):
    first = {"Manufacturer": "GE", "AcquisitionTime": "0930", "FrameReferenceTime": 0}
    second = first | {"AcquisitionTime": "1005", "FrameReferenceTime": 35 * 60_000}
    assert_allclose(read_image(two_slices(tmp_path, first, second)).pixels, 0.25 * 2**0.5)


@pytest.mark.parametrize(("code", "expected"), [("Bq/ml", 4), ("g/ml{SUVbw}", 4000)])
def test_enhanced_pet_takes_its_unit_from_the_mapping(code, expected, tmp_path):
    unit = [item(CodeValue=code)]
    mapping = item(RealWorldValueSlope=4.0, MeasurementUnitsCodeSequence=unit)
    path = pet(
        tmp_path / "a.dcm",
        Units=None,
        DecayCorrection=None,
        DecayCorrected="YES",
        DecayCorrectionDateTime="20200302110000",
        SharedFunctionalGroupsSequence=[item(RealWorldValueMappingSequence=[mapping])],
    )
    assert_allclose(read_image(path).pixels, expected)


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


def test_philips_activity_factor_goes_before_its_suv_factor(tmp_path):
    dataset = dicom(STORED, **header(Units="CNTS"))
    block = dataset.private_block(0x7053, "Philips PET Private Group", create=True)
    block.add_new(0x00, "DS", "0.002")
    block.add_new(0x09, "DS", "3")
    assert_allclose(read_image(save(dataset, tmp_path / "a.dcm")).pixels, 1.5)


def test_a_legacy_converted_file_keeps_its_dose_in_a_group(tmp_path):
    moved = header()
    kept = {key: moved.pop(key) for key in ("SOPClassUID", "Modality", "PatientWeight")}
    shared = item(UnassignedSharedConvertedAttributesSequence=[item(**moved)])
    dataset = dicom(STORED, SharedFunctionalGroupsSequence=[shared], **kept)
    assert_allclose(read_image(save(dataset, tmp_path / "a.dcm")).pixels, 0.5)
