"""PyRadiomics' feature classes, and which of our features each of its names stands for."""

from functools import cache

from sktexture.features.catalogue import ibsi_features

# Each class of an image's features, with its family among ours.
FAMILIES = {
    "firstorder": "stat",
    "glcm": "cm",
    "gldm": "ngl",
    "glrlm": "rlm",
    "glszm": "szm",
    "ngtdm": "ngt",
}
SHAPES = ("shape", "shape2D")
CLASSES = (*FAMILIES, *SHAPES)
_AXES = ("MajorAxisLength", "MinorAxisLength", "Elongation")
# Those that IBSI lacks, or defines otherwise.
_OWN = {
    "firstorder": ("Kurtosis", "TotalEnergy", "StandardDeviation"),
    "glcm": ("MCC",),
    "shape": (
        *("MeshVolume", "VoxelVolume", "SurfaceArea", "SurfaceVolumeRatio", "Sphericity"),
        *("Compactness1", "Compactness2", "SphericalDisproportion", "Maximum3DDiameter"),
        *(f"Maximum2DDiameter{plane}" for plane in ("Slice", "Column", "Row")),
        *(*_AXES, "LeastAxisLength", "Flatness"),
    ),
    "shape2D": (
        *("MeshSurface", "PixelSurface", "Perimeter", "PerimeterSurfaceRatio", "Sphericity"),
        *("SphericalDisproportion", "MaximumDiameter", *_AXES),
    ),
}
# Computed only when they are named.
DEPRECATED = {"StandardDeviation", "Compactness1", "Compactness2", "SphericalDisproportion"}
# A file may name these, but they give no value.
REMOVED = {
    "glcm": ("Dissimilarity", "Homogeneity1", "Homogeneity2", "SumVariance"),
    "gldm": ("DependencePercentage", "GrayLevelNonUniformityNormalized"),
}


@cache
def ibsi_tags(kind: str) -> dict[str, str]:
    """Return the IBSI tag of each feature of a class that has one."""
    theirs = ibsi_features()["pyradiomics"].items()
    return {name.split("_")[1]: tag for tag, name in theirs if name.startswith(f"{kind}_")}


@cache
def features_of(kind: str) -> tuple[str, ...]:
    """Return a class's features in PyRadiomics' order, which is that of its methods' names."""
    names = {*ibsi_tags(kind), *_OWN.get(kind, ())} - {*REMOVED.get(kind, ())}
    return tuple(sorted(names, key=lambda name: f"{name}FeatureValue"))


def chosen_features(kind: str, named: list[str] | None) -> list[str]:
    """Return the features that a class gives. To name none is to ask for all."""
    if not named:
        return [name for name in features_of(kind) if name not in DEPRECATED]
    return [name for name in dict.fromkeys(named) if name in features_of(kind)]
