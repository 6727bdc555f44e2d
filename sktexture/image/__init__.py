"""The value that travels between the steps of a pipeline."""

from sktexture.image.arrays import (
    SAME_SIZE,
    Array,
    Box,
    as_volume,
    bounding_box,
    check_size,
    coarsest_axis,
    format_shape,
)
from sktexture.image.geometry import Geometry
from sktexture.image.lazy import LazyImage
from sktexture.image.loaded import Image

__all__ = [
    "SAME_SIZE",
    "Array",
    "Box",
    "Geometry",
    "Image",
    "LazyImage",
    "as_volume",
    "bounding_box",
    "check_size",
    "coarsest_axis",
    "format_shape",
]
