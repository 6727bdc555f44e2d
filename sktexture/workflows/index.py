"""Indexing a DICOM export into a CSV file."""

import os
from pathlib import Path

import pandas as pd

from sktexture.datasets.indexing import index_dicom, reasons
from sktexture.exceptions import without_names
from sktexture.io.disk.files import whole_or_nothing
from sktexture.io.outputs import check_csv_file
from sktexture.io.tables.writing import write_csv


def write_index(
    folder: Path, target: Path, key_file: Path | None, overwrite: bool, verbose: bool
) -> list[str]:
    """Write the index, and beside it the files that are set aside. Return a summary."""
    aside_target = target.with_name(f"{target.stem}_set_aside.csv")
    for path in (target, aside_target):
        check_csv_file(path, overwrite)
    index = index_dicom(folder, key_file=key_file, verbose=verbose)
    aside = index.attrs.pop("set_aside")
    # Named by a relative path, the export can be moved together with its index.
    if not folder.expanduser().anchor and Path.cwd().drive == target.absolute().drive:
        start = os.path.relpath(os.path.realpath(folder), os.path.realpath(target.parent))
        for column in ("path", "mask"):
            index[column] = [path and _from(start, folder, path) for path in index[column]]
    with whole_or_nothing(target, overwrite) as draft:
        write_csv(index, draft)
        if aside or aside_target.exists():
            with whole_or_nothing(aside_target, overwrite) as aside_draft:
                write_csv(pd.DataFrame(aside.items(), columns=["file", "reason"]), aside_draft)
    n_rois, n_patients = int((index["mask"] != "").sum()), index["patient"].nunique()
    listed = "It is" if len(aside) == 1 else f"All {len(aside)} are"
    faulty = index.loc[index["problem"] != "", "series"].unique().tolist()
    return [
        *map(without_names, reasons({Path(path): why for path, why in aside.items()}, folder)),
        *[f"{listed} listed in {aside_target}"] * bool(aside),
        *[f"See the column 'problem' for {', '.join(faulty)}."] * bool(faulty),
        f"Saved {index['series'].nunique()} series and {n_rois} ROI{'s' * (n_rois != 1)} of "
        f"{n_patients} patient{'s' * (n_patients != 1)} to {target}",
    ]


def _from(start: str, folder: Path, path: str) -> str:
    """Spell a path below `folder` from `start`, so that it does not look like a formula."""
    text = Path(start, os.path.relpath(path, folder)).as_posix()
    return text if text.startswith(".") else f"./{text}"
