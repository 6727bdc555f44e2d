"""Listing the cases in a folder of class folders."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from sktexture.datasets.indexing import reasons
from sktexture.datasets.mask_names import outlines_beside, pair_masks
from sktexture.exceptions import ReadWarning, StudyError, note
from sktexture.io.disk.tree import Listing, walk
from sktexture.io.formats.suffixes import named_format
from sktexture.io.reading import format_of, is_image_file

if TYPE_CHECKING:
    from sktexture.io.dicom.headers import Header

_NOT_CLASSES = {"images", "masks", "labels", "segmentations", "train", "test", "val"}


class Case(NamedTuple):
    """An image, with its series if its folder holds several, and its DICOM outlines."""

    path: Path
    series: str = ""
    outlines: tuple[Path, ...] = ()


def list_class_folders(root: Path) -> pd.DataFrame:
    """Return the path and label of each case, and its patient, mask and series if any has one."""
    aside: dict[Path, str] = {}
    # A patient's files are sorted apart from the others', whose UIDs an anonymiser may repeat.
    listings = defaultdict(list)
    for listing in walk(root):
        aside |= listing.skipped
        if listing.folder == root:
            aside |= dict.fromkeys(_images(listing), "in no class folder")
        else:
            listings[listing.folder.relative_to(root).parts[:2]].append(listing)
    classes: dict[Path, list[Case]] = defaultdict(list)
    for parts, found in listings.items():
        if cases := _cases(found, aside):
            classes[root / parts[0]] += cases
    if not classes or _NOT_CLASSES & {folder.name.lower() for folder in classes}:
        raise StudyError(
            f"{root} should hold one folder of images per class, but holds "
            f"{[folder.name for folder in classes] or 'none'}. Pass a label table, or the folder "
            "just above the class folders. For a DICOM export, run `sktexture index`."
        )
    for sentence in reasons(aside, root):
        note(ReadWarning, sentence)
    rows = [row for folder, cases in classes.items() for row in _rows(folder, cases)]
    frame = pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype=object)
    return frame.loc[:, (frame != "").any()]


def list_images(folder: Path) -> list[Path]:
    """List the images below a folder. A folder of DICOM slices that have positions is one image.

    It stands for the SEG and RTSTRUCT files among its slices, but not for scouts or stray images.
    """
    found = []
    for listing in walk(folder):
        for sentence in reasons(listing.skipped, folder):
            note(ReadWarning, sentence)
        files = _images(listing)
        if headers := _headers(files):
            from sktexture.io.dicom.sorting import is_stack, sort_series

            series = sort_series(headers).values()
            dropped = {one.path for one in headers if not (one.fault or one.is_outline)}
            if any(map(is_stack, series)):
                found.append(listing.folder)
                dropped = {one.path for one in headers}
            dropped -= {
                one.path
                for headers in series
                for one in headers
                if one.is_scout or not is_stack(headers)
            }
            files = [path for path in files if path not in dropped]
        found += files
    return found


def _images(listing: Listing) -> list[Path]:
    return [path for path in listing.files if _is_unreadable(path) or is_image_file(path)]


def _is_unreadable(path: Path) -> bool:
    """Such a file is listed, so that it is named when it is read."""
    try:
        path.open("rb").close()
    except OSError:
        return True
    return False


def _headers(files: list[Path]) -> list[Header]:
    readable = [path for path in files if not _is_unreadable(path)]
    paths = [path for path in readable if (format_of(path) or named_format(path)) == "dicom"]
    if not paths:
        return []
    from sktexture.io.dicom.headers import read_header

    return [header for path in paths if (header := read_header(path))]


def _cases(listings: list[Listing], aside: dict[Path, str]) -> list[Case]:
    """List the cases of one patient, or those that lie directly in a class folder."""
    files = [path for listing in listings for path in _images(listing)]
    headers = _headers(files)
    dicom = {one.path for one in headers}
    cases = [Case(path) for path in files if path not in dicom]
    return cases + (_dicom_cases(headers, aside) if headers else [])


def _dicom_cases(headers: list[Header], aside: dict[Path, str]) -> list[Case]:
    from sktexture.io.dicom import index
    from sktexture.io.dicom.outlines import drawn_on, match_outlines
    from sktexture.io.dicom.sorting import is_stack, sort_series

    by_folder = defaultdict(list)
    for one in headers:
        by_folder[one.path.parent].append(one)
    series = {
        f"{folder}/{name}": files
        for folder, found in by_folder.items()
        for name, files in sort_series(found).items()
    }
    in_series = {one.path for files in series.values() for one in files}
    if any(map(is_stack, series.values())):  # else scouts or screenshots are what is studied
        series = index.without_extras(series, aside)
    outlines = match_outlines(headers, series, aside)
    n_series = pd.Series([files[0].path.parent for files in series.values()]).value_counts()
    cases = []
    for name, whole in series.items():
        for files in index.separate_images(whole):
            drawn = tuple(dict.fromkeys(one.header.path for one in drawn_on(files, outlines[name])))
            folder = files[0].path.parent
            if len(files) == 1:
                cases.append(Case(files[0].path, "", drawn))
            else:
                cases.append(Case(folder, Path(name).name * int(n_series[folder] > 1), drawn))
    stacks = {case.path for case in cases}
    for one in headers:
        if one.path in in_series or one.is_outline:
            continue
        if one.fault and one.path.parent not in stacks:
            cases.append(Case(one.path))
        else:
            aside[one.path] = "a copy of another file" if one.is_image else index.why_unused(one)
    return cases


def _rows(folder: Path, cases: list[Case]) -> list[dict[str, str]]:
    masks = pair_masks(list(dict.fromkeys(c.path for c in cases)), folder)
    rows = []
    for case in sorted(case for case in cases if case.path in masks):
        parts = case.path.relative_to(folder).parts
        patient = parts[0] if len(parts) > 1 or (parts and case.path.is_dir()) else ""
        its_masks = [*masks[case.path], *case.outlines] or outlines_beside(case.path)
        rows += [
            {
                "path": case.path.relative_to(folder.parent).as_posix(),
                "label": folder.name,
                "patient": patient,
                "mask": mask.relative_to(folder.parent).as_posix() if mask else "",
                "series": case.series,
            }
            for mask in its_masks or [None]  # type: ignore[list-item]
        ]
    return rows
