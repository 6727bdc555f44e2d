import shutil
import subprocess

import numpy as np
import pydicom
import pytest
from dicom_files import dicom, item, save, series
from numpy.testing import assert_allclose, assert_array_equal
from pydicom import uid

from sktexture import LPGPCADenoiser, read_image, write_image

STORED = np.random.default_rng(0).integers(100, 4000, (3, 16, 16)).astype(np.uint16)
PLACE = {
    "ImagePositionPatient": [0, 0, 0],
    "ImageOrientationPatient": [1, 0, 0, 0, 1, 0],
    "PixelSpacing": [2, 2],
    "FrameOfReferenceUID": "1.2.5",
}
PET = PLACE | {
    "SOPClassUID": uid.PositronEmissionTomographyImageStorage,
    "Modality": "PT",
    "Units": "BQML",
    "RescaleSlope": 3.3,
    "RescaleIntercept": 0,
    "PatientWeight": 70,
    "CorrectedImage": ["DECY", "ATTN"],
    "DecayCorrection": "ADMIN",
    "RadiopharmaceuticalInformationSequence": [item(RadionuclideTotalDose=3e8)],
}
DX = {
    "SOPClassUID": uid.DigitalXRayImageStorageForPresentation,
    "Modality": "DX",
    "ImageType": ["ORIGINAL", "PRIMARY", ""],
    "PresentationIntentType": "FOR PRESENTATION",
    "PixelIntensityRelationship": "LOG",
    "PixelIntensityRelationshipSign": 1,
    "PhotometricInterpretation": "MONOCHROME1",
    "PresentationLUTShape": "INVERSE",
    "ImagerPixelSpacing": [0.2, 0.2],
    "PixelSpacing": [0.1, 0.1],
    "PixelSpacingCalibrationType": "GEOMETRY",
    "PixelSpacingCalibrationDescription": "From the distances",
    "WindowCenter": 1000,
    "WindowWidth": 500,
    "AcquisitionContextSequence": [],
    "BurnedInAnnotation": "NO",
    "LossyImageCompression": "00",
    "ImageLaterality": "L",
}
HEADERS = {
    "CT": PLACE | {"RescaleSlope": 1, "RescaleIntercept": -1024},
    "MR": PLACE | {"SOPClassUID": uid.MRImageStorage, "Modality": "MR"},
    "PET": PET,
    "DX": DX,
    "MG": DX
    | {
        "SOPClassUID": uid.DigitalMammographyXRayImageStorageForPresentation,
        "Modality": "MG",
        "OrganExposed": "BREAST",
    },
}
needs_validator = pytest.mark.skipif(not shutil.which("dciodvfy"), reason="needs dicom3tools")


def rewritten(folder, header, shift=0):
    image = read_image(save(dicom(STORED[0], 12, **header), folder / "in.dcm"))
    write_image(image.replace(pixels=image.pixels + shift), folder / "out.dcm")
    return pydicom.dcmread(folder / "out.dcm")


def errors(path):
    said = subprocess.run(["dciodvfy", path], capture_output=True, text=True, errors="replace")
    return {line for line in said.stderr.splitlines() if line.startswith("Error")}


@needs_validator
@pytest.mark.parametrize("shift", [0, 0.25])
@pytest.mark.parametrize("kind", HEADERS)
def test_the_validator_finds_no_new_error(kind, shift, tmp_path):
    rewritten(tmp_path, HEADERS[kind], shift)
    assert not errors(tmp_path / "out.dcm") - errors(tmp_path / "in.dcm")


@needs_validator
@pytest.mark.parametrize("shift", [0, 0.25])
def test_the_validator_finds_no_new_error_in_real_files(shift, data, tmp_path):
    samples = data / "dicom_samples"
    paths = [*samples.glob("[cde]*.dcm"), next((samples / "ct_series").iterdir())]
    for path in paths:
        image, target = read_image(path), tmp_path / path.stem
        file = target / "00001.dcm"
        if image.spacing is None:
            target = file
        write_image(image.replace(pixels=image.pixels + shift), target)
        assert not errors(file) - errors(path), path.name


@pytest.mark.parametrize("suv", [True, False])
@pytest.mark.parametrize("name", ["out", "out.dcm"])
def test_written_pet_reads_back_as_the_same_suv(suv, name, tmp_path):
    header = {key: value for key, value in PET.items() if key not in PLACE}
    folder = series(tmp_path / "in", STORED, range(3), **header)
    write_image(read_image(folder, suv=suv), tmp_path / name)
    assert_allclose(read_image(tmp_path / name).pixels, STORED * 3.3 * 7e4 / 3e8, atol=1e-4)


def test_pet_has_no_intercept_even_below_zero(tmp_path):
    written = rewritten(tmp_path, PET, -1)
    assert written.RescaleIntercept == 0
    expected = read_image(tmp_path / "in.dcm").pixels - 1
    assert_allclose(written.pixel_array * written.RescaleSlope, expected, atol=1e-4)


def test_an_inverted_radiograph_keeps_its_class_spacings_and_look(tmp_path):
    written = rewritten(tmp_path, DX)
    assert written.SOPClassUID == DX["SOPClassUID"]
    assert (written.ImagerPixelSpacing, written.PixelSpacing) == ([0.2, 0.2], [0.1, 0.1])
    assert written.PixelIntensityRelationshipSign == -1
    before, after = (
        pydicom.pixels.apply_windowing(dataset.pixel_array, dataset)
        for dataset in (pydicom.dcmread(tmp_path / "in.dcm"), written)
    )
    assert_allclose(after / 65535, 1 - before / 4095, atol=1e-9)


def test_fractions_move_a_radiograph_to_a_class_that_holds_them(tmp_path):
    assert rewritten(tmp_path, DX, 0.25).SOPClassUID == uid.ComputedRadiographyImageStorage
    assert_array_equal(read_image(tmp_path / "out.dcm").pixels, 4095.25 - STORED[0])


def test_private_tags_go_at_every_depth(tmp_path):
    code = item(CodeValue="1")
    code.private_block(0x0099, "MAKER", create=True).add_new(1, "LO", "HIDDEN")
    written = rewritten(tmp_path, {"ProcedureCodeSequence": [item(EquivalentCodeSequence=[code])]})
    assert written.ProcedureCodeSequence[0].EquivalentCodeSequence[0].CodeValue == "1"
    assert b"HIDDEN" not in (tmp_path / "out.dcm").read_bytes()


def test_slices_keep_their_numbers_and_say_what_was_done(tmp_path):
    image = read_image(series(tmp_path / "in", STORED, [8, 4, 0]))
    denoiser = LPGPCADenoiser(17, fast=True, across_slices=False)
    write_image(denoiser.fit_transform([image])[0, 0], tmp_path / "out")
    written = [pydicom.dcmread(path) for path in (tmp_path / "out").iterdir()]
    assert {d.ImagePositionPatient[2]: d.InstanceNumber for d in written} == {8: 0, 4: 1, 0: 2}
    assert "sigma=17" in written[0].DerivationDescription
