"""PyRadiomics' shape features, in 3-D and in 2-D."""

import numpy as np

from sktexture.exceptions import ImageError, ParameterWarning, note
from sktexture.features.pyradiomics.preparing import Case
from sktexture.features.pyradiomics.settings import Settings
from sktexture.image import Array, as_volume
from sktexture.kernels.shape.diameters import diameter, plane_diameter
from sktexture.kernels.shape.hull import convex_hull
from sktexture.kernels.shape.mesh import measure_contour, measure_surface
from sktexture.kernels.shape.morphology import axis_lengths, compactness
from sktexture.kernels.shape.space import position_moments


def has_shape(kind: str, ndim: int, settings: Settings) -> bool:
    """Whether images with so many axes can have a class of shape features."""
    return ndim == 3 if kind == "shape" else ndim == 2 or settings["force2D"]


def shape_features(kind: str, case: Case, settings: Settings) -> dict[str, float]:
    """Return a class's features, or none if PyRadiomics would skip it."""
    outline, spacing, axis = case.outline, case.image.spacing, settings["force2Ddimension"]
    if not has_shape(kind, outline.ndim, settings):
        return {}
    if kind == "shape":
        return _of_volume(outline, spacing)
    if outline.ndim == 2:
        return _of_plane(outline, spacing)
    if outline.shape[2 - axis] == 1:  # PyRadiomics counts the axes from the other end here
        note(ParameterWarning, "PyRadiomics skips shape2D for an ROI that lies as this one does.")
        return {}
    if outline.shape[axis] > 1:
        raise ImageError(
            f"the ROI has {outline.shape[axis]} slices, and shape2D needs one. Under featureClass, "
            "list shape in its place."
        )
    return _of_plane(outline.squeeze(axis), np.delete(spacing, axis))


def _axes(mask: Array, spacing: Array) -> tuple[int, float, dict[str, float]]:
    count, _, scatter = position_moments(as_volume(mask))
    least, minor, major = axis_lengths(scatter / count, np.diag(np.r_[1, spacing][-3:]))[0]
    elongation = minor / major if major else np.nan
    return (
        count,
        least,
        {"MajorAxisLength": major, "MinorAxisLength": minor, "Elongation": elongation},
    )


def _of_volume(mask: Array, spacing: Array) -> dict[str, float]:
    volume, area, vertices = measure_surface(mask, np.diag(spacing), is_classic=True)
    count, least, axes = _axes(mask, spacing)
    ratios = (
        "SurfaceVolumeRatio",
        "Compactness1",
        "Compactness2",
        "SphericalDisproportion",
        "Sphericity",
    )
    return {
        **axes,
        **dict(zip(ratios, compactness(volume, area), strict=False)),
        **{
            f"Maximum2DDiameter{plane}": plane_diameter(vertices, axis, spacing)
            for axis, plane in enumerate(("Slice", "Column", "Row"))
        },
        "MeshVolume": volume,
        "VoxelVolume": count * spacing.prod(),
        "SurfaceArea": area,
        "Maximum3DDiameter": diameter(convex_hull(vertices, mask.shape, np.diag(spacing)).corners),
        "LeastAxisLength": least,
        "Flatness": least / (axes["MajorAxisLength"] or np.nan),
    }


def _of_plane(mask: Array, spacing: Array) -> dict[str, float]:
    area, perimeter, vertices = measure_contour(mask, spacing)
    count, _, axes = _axes(mask, spacing)
    sphericity = 2 * np.sqrt(np.pi * area) / perimeter
    return axes | {
        "MeshSurface": area,
        "PixelSurface": count * spacing.prod(),
        "Perimeter": perimeter,
        "PerimeterSurfaceRatio": perimeter / area,
        "Sphericity": sphericity,
        "SphericalDisproportion": 1 / sphericity,
        "MaximumDiameter": plane_diameter(
            np.c_[np.zeros(len(vertices)), vertices], 0, np.r_[1, spacing]
        ),
    }
