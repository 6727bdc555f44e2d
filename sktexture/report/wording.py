"""All that the page says, or draws, differently for each kind of outcome."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from sktexture.evaluation.results import Performance
from sktexture.plots.predictions import plot_decision_curve, plot_kaplan_meier, plot_predicted
from sktexture.plots.results import plot_calibration, plot_confusion_matrix, plot_roc

Plots = dict[str, Callable[..., Any]]


class Wording(NamedTuple):
    """The words and plots of one kind of outcome. A text that is empty is left out."""

    plots: Callable[[Mapping[str, Performance], Performance], Plots]  # of all models, and the first
    metric: str
    control: str
    higher: str = ""  # what a high score speaks for, if not for a class
    stratum: str = "outcome"
    pooling: str = ""
    errors: str = ""
    formula: str = ""  # what a signature's sum is, if not log odds
    repeats: str = "The plot shows the first repeat."
    risk_groups: bool = False
    further: str = "Calibration"
    worst: str = "Worst-predicted"
    flawless: str = "No case was predicted wrongly."


def _of_classes(models: Mapping[str, Performance], first: Performance) -> Plots:
    of_first: Plots = {"Confusion matrix": plot_confusion_matrix}
    if first.calibration is not None:
        of_first |= {"Calibration": plot_calibration, "Decision curve": plot_decision_curve}
    return {"ROC curves": partial(plot_roc, models)} | {
        caption: partial(plot, first) for caption, plot in of_first.items()
    }


def _of_survival(models: Mapping[str, Performance], first: Performance) -> Plots:
    plots: Plots = {"Kaplan-Meier curves": partial(plot_kaplan_meier, first)}
    if first.calibration is not None:
        plots["Calibration"] = partial(plot_calibration, first)
    return plots


WORDING = {
    "classes": Wording(
        _of_classes,
        metric="The AUC and the ROC curves compare cases only within a fold; the other metrics "
        "count all out-of-fold predictions.",
        control="logistic regression with equal class weights",
        stratum="class",
        pooling=", and their classes put to a vote",
        errors="For an AUC that is the variance of DeLong et al. (1988). Its interval reaches at "
        "least as far as that of a perfect result (Newcombe 2006). Proportions have Wilson's "
        "(1927) interval for the effective number of patients, and the sensitivity at a fixed "
        "specificity has Linnet's (1987) variance.",
        repeats="The confusion matrix counts every repeat.",
        further="Predictive values and calibration",
        worst="Worst-classified",
        flawless="No case was misclassified.",
    ),
    "value": Wording(
        lambda _, first: {"Observed against predicted": partial(plot_predicted, first)},
        metric="R² is one less the squared error of all out-of-fold predictions over that of the "
        "cases' mean.",
        control="ridge regression",
        higher="a higher value",
        formula="the predicted value",
    ),
    "survival": Wording(
        _of_survival,
        metric="Harrell's C-index compares cases only within a fold.",
        control="ridge Cox regression",
        higher="a higher risk",
        formula="the log hazard, up to a constant",
        errors="The hazard ratio of the risk groups is from Cox's model, with the same errors. The "
        "log-rank test and the curves' bands (Greenwood) take the cases as independent.",
        risk_groups=True,
    ),
}
