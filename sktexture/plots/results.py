"""Plots of a study's results."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import ConfusionMatrixDisplay

from sktexture.base.parameters import check_kind
from sktexture.evaluation.results import Comparison, Performance, check_result
from sktexture.plots.display import Display, literal, make_axes, wrapped

_DARK_CELL = 0.6  # of the colour scale; from there on, the text is white


def plot_roc(
    result: Performance | Comparison | Mapping[str, Performance], *, ax: Any = None
) -> Display:
    """Draw the ROC curve of each model and of the strongest control, averaged over the folds.

    With several classes, it is that of the positive class against the rest.

    Parameters
    ----------
    result : Evaluation, Performance, Comparison, or dict of str to Performance
    ax : matplotlib axes, optional

    Returns
    -------
    Display

    See Also
    --------
    further_metrics : The sensitivity at a fixed specificity, with its interval.

    References
    ----------
    Hanley and McNeil, The meaning and use of the area under a receiver operating characteristic
    (ROC) curve, Radiology 143 (1982) 29.

    Examples
    --------
    >>> import sktexture as skt
    >>> study = skt.simulate_study(10, size=16)
    >>> result = skt.evaluate(skt.make_texture_pipeline(), study.images, study.target, study.groups)
    >>> plot_roc(result).ax_.get_ylabel()
    'Sensitivity for grainy'
    """
    check_kind(result, "result", Performance | Comparison | Mapping, "what evaluate returned")
    models: Mapping[str, Performance]
    if isinstance(result, Performance):
        models = {getattr(result, "name", "model"): result}
    else:
        models = result.results if isinstance(result, Comparison) else result
    for one in models.values():
        check_result(one)
    first = next(iter(models.values()))
    curves: list[tuple[str, Performance, dict[str, str]]] = [
        (name, model, {}) for name, model in models.items()
    ]
    if first.baseline is not None:
        control = {"color": "0.35", "linestyle": "--"}
        curves.append((str(first.baseline_name), first.baseline, control))
    (ax,), display = make_axes(ax, 1, (4.2, 4.2))
    ax.plot([0, 1], [0, 1], color="0.8", linewidth=1)
    for name, model, style in curves:
        if model.roc is None:
            raise ValueError("An ROC curve needs classes.")
        false, true = model.roc.to_numpy().T
        ax.plot(false, true, label=f"{literal(name)}, AUC {np.trapezoid(true, false):.2f}", **style)
    ax.set(
        xlabel="1 - specificity",
        ylabel=wrapped(f"Sensitivity for {first.positive_class}"),
        aspect=1,
    )
    ax.legend(loc="lower right", fontsize="small")
    return display


def plot_confusion_matrix(result: Performance, *, ax: Any = None) -> Display:
    """Draw the counts of true against predicted classes.

    Parameters
    ----------
    result : Evaluation or Performance
    ax : matplotlib axes, optional

    Returns
    -------
    Display

    See Also
    --------
    Performance : Its ``confusion_matrix`` has the counts.

    Examples
    --------
    >>> import sktexture as skt
    >>> study = skt.simulate_study(10, size=16)
    >>> result = skt.evaluate(skt.make_texture_pipeline(), study.images, study.target, study.groups)
    >>> plot_confusion_matrix(result).ax_.get_xlabel()
    'Predicted label'
    """
    check_result(result)
    if result.confusion_matrix is None:
        raise ValueError("A confusion matrix needs classes.")
    (ax,), display = make_axes(ax, 1, (4.2, 4.2))
    labels = [wrapped(name, 15) for name in result.classes]
    counts = result.confusion_matrix.to_numpy()
    style = {"vmin": 0, "aspect": "auto"}  # around square cells, the layout cuts off long names
    drawn = ConfusionMatrixDisplay(counts, display_labels=labels).plot(
        ax=ax, cmap="Blues", colorbar=False, values_format="d", im_kw=style
    )
    # scikit-learn chooses the text's colour as if the scale began at the lowest count.
    for text, count in zip(drawn.text_.flat, counts.flat, strict=True):
        text.set_color("white" if count > _DARK_CELL * counts.max() else "black")
    if len(labels) * max(map(len, "\n".join(labels).split("\n"))) > 30:
        ax.tick_params("x", labelrotation=90)
    return display


def plot_calibration(result: Performance, *, ax: Any = None) -> Display:
    """Draw the observed share of the positive class against its predicted probability.

    For survival it is the Kaplan-Meier share that is free of the event at the horizon.

    Parameters
    ----------
    result : Evaluation or Performance
        Of a model that gives probabilities.
    ax : matplotlib axes, optional

    Returns
    -------
    Display

    See Also
    --------
    further_metrics : The calibration slope and the Brier score.

    References
    ----------
    Van Calster et al., Calibration: the Achilles heel of predictive analytics, BMC Medicine 17
    (2019) 230.

    Examples
    --------
    >>> import sktexture as skt
    >>> study = skt.simulate_study(10, size=16)
    >>> result = skt.evaluate(skt.make_texture_pipeline(), study.images, study.target, study.groups)
    >>> plot_calibration(result).ax_.get_ylabel()
    'Observed share'
    """
    check_result(result)
    if result.calibration is None:
        raise ValueError(
            "The model gives no probabilities. Wrap a classifier in CalibratedClassifierCV, "
            "or give a survival study a horizon."
        )
    (ax,), display = make_axes(ax, 1, (4.2, 4.2))
    ax.plot([0, 1], [0, 1], color="0.8", linewidth=1)
    ax.plot(result.calibration["predicted"], result.calibration["observed"], marker="o")
    horizon = getattr(result.outcome, "horizon", None)
    what = result.positive_class if horizon is None else f"no event by {horizon:g}"
    ax.set(
        xlabel=wrapped(f"Predicted probability of {what}"),
        ylabel="Observed share",
        aspect=1,
    )
    return display


def plot_features(features: Any, y: Any, *, n_features: int = 6, ax: Any = None) -> Display:
    """Draw, by class, the features that best separate the classes on their own.

    They are chosen on all cases, so the plot describes the data and tests nothing.

    Parameters
    ----------
    features : DataFrame or array of shape (n_cases, n_features)
    y : array of shape (n_cases,)
    n_features : int, default=6
    ax : matplotlib axes, or one per feature, optional

    Returns
    -------
    Display

    See Also
    --------
    plot_importance : What the model relies on, in held-out cases.

    Examples
    --------
    >>> table = {"noise": [1, 2, 1, 2], "signal": [1, 2, 8, 9]}
    >>> plot_features(table, ["a", "a", "b", "b"], n_features=1).ax_.get_title()
    'signal'
    """
    check_kind(features, "features", Collection, "a table, such as result.features")
    check_kind(y, "y", Collection, "the class of each row")
    table = pd.DataFrame(features)
    classes, truth = np.unique(y, return_inverse=True)

    known = table.dropna(axis=1, how="all")
    ranks = known.fillna(known.median()).rank()
    gaps = [ranks[truth == k].mean() - ranks[truth != k].mean() for k in range(len(classes))]
    best = pd.concat(gaps, axis=1).abs().max(axis=1).nlargest(n_features).index  # n (AUC - 1/2)
    axes, display = make_axes(ax, len(best), (3.2, 2.8), n_columns=3)
    rng = np.random.default_rng(0)
    for panel, name in zip(axes, best, strict=True):
        groups = [table[name][truth == k].dropna() for k in range(len(classes))]
        panel.boxplot(groups, showfliers=False, widths=0.6, medianprops={"color": "black"})
        for position, values in enumerate(groups, 1):
            panel.plot(
                position + rng.uniform(-0.22, 0.22, len(values)), values, ".", alpha=0.35, ms=4
            )
        labels = [wrapped(label, 15) for label in classes]
        panel.set_xticks(
            range(1, len(classes) + 1), labels, rotation=30 * (sum(map(len, labels)) > 26)
        )
        panel.set_title(literal(name), fontsize="medium")
    return display
