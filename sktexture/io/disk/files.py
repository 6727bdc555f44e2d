"""Listing files, naming the file in an error, and writing a file whole or not at all."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from sktexture.exceptions import ArgumentError, ReadError, SktextureError
from sktexture.io.disk.scratch import scratch_folder

PathLike = str | os.PathLike[str]


def as_path(given: PathLike, name: str = "path") -> Path:
    """Take a user's argument as a path."""
    if not isinstance(given, str | os.PathLike):
        raise ArgumentError(f"{name} must be a path, not {type(given).__name__}.")
    return Path(given).expanduser()


def visible_files(folder: Path) -> list[Path]:
    """List a folder's files in order, less the hidden ones that operating systems leave."""
    return sorted(path for path in folder.iterdir() if not is_hidden(path.name) and path.is_file())


def is_hidden(name: str) -> bool:
    """Whether a file or folder is not the user's own."""
    return name.startswith((".", "__MACOSX", "~$"))


def readable(text: str) -> str:
    r"""Return text that UTF-8 can hold. A stray byte in a file's name is spelt out, as \xfc."""

    def spelt_out(match: re.Match[str]) -> str:
        code = ord(match[0])
        return f"\\x{code % 256:02x}" if code >> 8 in (0, 0xDC) else f"\\u{code:04x}"

    return re.sub(r"[\0\ud800-\udfff]", spelt_out, text)


def first_bytes(path: Path) -> bytes:
    """Return enough of a file to tell its format."""
    with path.open("rb") as file:
        return file.read(132)


@contextmanager
def naming(name: object) -> Iterator[None]:
    """Start any error from reading with the file's name. Decoders raise errors of many types."""
    try:
        yield
    except SktextureError as error:
        raise error.about(name, known_as=Path(str(name)).name) from error.__cause__
    except (MemoryError, ImportError):
        raise
    except OSError as error:
        problem = error.strerror or f"it is truncated or damaged ({error}). Copy it again"
        raise ReadError(f"{problem}.").about(name) from error
    except Exception as error:
        problem = f"it is truncated, damaged or unsupported ({error})."
        raise ReadError(problem).about(name) from error


def refuse_existing(path: Path, overwrite: bool = False) -> None:
    """Refuse to replace a file unasked, or ever to replace a folder that holds anything."""
    if path.is_dir():
        if any(path.iterdir()):
            raise FileExistsError(f"{path} is a folder that is not empty. Choose a new name.")
    elif path.exists() and not overwrite:
        raise FileExistsError(
            f"{path} exists. Choose another name, or pass --overwrite (overwrite=True)."
        )
    elif path.exists() and sys.platform == "win32":
        try:  # an open or read-only file cannot be replaced there, which would leave half a report
            path.open("r+b").close()
        except PermissionError:
            raise PermissionError(
                f"{path} is open or read-only. Close it, or choose another name."
            ) from None


@contextmanager
def whole_or_nothing(path: Path, overwrite: bool = False) -> Iterator[Path]:
    """Provide a name to write a file or folder to, which becomes `path` if nothing fails."""
    refuse_existing(path, overwrite)
    path.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(path.parent, private=False) as scratch:
        yield scratch / path.name
        refuse_existing(path, overwrite)
        if path.is_dir():
            path.rmdir()
        os.replace(scratch / path.name, path)


@contextmanager
def all_or_nothing(folder: Path, overwrite: bool = False) -> Iterator[Path]:
    """Provide a folder to write files in, which all move into `folder` if nothing fails."""
    if not folder.is_dir():
        with whole_or_nothing(folder) as draft:
            draft.mkdir()
            yield draft
        return
    with scratch_folder(folder, private=False) as draft:
        yield draft
        written = sorted(draft.iterdir())
        for file in written:
            refuse_existing(folder / file.name, overwrite)
        for file in written:
            os.replace(file, folder / file.name)


def new_folder(folder: Path) -> AbstractContextManager[Path]:
    """Provide a folder to fill. One that is there and empty stays, as it may be a mounted disk."""
    refuse_existing(folder)
    return all_or_nothing(folder)
