"""Loading the part of a file that a step draws on, from one reading in a run."""

import shutil
from contextlib import suppress

import numpy as np

from sktexture.exceptions import CacheError, hold_notes, note
from sktexture.execution.config import Run
from sktexture.execution.content import digest
from sktexture.execution.remembering import memory_of
from sktexture.execution.store import Store
from sktexture.image import Array, Image
from sktexture.image.lazy import Reach
from sktexture.image.parts import box_near_roi, cut_out, holds
from sktexture.io import FileImage

_MOST_PIXELS = 2**23
_SPARE_DISK_BYTES = 2**31
# Enough for every recipe, whatever spacing a fold settles on.
_KEPT_MILLIMETRES, _KEPT_PIXELS = 25, 26


def load_part(image: FileImage, reach: Reach | None, run: Run | None, content: object) -> Image:
    """Return all pixels, or at least those within a `reach` of the ROI.

    A run keeps what lies around the ROI for its later steps, while `content` stays the same.
    """
    if run is None:
        return image.load_near(reach)
    key = digest("part", image.files, content)
    shelf = Store(run.scratch, compress=False) if run.scratch else memory_of(run.token)
    kept, notes = shelf.read(key) or (None, [])
    if kept is not None and holds(kept, reach(kept) if reach else np.inf):
        found = kept.replace(name=image.name)
    else:
        with hold_notes() as notes:
            found = image.load_near(reach)
        if kept is None and (part := _worth_keeping(found, run)):
            with suppress(CacheError):  # it can be read again
                shelf.write(key, (part, notes))
    for held in notes:
        note(*held)
    return found


def _worth_keeping(image: Image, run: Run) -> Image | None:
    if run.scratch is None:  # memory is for what is far cheaper to hold than to read
        return image if image.cut_away else None
    if image.cut_away is None and image.roi_box and image.pixels.size > _MOST_PIXELS // 8:
        image = cut_out(image, box_near_roi(image, _kept_reach(image)))
    has_room = shutil.disk_usage(run.scratch).free > _SPARE_DISK_BYTES
    return image if has_room and image.pixels.size <= _MOST_PIXELS else None


def _kept_reach(image: Image) -> Array:
    if image.spacing is None:
        return np.array(2 * _KEPT_PIXELS)
    sizes = np.array(image.spacing)
    return max(_KEPT_MILLIMETRES, _KEPT_PIXELS * np.exp(np.log(sizes).mean())) / sizes + 4
