"""Outlines in JSON: GeoJSON as QuPath writes it, and LabelMe."""

import base64
import io
import json
import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageDraw

from sktexture.exceptions import ReadError
from sktexture.image import Array
from sktexture.io.outlines.shapes import Shape, Size, as_points, polygons

_FEWEST_POINTS = {"polygon": 3, "oriented_rectangle": 3, "rectangle": 2, "circle": 2, "mask": 2}


def json_shapes(path: Path, size: Size) -> list[Shape]:
    """Return the areas of either kind of file, for a picture of this size."""
    content = json.loads(path.read_bytes())
    if isinstance(content, dict) and "shapes" in content:
        stated = (content.get("imageHeight") or size[0], content.get("imageWidth") or size[1])
        if stated != size:
            raise ReadError(f"it was drawn on a picture of {stated} pixels, not {size}.")
        return list(_of_labelme(content["shapes"]))
    return list(_of_geojson(content))


def _of_geojson(item: Any, name: str = "") -> Iterator[Shape]:
    if isinstance(item, list):
        for part in item:
            yield from _of_geojson(part, name)
        return
    kind = item.get("type")
    if kind in ("FeatureCollection", "GeometryCollection"):
        yield from _of_geojson(item.get("features") or item.get("geometries") or [], name)
    elif kind == "Feature":
        about = item.get("properties") or {}
        of_class = about.get("classification")
        of_class = of_class.get("name") if isinstance(of_class, dict) else of_class
        if item["geometry"] and about.get("objectType", "annotation") == "annotation":
            yield from _of_geojson(item["geometry"], str(of_class or about.get("name") or ""))
    elif kind in ("Polygon", "MultiPolygon"):
        for rings in [item["coordinates"]] if kind == "Polygon" else item["coordinates"]:
            plane = item.get("plane") or {}  # QuPath leaves out the first
            yield polygons(name, rings)._replace(page=plane.get("z", 0), time=plane.get("t", 0))
    elif kind not in ("Point", "MultiPoint", "LineString", "MultiLineString"):
        raise ReadError("it is neither GeoJSON nor a file of LabelMe.")


def _of_labelme(shapes: list[dict[str, Any]]) -> Iterator[Shape]:
    for shape in shapes:
        if (kind := shape.get("shape_type") or "polygon") in _FEWEST_POINTS:
            points = as_points(shape["points"], _FEWEST_POINTS[kind])
            fill = partial(_as_labelme_draws, kind, points, shape.get("mask"))
            yield Shape(str(shape.get("label") or ""), fill, points)


def _as_labelme_draws(kind: str, points: Array, stored: str | None, size: Size) -> Array:
    """LabelMe's own masks are Pillow's drawings, with the outline inside."""
    picture = PIL.Image.new("L", (size[1], size[0]))
    draw = PIL.ImageDraw.Draw(picture)
    if kind == "mask":
        patch = PIL.Image.open(io.BytesIO(base64.b64decode(stored or "")), formats=("PNG",))
        if patch.width > size[1] + 1 or patch.height > size[0] + 1:
            raise ReadError("it holds a mask that is larger than the picture.")
        picture.paste(patch.convert("L"), (int(points[0, 0]), int(points[0, 1])))
    elif kind == "circle":
        radius = math.dist(*points[:2])
        draw.ellipse([*(points[0] - radius), *(points[0] + radius)], outline=1, fill=1)
    elif kind == "rectangle":
        draw.rectangle([*points.min(axis=0), *points.max(axis=0)], outline=1, fill=1)
    else:
        draw.polygon(points.ravel().tolist(), outline=1, fill=1)
    return np.asarray(picture) > 0
