"""Refusing an output before the work: one that cannot be written, or that is an input."""

import os
from collections.abc import Iterable
from pathlib import Path

from sktexture.io.disk.files import PathLike, refuse_existing
from sktexture.io.disk.scratch import scratch_folder
from sktexture.io.disk.tree import files_below
from sktexture.io.reading import companions, is_image_file

_COMPRESSED = (".gz", ".bz2", ".xz", ".zip")


def check_file(path: Path, overwrite: bool) -> None:
    """Refuse a name under which no file can be written. Nothing is left on the disk."""
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Name a file, or move the folder away.")
    refuse_existing(path, overwrite)
    check_folder(path.parent)


def check_folder(folder: Path) -> None:
    """Refuse a folder that cannot be written in, or made."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        what = "a file" if nearest.exists() else "a broken link"
        raise FileExistsError(f"{nearest} is {what}. Name a folder for the results.")
    try:
        with scratch_folder(nearest):  # permissions alone do not tell, on a network or a full disk
            pass
    except OSError as error:
        raise PermissionError(
            f"Nothing can be written in {nearest} ({error.strerror}). Choose another folder."
        ) from error


def check_csv_file(path: Path, overwrite: bool) -> None:
    """Refuse a name that is unfit for a CSV file."""
    if path.is_file() and is_image_file(path):
        raise FileExistsError(
            f"{path} is an image, which a table never replaces. Choose a new name."
        )
    ending = (path.with_suffix("") if path.suffix in _COMPRESSED else path).suffix.lower()
    if ending[1:2].isalpha() and ending not in (".csv", ".txt"):
        raise ValueError(f"{path}: '{ending}' is not written. End the table's name with .csv.")
    check_file(path, overwrite)


def refuse_inputs(outputs: Iterable[Path], inputs: Iterable[PathLike]) -> None:
    """Refuse to replace an input, by any name or link. A folder stands for the images in it."""
    # realpath also sees through "new/../table.csv", which leads nowhere until "new" is made.
    at_risk = {key: path for path in outputs if (key := _identity(os.path.realpath(path)))}
    if not at_risk:
        return
    for source in map(Path, dict.fromkeys(inputs)):
        for image in files_below(source) if os.path.isdir(source) else [source]:
            for file in (image, *companions(image)):
                output = at_risk.get(_identity(file) or ())
                if output and (image == source or is_image_file(image)):
                    raise FileExistsError(
                        f"{output} is the input {file}, which is never replaced. "
                        "Choose another name."
                    )


def _identity(path: PathLike) -> tuple[int | str, ...] | None:
    if not os.path.isfile(path):
        return None
    status = os.stat(path)
    return status.st_dev, status.st_ino or os.path.realpath(path)  # some disks number no files
