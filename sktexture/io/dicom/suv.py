"""PET values as standardised uptake values (SUV) by body weight.

The rules are those of DICOM PS3.3 C.8.9, and of the manual for SUV computation by Vacha,
Hofheinz, Braune, Loeck and Zwanenburg. No message quotes a header's value.
"""

import math
from collections.abc import Sequence

import numpy as np

from sktexture.exceptions import SUVError
from sktexture.image import Array
from sktexture.io.dicom import frames as dicom
from sktexture.io.dicom.decay import earliest_acquisition, positive, remaining_share

# isort: split
from pydicom import Dataset

SUV = "SUV"
_PHILIPS_TO_SUV, _PHILIPS_TO_BECQUERELS = 0x70531000, 0x70531009
# Past these bounds a number was entered in another unit than DICOM's.
_MOST_KILOGRAMS, _MOST_METRES, _MOST_MEGABECQUERELS = 1000, 3, 10_000
_BECQUERELS_PER_GRAM = (10, 1e7)
# Enhanced PET has no Units, and names its unit by a UCUM code instead.
_UNIT_OF_CODE = {
    "BQ/ML": ("BQML", ""),
    "G/ML{SUVBW}": ("GML", "BW"),
    "G/ML{SUVLBM}": ("GML", "LBM"),
    "G/ML{SUVLBM(JAMES128)}": ("GML", "LBMJAMES128"),
    "G/ML{SUVLBM(JANMA)}": ("GML", "LBMJANMA"),
    "G/ML{SUVIBW}": ("GML", "IBW"),
    "CM2/ML{SUVBSA}": ("CM2ML", "BSA"),
}


def pet_factors(
    frames: Sequence[tuple[Dataset, int]], suv: bool
) -> tuple[Array | None, str | None]:
    """Return the factor to SUV of each (file, frame) pair, if that is wanted, and the unit."""
    frames = [(_as_before_conversion(*frame), frame[1]) for frame in frames]
    if not suv:
        units = {stored_unit(*frame) for frame in frames}
        if len(units) > 1:
            raise SUVError("its slices are stored in different units. Read it as SUV.")
        unit, kind = units.pop()
        return None, SUV if (unit, kind) == ("GML", "BW") else f"{unit} {kind}".strip() or None
    earliest = earliest_acquisition([dataset for dataset, _ in frames])
    try:
        factors = np.array([_factor(*frame, earliest) for frame in frames])
    except SUVError as error:
        raise SUVError(
            f"this PET image cannot be given in SUV: {error} Correct the header, or keep the "
            "stored unit with suv=False (--stored-unit)."
        ) from None
    return factors, SUV


def _as_before_conversion(dataset: Dataset, frame: int) -> Dataset:
    """Bring back the attributes that a legacy converted file keeps in its groups."""
    groups = (
        "UnassignedSharedConvertedAttributesSequence",
        "UnassignedPerFrameConvertedAttributesSequence",
    )
    items = [
        item for name in groups if (item := dicom.frame_item(dataset, frame, name)) is not dataset
    ]
    if not items:
        return dataset
    merged = Dataset()
    for item in (dataset, *items):
        for element in item.elements():
            if element.tag not in dicom.PIXEL_TAGS:
                merged[element.tag] = item[element.tag]
    return merged


def stored_unit(dataset: Dataset, frame: int) -> tuple[str, str]:
    """Return a frame's Units and, if it is normalised, its SUVType."""
    unit = dicom.text(dataset, "Units")
    if not unit and (mapping := dicom.value_mapping(dataset, frame)):
        code = (mapping.get("MeasurementUnitsCodeSequence") or [Dataset()])[0]
        name = dicom.text(code, "CodeValue") or dicom.text(code, "LongCodeValue")
        return _UNIT_OF_CODE.get(name, ("", ""))
    usual = {"GML": "BW", "CM2ML": "BSA"}.get(unit)
    return unit, (dicom.text(dataset, "SUVType") or usual) if usual else ""


