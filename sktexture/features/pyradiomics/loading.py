"""The image and the mask of a case, from whatever a script or a study gives."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sktexture.base.inputs import image_columns
from sktexture.exceptions import ArgumentError
from sktexture.features.pyradiomics.preparing import checked_roi, roi_of
from sktexture.features.pyradiomics.settings import Settings, with_defaults
from sktexture.features.pyradiomics.volumes import Volume, has_own_grid, read_volume
from sktexture.image import Image
from sktexture.io import FileImage
from sktexture.io.reading import read_image


def load_pair(image: Any, mask: Any, settings: Settings) -> tuple[Volume, Volume, Volume]:
    """Return a script's image, its mask's labels, and the ROI."""
    if isinstance(image, Image):
        if mask is not None:
            raise ArgumentError("An Image carries its own mask. Pass mask=None.")
        found, roi = load_case(
            image.load() if settings["resampledPixelSpacing"] else image.replace(drawn_mask=None)
        )
        return found, roi, roi
    if mask is None:
        raise ArgumentError("PyRadiomics needs a mask. Give its file, or an image of SimpleITK.")
    label = settings["label"]
    if has_own_grid(image) and has_own_grid(mask):
        labels = read_volume(mask, settings["label_channel"], as_mask=True)
        return read_volume(image), labels, roi_of(labels, label)
    read = read_image(image, mask, label, resample_mask=settings["correctMask"], suv=False)
    found, roi = load_case(read.replace(drawn_mask=None))
    return found, replace(roi, pixels=roi.pixels * np.uint32(label)), roi


def load_case(image: Image) -> tuple[Volume, Volume]:
    """Return one of our images and its ROI, on the grid where that was drawn."""
    volume, drawn = Volume.of(image), image.drawn_mask
    if image.mask is None:
        return volume, Volume.of(image.replace(pixels=image.roi))
    if drawn is None or len(drawn.shape) != volume.pixels.ndim:
        return volume, checked_roi(Volume.of(image.replace(pixels=image.mask)))
    roi = np.zeros(drawn.shape, bool)
    roi[tuple(map(slice, drawn.corner, np.add(drawn.corner, drawn.inside.shape)))] = drawn.inside
    return volume, Volume.placed(roi, np.array(drawn.steps), np.array(drawn.origin))


def with_label(image: Image, given: Settings) -> Image:
    """Have a mask read as the settings say, unless its table has chosen an ROI."""
    if not isinstance(image, FileImage) or image.files.mask is None:
        return image
    files = image.files
    label = given.get("label") if files.label is None else files.label
    may_move = files.resample_mask or bool(given.get("correctMask"))
    return FileImage(replace(files, label=label, resample_mask=may_move), image.name)


def with_labels(X: pd.DataFrame, given: Settings) -> pd.DataFrame:
    """Do the same for all of a study's images, of which some rows may have chosen none."""
    relabel = partial(with_label, given=with_defaults(given))
    return X.assign(**{name: X[name].map(relabel) for name in image_columns(X)})
