"""Scratch folders that go when their run ends or, if it is killed, when the next one starts.

A run holds a lock in its folder, which the system releases however the run ends.
"""

import os
import platform
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from filelock import FileLock

_PREFIX = ".sktexture-"
# Locks may not reach across a network, so only the computer that made a folder judges it.
_OWNER = f"A scratch folder of sktexture on {platform.node()}\n".encode(errors="replace")


@contextmanager
def scratch_folder(parent: Path, private: bool = True) -> Iterator[Path]:
    """Provide an empty folder below `parent`, and remove it afterwards.

    One for drafts must not be private: on Windows, a file keeps that when it is moved out.
    """
    _remove_leftovers_once(parent.absolute())
    with ExitStack() as stack:
        # Where it may not write, mkdtemp on Windows tries two billion other names.
        folder = parent.absolute() / f"{_PREFIX}{secrets.token_hex(8)}"
        folder.mkdir(0o700 if private else 0o777)
        stack.callback(_remove_if_emptied, folder)
        with suppress(OSError, NotImplementedError):  # a disk without locks: it stays unclaimed
            stack.enter_context(FileLock(folder / "lock", timeout=0))
            (folder / "owner").write_bytes(_OWNER)
        (folder / "work").mkdir()
        # First, so that a run killed while it cleans up leaves a folder that is still claimed.
        stack.callback(shutil.rmtree, folder / "work", ignore_errors=True)
        yield folder / "work"


def _remove_if_emptied(folder: Path) -> None:
    """If removing the work was interrupted, the claim stays, so that the next run finds it."""
    if not (folder / "work").exists():
        shutil.rmtree(folder, ignore_errors=True)


def remove_leftovers(parent: Path) -> None:
    """Remove this user's scratch folders in `parent` whose run has ended."""
    with suppress(OSError):
        for name in os.listdir(parent):
            if name.startswith(_PREFIX):
                with suppress(OSError, NotImplementedError):  # a lock's Timeout is an OSError
                    _remove_if_abandoned(parent / name)


# Listing a folder before each file that is written to it would take quadratic time.
_remove_leftovers_once = lru_cache(maxsize=256)(remove_leftovers)


def _remove_if_abandoned(folder: Path) -> None:
    if folder.is_symlink() or (hasattr(os, "getuid") and folder.stat().st_uid != os.getuid()):
        return
    if (folder / "owner").read_bytes() == _OWNER:
        with FileLock(folder / "lock", timeout=0):
            shutil.rmtree(folder / "work", ignore_errors=True)
        _remove_if_emptied(folder)
