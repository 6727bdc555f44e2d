"""The self-contained HTML report, and the CSV files beside it."""

import base64
import io
import os
import platform
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sktexture.evaluation import metrics
from sktexture.evaluation.fitting import INNER_FOLDS
from sktexture.evaluation.results import (
    Comparison,
    Evaluation,
    Performance,
    as_comparison,
    format_interval,
)
from sktexture.io.files import PathLike, refuse_existing, scratch_beside
from sktexture.io.spreadsheet import write_csv
from sktexture.plots.images import plot_roi
from sktexture.plots.results import plot_calibration, plot_confusion_matrix, plot_features, plot_roc

FILES = ("predictions.csv", "metrics.csv", "report.html")
_LIBRARIES = ("sktexture", "scikit-learn", "numpy", "scipy", "scikit-image", "PyWavelets", "numba")
_N_WORST = 6
_NO_EFFECT_ON_RESULTS = ("n_jobs", "verbose", "memory")


def write_report(
    result: Evaluation | Comparison,
    folder: PathLike,
    *,
    title: str = "Texture study",
    overwrite: bool = False,
) -> Path:
    """Write ``report.html``, ``predictions.csv`` and ``metrics.csv``: all of them, or none.

    The page loads nothing from a network. It shows the cases' ids and a few of their images.

    Parameters
    ----------
    result : Evaluation or Comparison
        Of a comparison, the first model leads.
    folder : path
    title : str, default="Texture study"
    overwrite : bool, default=False
        Replace an earlier report in the folder.

    Returns
    -------
    Path
        That of the page.

    Examples
    --------
    >>> import tempfile
    >>> import sktexture as skt
    >>> study = skt.simulate_study(10, size=16)
    >>> result = skt.evaluate(skt.make_texture_pipeline(), study.images, study.target, study.groups)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_report(result, folder).name
    'report.html'
    """
    folder, comparison = Path(folder), as_comparison(result)
    check_free(folder, overwrite)
    page = _page(comparison, title)
    with scratch_beside(folder / FILES[0] if folder.is_dir() else folder) as scratch:
        draft = scratch / "draft"
        draft.mkdir()
        write_csv(_all_predictions(comparison), draft / FILES[0])
        write_csv(_all_metrics(comparison), draft / FILES[1])
        (draft / FILES[2]).write_text(page, encoding="utf-8")
        check_free(folder, overwrite)
        if folder.is_dir():
            for name in FILES:
                os.replace(draft / name, folder / name)
        else:
            draft.rename(folder)
    return folder / FILES[2]


def check_free(folder: Path, overwrite: bool) -> None:
    """Refuse a folder that holds an earlier report."""
    if folder.is_file():
        raise FileExistsError(f"{folder} is a file. Name a folder for the results.")
    for name in FILES:
        refuse_existing(folder / name, overwrite)


def _sets(result: Evaluation) -> dict[str, Performance]:
    return {"cross-validation": result} | ({"external": result.external} if result.external else {})


def _all_predictions(comparison: Comparison) -> pd.DataFrame:
    tables = []
    for name, result in comparison.results.items():
        for part, own in _sets(result).items():
            extra = {"baseline_score": own.baseline.predictions["score"]} if own.baseline else {}
            tables.append(
                own.predictions.astype({"fold": object}).assign(**extra, model=name, set=part)
            )
    return pd.concat(tables, ignore_index=True)


def _all_metrics(comparison: Comparison) -> pd.DataFrame:
    tables = []
    for name, result in comparison.results.items():
        for part, own in _sets(result).items():
            table = own.metrics.copy()
            if own.baseline is not None:
                table.loc["baseline_auc"] = own.baseline.metrics.loc["auc"]
                table.loc["auc_less_baseline"] = own.baseline_difference
            if own is result and result.permutation_pvalue is not None:
                table.loc["permutation_pvalue", "estimate"] = result.permutation_pvalue
            tables.append(table.assign(model=name, set=part, positive_class=own.positive_class))
    return pd.concat(tables).reset_index(names="metric")


def _page(comparison: Comparison, title: str) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sktexture.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["interval"] = format_interval
    main = next(iter(comparison.results.values()))
    cases = main.predictions
    grouped = bool(cases["patient"].notna().all())
    patients = cases["patient"] if grouped else pd.Series(cases.index)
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
        grouped=grouped,
        n_patients=patients.nunique(),
        classes=patients.groupby(cases["label"]).agg(["size", "nunique"]),
        plots={caption: _picture(plot, (3.8, 3.8)) for caption, plot in plots.items()},
        features=None
        if features is None
        else _picture(partial(plot_features, features, cases["label"]), (9, 5.2)),
        worst=_worst_cases(main),
        parameters={name: _parameters(r.estimator) for name, r in comparison.results.items()},
        versions={"Python": platform.python_version()}
        | {name: version(name) for name in _LIBRARIES},
        n_resamples=metrics.N_RESAMPLES,
        inner_folds=INNER_FOLDS,
    )


def _picture(plot: Callable[..., Any], size: tuple[float, float]) -> str:
    figure = Figure(figsize=size, layout="constrained")
    plot(ax=figure.subplots())
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=130, metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


def _worst_cases(result: Evaluation) -> list[dict[str, Any]]:
    """Return the wrong cases whose true class was scored furthest below the best."""
    cases = result.predictions
    own = result.scores[
        np.arange(len(cases)), np.searchsorted(result.classes, cases["label"].tolist())
    ]
    wrong = cases.assign(margin=own - result.scores.max(axis=1))[
        cases["label"] != cases["predicted"]
    ]
    worst = []
    for row, case in wrong.nsmallest(_N_WORST, "margin").iterrows():
        plot = result.images and partial(plot_roi, result.images[row].replace(name=None))
        worst.append(dict(case, picture=_picture(plot, (2.2, 2.2)) if plot else None))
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
        elif key not in _NO_EFFECT_ON_RESULTS and not (
            isinstance(value, str) and value == "deprecated"
        ):
            own.append(f"{key}={value!r}")
    return (
        inner
        if hasattr(estimator, "steps")
        else [(name, type(estimator).__name__, ", ".join(own)), *inner]
    )
