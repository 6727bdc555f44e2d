"""The header of a derived image: what it keeps of its source, and what its class requires."""

import copy

import numpy as np

from sktexture.image import Array, Image
from sktexture.io.dicom import frames as dicom
from sktexture.io.dicom.decay import stated_reference
from sktexture.io.dicom.planes import Frame
from sktexture.io.dicom.references import below, is_ours
from sktexture.io.dicom.suv import SUV

# isort: split
from pydicom import Dataset, uid, valuerep

PET = uid.PositronEmissionTomographyImageStorage
VOLUME = uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage
COLOUR_VOLUME = uid.MultiFrameTrueColorSecondaryCaptureImageStorage
_CR = uid.ComputedRadiographyImageStorage
# These allow no rescale (PS3.3 C.8.11.3), so they hold only whole numbers from 0 to 65535.
UNSCALED = {
    uid.DigitalXRayImageStorageForPresentation,
    uid.DigitalXRayImageStorageForProcessing,
    uid.DigitalMammographyXRayImageStorageForPresentation,
    uid.DigitalMammographyXRayImageStorageForProcessing,
    uid.DigitalIntraOralXRayImageStorageForPresentation,
    uid.DigitalIntraOralXRayImageStorageForProcessing,
}
_CLASS_OF = {"CT": uid.CTImageStorage, "MR": uid.MRImageStorage, "CR": _CR, "DX": _CR, "MG": _CR}

# Groups that describe the patient, study, equipment and acquisition, and not the old pixels.
_KEPT_GROUPS = (0x0008, 0x0010, 0x0012, 0x0018, 0x0020, 0x0032, 0x0054)
_STILL_TRUE = (
    "AcquisitionContextSequence",
    "BreastImplantPresent",
    "BurnedInAnnotation",
    "CorrectedImage",
    "LongitudinalTemporalInformationModified",
    "LossyImageCompression",
    "LossyImageCompressionMethod",
    "LossyImageCompressionRatio",
    "OrganExposed",
    "PartialView",
    "PixelIntensityRelationship",
    "PixelIntensityRelationshipSign",
    "PixelSpacingCalibrationDescription",
    "PixelSpacingCalibrationType",
    "QualityControlImage",
    "RecognizableVisualFeatures",
)
_OUTDATED = (
    "DimensionIndexSequence",
    "DimensionOrganizationSequence",
    "DimensionOrganizationType",
    "FrameTime",
    "FrameTimeVector",
    "ImageOrientationPatient",
    "ImagePositionPatient",
    "ImagerPixelSpacing",
    "NominalScannedPixelSpacing",
    "PixelPresentation",
    "ReferencedImageEvidenceSequence",
    "SequenceOfUltrasoundRegions",
    "SourceImageEvidenceSequence",
    "SourceImageSequence",
    "SpacingBetweenSlices",
)
_DISPLAY = ("WindowCenter", "WindowWidth", "VOILUTFunction", "VOILUTSequence")


def _empty(keywords: str) -> dict[str, str | None]:
    return dict.fromkeys(keywords.split())


# What a class requires, for a source of another class or none. Most of it may be empty.
_ALWAYS = _empty(
    "PatientName PatientID PatientBirthDate PatientSex StudyDate StudyTime StudyID "
    "ReferringPhysicianName AccessionNumber Manufacturer"
)
_SLICE = _empty("SliceThickness PositionReferenceIndicator")
_CAPTURE = _empty("PatientOrientation") | {"ConversionType": "WSD"}
_REQUIRED = {
    uid.CTImageStorage: _SLICE | _empty("KVP AcquisitionNumber"),
    uid.MRImageStorage: _SLICE
    | _empty("ScanOptions MRAcquisitionType EchoTime EchoTrainLength")
    | {"ScanningSequence": "RM", "SequenceVariant": "NONE"},
    _CR: _empty("BodyPartExamined ViewPosition PatientOrientation"),
    uid.SecondaryCaptureImageStorage: _CAPTURE,
    COLOUR_VOLUME: _CAPTURE | {"BurnedInAnnotation": "NO"},
    VOLUME: _CAPTURE | {"PresentationLUTShape": "IDENTITY"},
}


def item(**attributes: object) -> Dataset:
    """Return a dataset of these attributes."""
    dataset = Dataset()
    for keyword, value in attributes.items():
        setattr(dataset, keyword, value)
    return dataset


def decimal(number: float) -> str:
    """Write a number in the 16 characters that DICOM allows."""
    return valuerep.format_number_as_ds(float(number))


def storage_class(image: Image, source: Frame | None, is_16_bit: bool) -> uid.UID:
    """Choose the class of a slice: its source's, if that can hold the values."""
    if source is None:
        return uid.CTImageStorage if image.hounsfield else uid.SecondaryCaptureImageStorage
    source_class = source.dataset.get("SOPClassUID")
    if source_class == PET or (source_class in UNSCALED and is_16_bit):
        return uid.UID(source_class)
    other = _CLASS_OF.get(source.dataset.get("Modality"), uid.SecondaryCaptureImageStorage)
    return _CR if source_class in UNSCALED else other


