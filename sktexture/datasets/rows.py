"""The faults that a study's rows can have. `cases` has one column of text per role."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

import pandas as pd

from sktexture.datasets.patients import plain_id, plain_word
from sktexture.datasets.tables import locate

_WAY_OUT = {
    "site": " If it is not where the images were made, pass site=None.",
    "id": " If it names patients, pass it as group= or --patient.",
}


def bad_rows(cases: pd.DataFrame, images: list[str], names: Mapping[str, str]) -> Iterator[str]:
    """Find empty cells, two spellings of one thing, and repeated cases."""
    for roles in [
        images,
        *([role] for role in ("label", "patient", "site", "id") if role in cases),
    ]:
        what = " and ".join(repr(names[role]) for role in roles)
        for row in cases.index[(cases[roles] == "").all(axis=1)]:
            yield (
                f"row {row}: {what} {'are' if roles[1:] else 'is'} empty. Fill it in, or delete "
                f"the row.{_WAY_OUT['site'] * (roles == ['site'])}"
            )
    for role in cases.columns.intersection(["label", "patient", "site"]):
        spellings = cases[role].drop_duplicates()
        plain = spellings.map(plain_id if role == "patient" else plain_word)
        for _, same in spellings[plain.duplicated(keep=False)].groupby(plain):
            listed = " and ".join(f"{text!r} (row {row})" for row, text in same.items())
            yield (
                f"{listed} in {names[role]!r} differ only in case, punctuation or leading zeros. "
                "Spell them alike or, if they are not the same, clearly apart."
            )
    for keys in [["id"], *([image, "series", "volume", "mask", "mask_label"] for image in images)]:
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
            yield f"rows {rows} repeat {names[first]!r} {values[0]!r}. Keep one.{way_out}"


def missing_files(paths: pd.DataFrame, folder: Path) -> Iterator[str]:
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
                yield f"row {row}: {path} does not exist." + f" Is it {similar!r}?" * bool(similar)


def own_masks(paths: pd.DataFrame, folder: Path) -> Iterator[str]:
    """Find the files that are their own masks. A folder may hold a series and its outlines."""
    rows = [
        row
        for role in (paths.columns.drop("mask") if "mask" in paths else [])
        for row, image, mask in zip(paths.index, paths[role], paths["mask"], strict=True)
        if mask
        and os.path.abspath(path := locate(mask, folder)) == os.path.abspath(locate(image, folder))
        and not os.path.isdir(path)
    ]
    if rows:
        yield (
            f"row {rows[0]}{f' and {len(rows) - 1} more' * (len(rows) > 1)}: the image and its "
            "mask are the same file. Give the scan as the image, and its outline as the mask."
        )


def mixed_masks(cases: pd.DataFrame) -> str | None:
    """Name the cases without a mask, if others have one."""
    bare = cases[cases["mask"] == ""] if "mask" in cases else cases
    if len(bare) in (0, len(cases)):
        return None
    listed = ", ".join(f"{name!r} (row {row})" for row, name in bare["id"].head(10).items())
    return (
        f"{len(bare)} of {len(cases)} cases have no mask: {listed}{', ...' * (len(bare) > 10)}. "
        "Their ROI would be the whole image, and a classifier would learn that."
    )
