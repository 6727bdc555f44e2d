"""Images that another library has read. They go through a file, so one reader serves both."""

import copy
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from sktexture.exceptions import ArgumentError, ReadError
from sktexture.image.checks import knows_its_place
from sktexture.io.disk.scratch import scratch_folder

_MODALITY = "0008|0060"


@contextmanager
def as_file(item: Any, role: str, suv: bool = False) -> Iterator[Path]:
    """Provide the path that was given, or a private file that holds the object."""
    if isinstance(item, str | os.PathLike):
        yield Path(item)
        return
    with scratch_folder(Path(gettempdir())) as folder:
        yield _written(item, folder, role, suv)


def _is(item: Any, module: str, name: str) -> bool:
    """Test for a class without importing its library."""
    return module in sys.modules and isinstance(item, getattr(sys.modules[module], name))


def _written(item: Any, folder: Path, role: str, suv: bool) -> Path:
    if _is(item, "SimpleITK", "Image"):
        itk = sys.modules["SimpleITK"]
        if suv and item.HasMetaDataKey(_MODALITY) and item.GetMetaData(_MODALITY).strip() == "PT":
            raise ReadError("it is PET in its stored unit. For SUV pass its files; else suv=False.")
        if item.GetPixelIDTypeAsString().startswith("label"):
            item = itk.LabelMapToLabel(item)
        itk.WriteImage(item, str(folder / "image.nrrd"))
        return folder / "image.nrrd"
    if _is(item, "nibabel.spatialimages", "SpatialImage"):
        return _written_nifti(item, folder / "image.nii")
    datasets = item if isinstance(item, list | tuple) else [item]
    if datasets and all(_is(one, "pydicom", "Dataset") for one in datasets):
        for k, dataset in enumerate(datasets):
            has_syntax = "TransferSyntaxUID" in getattr(dataset, "file_meta", ())
            encoding = {} if has_syntax else {"implicit_vr": False, "little_endian": True}
            copy.deepcopy(dataset).save_as(folder / f"{k}.dcm", **encoding)
        return folder if datasets[1:] else folder / "0.dcm"
    if knows_its_place(item):
        raise ReadError(
            f"it is a {type(item).__name__}, whose spacing would be lost. Pass its file, or "
            "nibabel.Nifti1Image(array, affine)."
        )
    raise ArgumentError(
        f"{role} must be a path, or an image of SimpleITK, nibabel or pydicom, not "
        f"{type(item).__name__}. For arrays, use Image(pixels, mask, spacing)."
    )


def _written_nifti(item: Any, path: Path) -> Path:
    import nibabel
    import numpy as np

    values = np.asanyarray(item.dataobj)
    values = values.astype(np.uint8) if values.dtype == bool else values
    header = item.header if isinstance(item.header, nibabel.Nifti1Header) else None
    kind = nibabel.Nifti2Image if isinstance(header, nibabel.Nifti2Header) else nibabel.Nifti1Image
    nibabel.save(kind(values, item.affine, header, dtype=values.dtype), path)
    return path