def blank(image: Image, study: str) -> Dataset:
    """Start the header of an image that has no DICOM source."""
    modality = "CT" if image.hounsfield else "PT" if image.unit == SUV else "OT"
    return item(Modality=modality, StudyInstanceUID=study, SeriesNumber=1, Laterality=None)


def inherited(source: Frame, image: Image) -> Dataset:
    """Start a header from what stays true of the source, less its private tags."""
    old, dataset = source.dataset, Dataset()
    for tag in old.keys():  # noqa: SIM118  (iterating a dataset would read its pixels)
        if tag.group in _KEPT_GROUPS and tag.element:
            dataset[tag] = old[tag]
    for keyword in _OUTDATED:
        dataset.pop(keyword, None)
    was_converted = image.unit == SUV and old.get("Units") != "GML"
    shown_as_before = not (was_converted or dicom.value_mapping(old, source.number))
    for keyword in _STILL_TRUE + (_DISPLAY if shown_as_before else ()):
        if keyword in old:
            dataset[keyword] = old[keyword]
    dataset = copy.deepcopy(dataset)
    dataset.remove_private_tags()
    anatomy = dicom.frame_item(old, source.number, "FrameAnatomySequence")
    if side := anatomy.get("FrameLaterality"):
        dataset.ImageLaterality = side
    if dicom.is_inverted(old):
        _mirror_display(dataset, source)
    if image.unit not in (None, SUV) and (reference := stated_reference(old)):
        dataset.DecayCorrectionDateTime = reference  # it may have stood in a private tag
    reference_item = item(
        ReferencedSOPClassUID=old.get("SOPClassUID"),
        ReferencedSOPInstanceUID=old.get("SOPInstanceUID"),
    )
    dataset.SourceImageSequence = [reference_item]
    series_item = item(
        SeriesInstanceUID=dicom.raw_text(old, "SeriesInstanceUID"),
        ReferencedInstanceSequence=[reference_item],
    )
    # The outlines of each earlier series still fit.
    earlier = below(dataset, "ReferencedSeries") if is_ours(old) else []
    dataset.ReferencedSeriesSequence = [*earlier, series_item]
    dataset.SeriesNumber = (int(old.get("SeriesNumber") or 0) + 1000) % 2**31
    return dataset


def _mirror_display(dataset: Dataset, source: Frame) -> None:
    """Describe values that were inverted on reading."""
    if dataset.get("PixelIntensityRelationshipSign"):
        dataset.PixelIntensityRelationshipSign *= -1
    dataset.pop("VOILUTSequence", None)
    if dataset.get("WindowCenter") is None or source.dataset.get("ModalityLUTSequence"):
        for keyword in _DISPLAY:
            dataset.pop(keyword, None)
        return
    before, after = (
        f(source.dataset, source.number) for f in (dicom.stated_rescale, dicom.rescale)
    )
    centres = before[1] + after[1] + 1 - np.ravel(dataset.WindowCenter).astype(float)
    dataset.WindowCenter = list(map(decimal, centres))


def complete(dataset: Dataset, image: Image, stored: Array) -> None:
    """Add what the dataset's class requires, and say how the image was derived."""
    kind = dataset.SOPClassUID
    for keyword, value in (_ALWAYS | _REQUIRED.get(kind, {})).items():
        if keyword not in dataset:
            setattr(dataset, keyword, value)
    if image.unit == SUV:
        dataset.Units, dataset.SUVType = "GML", "BW"
    if image.burned_in_text or (kind == VOLUME and "BurnedInAnnotation" not in dataset):
        dataset.BurnedInAnnotation = "YES" if image.burned_in_text else "NO"
    if kind in UNSCALED:
        dataset.PresentationLUTShape = "IDENTITY"
        has_window = "WindowCenter" in dataset or "VOILUTSequence" in dataset
        if not has_window and dataset.get("PresentationIntentType") == "FOR PRESENTATION":
            low, high = int(stored.min()), int(stored.max()) + 1
            dataset.WindowCenter, dataset.WindowWidth = (low + high) / 2, high - low
    else:
        dataset.pop("PresentationIntentType", None)
        if not dataset.get("AnatomicRegionSequence"):  # only those classes allow it empty
            dataset.pop("AnatomicRegionSequence", None)
    if kind == VOLUME and image.unit != SUV and dataset.get("DecayCorrection") == "NONE":
        del dataset.DecayCorrection  # one slice's time would give the others a wrong SUV
    if kind in (uid.CTImageStorage, uid.MRImageStorage):
        dataset.setdefault("PatientPosition", None)
    if "PatientOrientationCodeSequence" in dataset and not dataset.get("PatientPosition"):
        dataset.pop("PatientPosition", None)  # only one of the two is allowed
    usual = {uid.CTImageStorage: ["AXIAL"], uid.MRImageStorage: ["OTHER"]}.get(kind, [])
    details = np.ravel(dataset.get("ImageType", []))[2:].tolist() or usual
    dataset.ImageType = ["DERIVED", "PRIMARY" if kind == PET else "SECONDARY", *details]
