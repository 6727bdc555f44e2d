"""The cases with which a model is probed. They are of no patient.

A file holds only their description, so what a description gives is part of the format.
"""

from typing import Any, TypedDict

import numpy as np
import pandas as pd

from sktexture.base.case_transformer import CaseTransformer
from sktexture.base.transformer import ExampleImage
from sktexture.image import Array, Image
from sktexture.model_file.sizes import check_unpacked_size

_SHAPES = {2: (44, 50), 3: (10, 20, 22)}
_ROW_SCALES = (0.3, 1, 30)


class Description(TypedDict):
    """An example of each column of images, or none for a table, and cells of other columns."""

    images: dict[Any, ExampleImage]
    cells: dict[Any, Any]


def made_up_cases(step: Any, description: Description) -> Any:
    """Return an X for a model's first step: one case with images, or else three rows of numbers."""
    images, cells = description["images"], description["cells"]
    if not images:
        check_unpacked_size(8 * len(_ROW_SCALES) * step.n_features_in_)
        rows = _noise(len(_ROW_SCALES), step.n_features_in_) * np.c_[list(_ROW_SCALES)]
        table = pd.DataFrame(rows, columns=getattr(step, "feature_names_in_", None))
        for name in filter(cells.__contains__, table):
            table[name] = cells[name]
        return table if hasattr(step, "feature_names_in_") else table.to_numpy(copy=True)
    usual = next(iter(images.values()))
    if not isinstance(step, CaseTransformer):
        return [_image(usual)]
    row = {name: cells.get(name, np.nan) for name in step.layout_["columns"]}
    row |= {name: _image(images.get(name, usual)) for name in step.layout_["images"]}
    return pd.DataFrame([row])


def _noise(*shape: int) -> Array:
    return np.random.RandomState(0).normal(size=shape)  # NumPy promises to keep this stream


def _image(example: ExampleImage) -> Image:
    """Return waves and noise, with a lopsided ROI."""
    ndim, is_8_bit = example.get("ndim", 2), example.get("eight_bit")
    low, high = example.get("range") or ((20, 230) if is_8_bit else (-40, 160))
    places = np.indices(_SHAPES[ndim]).T / _SHAPES[ndim] - 0.48
    texture = np.sin(places @ (23, 9, 14)[:ndim]).T + 0.6 * _noise(*_SHAPES[ndim])
    pixels = low + (high - low) * (texture - texture.min()) / np.ptp(texture)
    radii = np.linalg.norm(places, axis=-1) + 0.04 * np.sin(places @ (7, 13, 5)[:ndim])
    spacing: Any = example.get("spacing", 1.0)
    if example.get("colour"):  # three views of the pattern, which differ everywhere
        pixels = np.stack([pixels, np.flip(pixels), np.roll(pixels, 7)], axis=-1).clip(0, 255)
    return Image(
        pixels.clip(0, 255).astype(np.uint8) if is_8_bit else pixels,
        radii.T < 0.37 if example.get("masks", True) else None,
        spacing,
        hounsfield=example.get("hounsfield"),
        channel_axis=-1 if example.get("colour") else None,
    )
