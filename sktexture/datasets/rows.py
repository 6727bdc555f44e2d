"""The faults that a study's rows can have. `cases` has one column of text per role."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

import pandas as pd

from sktexture.datasets.patients import plain_id, plain_word
from sktexture.datasets.tables import locate
from sktexture.exceptions import Remark
from sktexture.io.tables.numbers import SPREADSHEET_ERROR
from sktexture.io.tables.reading import Problem

_ROUNDED_ID = re.compile(r"\d([.,]\d+)?[eE]\+\d\d")
_OWN_MASK = (
    "the image and its mask are the same file. Give the scan as the image, and its outline as the "
    "mask."
)
_WAY_OUT = {
    "site": " If it is not where the images were made, pass site=None.",
    "id": " If it names patients, pass it as group= or --patient.",
}


def empty_cells(
    cases: pd.DataFrame, images: list[str], roles: Iterable[str], names: Mapping[str, str]
) -> Iterator[Problem]:
    """Find the rows that lack their images or one of `roles`, or hold a spreadsheet's mishap."""
    present = [role for role in roles if role in cases]
    for group in [images, *([role] for role in present)]:
        what = f"{' and '.join(repr(names[role]) for role in group)} {'are' if group[1:] else 'is'}"
        way_out = _WAY_OUT["site"] * (group == ["site"])
        for row in cases.index[(cases[group] == "").all(axis=1)]:
            yield Problem(f"{what} empty. Fill it in, or delete the row.{way_out}", row)
    for role in present:
        for row, text in cases[role].items():
            if SPREADSHEET_ERROR.fullmatch(text):
                fix = "a spreadsheet's error. Fill in the value, or delete the row."
                yield Problem(f"{names[role]!r} is {text!r}, {fix}", row)
            elif role in ("patient", "id") and _ROUNDED_ID.fullmatch(text):
                fix = "a long number that a spreadsheet has rounded. Format the column as text."
                yield Problem(f"{names[role]!r} is {text!r}, {fix}", row)


def clashes(cases: pd.DataFrame, images: list[str], names: Mapping[str, str]) -> Iterator[Problem]:
    """Find two spellings of one thing, and repeated cases."""
    for role in cases.columns.intersection(["label", "patient", "site"]):
        spellings = cases[role].drop_duplicates()
        plain = spellings.map(plain_id if role == "patient" else plain_word)
        for _, same in spellings[plain.duplicated(keep=False)].groupby(plain):
            listed = " and ".join(f"{text!r} (row {row})" for row, text in same.items())
            yield Problem(
                f"{listed} in {names[role]!r} differ only in case, punctuation or leading zeros. "
                "Spell them alike or, if they are not the same, clearly apart."
            )
    for keys in [
        ["id"],
        *([image, "series", "volume", mask_role(image, cases), "mask_label"] for image in images),
    ]:
        if (first := keys[0]) not in cases:
            continue
        key = cases[[role for role in keys if role in cases]]
        for values, same in key[key.duplicated(keep=False) & (key[first] != "")].groupby(list(key)):
            rows = " and ".join(map(str, same.index))
            way_out = _WAY_OUT.get(first, "")
            labels = cases["label"][same.index] if "label" in cases and "mask" in key else [""]
            if len(set(labels)) > 1 and all(map(str.isdecimal, labels)):
                way_out = (
                    f" If {names['label']!r} numbers the ROIs of the mask, pass "
                    f"mask_label={names['label']!r} or --mask-label {names['label']}."
                )
            yield Problem(f"rows {rows} repeat {names[first]!r} {values[0]!r}. Keep one.{way_out}")


def missing_files(paths: pd.DataFrame, folder: Path) -> Iterator[Problem]:
    """Find the paths that lead nowhere, and suggest a file of a similar name."""

    def loosely(name: str) -> str:
        return re.sub(r"(?<!\d)0+(?=\d)", "", name.casefold().split(".")[0])

    @cache
    def neighbours(parent: Path) -> dict[str, str]:
        return {loosely(p.name): p.name for p in parent.iterdir()} if os.path.isdir(parent) else {}

    for role in paths:
        for row, text in paths[role].items():
            if text and not os.path.exists(path := locate(text, folder)):
                similar = neighbours(path.parent).get(loosely(path.name))
                hint = f" Is it {similar!r}?" * bool(similar)
                yield Problem(f"{path} does not exist.{hint}", row)


def mask_role(image: str, cases: pd.DataFrame) -> str:
    """Return the role of the masks for one role of images: their own, or those of all."""
    own = image.replace("path", "mask")
    return own if own in cases else "mask"


def own_masks(paths: pd.DataFrame, folder: Path) -> Iterator[Problem]:
    """Find the files that are their own masks. A folder may hold a series and its outlines."""
    for role in paths.filter(like="path") if "mask" in paths else []:
        masks = paths[mask_role(role, paths)]
        for row, image, mask in zip(paths.index, paths[role], masks, strict=True):
            path = os.path.abspath(locate(mask, folder))
            if mask and path == os.path.abspath(locate(image, folder)) and not os.path.isdir(path):
                yield Problem(_OWN_MASK, row)


def mixed_masks(cases: pd.DataFrame) -> Remark | None:
    """Name the cases without a mask, if others have one."""
    if "mask" not in cases:
        return None
    is_bare = pd.Series(False, cases.index)
    for role in cases.filter(like="path"):
        has_none = cases[mask_role(role, cases)][cases[role] != ""] == ""
        is_bare |= (has_none & ~has_none.all()).reindex(cases.index, fill_value=False)
    if (bare := cases[is_bare]).empty:
        return None
    listed = ", ".join(f"{name!r} (row {row})" for row, name in bare["id"].head(10).items())
    share, more = f"{len(bare)} of {len(cases)} cases have no mask", ", ..." * (len(bare) > 10)
    rows = ", ".join(f"row {row}" for row in bare.index[:10])
    harm = "Their ROI would be the whole image, and a classifier would learn that."
    return Remark.of(f"{share}: {listed}{more}. {harm}", f"{share}: {rows}{more}. {harm}")
