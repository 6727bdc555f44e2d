"""One row per series and ROI of a tree of DICOM files."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from sktexture.exceptions import SktextureError
from sktexture.io.dicom import frames as dicom
from sktexture.io.dicom.headers import Header, read_header
from sktexture.io.dicom.identity import decoded, is_real, patient_keys, unless_identifying
from sktexture.io.dicom.outlines import Outline, drawn_on, match_outlines
from sktexture.io.dicom.planes import frames_of
from sktexture.io.dicom.sorting import is_stack, sort_series
from sktexture.io.dicom.volumes import by_position
from sktexture.io.disk.files import naming
from sktexture.io.disk.tree import walk
from sktexture.io.geometry import ROUNDING
from sktexture.io.pseudonyms import Key

# isort: split
from pydicom import config, uid

Row = dict[str, Any]
_ARCHIVES = (".zip", ".7z", ".rar", ".tar", ".tgz", ".iso")
_FEWEST_SLICES = 3


@config.disable_value_validation()  # its warnings would quote the patient's details
def index_tree(root: Path, key: Key, verbose: bool) -> tuple[list[Row], dict[Path, str]]:
    """Return the rows, and the reason for each file that is set aside."""
    listings = list(walk(root))
    aside = {path: why for listing in listings for path, why in listing.skipped.items()}
    paths = [path for listing in listings for path in listing.files]
    headers = []
    for path in tqdm(paths, "Indexing", unit="file", disable=not verbose):
        if header := read_header(path):
            headers.append(header)
        else:
            aside[path] = (
                "an archive, to be unpacked" if path.suffix.lower() in _ARCHIVES else "not DICOM"
            )
    series = sort_series(headers)
    sorted_paths = {one.path for files in series.values() for one in files}
    for one in headers:
        if one.is_image and one.path not in sorted_paths:
            aside[one.path] = "a copy of another file"
        elif not one.is_image and not one.is_outline:
            aside[one.path] = why_unused(one)
    series = without_extras(series, aside)
    outlines = match_outlines(headers, series, aside)
    rows = []
    for name, files in series.items():
        try:
            rows += _rows(name, files, outlines[name], key)
        except SktextureError as error:
            lost = [*files, *(outline.header for outline in outlines[name])]
            aside |= {one.path: f"its series is unreadable: {error}" for one in lost}
    _tell_issuers_apart(rows, key)
    _point_out_split_series(rows, series)
    rows.sort(key=lambda row: (row["patient"], row["series_number"] or 0, row["series"]))
    seen: Counter[str] = Counter()
    for row in rows:
        name = row["series"] + row.pop("roi")
        seen[name] += 1
        row["id"] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return rows, aside


def why_unused(header: Header) -> str:
    """Say what a file is that holds neither an image nor an outline."""
    if header.fault:
        return f"unreadable: {header.fault}"
    known = uid.UID(header.class_uid, config.IGNORE)
    return f"no image ({known.name.removesuffix(' Storage')})" if known.keyword else "no image"


def without_extras(
    series: Mapping[str, list[Header]], aside: dict[Path, str]
) -> dict[str, list[Header]]:
    """Move the scouts to `aside`, and the screenshots of a study that has other images."""
    imaged = {one.study_uid for files in series.values() for one in files if not one.is_screenshot}
    kept = defaultdict(list)
    for name, files in series.items():
        for one in files:
            if one.is_scout:
                aside[one.path] = "a scout"
            elif one.is_screenshot and one.study_uid in imaged:
                aside[one.path] = "a screenshot or a scanned report"
            else:
                kept[name].append(one)
    return dict(kept)


def separate_images(files: list[Header]) -> list[list[Header]]:
    """Split a series into what is read as one image: all its slices, or else each file."""
    return [files] if is_stack(files) else [[one] for one in files]


def _rows(name: str, series: list[Header], outlines: list[Outline], key: Key) -> list[Row]:
    rows = []
    for files in separate_images(series):
        parents = {os.path.dirname(one.path) for one in files}
        path = os.path.commonpath(list(parents)) if len(files) > 1 else str(files[0].path)
        image = {"path": path, "series": name, **_described(files, key)}
        rois = [
            {"mask": str(outline.header.path), "mask_label": label, "roi": f" ROI {number}"}
            for outline in drawn_on(files, outlines)
            for number, label in zip(outline.rois, _labels(outline.rois), strict=True)
        ]
        rows += [image | roi for roi in rois or [{"mask": "", "mask_label": "", "roi": ""}]]
    return rows


def _labels(rois: dict[int, str]) -> list[str]:
    """Call each ROI by its name, if that is clear and survives a spreadsheet, else by number."""
    counts = Counter(name.casefold() for name in rois.values())
    return [
        name if name[:1].isalnum() and counts[name.casefold()] == 1 else str(number)
        for number, name in rois.items()
    ]


def _described(files: list[Header], key: Key) -> Row:
    first = next((one for one in files if not one.fault), files[0])
    with naming(first.path.name):
        dataset = dicom.open_dicom(first.path)
        frames = frames_of(first.path, dataset)
        if len(files) > 1 and frames[0].is_placed:
            places = [one.position.split("\\") for one in files if one.position]
            frames = [replace(frames[0], position=[*map(float, place)]) for place in places]
        is_old_multiframe = len(files) == 1 and "PerFrameFunctionalGroupsSequence" not in dataset
        is_placed = all(frame.is_placed for frame in frames) and not is_old_multiframe
        slices = by_position(frames) if is_placed else [[frame] for frame in frames]
        corners = np.array(
            [frames_here[0].position for frames_here in slices] if is_placed else [[0.0]]
        )
        gaps = np.linalg.norm(np.diff(corners, axis=0), axis=1)
        kernel = dicom.frame_item(dataset, 0, "CTReconstructionSequence").get("ConvolutionKernel")
        maker = [dataset.get(tag) or "" for tag in ("Manufacturer", "ManufacturerModelName")]
        if is_real(first.patient_id):
            patient = key.pseudonym(decoded(dataset, "PatientID"))
        else:
            patient = key.pseudonym((*patient_keys(dataset), first.series_uid)[0])
        faults = [f"{one.path.name}: {one.fault}" for one in files if one.fault]
        if len(gaps) and np.ptp(gaps) > ROUNDING * 2 * np.median(gaps):
            faults.append("A slice is missing, or the gaps are uneven.")
        if len(set(map(len, slices))) > 1:
            faults.append("Some positions have more images than others, so no volume is whole.")
        return {
            "patient": patient,
            "issuer": dicom.raw_text(dataset, "IssuerOfPatientID"),
            "modality": unless_identifying(first.modality, dataset),
            "series_number": int(first.number) if first.number.isdecimal() else None,
            "description": unless_identifying(dataset.get("SeriesDescription"), dataset),
            "scanner": unless_identifying(maker, dataset),
            "kernel": unless_identifying(kernel, dataset),
            "spacing": " x ".join(f"{size:.6g}" for size in frames[0].spacing or ()),
            "slice_spacing": np.median(gaps).round(4) if len(gaps) else None,
            "slices": len(slices),
            "volumes": max(map(len, slices)),
            "problem": " ".join(faults[:3]),
        }


def _point_out_split_series(rows: list[Row], series: Mapping[str, list[Header]]) -> None:
    """Some anonymisers give each slice a series of its own."""
    alike = defaultdict(list)
    for row in rows:
        one, *others = series[row["series"]]
        if one.position and not others and row["slices"] == 1:
            alike[row["patient"], one.study_uid, one.number, one.modality].append(
                (row, one.position)
            )
    for group in alike.values():
        if len({position for _, position in group}) >= _FEWEST_SLICES:
            for row, _ in group:
                row["problem"] = (
                    "Each slice of this scan seems to have a SeriesInstanceUID of its own."
                )


def _tell_issuers_apart(rows: list[Row], key: Key) -> None:
    """Two hospitals may give one id to two people, who then get a pseudonym each."""
    issuers: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        issuers[row["patient"]] |= {row["issuer"].lower()} - {""}
    for row in rows:
        issuer = row.pop("issuer")
        if len(issuers[row["patient"]]) > 1:
            row["patient"] = key.pseudonym(row["patient"], issuer)
