import pickle

import numpy as np
import pytest
from dicom_files import dicom, save, series

from sktexture import IntensityWindower, read_image
from sktexture.base.survey import summarise

NOBODY = {"PatientID": "", "PatientName": "", "StudyInstanceUID": ""}
NAMED = {"PatientName": "Roe^Ann", "PatientBirthDate": "19570302"}


@pytest.fixture
def keys(tmp_path):
    def keys(header):
        path = save(dicom(np.eye(4, dtype="u2"), **NOBODY | header), tmp_path / "a.dcm")
        return set(read_image(path).patient_keys)

    return keys


@pytest.mark.parametrize(
    ("one", "other", "is_shared"),
    [
        ({"PatientID": "Anon12"}, {"PatientID": "ANON12"} | NAMED, True),
        ({"PatientID": "7"}, {"PatientID": "8"}, False),
        (
            {"PatientID": "7", "IssuerOfPatientID": "A"},
            {"PatientID": "7", "IssuerOfPatientID": "B"},
            False,
        ),
        (NAMED | {"PatientID": "7"}, NAMED | {"PatientID": "8"}, True),
        (NAMED, NAMED | {"PatientBirthDate": "19600101"}, False),
        ({"StudyInstanceUID": "1.2.5"}, {"StudyInstanceUID": "1.2.5", "PatientID": "8"}, True),
    ],
)
def test_headers_of_one_patient_share_a_key(keys, one, other, is_shared):
    assert bool(keys(one) & keys(other)) == is_shared


@pytest.mark.parametrize(
    "header",
    [
        {"PatientID": "Anonymous"},
        {"PatientID": "000000"},
        {"PatientName": "Roe^Ann"},
        NAMED | {"PatientName": "Anonymized^^"},
        NAMED | {"PatientBirthDate": "19000101"},
    ],
)
def test_a_placeholder_is_nobody(keys, header):
    assert keys(header) == set()


def test_keys_travel_but_are_not_shown(tmp_path):
    image = read_image(series(tmp_path / "s", np.ones((2, 4, 4), "u2"), [0, 1]))
    windowed = IntensityWindower(0, 5).fit_transform([image])[0, 0]
    later = pickle.loads(pickle.dumps(windowed.take_slice(0)))
    assert len(image.patient_keys) == 2
    assert summarise(later).patient_keys == image.patient_keys
    assert image.patient_keys[0] not in repr(image)
    assert "secret" not in str(image.patient_keys).lower()
