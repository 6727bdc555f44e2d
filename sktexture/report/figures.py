"""The page's plots, as pictures inside it."""

import base64
import io
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from sktexture.evaluation.results import Comparison, Evaluation, Performance
from sktexture.plots.explaining import plot_importance
from sktexture.plots.groups import draw_forest, forest_size
from sktexture.plots.results import plot_features
from sktexture.report.wording import WORDING

CALIBRATING = ("Calibration", "Observed against predicted")
Plot = Callable[..., Any]
Drawings = dict[str, Callable[[], str]]  # by caption


def picture(plot: Plot, size: tuple[float, float]) -> str:
    """Draw a plot, and return it as a data URL."""
    figure = Figure(figsize=size, dpi=130, layout="constrained")
    plot(ax=figure.subplots())
    file = io.BytesIO()
    options: Any = {"metadata": {"Software": None}, "pil_kwargs": {"compress_level": 4}}
    FigureCanvasAgg(figure).print_png(file, **options)  # savefig draws twice
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


def of_results(comparison: Comparison) -> Drawings:
    """Return the plots of the held-out predictions, by caption."""
    sets: dict[str, Mapping[str, Performance]] = {"": comparison.results}
    if outside := {
        name: result.external for name, result in comparison.results.items() if result.external
    }:
        sets[", external test set"] = outside
    plots: dict[str, Plot] = {}
    for where, models in sets.items():
        first = next(iter(models.values()))
        chosen = WORDING[first.outcome.kind].plots(models, first)
        plots |= {caption + where: plot for caption, plot in chosen.items()}
    return {caption: partial(picture, plot, (4.6, 4.0)) for caption, plot in plots.items()}


def of_features(result: Evaluation, has_importance: bool) -> Drawings:
    """Return the plots of the features, by caption."""
    drawings: Drawings = {}
    if has_importance:
        drawings["Importance"] = partial(picture, partial(plot_importance, result), (6.4, 3.8))
    if result.features is not None and result.classes:
        by_class = partial(plot_features, result.features, result.cohort.y)
        drawings["Features by class"] = partial(picture, by_class, (9, 4.6))
    return drawings


def of_groups(
    by_group: Callable[[Performance], Mapping[str, pd.DataFrame]], result: Performance
) -> str | None:
    """Return the forest plot, if there are subgroups."""
    tables = by_group(result)
    return picture(partial(draw_forest, result, tables), forest_size(tables)) if tables else None
