"""Walking a tree of folders, with its links, to a limited depth."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sktexture.exceptions import SizeLimitError
from sktexture.io.disk.files import is_hidden

MAX_DEPTH = 32


class Listing(NamedTuple):
    """A folder's visible files, broken links among them, and why any subfolder is not entered."""

    folder: Path
    files: list[Path]
    skipped: dict[Path, str]


def walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Listing]:
    """List a folder and then its subfolders, in order. `above` holds the real paths so far."""
    if len(above) > MAX_DEPTH:
        raise SizeLimitError(f"{folder} is past the limit of {MAX_DEPTH} folders deep. Move it up.")
    above = (*above, folder.resolve())
    with os.scandir(folder) as found:
        entries = sorted((e for e in found if not is_hidden(e.name)), key=lambda e: e.name)
    listing, inner = Listing(folder, [], {}), []
    for entry in entries:
        path, is_link = folder / entry.name, entry.is_symlink()
        if (is_link and not os.path.exists(path)) or entry.is_file():
            listing.files.append(path)
        elif not entry.is_dir():
            continue  # a pipe or a device
        elif is_link and any(real.is_relative_to(path.resolve()) for real in above):
            listing.skipped[path] = "a link to a folder above it"
        elif not os.access(path, os.R_OK | os.X_OK):
            listing.skipped[path] = "a folder that you may not read"
        else:
            inner.append(path)
    yield listing
    for path in inner:
        yield from walk(path, above)


def files_below(folder: Path) -> list[Path]:
    """List the files that `walk` finds."""
    return [path for listing in walk(folder) for path in listing.files]
