"""The pipelines that the command line offers, fitted to the kind of images in a study."""

import numpy as np
from sklearn.pipeline import Pipeline

from sktexture.evaluation.survey import Summary
from sktexture.exceptions import StudyError
from sktexture.pipelines import (
    make_ibsi_pipeline,
    make_lung_density_pipeline,
    make_osteosarcoma_pipeline,
    make_texture_pipeline,
)
from sktexture.preprocessing.largest_slice import LargestSliceSelector


def make_recipe(name: str, summaries: list[Summary]) -> Pipeline:
    """Build a recipe's pipeline. The choices depend on the images' kind, never on their labels."""
    dimensions = {summary.ndim for summary in summaries}
    if name in ("auto", "ibsi"):
        if len(dimensions) > 1:
            raise StudyError(
                "The study mixes 2-D images and volumes, whose features differ. Split the table, "
                "or choose a paper's recipe, which takes one slice of each volume."
            )
        make = make_ibsi_pipeline if name == "ibsi" else make_texture_pipeline
        return make(_common_spacing(summaries), _intensity_range(summaries))
    pipeline = make_lung_density_pipeline() if name == "lung" else make_osteosarcoma_pipeline(name)
    if 3 in dimensions:
        pipeline.steps.insert(0, ("slice", LargestSliceSelector()))
    return pipeline


def _common_spacing(summaries: list[Summary]) -> float | None:
    """Return a size for square or cubic pixels, if the spacings are known and are not that."""
    spacings = [summary.spacing for summary in summaries if summary.spacing]
    if len(spacings) < len(summaries) or np.ptp(spacings) < 0.01 * np.min(spacings):
        return None
    return float(f"{np.median(np.exp(np.log(spacings).mean(axis=1))):.2g}")


def _intensity_range(summaries: list[Summary]) -> str:
    has_a_scale = any(summary.hounsfield or summary.eight_bit for summary in summaries)
    return "fit" if has_a_scale else "roi"
