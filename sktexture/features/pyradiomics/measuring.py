"""All that a parameter file asks for, of one prepared case."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from sktexture.exceptions import ParameterWarning, note
from sktexture.features.pyradiomics.image_types import IMAGE_TYPES
from sktexture.features.pyradiomics.names import FAMILIES, SHAPES, chosen_features
from sktexture.features.pyradiomics.parameters import Parameters
from sktexture.features.pyradiomics.preparing import Case
from sktexture.features.pyradiomics.settings import with_defaults
from sktexture.features.pyradiomics.shapes import has_shape, shape_features
from sktexture.features.pyradiomics.textures import EachPixel, Measured, WholeROI
from sktexture.features.pyradiomics.volumes import Volume
from sktexture.features.windowing import check_request, in_parts
from sktexture.image import Array, Box, as_volume
from sktexture.image.arrays import widened, within


class Group(NamedTuple):
    """The features of one class, of one image."""

    image: str
    kind: str
    features: list[str]

    @property
    def names(self) -> list[str]:
        """Their full names."""
        return [f"{self.image}_{self.kind}_{feature}" for feature in self.features]


def groups_of(parameters: Parameters, ndim: int) -> list[Group]:
    """List what images with so many axes give, if none is too small for a filter."""
    settings = with_defaults(parameters["setting"])
    shapes = [
        Group("original", *one)
        for one in _chosen(parameters, SHAPES).items()
        if has_shape(one[0], ndim, settings)
    ]
    images = [
        image
        for name, own in parameters["imageType"].items()
        for image in IMAGE_TYPES[name].names(with_defaults(parameters["setting"], own), ndim)
    ]
    classes = _classes(parameters).items()
    return shapes + [Group(image, *one) for image in dict.fromkeys(images) for one in classes]


def features_of_case(case: Case, parameters: Parameters) -> dict[str, float]:
    """Return the features by name, in PyRadiomics' order."""
    found: dict[str, float] = {}
    classes = _classes(parameters)
    for kind, names in _chosen(parameters, SHAPES).items():
        shape = shape_features(kind, case, with_defaults(parameters["setting"]))
        found |= {f"original_{kind}_{name}": shape[name] for name in names if shape}
    for image, measured in _measured(WholeROI, case, case.box, case.inside, parameters):
        for kind, names in classes.items():
            found.update(
                zip(Group(image, kind, names).names, measured.features(kind, names), strict=True)
            )
    return found


def maps_of_case(
    case: Case, parameters: Parameters, threads: int, verbose: bool
) -> Iterator[tuple[str, Volume]]:
    """Yield each feature's map, within the ROI's box and the kernel's radius around it."""
    box, inside = around_roi(case, parameters)
    grid = replace(case.image.crop(box), convert=np.asarray)
    groups = groups_of(parameters, len(box))
    check_request(
        sum(len(one.features) for one in groups if one.kind in FAMILIES),
        grid.pixels.size,
        grid.pixels.size,
    )
    for image, measured in _measured(EachPixel, case, box, inside, parameters):
        centres = measured.windows.centres(as_volume(inside))
        for kind, names in _classes(parameters).items():
            progress = f"{image} {kind}" if verbose else None
            rows = in_parts(
                partial(measured.features, kind, names), centres, len(names), threads, progress
            )
            for name, row in zip(Group(image, kind, names).names, rows, strict=True):
                pixels = np.full(inside.shape, measured.settings["initValue"], np.float64)
                pixels[inside] = row
                yield name, replace(grid, pixels=pixels)


def around_roi(case: Case, parameters: Parameters) -> tuple[Box, Array]:
    """Return the box of the maps, and the ROI in it."""
    radius = with_defaults(parameters["setting"])["kernelRadius"]
    box = widened(case.box, radius, case.image.pixels.shape)
    inside = np.zeros([side.stop - side.start for side in box], bool)
    inside[within(case.box, box)] = case.inside
    return box, inside


def _chosen(parameters: Parameters, kinds: list[str] | tuple[str, ...]) -> dict[str, list[str]]:
    asked = parameters["featureClass"]
    found = {kind: chosen_features(kind, asked[kind]) for kind in kinds if kind in asked}
    return {kind: names for kind, names in found.items() if names}


def _classes(parameters: Parameters) -> dict[str, list[str]]:
    return _chosen(parameters, [kind for kind in parameters["featureClass"] if kind in FAMILIES])


def _measured(
    kind: type[Measured], case: Case, box: Box, inside: Array, parameters: Parameters
) -> Iterator[tuple[str, Measured]]:
    classes, flat = _classes(parameters), []
    has_texture = bool(classes.keys() - {"firstorder"})
    for name, own in parameters["imageType"].items() if classes else ():
        settings, image_type = with_defaults(parameters["setting"], own), IMAGE_TYPES[name]
        images = image_type.images(case, box, settings)
        for values, image in zip(images, image_type.names(settings, len(box)), strict=True):
            if values is not None:
                measured = kind(values, inside, case.image.spacing, settings, has_texture)
                flat += [image] * measured.is_flat
                yield image, measured
    if flat and (has_texture or {"Entropy", "Uniformity"} & {*classes["firstorder"]}):
        topic = (
            "The ROI fills one grey level, so its texture features say nothing. "
            "Use a smaller binWidth, or binCount."
        )
        note(ParameterWarning, topic, f"in {', '.join(flat)}")
