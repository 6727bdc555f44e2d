"""NIfTI-1 and NIfTI-2, through nibabel."""

import math
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from nibabel.openers import ImageOpener
from nibabel.volumeutils import apply_read_scaling
from numpy.lib.recfunctions import structured_to_unstructured

from sktexture.exceptions import ReadError
from sktexture.image import Array, Image, as_volume
from sktexture.io import stored
from sktexture.io.colours import grey_from_colour
from sktexture.io.geometry import Scan, as_stored, millimetres, on_grid

_OUR_DESCRIPTION = b"sktexture"
_RAS_TO_LPS = np.array([-1.0, -1.0, 1.0])


def read_nifti(path: Path, volume: stored.VolumeChoice) -> Scan:
    """Read an image, placed by its sform or, failing that, its qform."""
    file: Any = nibabel.load(path, mmap=False)
    header = file.header
    if not isinstance(header, nibabel.Nifti1Header):
        raise ReadError("it is not NIfTI, so it does not state its orientation. Save it as NIfTI.")
    pixels = _read_volume(file, volume.among(math.prod(file.shape[3:])))
    unit = header.get_xyzt_units()[0]
    scale = millimetres(unit) or 1.0
    slice_dim = header.get_dim_info()[2]
    stated_axis = None if slice_dim is None else 2 - slice_dim
    is_foreign = header["descrip"].item() != _OUR_DESCRIPTION
    if not (header["sform_code"] or header["qform_code"]):
        pixels = pixels[0] if len(pixels) == 1 else pixels
        sizes = header["pixdim"][pixels.ndim : 0 : -1].astype(float)
        stated = unit != "unknown" or (sizes != 1).any()
        scan = on_grid(pixels, np.diag(sizes * scale) if stated else None, None, stated_axis)
        return scan._replace(rows_in_doubt=is_foreign)
    to_lps = np.diag([*_RAS_TO_LPS * scale, 1])
    affine = to_lps @ file.affine
    scan = on_grid(pixels, affine[:3, 2::-1].T, affine[:3, 3], stated_axis)
    scan = scan._replace(rows_in_doubt=is_foreign and affine[0, 0] * affine[1, 1] < 0)
    has_both = header["sform_code"] and header["qform_code"]
    if has_both and not np.allclose(header.get_sform(), header.get_qform(), atol=0.01 / scale):
        return scan._replace(
            remark=f"The sform and qform of {path} disagree; we use the sform.",
            to_qform=to_lps @ header.get_qform() @ np.linalg.inv(affine),
        )
    return scan


def pair_of(path: Path) -> list[Path]:
    """Return the header and the pixels of a .hdr and .img pair, given either."""
    parts = nibabel.Nifti1Pair.filespec_to_file_map(path).values()
    return [Path(str(part.filename)) for part in parts]


def _read_volume(file: Any, index: int) -> Array:
    """Read one volume in real values. nibabel would first allocate what the header claims."""
    proxy, shape = file.dataobj, (*file.shape, 1, 1)[2::-1]
    skip = proxy.offset + index * stored.check_bytes(shape, proxy.dtype)
    with ImageOpener(file.file_map["image"].filename) as stream:
        chunks = stored.chunks_of(stream)
        pixels = stored.array_from(chunks, shape, proxy.dtype, skip, more_may_follow=True)
    if pixels.dtype.names:
        return grey_from_colour(structured_to_unstructured(pixels))
    return apply_read_scaling(pixels, np.float64(proxy.slope), np.float64(proxy.inter))


def write_nifti(image: Image, path: Path) -> None:
    """Write an image with the axes of its source, and as much of its geometry as is known."""
    image, steps = as_stored(image)
    pixels = as_volume(image.pixels).T
    if pixels.dtype == np.float16:
        pixels = pixels.astype(np.float32)
    file = nibabel.Nifti1Image(pixels, None, dtype=pixels.dtype)
    file.header["descrip"] = _OUR_DESCRIPTION
    file.header.set_dim_info(slice=2 - image.slice_axis)
    if image.spacing is not None:
        file.header.set_xyzt_units("mm")
        file.header.set_zooms((*image.spacing[::-1], 1.0)[:3])
        if image.geometry is not None and steps is not None:
            affine = np.eye(4)
            affine[:3] = (np.vstack([steps[::-1], image.geometry.origin]) * _RAS_TO_LPS).T
            file.set_sform(affine, "scanner")
            directions = steps / np.linalg.norm(steps, axis=1)[:, None]
            if np.allclose(directions @ directions.T, np.eye(len(directions)), atol=1e-4):
                file.set_qform(affine, "scanner")  # a qform cannot hold a shear
    nibabel.save(file, path)
