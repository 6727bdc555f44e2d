"""What Windows does differently, acted out with the rules of Python's own source."""

import os
import sys
from pathlib import Path

import pytest

from sktexture.io.disk.files import all_or_nothing, whole_or_nothing
from sktexture.io.disk.scratch import scratch_folder
from sktexture.io.outputs import check_folder


def test_a_folder_that_may_not_be_written_is_tried_once(tmp_path, monkeypatch):
    tried = []

    def denied(path, *_):
        tried.append(path)
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(os, "mkdir", denied)
    with pytest.raises(PermissionError, match="Nothing can be written"):
        check_folder(tmp_path)
    assert len(tried) == 1


def test_only_caches_are_made_in_private_folders(tmp_path, monkeypatch):
    """Windows turns the mode 0o700, and no other, into access for the owner alone."""
    modes, mkdir = [], os.mkdir
    monkeypatch.setattr(os, "mkdir", lambda path, mode: modes.append(mode) or mkdir(path, mode))
    with whole_or_nothing(tmp_path / "a") as draft:
        draft.touch()
    for _ in ("new", "existing"):
        with all_or_nothing(tmp_path / "b", overwrite=True) as draft:
            (draft / "c").touch()
    assert modes
    assert 0o700 not in modes
    with scratch_folder(tmp_path):
        assert 0o700 in modes


def test_a_file_that_is_open_elsewhere_leaves_the_earlier_report_whole(tmp_path, monkeypatch):
    def locked(path, *arguments, opened=Path.open, **options):
        if path == tmp_path / "b.csv":
            raise PermissionError(13, "The process cannot access the file")
        return opened(path, *arguments, **options)

    def write(text):
        with all_or_nothing(tmp_path, overwrite=True) as draft:
            for name in ("a.csv", "b.csv"):
                (draft / name).write_text(text)

    write("old")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.setattr(Path, "open", locked)
        with pytest.raises(PermissionError, match="b.csv is open or read-only"):
            write("new")
    assert (tmp_path / "a.csv").read_text() == "old"
