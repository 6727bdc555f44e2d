"""Writing the report, and the CSV files beside it."""

from pathlib import Path

import pandas as pd

from sktexture.evaluation.coefficients import coefficients
from sktexture.evaluation.results import Comparison, Evaluation, Performance, as_comparison
from sktexture.exceptions import ModelFileError
from sktexture.io.files import PathLike, all_or_nothing, readable
from sktexture.io.spreadsheet import write_csv
from sktexture.model_file.saving import save_model
from sktexture.report.files import (
    COEFFICIENTS,
    FEATURES,
    FILES,
    METRICS,
    MODEL,
    PAGE,
    PREDICTIONS,
    check_free,
)
from sktexture.report.page import render_page


def write_report(
    result: Evaluation | Comparison,
    folder: PathLike,
    *,
    title: str = "Texture study",
    pictures: bool = True,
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
    pictures : bool, default=True
        If false, no image of a patient is shown. One whose header declares burned-in text, such as
        a name, never is.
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
    with all_or_nothing(folder, overwrite) as draft:
        _draft_report(comparison, draft, title, pictures)
    return folder / PAGE


def write_study(
    comparison: Comparison, folder: Path, *, title: str, pictures: bool, overwrite: bool
) -> list[str]:
    """Write the report, and the first model with its features and coefficients: all, or none.

    Return why any of the last three is left out. An earlier run's file of that name is removed.
    """
    check_free(folder, overwrite, FILES)
    first, left_out = next(iter(comparison.results.values())), {}
    with all_or_nothing(folder, overwrite) as draft:
        _draft_report(comparison, draft, title, pictures)
        try:
            save_model(first, draft / MODEL)
        except ModelFileError as error:
            left_out[MODEL] = str(error)
        if first.features is None:
            left_out[FEATURES] = "The model makes no table of features."
        else:
            write_csv(_features(first), draft / FEATURES)
        if (table := coefficients(first.estimator)) is None:
            left_out[COEFFICIENTS] = "The model is not linear in standardised features."
        else:
            write_csv(_towards_positive(table, first), draft / COEFFICIENTS)
    for name in left_out if overwrite else ():
        (folder / name).unlink(missing_ok=True)
    return [f"No {name}. {reason}" for name, reason in left_out.items()]


def _draft_report(comparison: Comparison, draft: Path, title: str, pictures: bool) -> None:
    page = render_page(comparison, title, pictures)
    write_csv(_all_predictions(comparison), draft / PREDICTIONS)
    write_csv(_all_metrics(comparison), draft / METRICS)
    (draft / PAGE).write_text(readable(page), encoding="utf-8")


def _features(result: Evaluation) -> pd.DataFrame:
    cohort, y = result.cohort, result.cohort.y
    cases = {"id": cohort.ids, "patient": cohort.patients, "site": cohort.sites}
    if y.dtype.names:
        cases |= {name: y[name] for name in y.dtype.names}
    else:
        cases["label" if result.classes else "value"] = y
    known = pd.DataFrame({name: column for name, column in cases.items() if column is not None})
    return pd.concat([known, result.features], axis=1)


def _towards_positive(table: pd.DataFrame, result: Evaluation) -> pd.DataFrame:
    """Let a positive coefficient of two classes speak for the positive class, as a score does."""
    if len(result.classes) != 2:
        return table
    positive = result.positive_class
    sign = 1 if positive == result.classes[1] else -1
    return table.assign(coefficient=sign * table["coefficient"], positive_class=positive)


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
                key = own.outcome.main.key
                table.loc[f"baseline_{key}"] = own.baseline.main
                table.loc[f"{key}_less_baseline"] = own.baseline_difference
                for control, found in own.controls.items():
                    table.loc[f"control_{control.replace(' ', '_')}_{key}"] = found.main
            if own is result and result.permutation_pvalue is not None:
                table.loc["permutation_pvalue", "estimate"] = result.permutation_pvalue
            tables.append(table.assign(model=name, set=part, positive_class=own.positive_class))
    return pd.concat(tables).reset_index(names="metric")