def _factor(dataset: Dataset, frame: int, earliest: float | None) -> float:
    unit, kind = stored_unit(dataset, frame)
    corrections = dicom.text(dataset, "CorrectedImage")
    if (corrections and "ATTN" not in corrections) or dataset.get("AttenuationCorrected") == "NO":
        raise SUVError("it is not corrected for attenuation (CorrectedImage).")
    if kind:
        return 1.0 if kind == "BW" else _kilograms(dataset) / _body_size(dataset, kind)
    # The SUV factor may rest on a weight or dose that was corrected since.
    if (
        unit == "CNTS"
        and not positive(dataset, _PHILIPS_TO_BECQUERELS)
        and (factor := positive(dataset, _PHILIPS_TO_SUV))
    ):
        return factor
    to_becquerels = _to_becquerels(dataset, unit)
    grams = 1000 * _kilograms(dataset)
    drug = (dataset.get("RadiopharmaceuticalInformationSequence") or [Dataset()])[0]
    dose = _needed(drug, "RadionuclideTotalDose")
    if dose < _MOST_MEGABECQUERELS:
        dose *= 1e6
    if not _BECQUERELS_PER_GRAM[0] <= dose / grams <= _BECQUERELS_PER_GRAM[1]:
        raise SUVError("its RadionuclideTotalDose is implausible for its PatientWeight.")
    return to_becquerels * grams / (dose * remaining_share(dataset, frame, drug, earliest))


def _to_becquerels(dataset: Dataset, unit: str) -> float:
    """Return the factor from a unit to Bq/ml."""
    if unit == "BQML":
        return 1.0
    if unit not in ("CNTS", "CPS"):
        raise SUVError("its Units are missing, or none of BQML, GML, CM2ML, CNTS and CPS.")
    if unit == "CNTS" and (factor := positive(dataset, _PHILIPS_TO_BECQUERELS)):
        return factor
    is_calibrated = "DCAL" in dicom.text(dataset, "CorrectedImage")
    calibration = 1.0 if is_calibrated else positive(dataset, "DoseCalibrationFactor")
    if calibration is None:
        raise SUVError("it holds counts, with no DoseCalibrationFactor or Philips scale factor.")
    spacing, _ = dicom.pixel_spacing(dataset, 0)
    if spacing is None:
        raise SUVError("it has no PixelSpacing.")
    millilitres = math.prod(spacing) * _needed(dataset, "SliceThickness") / 1000
    seconds = _needed(dataset, "ActualFrameDuration") / 1000 if unit == "CNTS" else 1
    return calibration / (millilitres * seconds)


def _body_size(dataset: Dataset, kind: str) -> float:
    """Return what stood in the place of the weight in kg, in an SUV of another kind."""
    weight, height = _kilograms(dataset), _needed(dataset, "PatientSize")
    if height < _MOST_METRES:
        height *= 100
    if kind == "BSA":
        square_metres = 0.007184 * height**0.725 * weight**0.425
        return square_metres * 10  # in thousands of cm2, as a kg is a thousand g
    squared, mass_index = (weight / height) ** 2, weight / (height / 100) ** 2
    by_sex = {
        "LBM": (1.10 * weight - 120 * squared, 1.07 * weight - 148 * squared),
        "LBMJAMES128": (1.10 * weight - 128 * squared, 1.07 * weight - 148 * squared),
        "LBMJANMA": (
            9270 * weight / (6680 + 216 * mass_index),
            9270 * weight / (8780 + 244 * mass_index),
        ),
        "IBW": (48 + 1.06 * (height - 152), 45.5 + 0.91 * (height - 152)),
    }
    if kind not in by_sex:
        raise SUVError(f"its SUVType is none of BW, BSA, {', '.join(by_sex)}.")
    male, female = by_sex[kind]
    size = {"M": male, "F": female, "O": (male + female) / 2}.get(dicom.text(dataset, "PatientSex"))
    if size is None:
        raise SUVError("it has no PatientSex, which its SUVType depends on.")
    if size <= 0:
        raise SUVError("its PatientSize and PatientWeight give no positive body mass.")
    return size


def _kilograms(dataset: Dataset) -> float:
    weight = _needed(dataset, "PatientWeight")
    return weight / 1000 if weight >= _MOST_KILOGRAMS else weight


def _needed(item: Dataset, keyword: str) -> float:
    value = positive(item, keyword)
    if value is None:
        raise SUVError(f"its {keyword} is missing, or not a positive number.")
    return value
