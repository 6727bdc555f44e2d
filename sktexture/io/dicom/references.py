"""The series and images that a DICOM file says it was drawn on, or derived from."""

from sktexture.io.dicom.frames import raw_text

# isort: split
from pydicom import Dataset

OUR_DESCRIPTION = "Derived by sktexture"
_BACKGROUND = "125040"  # its code in DICOM PS3.16


def below(dataset: Dataset, *sequences: str) -> list[Dataset]:
    """Return the items at the end of a path of sequences, named without the word "Sequence"."""
    items = [dataset]
    for name in sequences:
        items = [inner for item in items for inner in item.get(f"{name}Sequence") or ()]
    return items


def uids(items: list[Dataset], keyword: str) -> set[str]:
    """Return the values that some items have for one attribute."""
    return {raw_text(item, keyword) for item in items} - {""}


def named_series(dataset: Dataset) -> set[str]:
    """Return the UIDs of the series that a file refers to."""
    items = below(dataset, "ReferencedSeries") + below(
        dataset, "ReferencedFrameOfReference", "RTReferencedStudy", "RTReferencedSeries"
    )
    return uids(items, "SeriesInstanceUID")


def named_images(dataset: Dataset) -> set[str]:
    """Return the UIDs of the images that a file's contours or frames were made from."""
    items = [
        *below(dataset, "ROIContour", "Contour", "ContourImage"),
        *below(dataset, "PerFrameFunctionalGroups", "DerivationImage", "SourceImage"),
        *below(dataset, "SourceImage"),
    ]
    return uids(items, "ReferencedSOPInstanceUID")


def source_frames(items: list[Dataset]) -> set[tuple[str, int]]:
    """Return the UID and number of each frame that some references to images name."""
    return {
        (raw_text(item, "ReferencedSOPInstanceUID"), int(number))
        for item in items
        for number in (raw_text(item, "ReferencedFrameNumber") or "1").split("\\")
    }


def segment_names(dataset: Dataset) -> dict[int, str]:
    """Return a SEG's segments by number, without the background of a label map."""
    segments = {int(one.SegmentNumber): one for one in below(dataset, "Segment")}
    coded = {
        number
        for number, one in segments.items()
        if _BACKGROUND in uids(below(one, "SegmentedPropertyTypeCode"), "CodeValue")
    }
    is_label_map = dataset.get("SegmentationType") == "LABELMAP"
    background = (coded or {dataset.get("PixelPaddingValue") or 0}) if is_label_map else {0}
    return {n: one.get("SegmentLabel") or "" for n, one in segments.items() if n not in background}


def is_ours(dataset: Dataset) -> bool:
    """Whether we wrote the file."""
    return raw_text(dataset, "SeriesDescription") == OUR_DESCRIPTION


def originals(dataset: Dataset) -> frozenset[str]:
    """Return the UIDs of the series and images that we derived a file from, and so outline it.

    Other programs derive images of other things, such as projections, and these give none.
    """
    if not is_ours(dataset):
        return frozenset()
    earlier = below(dataset, "ReferencedSeries", "ReferencedInstance")
    images = named_images(dataset) | uids(earlier, "ReferencedSOPInstanceUID")
    return frozenset(named_series(dataset) | images)
