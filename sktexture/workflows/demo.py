"""A tour of the library that needs no download."""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from sktexture.datasets.samples import load_head_ct, simulate_study
from sktexture.evaluation.evaluate import compare
from sktexture.execution.forks import side_by_side
from sktexture.io.disk.files import whole_or_nothing
from sktexture.metrics.intervals import format_interval
from sktexture.pipelines import make_lung_density_pipeline, make_osteosarcoma_pipeline
from sktexture.plots.images import plot_denoising
from sktexture.preprocessing.denoiser import denoise_lpgpca
from sktexture.preprocessing.noise import estimate_noise
from sktexture.report.files import check_free
from sktexture.report.writing import write_report


def run_demo(folder: Path, overwrite: bool, n_jobs: int | None) -> Iterator[str]:
    """Denoise a real head CT, classify a simulated cohort, and yield the lines to print."""
    check_free(folder, overwrite)
    yield "The first run compiles, for about 20 s."
    with side_by_side([_denoised_head]) as denoising:
        study = simulate_study(60, size=96, effect=1.5)
        yield f"Classifying {len(study.images)} simulated lesions, in folds grouped by patient ..."
        models = {
            "lung paper": make_lung_density_pipeline(),
            "bone paper": make_osteosarcoma_pipeline().set_params(features__n_levels=2),
        }
        comparison = compare(models, study, n_jobs=n_jobs)
        rows = {**comparison.results, "best control": comparison["lung paper"].baseline}
        for name, result in rows.items():
            assert result is not None
            yield f"  {name:14} AUC {format_interval(result.main)}"
        with whole_or_nothing(folder / "denoising.png", overwrite) as picture:
            yield "Denoising part of a real head CT ..."
            noise, drawn = next(denoising)
            yield f"  {noise}"
            picture.write_bytes(drawn)
            page = write_report(
                comparison, folder, title="Demo on simulated lesions", overwrite=overwrite
            )
    yield f"Saved {folder / 'denoising.png'} and {page}"


def _denoised_head() -> tuple[str, bytes]:
    """Return a sentence on the noise, and the picture's file."""
    head = load_head_ct().crop(np.s_[96:416, 96:416])
    noise, figure = estimate_noise(head), Figure(figsize=(11, 4), layout="constrained")
    plot_denoising(head, denoise_lpgpca(head), window=(-10, 80), ax=figure.subplots())
    figure.savefig(file := io.BytesIO(), format="png")
    return f"The noise is {noise.kind}, about {noise.sigma:.1f} HU.", file.getvalue()
