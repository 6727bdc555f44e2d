"""Writing the report, and the CSV files beside it."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path

import pandas as pd

from sktexture.evaluation.formula import signature_table
from sktexture.evaluation.results import Comparison, Evaluation, Performance, as_comparison
from sktexture.evaluation.risk_groups import hazard_ratio
from sktexture.exceptions import ModelFileError
from sktexture.execution.forks import side_by_side
from sktexture.io.disk.files import PathLike, all_or_nothing, as_path, readable
from sktexture.io.tables.writing import write_csv
from sktexture.metrics.intervals import INTERVAL
from sktexture.model_file.saving import save_model
from sktexture.report.files import (
    COEFFICIENTS,
    FEATURES,
    FILES,
    METRICS,
    MODEL,
    PAGE,
    PREDICTIONS,
    SIGNATURE,
    check_free,
)
from sktexture.report.signature import first_signature
from sktexture.report.tables import Tables


def write_report(
    result: Evaluation | Comparison,
    folder: PathLike,
    *,
    title: str = "Texture study",
    subgroups: Sequence[str] | str = (),
    pictures: bool = True,
    with_cases: bool = False,
    overwrite: bool = False,
) -> Path:
    """Write the files of ``sktexture study``: all of them, or none.

    They are ``report.html``, ``predictions.csv``, ``metrics.csv``, ``model.skops``,
    ``features.csv`` and ``coefficients.csv``. If a model has none of one of the last three, the
    page says why. A signature adds ``signature.csv``. The page loads nothing from a network, and
    shows no id or path.

    Parameters
    ----------
    result : Evaluation or Comparison
        Of a comparison, the first model leads.
    folder : path
    title : str, default="Texture study"
    subgroups : str or list of str, optional
        Columns of the study's table, within whose groups the main metric is shown.
    pictures : bool, default=True
        If false, no image of a patient is shown. Those that are shown are too blurred to read.
    with_cases : bool, default=False
        Also save a model that holds its training cases. See `save_model`.
    overwrite : bool, default=False
        Replace an earlier report in the folder.

    Returns
    -------
    Path
        That of the page.

    See Also
    --------
    further_metrics, metrics_by_group, describe_cases : The page's tables as frames.

    References
    ----------
    Kocak et al., METhodological RadiomICs Score (METRICS), Insights into Imaging 15 (2024) 8.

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
    folder = as_path(folder, "folder")
    subgroups = [subgroups] if isinstance(subgroups, str) else subgroups
    write_study(as_comparison(result), folder, title, subgroups, pictures, with_cases, overwrite)
    return folder / PAGE


def write_study(
    comparison: Comparison,
    folder: Path,
    title: str,
    subgroups: Sequence[str],
    pictures: bool,
    with_cases: bool,
    overwrite: bool,
) -> list[str]:
    """Write the report, and the first model with its features and coefficients: all, or none.

    Return why any of the last three is left out. An earlier run's file of that name is removed.
    """
    check_free(folder, overwrite)
    first, tables = next(iter(comparison.results.values())), Tables(subgroups)
    left_out: dict[str, str] = {}
    tables.by_group(first)  # which refuses an unknown column
    signed = first_signature(comparison)
    with (
        all_or_nothing(folder, overwrite) as draft,
        side_by_side([partial(_saved, first, draft / MODEL, with_cases)]) as saving,
    ):
        from sktexture.report.page import render_page  # matplotlib loads while the model is saved

        @cache
        def reasons() -> list[str]:
            left_out.update(next(saving))
            return [f"No {name}. {left_out[name]}" for name in FILES if name in left_out]

        if signed is not None:
            write_csv(signature_table(signed), draft / SIGNATURE)
        if first.features is None and signed is None:
            left_out[FEATURES] = "The model makes no table of features."
        else:
            write_csv(_features(first, signed), draft / FEATURES)
        if (table := tables.coefficients(first)) is None:
            left_out[COEFFICIENTS] = "The model is not linear in standardised features."
        else:
            if len(first.classes) == 2:
                table = table.assign(positive_class=first.positive_class)
            write_csv(table, draft / COEFFICIENTS)
        page = render_page(comparison, tables, title, pictures, reasons)
        reasons()  # waits for the model's file
        write_csv(_all_predictions(comparison), draft / PREDICTIONS)
        write_csv(_all_metrics(comparison, tables), draft / METRICS)
        (draft / PAGE).write_text(readable(page), encoding="utf-8")
    for name in [*left_out, *[SIGNATURE] * (signed is None)] if overwrite else ():
        (folder / name).unlink(missing_ok=True)
    return reasons()


