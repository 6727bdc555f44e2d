"""Masks from DICOM segmentations (SEG) and radiotherapy structure sets (RTSTRUCT)."""

from collections.abc import Callable, Iterator, Set
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from sktexture.exceptions import ReadError
from sktexture.image import Array, Image, as_volume, check_size
from sktexture.io.dicom import frames as dicom
from sktexture.io.dicom.planes import Frame, frames_of
from sktexture.io.dicom.references import (
    below,
    named_series,
    originals,
    segment_names,
    source_frames,
    uids,
)
from sktexture.io.geometry import (
    Scan,
    add_aligned,
    both_grids,
    placed,
    resampled,
    to_indices,
    volume_steps,
)
from sktexture.io.labels import Label, choose
from sktexture.io.outlines.contours import Contour, filled

# isort: split
from pydicom import Dataset

_FARTHEST_MM = 1e6
Part = TypeVar("Part")


def segmentation_roi(
    path: Path, dataset: Dataset, label: Label, scan: Scan, resample: bool
) -> Array:
    """Place the chosen segments' frames on the image. Empty frames need not be in the file."""
    image = scan.image
    is_label_map = dataset.get("SegmentationType") == "LABELMAP"
    names: dict[float, str] = dict(segment_names(dataset).items())
    chosen = choose(names, label)
    if not resample:
        _refuse_another_scan(dataset, dicom.raw_text(dataset, "FrameOfReferenceUID"), scan)
    dataset.PhotometricInterpretation = "MONOCHROME2"  # a palette is only for display
    frames, planes = frames_of(path, dataset), dicom.decode(dataset)
    half = dataset.get("MaximumFractionalValue", 1) / 2

    def marked() -> Iterator[tuple[Frame, Array]]:
        group = partial(dicom.frame_item, dataset)
        own = [
            frame
            for frame in frames
            if is_label_map
            or group(frame.number, "SegmentIdentificationSequence").ReferencedSegmentNumber
            in chosen
        ]
        for frame in _of_this_volume(
            own, lambda f: below(group(f.number, "DerivationImageSequence"), "SourceImage"), scan
        ):
            plane = planes[frame.number]
            yield frame, np.isin(plane, chosen) if is_label_map else plane >= half

    roi = np.zeros(image.pixels.shape, bool)
    if image.geometry is None or not all(frame.is_placed for frame in frames):
        # On a radiograph, each segment is one frame of the image's size.
        if planes.shape[1:] != roi.shape or len(frames) > len(dataset.SegmentSequence):
            raise ReadError(
                "it or the image has no position. Pass the DICOM image it was drawn on."
            )
        for _, plane in marked():
            roi |= plane
        return roi
    if resample:
        return resampled(_stacked(list(marked()), frames, image), image)
    for frame, plane in marked():
        if roi.ndim == 2 and abs(to_indices(image, np.array(frame.position))[0]) > 0.1:
            continue  # it marks another slice of the series
        mask = placed(plane, np.array(frame.position), frame.plane_steps()).image
        try:
            add_aligned(mask, image, roi)
        except ReadError as error:
            raise ReadError(f"{error}{both_grids(image, mask)}") from None
    across = np.abs(volume_steps(image) @ np.cross(*frames[0].plane_steps())).argmax()
    _refuse_stripes(roi, int(across), dataset, scan)
    return roi


def _stacked(marked: list[tuple[Frame, Array]], frames: list[Frame], image: Image) -> Image:
    """Gather a segmentation's frames into a volume on their own grid."""
    if not marked:
        return image.replace(pixels=np.zeros(image.pixels.shape, bool))
    first = frames[0]
    normal = np.cross(*first.plane_steps())
    normal /= np.linalg.norm(normal)
    positions = np.array([frame.position for frame in frames])
    gaps = np.diff(np.sort(positions @ normal))
    gaps = gaps[gaps > 0.01]
    measures = dicom.frame_item(first.dataset, 0, "PixelMeasuresSequence")
    stated = dicom.numbers(measures, "SpacingBetweenSlices", 1) or [0.0]
    fallback = gaps if gaps.size else dicom.numbers(measures, "SliceThickness", 1) or [1.0]
    step = min([*gaps, abs(stated[0])] if stated[0] else fallback)
    origin = positions[(positions @ normal).argmin()]
    steps = np.vstack([normal * step, first.plane_steps()])
    indices = (positions - origin) @ np.linalg.inv(steps)
    if np.abs(indices[:, 1:]).max() > 0.5:
        raise ReadError("its frames are not stacked straight. Pass the series it was drawn on.")
    # One spare slice keeps a single frame a volume, and so keeps its thickness.
    shape = (round(indices[:, 0].max()) + 2, *marked[0][1].shape)
    check_size(shape)
    volume = np.zeros(shape, bool)
    for frame, plane in marked:
        volume[round(indices[frame.number, 0])] |= plane
    return placed(volume, origin, steps).image


