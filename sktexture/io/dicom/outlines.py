"""Matching each SEG and RTSTRUCT file of a tree to the series that it was drawn on."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from sktexture.exceptions import ReadError, reason_of
from sktexture.io.dicom import frames as dicom
from sktexture.io.dicom.headers import Header, read_header
from sktexture.io.dicom.identity import unless_identifying
from sktexture.io.dicom.masks import closed_contours, images_of
from sktexture.io.dicom.references import below, named_images, named_series, segment_names, uids
from sktexture.io.dicom.sorting import files_of_series, sort_series
from sktexture.io.disk.files import naming
from sktexture.io.disk.tree import files_below

# isort: split
from pydicom import config


class Outline(NamedTuple):
    """A SEG or an RTSTRUCT: its ROIs' names by number, and the UIDs of what it was drawn on."""

    header: Header
    rois: dict[int, str]
    series: set[str]
    instances: set[str]
    spaces: set[str]


@config.disable_value_validation()  # its warnings would quote the patient's details
def match_outlines(
    headers: Iterable[Header], series: Mapping[str, list[Header]], aside: dict[Path, str]
) -> dict[str, list[Outline]]:
    """Return each series' outlines among `headers`. Those that fit none, or several, go to `aside`.

    A series that we derived, by denoising for instance, shares the outlines of its original.
    """
    named: dict[str, set[str]] = defaultdict(set)
    derived: dict[str, set[str]] = defaultdict(set)
    for name, files in series.items():
        for one in files:
            for uid in filter(None, (one.series_uid, one.instance_uid, one.space_uid)):
                named[uid].add(name)
            for original in one.originals:
                derived[original].add(name)
    matched: dict[str, list[Outline]] = defaultdict(list)
    seen = set()

    def match(outline: Outline) -> str:
        """Give an outline to its series, or say why it has none."""
        # A frame of reference is shared by all series of a visit, so it decides only by default.
        wanted = outline.series | outline.instances or outline.spaces
        fits, copies = ({n for uid in wanted for n in by.get(uid, ())} for by in (named, derived))
        if len(fits | copies) > 1:
            patient = outline.header.patient_id
            alike = {n for n in fits | copies if series[n][0].patient_id == patient}
            if alike or len(fits) > 1:
                fits, copies = fits & alike, copies & alike
        if not outline.rois:
            return "outlines that enclose nothing"
        if len(fits) > 1:
            return "outlines that fit several series"
        for name in fits | copies:
            matched[name].append(outline)
        return "" if fits | copies else "outlines whose images are not there"

    for header in (one for one in headers if one.is_outline):
        try:
            with naming(header.path):
                outlines = _read_outlines(header)
                content = hashlib.sha256(header.path.read_bytes()).digest()
        except ReadError as error:
            aside[header.path] = f"unreadable: {reason_of(error, header.path)}"
            continue
        faults = ["a copy of another file"] if content in seen else list(map(match, outlines))
        if all(faults):
            aside[header.path] = faults[0]
        seen.add(content)
    return matched


def _read_outlines(header: Header) -> list[Outline]:
    """Return a file's ROIs: together or, if it is of several series, each by itself."""
    dataset = dicom.open_dicom(header.path)
    closed = closed_contours(dataset)
    structures = {int(one.ROINumber): one for one in below(dataset, "StructureSetROI")}
    names = segment_names(dataset)
    names |= {
        number: one.get("ROIName") for number, one in structures.items() if closed.get(number)
    }
    rois = {number: unless_identifying(name, dataset) for number, name in names.items()}
    spaces = {n: uids([one], "ReferencedFrameOfReferenceUID") for n, one in structures.items()}
    if structures and rois and len(named_series(dataset)) > 1:
        return [Outline(header, {n: rois[n]}, set(), images_of(closed[n]), spaces[n]) for n in rois]
    everywhere = uids([dataset], "FrameOfReferenceUID").union(*spaces.values())
    return [Outline(header, rois, named_series(dataset), named_images(dataset), everywhere)]


def drawn_on(files: list[Header], outlines: list[Outline]) -> list[Outline]:
    """Keep the outlines of one image of a series, such as one view of a radiograph."""
    instances = {files[0].instance_uid, *files[0].originals}
    return [o for o in outlines if len(files) > 1 or not o.instances or instances & o.instances]


def outlines_of_series(root: Path, series: str | int) -> list[Path]:
    """List the outlines below `root` of the series that has this UID, number or code."""
    headers = [header for path in files_below(root) if (header := read_header(path))]
    first, found = files_of_series(root, series)[0], sort_series(headers)
    name = next(name for name, files in found.items() if files[0].path.absolute() == first)
    return list(dict.fromkeys(one.header.path for one in match_outlines(headers, found, {})[name]))
