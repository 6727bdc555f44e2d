"""Pairing the masks in a class folder with their images, by their names."""

import os
import re
import zipfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from sktexture.exceptions import ReadError, StudyError, hold_notes
from sktexture.io import read_image
from sktexture.io.formats.suffixes import OUTLINE_ENDINGS, stem_of

_SURE = r"masks?|segs?|segm|segmentations?|labelmaps?"
# These also name crops and classes, so they count only beside an image of the same name.
_LIKELY = r"rois?|vois?|labels?|gt|ground[-_ ]?truth|contours?|outlines?|annotations?|anno"
_WORD = rf"(?:{_SURE}|{_LIKELY})"
_NAMES_OWNER = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(.+?)[-_. ]*{_WORD}(?:[-_. ]*\d+|[-_. ].*)?()",
        rf"(){_WORD}[-_. ]*(.+)",
        rf"(.+?)[-_. ]{_WORD}([-_. ].+)",
    )
]
_IS_MASK = re.compile(rf"(?<![^\W\d_])({_SURE})(?![^\W\d_])|(^|[-_.])roi$", re.IGNORECASE)
_IS_BARE = re.compile(rf"({_SURE}|roi|labels?|gt)[-_ ]?\d*", re.IGNORECASE)
_IMAGE_WORD = re.compile(r"[-_. ](image|img|scan|orig(inal)?)$|^(image|img|scan)[-_. ]?", re.I)
_MASK_FOLDER = re.compile(rf"{_SURE}|labels(tr|ts)?|gt|ground[-_ ]?truth|annotations?", re.I)
_MOST_LABELS = 2


def pair_masks(paths: list[Path], top: Path) -> dict[Path, list[Path]]:
    """Return the masks of each image below `top`. A mask of no clear image is refused."""
    stems = {path: path.name if path.is_dir() else stem_of(path) for path in paths}
    named: dict[tuple[Path, str], list[Path]] = defaultdict(list)
    beside = defaultdict(list)
    for path, stem in stems.items():
        if not _IS_MASK.search(stem) and not _IS_BARE.fullmatch(stem):
            beside[path.parent].append(path)
            for name in {stem, _IMAGE_WORD.sub("", stem)}:
                named[path.parent, name.casefold()].append(path)

    def called(names: list[str], path: Path) -> list[Path]:
        found = (
            [p for p in named.get((path.parent, n.casefold()), ()) if p != path] for n in names
        )
        return next(filter(None, found), [])

    owners = {}
    for path, stem in stems.items():
        matches = filter(None, (pattern.fullmatch(stem) for pattern in _NAMES_OWNER))
        found = called([match[1] + match[2] for match in matches], path)
        is_mask = bool(found or _IS_MASK.search(stem) or _IS_BARE.fullmatch(stem))
        if not found and _IS_BARE.fullmatch(stem) and path.parent != top:
            found = beside[path.parent]
        if not is_mask:  # such as "7_tumour" beside "7"
            starts = [stem[: cut.start()] for cut in re.finditer(r"[-_. ]", stem)]
            found = called(starts[::-1], path)
            is_mask = bool(found) and _has_few_values(path) and not _has_few_values(found[0])
        is_filed_so = any(map(_MASK_FOLDER.fullmatch, path.relative_to(top).parts[:-1]))
        if is_filed_so or (is_mask and len(found) != 1):
            raise StudyError(
                f"{path} looks like a mask, but of which image is unclear. Name it like its "
                "image with '_mask' added, or list the cases in a label table."
            )
        if is_mask:
            owners[path] = found[0]
    masks: dict[Path, list[Path]] = {path: [] for path in paths if path not in owners}
    for mask, image in owners.items():
        while image in owners:  # "a_roi_2" names "a_roi", which is a mask itself
            image = owners[image]
        masks[image].append(mask)
    return masks


def _has_few_values(path: Path) -> bool:
    try:
        with hold_notes():
            return len(np.unique(read_image(path).pixels)) <= _MOST_LABELS
    except ReadError:
        return False  # it stays a case, and is named when it is read


def outlines_beside(image: Path) -> list[Path]:
    """Find the file of ImageJ, QuPath or LabelMe that is named like an image."""
    names = [
        stem + word + ending
        for stem in dict.fromkeys([stem_of(image), image.name])
        for word in ("", "_roi", "_RoiSet")
        for ending in OUTLINE_ENDINGS
    ]
    found = [path for name in names if os.path.isfile(path := image.with_name(name))]
    return [path for path in found if _holds_outlines(path)]


def _holds_outlines(path: Path) -> bool:
    """Tell them from other archives, and from the JSON that converters leave beside an image."""
    if path.suffix == ".json":
        with path.open("rb") as file:
            return bool(re.search(rb'"(shapes|coordinates)"\s*:', file.read(1 << 16)))
    if path.suffix == ".zip" and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return any(name.lower().endswith(".roi") for name in archive.namelist())
    return True
