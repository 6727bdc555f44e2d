"""NIfTI-1 and NIfTI-2, through nibabel."""

from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from sktexture.exceptions import ReadError
from sktexture.image import Image, as_volume, check_size, format_shape
from sktexture.io.geometry import Scan, placed, stored_slice_axis, volume_steps
from sktexture.io.picture import grey_from_colour

_MILLIMETRES = {"meter": 1000.0, "micron": 0.001}
_RAS_TO_LPS = np.array([-1.0, -1.0, 1.0])


def read_nifti(path: Path) -> Scan:
    """Read an image, placed by its sform or, failing that, its qform."""
    file: Any = nibabel.load(path, mmap=False)
    header, shape = file.header, file.shape
    if not isinstance(header, nibabel.Nifti1Header):
        raise ReadError("it is not NIfTI, so it does not state its orientation. Save it as NIfTI.")
    if np.prod(shape[3:]) > 1:
        raise ReadError(f"it has four axes ({format_shape(shape)}). Save one volume of it.")
    check_size(shape)
    pixels = np.asarray(file.dataobj).reshape((*shape, 1, 1)[:3], order="F").T
    if pixels.dtype.names:
        pixels = grey_from_colour(structured_to_unstructured(pixels))
    unit = header.get_xyzt_units()[0]
    scale = _MILLIMETRES.get(unit, 1.0)
    slice_dim = header.get_dim_info()[2]
    stated_axis = None if slice_dim is None else 2 - slice_dim
    if not (header["sform_code"] or header["qform_code"]):
        pixels = pixels[0] if len(pixels) == 1 else pixels
        sizes = header["pixdim"][pixels.ndim : 0 : -1]
        stated = unit != "unknown" or (sizes != 1).any()
        axis = stored_slice_axis(sizes.tolist(), stated_axis)
        return Scan(Image(pixels, None, sizes * scale if stated else None).replace(slice_axis=axis))
    steps_and_origin = file.affine[:3].T * _RAS_TO_LPS * scale
    steps = steps_and_origin[2::-1]
    axis = stored_slice_axis(np.linalg.norm(steps, axis=1).tolist(), stated_axis)
    scan = placed(pixels, steps_and_origin[3], steps, slice_axis=axis)
    has_both = header["sform_code"] and header["qform_code"]
    if has_both and not np.allclose(header.get_sform(), header.get_qform(), atol=0.01):
        return scan._replace(remark=f"The sform and qform of {path} disagree; we use the sform.")
    return scan


def write_nifti(image: Image, path: Path) -> None:
    """Write an image, and as much of its geometry as is known."""
    pixels = as_volume(image.pixels).T
    if pixels.dtype == np.float16:
        pixels = pixels.astype(np.float32)
    file = nibabel.Nifti1Image(pixels, None, dtype=pixels.dtype)
    file.header.set_dim_info(slice=2 - image.slice_axis)
    if image.spacing is not None:
        file.header.set_xyzt_units("mm")
        file.header.set_zooms((*image.spacing[::-1], 1.0)[:3])
        if image.geometry is not None:
            affine = np.eye(4)
            affine[:3] = (
                np.vstack([volume_steps(image)[::-1], image.geometry.origin]) * _RAS_TO_LPS
            ).T
            file.set_sform(affine, "scanner")
            directions = np.array(image.geometry.directions)
            if np.allclose(directions @ directions.T, np.eye(len(directions)), atol=1e-4):
                file.set_qform(affine, "scanner")  # a qform cannot hold a shear
    nibabel.save(file, path)