def _saved(result: Evaluation, path: Path, with_cases: bool) -> dict[str, str]:
    """Save the model, or return why that file is left out."""
    try:
        save_model(result, path, with_cases=with_cases)
    except ModelFileError as error:
        return {path.name: str(error)}
    return {}


def _features(result: Evaluation, signed: Evaluation | None) -> pd.DataFrame:
    cohort, y = result.cohort, result.cohort.y
    cases = {"id": cohort.ids, "patient": cohort.patients, "site": cohort.sites}
    cases |= result.outcome.target_columns(y)
    known = pd.DataFrame({name: column for name, column in cases.items() if column is not None})
    table = pd.concat([known, result.features], axis=1)
    if signed is None:
        return table
    for name, values in pd.DataFrame(signed.signature_inputs).items():
        if name in table and not values.equals(table[name].astype(float)):  # two models' own
            table = table.rename(columns={name: f"{result.name}: {name}"})
            name = f"{signed.name}: {name}"
        table = table.assign(**{name: values})
    return table


def _sets(comparison: Comparison) -> Iterator[tuple[dict[str, str], Performance]]:
    """Yield each model's results on each set of cases, with the columns that name them."""
    for name, result in comparison.results.items():
        yield {"model": name, "set": "cross-validation"}, result
        if result.external:
            yield {"model": name, "set": "external"}, result.external


def _all_predictions(comparison: Comparison) -> pd.DataFrame:
    tables = []
    for names, scored in _sets(comparison):
        extra = {"baseline_score": scored.baseline.predictions["score"]} if scored.baseline else {}
        tables.append(scored.predictions.astype({"fold": object}).assign(**extra, **names))
    return pd.concat(tables, ignore_index=True)


def _all_metrics(comparison: Comparison, tables: Tables) -> pd.DataFrame:
    parts = [
        _metrics(scored, tables).assign(**names, positive_class=scored.positive_class)
        for names, scored in _sets(comparison)
    ]
    key = next(iter(comparison.results.values())).outcome.main.key
    differences = {
        "cross-validation": comparison.differences,
        "external": comparison.external_differences,
    }
    for where, table in differences.items():
        for (first, second), row in table.iterrows():
            parts.append(row.to_frame(f"{key}_less_{second}").T.assign(model=first, set=where))
    table = pd.concat(parts)
    return table[[*table.columns.drop("pvalue"), "pvalue"]].reset_index(names="metric")


def _metrics(result: Performance, tables: Tables) -> pd.DataFrame:
    rows, key = dict(result.metrics.iterrows()), result.outcome.main.key
    if result.baseline is not None:
        rows[f"baseline_{key}"] = result.baseline.main
        rows[f"{key}_less_baseline"] = result.baseline_difference
    for name, control in result.controls.items():
        rows[f"control_{name.replace(' ', '_')}_{key}"] = control.main
        rows[f"{key}_less_control_{name.replace(' ', '_')}"] = result.control_differences[name]
    if isinstance(result, Evaluation) and result.full_model is not None:
        rows[f"full_model_{key}"] = result.full_model.main
        rows[f"{key}_less_full_model"] = result.less(result.full_model)
    if "risk_group" in result.predictions:
        rows["hazard_ratio"] = ratio = hazard_ratio(result)
        rows["logrank_pvalue"] = pd.Series({"estimate": ratio["logrank_pvalue"]})
    if isinstance(result, Evaluation) and result.permutation_pvalue is not None:
        rows["permutation_pvalue"] = pd.Series({"estimate": result.permutation_pvalue})
    rows |= dict(tables.further(result).iterrows())
    if result.cohort.sites is not None:
        rows |= {f"site_{site}_{key}": row for site, row in tables.by_site(result).iterrows()}
    for name, table in tables.by_group(result).items():
        rows |= {f"{name}={group}_{key}": row for group, row in table.iterrows()}
    table = pd.DataFrame(list(rows.values()), list(rows))
    return table.reindex(columns=[*INTERVAL, "pvalue"])
