"""The series and images that a DICOM file says it was drawn on, or derived from."""

from sktexture.io.dicom.frames import raw_text

# isort: split
from pydicom import Dataset

OUR_DESCRIPTION = "Derived by sktexture"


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
