"""The pipelines that the command line offers by name."""

from sklearn.pipeline import Pipeline

from sktexture.pipelines import (
    make_ibsi_pipeline,
    make_lung_density_pipeline,
    make_osteosarcoma_pipeline,
    make_texture_pipeline,
)
from sktexture.preprocessing.largest_slice import LargestSliceSelector


def make_recipe(name: str) -> Pipeline:
    """Build a recipe's pipeline. The papers' recipes take one slice of a volume."""
    if name in ("auto", "ibsi"):
        return make_ibsi_pipeline() if name == "ibsi" else make_texture_pipeline()
    pipeline = make_lung_density_pipeline() if name == "lung" else make_osteosarcoma_pipeline(name)
    pipeline.steps.insert(0, ("slice", LargestSliceSelector()))
    return pipeline


def feature_steps(name: str) -> Pipeline:
    """Return the steps of a recipe that lead from an image to its features."""
    pipeline = make_recipe(name)
    return pipeline[: list(pipeline.named_steps).index("features") + 1]
