"""NIfTI-1 and NIfTI-2, through nibabel."""

import math
from pathlib import Path

import nibabel
import numpy as np
from nibabel.volumeutils import apply_read_scaling
from numpy.lib.recfunctions import structured_to_unstructured
from zlib_ng import gzip_ng

from sktexture.exceptions import ReadError
from sktexture.image import Array, Box, Image, as_volume
from sktexture.io.disk.files import first_bytes
from sktexture.io.formats import stored
from sktexture.io.formats.colours import grey_from_colour
from sktexture.io.formats.suffixes import is_in_two_files
from sktexture.io.geometry import Scan, as_stored, no_pixels, on_grid

_OUR_DESCRIPTION = b"sktexture"
_MILLIMETRES = {1: 1000.0, 2: 1.0, 3: 0.001}  # by the lowest three bits of xyzt_units
_MOST_TRAILING_BYTES = 2**22
_RAS_TO_LPS = np.array([-1.0, -1.0, 1.0])


def read_nifti(path: Path, volume: stored.VolumeChoice) -> Scan:
    """Read an image, placed by its sform or, failing that, its qform."""
    header_file, pixel_file = pair_of(path) if is_in_two_files(path) else (path, path)
    # Browsers and archives often pack or unpack a file and leave its name.
    is_packed = first_bytes(header_file).startswith(b"\x1f\x8b")
    opened = gzip_ng.open if is_packed else open
    with opened(header_file, "rb") as stream:
        header = _read_header(stream)
    with opened(pixel_file, "rb") as stream:
        pixels = _read_volume(stream, header, volume, pixel_file != header_file, is_packed)
    if pixels.dtype.names:
        return _placed(grey_from_colour(structured_to_unstructured(pixels)), header, path)
    slope, intercept = header.get_slope_inter()

    def real_values(box: Box) -> dict[str, Array]:
        scale = np.float64(slope or 1), np.float64(intercept or 0)
        return {"pixels": apply_read_scaling(pixels[box], *scale)}

    if len(pixels) == 1:
        return _placed(real_values(())["pixels"], header, path)
    return _placed(no_pixels(pixels.shape), header, path)._replace(fetch=real_values)


def _placed(pixels: Array, header: nibabel.Nifti1Header, path: Path) -> Scan:
    unit = _MILLIMETRES.get(int(header["xyzt_units"]) % 8)
    scale = unit or 1.0
    slice_dim = header.get_dim_info()[2]
    stated_axis = None if slice_dim is None else 2 - slice_dim
    is_foreign = header["descrip"].item() != _OUR_DESCRIPTION
    if not (header["sform_code"] or header["qform_code"]):
        pixels = pixels[0] if len(pixels) == 1 else pixels
        sizes = header["pixdim"][pixels.ndim : 0 : -1].astype(float)
        stated = unit is not None or (sizes != 1).any()
        scan = on_grid(pixels, np.diag(sizes * scale) if stated else None, None, stated_axis)
        return scan._replace(rows_in_doubt=is_foreign)
    to_lps = np.diag([*_RAS_TO_LPS * scale, 1])
    affine = to_lps @ header.get_best_affine()
    steps = affine[:3, 2::-1].T
    if len(header.get_data_shape()) == 2:  # and not a volume of one slice
        pixels, steps = pixels[0], steps[1:]
    scan = on_grid(pixels, steps, affine[:3, 3], stated_axis)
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
    files = nibabel.Nifti1Pair.filespec_to_file_map(path)
    return [Path(str(files[part].filename)) for part in ("header", "image")]


def _read_header(stream: stored.Readable) -> nibabel.Nifti1Header:
    start = stream.read(nibabel.Nifti2Header.sizeof_hdr)
    for kind in (nibabel.Nifti1Header, nibabel.Nifti2Header):
        if kind.may_contain_header(start):
            return kind(start[: kind.sizeof_hdr])
    if nibabel.AnalyzeHeader.may_contain_header(start):
        raise ReadError("it is not NIfTI, so it does not state its orientation. Save it as NIfTI.")
    raise ReadError("it is truncated, damaged or not NIfTI. Copy it again.")


def _read_volume(
    stream: stored.Readable,
    header: nibabel.Nifti1Header,
    volume: stored.VolumeChoice,
    is_apart: bool,
    is_packed: bool,
) -> Array:
    """Read one volume's stored values. nibabel would first allocate what the header claims."""
    sizes, dtype = header.get_data_shape(), header.get_data_dtype()
    index, shape = volume.among(math.prod(sizes[3:])), (*sizes, 1, 1)[2::-1]
    start = max(header.get_data_offset(), 0 if is_apart else header.single_vox_offset)
    n_bytes = stored.check_bytes(shape, dtype)
    later = min((math.prod(sizes[3:]) - index - 1) * n_bytes, stored.MAX_BYTES) * is_packed
    skip, may_follow = start + index * n_bytes, later + _MOST_TRAILING_BYTES
    return stored.array_from(stored.chunks_of(stream), shape, dtype, skip, may_follow)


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
