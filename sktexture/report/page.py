"""The report's self-contained HTML page."""

import base64
import io
import platform
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sktexture.core.steps import RUNNING_PARAMETERS
from sktexture.core.walking import stages
from sktexture.evaluation import intervals
from sktexture.evaluation.fitting import INNER_FOLDS
from sktexture.evaluation.results import Comparison, Evaluation, format_interval
from sktexture.plots.images import plot_roi
from sktexture.plots.results import plot_calibration, plot_confusion_matrix, plot_features, plot_roc
from sktexture.preprocessing.settler import ImageSettler

_LIBRARIES = ("sktexture", "scikit-learn", "numpy", "scipy", "scikit-image", "PyWavelets", "numba")
_N_WORST = 6


def render_page(comparison: Comparison, title: str, pictures: bool) -> str:
    """Return the page, in which the first model leads."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sktexture.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["interval"] = format_interval
    main = next(iter(comparison.results.values()))
    patients = pd.Series(main.people)
    plots = {
        "ROC curves": partial(plot_roc, comparison),
        "Confusion matrix": partial(plot_confusion_matrix, main),
    }
    if main.calibration is not None:
        plots["Calibration"] = partial(plot_calibration, main)
    if main.external is not None:
        plots["ROC curves on the external test set"] = partial(plot_roc, main.external)
    features = main.features
    return environment.get_template("report.html.jinja").render(
        title=title,
        main=main,
        comparison=comparison,
        external_results={name: r.external for name, r in comparison.results.items()},
        grouped=main.patients_known or patients.duplicated().any(),
        n_cases=len(patients),
        n_patients=patients.nunique(),
        classes=patients.groupby(main.target).agg(["size", "nunique"]),
        plots={caption: _picture(plot, (3.8, 3.8)) for caption, plot in plots.items()},
        features=None
        if features is None
        else _picture(partial(plot_features, features, main.target), (9, 5.2)),
        notes=_notes(comparison),
        settled={name: _settled(r.estimator) for name, r in comparison.results.items()},
        worst=_worst_cases(main, pictures),
        parameters={name: _parameters(r.estimator) for name, r in comparison.results.items()},
        versions={"Python": platform.python_version()}
        | {name: version(name) for name in _LIBRARIES},
        n_resamples=intervals.N_RESAMPLES,
        inner_folds=INNER_FOLDS,
    )


def _notes(comparison: Comparison) -> dict[str, list[str]]:
    """Return each note with the models that it bears on."""
    notes: dict[str, list[str]] = {}
    for name, result in comparison.results.items():
        for note in result.notes:
            notes.setdefault(note, []).append(name)
    return notes


def _settled(model: Any) -> dict[str, str]:
    settlers = [part for part in stages(model) if isinstance(part, ImageSettler)]
    return settlers[0].settings() if settlers else {}


def _picture(plot: Callable[..., Any], size: tuple[float, float]) -> str:
    figure = Figure(figsize=size, layout="constrained")
    plot(ax=figure.subplots())
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=130, metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


def _worst_cases(result: Evaluation, pictures: bool) -> list[dict[str, Any]]:
    """Return the wrong cases whose true class was scored furthest below the best."""
    cases = result.predictions
    own = result.scores[
        np.arange(len(cases)), np.searchsorted(result.classes, cases["label"].tolist())
    ]
    wrong = cases.assign(margin=own - result.scores.max(axis=1))[
        cases["label"] != cases["predicted"]
    ]
    worst = []
    for row, case in wrong.sort_values("margin").drop_duplicates("id")[:_N_WORST].iterrows():
        listed = result.images[result.rows[row]] if pictures and result.images else None
        image = listed and listed.replace(name=None)
        has_text = image is not None and image.burned_in_text
        picture = _picture(partial(plot_roi, image), (2.2, 2.2)) if image and not has_text else None
        worst.append(dict(case, picture=picture, has_text=has_text))
    return worst


def _parameters(estimator: Any, name: str = "") -> list[tuple[str, str, str]]:
    """List each step's name, class and parameters, going into pipelines and unions."""
    if not hasattr(estimator, "get_params"):
        return [(name, repr(estimator), "")]
    own, inner = [], []
    for key, value in estimator.get_params(deep=False).items():
        if key in ("steps", "transformer_list", "transformers"):
            for step, part, *columns in value:
                inner += _parameters(part, f"{name} {step} {columns or ''}".strip())
        elif hasattr(value, "get_params"):
            inner += _parameters(value, f"{name} {key}".strip())
        elif key not in RUNNING_PARAMETERS and not (
            isinstance(value, str) and value == "deprecated"
        ):
            own.append(f"{key}={value!r}")
    return (
        inner
        if hasattr(estimator, "steps")
        else [(name, type(estimator).__name__, ", ".join(own)), *inner]
    )
