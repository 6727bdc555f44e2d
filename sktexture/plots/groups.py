"""The main metric within groups of the cases."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from sktexture.evaluation.groups import metrics_by_group
from sktexture.evaluation.results import Performance, check_result
from sktexture.plots.display import Display, literal, make_axes


def plot_forest(result: Performance, by: Any, *, ax: Any = None) -> Display:
    """Draw the main metric and its 95% interval for all cases, and within groups of them.

    Parameters
    ----------
    result : Evaluation or Performance
    by : str, list of str, or array of shape (n_cases,)
        One or several columns of the study's table, or a value for each case.
    ax : matplotlib axes, optional

    Returns
    -------
    Display

    See Also
    --------
    metrics_by_group : The same as numbers.

    Examples
    --------
    >>> import sktexture as skt
    >>> result = skt.evaluate(skt.make_texture_pipeline(), skt.simulate_study(10, size=16))
    >>> plot_forest(result, ["left"] * 10 + ["right"] * 10).ax_.get_yticklabels()[1].get_text()
    'group: left (10)'
    """
    check_result(result)
    are_columns = isinstance(by, list | tuple) and len(by) != len(result.cohort.y)
    tables = [metrics_by_group(result, one) for one in (by if are_columns else [by])]
    names = [str(table.index.name) for table in tables]
    names = [name + f" {k + 1}" * (names.count(name) > 1) for k, name in enumerate(names)]
    return draw_forest(result, dict(zip(names, tables, strict=True)), ax=ax)


def forest_size(tables: Mapping[str, pd.DataFrame]) -> tuple[float, float]:
    """Return the inches that the rows need."""
    return 7.0, 1.1 + 0.3 * sum(len(table) + 0.5 for table in tables.values())


def draw_forest(result: Performance, tables: Mapping[str, pd.DataFrame], ax: Any) -> Display:
    """Draw tables of `metrics_by_group`, under the result of all cases."""
    (ax,), display = make_axes(ax, 1, forest_size(tables))
    rows = {0.0: (f"All cases ({len(result.cohort.y)})", result.main)}
    for name, table in tables.items():
        for step, (group, row) in enumerate(table.iterrows()):
            rows[max(rows) + 1 + 0.5 * (not step)] = f"{name}: {group} ({row['cases']:.0f})", row
    places, found = list(rows), pd.DataFrame([row for _, row in rows.values()])
    chance, overall = result.outcome.chance, result.main["estimate"]
    # R² has no lower limit, and one small group must not squeeze the others.
    left = max(min(found["low"].min(), chance), min(found["estimate"].min(), chance) - 1)
    ax.axvline(chance, color="0.6", linewidth=1)
    ax.axvline(overall, color="C0", linewidth=1, linestyle=":")
    ax.hlines(places, found["low"].clip(left - 1), found["high"], color="C0")
    ax.plot(found["estimate"], places, "s", color="C0", markersize=5)
    ax.set_yticks(places, [literal(label) for label, _ in rows.values()], fontsize="small")
    ax.set(xlim=(left - 0.03, 1.02), ylim=(places[-1] + 0.7, -0.7))
    ax.set_xlabel(f"{result.outcome.main.title}, with its 95% interval")
    figures = ax.secondary_yaxis("right")
    figures.set_yticks(places, [_written(row) for _, row in rows.values()], fontsize="small")
    figures.tick_params(length=0)
    return display


def _written(row: pd.Series) -> str:
    if pd.isna(row["estimate"]):
        return "not defined"
    return f"{row['estimate']:z.2f} ({row['low']:z.2f} to {row['high']:z.2f})"
