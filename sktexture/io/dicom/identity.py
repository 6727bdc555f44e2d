"""Telling that two DICOM files are of one patient, without keeping who that is."""

import hashlib
import re

from pydicom import Dataset

# Matched against a value's letters and digits, in lower case. "Anon12" is somebody's pseudonym.
_PLACEHOLDER = re.compile(
    r"(anon(ym[a-z]*)?|unknown|none|null|na|no|id|name|patient|removed|redacted|deidentified"
    r"|dummy|test|default|first|last|john|jane|doe|x|0)*"
)
_NO_BIRTH_DATE = re.compile(r"0*|(0001|1800|1900|1901)0101|18581117|18991230|9+")


def patient_keys(dataset: Dataset) -> tuple[str, ...]:
    """Hash the patient's id with its issuer, the name with the birth date, and the study's UID."""
    number, issuer, name, born, study = (
        _text(dataset, keyword)
        for keyword in (
            "PatientID",
            "IssuerOfPatientID",
            "PatientName",
            "PatientBirthDate",
            "StudyInstanceUID",
        )
    )
    marks = {
        ("id", number, issuer): _is_real(number),
        ("name", name.rstrip("^="), born): _is_real(name) and not _NO_BIRTH_DATE.fullmatch(born),
        ("study", study): _is_real(study),
    }
    return tuple(
        hashlib.blake2b("\n".join(mark).encode(), digest_size=12).hexdigest()
        for mark, is_real in marks.items()
        if is_real
    )


def _text(dataset: Dataset, keyword: str) -> str:
    # Left unparsed: that is quicker, and pydicom would quote a malformed value in a warning.
    value = getattr(dataset.get_item(keyword), "value", None) or ""
    return (
        (value.decode("latin-1") if isinstance(value, bytes) else str(value)).strip(" \0").lower()
    )


def _is_real(text: str) -> bool:
    return not _PLACEHOLDER.fullmatch(re.sub(r"[\W_]", "", text))
