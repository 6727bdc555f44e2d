"""Sorting the files of a tree into series, and finding one series again without a second pass."""

import filecmp
import os
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sktexture.exceptions import ReadError, ReadWarning, SktextureError, hold_notes, note
from sktexture.io.dicom import frames as dicom
from sktexture.io.dicom.headers import Header, read_header
from sktexture.io.disk.files import naming
from sktexture.io.disk.tree import walk
from sktexture.io.pseudonyms import code

_TREES_REMEMBERED = 16
_SERIES_SHOWN = 10


def sort_series(headers: Iterable[Header], by_patient: bool = True) -> dict[str, list[Header]]:
    """Group the images by the code of their series. Copies of a file count once."""
    series: dict[tuple[str, str], list[Header]] = defaultdict(list)
    first_seen: dict[tuple[str, str, str], Path] = {}
    for one in headers:
        if one.is_image:
            twin = first_seen.setdefault((one.series_uid, one.instance_uid, one.position), one.path)
            if twin is one.path or not _are_copies(twin, one.path):
                series[one.series_uid, one.patient_id * by_patient].append(one)
    return {code("S", *key): files for key, files in series.items()}


def _are_copies(first: Path, second: Path) -> bool:
    """Whether two files differ at most in who sent them, and how their pixels are packed."""
    if filecmp.cmp(first, second, shallow=False):
        return True
    try:
        with naming(first), hold_notes():
            one, two = dicom.open_dicom(first), dicom.open_dicom(second)
            tags = {*one.keys(), *two.keys()} - set(dicom.PIXEL_TAGS)
            are_alike = all(one.get(tag) == two.get(tag) for tag in tags if tag & 0xFFFF)
            return are_alike and np.array_equal(dicom.decode(one), dicom.decode(two))
    except SktextureError:
        return False


def is_stack(files: list[Header]) -> bool:
    """Whether a series' files are slices that have positions, and not separate pictures."""
    slices = [one for one in files if not one.is_scout and not one.fault]
    return len(slices) > 1 and all(one.position for one in slices)


def is_of_series(path: Path, series: str | int) -> bool:
    """Whether a file is of the series that has this UID, number or code."""
    one, wanted = read_header(path), str(series).strip()
    return one is not None and (wanted in sort_series([one]) or _is_called(one, wanted))


def _is_called(header: Header, wanted: str) -> bool:
    is_number = wanted.isdecimal() and header.number.lstrip("+").isdecimal()
    return int(wanted) == int(header.number) if is_number else wanted == header.series_uid


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    changed = status.st_mtime_ns if os.name == "nt" else status.st_ctime_ns  # there, of its making
    return status.st_ino, status.st_size, status.st_mtime_ns, changed


def _is_settled(stamp: tuple[int, ...] | None, now: int) -> bool:
    """Whether a further change would get another time. Some file systems count in seconds."""
    return stamp is None or now - stamp[-1] > (3 * 10**9 if stamp[-1] % 10**7 == 0 else 2 * 10**7)


class _Tree(NamedTuple):
    series: dict[str, list[Header]]
    damaged: list[Path]  # of no known series
    folders: list[Path]
    stamps: dict[Path, tuple[int, ...] | None]
    began: int

    def named(self, wanted: str) -> list[list[Header]]:
        if wanted in self.series:
            return [self.series[wanted]]
        return [files for files in self.series.values() if _is_called(files[0], wanted)]

    def still_holds(self, wanted: str) -> bool:
        files = [one.path for series in self.named(wanted) for one in series]
        return bool(files) and all(
            _is_settled(self.stamps[path], self.began) and self.stamps[path] == _stamp(path)
            for path in (*self.folders, *self.damaged, *files)
        )


_trees: dict[Path, _Tree] = {}
_lock = threading.Lock()


def _survey(root: Path) -> _Tree:
    began, listings = time.time_ns(), list(walk(root))
    folders = [listing.folder for listing in listings]
    files = [path for listing in listings for path in listing.files]
    stamps = {path: _stamp(path) for path in folders + files}
    headers = [header for path in files if (header := read_header(path))]
    damaged = [one.path for one in headers if one.fault and not one.series_uid]
    return _Tree(sort_series(headers), damaged, folders, stamps, began)


def files_of_series(root: Path, series: str | int) -> list[Path]:
    """List the files below `root` of the series that has this UID, number or code."""
    root, wanted = root.absolute(), str(series).strip()
    with _lock:
        tree = _trees.pop(root, None)
        if tree is None or not tree.still_holds(wanted):
            tree = _survey(root)
        _trees[root] = tree
        if len(_trees) > _TREES_REMEMBERED:
            del _trees[next(iter(_trees))]
    found = tree.named(wanted)
    if len(found) != 1:
        held = "; ".join(
            f"{name} (number {files[0].number or 'none'}, {len(files)} files)"
            for name, files in list(tree.series.items())[:_SERIES_SHOWN]
        ) + "; ..." * (len(tree.series) > _SERIES_SHOWN)
        raise ReadError(
            f"it holds {len(found) or 'no'} series {wanted!r}. Choose among: {held or 'nothing'}. "
            "`sktexture index` lists them all."
        )
    if tree.damaged:
        note(
            ReadWarning,
            "A file in the folder is too damaged to tell its series, which may lack an end slice.",
            tree.damaged[0].name,
        )
    return [one.path for one in found[0]]
