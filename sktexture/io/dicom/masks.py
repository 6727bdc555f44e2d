"""Masks from DICOM segmentations (SEG) and radiotherapy structure sets (RTSTRUCT)."""

from pathlib import Path
from typing import Any

import numpy as np
from skimage.draw import polygon

from sktexture.exceptions import ReadError
from sktexture.image import Array, Image, as_volume
from sktexture.io.dicom import frames as dicom
from sktexture.io.dicom.series import frames_of
from sktexture.io.geometry import (
    add_aligned,
    both_grids,
    describe,
    placed,
    to_indices,
    volume_steps,
)
from sktexture.io.labels import Label, choose


def segmentation_roi(path: Path, dataset: Any, label: Label, image: Image) -> Array:
    """Place the chosen segments' frames on the image. Empty frames need not be in the file."""
    is_label_map = dataset.get("SegmentationType") == "LABELMAP"
    names = {int(s.SegmentNumber): s.get("SegmentLabel", "") for s in dataset.SegmentSequence}
    chosen = choose({number: name for number, name in names.items() if number}, label)
    frames, planes = frames_of(path, dataset), dicom.decode(dataset)
    half = dataset.get("MaximumFractionalValue", 1) / 2
    roi = np.zeros(image.pixels.shape, bool)
    for frame, plane in zip(frames, planes, strict=True):
        segment = dicom.frame_item(dataset, frame.number, "SegmentIdentificationSequence")
        if not is_label_map and segment.ReferencedSegmentNumber not in chosen:
            continue
        marked = np.isin(plane, chosen) if is_label_map else plane >= half
        if frame.is_placed and image.geometry is not None:
            mask = placed(marked, np.array(frame.position), frame.plane_steps()).image
            if roi.ndim == 2 and abs(to_indices(image, np.array(frame.position))[0]) > 0.1:
                continue  # it marks another slice of the series
            try:
                add_aligned(mask, image, roi)
            except ReadError as error:
                raise ReadError(f"{error}{both_grids(image, mask)}") from None
        elif marked.shape == roi.shape and len(frames) <= len(names):  # as on a radiograph
            roi |= marked
        else:
            raise ReadError(
                "it or the image has no position. Pass the DICOM image it was drawn on."
            )
    return roi


def structure_roi(dataset: Any, label: Label, image: Image) -> Array:
    """Mark the pixels whose centre is inside an odd number of a structure's contours."""
    if image.geometry is None:
        raise ReadError("the image has no position. Pass the DICOM series it was drawn on.")
    contours = {
        int(item.ReferencedROINumber): [
            np.reshape(np.array(contour.ContourData, float), (-1, 3))
            for contour in item.get("ContourSequence", [])
            if contour.ContourGeometricType.startswith("CLOSED")
        ]
        for item in dataset.ROIContourSequence
    }
    names = {
        int(item.ROINumber): item.get("ROIName", "") for item in dataset.StructureSetROISequence
    }
    roi = np.zeros(image.pixels.shape, bool)
    for number in choose({n: name for n, name in names.items() if contours.get(n)}, label):
        roi |= _filled(contours[int(number)], image)
    return roi


def _filled(contours: list[Array], image: Image) -> Array:
    roi = np.zeros(image.pixels.shape, bool)
    volume = as_volume(roi)
    outlines = [to_indices(image, points) for points in contours]
    extents = np.max([np.ptp(outline, axis=0) for outline in outlines], axis=0)
    axis = int((extents * np.linalg.norm(volume_steps(image), axis=1)).argmin())
    planes: Array = np.moveaxis(volume, axis, 0)
    for points, outline in zip(contours, outlines, strict=True):
        index = round(outline[:, axis].mean())
        on_a_slice = np.abs(outline[:, axis] - index).max() <= 0.25 and 0 <= index < len(planes)
        if not on_a_slice and roi.ndim == 2:
            continue  # it marks another slice of the series
        rows, columns = np.delete(outline, axis, axis=1).T
        overhang = max(
            -rows.min(),
            -columns.min(),
            rows.max() - planes.shape[1],
            columns.max() - planes.shape[2],
        )
        if not on_a_slice or overhang > 2:
            raise ReadError(
                "a contour lies between the image's slices, or outside it. Pass the whole series "
                f"it was drawn on.\n  image: {describe(image)}\n  mask:  a contour through "
                f"{points[0].round(3).tolist()} (LPS)"
            )
        planes[index][polygon(rows, columns, planes.shape[1:])] ^= True
    return roi
