"""NRRD, with 3D Slicer's segmentations, through pynrrd."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nrrd
import numpy as np

from sktexture.exceptions import ReadError
from sktexture.image import Array, Image, as_volume, check_size
from sktexture.io.geometry import Scan, placed, stored_slice_axis, volume_steps
from sktexture.io.labels import Label, choose, roi_of
from sktexture.io.picture import grey_from_colour

_TO_LPS = {
    "left-posterior-superior": (1, 1, 1),
    "right-anterior-superior": (-1, -1, 1),
    "left-anterior-superior": (1, -1, 1),
}
_TO_LPS |= {
    "".join(word[0] for word in space.split("-")): signs for space, signs in _TO_LPS.items()
}
_MILLIMETRES = {"m": 1000.0, "cm": 10.0, "um": 0.001, "microns": 0.001}
_SLICE_AXIS = "sktexture_slice_axis"  # NRRD has no field for it. Its fastest axis is 0.


def read_nrrd(path: Path) -> Scan:
    """Read an image."""
    header, layers, kind = _read(path)
    if len(layers) > 1 and not (len(layers) in (3, 4) and ("color" in kind or kind == "vector")):
        raise ReadError(f"it holds {len(layers)} volumes or channels. Save one of them.")
    return _scan(
        header, layers[0] if len(layers) == 1 else grey_from_colour(np.moveaxis(layers, 0, -1))
    )


def read_nrrd_mask(path: Path, label: Label) -> Scan:
    """Read the ROI of a label map, or of a segmentation, whose segments may lie in layers."""
    header, layers, _ = _read(path)
    keys = [m[1] for key in header if (m := re.fullmatch(r"Segment(\d+)_Name", key))]
    if not keys:
        scan = read_nrrd(path) if len(layers) > 1 else _scan(header, layers[0])
        return scan._replace(image=scan.image.replace(pixels=roi_of(scan.image.pixels, label)))
    # Before Slicer 4.11 each segment had a layer of its own, and these two fields did not exist.
    values = [int(header.get(f"Segment{key}_LabelValue", 1)) for key in keys]
    in_layer = [int(header.get(f"Segment{key}_Layer") or key) % len(layers) for key in keys]
    numbers: Sequence[float] = (
        values if len(set(values)) == len(values) else [int(key) + 1 for key in keys]
    )
    names = [header[f"Segment{key}_Name"] for key in keys]
    roi = np.zeros(layers.shape[1:], bool)
    for number in choose(dict(zip(numbers, names, strict=True)), label):
        roi |= layers[in_layer[numbers.index(number)]] == values[numbers.index(number)]
    return _scan(header, roi)


def _read(path: Path) -> tuple[dict[str, Any], Array, str]:
    """Return the header, the data with its one non-spatial axis first, and that axis's kind."""
    with path.open("rb") as file:
        # Given bytes, pynrrd drops the letters outside ASCII from a segment's name.
        header = nrrd.read_header(
            line.decode(errors="replace") for line in iter(file.readline, b"")
        )
        check_size(header["sizes"])
        data = nrrd.read_data(header, file, str(path), index_order="C")
    kinds = header.get("kinds", ["domain"] * data.ndim)[::-1]
    others = [
        axis for axis, kind in enumerate(kinds) if kind not in ("domain", "space", "???", "none")
    ]
    if len(others) > 1 or data.ndim - len(others) not in (2, 3):
        raise ReadError(f"it has {data.ndim} axes. Save one 2-D image or one volume of it.")
    if not others:
        return header, data[None], ""
    return header, np.moveaxis(data, others[0], 0), kinds[others[0]].lower()


def _scan(header: dict[str, Any], pixels: Array) -> Scan:
    scale = _MILLIMETRES.get(header.get("space units", header.get("units", ["mm"]))[-1], 1.0)
    spacing = header.get("spacings")
    stated_axis = {"0": 2, "1": 1, "2": 0}.get(header.get(_SLICE_AXIS, ""))
    if "space directions" in header:
        steps = np.array([s for s in header["space directions"] if s is not None], float)[::-1]
        steps = steps[~np.isnan(steps).all(axis=1)] * scale
        signs = _TO_LPS.get(header.get("space", "").lower())
        spacing = np.linalg.norm(steps, axis=1)
        if signs is not None:
            origin = header.get("space origin", np.zeros(3)) * scale
            axis = stored_slice_axis(spacing.tolist(), stated_axis)
            return placed(pixels, origin * signs, steps * signs, slice_axis=axis)
    elif spacing is not None:
        spacing = spacing[~np.isnan(spacing)][::-1] * scale
        spacing = np.abs(spacing) if spacing.size == pixels.ndim else None
    pixels = pixels[0] if pixels.ndim == 3 and len(pixels) == 1 else pixels
    if spacing is None:
        return Scan(Image(pixels).replace(slice_axis=stated_axis))
    spacing = spacing[-pixels.ndim :]
    axis = stored_slice_axis(spacing, stated_axis)
    return Scan(Image(pixels, spacing=spacing).replace(slice_axis=axis))


def write_nrrd(image: Image, path: Path) -> None:
    """Write an image, and as much of its geometry as is known."""
    pixels, header = image.pixels, dict[str, Any]()
    if pixels.ndim == 3:
        header[_SLICE_AXIS] = str(2 - image.slice_axis)
    if image.geometry is not None:
        pixels = as_volume(pixels)
        header["space"] = "left-posterior-superior"
        header["space directions"] = volume_steps(image)[::-1]
        header["space origin"] = image.geometry.origin
    elif image.spacing is not None:
        header["spacings"] = image.spacing[::-1]
    nrrd.write(str(path), pixels, header, compression_level=1, index_order="C")
