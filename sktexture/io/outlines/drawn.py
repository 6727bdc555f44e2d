"""The ROI in a file of outlines that were drawn on a picture's pixels."""

import re
from pathlib import Path

import numpy as np

from sktexture.exceptions import ReadError, SizeLimitError
from sktexture.image import Array, Image, as_volume
from sktexture.io.aligning import aligned
from sktexture.io.formats.suffixes import ending_of
from sktexture.io.geometry import Scan
from sktexture.io.labels import Label, choose
from sktexture.io.outlines.annotations import json_shapes
from sktexture.io.outlines.imagej import imagej_shapes

MAX_BYTES = 50_000_000
MAX_PIXELS_DRAWN = 4_000_000_000  # the shapes times the pixels of a picture
MAX_POINTS = 1_000_000
# What ImageJ's manager calls an ROI that has no name: its slice, y and x.
_UNNAMED = re.compile(r"(\d{4,5}-){1,2}\d{4,5}(-\d+)?")


def read_outlines(path: Path, label: Label, scan: Scan, n_volumes: int) -> Array:
    """Return the union of the shapes that have the chosen name."""
    if path.stat().st_size > MAX_BYTES:
        raise SizeLimitError(f"it is over the limit of {MAX_BYTES:,} bytes for outlines.")
    if scan.reordered or scan.numbered_backwards:
        raise ReadError(
            "it was drawn on pixels, but the volume had to be turned on reading, and programs "
            "differ in the order that they show. Save the outlines as a mask beside a copy of the "
            "volume, both from the program that you drew in."
        )
    roi = np.zeros(scan.image.pixels.shape, bool)
    pages, size = as_volume(roi), roi.shape[-2:]
    is_json = ending_of(path).endswith("json")
    shapes = json_shapes(path, size) if is_json else imagej_shapes(path, MAX_BYTES)
    if not shapes:
        raise ReadError("it holds no outline that encloses an area. Draw a polygon or an oval.")
    names = ["" if _UNNAMED.fullmatch(shape.name) else shape.name for shape in shapes]
    options: dict[float, str] = dict(enumerate(dict.fromkeys(names), 1))
    wanted = {options[number] for number in choose(options, label)}
    shapes = [shape for shape, name in zip(shapes, names, strict=True) if name in wanted]
    n_points = sum(len(shape.points) for shape in shapes)
    if n_points > MAX_POINTS or len(shapes) * max(pages[0].size, 400_000) > MAX_PIXELS_DRAWN:
        raise SizeLimitError("it has too many outlines or points. Export it as a mask.")
    frames = {(shape.time, shape.page if roi.ndim == 2 else 0) for shape in shapes}
    if n_volumes > 1 and len(frames) > 1:
        raise ReadError("its outlines are on several frames or channels. Choose one by its name.")
    for shape in shapes:
        page = (shape.time or shape.page) if scan.is_film else shape.page
        page = page if roi.ndim == 3 else 0
        if page is None:
            raise ReadError("an outline names no slice of the stack. Add it to the ROI Manager.")
        if not (shape.lies_on(size) and 0 <= page < len(pages)):
            raise ReadError("an outline lies outside the image. Check that it was drawn on it.")
        pages[page] |= shape.fill(size)
    # Drawn on a stored order, as a picture is, and so it is matched like one.
    return aligned(Scan(Image(roi)), scan, resample=False)
