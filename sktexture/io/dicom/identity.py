"""Telling that two DICOM files are of one patient, without keeping who that is."""

import hashlib
import re
from collections.abc import Sequence

import numpy as np

from sktexture.io.dicom.frames import raw_text

# isort: split
from pydicom import Dataset, config

# Matched against a value's letters and digits, in lower case. "Anon12" is somebody's pseudonym.
_PLACEHOLDER = re.compile(
    r"(anon(ym[a-z]*)?|unknown|none|null|na|no|id|name|patient|removed|redacted|deidentified"
    r"|dummy|test|default|first|last|john|jane|doe|x|0)*"
)
_NO_BIRTH_DATE = re.compile(r"0*|(0001|1800|1900|1901)0101|18581117|18991230|9+")


def patient_keys(dataset: Dataset) -> tuple[str, ...]:
    """Hash the patient's id with its issuer, the name with the birth date, and the study's UID."""
    number, issuer, name, born, study = (
        decoded(dataset, keyword).lower()
        for keyword in (
            "PatientID",
            "IssuerOfPatientID",
            "PatientName",
            "PatientBirthDate",
            "StudyInstanceUID",
        )
    )
    marks = {
        ("id", number, issuer): is_real(number),
        ("name", name.rstrip("^="), born): is_real(name) and not _NO_BIRTH_DATE.fullmatch(born),
        ("study", study): is_real(study),
    }
    return tuple(
        hashlib.blake2b("\n".join(mark).encode(), digest_size=12).hexdigest()
        for mark, counts in marks.items()
        if counts
    )


def decoded(dataset: Dataset, keyword: str) -> str:
    """Return an attribute's text, whatever the file's character set."""
    text = raw_text(dataset, keyword)
    if text.isascii() and "\x1b" not in text:
        return text
    with config.disable_value_validation():  # its warnings would quote the value
        return str(dataset.get(keyword)).strip()


def is_real(text: str) -> bool:
    """Whether an id or a name is somebody's, and not empty or a placeholder."""
    return not _PLACEHOLDER.fullmatch(re.sub(r"[\W_]", "", text.lower()))


def unless_identifying(value: str | Sequence[str] | None, dataset: Dataset) -> str:
    """Return free text, unless it holds a part of the patient's name, id or birth date."""
    text = " ".join(map(str, np.ravel(value or []))).strip()
    private = [dataset.get(k) for k in ("PatientID", "PatientBirthDate", "AccessionNumber")]
    private += re.split(r"[\W_]+", str(dataset.get("PatientName") or ""))
    words = [str(word) for word in private if word and len(str(word)) > 2]
    # A short name may be part of an ordinary word, as "Ann" is of "planning".
    forms = [
        rf"(?<![^\W\d_]){word}(?![^\W\d_])" if word.isalpha() and len(word) < 6 else re.escape(word)
        for word in words
    ]
    return "" if words and re.search("|".join(forms), text, re.IGNORECASE) else text