def structure_roi(dataset: Dataset, label: Label, scan: Scan, resample: bool) -> Array:
    """Mark the pixels whose centre is in or on the chosen structures' contours."""
    if scan.image.geometry is None:
        raise ReadError("the image has no position. Pass the DICOM series it was drawn on.")
    closed = closed_contours(dataset)
    items = {int(item.ROINumber): item for item in dataset.StructureSetROISequence}
    names: dict[float, str] = {n: i.get("ROIName", "") for n, i in items.items() if closed.get(n)}
    if not names:
        raise ReadError("it holds no closed contour. Export it with the structure drawn.")
    roi = np.zeros(scan.image.pixels.shape, bool)
    for number in map(int, choose(names, label)):
        if not resample:
            frame = dicom.raw_text(items[number], "ReferencedFrameOfReferenceUID")
            frame = frame or dicom.raw_text(dataset, "FrameOfReferenceUID")
            _refuse_another_scan(dataset, frame, scan, images_of(closed[number]))
        contours = _of_this_volume(closed[number], lambda one: below(one, "ContourImage"), scan)
        structure, axis = filled(list(map(_contour, contours)), scan.image, resample)
        if not resample:
            _refuse_stripes(structure, axis, dataset, scan)
        roi |= structure
    return roi


def _of_this_volume(
    parts: list[Part], references: Callable[[Part], list[Dataset]], scan: Scan
) -> list[Part]:
    """Of an outline for each phase, keep this phase's. One for a single phase serves for all."""
    if not any(scan.sources.values()):
        return parts
    volumes = [
        {scan.sources[key] for key in source_frames(references(part)) if key in scan.sources}
        for part in parts
    ]
    named = set().union(*volumes)
    if len(named) > 1 and 0 not in named:
        raise ReadError("it outlines several volumes, but not this one. Choose another volume=.")
    pairs = zip(parts, volumes, strict=True)
    return [part for part, own in pairs if len(named) < 2 or not own or 0 in own]


def images_of(contours: list[Dataset]) -> set[str]:
    """Return the UIDs of the images that some contours were drawn on."""
    images = [image for contour in contours for image in below(contour, "ContourImage")]
    return uids(images, "ReferencedSOPInstanceUID")


def closed_contours(dataset: Dataset) -> dict[int, list[Dataset]]:
    """Return the contours that enclose something, by the number of their structure."""
    return {
        int(item.ReferencedROINumber): [
            contour
            for contour in below(item, "Contour")
            if contour.ContourGeometricType.startswith("CLOSED")
        ]
        for item in below(dataset, "ROIContour")
    }


def _contour(item: Dataset) -> Contour:
    # Over 64 kB, explicit VR stores it as plain bytes, which pydicom would not parse.
    numbers = np.array([float(word) for word in dicom.raw_text(item, "ContourData").split("\\")])
    if numbers.size % 3 or not (np.abs(numbers) < _FARTHEST_MM).all():
        raise ReadError("a contour's points are damaged. Export it again.")
    return Contour(numbers.reshape(-1, 3), item.ContourGeometricType.endswith("XOR"))


def _was_drawn_on(dataset: Dataset, scan: Scan) -> bool:
    return scan.header is not None and (
        dicom.raw_text(scan.header, "SeriesInstanceUID") in named_series(dataset)
    )


def _refuse_another_scan(
    dataset: Dataset, frame: str, scan: Scan, images: Set[str] = frozenset()
) -> None:
    """Coordinates mean the same only within a frame of reference, or on the series named."""
    if scan.header is None:
        return
    if len(named_series(dataset)) > 1:  # then only the ROI's own `images` tell
        is_named = bool(images & {*originals(scan.header), *(uid for uid, _ in scan.sources)})
    else:
        is_named = _was_drawn_on(dataset, scan) or bool(
            originals(scan.header) & named_series(dataset)
        )
    if is_named:
        return
    image_space = dicom.raw_text(scan.header, "FrameOfReferenceUID")
    is_another = image_space != frame if image_space and frame else bool(named_series(dataset))
    if is_another:
        raise ReadError(
            "it was drawn on another scan: its frame of reference or series is not the image's. "
            "Pass the series it was drawn on. If only the UIDs differ, as after some anonymisers, "
            "set resample_mask=True."
        )


def _refuse_stripes(roi: Array, axis: int, dataset: Dataset, scan: Scan) -> None:
    """Refuse an ROI that goes on from slice to slice, but always over a gap."""
    planes = np.moveaxis(as_volume(roi), axis, 0)
    used = np.flatnonzero(planes.any(axis=(1, 2)))
    if used.size < 2 or np.diff(used).min() == 1 or _was_drawn_on(dataset, scan):
        return
    if (planes[used[1:]] & planes[used[:-1]]).any():
        raise ReadError(
            "it skips slices of the image, as if drawn on a series of thicker slices. Pass that "
            "series, or fill the slices between with resample_mask=True."
        )
