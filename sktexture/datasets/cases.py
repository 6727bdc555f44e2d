"""A table's rows as cases: the text of each role, an id, and images that stay on disk."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from sktexture.datasets.choices import reading_options
from sktexture.datasets.rows import mask_role
from sktexture.datasets.spacing import Sizes
from sktexture.datasets.tables import locate, texts
from sktexture.image import Image
from sktexture.io import FileImage, ImageSource
from sktexture.io.disk.files import readable
from sktexture.io.labels import Label
from sktexture.io.tables.numbers import is_gap


def key_texts(frame: pd.DataFrame, columns: Mapping[str, str]) -> pd.DataFrame:
    """Return one column of text per role."""
    text = {role: texts(frame[column]) for role, column in columns.items()}
    cases = pd.DataFrame(text, dtype=object)
    for role in cases.columns.intersection(["label", "patient", "site"]):
        cases[role] = cases[role].map(readable).str.normalize("NFC")  # accents have two spellings
    if "path 1" in cases:
        for role in cases.filter(regex="^(path|mask)( |$)"):
            cases[role] = cases[role].mask(cases[role].map(is_gap), "")
    return cases


def case_ids(cases: pd.DataFrame, images: list[str]) -> pd.Series:
    """Name each case by its id or its path, with whatever else tells it from another."""
    ids = cases["id" if "id" in cases else "path"]
    for role in images:
        ids = ids.mask(ids == "", cases[role])
    for role in filter(cases.__contains__, ["series", "volume", "mask", "mask_label"]):
        ids = ids.mask(ids.duplicated(keep=False), ids + " | " + cases[role])
    return ids


def case_images(
    cases: pd.DataFrame,
    names: Mapping[str, str],
    folder: Path,
    mask_label: Label,
    sizes: Sequence[Sizes | None],
    suv: bool,
) -> dict[str, list[Image | None]]:
    """Return the columns of images. `names` gives that of each role."""
    images: dict[str, list[Image | None]] = {name: [] for name in names.values()}
    for case, spacing in zip(cases.to_dict("records"), sizes, strict=True):
        label = (case["mask_label"] or None) if "mask_label" in case else mask_label
        is_named_by_path = case["id"] in [case[role] for role in names]
        for role, name in names.items():
            drawn = case.get(mask_role(role, cases))
            mask = locate(drawn, folder) if drawn else None
            files = case[role] and ImageSource.of(
                locate(case[role], folder),
                mask,
                label if mask else None,
                spacing,
                suv=suv,
                **reading_options(case),
            )
            called = f"{case['id']} [{name}]" if len(names) > 1 else case["id"]
            called = case[role] if is_named_by_path else called
            images[name].append(FileImage(files, called) if files else None)
    return images
