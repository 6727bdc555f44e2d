"""ImageJ's ROI files, and zipped sets of them, through roifile."""

import zipfile
from pathlib import Path

import numpy as np
from roifile import ROI_TYPE, ImagejRoi

from sktexture.exceptions import ReadError, SizeLimitError
from sktexture.image import Array
from sktexture.io.outlines.shapes import Shape, Size, as_points, polygons

_POLYGONS = (ROI_TYPE.POLYGON, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED)


def imagej_shapes(path: Path, most_bytes: int) -> list[Shape]:
    """Return the areas. Lines and points enclose nothing, and are passed over."""
    if not zipfile.is_zipfile(path):
        files = {"": path.read_bytes()}
    else:
        with zipfile.ZipFile(path) as archive:
            members = [m for m in archive.infolist() if m.filename.lower().endswith(".roi")]
            if sum(member.file_size for member in members) > most_bytes:
                raise SizeLimitError(f"unpacked, it is over the limit of {most_bytes:,} bytes.")
            named = {Path(member.filename).stem: member for member in members}
            files = {name: archive.read(m) for name, m in named.items() if name[:1] != "."}
    rois = {name: ImagejRoi.frombytes(data) for name, data in files.items()}
    return [
        shape._replace(page=_from_0(roi.z_position or roi.position), time=_from_0(roi.t_position))
        for name, roi in rois.items()
        if (shape := _shape(roi, name or roi.name))
    ]


def _from_0(position: int) -> int | None:
    return position - 1 if position > 0 else None


def _shape(roi: ImagejRoi, name: str) -> Shape | None:
    if roi.options & roi.options.SPLINE_FIT or roi.rounded_rect_arc_size:
        raise ReadError(
            "it holds a spline or a rounded rectangle, whose curve is not stored. In ImageJ, use "
            "Edit > Selection > Create Mask."
        )
    if roi.composite or roi.roitype in _POLYGONS:
        return polygons(name, list(roi.coordinates(multi=True)))
    if roi.roitype not in (ROI_TYPE.RECT, ROI_TYPE.OVAL) or roi.subtype:  # such as a text
        return None
    # ImageJ measures both within their box of whole pixels.
    corners = as_points([(roi.left, roi.top), (roi.right, roi.bottom)], 2)
    middle, radii = corners.mean(axis=0), np.ptp(corners, axis=0) / 2
    if not radii.all():
        return None

    def fill(size: Size) -> Array:
        y, x = ((np.arange(size[k]) + 0.5 - middle[1 - k]) / radii[1 - k] for k in (0, 1))
        if roi.roitype == ROI_TYPE.OVAL:
            return x**2 + y[:, None] ** 2 <= 1
        return (np.abs(x) < 1) & (np.abs(y) < 1)[:, None]

    return Shape(name, fill, corners)
