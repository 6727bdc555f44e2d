"""Plots of what held-out predictions would mean in use."""

import warnings
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from sktexture.evaluation.decision_curve import decision_curve
from sktexture.evaluation.results import Performance, first_repeat
from sktexture.evaluation.risk_groups import hazard_ratio
from sktexture.metrics.intervals import format_interval, format_pvalue
from sktexture.outcomes.horizon import kaplan_meier
from sktexture.outcomes.survival import survival_target
from sktexture.plots.display import Display, literal, make_axes, wrapped

_RISK_COLOURS = {"low": "C0", "high": "C3"}


def plot_decision_curve(result: Performance, *, ax: Any = None) -> Display:
    """Draw the net benefit of acting on the model, on all cases and on none.

    The model is of use at the thresholds where its curve is the highest.

    Parameters
    ----------
    result : Evaluation or Performance
        Of a classifier that gives probabilities.
    ax : matplotlib axes, optional

    Returns
    -------
    Display

    See Also
    --------
    decision_curve : The same as numbers, with the formula.

    References
    ----------
    Vickers and Elkin, Decision curve analysis: a novel method for evaluating prediction models,
    Medical Decision Making 26 (2006) 565.

    Examples
    --------
    >>> import sktexture as skt
    >>> result = skt.evaluate(skt.make_texture_pipeline(), skt.simulate_study(10, size=16))
    >>> plot_decision_curve(result).ax_.get_ylabel()
    'Net benefit'
    """
    curve = decision_curve(result)
    (ax,), display = make_axes(ax, 1, (4.2, 4.2))
    ax.plot(curve.index, curve["model"], label="act on the model", zorder=3)
    ax.plot(curve.index, curve["all"], color="0.35", linestyle=":", label="act on all")
    ax.plot([0, 1], [0, 0], color="0.6", linewidth=1, label="act on none")
    prevalence = np.mean(result.tested.y == result.positive_class) or 1.0
    ax.set(
        xlabel=wrapped(f"Threshold probability of {result.positive_class}"),
        ylabel="Net benefit",
        xlim=(0, 1),
        ylim=(-0.2 * prevalence, 1.35 * prevalence),
    )
    ax.legend(loc="upper right", fontsize="small")
    return display


def plot_predicted(result: Performance, *, ax: Any = None) -> Display:
    """Draw each held-out case's observed value against its predicted one.

    Parameters
    ----------
    result : Evaluation or Performance
        Of a value. Of repeated folds, the first repeat is drawn.
    ax : matplotlib axes, optional

    Returns
    -------
    Display

    See Also
    --------
    further_metrics : The slope of observed on predicted.

    Examples
    --------
    >>> import sktexture as skt
    >>> X = np.random.default_rng(0).normal(size=(40, 3))
    >>> result = skt.evaluate(skt.make_table_pipeline("value"), X, X[:, 0])
    >>> plot_predicted(result).ax_.get_xlabel()
    'Predicted value'
    """
    cases = first_repeat(result, "value", "a value")
    (ax,), display = make_axes(ax, 1, (4.2, 4.2))
    ends = np.quantile(cases[["predicted", "value"]].to_numpy(float), [0, 1])
    ax.plot(ends, ends, color="0.8", linewidth=1)
    ax.plot(cases["predicted"], cases["value"], ".", alpha=0.6)
    name = next(iter(result.target_columns), "value")
    ax.set(xlabel=wrapped(f"Predicted {name}"), ylabel=wrapped(f"Observed {name}"))
    return display


def plot_kaplan_meier(result: Performance, *, ax: Any = None) -> Display:
    """Draw the Kaplan-Meier curve of each held-out risk group, with the numbers at risk.

    The bands are Greenwood's pointwise 95% intervals, on the log-log scale, and a tick marks a
    censored case. Both count cases: if patients have several, evaluate with ``per_patient=True``.

    Parameters
    ----------
    result : Evaluation or Performance
        Of survival. Of repeated folds, the first repeat is drawn.
    ax : matplotlib axes, optional

    Returns
    -------
    Display

    See Also
    --------
    hazard_ratio : The figures in the title.

    References
    ----------
    Kaplan and Meier, Nonparametric estimation from incomplete observations, Journal of the American
    Statistical Association 53 (1958) 457.

    Examples
    --------
    >>> import sktexture as skt
    >>> X = np.random.default_rng(0).normal(size=(60, 3))
    >>> y = np.rec.fromarrays([X[:, 1] < 1, np.exp(X[:, 0])], names="event,time")
    >>> result = skt.evaluate(skt.make_table_pipeline("survival"), X, y)
    >>> plot_kaplan_meier(result).ax_.get_ylabel()
    'Share without the event'
    """
    cases = first_repeat(result, "risk_group", "survival")
    (ax,), display = make_axes(ax, 1, (5, 4.4))
    last = cases["time"].max()
    ticks = np.array([t for t in MaxNLocator(5).tick_values(0, last) if 0 <= t <= last])
    labels = [f"{tick:g}\n" for tick in ticks]
    for row, (group, members) in enumerate(cases.groupby("risk_group", observed=True)):
        time, event = members["time"].to_numpy(float), members["event"].to_numpy(bool)
        curve = kaplan_meier(survival_target(event, time))
        colour = _RISK_COLOURS.get(str(group), f"C{row + 4}")
        name = f"{group} risk: events in {event.sum()} of {len(members)}"
        steps = np.r_[0, curve.quantiles], np.r_[1, curve.probabilities]
        ax.step(*steps, where="post", color=colour, label=name)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # at 0 and at 1
            band = [end.probabilities for end in curve.confidence_interval(method="log-log")]
        ax.fill_between(curve.quantiles, *band, step="post", color=colour, alpha=0.15, linewidth=0)
        ax.plot(time[~event], curve.evaluate(time[~event]), "|", color=colour)
        counts = (time[:, None] >= ticks).sum(axis=0)
        labels = [
            f"{label}\n{f'{group}: ' * (k == 0)}{count}"
            for k, (label, count) in enumerate(zip(labels, counts, strict=True))
        ]
    ax.set_xticks(ticks, labels)
    column = "".join(f" ({literal(name)})" for name in result.target_columns[:1])
    ax.set(
        xlabel=f"Time{column}, and the numbers at risk",
        ylabel="Share without the event",
        ylim=(0, 1.03),
    )
    ax.legend(fontsize="small")
    ax.set_title(_ratio_in_words(result), fontsize="small")
    return display


def _ratio_in_words(result: Performance) -> str:
    ratio, lines = hazard_ratio(result), []
    if np.isfinite(ratio["estimate"]):
        lines.append(f"Hazard ratio {format_interval(ratio, '#.3g')}")
    if np.isfinite(ratio["logrank_pvalue"]):
        is_plain = result.is_cross_validated or len(result.sample.strata) < len(result.rows)
        caveat = ", if cases were independent" * is_plain
        lines.append(f"Log-rank {format_pvalue(ratio['logrank_pvalue'])}{caveat}")
    return "\n".join(lines)
