"""Listing the cases in a folder of class folders."""

import re
from pathlib import Path

import pandas as pd

from sktexture.exceptions import StudyError
from sktexture.io.files import is_hidden, visible_files
from sktexture.io.reading import format_of, is_image_file

_NOT_CLASSES = {"images", "masks", "labels", "segmentations", "train", "test", "val"}
_MASK_NAME = re.compile(r"(.+)[-_.](mask|seg|roi)", re.IGNORECASE)


def list_class_folders(root: Path) -> pd.DataFrame:
    """Return the path, label, patient and mask of each case; the last two if there are any."""
    classes = {folder: paths for folder in _folders(root) if (paths := list_images(folder))}
    if not classes or _NOT_CLASSES & {folder.name.lower() for folder in classes}:
        raise StudyError(
            f"{root} should hold one folder of images per class, but holds "
            f"{[folder.name for folder in classes] or 'none'}. Pass a label table, or the folder "
            "just above the class folders."
        )
    rows = []
    for folder, paths in classes.items():
        by_stem = {_stem(path): path for path in paths}
        masks = {
            by_stem[owner]: path
            for path in paths
            if (match := _MASK_NAME.fullmatch(_stem(path).name))
            and (owner := path.with_name(match[1])) in by_stem
        }
        for path in sorted(set(paths) - set(masks.values())):
            parts = path.relative_to(folder).parts
            if _MASK_NAME.fullmatch(f"any_{_stem(path).name}") or "masks" in map(str.lower, parts):
                raise StudyError(
                    f"{path} looks like a mask, but of which image is unclear. Name it like its "
                    "image with '_mask' added, or list the cases in a label table."
                )
            rows.append(
                {
                    "path": path.relative_to(root).as_posix(),
                    "label": folder.name,
                    "patient": parts[0] if len(parts) > 1 or path.is_dir() else "",
                    "mask": masks[path].relative_to(root).as_posix() if path in masks else "",
                }
            )
    frame = pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype=object)
    return frame.loc[:, (frame != "").any()]


def list_images(folder: Path) -> list[Path]:
    """List the images below a folder. A folder of DICOM slices that have positions is one image."""
    files = [path for path in visible_files(folder) if is_image_file(path)]
    dicom = [path for path in files if format_of(path) == "dicom"]
    if dicom:
        from sktexture.io.dicom.series import holds_a_volume

        if holds_a_volume(dicom):
            files = [folder, *sorted(set(files) - set(dicom))]
    return files + [path for inner in _folders(folder) for path in list_images(inner)]


def _folders(parent: Path) -> list[Path]:
    return sorted(path for path in parent.iterdir() if path.is_dir() and not is_hidden(path.name))


def _stem(path: Path) -> Path:
    return path if path.is_dir() else path.with_name(Path(path.name.removesuffix(".gz")).stem)
